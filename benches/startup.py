"""Whole processes, from their start to one reply of 20 words: `wadai reply` beside PyTorch, on the same run.

Each is run once before, so that its files are in memory. A virtual machine that hands idle memory back to its host
is slower after a pause, so both cases are timed.
"""

import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path

import dialogues
from timing import HERE, WADAI, output, print_header, print_row, ratio, spread

PAUSES = {"Back to back": 0, "After 3 s of idleness": 3}


def paper_sized_run(folder: Path) -> Path:
    data, run = folder / "dialogues.jsonl", folder / "startup"
    data.write_text(dialogues.corpus())
    output([WADAI, "train", data, "--model", "topic-drifter", "--out", run, "--max-steps", "1", "--resume"], {"WADAI_CACHE": "off"})
    return run


def milliseconds(command: list, prompt: str, pause: float) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    subprocess.run(command, input=prompt, stdout=subprocess.PIPE, text=True, check=True)
    return 1000 * (time.perf_counter() - start)


def compare(args: Namespace) -> None:
    run, prompt = paper_sized_run(args.folder), dialogues.prompt()
    wadai = [WADAI, "reply", run, "--min-length", "20", "--max-length", "20"]
    commands = [[sys.executable, HERE / "reference/first_reply.py", run], wadai, wadai + ["--exact"]]
    print_header("Start to first reply", "PyTorch, ms", "wadai, ms", "Speed-up", "With `--exact`")
    for name, pause in PAUSES.items():
        peer, ours, exact = (
            [milliseconds(command, prompt, pause) for _ in range(1 + max(5, args.rounds))][1:] for command in commands
        )
        print_row(name, spread(peer), spread(ours), f"**{ratio(peer, ours)}**", ratio(peer, exact))
