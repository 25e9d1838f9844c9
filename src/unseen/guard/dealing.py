"""Deals units, which are sets of rows that stay together, to parts of given shares."""

import numpy as np

from unseen.guard.tables.columns import Rows
from unseen.guard.tables.numbers import Floats

# With fewer units, each one's size matters, and they are placed one at a time.
_MANY_UNITS = 5000


def at_random(
    units: Rows, classes: Floats | None, shares: Floats, rng: np.random.Generator
) -> Rows:
    """Each row's part. A unit counts under the class of its first row."""
    sizes, firsts = np.bincount(units), np.unique(units, return_index=True)[1]
    strata = np.unique(
        np.zeros(len(sizes)) if classes is None else classes[firsts], return_inverse=True
    )[1]
    order, parts = rng.permutation(len(sizes)), np.zeros(len(sizes), np.int64)
    # Units too large to be dealt blindly go first, largest first.
    is_large = sizes[order] > len(units) * shares.min() / 4
    order = np.concatenate(
        [sorted(order[is_large], key=lambda n: -sizes[n]), order[~is_large]]
    ).astype(int)
    placed = len(order) if len(order) < _MANY_UNITS else int(is_large.sum())
    filled, overall = np.zeros((strata.max() + 1, len(shares))), np.zeros(len(shares))
    for unit in order[:placed]:
        own = filled[strata[unit]]
        # The emptiest for its share, of this class and of all, with half of this unit in it.
        parts[unit] = part = np.argmin((own + overall + sizes[unit]) / shares)
        own[part] += sizes[unit]
        overall[part] += sizes[unit]
    rest, room = order[placed:], (len(units) * shares - overall).clip(0)
    ends = np.cumsum(room) / max(room.sum(), 1)
    for stratum in np.unique(strata[rest]):
        own = rest[strata[rest] == stratum]
        places = (np.cumsum(sizes[own]) - sizes[own] * rng.random()) / sizes[own].sum()
        parts[own] = np.searchsorted(ends[:-1], places)
    for part in np.setdiff1d(range(len(shares)), parts):  # an empty one takes the smallest to spare
        if len(spare := np.flatnonzero(np.bincount(parts)[parts] > 1)):
            parts[spare[np.argmin(sizes[spare])]] = part
    return parts[units]


def by_time(units: Rows, times: Floats, shares: Floats, rng: np.random.Generator) -> Rows:
    """Each row's part, or -1 if its unit went to another period's. Undated rows go with theirs."""
    is_dated = ~np.isnan(times)
    moments, places, counts = np.unique(times[is_dated], return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    cuts = np.searchsorted(middles, np.cumsum(shares)[:-1])
    # Each part gets a moment of its own, if there are enough.
    for n in range(len(cuts)):
        cuts[n] = min(max(cuts[n], cuts[n - 1] + 1 if n else 1), len(moments) - len(cuts) + n)
    periods = np.searchsorted(cuts, places, "right")
    held = np.zeros((units.max() + 1, len(shares)))
    np.add.at(held, (units[is_dated], periods), 1)
    homes, is_torn = held.argmax(axis=1), (held > 0).sum(axis=1) > 1
    filled = held[~is_torn].sum(axis=0)
    for unit in rng.permutation(np.flatnonzero(is_torn)):
        # Where most of its rows are, unless a part that needs them more has some.
        homes[unit] = home = np.argmax(held[unit] / ((filled + 0.01) / shares) ** 2)
        filled[home] += held[unit, home]
    parts = homes[units]
    parts[is_dated] = np.where(periods == parts[is_dated], periods, -1)
    return parts
