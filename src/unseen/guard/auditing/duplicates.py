"""Equal and nearly equal rows across splits, beyond what chance gives."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import poisson

from unseen.guard.auditing import twins
from unseen.guard.auditing.case import EXAMPLES, Case, Sides
from unseen.guard.tables.columns import Column, Rows
from unseen.results.audit import Finding, Severity

FIX = "keep each row and its copies on one side, as `unseen split` does"
# Twins that chance would give a row. Under this they count as copies if the test has too many.
UNLIKELY = 0.01
# Pairs that chance would give the two splits. Under this they are copies however they arose. It
# is so low because real columns are not independent.
_IMPOSSIBLE = 1e-9
_EXCESS_DEVIATIONS, _NARROW = 5, 8


def is_excess(found: int, usual: float) -> bool:
    """Whether `found` is far more than a random split of these rows gives, which is `usual`."""
    return bool(poisson.sf(found - 1, max(1.5 * usual, 0.3)) < 0.003)


def may_differ(columns: list[Column]) -> list[list[Column]]:
    """What a copy may have anew: its times, or in a narrow table any one column. In a wide one,
    such a copy is nearly equal."""
    times = [each for each in columns if each.kind == "time"]
    singles = [[each] for each in columns] if 3 <= len(columns) <= _NARROW else []
    return [times] * (0 < len(times) < len(columns) and times not in singles) + singles


def check(case: Case) -> None:
    for sides in case.sides():
        absent = case.table.absent[sides.known] | case.table.absent[sides.new]
        columns = [
            each
            for each in case.roles.features
            if each.name not in absent and not np.isnan(each.values[sides.new_rows]).all()
        ]
        if not columns:
            case.skip("duplicate", f"{sides.known} and {sides.new} share no column of data")
            continue
        codes = twins.row_codes(columns)
        found, label = _equal(case, sides, columns, codes), case.roles.target
        # Where the other columns repeat by nature, the label may still tell a copy.
        whole = [*columns, label] if label and label.name not in absent else columns
        others = [whole] * (found is not None and whole is not columns)
        for some in others + [[c for c in whole if c not in gone] for gone in may_differ(columns)]:
            if found and found.severity == "error":
                break
            other = _equal(
                case, sides, some, twins.row_codes(some), [c for c in whole if c not in some]
            )
            found = other if other and other.severity == "error" else found
        case.findings += [found] if found else []
        _near(case, sides, columns, codes)


def _equal(
    case: Case, sides: Sides, columns: list[Column], codes: Rows, apart: Sequence[Column] = ()
) -> Finding | None:
    known, new = sides.known_rows, sides.new_rows
    in_known, in_new = (
        np.bincount(codes[rows], minlength=codes.max() + 1) for rows in (known, new)
    )
    if not len(copies := new[in_known[codes[new]] > 0]):
        return None
    within = known[in_known[codes[known]] > 1]
    telling = twins.without_derived(columns)
    chances = twins.chance_of_equal(telling, np.concatenate([copies, within])) * len(known)
    chance, chance_within = chances[: len(copies)], chances[len(copies) :]
    unlikely = int((chance < UNLIKELY).sum())
    usual = (chance_within < UNLIKELY).sum() * len(new) / len(known)
    # Two measurements that hardly ever repeat leave no doubt, whatever else they go with.
    is_measured = sum(each.distinct > 0.3 * codes.max() > 30 for each in telling) >= 2
    impossible = (chance * len(new) < (1e-3 if is_measured else _IMPOSSIBLE)).sum()

    severity: Severity = "error"
    # An entity's own values repeat in each of its rows, so without a column only an excess counts.
    if (impossible >= 2 and not apart) or is_excess(unlikely, usual):
        why = f"{unlikely:,} of them hold values too varied to repeat by chance"
    elif _deviations(in_known, in_new, len(copies)) > _EXCESS_DEVIATIONS:
        why = f"within {sides.known}, only {len(within) / len(known):.0%} of rows have a twin"
    elif unlikely:
        severity = "warning"
        why = f"{unlikely:,} of them are unlikely by chance, about as many as within {sides.known}"
    else:
        severity, why = "info", "a table with so few distinct values gives that by chance"
    original = np.zeros(len(in_known), np.int64)
    original[codes[known[::-1]]] = known[::-1]
    examples = [sides.pair(r, original[codes[r]]) for r in copies[np.argsort(chance)[:EXAMPLES]]]
    worth = None
    if severity == "error":
        sources = known[in_new[codes[known]] > 0]
        original[codes[new]] = new
        worth = case.model.of_twins(known, new, (original[codes[sources]], sources))
    but = f" but for {', '.join(each.name for each in apart)}" * bool(apart)
    evidence = f"{sides.share(len(copies))} equal a {sides.known} row{but}; {why}."
    fix = "nothing" if severity == "info" else FIX
    names = [each.name for each in columns]
    return Finding("duplicate", severity, names, evidence, fix, examples, worth)


def _deviations(in_known: Rows, in_new: Rows, found: int) -> float:
    """How far the count of new rows with a twin is above that of a random split of these rows."""
    sizes = (in_known + in_new)[in_known + in_new > 1].astype(float)
    share = in_new.sum() / (in_known.sum() + in_new.sum())
    mean = sizes * share - sizes * share**sizes
    square = sizes * share * (1 - share) + (sizes * share) ** 2 - sizes**2 * share**sizes
    return float((found - mean.sum()) / np.sqrt((square - mean**2).sum() + 1))


def _near(case: Case, sides: Sides, columns: list[Column], codes: Rows) -> None:
    known, new = sides.known_rows, sides.new_rows
    rows = np.concatenate([known, new])
    rows = rows[np.unique(codes[rows], return_index=True)[1]]
    pairs = twins.near_pairs(columns, rows, known)
    pairs = pairs[pairs.chance * len(known) < UNLIKELY]
    inside, across = (
        pairs[pairs.second < new[0]],
        pairs[(pairs.first < new[0]) & (pairs.second >= new[0])],
    )
    if not (found := len(np.unique(across.second))):
        return
    usual = len(np.union1d(inside.first, inside.second)) * len(new) / len(known)
    is_sure = across.chance * len(known) * len(new) < _IMPOSSIBLE
    is_error = is_excess(found, usual) and is_sure.sum() + across.is_tight.sum() >= found / 2
    is_error |= (is_sure & across.is_tight & (across.differing >= 3)).sum() >= 3  # noise was added
    if not is_error and not is_sure.any():
        return
    evidence = (
        f"{sides.share(found)} nearly equal a {sides.known} row, too closely for chance; at the "
        f"rate within {sides.known}, {usual:,.0f} would."
    )
    best = np.argsort(across.chance)[:EXAMPLES]
    examples = [
        sides.pair(*pair) for pair in zip(across.second[best], across.first[best], strict=True)
    ]
    worth = case.model.of_twins(known, new, (across.second, across.first)) if is_error else None
    severity: Severity = "error" if is_error else "warning"
    names = [each.name for each in columns]
    case.findings.append(Finding("duplicate", severity, names, evidence, FIX, examples, worth))
