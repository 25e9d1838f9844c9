"""Compares two texts word by word: in order, and by the likeness of the words that differ."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.compiling import inlined, kernel

# Longer texts are compared on their first tokens.
MAX_TOKENS = 1024
# The cosines of unrelated words, and of synonyms.
CHANCE_COSINE, SYNONYM_COSINE = 0.2, 0.8
_SLOTS = 2 * MAX_TOKENS


def room_to_align() -> NDArray[np.int32]:
    return np.zeros((6, 2 * _SLOTS), np.int32)


@kernel
def align(
    ours: NDArray[np.int32], theirs: NDArray[np.int32], room: NDArray[np.int32]
) -> tuple[int, int, int]:
    """The longest common subsequence, the longest common run, and how many of `ours` are in runs.

    As in Hunt and Szymanski (1977), the work is in the pairs of equal symbols, which are few.
    """
    latest, earlier, ends, run_to, run_length, is_paired = (
        room[0],
        room[1],
        room[2],
        room[3],
        room[4],
        room[5],
    )
    for i in range(len(ours)):
        earlier[i], latest[ours[i] % _SLOTS], is_paired[i] = latest[ours[i] % _SLOTS], i + 1, 0
    run_to[: len(ours) + len(theirs)] = -2
    length = longest_run = 0
    for j in range(len(theirs)):
        i, place = latest[theirs[j] % _SLOTS] - 1, length
        while i >= 0:
            if ours[i] == theirs[j]:
                while place and ends[place - 1] >= i:
                    place -= 1
                ends[place], length = i, max(length, place + 1)
                diagonal = i - j + len(theirs)
                goes_on = run_to[diagonal] == j - 1
                run_to[diagonal], run_length[diagonal] = j, 1 + goes_on * run_length[diagonal]
                longest_run = max(longest_run, int(np.int64(run_length[diagonal])))
                if goes_on:
                    is_paired[i - 1] = is_paired[i] = 1
            i = earlier[i] - 1
    paired = 0
    for i in range(len(ours)):
        latest[ours[i] % _SLOTS], paired = 0, paired + is_paired[i]
    return length, longest_run, paired


@inlined
def likeness(vectors: NDArray[np.int8], row: int, other_row: int) -> float:
    """Of two different words: 0 or less if they are unrelated, and nearly 1 for synonyms."""
    a, b, dot = vectors[row], vectors[other_row], np.int32(0)
    for d in range(len(a)):
        dot = np.int32(dot + np.int32(a[d]) * np.int32(b[d]))
    return float(min((dot / 127**2 - CHANCE_COSINE) / (SYNONYM_COSINE - CHANCE_COSINE), 0.99))
