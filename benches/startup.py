"""Time whole processes from their start to one reply of 20 words: `wadai reply` beside PyTorch, on the same run.

Each is run once before, so that its files are in memory. A virtual machine that hands idle memory back to its host
is much slower after a --pause of a few seconds. Needs `pip install torch numpy safetensors`.

usage: cargo build --release
       python benches/startup.py [--rounds N] [--run RUN] [--pause SECONDS]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dialogues

HERE = Path(__file__).resolve().parent


def paper_sized_run(wadai: Path, folder: Path) -> Path:
    data, run = folder / "dialogues.jsonl", folder / "run"
    data.write_text(dialogues.corpus())
    command = [wadai, "train", data, "--out", run, "--max-steps", "1"]
    subprocess.run(command, env={"WADAI_CACHE": "off"} | os.environ, stdout=sys.stderr, check=True)
    return run


def milliseconds(command: list, prompt: str, pause: float) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    subprocess.run(command, input=prompt, stdout=subprocess.PIPE, text=True, check=True)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--wadai", default=HERE.parent / "target/release/wadai")
    parser.add_argument("--run", help="of the Topic Drifter; by default, one of the paper's size is made")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--pause", type=float, default=0, help="seconds of idleness before each process")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        run, prompt = args.run or paper_sized_run(args.wadai, Path(folder)), dialogues.prompt()
        wadai = [args.wadai, "reply", run, "--min-length", "20", "--max-length", "20"]
        commands = [[sys.executable, HERE / "reference/first_reply.py", run], wadai, wadai + ["--exact"]]
        times = [[milliseconds(command, prompt, args.pause) for _ in range(1 + args.rounds)][1:] for command in commands]

    peer, fast, exact = map(statistics.median, times)
    cells = [f"{statistics.median(ms):,.0f} ({min(ms):,.0f}-{max(ms):,.0f})" for ms in times]
    print("| PyTorch, ms | wadai, ms | `--exact`, ms | Speed-up | With `--exact` |")
    print("|---|---|---|---|---|")
    print(f"| {' | '.join(cells)} | **{peer / fast:.1f}x** | {peer / exact:.1f}x |")


if __name__ == "__main__":
    main()
