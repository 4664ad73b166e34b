"""What the approximations cost: the same training and the same replies, with and without `--exact`."""

import json
from argparse import Namespace
from pathlib import Path

from timing import WADAI, output, print_header, print_row

MODELS = ["topic-drifter", "pmi-reward"]
PRECISIONS = {"default": [], "exact": ["--exact"]}


def run_folder(args: Namespace, corpus: list[str], model: str, precision: str) -> Path:
    return args.folder / f"{Path(corpus[0]).name}-{model}-{precision}"


def train(args: Namespace, corpus: list[str], model: str, precision: str) -> float:
    """The validation perplexity. A run that the folder holds already is not trained again."""
    command = [WADAI, "train", *corpus, "--model", model, "--resume", "--json", *PRECISIONS[precision]]
    return json.loads(output(command + ["--out", run_folder(args, corpus, model, precision)]))["kept"]["perplexity"]


def evaluate(run: Path, precision: str, *options: str) -> str:
    return output([WADAI, "eval", run, "--split", "valid", *PRECISIONS[precision], *options])


def greedy_replies(run: Path, precision: str) -> list[str]:
    lines = evaluate(run, precision, "--decode", "greedy", "--show", str(10**9)).splitlines()
    return [line for line in lines if line.startswith("reply ")]


def against_exact(default: float, exact: float, form: str) -> str:
    return f"{default:{form}} against {exact:{form}} ({default / exact - 1:+.1%})"


def quality(args: Namespace) -> None:
    print_header("Corpus", "Model", "Perplexity", "Predicted-word use", "Identical greedy replies")
    for corpus in args.corpus:
        for model in MODELS:
            perplexities = [train(args, corpus, model, precision) for precision in PRECISIONS]
            runs = {precision: run_folder(args, corpus, model, precision) for precision in PRECISIONS}
            use = ""
            if model == "pmi-reward":
                scores = [json.loads(evaluate(run, precision, "--json")) for precision, run in runs.items()]
                use = against_exact(*(score["predicted_word_use"] for score in scores), ".2%")
            pairs = list(zip(*(greedy_replies(runs["default"], precision) for precision in PRECISIONS), strict=True))
            same = f"{sum(fast == exact for fast, exact in pairs) / len(pairs):.2%} of {len(pairs):,}"
            print_row(Path(corpus[0]).name, f"`{model}`", against_exact(*perplexities, ".2f"), use, same)
