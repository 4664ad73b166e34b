"""Running engines side by side, and printing what they report."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WADAI = HERE.parent / os.environ.get("CARGO_TARGET_DIR", "target") / os.environ.get("WADAI_BUILD", "release") / "wadai"


def output(command: list, environment: dict[str, str] = {}) -> str:
    run = subprocess.run(command, cwd=HERE.parent, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return run.stdout.decode()


def in_turns(commands: dict[str, list], rounds: int, environment: dict[str, str] = {}) -> dict[str, list[dict]]:
    """Each engine's last lines of JSON. They take turns, so that a slow spell of the machine falls on all."""
    results = {engine: [] for engine in commands}
    for _ in range(rounds):
        for engine, command in commands.items():
            line = output(command, environment).splitlines()[-1]
            print(engine, line[:200], file=sys.stderr)
            results[engine].append(json.loads(line))
    return results


def spread(values: list[float]) -> str:
    """The median, and the range if there are several."""
    median = statistics.median(values)
    decimals = (median < 100) + (median < 3)
    middle, low, high = (f"{value:,.{decimals}f}" for value in [median, min(values), max(values)])
    return f"{middle} ({low}-{high})" if len(values) > 1 else middle


def ratio(slow: list[float], fast: list[float]) -> str:
    return f"{statistics.median(slow) / statistics.median(fast):.1f}x"


def peak(runs: list[dict]) -> float:
    return max(run["peak_rss_mb"] or float("nan") for run in runs)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
