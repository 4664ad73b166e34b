"""The work of ../lexical.rs in Python, on the inputs that ../lexical.py writes. Imports are not timed.

usage: python lexical_peers.py scipy|gensim|numpy|torch FOLDER
"""

import json
import os
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np

VOCABULARY, SPECIAL_TOKENS, DIMENSION, TURN_TOKENS = 30_000, 5, 300, 32
MIN_COUNT, PREDICTED_WORDS, PREDICTED_UTTERANCES = 5, 32, 20_000
NEIGHBOURS = 5
BLOCK = 256


def in_blocks(work, count: int) -> list:
    """SciPy's products and NumPy's partitions take one core each, but release the interpreter's lock."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, (slice(start, start + BLOCK) for start in range(0, count, BLOCK))))


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(scores, -count, axis=1)[:, -count:].copy()


def pmi(folder: Path) -> dict:
    from scipy import sparse

    def bags(turns: np.ndarray) -> sparse.csr_array:
        is_word = turns > 0
        words, bounds = turns[is_word].astype(np.int32), np.r_[0, is_word.sum(1).cumsum()].astype(np.int32)
        matrix = sparse.csr_array((np.ones(len(words), np.float32), words, bounds), (len(turns), VOCABULARY))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix

    def table_rows(block: slice) -> sparse.csr_array:
        rows = by_word[block] @ replies
        rows.data[rows.data < MIN_COUNT] = 0
        rows.eliminate_zeros()
        expected = np.repeat(in_utterances[block], np.diff(rows.indptr)) * in_replies[rows.indices]
        rows.data = np.log2(rows.data.astype(float) * replies.shape[0] / expected).astype(np.float32)
        return rows

    def best_scores(block: slice) -> np.ndarray:
        scores = (first_utterances[block] @ table).toarray()
        return np.take_along_axis(scores, best_columns(scores, PREDICTED_WORDS), 1)

    start = perf_counter()
    pairs = np.fromfile(folder / "pairs.u16", "<u2").reshape(-1, 2, TURN_TOKENS)
    with ThreadPoolExecutor() as pool:
        utterances, replies = pool.map(bags, [pairs[:, 0], pairs[:, 1]])
    del pairs
    first_utterances, by_word = utterances[:PREDICTED_UTTERANCES], utterances.T.tocsr()
    del utterances
    in_utterances, in_replies = np.diff(by_word.indptr).astype(float), replies.sum(0).astype(float)
    table = sparse.vstack(in_blocks(table_rows, VOCABULARY), "csr")
    table_seconds, associations = perf_counter() - start, table.nnz
    del by_word, replies

    table.data[table.data < 0] = 0
    table.eliminate_zeros()
    scores = np.vstack(in_blocks(best_scores, PREDICTED_UTTERANCES))
    seconds = perf_counter() - start
    return {"seconds": seconds, "table_seconds": table_seconds, "exact": associations, "rows": scores.sum(1).tolist()}


def vectors(folder: Path) -> dict:
    from gensim.models import KeyedVectors

    start = perf_counter()
    matrix = KeyedVectors.load_word2vec_format(folder / "vectors.txt").vectors
    seconds = perf_counter() - start
    return {"seconds": seconds, "exact": [len(matrix), int(matrix.view(np.uint32).sum(dtype=np.uint64))], "rows": []}


def neighbours(folder: Path, search) -> dict:
    matrix = np.fromfile(folder / "vectors.f32", "<f4").reshape(-1, DIMENSION)[SPECIAL_TOKENS:]
    start = perf_counter()
    nearest = search(matrix / np.linalg.norm(matrix, axis=1, keepdims=True)) + SPECIAL_TOKENS
    return {"seconds": perf_counter() - start, "exact": len(nearest), "rows": nearest.sum(1).tolist()}


def numpy_neighbours(folder: Path) -> dict:
    def search(units: np.ndarray) -> np.ndarray:
        nearest = []
        for start in range(0, len(units), 8 * BLOCK):
            cosines = units[start : start + 8 * BLOCK] @ units.T
            np.fill_diagonal(cosines[:, start:], -np.inf)
            nearest += in_blocks(lambda rows: best_columns(cosines[rows], NEIGHBOURS), len(cosines))
        return np.vstack(nearest)

    return neighbours(folder, search)


def torch_neighbours(folder: Path) -> dict:
    import torch

    def search(units: np.ndarray) -> np.ndarray:
        units, buffer, nearest = torch.from_numpy(units), torch.empty(4 * BLOCK, len(units)), []
        for number, rows in enumerate(units.split(len(buffer))):
            cosines = torch.mm(rows, units.T, out=buffer[: len(rows)])
            cosines.diagonal(number * len(buffer)).fill_(-torch.inf)
            nearest.append(cosines.topk(NEIGHBOURS).indices)
        return torch.cat(nearest).numpy()

    return neighbours(folder, search)


def peak_rss_mb() -> int:
    """Linux's `ru_maxrss` starts from the parent's, which wrote the input, so its own account comes first."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) >> 10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 20


if __name__ == "__main__":
    peer, folder = sys.argv[1:]
    work = {"scipy": pmi, "gensim": vectors, "numpy": numpy_neighbours, "torch": torch_neighbours}[peer]
    print(json.dumps(work(Path(folder)) | {"peak_rss_mb": peak_rss_mb()}))
