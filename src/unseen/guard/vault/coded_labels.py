"""Whether values stand for the labels without spelling them: as codes, scores or an order."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln
from scipy.stats import chi2_contingency

from unseen.guard.auditing.models import bounded, skill_of
from unseen.guard.tables.columns import Rows, codes_of
from unseen.guard.tables.numbers import Floats

_SURE = 0.9  # from 0 for a constant guess to 1. Less would refuse columns that are only strong
_SURE_CUT, _SURE_R2 = 0.98, 0.999  # honest measurements come nearer than honest categories do
_ROWS_A_CODE = 5  # with fewer, a value names a case, and nobody knows which label it has
_LUCK = 1e-3  # that an honest field is refused. The labels renamed are refused at any size
# A needless neutral id costs next to nothing, so an order need tell far less than a field.
_TELLING_ORDER, _DEVIATIONS, _LONGEST_CYCLE = 0.4, 4, 10


def coded(values: Sequence[object]) -> Rows:
    codes: dict[object, int] = {}
    return np.array([codes.setdefault(each, len(codes)) for each in values], np.int64)


def _log_luck_of_grouping(classes: Rows) -> float:
    """That shuffled rows fall into groups of just these classes, in any order."""
    sizes = np.bincount(classes)
    return gammaln(sizes + 1).sum() + gammaln(len(sizes) + 1) - gammaln(len(classes) + 1)


def decides(codes: Rows, classes: Rows) -> bool:
    """Whether a short list of the codes would give the labels, or all the rows of one class."""
    rows, values, sizes = len(codes), codes.max() + 1, np.bincount(classes)
    if min(values, len(sizes)) < 2 or values > (rows + 1) / 2:
        return False
    counts = np.zeros((values, len(sizes)))
    np.add.at(counts, (codes, classes), 1)
    if np.count_nonzero(counts) == values == len(sizes):
        return True
    if values > rows / _ROWS_A_CODE:
        return False
    totals = counts.sum(axis=1)
    right = np.where(totals > 1, counts.max(axis=1), counts[:, sizes.argmax()]).sum()
    is_sure = right - sizes.max() >= _SURE * (rows - sizes.max())
    # A rare class is given away by a code that most of its rows have, and few others.
    balanced = (counts / sizes).max(axis=1).mean()
    is_sure |= values == len(sizes) and balanced >= (1 + _SURE) / 2
    if values == 2:  # a flag for one class
        dice = 2 * counts / (totals[:, None] + sizes)
        is_sure |= any(dice[totals.argmin(), sizes >= _ROWS_A_CODE] >= (1 + _SURE) / 2)
        is_sure |= dice.max() == 1
    return is_sure and chi2_contingency(counts, False, "log-likelihood").pvalue < _LUCK


def marks_a_class(is_filled: np.ndarray, classes: Rows) -> bool:
    """As a reason for leaving does, which only some of those who left have given."""
    marked = classes[is_filled]
    is_pure = len(marked) > 0 and np.ptp(marked) == 0
    return is_pure and np.mean(classes == marked[0]) ** len(marked) < _LUCK**3


def _agreement(classes: Rows, lag: int = 1) -> float:
    """Of rows that are `lag` apart: 0 as by chance, and 1 always."""
    sizes = np.bincount(classes)
    chance = (sizes * (sizes - 1)).sum() / (len(classes) * (len(classes) - 1))
    return float((np.mean(classes[lag:] == classes[:-lag]) - chance) / (1 - chance))


def _is_grouped(classes: Rows) -> bool:
    return np.count_nonzero(np.diff(classes)) == classes.max() < len(classes) / 2


def is_sorted(classes: Rows) -> bool:
    """Whether each class comes in one run, and not by luck."""
    classes = codes_of(classes)
    return _is_grouped(classes) and _log_luck_of_grouping(classes) < np.log(_LUCK)


def separates(numbers: Floats, classes: Rows) -> bool:
    """Whether a few cutoffs give the classes. The rows are in random order, which breaks ties."""
    classes = codes_of(classes)
    if not 0 < classes.max(initial=0) < len(classes) / _ROWS_A_CODE:
        return False
    ordered = classes[np.argsort(numbers, kind="stable")]
    if _is_grouped(ordered):
        return is_sorted(ordered)
    is_near = _agreement(ordered) >= _SURE
    return is_near and skill_of(numbers, classes.astype(float), True) >= _SURE_CUT


def follows(numbers: Floats, labels: Floats) -> bool:
    """Whether the numbers are the labels on another scale."""
    rows = np.isfinite(numbers + labels)
    numbers, labels = bounded(numbers[rows]), bounded(labels[rows])
    if min(len(np.unique(numbers)), len(np.unique(labels))) <= _ROWS_A_CODE:
        return False
    pairs = (numbers, labels), (codes_of(numbers), codes_of(labels))
    return any(np.corrcoef(*each)[0, 1] ** 2 >= _SURE_R2 for each in pairs)


def _is_telling(likeness: float, rows: int) -> bool:
    return likeness >= max(_TELLING_ORDER, min(_DEVIATIONS / np.sqrt(rows), _SURE))


def is_in_order(classes: Rows) -> bool:
    """Whether the classes come sorted, in runs, or by turns."""
    if (rows := len(classes)) < 4 or not classes.max():
        return False
    lags = range(1, min(_LONGEST_CYCLE, rows // 4) + 1)
    return _is_grouped(classes) or _is_telling(max(_agreement(classes, n) for n in lags), rows)


def is_smooth(labels: Floats) -> bool:
    """Whether numbers come sorted, or each near the one before."""
    ranks = codes_of(labels)
    if len(ranks) < _ROWS_A_CODE or not ranks.max() or np.isnan(labels).any():
        return False
    likeness = 1 - np.mean(np.diff(ranks) ** 2) / (2 * ranks.var())
    return np.ptp(np.sign(np.diff(ranks))) < 2 or _is_telling(likeness, len(ranks))
