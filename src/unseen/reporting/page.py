"""Puts the page, its style, its scripts and its data into one file."""

import base64
import hashlib
import html
import re
from pathlib import Path
from typing import Any

import orjson

SIGNATURE = '<meta name="generator" content="unseen-report">'

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom", "overview", "charts", "plots", "review", "evidence", "main")


def to_page(data: dict[str, Any], fallback: str) -> bytes:
    """`fallback` is the text for a reader without JavaScript."""
    style = _asset("style.css")
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    parts = {
        b"policy": policy.encode(),
        b"style": style.encode(),
        b"script": script.encode(),
        b"fallback": html.escape(fallback).encode(),
        # With no "<" left, nothing in the data can end its element or open a comment.
        b"data": orjson.dumps(data).replace(b"<", b"\\u003c"),
    }
    # In one pass, so that what is put in is never taken for a slot.
    return re.sub(rb"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _asset("page.html").encode())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _generator(kind: str) -> str:
    return f'<meta name="generator" content="{kind}">'


def static_page(kind: str, title: str, body: str, *styles: str) -> bytes:
    """A page with no script. Users' text in `body` must be escaped already."""
    style, title = "".join(map(_asset, ("style.css", *styles))), html.escape(title)
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{_generator(kind)}\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{title} · unseen</title><link rel="icon" href="data:,"><style>{style}</style>\n'
        f'</head><body><header><div><p class="brand">unseen</p><h1>{title}</h1></div></header>\n'
        f"{body}\n</body></html>\n"
    ).encode(errors="replace")


def is_static_page(path: Path, kind: str) -> bool:
    with path.open("rb") as file:
        return _generator(kind).encode() in file.read(500)
