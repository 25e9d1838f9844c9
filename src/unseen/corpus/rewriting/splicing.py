"""Changes some values of a JSON or CSV record, and leaves every other byte as it was."""

import json
import re
from collections.abc import Iterator
from typing import Any

from unseen.corpus.records.headers import Dialect
from unseen.corpus.storage.encoding import without_surrogates

_JSON = json.JSONDecoder(strict=False, parse_int=str)
_BETWEEN = re.compile(r"[\s,:\ufeff\x1a\x1e]*")

Edit = tuple[int, int, str]  # what replaces a range


def spliced_json(text: str, old: dict[str, Any], fields: dict[str, Any]) -> str:
    """`old` is the record as it was parsed. `fields` differ from it in strings, or are new."""
    start = _next(text, 0)
    if text[start] != "{":  # a bare string or list, which was read as the field `text`
        if fields.keys() != {"text"}:
            return _written(old | fields, text)
        edits = list(_edits(text, start, old["text"], fields["text"]))
    else:
        edits = list(_edits(text, start, old, old | fields))
        if added := {name: value for name, value in fields.items() if name not in old}:
            end = _JSON.raw_decode(text, start)[1] - 1
            edits.append((end, end, ", " + _written(added, text)[1:-1]))
    for first, end, new in reversed(edits):
        text = text[:first] + new + text[end:]
    return text


def _next(text: str, at: int) -> int:
    return found.end() if (found := _BETWEEN.match(text, at)) else at


def _written(value: Any, like: str) -> str:
    return json.dumps(value, ensure_ascii=like.isascii())


def _edits(text: str, at: int, old: Any, new: Any) -> Iterator[Edit]:
    if old is new:
        return
    if not isinstance(old, dict | list) or text[at] not in "{[":
        if old != new:
            end = _JSON.raw_decode(text, at)[1]
            yield at, end, _written(new, text[at:end])
        return
    is_object, at, key = text[at] == "{", _next(text, at + 1), -1
    while text[at] not in "]}":
        if is_object:
            name, at = _JSON.raw_decode(text, at)
            at = _next(text, at)
        key += 1
        place: Any = without_surrogates(name) if is_object else key
        if place in (old if isinstance(old, dict) else range(len(old))):
            yield from _edits(text, at, old[place], new[place])
        at = _next(text, _JSON.raw_decode(text, at)[1])


def spliced_row(text: str, dialect: Dialect, fields: dict[str, str]) -> str:
    """A field that the header lacks becomes a last cell."""
    ending, delimiter = "\r" * text.endswith("\r"), dialect.delimiter
    quoted = '(?:"(?:[^"]++|"")*+")?' * dialect.is_quoted
    cell = re.compile(f"({quoted}[^{delimiter}]*){re.escape(delimiter)}")
    cells = cell.findall(text.removesuffix(ending) + delimiter)
    for name, value in fields.items():
        place = dialect.names.index(name) if name in dialect.names else len(dialect.names)
        cells += [""] * (place + 1 - len(cells))
        if not dialect.is_quoted:
            value = value.replace("\n", " ")
        elif re.search(f'["\r\n{delimiter}]', value):
            value = '"' + value.replace('"', '""') + '"'
        cells[place] = value
    return delimiter.join(cells) + ending
