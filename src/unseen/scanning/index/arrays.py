"""Operations on flat arrays of tokens, which the index's builders share."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.scan.tables import Forms, Words


def owners(bounds: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each token, the form that it is in."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def ranks(groups: NDArray[np.integer]) -> NDArray[np.int64]:
    """Each element's place within its run of equal values."""
    places = np.arange(len(groups))
    starts = np.r_[True, groups[1:] != groups[:-1]][: len(groups)]
    return places - np.maximum.accumulate(np.where(starts, places, 0))


def distinct(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """`np.unique`, whose hash table is many times slower than a sort when few values repeat."""
    ordered = np.sort(values)
    return ordered[ranks(ordered) == 0]


def occurrences(keys: NDArray[np.integer], among: NDArray[np.integer]) -> NDArray[np.int64]:
    order, among, counts = np.argsort(keys), np.sort(among), np.empty(len(keys), np.int64)
    ordered = keys[order]  # searches in order stay in the cache
    counts[order] = np.searchsorted(among, ordered, "right") - np.searchsorted(among, ordered)
    return counts


def heaviest(groups: NDArray[np.integer], merit: NDArray, most: NDArray | int) -> NDArray:
    """Indexes of the best elements in each group, by group and then best first."""
    grade = np.clip((merit + 512) * 1000, 0, 2**20 - 1).astype(np.int64)
    order = np.argsort((groups.astype(np.int64) << 20) - grade, kind="stable")
    return order[ranks(groups[order]) < np.broadcast_to(most, len(order))[order]]


def distinct_lemmas(forms: Forms, words: Words) -> NDArray[np.int64]:
    """Indexes of tokens: the heaviest use of each lemma in each form."""
    pairs = owners(forms.bounds) * len(words.lemmas) + words.lemmas[forms.terms]
    return heaviest(pairs, forms.weights, 1)
