"""A set of runs of tokens, and where a text has them."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.scan.runs import hash_runs

_EVERY_RUN = np.full(1, 255, np.uint8)
# The filter has 2**5 bits or more for each run, so about 3% of a text's runs are looked up.
_SPARE_BITS = 5


def runs_of(
    keys: NDArray[np.uint64], bounds: NDArray[np.int64], n: int, wanted: NDArray = _EVERY_RUN
) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """The first token and the hash of each run of `n` tokens that lies between two bounds."""
    starts, hashes = np.empty(len(keys), np.int64), np.empty(len(keys), np.uint64)
    count = hash_runs(keys, bounds, n, wanted, starts, hashes)
    return starts[:count], hashes[:count]


class RunSet:
    def __init__(self, hashes: NDArray[np.uint64], n: int) -> None:
        self.n, self.hashes = n, np.unique(hashes)
        size = 1 << min(32, max(16, len(self.hashes).bit_length() + _SPARE_BITS))
        bits = (self.hashes >> np.uint64(32)).astype(np.int64) % size
        self._filter = np.zeros(size // 8, np.uint8)
        np.bitwise_or.at(self._filter, bits >> 3, (1 << (bits & 7)).astype(np.uint8))

    def find(
        self, keys: NDArray[np.uint64], bounds: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first token of each occurrence, and which of `self.hashes` it is."""
        starts, hashes = runs_of(keys, bounds, self.n, self._filter)
        which = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        listed = self.hashes[which] == hashes
        return starts[listed], which[listed]
