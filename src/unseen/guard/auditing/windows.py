"""Rows that are windows of one series, so that the end of one is the start of another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.stats import binom

from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.similar_rows import row_hashes
from unseen.guard.tables.columns import Column, Rows, codes_of

Hashes = NDArray[np.uint64]

_MIN_WIDTH, _MIN_LETTERS = 3, 40  # of a window: in numbers, and in the letters of a cell
_LUCK = 1e-6  # that a shift which is tried joins rows of no series
_TIMES_CHANCE = 10  # so that at most a tenth of the joins are false
_MIN_ROWS, _REPEATS = 30, 0.01  # to learn how few values tell nearly all rows apart
_BASE = 0x9E3779B97F4A7C15  # odd, so that a rolling hash can be rolled back
_BACKWARDS = re.compile(r"(?i)lag|prev|ago|minus|t ?-")


@dataclass(frozen=True)
class Windows:
    columns: list[Column]
    width: int
    series: Rows  # for each row
    starts: Rows  # for each row, within its series
    false_joins: float  # how many chance is expected to have made

    def in_order(self, rows: Rows) -> Rows:
        return rows[np.lexsort((self.starts[rows], self.series[rows]))]

    def nearest(self, rows: Rows, others: Rows, side: int, reach: int) -> Rows:
        """For each row, the nearest of `others` that starts within `reach` of it, or -1. `side` is
        -1 to look back and 1 to look ahead."""
        places = side * (self.series * (self.starts.max() + reach + 1) + self.starts)
        others = others[np.argsort(places[others])]
        found = np.searchsorted(places[others], places[rows])
        gaps = np.append(places[others], np.inf)[found] - places[rows]
        return np.where(gaps <= reach, np.append(others, -1)[found], -1)


def windows_in(roles: Roles) -> Iterator[Windows]:
    used: set[Column] = set()
    for columns, values in _layouts(roles):
        if used.isdisjoint(columns) and (found := _windows(columns, values)):
            used.update(columns)
            yield found


def _layouts(roles: Roles) -> Iterator[tuple[list[Column], list[np.ndarray]]]:
    """Columns that may hold a window, and an array for each of its steps."""
    numbers = [each for each in roles.features if each.kind == "number"]
    families = defaultdict[tuple[str, str], dict[int, Column]](dict)
    for column in numbers:
        for found in re.finditer(r"[0-9]+", name := column.name):
            families[name[: found.start()], name[found.end() :]][int(found[0])] = column
    runs = []
    for stem, family in families.items():
        steps = sorted(family, reverse=bool(_BACKWARDS.search("".join(stem))))
        # Lags of 1, 2, 3, 7 and 14 days are a window only as far as they are evenly spaced.
        even = groupby(range(len(steps) - 1), np.diff(steps).__getitem__)
        longest = max((list(places) for _, places in even), key=len, default=[0])
        runs.append([family[step] for step in steps[longest[0] : longest[-1] + 2]])
    named = {each for run in runs if len(run) >= _MIN_WIDTH for each in run}
    for run in (*runs, [each for each in numbers if each not in named]):
        if len(run) >= _MIN_WIDTH:
            yield run, [each.values for each in run]
    for column in (*roles.features, *roles.keys):
        if steps_in_cells := _in_cells(column):
            yield [column], steps_in_cells


def _in_cells(column: Column) -> list[np.ndarray]:
    """Lists, words or letters, if each cell has as many."""
    if column.levels is None or column.distinct < _MIN_WIDTH:
        return []
    rows = np.nan_to_num(column.values, nan=-1).astype(int)
    bare = pc.utf8_trim(column.levels, "[]() ")
    items = pc.split_pattern_regex(bare, r"[\s,;]+")
    if (
        len(widths := pc.unique(pc.list_value_length(items))) == 1
        and widths[0].as_py() > _MIN_WIDTH
    ):
        steps = items.flatten().dictionary_encode().indices.to_numpy()
    elif len(widths := pc.unique(pc.utf8_length(bare))) == 1 and widths[0].as_py() >= _MIN_LETTERS:
        steps = np.frombuffer("".join(bare.to_pylist()).encode("utf-32-le"), np.int32)
    else:
        return []
    return [np.append(each, -1)[rows] for each in steps.reshape(column.distinct, -1).T]


def _windows(columns: list[Column], values: list[np.ndarray]) -> Windows | None:
    """Joins each row to the nearest one before it, trying the longest overlaps first."""

    def step(place: int, rows: Rows | slice = slice(None)) -> Hashes:
        own = values[place][rows] + 0.0
        return row_hashes([np.where(np.isnan(own), np.nan, own).view(np.uint64)])

    width, whole = len(values), np.zeros(len(values[0]), np.uint64)
    for place in range(width):
        whole = whole * np.uint64(_BASE) + step(place)
    heads, rows, copies = np.unique(whole, return_index=True, return_inverse=True)
    tails, count, equal = heads, len(rows), int((np.bincount(copies) > 1).sum())
    telling = max(
        _telling(step(n, rows) for n in way) for way in (range(width), range(width)[::-1])
    )
    before, shifts = np.full(count, -1), np.zeros(count, np.int64)
    is_last, false_joins = np.ones(count, bool), 0.0
    for length in range(width - 1, min(_MIN_WIDTH, width - 1) - 1, -1):
        # The hashes of each row's first `length` values, and of its last.
        heads = (heads - step(length, rows)) * np.uint64(pow(_BASE, -1, 2**64))
        tails = tails - step(width - length - 1, rows) * np.uint64(pow(_BASE, length, 2**64))
        firsts, lasts = np.flatnonzero(before < 0), np.flatnonzero(is_last)
        later, earlier, alike = _joins(heads, firsts, tails, lasts)
        # Once the rows are known to be windows, a shorter overlap will do.
        is_known = not alike and (before >= 0).sum() >= _MIN_ROWS
        is_long = length > (telling if is_known else 2 * telling)
        alike += 0 if is_long else equal  # which chance may have made too
        is_common = len(later) > _TIMES_CHANCE * alike
        if is_long or (is_common and binom.cdf(alike, len(later) + alike, 0.5) < _LUCK):
            before[later], shifts[later], is_last[earlier] = earlier, width - length, False
            false_joins += alike
    if (before >= 0).sum() < 2:
        return None
    series, starts = _chains(before, shifts)
    return Windows(columns, width, series[copies], starts[copies], false_joins)


def _telling(steps: Iterator[Hashes]) -> float:
    """How many steps tell nearly all rows apart. Twice as many never agree by chance."""
    state = np.zeros(1, np.uint64)
    for count, each in enumerate(steps, 1):
        state = state * np.uint64(_BASE) + each
        if len(state) >= _MIN_ROWS and len(_repeated(state)) <= _REPEATS * len(state):
            return count
    return np.inf


def _repeated(keys: Hashes) -> Hashes:
    ordered = np.sort(keys)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def _joins(heads: Hashes, firsts: Rows, tails: Hashes, lasts: Rows) -> tuple[Rows, Rows, int]:
    """Rows whose head is the tail of just one other, and those others. By chance, a head meets a
    tail no more often than heads meet heads and tails meet tails, which is the count given."""
    common = [_repeated(heads[firsts]), _repeated(tails[lasts])]
    shared = _repeated(np.concatenate([heads[firsts], tails[lasts]]))
    shared = np.setdiff1d(shared, np.concatenate(common))
    later, earlier = (
        (rows := some[np.isin(keys[some], shared)])[np.argsort(keys[rows])]
        for keys, some in ((heads, firsts), (tails, lasts))
    )
    is_other = later != earlier
    return later[is_other], earlier[is_other], sum(len(np.unique(each)) for each in common)


def _chains(before: Rows, shifts: Rows) -> tuple[Rows, Rows]:
    """Each row's series and start. A series that goes round is cut where it is first met."""
    after = {earlier: later for later, earlier in enumerate(before.tolist())}
    series, starts = np.full(len(before), -1), np.zeros(len(before), np.int64)
    for first in np.argsort(before >= 0, kind="stable").tolist():
        row, start = first, -shifts[first]
        while row is not None and series[row] < 0:
            series[row], starts[row] = first, (start := start + shifts[row])
            row = after.get(row)
    return codes_of(series), starts
