"""95% intervals over seeds and over items, and the estimate of pass@k."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Interval = tuple[float, float | None, float | None]  # a value, and its bounds if it has any

_Z = 1.959964
# Student's t at 97.5%, for 1 to 5 degrees of freedom. From there a series is within 0.1%.
_T = (12.706, 4.303, 3.182, 2.776, 2.571)
_RESAMPLES = 1000


def over_seeds(values: Sequence[float]) -> Interval:
    mean, freedom = float(np.mean(values)), len(values) - 1
    if not freedom:
        return mean, None, None
    series = _Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    t = _T[freedom - 1] if freedom <= len(_T) else series
    half = t * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean, mean - half, mean + half


def over_items(values: ArrayLike, weights: ArrayLike | None = None) -> Interval:
    """The sum of the values over the sum of the weights, with a bootstrap over items."""
    top = np.asarray(values, float)
    bottom = np.ones(len(top)) if weights is None else np.asarray(weights, float)
    value = float(top.sum() / bottom.sum())
    if len(top) < 2:
        return value, None, None
    rng = np.random.default_rng(0)
    picks = (rng.integers(len(top), size=len(top)) for _ in range(_RESAMPLES))
    low, high = np.quantile([top[p].sum() / bottom[p].sum() for p in picks], (0.025, 0.975))
    return value, float(low), float(high)


def pass_at(k: int, samples: int, right: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a right one.

    Chen et al. (2021). Unlike 1 - (1 - right / samples) ** k, it is unbiased.
    """
    return 1 - math.comb(samples - right, k) / math.comb(samples, k)


def rank_correlation(first: ArrayLike, second: ArrayLike) -> Interval | None:
    """Spearman's, with Fisher's interval. None if there are too few values, or they do not vary."""
    a, b = _ranks(first), _ranks(second)
    if len(a) < 4 or not a.std() or not b.std():
        return None
    rho = float(np.corrcoef(a, b)[0, 1])
    centre, half = math.atanh(rho * (1 - 1e-12)), _Z * math.sqrt(1.06 / (len(a) - 3))
    return rho, math.tanh(centre - half), math.tanh(centre + half)


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    _, places, counts = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]
