"""What every check is given, and where it leaves what it found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.worth import QuickModel
from unseen.guard.tables.columns import Rows, Table
from unseen.results.audit import Finding, NotChecked, Pattern

TRAIN, VALIDATION, TEST = "train", "validation", "test"
EXAMPLES = 5


@dataclass(frozen=True)
class Sides:
    """Two parts: one that was learned or tuned on, and one that should be new to it."""

    known: str
    new: str
    known_rows: Rows
    new_rows: Rows

    def pair(self, new_row: int, known_row: int) -> str:
        new, known = new_row - self.new_rows[0], known_row - self.known_rows[0]
        return f"{self.new} row {new} and {self.known} row {known}"

    def share(self, count: int) -> str:
        total = len(self.new_rows)
        return f"{count:,} of {total:,} {self.new} rows ({100 * count / total:.3g}%)"


@dataclass
class Case:
    table: Table
    roles: Roles
    findings: list[Finding] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)

    @cached_property
    def model(self) -> QuickModel:
        return QuickModel(self.table, self.roles)

    def sides(self) -> Iterator[Sides]:
        for known, new in combinations(self.table.parts, 2):
            yield Sides(known, new, self.table.rows(known), self.table.rows(new))

    def skip(self, pattern: Pattern, reason: str) -> None:
        if (entry := NotChecked(pattern, reason)) not in self.not_checked:
            self.not_checked.append(entry)
