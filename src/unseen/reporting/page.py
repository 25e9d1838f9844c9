"""Fills the HTML templates. A page is one file, with its style, scripts and data inside."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2
import orjson

from unseen.corpus.storage.staging import starts_with
from unseen.results.audit import AuditResult
from unseen.results.boundary import FilterResult

SCAN_KIND = "unseen-report"

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom", "overview", "sources", "charts", "plots", "review", "evidence", "main")
_STATIC_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"count": "{:,}".format, "percent": "{:.1%}".format}

AUDIT_KIND = "unseen-audit"
_PATTERNS = {
    "duplicate": "Test rows that are in training",
    "group": "One entity on both sides",
    "temporal": "Training on the future",
    "target": "A column that holds the label",
    "feature": "Values known only later",
    "preprocessing": "Fitted on both splits",
    "leaderboard": "A holdout scored too often",
    "benchmark": "Test texts in a corpus",
}

_STAGES = {
    "input": "Empty, not English, or unreadable",
    "phrases": "Has a phrase that was carved out",
    "vocabulary": "Too many words that are learned late, or unknown",
    "notation": "Symbols from a later grade",
    "frequency": "Words and ideas that are typical beyond the boundary",
    "audience": "Not meant for a child: adult themes, adverts, boilerplate, chatter or news",
    "classifier": "The linear model is sure that it is beyond",
    "transformer": "The linear model was unsure, and the transformer put it beyond",
    "budget": "Within the boundary, and over the token budget",
}


def scan_page(data: dict[str, Any], fallback: str) -> bytes:
    """The scripts draw `data`. `fallback` is the text for a reader without JavaScript."""
    style = _asset("style.css")
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    # With no "<" left, nothing in the data can end its element or open a comment.
    json = orjson.dumps(data).decode().replace("<", "\\u003c")
    parts = {"policy": policy, "style": style, "script": script, "data": json, "fallback": fallback}
    return _fill("scan", kind=SCAN_KIND, title="Benchmark contamination", **parts)


def static_page(name: str, kind: str, title: str, **values: Any) -> bytes:
    """A page with no script, from the template and the style sheet that are called `name`."""
    style = _asset("style.css") + _asset(f"{name}.css")
    return _fill(name, kind=kind, title=title, policy=_STATIC_POLICY, style=style, **values)


def is_page(kind: str, path: Path) -> bool:
    return starts_with(path, f'<meta name="generator" content="{kind}">')


def _fill(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(f"{template}.html").render(values).encode(errors="replace")


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def audit_page(result: AuditResult) -> bytes:
    title = "No error found" if result.passed else "Undecided"
    title = "The splits leak" if result.has_errors else title
    return static_page("audit", AUDIT_KIND, title, result=result, meanings=_PATTERNS)


def funnel_page(result: FilterResult) -> bytes:
    title = f"Boundary: {result.boundary}"
    return static_page("funnel", "unseen-boundary", title, result=result, meanings=_STAGES)
