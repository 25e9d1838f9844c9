"""JSON Lines, JSON arrays, and objects that span lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.json

from unseen.corpus import limits
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats.format import Format, Opened, Reader
from unseen.corpus.records.chunk import Record, Skipped, broken
from unseen.corpus.records.ends import Positions, suits_arrow, value_ends, views
from unseen.corpus.records.runs import Run, RunChunk, cut
from unseen.corpus.rewriting.copies import (
    Changes,
    Mask,
    Row,
    Write,
    as_text,
    edits_of,
    kept_records,
    whole_chunks,
    write_edited,
)
from unseen.corpus.storage.encoding import OTHER_ENCODING, decode, is_garbled, without_surrogates
from unseen.corpus.storage.streams import HEAD_BYTES, DamagedError

_JSON_EXTENSIONS = (".jsonl", ".json", ".ndjson", ".jsonlines", ".jl")
_PROSE_EXTENSIONS = (".md", ".rst", ".html", ".htm", ".xml", ".tex", ".py", ".js", ".c", ".java")
_MAYBE_PROSE = (".txt", ".text", ".log")
_OBJECT = rb'\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:|\})'
_KEY = re.compile(rb'"([^"\\\n]{1,80})"\s*:')
_SECOND_OBJECT = re.compile(rb"\}\s*\n\{")
_STRING, _ESCAPE = re.compile(rb'"(?:[^"\\\n]|\\.)*+"?'), re.compile(rb"\\[nu]")
_COMMENT = re.compile(rb"^[ \t]*/[/*]", re.MULTILINE)
_LONG_STRING = 60  # bytes
_BLANK = b" \t\r\n\x1a\x1e"  # with DOS's end-of-file mark and the JSON sequence separator


_JSON = json.JSONDecoder(strict=False, parse_int=str)
_BETWEEN = re.compile(r"[\s,:\ufeff\x1a\x1e]*")

Edit = tuple[int, int, str]  # what replaces a range


@dataclass(frozen=True)
class JsonChunk(RunChunk):
    spans_lines: bool

    def table(self) -> pa.Table | None:
        run = self.run
        if not suits_arrow(*views(run.data), run.starts, run.ends, limits.MAX_NESTING):
            return None
        data = np.frombuffer(run.data, np.uint8)[run.starts[0] : run.ends[-1]]
        if self.spans_lines:  # without the commas, an array is a stream of objects
            data = data.copy()
            data[run.ends[:-1] - run.starts[0]] = ord("\n")
        options = pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        layout = pa.json.ParseOptions(newlines_in_values=self.spans_lines)
        try:
            table = pa.json.read_json(pa.BufferReader(pa.py_buffer(data)), options, layout)
            table.validate(full=True)  # the parser lets invalid UTF-8 through
        except (pa.ArrowException, UnicodeDecodeError):
            return None
        return table if table.num_rows == len(run.starts) else None

    def records(self) -> Iterator[Record | Skipped]:
        for row, line, data in self.run:
            try:
                yield Record(row, line, parse_object(data))
            except ValueError as error:
                yield broken(self.run.file, line, row, str(error), data)

    def spliced(self, data: bytes, value: Row, fields: Row) -> bytes:
        return _spliced_json(decode(data), value, fields).encode("utf-8", "backslashreplace")


def parse_object(data: bytes) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(data)  # orjson crashes where memory runs out
    except (msgspec.DecodeError, ValueError, RecursionError):
        value = _parse_leniently(data)
    if data.count(b"{") + data.count(b"[") > limits.MAX_NESTING and _is_too_deep(value):
        raise ValueError(limits.TOO_DEEP)
    if isinstance(value, dict):
        return value
    if isinstance(value, str | list | None):
        return {"text": value}
    raise ValueError(f"expected a JSON object, found {value!r}")


def _as_written(data: bytes) -> Any:
    """By way of `json`, which keeps integers of any size and NaN as they were."""
    text = decode(data.strip(_BLANK)).lstrip("\ufeff").removesuffix(",")
    return json.loads(text or "null", strict=False)


def _parse_leniently(data: bytes) -> Any:
    """What JSON forbids and real files hold: NaN, stray bytes, control characters."""
    if is_garbled(data):
        raise ValueError(OTHER_ENCODING)
    try:
        return _repaired(_as_written(data))
    except RecursionError:
        raise ValueError(limits.TOO_DEEP) from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ValueError(f"invalid JSON: {cause} at character {error.pos + 1}") from None


def _repaired(value: Any) -> Any:
    if isinstance(value, dict):
        return {without_surrogates(key): _repaired(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_repaired(each) for each in value]
    return without_surrogates(value) if isinstance(value, str) else value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for each in level
            if isinstance(each, dict | list)
            for child in (each.values() if isinstance(each, dict) else each)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _tell(opened: Opened) -> str | None:
    head, suffix, corpus = opened.head, opened.extension, opened.reader.corpus
    found = None if suffix in _PROSE_EXTENSIONS else by_content(head)
    if found and suffix in _MAYBE_PROSE and not _is_all_json(head, found):
        return None
    if not found and suffix in _JSON_EXTENSIONS:
        found = "json-array" if head.lstrip().startswith(b"[") else "jsonl"
    if corpus and suffix == ".json" and found != "json-array" and _is_settings(head, corpus):
        return "text"
    return found


def by_content(head: bytes) -> str | None:
    head = head.lstrip()
    if re.match(rb"\[\s*(?:" + _OBJECT + rb'|\[\s*\{|"[^\n]*"\s*[,\]])', head):
        return "json-array"
    if not re.match(_OBJECT, head):
        return None
    first, *others = head.split(b"\n", 20)
    if first.rstrip(b", \t\r").endswith(b"}") or (
        all(line.startswith(b"{") for line in others[:1] if line.strip()) and first.strip() != b"{"
    ):
        return "jsonl"  # also where the first line is broken
    return "json-objects"


def _is_all_json(head: bytes, found: str) -> bool:
    """A text may open with a line of JSON. In a file of records, few lines are broken."""
    if found != "jsonl":
        return len(head) >= HEAD_BYTES or head.rstrip().endswith((b"}", b"]"))
    starts = re.findall(rb"^\s*(\S)", head, re.MULTILINE)
    return starts.count(b"{") > 0.9 * len(starts)


def _is_settings(head: bytes, named: CorpusFields) -> bool:
    """One JSON object with no field for text, such as a `package.json`, is just a text. So is one
    with comments, such as a `tsconfig.json`."""
    if named.text or _SECOND_OBJECT.search(head):
        return False
    if _COMMENT.search(head):
        return True
    if any(len(s) > _LONG_STRING and _ESCAPE.search(s) for s in _STRING.findall(head)):
        return False  # it holds a text
    return not any(named.is_text(decode(key)) for key in set(_KEY.findall(head)))


def _read(opened: Opened) -> Iterator[JsonChunk | Skipped]:
    kind, state = opened.reader.format, np.zeros(3, np.int64)
    spans_lines = kind != "jsonl"

    def find_ends(block: bytes, newlines: Positions) -> Positions:
        return value_ends(*views(block), kind == "json-array", state) if spans_lines else newlines

    def checked() -> Iterator[bytes]:
        yield from opened.with_line_feeds().blocks()
        if state.any():
            reason = "the JSON is truncated, or a quote or bracket is never closed"
            raise DamagedError(reason, is_at_end=True)

    for run in cut(opened.reader.name, checked(), find_ends, _BLANK):
        yield JsonChunk(run, spans_lines) if isinstance(run, Run) else run


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    with as_text(reader, out) as (_, write):
        edited = ((chunk.run, edits_of(chunk, changes)) for chunk in whole_chunks(reader))
        if reader.format == "json-array":
            new = (e.get(n, data) for run, e in edited for n, (_, _, data) in enumerate(run))
            _write_array(new, write)
            return
        for run, edits in edited:
            write_edited(run, edits, write)


def _keep(reader: Reader, kept: Mask, out: Path) -> None:
    with as_text(reader, out) as (_, write):
        runs = (kept_records(c.run, kept) for c in reader.chunks() if isinstance(c, JsonChunk))
        if reader.format == "json-array":
            _write_array(map(b",".join, runs), write)
            return
        for records in runs:
            write(b"\n".join([*records, b""]))


def _write_array(elements: Iterable[bytes | None], write: Write) -> None:
    before = b"["
    for each in filter(None, elements):
        write(before + each)
        before = b","
    write(b"]\n" if before == b"," else b"[]\n")


def _spliced_json(text: str, old: dict[str, Any], fields: dict[str, Any]) -> str:
    """Leaves every other byte as it was. `old` is the record as it was parsed, and `fields` differ
    from it in strings, or are new."""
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


FORMAT = Format(("jsonl", "json-array", "json-objects"), _tell, _read, _rewrite, _keep)
