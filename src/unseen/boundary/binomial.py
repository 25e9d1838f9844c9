"""Exact (Clopper-Pearson) bounds on a share."""

import math

import numpy as np

from unseen.results.boundary_checks import Share

CONFIDENCE = 0.95


def upper_bound(hits: int, count: int, confidence: float = CONFIDENCE) -> float:
    """The share at which so few hits have a chance of 1 - confidence."""
    if hits >= count:
        return 1.0
    n = np.arange(hits + 1)
    log_ways = np.concatenate([[0], np.cumsum(np.log((count - n[:-1]) / n[1:]))])
    low, high = hits / count, 1.0
    for _ in range(45):
        share = (low + high) / 2
        chance = np.exp(log_ways + n * math.log(share) + (count - n) * math.log1p(-share)).sum()
        low, high = (share, high) if chance > 1 - confidence else (low, share)
    return high


def interval(hits: int, count: int) -> tuple[float, float]:
    each_side = (1 + CONFIDENCE) / 2
    return 1 - upper_bound(count - hits, count, each_side), upper_bound(hits, count, each_side)


def most_hits(count: int, limit: float) -> int:
    """The most hits whose upper bound is within the limit; -1 if even none is too many."""
    low, high = -1, count
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if upper_bound(middle, count) <= limit else (low, middle)
    return low


def count_needed(limit: float) -> int:
    """The fewest trials that can show a share to be within the limit."""
    return math.ceil(math.log1p(-CONFIDENCE) / math.log1p(-limit))


def share_of(hits: int, count: int) -> Share:
    hits, count = int(hits), int(count)
    return Share(hits, count, hits / count if count else None, *interval(hits, count))
