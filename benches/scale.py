"""Write a seeded corpus of the Topic Drifter paper's size, and time `wadai train` on it up to its first step.

The corpus is in DSTC7's format: a row for each of 1,662,093 training and 110,184 validation replies, with a context
of one to six turns of about 21 words, and a web page of about 7,000 words for each of 30,000 threads. It takes 3 GB
of disk. Needs `pip install numpy`, and a Unix.

usage: python benches/scale.py FOLDER [--share 0.1] [--seed N] [--models NAME ...] [--wadai target/release/wadai]
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from zipf import Zipf, spellings

REPLIES = {"train": 1_662_093, "valid": 110_184}
THREADS = {"train": 28_135, "valid": 1_865}
WORDS = 1_000_000
CONTEXT_TURNS = 6
PAGE_SENTENCES = 500
# A thread and its page keep coming back to some words of their own.
TOPIC_WORDS, TOPIC_SHARE = 60, 0.1
# Training is watched for this long, so that the peak memory includes its first step.
FIRST_STEP_SECONDS = 10


class Writer:
    def __init__(self, seed: int):
        self.rng = np.random.default_rng(seed)
        self.zipf = Zipf(self.rng, WORDS)
        self.words = np.array(spellings(WORDS), dtype=object)

    def texts(self, lengths: np.ndarray, topic: np.ndarray) -> list[str]:
        ends = np.cumsum(lengths.clip(2).astype(int))
        ranks = self.zipf.draw(ends[-1])
        topical = self.rng.random(len(ranks)) < TOPIC_SHARE
        ranks[topical] = self.rng.choice(topic, topical.sum())
        words = self.words[ranks].tolist()
        return [" ".join(words[start:end]) + " ." for start, end in itertools.pairwise([0, *ends.tolist()])]

    def thread(self, replies: int, topic: np.ndarray):
        """Yields each reply with its context. It answers an earlier turn, at any depth alike."""
        title, *turns = self.texts(self.rng.normal(20, 9, 1 + replies), topic)
        paths = [[[title]]]
        for turn, depth, pick in zip(turns, *self.rng.random((2, replies))):
            level = paths[int(depth * min(len(paths), CONTEXT_TURNS))]
            context = level[int(pick * len(level))]
            if len(context) == len(paths):
                paths.append([])
            paths[len(context)].append(context + [turn])
            yield context, turn

    def split(self, folder: Path, name: str, threads: int, replies: int) -> None:
        shares = self.rng.lognormal(0, 0.7, threads)
        with open(folder / f"{name}.convos.txt", "w") as convos, open(folder / f"{name}.facts.txt", "w") as facts:
            for number, size in enumerate(1 + self.rng.multinomial(replies - threads, shares / shares.sum())):
                thread = f"{name}{number}"
                topic = (self.zipf.draw(TOPIC_WORDS) + self.rng.integers(200, 5000, TOPIC_WORDS)) % WORDS
                sentences = 1 + int(self.rng.gamma(2, PAGE_SENTENCES / 2))
                page = self.texts(self.rng.gamma(1.5, 9, sentences), topic)
                facts.writelines(f"0\tr\t{thread}\texample.org\t{sentence}\n" for sentence in page)
                for context, reply in self.thread(size, topic):
                    fields = [self.rng.bytes(28).hex(), "r", thread, "1", str(len(context) + 1)]
                    print(*fields, " EOS ".join(["START", *context]), reply, sep="\t", file=convos)


def write(folder: Path, share: float, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    writer = Writer(seed)
    for name in REPLIES:
        writer.split(folder, name, max(1, round(share * THREADS[name])), max(1, round(share * REPLIES[name])))


def measure(wadai: str, data: Path, model: str) -> dict:
    with tempfile.TemporaryDirectory() as run:
        start = time.perf_counter()
        command = [wadai, "train", data, "--out", run, "--model", model, "--max-steps", "1"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        for line in process.stderr:
            seconds = time.perf_counter() - start
            print(f"{seconds:6.1f} s  {line}", end="", file=sys.stderr)
            if line.endswith("validation examples\n"):
                break
        else:
            sys.exit("wadai ended before its first step")
        time.sleep(FIRST_STEP_SECONDS)
        os.kill(process.pid, signal.SIGKILL)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return {"model": model, "seconds": round(seconds, 1), "peak_rss_mb": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpus is written, unless it is there already")
    parser.add_argument("--share", type=float, default=1.0, help="of the paper's size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", nargs="*", default=["topic-drifter", "pmi-reward"])
    parser.add_argument("--wadai", default="target/release/wadai")
    args = parser.parse_args()

    data = args.folder / f"share-{args.share}-seed-{args.seed}"
    if not data.exists():
        unfinished = args.folder / "unfinished"
        write(unfinished, args.share, args.seed)
        unfinished.rename(data)
    for model in args.models:
        print(json.dumps(measure(args.wadai, data, model)), flush=True)


if __name__ == "__main__":
    main()
