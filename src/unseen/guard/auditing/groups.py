"""One entity on both sides."""

import numpy as np

from unseen.guard.auditing.case import EXAMPLES, Case, Sides
from unseen.guard.auditing.roles import is_named_entity
from unseen.guard.tables.columns import Column
from unseen.results.audit import Finding, Severity

# A column that only its values suggest is reported if new entities cost the model this much.
_TELLING_DROP = 0.1


def check(case: Case) -> None:
    if not case.roles.groups:
        case.skip("group", "no column looks like an entity that rows share: name one with --group")
    for column in case.roles.groups:
        for sides in case.sides():
            if lacking := [
                p for p in (sides.known, sides.new) if column.name in case.table.absent[p]
            ]:
                case.skip("group", f"{lacking[0]} has no column {column.name}")
            else:
                _check(case, column, sides)


def _check(case: Case, column: Column, sides: Sides) -> None:
    values = column.values[sides.new_rows]
    if not len(shared := values[np.isin(values, column.values[sides.known_rows])]):
        return
    entities = np.unique(shared)
    places = np.unique(column.values, return_inverse=True)[1]
    order = np.random.default_rng(0).random(places.max() + 1)[places]
    method = f"with this split, and with one that keeps each {column.name} on one side"
    worth = case.model.of_split(sides.known_rows, sides.new_rows, order, method)
    is_telling = worth is not None and worth.with_leak - worth.without_leak > _TELLING_DROP
    if not (column in case.roles.named or is_named_entity(column) or is_telling):
        return
    severity: Severity = "error" if case.roles.is_subject(column) else "warning"
    evidence = (
        f"{sides.share(len(shared))} have a value of {column.name} that is also in {sides.known}; "
        f"{len(entities):,} of its values are on both sides."
    )
    fix = f"split by entity: `unseen split --group {column.name}`"
    if severity == "warning":
        fix = f"if the model will meet new values of {column.name}, {fix}"
    examples = [f"{column.name} {(column.shown(each) or '')[:80]}" for each in entities[:EXAMPLES]]
    case.findings.append(Finding("group", severity, [column.name], evidence, fix, examples, worth))
