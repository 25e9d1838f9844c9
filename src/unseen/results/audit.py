"""What an audit of splits found, and what it could not look for."""

from dataclasses import dataclass, field
from typing import Literal

Pattern = Literal[
    "duplicate",
    "group",
    "temporal",
    "target",
    "feature",
    "preprocessing",
    "leaderboard",
    "benchmark",
]
Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True)
class Worth:
    """A quick model's score with a leak and without it."""

    metric: str
    with_leak: float
    without_leak: float
    method: str

    def __str__(self) -> str:
        return f"{self.metric} {self.with_leak:g} against {self.without_leak:g}, {self.method}"


@dataclass(frozen=True)
class Finding:
    pattern: Pattern
    severity: Severity
    columns: list[str]
    evidence: str  # whole sentences
    fix: str  # an order, in lower case and with no full stop
    examples: list[str] = field(default_factory=list)
    worth: Worth | None = None


@dataclass(frozen=True)
class NotChecked:
    pattern: Pattern
    reason: str


@dataclass(frozen=True)
class AuditResult:
    findings: list[Finding]  # by severity, and then the costliest first
    not_checked: list[NotChecked]
    passed: bool  # no finding is an error, and nothing is unchecked
    target: str | None
    files: dict[str, str]  # by part
    rows: dict[str, int]
    notes: list[str]  # on how the tables were read
    report: str | None = None
    format: str = "unseen-audit"
    format_version: int = 1
    unchecked: list[str] = field(default_factory=list)  # input that was to be searched, and was not

    @property
    def has_errors(self) -> bool:
        return any(each.severity == "error" for each in self.findings)
