"""Columns that were scaled or filled in with statistics of the test rows too."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from unseen.common.messages import some_of
from unseen.guard.auditing.splits import TEST, TRAIN, Outcomes, Splits
from unseen.guard.tables.numbers import Floats
from unseen.results.audit import Finding, NotChecked, Severity

# A statistic of all rows must fit this many times better than that of the training rows. Less
# would allow for coarser rounding, and meet more coincidences.
_CLOSER, _CLOSE = 100, 1e-3
_MIN_VALUES, _SPIKE = 10, 2.5
_FIX = "fit on the training rows alone, in a Pipeline; `unseen.watch_fits` shows where it was not"

# Each is given the training rows' values and all of them.
Sign = Callable[[Floats, Floats], bool]


def _is_closer(of_all: float, of_train: float) -> bool:
    return of_all < _CLOSE and of_train > max(_CLOSER * of_all, 1e-6)


def _standardised(train: Floats, both: Floats) -> bool:
    def off(values: Floats) -> float:
        return max(abs(values.mean()), min(abs(values.std(ddof=n) - 1) for n in (0, 1)))

    return _is_closer(off(both), off(train))


def _by_quartiles(train: Floats, both: Floats) -> bool:
    def off(values: Floats) -> float:
        low, middle, high = np.percentile(values, [25, 50, 75])
        return max(abs(middle), abs(high - low - 1))

    return abs(both.mean()) < 10 and _is_closer(off(both), off(train)) and _is_varied(both)


def _centred(train: Floats, both: Floats) -> bool:
    return _is_closer(1e4 * abs(both.mean()) / both.std(), abs(train.mean()) / both.std())


def _to_range(train: Floats, both: Floats) -> bool:
    low, high = both.min(), both.max()
    if min(abs(low), abs(low + 1)) > 1e-7 or abs(high - 1) > 1e-7 or not _is_varied(both):
        return False
    return bool(train.min() > low + 1e-7 or train.max() < high - 1e-7)


def _is_varied(values: Floats) -> bool:
    """Shares such as 3 in 8 have 0 and 1 by nature, and repeat."""
    return len(np.unique(values[:2000])) >= 2 * _MIN_VALUES


def _mean_filled(train: Floats, both: Floats) -> bool:
    value = both[np.argmin(np.abs(both - both.mean()))]  # filling with the mean leaves it as it was
    others, count = both[both != value], (both == value).sum()
    if count < 3 or (train == value).all():
        return False
    of_all, of_train = (
        abs(each.mean() - value) / both.std() for each in (others, train[train != value])
    )
    if not _is_closer(of_all, of_train):
        return False
    # The middle level of a balanced design is the mean too, but is like the other levels.
    places = next((n for n in range(7) if np.allclose(others.round(n), others, 1e-12, 0)), None)
    is_odd = of_all < 1e-7 if places is None else abs(round(value, places) - value) > 1e-9
    return bool(is_odd or count >= 3 * np.unique(others, return_counts=True)[1].max())


def _spike(values: Floats) -> tuple[float, int] | None:
    """A value far commoner than any other, and how common the next is."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= _MIN_VALUES:
        return None
    second, first = np.argpartition(counts, -2)[-2:]
    is_spike = counts[first] >= max(4, _SPIKE * counts[second])
    return (float(levels[first]), int(counts[second])) if is_spike else None


def _rounded_mean_filled(train: Floats, both: Floats) -> bool:
    if abs(np.median(both) - both.mean()) > both.std() or not (spike := _spike(both)):
        return False
    value = spike[0]
    places = next((n for n in range(1, 7) if round(value, n) == value), None)
    if places is None or value.is_integer() or (train == value).all():
        return False
    of_all, of_train = (abs(each[each != value].mean() - value) for each in (both, train))
    # Rows that had this value by nature are left out too, which moves a mean a little.
    return bool(of_all <= 0.5 * 10**-places and of_train > 10**-places)


def _median_filled(train: Floats, both: Floats) -> bool:
    if not (spike := _spike(both)):
        return False
    value, ties = spike  # as many rows may have had this value by nature
    of_all, of_train = (abs(np.sign(each - value).sum()) for each in (both, train))
    return bool(of_all <= ties and of_train > ties + 1)


# The first that fits is taken.
_SIGNS: dict[str, tuple[Sign, Severity]] = {
    "mean 0 and standard deviation 1": (_standardised, "error"),
    "median 0 and an interquartile range of 1": (_by_quartiles, "error"),
    "a scale that ends at exactly 1": (_to_range, "error"),
    "one repeated value that is the mean": (_mean_filled, "error"),
    "one repeated value that is the mean, rounded,": (_rounded_mean_filled, "error"),
    "one repeated value that is the median": (_median_filled, "error"),
    # Published tables are often centred, and it tells a model next to nothing.
    "mean 0": (_centred, "warning"),
}


def check(splits: Splits) -> Outcomes:
    parts, found = splits.table.parts, defaultdict[str, list[str]](list)
    numbers = [c for c in splits.roles.features if c.kind == "number" and c.distinct > 1]
    if not numbers:
        yield NotChecked("preprocessing", "the tables have no column of numbers")
    for column in numbers:
        values = {name: column.values[rows] for name, rows in parts.items()}
        values = {name: each[np.abs(each) < 1e100] for name, each in values.items()}
        if len(values[TRAIN]) < _MIN_VALUES or not len(values[TEST]):
            continue
        pools = [np.concatenate([values[TRAIN], values[TEST]])]
        pools += [np.concatenate(list(values.values()))] * (len(parts) > 2)
        for name, (sign, _) in _SIGNS.items():
            if column.is_whole and sign is not _median_filled:
                continue
            if any(np.ptp(both) > 0 and sign(values[TRAIN], both) for both in pools):
                found[name].append(column.name)
                break
    for name, columns in found.items():
        evidence = (
            f"{some_of(columns)}: {name} over the training and test rows together, "
            "and not over the training rows alone."
        )
        sign, severity = _SIGNS[name]
        # One rate may run from 0 to 1 by nature, and a scaler is used on several columns.
        if sign is _to_range and len(columns) == 1:
            spans = sum(abs(np.nanmax(c.values) - 1) < 1e-7 and c.distinct > 2 for c in numbers)
            is_rate = spans == 1 and splits.table.columns[columns[0]].distinct <= 101
            severity = "warning" if is_rate else severity
        yield Finding("preprocessing", severity, columns, evidence, _FIX)
