"""An audit's report: one page, with no script."""

from html import escape
from pathlib import Path
from typing import get_args

from unseen.reporting.page import is_static_page, static_page
from unseen.results.audit import AuditResult, Finding, Pattern

_KIND = "unseen-audit"
_MAX_COLUMNS = 12


def is_report(path: Path) -> bool:
    return is_static_page(path, _KIND)


def _list(lines: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>" if lines else ""


def _tile(result: AuditResult, pattern: str) -> str:
    found = [each.severity for each in result.findings if each.pattern == pattern]
    is_skipped = any(each.pattern == pattern for each in result.not_checked)
    style = found[0] if found else "unchecked" if is_skipped else "clear"
    state = {"unchecked": "not checked in full", "clear": "nothing found"}.get(style, style)
    return f'<div class="card {style}"><h3>{pattern}</h3><p class="state">{state}</p></div>'


def _finding(finding: Finding) -> str:
    more = len(finding.columns) - _MAX_COLUMNS
    columns = ", ".join(finding.columns[:_MAX_COLUMNS]) + f" and {more} more" * (more > 0)
    worth = f"<p><b>Worth:</b> {escape(str(finding.worth))}.</p>" if finding.worth else ""
    return (
        f'<article class="card finding {finding.severity}"><h3><span class="state">'
        f'{finding.severity}</span> {finding.pattern}</h3><p class="quiet">{escape(columns)}</p>'
        f'<p>{escape(finding.evidence)}</p><div class="quiet">{_list(finding.examples)}</div>'
        f"{worth}<p><b>Fix:</b> {escape(finding.fix)}.</p></article>"
    )


def to_page(result: AuditResult) -> bytes:
    parts = [f"{part}: {name}, {result.rows[part]:,} rows" for part, name in result.files.items()]
    parts += [f"target: {result.target}"] * bool(result.target)
    sections = {
        "Findings": "".join(map(_finding, result.findings)),
        "Not checked": _list([f"{each.pattern}: {each.reason}" for each in result.not_checked]),
        "Notes": _list(result.notes),
    }
    tiles = "".join(_tile(result, pattern) for pattern in get_args(Pattern))
    body = f'<p class="quiet">{escape(" · ".join(parts))}</p>'
    body += f'<section class="patterns">{tiles}</section>'
    body += "".join(
        f"<section><h2>{name}</h2>{html}</section>" for name, html in sections.items() if html
    )
    return static_page(
        _KIND, "No error found" if result.passed else "The splits leak", body, "audit.css"
    )
