"""The measures as a researcher would get them in Python: from a package, or else straight from their definitions.

usage: python benches/metrics_peers.py PEER FILE...    prints JSON: `value`, and the `seconds` that it took to compute
"""

import json
import math
import sys
import time
from collections import Counter, defaultdict
from itertools import product


def ngrams(lines: list[str], order: int) -> Counter:
    counts = Counter()
    for words in map(str.split, lines):
        counts.update(zip(*(words[start:] for start in range(order))))
    return counts


def bleuscore(hypotheses: list[str], references: list[str]) -> float:
    from bleuscore import compute

    return 100 * compute([[line] for line in references], hypotheses)["bleu"]


def nltk_nist(hypotheses: list[str], references: list[str]) -> float:
    """With one reference, it is mteval's."""
    from nltk.translate.nist_score import corpus_nist

    return corpus_nist([[line.split()] for line in references], [line.split() for line in hypotheses])


def dist_2(hypotheses: list[str]) -> float:
    return [len(counts) / counts.total() for counts in (ngrams(hypotheses, order) for order in [1, 2])][-1]


def entropy(counts: Counter) -> float:
    total = counts.total()
    return -sum(count / total * math.log(count / total) for count in counts.values())


def entropy_4(hypotheses: list[str]) -> float:
    return [entropy(ngrams(hypotheses, order)) for order in [1, 2, 3, 4]][-1]


def mean_length(hypotheses: list[str]) -> float:
    return sum(len(line.split()) for line in hypotheses) / len(hypotheses)


def reply_perplexity(hypotheses: list[str], training: list[str]) -> float:
    """Interpolated Kneser-Ney. NLTK's reads the whole vocabulary for every word that it scores."""

    def trigrams(lines: list[str]) -> Counter:
        return ngrams([f"<s> <s> {line} </s>" for line in lines], 3)

    orders = [trigrams(training)]
    for _ in range(2):
        orders.insert(0, Counter(ngram[1:] for ngram in orders[0]))
    levels = []
    for counts in orders:
        totals, types, classes = Counter(), Counter(), Counter(counts.values())
        for ngram, count in counts.items():
            totals[ngram[:-1]] += count
            types[ngram[:-1]] += 1
        levels.append((counts, totals, types, classes[1] / (classes[1] + 2 * classes[2]) if classes[2] else 0.75))

    def probability(trigram: tuple) -> float:
        value = 1 / (len(orders[0]) + 1)
        for start, (counts, totals, types, discount) in zip([2, 1, 0], levels):
            if total := totals[trigram[start:-1]]:
                value = (max(counts[trigram[start:]] - discount, 0) + discount * types[trigram[start:-1]] * value) / total
        return value

    scored = trigrams(hypotheses)
    return math.exp(-sum(count * math.log(probability(trigram)) for trigram, count in scored.items()) / scored.total())


def coherence(hypotheses: list[str], sources: list[str], train_sources: list[str], train_replies: list[str]) -> float:
    together, asked, answered = Counter(), Counter(), Counter()
    for source, reply in zip(train_sources, train_replies):
        source, reply = set(source.split()), set(reply.split())
        asked.update(source)
        answered.update(reply)
        together.update(product(source, reply))

    def best(source: set[str], y: str) -> float:
        ratios = (together[x, y] * len(train_replies) / asked[x] / answered[y] for x in source if (x, y) in together)
        return math.log2(max(ratios, default=1))

    pairs = ((set(source.split()), reply.split()) for source, reply in zip(sources, hypotheses))
    return sum(sum(best(source, y) for y in reply) / max(len(reply), 1) for source, reply in pairs) / len(hypotheses)


def agreement(judgements: list[str]) -> float:
    """Lines of rater, item, system and score."""
    import krippendorff

    replies = defaultdict(Counter)
    for _, item, system, score in map(str.split, judgements):
        replies[item, system][float(score)] += 1
    scale = sorted(set().union(*replies.values()))
    counts = [[scores[score] for score in scale] for scores in replies.values()]
    return krippendorff.alpha(value_counts=counts, value_domain=scale, level_of_measurement="ordinal")


if __name__ == "__main__":
    files = [open(path, encoding="utf-8").read().splitlines() for path in sys.argv[2:]]
    start = time.perf_counter()
    value = globals()[sys.argv[1]](*files)
    print(json.dumps({"value": value, "seconds": time.perf_counter() - start}))
