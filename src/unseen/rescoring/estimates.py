"""Intervals and tests for scores from 0 to 1. Items are taken as independent draws."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.stats import fisher_exact

from unseen.results.intervals import Z_95, wilson
from unseen.results.rescoring import Estimate, Gap

Scores = NDArray[np.float64]

# More would resolve p-values under 1/2000, at a cost that grows with the benchmark.
_SHUFFLES = 1999
_TIE = 1e-9


def _is_binary(scores: Scores) -> bool:
    return bool(np.isin(scores, (0, 1)).all())


def _bounds(scores: Scores) -> tuple[float, float, float]:
    """Wilson's interval for right and wrong. For partial credit, Agresti and Coull's idea: add two
    of each end first, so that a few scores that happen to agree do not look precise."""
    n, mean = len(scores), float(scores.mean())
    if _is_binary(scores):
        low, high = wilson(round(n * mean), n)
    else:
        padded = np.append(scores, [0, 0, 1, 1])
        centre, half = float(padded.mean()), Z_95 * float(padded.std()) / math.sqrt(n + 4)
        low, high = centre - half, centre + half
    return mean, max(0.0, min(mean, low)), min(1.0, max(mean, high))


def estimate(scores: Scores) -> Estimate:
    return Estimate(len(scores), *_bounds(scores)) if len(scores) else Estimate(0, None, None, None)


def gap_interval(first: Scores, second: Scores) -> tuple[float, float, float]:
    """Newcombe's, which is built from the two groups' own."""
    (a, a_low, a_high), (b, b_low, b_high) = _bounds(first), _bounds(second)
    below, above = math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)
    return a - b, a - b - below, a - b + above


def gap(first: Scores, second: Scores) -> Gap | None:
    if not len(first) or not len(second):
        return None
    if _is_binary(first) and _is_binary(second):
        table = [np.bincount(each.astype(int), minlength=2) for each in (first, second)]
        return Gap(*gap_interval(first, second), float(fisher_exact(table).pvalue), "fisher")
    return Gap(*gap_interval(first, second), _permutation(first, second), "permutation")


def _permutation(first: Scores, second: Scores) -> float:
    rng, pooled = np.random.default_rng(0), np.append(first, second)
    smaller = min(first, second, key=len)
    means = [rng.choice(pooled, len(smaller), replace=False).mean() for _ in range(_SHUFFLES)]
    return _share_as_far(np.array(means) - pooled.mean(), smaller.mean() - pooled.mean())


def paired_p_value(first: Scores, second: Scores) -> float:
    """Of two models on the same items: the sign of each item's difference is drawn at random."""
    sizes, counts = np.unique(np.abs(first - second)[first != second], return_counts=True)
    rng = np.random.default_rng(0)
    # In blocks, since with partial credit each item may differ by a size of its own.
    shapes = ((len(block), len(counts)) for block in np.array_split(np.arange(_SHUFFLES), 16))
    sums = [(2 * rng.binomial(counts, 0.5, shape) - counts) @ sizes for shape in shapes]
    return _share_as_far(np.concatenate(sums), (first - second).sum())


def _share_as_far(drawn: Scores, observed: float) -> float:
    return float((1 + (np.abs(drawn) >= abs(observed) - _TIE).sum()) / (1 + len(drawn)))
