"""Confidence intervals for a share. SciPy's statistics load slowly, so they load on first use."""

Z_95 = 1.959964  # standard deviations on each side of a 95% interval


def wilson(hits: int, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, which is sound even for a share of 0 or 1."""
    from scipy.stats import binomtest

    if not count:
        return 0.0, 1.0
    low, high = binomtest(int(hits), int(count)).proportion_ci(method="wilson")
    return float(low), float(high)


def of_population(hits: int, drawn: int, size: int) -> tuple[int, int]:
    """The exact 95% interval for the hits among `size`, from `drawn` different ones."""
    import numpy as np
    from scipy.stats import hypergeom

    possible = np.arange(hits, size - (drawn - hits) + 1)
    law = hypergeom(size, possible, drawn)
    fitting = possible[np.minimum(law.cdf(hits), law.sf(hits - 1)) > 0.025]
    return int(fitting[0]), int(fitting[-1])
