"""The Ladder (Blum and Hardt, 2015): a score is released only if it clearly beats the best so far.

Theirs has a fixed step. Here the step is what the best of all the looks so far could gain by luck,
so a few honest queries meet a low step and a thousand probing ones a high one. It is made from
released figures alone, so it gives away nothing itself.
"""

import math

from unseen.guard.vault.metrics import Metric

# A model that is five points better must always pass, rounding included.
MAX_STEP = 0.04
_MAX_ROUNDING = 0.01
_LEVELS = 10  # about how many rounded values a new best may take


def rounding(metric: Metric, score: float, items: int) -> float:
    """A round figure under half a standard error. Finer digits would count the right items."""
    limit = metric.deviation(score, items) / 2
    if not (limit := limit if metric.is_error else min(limit, _MAX_ROUNDING)):
        return 0.0
    power = 10.0 ** math.floor(math.log10(limit))
    return max(each * power for each in (1, 2, 5) if each * power <= limit * (1 + 1e-9))


def step(metric: Metric, best: float, items: int, looks: int) -> float:
    """`looks` counts the query in hand."""
    lucky = metric.deviation(best, items) * math.sqrt(2 * math.log(max(looks, 2)))
    return min(lucky, MAX_STEP * best if metric.is_error else MAX_STEP)


def release(
    metric: Metric, score: float, best: float | None, items: int, looks: int
) -> tuple[float, bool]:
    """What to answer, and whether it is a new best."""
    if best is not None:
        gain = best - score if metric.is_error else score - best
        if gain <= step(metric, best, items, looks):
            return best, False
    # An error's grid is set by its first digit, or the grid would give away the other digits.
    unit = rounding(metric, float(f"{score:.1g}") if metric.is_error else score, items)
    return (float(f"{round(score / unit) * unit:.12g}") if unit else score), True


def optimism(metric: Metric, best: float, items: int, looks: int, rises: int) -> float:
    """About the most that the best score can owe to the looks, on average.

    Whoever asked can only have reached as many models as there are runs of answers, and the
    luckiest of m is sqrt(2 ln m) standard errors up.
    """
    if looks < 2:
        return 0.0
    later = rises - 1
    runs = math.lgamma(looks) - math.lgamma(later + 1) - math.lgamma(looks - later)
    models = math.log(looks) + runs + later * math.log(_LEVELS)
    return float(f"{metric.deviation(best, items) * math.sqrt(2 * models):.3g}")
