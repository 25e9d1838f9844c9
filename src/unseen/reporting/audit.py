"""An audit's report: one page, with no script."""

import re
from html import escape
from pathlib import Path
from typing import get_args

from unseen.reporting.page import is_static_page, static_page
from unseen.results.audit import AuditResult, Finding, Pattern

_KIND = "unseen-audit"
_MAX_COLUMNS = 12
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
    return is_static_page(path, _KIND)


def _list(lines: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>" if lines else ""


def _tile(result: AuditResult, pattern: str) -> str:
    found = [each.severity for each in result.findings if each.pattern == pattern]
    is_skipped = any(each.pattern == pattern for each in result.not_checked)
    style = found[0] if found else "unchecked" if is_skipped else "clear"
    state = {"unchecked": "not checked in full", "clear": "nothing found"}.get(style, style)
    link = f' href="#to-{pattern}"' if found else ' href="#to-not-checked"' if is_skipped else ""
    return (
        f'<a class="card {style}"{link}><h3>{pattern}</h3><p class="quiet">{_MEANINGS[pattern]}</p>'
        f'<p class="state">{state}</p></a>'
    )


def _finding(finding: Finding, is_first: bool) -> str:
    """The tile of a pattern links to its first finding. A bare id would meet the scan's styles."""
    more = len(finding.columns) - _MAX_COLUMNS
    names = ", ".join(finding.columns[:_MAX_COLUMNS]) + f" and {more} more" * (more > 0)
    label = "Column" if len(finding.columns) == 1 else "Columns"
    columns = f'<p class="quiet">{label}: {escape(names)}</p>' if names else ""
    worth = f"<p><b>Worth:</b> {escape(str(finding.worth))}.</p>" if finding.worth else ""
    fix = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(finding.fix))
    anchor = f' id="to-{finding.pattern}"' * is_first
    return (
        f'<article class="card finding {finding.severity}"{anchor}><h3><span class="state">'
        f"{finding.severity}:</span> {finding.pattern}</h3>{columns}"
        f'<p>{escape(finding.evidence)}</p><div class="quiet">{_list(finding.examples)}</div>'
        f"{worth}<p><b>Fix:</b> {fix}.</p></article>"
    )


def to_page(result: AuditResult) -> bytes:
    parts = [f"{part}: {name}, {result.rows[part]:,} rows" for part, name in result.files.items()]
    parts += [f"target: {result.target}"] * bool(result.target)
    firsts = {each.pattern: each for each in reversed(result.findings)}
    sections = {
        "Findings": "".join(_finding(f, f is firsts[f.pattern]) for f in result.findings),
        "Not checked": _list([f"{each.pattern}: {each.reason}" for each in result.not_checked]),
        "Notes": _list(result.notes),
    }
    tiles = "".join(_tile(result, pattern) for pattern in get_args(Pattern))
    body = f'<p class="quiet">{escape(" · ".join(parts))}</p>'
    body += f'<section class="patterns">{tiles}</section>'
    body += "".join(
        f'<section id="to-{name.lower().replace(" ", "-")}"><h2>{name}</h2>{html}</section>'
        for name, html in sections.items()
        if html
    )
    return static_page(
        _KIND, "No error found" if result.passed else "The splits leak", body, "audit.css"
    )
