"""What a published row shows: the values inside each field, and its lists of options."""

import ast
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from unseen.guard.tables.sources import as_text

Field = dict[int, Any]  # by row, where it is filled

_MAX_OPTIONS = 26
_FEW_GROUPS = 3  # of like columns. Among more, only those named as options are worth the time
LISTED = re.compile(r"(?:^|\s)\(?[A-J][).:]\s+|\s*\|\s*")  # before each option, in one text


def parsed(text: str) -> Any:
    """The list or record that a cell spells out, or else the text."""
    for parse in (json.loads, ast.literal_eval) if text.lstrip()[:1] in ("[", "{") else ():
        with (
            warnings.catch_warnings(action="ignore"),  # of Python's parser, about mere text
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        ):
            return parse(text.strip())
    return text


def fields_in(name: str, values: list[Any]) -> dict[str, Field]:
    """The column itself, and each path into its lists and records."""
    fields = defaultdict[str, Field](dict)
    for row, value in enumerate(values):
        for path, inner in _paths(name, value):
            fields[path][row] = inner
    return {path: field for path, field in fields.items() if path == name or len(field) > 1}


def _paths(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    value = parsed(value) if isinstance(value, str) else value
    if isinstance(value, dict):
        value = {str(key): inner for key, inner in value.items() if inner is not None}
        for key, inner in value.items():
            yield from _paths(f"{path}.{key}", inner)
        yield f"{path} (its keys)", list(value)
        yield path, list(value.values())
    elif isinstance(value, list) and value:
        if all(isinstance(each, dict) for each in value):
            for key in dict.fromkeys(key for each in value for key in each):
                yield from _paths(f"{path}[].{key}", [each.get(key) for each in value])
        elif len(value) <= _MAX_OPTIONS:
            for place in (*range(len(value)), -1):
                yield from _paths(f"{path}[{place}]", value[place])
        yield path, value
    elif text_of(value):
        yield path, value


def text_of(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return (as_text(value) or "").strip()


def option_lists(columns: dict[str, dict[str, Field]]) -> Iterator[dict[int, list[str]]]:
    """Options lie in a list, in a text, or in columns whose names differ only at the end."""
    siblings = defaultdict[str, list[Field]](list)
    for name, fields in columns.items():
        siblings[re.sub(r"(\d+|.)$", "", name)].append(fields.get(name, {}))
        for field in fields.values():
            if options := {row: some for row, each in field.items() if (some := _options(each))}:
                yield options
    groups = {stem: each for stem, each in siblings.items() if 1 < len(each) <= _MAX_OPTIONS}
    for stem, group in groups.items():
        if len(groups) <= _FEW_GROUPS or re.match(r"(?i)$|op|choice|ending|ans", stem):
            yield {row: [text_of(each.get(row)) for each in group] for row in group[0]}


def _options(value: Any) -> list[str]:
    if isinstance(value, str):
        value = LISTED.split(value)[0 if "|" in value else 1 :]
    is_list = isinstance(value, list) and 1 < len(value) <= _MAX_OPTIONS
    return list(map(text_of, value)) if is_list else []
