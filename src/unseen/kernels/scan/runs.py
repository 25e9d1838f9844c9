"""Hashes of every run of n tokens."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.compiling import kernel

_BASE = np.uint64(0xD6E8FEB86659FD93)


@kernel
def hash_runs(
    keys: NDArray[np.uint64],
    bounds: NDArray[np.int64],
    n: int,
    wanted: NDArray[np.uint8],
    starts: NDArray[np.int64],
    hashes: NDArray[np.uint64],
) -> int:
    """Writes the runs that cross no bound and whose hash has its bit set in `wanted`.

    A hash's bit is `hash >> 32`, modulo the number of bits, which is a power of two. Returns how
    many runs were written.
    """
    leaving = np.uint64(1)
    for _ in range(n):
        leaving *= _BASE
    mask, count = np.uint64(8 * len(wanted) - 1), 0
    for part in range(len(bounds) - 1):
        first, state = bounds[part], np.uint64(0)
        for at in range(first, bounds[part + 1]):
            if at - n >= first:
                state -= keys[at - n] * leaving
            state = (state + keys[at]) * _BASE
            bit = state >> np.uint64(32) & mask
            if at - first >= n - 1 and wanted[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & 1:
                starts[count], hashes[count] = at - n + 1, state
                count += 1
    return count
