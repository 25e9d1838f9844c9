"""Test rows that are training rows the other way round: (b, a) for (a, b), or a fact inverted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from operator import eq
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unseen.guard.auditing.checks.duplicates import FIX, is_excess
from unseen.guard.auditing.roles import Roles, is_named_as_key
from unseen.guard.auditing.similar_rows import sample_of
from unseen.guard.auditing.splits import EXAMPLES, Outcomes, Splits, as_one, rank
from unseen.guard.tables.columns import Column, Rows, codes_of
from unseen.results.audit import Finding, Severity

_MAX_COLUMNS, _MIN_VALUES, _NARROW = 10, 3, 5
_NEW_ROWS, _SHUFFLES = 50_000, 10
_FEW_ROWS = 20  # among more, one swapped row is only a warning
_AGREEMENT = 0.8  # the share of swapped rows in which another column must follow too


@dataclass(frozen=True)
class Swap:
    columns: tuple[Column, Column]
    ends: Rows  # (2, rows of the table): the two columns' values in one numbering; -1 is missing
    relation: Column | None
    copies: Rows  # new rows
    sources: Rows  # for each copy, the known row that it turns round
    usual: float  # how many chance would give


def check(splits: Splits) -> Outcomes:
    for sides in splits.sides():
        found = list[Finding]()
        for swap in swaps(splits.roles, sides.known_rows, sides.new_rows):
            a, b = swap.columns
            shown = [a, swap.relation, b] if swap.relation else [a, b]
            evidence = (
                f"{sides.share(len(swap.copies))} are a {sides.known} row with {a.name} and "
                f"{b.name} swapped; chance would give {swap.usual:,.0f}."
            )
            examples = [
                f"{sides.pair(*rows)}: {' and '.join(_cells(shown, row) for row in rows)}"
                for rows in zip(swap.copies[:EXAMPLES], swap.sources, strict=False)
            ]
            rows = sides.known_rows, sides.new_rows, swap.copies, swap.sources
            worth = splits.model.of_copies(*rows) if not found else None
            is_stray = len(swap.copies) == 1 and len(sides.new_rows) > _FEW_ROWS
            severity: Severity = "warning" if is_stray else "error"
            names = [each.name for each in shown]
            found.append(Finding("duplicate", severity, names, evidence, FIX, examples, worth))
        if found:
            yield as_one(sorted(found, key=rank))


def _cells(columns: list[Column], row: int) -> str:
    return f"({', '.join(str(each.shown(each.values[row]))[:60] for each in columns)})"


def swaps(roles: Roles, known: Rows, new: Rows) -> Iterator[Swap]:
    """The label may be one of the two columns, as when a fact's tail is to be predicted."""
    columns = [*roles.features, *roles.keys, *filter(None, [roles.target])]
    is_narrow, new = len(columns) <= _NARROW, sample_of(new, _NEW_ROWS)
    named = (c for c in columns if c.is_whole and (is_narrow or is_named_as_key(c.name)))
    for group in ([each for each in columns if each.levels is not None], named):
        varied = sorted((c for c in group if c.distinct >= _MIN_VALUES), key=lambda c: -c.distinct)
        chosen = [each for each in columns if each in varied[:_MAX_COLUMNS]]
        for a, b in combinations(chosen, 2):
            if (ends := _ends(a, b)) is not None and (swap := _swap(roles, a, b, ends, known, new)):
                yield swap


def _ends(a: Column, b: Column) -> Rows | None:
    """None if the two have no value in common."""
    if a.levels is not None and b.levels is not None:
        shared = pc.index_in(b.levels, a.levels).cast(pa.float64()).to_numpy(zero_copy_only=False)
        if np.isnan(shared).all():
            return None
        places = np.where(np.isnan(shared), a.distinct + np.arange(b.distinct), shared)
        return np.nan_to_num([a.values, b.by_row(places, -1)], nan=-1).astype(np.int64)
    both = np.concatenate([a.values, b.values])
    return np.where(np.isnan(both), -1, codes_of(both)).reshape(2, -1)


def _swap(roles: Roles, a: Column, b: Column, ends: Rows, known: Rows, new: Rows) -> Swap | None:
    is_pair = (ends >= 0).all(axis=0) & (ends[0] != ends[1])
    known, new, size = known[is_pair[known]], new[is_pair[new]], ends.max() + 1
    keys, firsts = np.unique(ends[0, known] * size + ends[1, known], return_index=True)

    def sources_of(first: Rows, second: Rows) -> Rows:
        """A known row with each of these pairs, or -1."""
        places = np.searchsorted(keys, first * size + second).clip(max=len(keys) - 1)
        return np.where(keys[places] == first * size + second, known[firsts[places]], -1)

    if not len(keys) or not ((sources := sources_of(ends[1, new], ends[0, new])) >= 0).any():
        return None
    rest = [each for each in roles.features if each not in (a, b) and each.distinct > 1]
    label = roles.target if roles.is_classes and roles.target not in (a, b) else None
    strings = [each for each in rest if each.levels is not None]
    relation = strings[0] if len(strings) == 1 else label
    kinds = codes_of(relation.values) if relation else np.zeros(len(is_pair), np.int64)
    new = new[order := np.argsort(kinds[new], kind="stable")]
    sources, count = sources[order], kinds.max() + 1

    # Chance is the same rows, with their second column shuffled within each relation. Where pairs
    # recur by nature, as routes do, they recur the right way round too, which is added to chance.
    rng, forward = np.random.default_rng(0), sources_of(*ends[:, new])
    orders = np.array([np.argsort(kinds[new] + rng.random(len(new))) for _ in range(_SHUFFLES)])
    shuffled = sources_of(ends[1, new[orders]], ends[0, new])  # (shuffles, new rows)
    shuffled[orders == np.arange(len(new))] = -1
    recurs = (forward >= 0) & (kinds[forward] == kinds[new])
    is_copy, usual = sources >= 0, max((shuffled >= 0).mean(axis=0).sum(), recurs.sum())
    if not is_excess(is_copy.sum(), usual) and (usual or not _is_sparse(ends, known, new)):
        # In a dense graph any pair may be there, but seldom under one inverse relation.
        met = np.where(is_copy, kinds[new] * count + kinds[sources], -1)
        is_copy, usual = np.zeros(len(new), bool), 0
        for both, found in zip(*np.unique(met[met >= 0], return_counts=True), strict=True):
            if found > 3 and found > 0.4 * (own := kinds[new] == both // count).sum():
                hits = (shuffled[:, own] >= 0) & (kinds[shuffled[:, own]] == both % count)
                if is_excess(found, luck := max(hits.sum() / _SHUFFLES, recurs[own].sum())):
                    is_copy, usual = is_copy | (met == both), usual + luck
    copies, sources = new[is_copy], sources[is_copy]
    others = [each for each in rest if each is not relation]
    if not len(copies) or not _is_same_row(others, roles.target, copies, sources):
        return None
    relation = relation if relation and (kinds[copies] != kinds[sources]).any() else None
    return Swap((a, b), ends, relation, copies, sources, usual)


def _is_sparse(ends: Rows, known: Rows, new: Rows) -> bool:
    """Whether there are so many pairs to choose from that even one would not recur by chance."""
    counts = np.unique(ends[:, np.concatenate([known, new])], return_counts=True)[1]
    expected = len(known) * len(new) * ((counts**2).sum() / counts.sum() ** 2) ** 2
    return expected < 0.05 + 1 / counts.sum()  # a handful of rows overstates it


def _is_same_row(others: list[Column], label: Column | None, copies: Rows, sources: Rows) -> bool:
    """A return match has the same two teams, but another date, score and result."""
    copies, sources = copies[:500], sources[:500]
    if label and (is_known := ~np.isnan(label.values[copies] + label.values[sources])).sum() >= 10:
        now, before = (codes_of(label.values[rows[is_known]]) for rows in (copies, sources))
        counts = np.zeros((before.max() + 1, now.max() + 1))
        np.add.at(counts, (before, now), 1)
        # It may be turned round too, as a winner is.
        right, blind = counts.max(axis=1).sum(), counts.sum(axis=0).max()
        if 1 < len(counts) < len(now) / 4 and right - blind > _AGREEMENT * (len(now) - blind):
            return True
    cells = [[c.strings(rows).to_pylist() for c in others] for rows in (copies, sources)]
    followed = sum(
        any(fmean(map(eq, own, old)) > _AGREEMENT for old in cells[1]) for own in cells[0]
    )
    return not others or followed > len(others) / 2
