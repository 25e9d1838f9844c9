"""A hook of MkDocs that makes the reference from the code, so that no prose has to list it."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import typer
from mkdocs.structure.files import File
from typer.cli import get_docs_for_click

from unseen.cli.app import app
from unseen.items.catalogue import ALIASES, CATALOGUE
from unseen.items.layout import FIELD_NAMES
from unseen.results.expansion import ExpandedRow
from unseen.results.match import Neighbour
from unseen.results.summary import Summary
from unseen.scanning.running.settings import ScanSettings

PACKAGES = ("unseen", "unseen.datatrove", "unseen.boundary", "unseen.lab")


def _table(*rows: tuple[str, ...]) -> str:
    lines = (rows[0], ["---"] * len(rows[0]), *rows[1:])
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |" for row in lines)


def _commands() -> str:
    command = typer.main.get_command(app)
    page = get_docs_for_click(
        obj=command, ctx=typer.Context(command), name="unseen", title="Commands"
    )
    return page.replace("<", "&lt;")


def _public() -> Iterator[tuple[str, Any]]:
    for package in map(import_module, PACKAGES):
        for name in package.__all__:
            yield f"{package.__name__}.{name}", (thing := getattr(package, name))
            members = vars(thing) if inspect.isclass(thing) else ()
            for member in (each for each in members if not each.startswith("_")):
                if callable(method := getattr(thing, member)):
                    yield f"{package.__name__}.{name}.{member}", method


def keywords_of(function: Any, name: str) -> list[str]:
    """What `**name` stands for: a TypedDict's keys, or else the scan's settings."""
    (options,) = typing.get_args(typing.get_type_hints(function)[name]) or [ScanSettings]
    return [each for each in options.__annotations__ if each != "against"]


def _functions() -> Iterator[str]:
    for name, thing in _public():
        parts = []
        is_error = inspect.isclass(thing) and issubclass(thing, Exception)
        for each in () if is_error else inspect.signature(thing).parameters.values():
            if each.kind is each.VAR_KEYWORD:
                parts += [f"{option}=..." for option in keywords_of(thing, each.name)]
            elif each.name != "self":
                parts += ["*"] * (each.kind is each.KEYWORD_ONLY and "*" not in parts)
                parts.append(each.name + f"={each.default!r}" * (each.default is not each.empty))
        yield from (f"## {name}", f"`{name}({', '.join(parts)})`", inspect.getdoc(thing) or "")


def _records(kind: Any, met: set[Any]) -> Iterator[str]:
    """A record's source, whose comments explain its fields, and that of the records in it."""
    if dataclasses.is_dataclass(kind) and kind not in met:
        met.add(kind)
        fields = re.split(r"\n\n    (?:def|@)", inspect.getsource(kind).partition("\n")[2])[0]
        yield from (f"## {kind.__name__}", f"```python\n{fields}\n```")
        for hint in typing.get_type_hints(kind).values():
            yield from _records(hint, met)
    for inner in typing.get_args(kind):
        yield from _records(inner, met)


def _names() -> Iterator[str]:
    rows = []
    for name, known in CATALOGUE.items():
        names = [name, *(alias for alias, meant in ALIASES.items() if meant == name)]
        cells = ", ".join(names), known.repo, known.config, known.split
        rows.append(tuple(f"`{cell}`" for cell in cells))
    yield "Case, spaces, `-` and `_` do not matter, and a local file of the same name wins."
    yield _table(("Name", "Repository", "Configuration", "Split"), *rows)
    yield "## Fields that need no flag\n\nWhere a row has several, the first one here is used."
    fields = ((role, f"`{'`, `'.join(names)}`") for role, names in FIELD_NAMES.items())
    yield _table(("Part of an item", "Fields"), *fields)


def pages() -> dict[str, str]:
    returned = (
        typing.get_type_hints(thing).get("return") if inspect.isroutine(thing) else thing
        for _, thing in _public()
    )
    kinds, met = (Summary, *returned, Neighbour, ExpandedRow), set()
    parts = {
        "commands": [_commands()],
        "python": ["# Python", *_functions()],
        "records": [
            "# Records",
            "These are what functions return, what `--json` prints and what a folder stores.",
            *(part for kind in kinds for part in _records(kind, met)),
        ],
        "names": ["# Benchmarks by name", *_names()],
    }
    return {f"reference/{name}.md": "\n\n".join(each) for name, each in parts.items()}


def on_files(files: Any, config: Any) -> None:
    for path, text in pages().items():
        files.append(File.generated(config, path, content=text))
