"""Clusters, which are the sets of rows that a split must keep together, and the part of each."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unseen.guard.auditing import similar_rows
from unseen.guard.auditing.checks import swapped, texts
from unseen.guard.auditing.checks.duplicates import UNLIKELY, may_differ
from unseen.guard.auditing.kinship import kinships
from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.windows import Windows
from unseen.guard.tables.columns import Column, Rows, Table, codes_of
from unseen.guard.tables.numbers import Floats

Links = tuple[Rows, Rows]  # each row of the first belongs with the one at its place in the second

# Equal rows are one cluster unless chance would give a row this many copies.
_BY_CHANCE = 1.0
# Similarity that joins more rows than this is a trend or a template, and no set of copies.
_CHAIN_SHARE, _CHAIN_ROWS = 0.02, 6

# With fewer clusters, each one's size matters, and they are placed one at a time.
_MANY_CLUSTERS = 5000
_TRIES = 6  # at making up to each part for the rows that it loses to a gap


def clusters_of(table: Table, roles: Roles, groups: list[Column], windows: list[Windows]) -> Rows:
    """For each row, the number of its cluster."""
    rows = np.arange(len(table))
    links = [_sharing(each) for each in (*groups, *texts.varied_texts(roles))]
    if columns := roles.features:
        links.append(_equal(columns, _BY_CHANCE))
    for _, families, _ in kinships(roles, windows):
        links.append(_to_first(families, rows[families >= 0]))
    halves = np.array_split(np.random.default_rng(0).permutation(rows), 2)
    for swap in swapped.swaps(roles, *map(np.sort, halves)):
        low, high = np.sort(swap.ends, axis=0)
        links.append(_to_first(low * (high.max() + 1) + high, rows[low >= 0]))
    for choices in _similarities(table, roles):
        limit = max(_CHAIN_SHARE * len(rows), _CHAIN_ROWS)
        for first, second in choices:
            chains = _joined([(first, second)], len(rows))
            is_short = np.bincount(chains)[chains[first]] <= limit
            links.append((first[is_short], second[is_short]))
    return _joined(links, len(rows))


def with_series(clusters: Rows, windows: list[Windows]) -> Rows:
    """Clusters in which each series is whole too."""
    rows = np.arange(len(clusters))
    links = [_to_first(each, rows) for each in (clusters, *(each.series for each in windows))]
    return _joined(links, len(rows))


def _similarities(table: Table, roles: Roles) -> Iterator[list[Links]]:
    """Each kind, as choices from the loosest."""
    rows = np.arange(len(table))
    if columns := roles.features:
        for gone in may_differ(columns):
            yield [_equal([each for each in columns if each not in gone], UNLIKELY)]
        distinct = np.unique(similar_rows.row_codes(columns), return_index=True)[1]
        near = similar_rows.near_pairs(columns, distinct, rows)
        near = near[near.chance * len(rows) < UNLIKELY]
        yield [(each.first, each.second) for each in (near, near[near.is_tight])]
    for column in texts.varied_texts(roles):
        if texts.is_templated(column, rows, table.unchecked):
            continue
        distinct = np.unique(column.values, return_index=True)[1]
        found = texts.matches_of(column, distinct, distinct, table.unchecked)
        pairs = np.array([(each.item, each.row) for each in found], int).reshape(-1, 2)
        yield [tuple(pairs.T), tuple(pairs[[each.kind == "exact" for each in found]].T)]


def _equal(columns: list[Column], most_by_chance: float) -> Links:
    codes = similar_rows.row_codes(columns)
    repeated = np.flatnonzero(np.bincount(codes)[codes] > 1)
    chance = similar_rows.chance_of_equal(similar_rows.without_derived(columns), repeated)
    return _to_first(codes, repeated[chance * len(codes) < most_by_chance])


def _sharing(column: Column) -> Links:
    return _to_first(column.values, np.flatnonzero(~np.isnan(column.values)))


def _to_first(values: np.ndarray, rows: Rows) -> Links:
    _, firsts, places = np.unique(values[rows], return_index=True, return_inverse=True)
    return rows, rows[firsts[places]]


def _joined(links: list[Links], count: int) -> Rows:
    first, second = np.concatenate([np.zeros((2, 0), np.int64), *links], axis=1)
    graph = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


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
