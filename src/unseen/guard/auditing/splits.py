"""What every check is given, and how its findings become one for each cause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, get_args

import numpy as np

from unseen.common.messages import some_of
from unseen.guard.auditing.models import MAX_CLASSES, QuickModel, bounded, column_skill
from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.similar_rows import sample_of
from unseen.guard.tables.columns import Column, Rows, Table
from unseen.results.audit import Finding, NotChecked, Pattern, Severity

TRAIN, VALIDATION, TEST = "train", "validation", "test"
EXAMPLES = 5  # in a finding
_SAMPLE_ROWS = 6000

Outcomes = Iterator[Finding | NotChecked]

_MAX_EXAMPLES = 12


@dataclass(frozen=True)
class Sides:
    """Two parts: one that was learned or tuned on, and one that should be new to it."""

    known: str
    new: str
    known_rows: Rows
    new_rows: Rows

    def place(self, row: int) -> str:
        if row >= self.new_rows[0]:
            return f"{self.new} row {row - self.new_rows[0]}"
        return f"{self.known} row {row - self.known_rows[0]}"

    def pair(self, new_row: int, known_row: int) -> str:
        return f"{self.place(new_row)} and {self.place(known_row)}"

    def share(self, count: int) -> str:
        total = len(self.new_rows)
        return f"{count:,} of {total:,} {self.new} rows ({100 * count / total:.3g}%)"


@dataclass
class Splits:
    table: Table
    roles: Roles
    as_of: Column | None  # the time of each row's prediction
    corpus: Any
    vault: str | Path | None
    findings: list[Finding] = field(default_factory=list)  # of the checks that have run
    _skills: dict[Column, float] = field(default_factory=dict)

    @cached_property
    def model(self) -> QuickModel:
        return QuickModel(self.table, self.roles, lambda: self.columns_found("target", "error"))

    def sides(self) -> Iterator[Sides]:
        for known, new in combinations(self.table.parts, 2):
            yield Sides(known, new, self.table.rows(known), self.table.rows(new))

    def columns_found(self, pattern: Pattern, severity: Severity) -> set[str]:
        found = (f for f in self.findings if (f.pattern, f.severity) == (pattern, severity))
        return {name for each in found for name in each.columns}

    @cached_property
    def sample(self) -> Rows:
        return self.labelled(TRAIN)

    def labelled(self, part: str) -> Rows:
        """Some rows that have a label. Classes are sampled apart, so a rare one is not lost."""
        rows, target = self.table.rows(part), self.roles.target
        if target is None or (self.roles.is_classes and target.distinct > MAX_CLASSES):
            return rows[:0]
        rows = rows[np.isfinite(target.values[rows])]
        if not self.roles.is_classes or len(rows) <= _SAMPLE_ROWS:
            return sample_of(rows, _SAMPLE_ROWS)
        classes = np.unique(labels := target.values[rows])
        samples = [sample_of(rows[labels == c], _SAMPLE_ROWS // len(classes)) for c in classes]
        return np.sort(np.concatenate(samples))

    def skill(self, column: Column) -> float:
        """How well it predicts the label alone: 0 like a constant guess, and 1 perfectly."""
        if self.roles.target and column not in self._skills:
            labels = bounded(self.roles.target.values[self.sample])
            self._skills[column] = column_skill(column, self.sample, labels, self.roles.is_classes)
        return self._skills.get(column, 0.0)


def rank(finding: Finding) -> tuple[int, float, int]:
    """By severity, then by what the leak is worth."""
    cost = finding.worth.with_leak - finding.worth.without_leak if finding.worth else 0.0
    severity = get_args(Severity).index(finding.severity)
    return severity, -max(cost, 0), get_args(Pattern).index(finding.pattern)


def as_one(findings: Sequence[Finding]) -> Finding:
    """The first speaks for all, and the evidence of the others joins its examples."""
    first, *others = findings
    columns = list(dict.fromkeys(name for each in findings for name in each.columns))
    more = columns[len(first.columns) :]
    evidence = first.evidence + f" The same cause shows in {some_of(more)}." * bool(more)
    examples = [*first.examples, *(each.evidence for each in others)][:_MAX_EXAMPLES]
    return replace(first, columns=columns, evidence=evidence, examples=examples)


def of_columns(splits: Splits, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Columns that need the same fix are one finding. They are worth what they are together,
    since each can stand in for another."""
    columns, causes = splits.table.columns, dict[tuple[str, str], list[Finding]]()
    for each in sorted(findings, key=lambda each: -splits.skill(columns[each.columns[0]])):
        causes.setdefault((each.severity, each.fix), []).append(each)
    for finding in map(as_one, causes.values()):
        named = [columns[name] for name in finding.columns]
        worth = None if finding.severity == "info" else splits.model.of_columns(named)
        yield replace(finding, worth=worth)
