"""The Topic Drifter paper's baselines in PyTorch, from the parts of model.py."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from model import PAD, UNK, Attention, Batch, Seq2Seq, TopicDrifter


class S2S(Seq2Seq):
    """Seq2Seq with no reward, and with the methods that bench.py decodes by."""

    def encode(self, b: Batch) -> dict:
        context, last = self.read(b.context)
        keys = self.context_attention.key(context).unsqueeze(1)
        return {"first": torch.cat([last[0], last[1]], -1), "context": context, "context_keys": keys}

    def attend(self, b: Batch, m: dict, s: Tensor) -> Tensor:
        return torch.cat([s, self.context_attention(m["context_keys"], b.context != PAD, s) @ m["context"]], -1)

    def distribution(self, b: Batch, m: dict, s: Tensor, width: int) -> Tensor:
        return self.output(self.attend(b, m, s)).softmax(-1)

    def log_probs(self, b: Batch) -> Tensor:
        """log P of each real token of the replies, in row-major order."""
        m, real = self.encode(b), b.response != PAD
        features = self.attend(b, m, self.teacher_force(b.response, m["first"]))[real]
        target = b.response.masked_fill(b.response >= self.vocab, UNK)[real]
        return -F.cross_entropy(self.output(features), target, reduction="none")

    def losses(self, b: Batch) -> dict:
        """(16)."""
        real = b.response != PAD
        nll = -(self.log_probs(b) * (real / real.sum(1, keepdim=True))[real]).sum() / len(real)
        return {"nll": nll, "total": nll}


class KgS2S(S2S):
    """Ghazvininejad et al. 2018: the summary of the context gains the facts that it attends to."""

    def __init__(self, vocab: int, embed: int, hidden: int) -> None:
        super().__init__(vocab, embed, hidden)
        self.fact_memory = nn.EmbeddingBag(vocab, 4 * hidden, mode="sum", padding_idx=PAD)
        nn.init.uniform_(self.fact_memory.weight, -((2 * hidden) ** -0.5), (2 * hidden) ** -0.5)

    def encode(self, b: Batch) -> dict:
        m = super().encode(b)
        words = b.facts.masked_fill(b.facts >= self.vocab, UNK).flatten(0, 1)
        keys, values = self.fact_memory(words).unflatten(0, b.facts.shape[:2]).chunk(2, -1)
        scores = torch.einsum("bkh,bh->bk", keys, m["first"]).masked_fill(~(b.facts != PAD).any(-1), -1e30)
        return m | {"first": m["first"] + torch.einsum("bk,bkh->bh", scores.softmax(-1), values)}


class PGN(S2S):
    """See et al. 2017: the vocabulary mixed with a copy of the context."""

    def __init__(self, vocab: int, embed: int, hidden: int, contexts: int = 1) -> None:
        super().__init__(vocab, embed, hidden, contexts)
        self.mixture = nn.Linear(2 * hidden * (1 + contexts), 1 + contexts, bias=False)

    def encode(self, b: Batch) -> dict:
        return super().encode(b) | {"sources": b.context}

    def attend(self, b: Batch, m: dict, s: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        context = self.context_attention(m["context_keys"], b.context != PAD, s)
        features = torch.cat([s, context @ m["context"]], -1)
        lam = self.mixture(features).softmax(-1)
        return features, lam, lam[..., 1:] * context

    distribution = TopicDrifter.distribution

    def log_probs(self, b: Batch) -> Tensor:
        m, real = self.encode(b), b.response != PAD
        features, lam, mass = self.attend(b, m, self.teacher_force(b.response, m["first"]))
        known = b.response[real] < self.vocab
        generated = (-F.cross_entropy(self.output(features[real]), b.response[real] * known, reduction="none")).exp()
        copied = (mass * (m["sources"].unsqueeze(1) == b.response.unsqueeze(-1))).sum(-1)[real]
        return (lam[real][:, 0] * generated * known + copied).clamp(min=1e-30).log()


class KgPGN(PGN):
    """Tam et al. 2019: also a copy of the facts, by one attention over all their words."""

    def __init__(self, vocab: int, embed: int, hidden: int) -> None:
        super().__init__(vocab, embed, hidden, contexts=2)
        self.word_attention = Attention(2 * hidden, 2 * hidden, hidden)

    def encode(self, b: Batch) -> dict:
        facts = self.read(b.facts.flatten(0, 1))[0].unflatten(0, b.facts.shape[:2]).flatten(1, 2)
        keys, sources = self.word_attention.key(facts).unsqueeze(1), torch.cat([b.context, b.facts.flatten(1)], 1)
        return super().encode(b) | {"facts": facts, "word_keys": keys, "sources": sources}

    def attend(self, b: Batch, m: dict, s: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mask = b.facts.flatten(1) != PAD
        context = self.context_attention(m["context_keys"], b.context != PAD, s)
        words = self.word_attention(m["word_keys"], mask, s)
        features = torch.cat([s, context @ m["context"], words @ m["facts"]], -1)
        present = F.pad(mask.any(-1, keepdim=True), (2, 0), value=True).unsqueeze(1)
        lam = self.mixture(features).masked_fill(~present, -1e30).softmax(-1)
        return features, lam, torch.cat([lam[..., 1:2] * context, lam[..., 2:] * words], -1)


BASELINES = {"s2s": S2S, "kg-s2s": KgS2S, "pgn": PGN, "kg-pgn": KgPGN}
