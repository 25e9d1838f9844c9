"""Clusters: the sets of rows that a split must keep together."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unseen.guard.auditing import similar_rows
from unseen.guard.auditing.checks import swapped, texts
from unseen.guard.auditing.checks.duplicates import UNLIKELY, may_differ
from unseen.guard.auditing.overlaps.kinship import kinships
from unseen.guard.auditing.overlaps.windows import Windows
from unseen.guard.auditing.roles import Roles
from unseen.guard.tables.columns import Column, Rows, Table

Links = tuple[Rows, Rows]  # each row of the first belongs with the one at its place in the second

# Equal rows are one cluster unless chance would give a row this many copies.
_BY_CHANCE = 1.0
# Similarity that joins more rows than this is a trend or a template, and no set of copies.
_CHAIN_SHARE, _CHAIN_ROWS = 0.02, 6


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
