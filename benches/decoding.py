"""Time a decoding step beside its peers, without the model's own time, and print the table of docs/decoding.md.

Sampling is set against candle-transformers' LogitsProcessor, which takes minutes to compile the first time, and beam
search against transformers' generate. Needs `pip install torch 'transformers==4.56.*'`.

usage: python benches/decoding.py
"""

import argparse
import re
import statistics
import time
from collections import defaultdict

import torch
import transformers
from timing import output, print_header, print_row, ratio, spread
from transformers.modeling_outputs import CausalLMOutputWithPast

CRITERION = "cargo bench -p wadai-benches --bench decoding --features peers -- --output-format bencher ^tensor/".split()
RESULT = re.compile(r"test tensor/(\S+)/(\d+)/(\d+)/(\S+) \.\.\. bench: +([\d,]+) ns")
STEPS, BEAMS, END = 20, 5, 1
SECONDS_PER_CASE = 3


class FixedLogits(transformers.GPT2LMHeadModel):
    """Answers every step with the same logits, drawn as in decoding.rs, and notes when it is asked."""

    def __init__(self, rows: int, words: int):
        super().__init__(transformers.GPT2Config(vocab_size=words, n_embd=1, n_layer=1, n_head=1))
        self.answer = CausalLMOutputWithPast(logits=torch.empty(rows, 1, words).exponential_())
        self.calls = []

    def forward(self, input_ids, attention_mask=None, **_):
        self.calls.append(time.perf_counter())
        return self.answer


def transformers_beam_step(words: int, prompts: int) -> float:
    """Microseconds from one call of the model to the next, which leaves out what generate does before and after."""
    model, ids = FixedLogits(prompts * BEAMS, words).eval(), torch.full((prompts, 1), 2)
    lengths = {"min_new_tokens": STEPS + 2, "max_new_tokens": STEPS + 2, "eos_token_id": END, "pad_token_id": 0}
    means, deadline = [], time.perf_counter() + SECONDS_PER_CASE
    while len(means) < 3 or time.perf_counter() < deadline:
        model.calls.clear()
        model.generate(ids, attention_mask=torch.ones_like(ids), num_beams=BEAMS, use_cache=False, **lengths)
        means.append((model.calls[STEPS + 1] - model.calls[1]) / STEPS * 1e6)
    return statistics.median(means)


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    torch.manual_seed(0)
    cases = defaultdict(dict)
    for method, words, prompts, engine, nanoseconds in RESULT.findall(output(CRITERION)):
        cases[method, int(words), int(prompts)][engine] = int(nanoseconds.replace(",", "")) / 1000
    if not cases:
        raise SystemExit("criterion printed no result")

    print_header("Step", "Words", "Prompts", "wadai, µs", "Peer", "Peer, µs", "Ratio")
    for (method, words, prompts), times in sorted(cases.items()):
        if method.startswith("beam"):
            times[f"transformers {transformers.__version__}"] = transformers_beam_step(words, prompts)
        ours = [times.pop("wadai")]
        for peer, theirs in times.items():
            print_row(method, f"{words:,}", str(prompts), spread(ours), peer, spread([theirs]), ratio([theirs], ours))


if __name__ == "__main__":
    main()
