"""Made-up words with the frequencies of real ones, for the generators of benchmark inputs."""

import numpy as np

# The commonest are real, so that the tagger meets function words.
COMMON = """the , of and a to in i is it that you was for on he with as 's they but not this be at have by are
from or his an if so do we what all there would about had were like just their one my can no who""".split()
SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]


def spellings(count: int) -> list[str]:
    """Distinct words, the frequent ones short."""

    def spell(number: int) -> str:
        return "" if number == 0 else spell((number - 1) // len(SYLLABLES)) + SYLLABLES[(number - 1) % len(SYLLABLES)]

    return COMMON + [spell(number) + "q" for number in range(1, count - len(COMMON) + 1)]


class Zipf:
    """Draws ranks. Frequency falls as 1 / rank, and past `knee` as its square, as it does in large corpora."""

    TABLE = 1 << 24

    def __init__(self, rng: np.random.Generator, words: int, knee: int = 6000):
        ranks = np.arange(words) + 2.7
        shares = np.cumsum(np.minimum(1 / ranks, knee / ranks**2))
        self.rng = rng
        self.table = np.searchsorted(shares / shares[-1], (np.arange(self.TABLE) + 0.5) / self.TABLE).astype(np.int32)

    def draw(self, shape) -> np.ndarray:
        return self.table[self.rng.integers(self.TABLE, size=shape)]
