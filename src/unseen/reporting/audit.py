"""An audit's report: one page, with no script."""

from pathlib import Path

from unseen.reporting.page import is_page, static_page
from unseen.results.audit import AuditResult

_KIND = "unseen-audit"
_MEANINGS = {
    "duplicate": "Test rows that are in training",
    "group": "One entity on both sides",
    "temporal": "Training on the future",
    "target": "A column that holds the label",
    "feature": "Values known only later",
    "preprocessing": "Fitted on both splits",
    "leaderboard": "A holdout scored too often",
    "benchmark": "Test texts in a corpus",
}


def is_report(path: Path) -> bool:
    return is_page(_KIND, path)


def to_page(result: AuditResult) -> bytes:
    title = "No error found" if result.passed else "Undecided"
    title = "The splits leak" if result.has_errors else title
    return static_page("audit", _KIND, title, result=result, meanings=_MEANINGS)
