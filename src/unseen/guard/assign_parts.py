"""Assigns clusters, which are sets of rows that stay together, to parts of given shares."""

from itertools import product

import numpy as np

from unseen.guard.auditing.overlaps.windows import Windows
from unseen.guard.tables.columns import Rows, codes_of
from unseen.guard.tables.numbers import Floats

# With fewer clusters, each one's size matters, and they are placed one at a time.
_MANY_CLUSTERS = 5000
_TRIES = 6  # at making up to each part for the rows that it loses to a gap


def at_random(
    clusters: Rows, classes: Floats | None, shares: Floats, rng: np.random.Generator
) -> Rows:
    """Each row's part. A cluster counts under the class of its first row."""
    sizes, firsts = np.bincount(clusters), np.unique(clusters, return_index=True)[1]
    strata = codes_of(np.zeros(len(sizes)) if classes is None else classes[firsts])
    order, parts = rng.permutation(len(sizes)), np.zeros(len(sizes), np.int64)
    # Clusters too large to be placed blindly go first, largest first.
    is_large = sizes[order] > len(clusters) * shares.min() / 4
    order = order[np.argsort(-sizes[order] * is_large, kind="stable")]
    placed = len(order) if len(order) < _MANY_CLUSTERS else int(is_large.sum())
    # Rows so far: (classes, parts), and (parts,).
    filled, overall = np.zeros((strata.max() + 1, len(shares))), np.zeros(len(shares))
    for cluster in order[:placed]:
        own = filled[strata[cluster]]
        # The emptiest for its share, of this class and of all, with half of this cluster in it.
        parts[cluster] = part = np.argmin((own + overall + sizes[cluster]) / shares)
        own[part] += sizes[cluster]
        overall[part] += sizes[cluster]
    rest, room = order[placed:], (len(clusters) * shares - overall).clip(0)
    ends = np.cumsum(room) / max(room.sum(), 1)
    for stratum in np.unique(strata[rest]):
        own = rest[strata[rest] == stratum]
        places = (np.cumsum(sizes[own]) - sizes[own] * rng.random()) / sizes[own].sum()
        parts[own] = np.searchsorted(ends[:-1], places)
    for part in np.setdiff1d(range(len(shares)), parts):  # an empty one takes the smallest to spare
        if len(spare := np.flatnonzero(np.bincount(parts)[parts] > 1)):
            parts[spare[np.argmin(sizes[spare])]] = part
    return parts[clusters]


def by_time(clusters: Rows, times: Floats, shares: Floats, rng: np.random.Generator) -> Rows:
    """Each row's part, or -1 if its cluster went to another period."""
    is_dated = ~np.isnan(times)
    moments, places, counts = np.unique(times[is_dated], return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    cuts = np.searchsorted(middles, np.cumsum(shares)[:-1])
    # Each part gets a moment of its own, if there are enough.
    for n in range(len(cuts)):
        cuts[n] = min(max(cuts[n], cuts[n - 1] + 1 if n else 1), len(moments) - len(cuts) + n)
    periods = np.searchsorted(cuts, places, "right")
    held = np.zeros((clusters.max() + 1, len(shares)))  # rows, by (cluster, period)
    np.add.at(held, (clusters[is_dated], periods), 1)
    homes, is_torn = held.argmax(axis=1), (held > 0).sum(axis=1) > 1
    filled = held[~is_torn].sum(axis=0)
    for cluster in rng.permutation(np.flatnonzero(is_torn)):
        # Where most of its rows are, unless a part that needs them more has some.
        homes[cluster] = home = np.argmax(held[cluster] / ((filled + 0.01) / shares) ** 2)
        filled[home] += held[cluster, home]
    parts = homes[clusters]
    parts[is_dated] = np.where(periods == parts[is_dated], periods, -1)
    return parts


def with_gaps(
    clusters: Rows, times: Floats, windows: list[Windows], shares: Floats, rng: np.random.Generator
) -> Rows:
    """As `by_time`, but a window is -1 too if it, or the step after it, reaches a later part."""
    asked = shares
    for _ in range(_TRIES if windows else 1):
        parts = (cut := by_time(clusters, times, asked, rng)).copy()
        for each, part, side in product(windows, range(len(shares) - 1), (-1, 1)):
            own, later = np.flatnonzero(cut == part), np.flatnonzero(cut > part)
            parts[own[each.nearest(own, later, side, each.width) >= 0]] = -1
        lost = np.bincount(cut[parts != cut], minlength=len(shares)) / len(cut)
        asked = shares * (1 - lost.sum()) + lost
    return parts
