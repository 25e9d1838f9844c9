"""One entity on both sides."""

from collections.abc import Iterator

import numpy as np

from unseen.guard.auditing.roles import is_named_entity
from unseen.guard.auditing.splits import EXAMPLES, Outcomes, Sides, Splits, as_one, rank
from unseen.guard.tables.columns import Column, codes_of
from unseen.results.audit import Finding, NotChecked, Severity

# A column that only its values suggest is reported if new entities cost the model this much.
_TELLING_DROP = 0.1


def check(splits: Splits) -> Outcomes:
    if not splits.roles.groups:
        reason = "no column looks like an entity that rows share: name one with --group"
        yield NotChecked("group", reason)
    found = list[Finding]()
    for column in splits.roles.groups:
        for sides in splits.sides():
            absent = splits.table.absent
            if lacking := [p for p in (sides.known, sides.new) if column.name in absent[p]]:
                yield NotChecked("group", f"{lacking[0]} has no column {column.name}")
            else:
                found += _check(splits, column, sides)
    # Each entity that must be new is a cause of its own. Those that only may be are one question.
    kinds = dict[str, list[Finding]]()
    for each in sorted(found, key=rank):
        kinds.setdefault(each.fix if each.severity == "error" else "", []).append(each)
    yield from map(as_one, kinds.values())


def _check(splits: Splits, column: Column, sides: Sides) -> Iterator[Finding]:
    values = column.values[sides.new_rows]
    if not len(shared := values[np.isin(values, column.values[sides.known_rows])]):
        return
    entities = np.unique(shared)
    # A row with no value is an entity of its own.
    places = codes_of(column.values)
    places = np.where(np.isnan(column.values), places.max() + np.arange(len(places)), places)
    order = np.random.default_rng(0).random(places.max() + 1)[places]
    method = f"with this split, and with one that keeps each {column.name} on one side"
    worth = splits.model.of_split(sides.known_rows, sides.new_rows, order, method)
    least = _TELLING_DROP + 1 / np.sqrt(len(values))  # a small test set is noisy
    is_telling = worth is not None and worth.with_leak - worth.without_leak > least
    if not (column in splits.roles.named or is_named_entity(column) or is_telling):
        return
    severity: Severity = "error" if splits.roles.is_subject(column) else "warning"
    evidence = (
        f"{sides.share(len(shared))} have a value of {column.name} that is also in {sides.known}; "
        f"{len(entities):,} of its values are on both sides."
    )
    fix = f"split by entity: `unseen split --group {column.name}`"
    if severity == "warning":
        fix = f"if the model will meet new values of {column.name}, {fix}"
    examples = [f"{column.name} {(column.shown(each) or '')[:80]}" for each in entities[:EXAMPLES]]
    yield Finding("group", severity, [column.name], evidence, fix, examples, worth)
