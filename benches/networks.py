"""Training and decoding beside reference/bench.py."""

import statistics
import sys
from argparse import Namespace
from pathlib import Path

from timing import HERE, in_turns, output, peak, print_header, print_row, ratio, spread

JOBS = {
    "train": ["train"],
    "train-pmi": ["train-pmi"],
    "top-k": ["top-k"],
    "beam": ["beam"],
    "top-k-1": ["top-k", "--batch", "1"],
}
# The vocabulary, the hidden size and the environment.
SIZES = {
    "5,000 words": (5_000, 128, {}),
    "100,000 words": (100_000, 128, {}),
    "Hidden size 64": (30_000, 64, {}),
    "Hidden size 512": (30_000, 512, {}),
    "One thread": (30_000, 128, {"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}),
}
PEER = [sys.executable, HERE / "reference/bench.py"]
PLAIN = {"eager": [], "compiled": ["--compile"]}
TUNED = {f"{name}, tuned": options + ["--tuned"] for name, options in PLAIN.items()}


def workload(args: Namespace, vocabulary: int) -> Path:
    path = args.folder / f"workload-{vocabulary}.jsonl"
    path.write_text(output([sys.executable, HERE / "reference/workload.py", "512", str(args.seed), str(vocabulary)]))
    return path


def measure(args: Namespace, options: list, peers: dict, ours: dict, environment: dict = {}) -> dict[str, list[dict]]:
    wadai = [args.workload] if args.workload else ["cargo", "bench", "--quiet", "--bench", "workload", "--"]
    options = options + ["--device", args.device]
    commands = {name: PEER + options + own for name, own in peers.items()}
    return in_turns(commands | {name: wadai + options + own for name, own in ours.items()}, args.rounds, environment)


def milliseconds(runs: list[dict]) -> list[float]:
    return [1000 * run["seconds_per_batch"] for run in runs]


def fastest(results: dict[str, list[dict]], engines: dict | list) -> list[float]:
    return min((milliseconds(results[engine]) for engine in engines), key=statistics.median)


def paper_size(args: Namespace) -> None:
    memory = ["PyTorch, MB", "wadai, MB"] * (args.device == "cpu")
    print_header("Job", "PyTorch, ms", "Tuned, ms", "wadai, ms", "Speed-up", "Over tuned", "With `--exact`", *memory)
    for job in map(JOBS.get, args.jobs):
        results = measure(args, [workload(args, 30_000), *job], PLAIN | TUNED, {"wadai": [], "exact": ["--exact"]})
        plain, tuned, ours, exact = (fastest(results, names) for names in [PLAIN, TUNED, ["wadai"], ["exact"]])
        ratios = f"**{ratio(plain, ours)}**", f"**{ratio(tuned, ours)}**", ratio(plain, exact)
        peaks = f"{min(peak(results[name]) for name in PLAIN):,}", f"{peak(results['wadai']):,}"
        print_row(f"`{' '.join(job)}`", *map(spread, [plain, tuned, ours]), *ratios, *peaks[: len(memory)])


def other_sizes(args: Namespace) -> None:
    """Against eager PyTorch, on two batches: the question here is only whether wadai ever falls behind."""
    print_header("Speed-up over eager at", *(f"`{' '.join(JOBS[job])}`" for job in args.jobs))
    for name, (vocabulary, hidden, environment) in SIZES.items():
        options = ["--vocabulary", str(vocabulary), "--hidden", str(hidden), "--steps", "2"]
        path, cells = workload(args, vocabulary), []
        for job in map(JOBS.get, args.jobs):
            results = measure(args, [path, *job, *options], {"eager": []}, {"wadai": []}, environment)
            cells.append(ratio(*map(milliseconds, results.values())))
        print_row(name, *cells)


def baselines(args: Namespace) -> None:
    """Beside eager PyTorch, plain and tuned, on three batches, at the paper's size and for one reply."""
    jobs = [[*job, "--model", model] for model in ["s2s", "kg-s2s", "pgn", "kg-pgn"] for job in map(JOBS.get, ["train", "top-k", "top-k-1"])]
    jobs += [["mmi", "--model", "s2s", "--batch", batch] for batch in ["16", "1"]]
    print_header("Job", "PyTorch, ms", "Tuned, ms", "wadai, ms", "Speed-up", "Over tuned")
    path = workload(args, 30_000)
    for job in jobs:
        results = measure(args, [path, *job, "--steps", "3"], {"eager": [], "tuned": ["--tuned"]}, {"wadai": []})
        plain, tuned, ours = map(milliseconds, results.values())
        print_row(f"`{' '.join(job)}`", *map(spread, [plain, tuned, ours]), ratio(plain, ours), ratio(tuned, ours))


def trained(args: Namespace, runs: dict[str, Path]) -> None:
    """With the weights of a run of each model, beside PyTorch with the same."""
    from safetensors import safe_open

    print_header("Job, trained weights", "PyTorch, ms", "Tuned, ms", "wadai, ms", "Speed-up", "Over tuned")
    for job in map(JOBS.get, args.jobs):
        weights = runs["pmi-reward" if job == JOBS["train-pmi"] else "topic-drifter"] / "weights.safetensors"
        with safe_open(weights, "numpy") as file:
            path = workload(args, file.get_slice("output.weight").get_shape()[0])
        results = measure(args, [path, *job, "--weights", weights], PLAIN | TUNED, {"wadai": []})
        plain, tuned, ours = (fastest(results, names) for names in [PLAIN, TUNED, ["wadai"]])
        print_row(f"`{' '.join(job)}`", *map(spread, [plain, tuned, ours]), ratio(plain, ours), ratio(tuned, ours))
