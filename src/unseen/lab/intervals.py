"""95% intervals over seeds and over items, and the estimate of pass@k."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from unseen.results.intervals import Z_95

Interval = tuple[float, float | None, float | None]  # a value, and its bounds if it has any

_RESAMPLES = 1000


def over_seeds(values: Sequence[float]) -> Interval:
    mean, freedom = float(np.mean(values)), len(values) - 1
    if not freedom:
        return mean, None, None
    half = float(stats.t.ppf(0.975, freedom) * stats.sem(values))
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
    a, b = stats.rankdata(first), stats.rankdata(second)
    if len(a) < 4 or not a.std() or not b.std():
        return None
    rho = float(np.corrcoef(a, b)[0, 1])
    centre, half = math.atanh(rho * (1 - 1e-12)), Z_95 * math.sqrt(1.06 / (len(a) - 3))
    return rho, math.tanh(centre - half), math.tanh(centre + half)
