"""Training rows later than test rows, and values that prediction time does not yet have."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from unseen.common.messages import UnseenError, some_of
from unseen.guard.auditing.roles import as_flags, ordered, parts_of
from unseen.guard.auditing.splits import (
    EXAMPLES,
    TEST,
    TRAIN,
    Outcomes,
    Sides,
    Splits,
    as_one,
    of_columns,
    rank,
)
from unseen.guard.tables.columns import Column, Table
from unseen.guard.tables.dates import DateOrder, as_dates
from unseen.guard.tables.layout import plain, words
from unseen.results.audit import Finding, NotChecked, Severity

# Of pairs of a training row and a test row. A random split has a half the wrong way round.
_BACKWARDS, _MIN_ROWS = 0.85, 20
_WEIGHED = 3  # of several columns of dates, the likeliest have their worth measured
_KNOWN_AHEAD = set("due scheduled planned expected expiry expires expiration deadline".split())
_WHEN = {"at", "on", "date", "time", "timestamp", "ts", "recorded", "measured", "updated"}


def check_order(splits: Splits) -> Outcomes:
    """However many columns show it, the cause is one: the split does not run forward."""
    if not splits.roles.times:
        yield NotChecked("temporal", "no column looks like the time of a row: name one with --time")
    found: list[tuple[Finding, float, Column, Sides]] = []  # with how likely it is to matter
    empty, runs_forward = dict[str, list[str]](), False
    for column in splits.roles.times:
        count, is_filled = len(found), ~np.isnan(column.values)
        filled = float(is_filled.mean())
        for sides in splits.sides():
            if lacking := [
                p for p in (sides.known, sides.new) if not is_filled[splits.table.parts[p]].any()
            ]:
                empty.setdefault(lacking[0], []).append(column.name)
            elif finding := _backwards(splits, column, sides):
                likelihood = (0.01 + max(splits.skill(parts_of(column)[0]), 0)) * filled**2
                found.append((finding, likelihood, column, sides))
        runs_forward |= count == len(found) and filled > 0.95 and column.distinct >= _MIN_ROWS
    for part, names in empty.items():
        yield NotChecked("temporal", f"{some_of(list(dict.fromkeys(names)))} is empty in {part}")
    # If the split does run forward by one column, it is natural for the others to overlap.
    found = [each for each in found if each[0].severity == "error"] or found * (not runs_forward)
    method, findings = "with this split, and with one that runs forward", list[Finding]()
    for finding, _, column, sides in sorted(found, key=lambda each: -each[1]):
        if len(findings) < _WEIGHED:
            worth = splits.model.of_split(sides.known_rows, sides.new_rows, column.values, method)
            finding = replace(finding, worth=worth)
        findings.append(finding)
    if findings:
        yield as_one(sorted(findings, key=rank))


def gravest_reading(readings: list[Splits]) -> Splits:
    """Of dates that read in several ways. The user is asked only if the verdict hangs on it."""
    if len(readings) == 1:
        return readings[0]
    errors, counts = [], []
    for splits in readings:
        trial = replace(splits)  # so that its model keeps its count of measurements
        found = [f for f in (*check_order(trial), *check_as_of(trial)) if isinstance(f, Finding)]
        errors.append({each.pattern for each in found if each.severity == "error"})
        counts.append(len(found))
    table = readings[0].table
    if any(each != errors[0] for each in errors):
        cause = f"{table.doubt}, and whether the splits leak hangs on which"
        raise UnseenError(cause, fix="--date-order dmy, mdy or ymd")
    if len(set(counts)) > 1:
        table.notes.append(f"{table.doubt}, and a warning holds for only one: see --date-order")
    else:
        table.notes.append(f"{table.doubt}, and each gives the same verdict")
    return readings[counts.index(max(counts))]


def _backwards(splits: Splits, column: Column, sides: Sides) -> Finding | None:
    known, new = (column.values[rows] for rows in (sides.known_rows, sides.new_rows))
    known, new = known[~np.isnan(known)], np.sort(new[~np.isnan(new)])
    if not (late := int((known > new[0]).sum())):
        return None
    backwards = np.searchsorted(new, known).mean() / len(new)
    is_backwards = backwards > _BACKWARDS and min(len(known), len(new)) >= _MIN_ROWS
    severity: Severity = "error" if column in splits.roles.named or is_backwards else "warning"
    evidence = (
        f"{late:,} of {len(known):,} {sides.known} rows are later than the first {sides.new} row. "
        f"In {sides.known}, {column.name} runs to {column.shown(known.max())}; in {sides.new} it "
        f"starts at {column.shown(new[0])}."
    )
    fix = f"split by time: `unseen split {as_flags(column)}`"
    fix = fix if severity == "error" else f"if the model will predict the future, {fix}"
    return Finding("temporal", severity, [each.name for each in parts_of(column)], evidence, fix)


def prediction_time(table: Table, given: str, order: DateOrder | None) -> Column:
    """A column, or one moment for all rows."""
    is_column = any(plain(name) == plain(given) for name in table.columns)
    if not is_column and (found := as_dates(pa.chunked_array([[given.strip()]]), order)):
        if found.doubt:
            raise UnseenError(f"--as-of {given} reads two ways", fix="a date such as 2024-03-01")
        return Column(given, "time", np.full(len(table), found.values[0]))
    return ordered(table.find(given, "--as-of"), "--as-of")


def check_as_of(splits: Splits) -> Outcomes:
    if (as_of := splits.as_of) is None:
        yield NotChecked("feature", "values recorded after prediction time: no --as-of was given")
        return
    others = [each for each in splits.roles.features if each is not as_of]
    stamps = [c for c in others if c.kind == "time" or _WHEN & set(words(c.name))]
    stamps = [each for each in stamps if each.kind == as_of.kind]
    if not stamps:
        yield NotChecked("feature", f"no other column holds times to compare with {as_of.name}")
    findings = []
    for column in stamps:
        if len(late := np.flatnonzero(column.values > as_of.values)):
            # `lab_date` dates `lab_result`.
            stem = set(words(column.name)) - _WHEN
            dated = [c for c in others if c not in stamps and stem and stem <= set(words(c.name))]
            columns, count = [column, *dated], f"{len(late):,} of {len(splits.table):,} rows"
            evidence = f"{column.name} is after {as_of.name} in {count}."
            examples = [
                f"{column.shown(column.values[row])} is after {as_of.shown(as_of.values[row])}"
                for row in late[:EXAMPLES]
            ]
            severity: Severity = "warning" if _KNOWN_AHEAD & stem else "error"
            fix = "leave out what is recorded after prediction time, or take its value as of then"
            names = [each.name for each in columns]
            findings.append(Finding("feature", severity, names, evidence, fix, examples))
    yield from of_columns(splits, findings)


def check_filled(splits: Splits) -> Outcomes:
    table = splits.table
    tested, findings = len(table.rows(TEST)), []
    for column in splits.roles.features:
        train, test = (np.mean(~np.isnan(column.values[table.parts[p]])) for p in (TRAIN, TEST))
        # A sparse column can miss a small test set by luck.
        is_no_luck = train - test > 4 * np.sqrt(train * (1 - train) / tested)
        if not is_no_luck or test > train / 3:
            continue
        state = "is not there" if column.name in table.absent[TEST] else f"is filled in {test:.0%}"
        evidence = f"{column.name} is filled in {train:.0%} of training rows; in test it {state}."
        severity: Severity = "error" if test <= train / 20 else "warning"
        fix = "leave the column out, since prediction time does not have it"
        findings.append(Finding("feature", severity, [column.name], evidence, fix))
    yield from of_columns(splits, findings)
