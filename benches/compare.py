"""Time wadai beside the PyTorch reference on one workload, and print the table of docs/performance.md.

Each round runs every engine once, in a process of its own, so that a slow spell of the machine falls on
all of them. Needs `pip install torch numpy`, and a C++ compiler for torch.compile.

usage: python benches/compare.py [--rounds N] [--seed N] [--jobs JOB ...]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
JOBS = {
    "train": ["train"],
    "train-pmi": ["train-pmi"],
    "top-k": ["top-k"],
    "beam": ["beam"],
    "top-k-1": ["top-k", "--batch", "1"],
}
PEER = [sys.executable, HERE / "reference/bench.py"]
WADAI = ["cargo", "bench", "--quiet", "--bench", "workload", "--"]
ENGINES = {"eager": PEER, "compiled": PEER + ["--compile"], "wadai": WADAI + ["--exact"]}


def output(command: list) -> str:
    return subprocess.run(command, cwd=HERE.parent, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure(workload: Path, job: list[str], rounds: int) -> dict[str, list[dict]]:
    results = {engine: [] for engine in ENGINES}
    for _ in range(rounds):
        for engine, command in ENGINES.items():
            line = output(command + [workload] + job).splitlines()[-1]
            print(line, file=sys.stderr)
            results[engine].append(json.loads(line))
    return results


def row(job: list[str], results: dict[str, list[dict]]) -> str:
    times = {engine: [1000 * run["seconds_per_batch"] for run in runs] for engine, runs in results.items()}
    median = {engine: statistics.median(ms) for engine, ms in times.items()}
    peak = {engine: max(run["peak_rss_mb"] or float("nan") for run in runs) for engine, runs in results.items()}
    cells = [f"{median[engine]:,.0f} ({min(ms):,.0f}-{max(ms):,.0f})" for engine, ms in times.items()]
    ratio = min(median["eager"], median["compiled"]) / median["wadai"]
    memory = f"{min(peak['eager'], peak['compiled']):,} | {peak['wadai']:,}"
    return f"| `{' '.join(job)}` | {' | '.join(cells)} | **{ratio:.1f}x** | {memory} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", default="0", help="of the workload")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        workload = Path(folder, "workload.jsonl")
        workload.write_text(output([sys.executable, HERE / "reference/workload.py", "512", args.seed]))
        print("| Job | Eager, ms | Compiled, ms | wadai, ms | Speed-up | PyTorch, MB | wadai, MB |")
        print("|---|---|---|---|---|---|---|")
        for job in map(JOBS.get, args.jobs):
            print(row(job, measure(workload, job, args.rounds)), flush=True)


if __name__ == "__main__":
    main()
