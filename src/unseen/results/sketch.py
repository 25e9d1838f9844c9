"""A few hashes that tell whether two scans read the same documents, however those were filed."""

import threading
from collections.abc import Iterable

import numpy as np

from unseen.corpus.batch import TextBatch

SIZE, _BITS = 64, 48
_PROBES = np.linspace(0, 1, 16, endpoint=False)
_FACTORS = np.cumprod(np.full(len(_PROBES) + 1, 0x9E3779B97F4A7C15, np.uint64))


class Sketch:
    """The least hashes of the documents (a bottom-k sketch). A document is hashed by its length
    and a few of its bytes, which costs next to nothing. Safe to share between threads."""

    def __init__(self) -> None:
        self.hashes: list[int] = []
        self._lock = threading.Lock()

    def see(self, batch: TextBatch) -> None:
        data, offsets = batch.utf8()
        starts, sizes = offsets[batch.first_piece[:-1]], np.diff(offsets[batch.first_piece])
        probes = data[starts[:, None] + (sizes[:, None] * _PROBES).astype(np.int64)]
        hashes = np.column_stack([probes, sizes]).astype(np.uint64) @ _FACTORS
        hashes = (hashes ^ hashes >> np.uint64(32)) * _FACTORS[0]
        self.add(np.unique(hashes >> np.uint64(64 - _BITS))[:SIZE].tolist())

    def add(self, hashes: Iterable[int]) -> None:
        with self._lock:
            self.hashes = sorted({*self.hashes, *hashes})[:SIZE]


def compared(first: list[int], second: list[int]) -> tuple[int, int, int]:
    """Of a random sample of both corpora's documents: those in the first alone, in both, and in
    the second alone."""
    limit = min(each[-1] if len(each) == SIZE else 1 << _BITS for each in (first, second))
    a, b = ({value for value in each if value <= limit} for each in (first, second))
    return len(a - b), len(a & b), len(b - a)


def distinct(hashes: list[int]) -> int:
    """About how many different documents the corpus has."""
    return len(hashes) if len(hashes) < SIZE else ((SIZE - 1) << _BITS) // max(hashes[-1], 1)
