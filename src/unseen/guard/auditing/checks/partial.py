"""Test rows that overlap a training row in part."""

import numpy as np
from scipy.stats import poisson

from unseen.common.messages import some_of
from unseen.guard.auditing.checks.duplicates import FIX
from unseen.guard.auditing.kinship import Kinship, kinships
from unseen.guard.auditing.splits import EXAMPLES, Outcomes, Sides, Splits, as_one, rank
from unseen.guard.auditing.windows import Windows, windows_in
from unseen.results.audit import Finding

_LUCK = 1e-3  # that false joins alone put a series on both sides
_WINDOWS_FIX = "cut each series into stretches with gaps between them, as `unseen split` does"


def check(splits: Splits) -> Outcomes:
    windows = list(windows_in(splits.roles))
    kin = list(kinships(splits.roles, windows))
    for sides in splits.sides():
        of_windows = [_of_windows(splits, sides, each) for each in windows]
        for kind in (of_windows, [_of_kin(splits, sides, each) for each in kin]):
            if found := sorted(filter(None, kind), key=rank):
                yield as_one(found)


def _of_windows(splits: Splits, sides: Sides, windows: Windows) -> Finding | None:
    known, new, reach = sides.known_rows, sides.new_rows, windows.width - 1
    behind, ahead = (windows.nearest(new, known, side, reach) for side in (-1, 1))
    sources = np.where(behind >= 0, behind, ahead)
    # Equal rows are another check's business.
    is_shifted = (sources >= 0) & (windows.starts[sources] != windows.starts[new])
    ordered = windows.in_order(np.concatenate([known, new]))
    is_joined, is_new = np.diff(windows.series[ordered]) == 0, ordered >= new[0]
    crossings = (is_joined & np.diff(is_new)).sum()
    if not is_shifted.any() or poisson.sf(crossings - 1, windows.false_joins) > _LUCK:
        return None
    names = [each.name for each in windows.columns]
    copies, sources = new[sources >= 0], sources[sources >= 0]
    evidence = (
        f"The rows are windows of a series, in {some_of(names, 3)}. {sides.share(len(copies))} "
        f"share values with a {sides.known} row, shifted by some steps."
    )
    examples = list(map(sides.pair, copies[:EXAMPLES], sources))
    runs_on = (is_joined & is_new[1:] & is_new[:-1]).sum() > crossings
    if runs_on and min(behind.max(), ahead.max()) < 0:
        evidence += f" They lie where {sides.known} ends and {sides.new} begins."
        return Finding("duplicate", "info", names, evidence, "nothing", examples)
    worth = splits.model.of_copies(known, new, copies, sources)
    return Finding("duplicate", "error", names, evidence, _WINDOWS_FIX, examples, worth)


def _of_kin(splits: Splits, sides: Sides, kinship: Kinship) -> Finding | None:
    column, families, how = kinship
    known, new = (rows[families[rows] >= 0] for rows in (sides.known_rows, sides.new_rows))
    if not len(copies := new[np.isin(families[new], families[known])]):
        return None
    sources = known[np.isin(families[known], families[copies])]
    one_of = np.zeros(families.max() + 1, np.int64)
    one_of[families[sources]] = sources
    evidence = f"{sides.share(len(copies))} have a {column.name} {how} a {sides.known} row's."
    examples = [
        f"{sides.pair(*rows)}: "
        + " and ".join(f"“…{text[-60:]}”" for text in column.strings(rows).to_pylist())
        for rows in np.c_[copies, one_of[families[copies]]][:EXAMPLES]
    ]
    one_of[families[copies]] = copies
    pairs = one_of[families[sources]], sources
    worth = splits.model.of_copies(sides.known_rows, sides.new_rows, *pairs)
    return Finding("duplicate", "error", [column.name], evidence, FIX, examples, worth)
