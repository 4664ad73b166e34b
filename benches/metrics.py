"""Whole processes, from files of text to a score: `wadai score` beside sacreBLEU, bleuscore, NLTK and plain Python.

Needs `pip install sacrebleu bleuscore nltk krippendorff`. sacreBLEU's paired bootstrap takes 5 GB on the large input.
"""

import json
import math
import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import HERE, WADAI, print_header, print_row, ratio, spread
from zipf import Zipf, spellings

SIZES = [100_000, 100]
VOCABULARY = 30_000
SACREBLEU = [sys.executable, "-m", "sacrebleu", "ref", "--force", "--quiet"]
PEERS = [sys.executable, HERE / "metrics_peers.py"]
TRAINING = "--train-replies train.out --train-sources train.in --sources sources"
RATINGS = WADAI.parent / "examples/ratings"


class Job(NamedTuple):
    name: str
    ours: list
    peer: str = ""
    theirs: list = []
    # Of our JSON, whose value must be the peer's.
    key: str = ""


def score(options: str) -> list:
    return [WADAI, "score", "hyp", "--json", *options.split()]


JOBS = [
    Job("BLEU", score("--ref ref -m bleu"), "sacreBLEU", [*SACREBLEU, "-i", "hyp", "-b", "-w", "9"], "bleu"),
    Job("BLEU", score("--ref ref -m bleu"), "bleuscore", [*PEERS, "bleuscore", "hyp", "ref"]),
    Job("Paired bootstrap", score("--ref ref -m bleu --against other"), "sacreBLEU", [*SACREBLEU, "-i", "other", "hyp", "--paired-bs", "-f", "text"]),
    Job("Sentence BLEU", score("--ref ref -m bleu --sentences"), "sacreBLEU", [*SACREBLEU, "-i", "hyp", "-sl", "-b"]),
    Job("NIST", score("--ref ref -m nist"), "NLTK", [*PEERS, "nltk_nist", "hyp", "ref"], "nist"),
    Job("dist-1, dist-2", score("-m dist"), "Python", [*PEERS, "dist_2", "hyp"], "dist_2"),
    Job("Entropy-1 to 4", score("-m entropy"), "Python", [*PEERS, "entropy_4", "hyp"], "entropy_4"),
    Job("Length", score("-m length"), "Python", [*PEERS, "mean_length", "hyp"], "mean_length"),
    Job("Reply perplexity", score("-m reply_perplexity --train-replies train.out"), "Python", [*PEERS, "reply_perplexity", "hyp", "train.out"], "reply_perplexity"),
    Job("Coh", score(f"-m coherence {TRAINING}"), "Python", [*PEERS, "coherence", "hyp", "sources", "train.in", "train.out"], "coherence"),
    Job("Ratings", [RATINGS], "krippendorff", [*PEERS, "agreement", "judgements"], "agreement"),
    Job("dist and entropy, with intervals", score("-m dist,entropy --intervals")),
    Job("Every measure, with intervals", score(f"--ref ref -m all --intervals {TRAINING}")),
]


def write_input(folder: Path, lines: int, seed: int) -> None:
    """Lines of about 17 words. The two systems are the references with 40% and 45% of the words replaced."""
    rng = np.random.default_rng(seed)
    zipf = Zipf(rng, VOCABULARY)
    # 13a splits none of these, so the peers that split on spaces find the same words.
    words = np.array(spellings(VOCABULARY), dtype=object)

    def draw() -> tuple[np.ndarray, np.ndarray]:
        ends = np.cumsum(rng.gamma(3, 5.5, lines).astype(int) + 1)
        return zipf.draw(ends[-1]), ends[:-1]

    def write(name: str, ranks: np.ndarray, ends: np.ndarray) -> None:
        (folder / name).write_text("".join(" ".join(line) + "\n" for line in np.split(words[ranks], ends)))

    ranks, ends = draw()
    for name, changed in {"ref": 0, "hyp": 0.4, "other": 0.45}.items():
        write(name, np.where(rng.random(len(ranks)) < changed, zipf.draw(len(ranks)), ranks), ends)
    for name in ["sources", "train.in", "train.out"]:
        write(name, *draw())
    scores = (rng.integers(1, 5, lines // 3 + 1).repeat(3)[:lines] + rng.integers(2, size=lines)).tolist()
    judgements = (f"{at % 3} {at // 15} {at // 3 % 5} {score}\n" for at, score in enumerate(scores))
    (folder / "judgements").write_text("".join(judgements))


def run(command: list, folder: Path) -> tuple[float, str]:
    """Its milliseconds and its last line."""
    with open(folder / "judgements") as judgements, open(folder / "output", "w") as output:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdin=judgements, stdout=output, stderr=subprocess.DEVNULL, check=True)
        milliseconds = 1000 * (time.perf_counter() - start)
    return milliseconds, (folder / "output").read_text().strip().splitlines()[-1]


def time_job(job: Job, folder: Path, rounds: int) -> None:
    if not job.peer:
        return print_row(job.name, "", "", spread([run(job.ours, folder)[0] for _ in range(rounds)]), "")
    turns = [(*run(job.theirs, folder), *run(job.ours, folder)) for _ in range(rounds)]
    theirs, their_lines, ours, our_lines = zip(*turns)
    if job.key:
        expected = json.loads(their_lines[0])
        expected = expected["value"] if isinstance(expected, dict) else expected
        if not math.isclose(json.loads(our_lines[0])[job.key], expected, rel_tol=1e-5):
            sys.exit(f"{job.name}: {job.peer} gives {expected}, but wadai {our_lines[0]}")
    print_row(job.name, job.peer, spread(theirs), spread(ours), f"**{ratio(theirs, ours)}**")
    if job.peer == "bleuscore":
        calls = [1000 * json.loads(line)["seconds"] for line in their_lines]
        print_row(job.name, "bleuscore, its import and call alone", spread(calls), spread(ours), ratio(calls, ours))


def compare(args: Namespace) -> None:
    if not RATINGS.exists():
        subprocess.run(["cargo", "build", "--quiet", "--release", "--bins", "--examples"], cwd=HERE.parent, check=True)
    for lines in SIZES:
        folder = args.folder / f"metrics-{lines}"
        folder.mkdir(exist_ok=True)
        write_input(folder, lines, args.seed)
        print_header(f"{lines:,} lines", "Peer", "Peer, ms", "wadai, ms", "Speed-up")
        for job in JOBS:
            time_job(job, folder, args.rounds)
