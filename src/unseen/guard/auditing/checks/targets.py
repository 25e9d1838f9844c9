"""A column, its missingness or the rows' order, that alone predicts the label too well."""

import numpy as np

from unseen.guard.auditing.models import MAX_CLASSES, MIN_CLASS, MIN_ROWS, bounded, skill_of
from unseen.guard.auditing.roles import is_counter, is_named_entity
from unseen.guard.auditing.splits import TEST, TRAIN, Outcomes, Splits, of_columns
from unseen.guard.tables.columns import Column, Rows
from unseen.guard.tables.numbers import Floats
from unseen.results.audit import Finding, NotChecked, Severity

# Skill is 0 for a constant guess and 1 for a perfect one. Honest features reach about 0.95, so an
# error needs more than that, or nearly that and no other column anywhere near.
_PERFECT, _PERFECT_R2 = 0.99, 0.9999
_STANDS_OUT, _STANDS_OUT_R2, _RECODED, _STRONG = 0.95, 0.985, 0.85, 0.9
_TIMES_FEWER_ERRORS, _TIMES_LESS_RESIDUAL = 4, 10
FIX = "find out how the column is made; if it comes from the label, leave it out"
_KEEP = "nothing, if it is known at prediction time"
_NUMBERING = "do not train on it: it numbers the rows, which were sorted by label"

Verdict = tuple[Severity, str, str] | None  # with the evidence and the fix


def check(splits: Splits) -> Outcomes:
    roles, target = splits.roles, splits.roles.target
    if target is None or (roles.is_classes and target.distinct > MAX_CLASSES):
        many = f"the target has over {MAX_CLASSES} classes"
        yield NotChecked("target", many if target else "no --target was given")
        return
    rows = splits.sample
    if len(rows) < MIN_ROWS or np.ptp(labels := bounded(target.values[rows])) == 0:
        reason = f"it needs {MIN_ROWS} labelled training rows, of two labels or more"
        yield NotChecked("target", reason)
        return
    # That an entity keeps its label is the other check's business.
    few = max(5 * target.distinct if roles.is_classes else 0, 10)
    entities = [c for c in roles.groups if c in roles.named or is_named_entity(c)]
    columns = [c for c in (*roles.features, *roles.keys) if c not in entities or c.distinct < few]
    skills = {c: splits.skill(c) for c in columns}
    strong = [c for c in columns if skills[c] >= _RECODED]
    # What the others can do, with every suspect gone.
    suspects = [c for c in strong if skills[c] >= _STANDS_OUT] or strong
    rest = splits.model.skill_without(suspects) if strong else 0.0
    findings = []
    for column in columns:
        found = _gaps(splits, column, rows, labels)
        if column in strong:
            filled = int(np.isfinite(column.values[rows]).sum())
            found = found or _strong(splits, column, skills[column], rest, filled)
        else:
            found = found or _one_sided(splits, column, rows, labels)
            found = found or _derived(splits, column, rows, labels)
        if found:
            severity, evidence, fix = found
            findings.append(Finding("target", severity, [column.name], evidence, fix))
    yield from of_columns(splits, findings)
    yield from _order(splits, target)


def _shown(splits: Splits, value: float) -> str:
    target, value = splits.roles.target, max(value, 0)
    if not (target and splits.roles.is_classes):
        return f"an R² of {value:.4g}"
    return f"a balanced accuracy of {value + (1 - value) / target.distinct:.1%}"


def _strong(splits: Splits, column: Column, own: float, rest: float, rows: int) -> Verdict:
    """`own` is the column's skill, on `rows` rows, and `rest` that of the weaker columns."""
    roles, target = splits.roles, splits.roles.target
    assert target is not None
    if roles.is_classes:
        surely = own - 2 * np.sqrt(2 * (1 - own) / rows)
        stands_out = 1 - rest > _TIMES_FEWER_ERRORS * (1 - own)
        is_recoded = column.distinct == target.distinct and surely >= _RECODED
        is_error = own >= _PERFECT or (stands_out and (surely >= _STANDS_OUT or is_recoded))
        stands_out |= is_recoded
    else:
        stands_out = 1 - rest > _TIMES_LESS_RESIDUAL * (1 - own)
        # Quantities that grow over time all predict each other.
        has_trend = rest > _STRONG or column in roles.times
        is_error = own >= _PERFECT_R2 or (own >= _STANDS_OUT_R2 and stands_out and not has_trend)
    severity: Severity = "error" if is_error else "warning" if stands_out else "info"
    if severity == "info" and own < _STRONG:
        return None
    evidence = (
        f"Alone, {column.name} predicts {target.name} with {_shown(splits, own)}, by "
        f"cross-validation. The weaker columns together have {_shown(splits, rest)}."
    )
    if column in roles.keys and is_counter(column):
        return "warning", evidence, _NUMBERING
    return severity, evidence, _KEEP if severity == "info" else FIX


def _gaps(splits: Splits, column: Column, rows: Rows, labels: Floats) -> Verdict:
    is_missing = np.isnan(column.values[rows])
    if min(is_missing.sum(), (~is_missing).sum()) < MIN_CLASS:
        return None
    gaps, is_classes = is_missing.astype(float), splits.roles.is_classes
    # Both ways, since a flag cannot tell three classes apart, and can still give one away.
    own = max(skill_of(gaps, labels, is_classes), skill_of(labels, gaps, True))
    evidence = f"Whether {column.name} is missing goes with the label in {(1 + own) / 2:.1%}"
    return ("error", f"{evidence} of rows, by cross-validation.", FIX) if own >= _STRONG else None


def _one_sided(splits: Splits, column: Column, rows: Rows, labels: Floats) -> Verdict:
    """A refund that only some of those who left have, and none who stayed."""
    values, target = column.values[rows], splits.roles.target
    states = {"missing": np.isnan(values), "filled": ~np.isnan(values)}
    if np.mean(values == 0) > 0.3 and column.levels is None:
        states["other than 0"] = np.abs(values) > 0
    for state, is_so in states.items() if target and splits.roles.is_classes else ():
        side = labels[is_so]
        if len(side) and np.ptp(side) == 0 and np.mean(labels == side[0]) ** len(side) < 1e-9:
            label = target.shown(side[0]) if target else ""
            return "warning", f"{column.name} is {state} only where the label is {label}.", FIX
    return None


def _derived(splits: Splits, column: Column, rows: Rows, labels: Floats) -> Verdict:
    """A band of the label predicts it only in part, but is wholly predicted by it."""
    values, is_classes = column.values[rows], splits.roles.is_classes
    if not 2 <= column.distinct <= 10 or np.isnan(values).any():
        return None
    counts = np.unique(values, return_counts=True)[1]
    if (counts >= 2 * MIN_ROWS).sum() >= 2 and skill_of(labels, values, True) >= _PERFECT:
        evidence = f"{column.name} follows from the label, by cross-validation: it is a band of it."
        return "warning" if is_classes or splits.roles.times else "error", evidence, FIX
    return None


def _order(splits: Splits, target: Column) -> Outcomes:
    sorted_parts = []
    for part in (TRAIN, TEST):
        rows, is_classes = splits.labelled(part), splits.roles.is_classes
        in_time = (np.diff(each.values[rows]) for each in splits.roles.times)
        if len(rows) < MIN_ROWS or any((s >= 0).all() or (s <= 0).all() for s in in_time):
            continue
        steps, labels = np.diff(target.values[rows]), target.values[rows]
        is_sorted = steps.any() and ((steps >= 0).all() or (steps <= 0).all())
        if is_sorted or (is_classes and skill_of(rows.astype(float), labels, True) >= _STRONG):
            sorted_parts.append(part)
    if sorted_parts:
        evidence = f"Row order alone predicts {target.name} in {' and '.join(sorted_parts)}."
        severity: Severity = "error" if TEST in sorted_parts else "warning"
        fix = "shuffle the rows, and number them afterwards"
        yield Finding("target", severity, [target.name], evidence, fix)
