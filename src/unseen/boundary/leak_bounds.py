"""Exact (Clopper-Pearson) bounds on a share, such as the share of hard texts that are kept."""

from bisect import bisect_right
from collections.abc import Sequence

from unseen.boundary.model import NOTCHES
from unseen.results.boundary import Share

CONFIDENCE = 0.95


def upper_bound(hits: int, count: int, confidence: float = CONFIDENCE) -> float:
    """The share at which so few hits have a chance of 1 - confidence."""
    from scipy.special import betaincinv  # slow to load, and filtering never needs it

    return float(betaincinv(hits + 1, count - hits, confidence)) if hits < count else 1.0


def most_hits(count: int, limit: float) -> int:
    """The most hits whose upper bound is within the limit; -1 if even none is too many."""
    return bisect_right(range(count), limit, key=lambda hits: upper_bound(hits, count)) - 1


def leaks_of(scores: Sequence[float | None]) -> tuple[float, ...]:
    """By notch, the share of these texts that it keeps."""
    return tuple(sum(s is not None and s <= at for s in scores) / len(scores) for at in NOTCHES)


def share_of(hits: int, count: int) -> Share:
    hits, count, each_side = int(hits), int(count), (1 + CONFIDENCE) / 2
    low, high = 1 - upper_bound(count - hits, count, each_side), upper_bound(hits, count, each_side)
    return Share(hits, count, hits / count if count else None, low, high)
