"""The comparisons on the data side: the PMI lexicon, loading word vectors, and nearest neighbours.

`JOBS` maps each name to a function that writes its seeded input into a folder and returns a command for each engine,
to be run from the repository's root. A command's last line is JSON with `seconds` and `peak_rss_mb`, and `agree`
tells whether two such results are the same.
"""

import math
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np
from timing import HERE, in_turns, peak, print_header, print_row, ratio, spread
from zipf import Zipf, spellings

VOCABULARY, SPECIAL_TOKENS, DIMENSION, TURN_TOKENS = 30_000, 5, 300, 32
PAIRS, FILE_WORDS = 1_300_000, 400_000
# Inputs are written this many rows at a time.
ROWS = 10_000


def commands(job: str, folder: Path, *peers: str) -> dict[str, list]:
    folder = Path(folder).resolve()
    wadai = ["cargo", "bench", "--quiet", "--bench", "lexical", "--", job, folder]
    python = [sys.executable, HERE / "reference/lexical_peers.py"]
    return {peer: [*python, peer, folder] for peer in peers} | {"wadai": wadai}


def pmi(folder: Path, seed: int = 0) -> dict[str, list]:
    """Pairs of turns of about 21 ids. A fifth of a reply's words each follow from a word of the utterance."""
    rng = np.random.default_rng(seed)
    words = VOCABULARY - SPECIAL_TOKENS
    zipf = Zipf(rng, words)
    follower = (np.arange(words) * rng.uniform(0.5, 2, words)).astype(int) % words
    with open(Path(folder, "pairs.u16"), "wb") as file:
        for _ in range(PAIRS // ROWS):
            ranks = zipf.draw((ROWS, 2, TURN_TOKENS))
            ranks[:, 1] = np.where(rng.random((ROWS, TURN_TOKENS)) < 0.2, follower[ranks[:, 0]], ranks[:, 1])
            is_word = np.arange(TURN_TOKENS) < rng.normal(21, 9, (ROWS, 2, 1)).clip(2)
            ((ranks + SPECIAL_TOKENS) * is_word).astype("<u2").tofile(file)
    return commands("pmi", folder, "scipy")


def vectors(folder: Path, seed: int = 0) -> dict[str, list]:
    """A gigabyte of word2vec text, with five significant digits as GloVe has."""
    rng = np.random.default_rng(seed)
    words = spellings(FILE_WORDS)
    numbers = np.array([f"{number:.5g}" for number in rng.normal(0, 0.4, 1 << 16)], dtype=object)
    Path(folder, "words.txt").write_text("\n".join(words))
    with open(Path(folder, "vectors.txt"), "w") as file:
        print(FILE_WORDS, DIMENSION, file=file)
        for word in words:
            print(word, " ".join(numbers[rng.integers(len(numbers), size=DIMENSION)].tolist()), file=file)
    return commands("vectors", folder, "gensim")


def neighbours(folder: Path, seed: int = 0) -> dict[str, list]:
    """Vectors in loose clusters."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(500, DIMENSION))
    matrix = rng.choice(centres, VOCABULARY) + rng.normal(0, 2, (VOCABULARY, DIMENSION))
    matrix.astype("<f4").tofile(Path(folder, "vectors.f32"))
    return commands("neighbours", folder, "numpy", "torch")


JOBS = {"pmi": pmi, "vectors": vectors, "neighbours": neighbours}


def agree(one: dict, other: dict) -> bool:
    """`exact` must be equal. `rows` has a digest of each list of best words, of which rounding may change a few."""
    rows = one["rows"], other["rows"]
    differing = sum(not math.isclose(a, b, rel_tol=1e-5) for a, b in zip(*rows))
    return one["exact"] == other["exact"] and len(rows[0]) == len(rows[1]) and differing <= len(rows[0]) / 1000


def compare(args: Namespace) -> None:
    print_header("Work", "Peer", "Peer, s", "wadai, s", "Speed-up", "Peer, MB", "wadai, MB")
    for job, write_input in JOBS.items():
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            results = in_turns(write_input(Path(folder), args.seed), args.rounds)
        ours = results.pop("wadai")
        for peer, theirs in results.items():
            if not agree(theirs[0], ours[0]):
                sys.exit(f"{job}: {peer} and wadai disagree")
            times = [[run["seconds"] for run in runs] for runs in [theirs, ours]]
            print_row(job, peer, *map(spread, times), f"**{ratio(*times)}**", f"{peak(theirs):,}", f"{peak(ours):,}")
