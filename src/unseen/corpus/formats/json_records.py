"""JSON Lines, JSON arrays, and objects that span lines."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.json

from unseen.corpus import limits
from unseen.corpus.records.chunk import Record, Skipped, broken
from unseen.corpus.records.ends import Positions, suits_arrow, value_ends, views
from unseen.corpus.records.runs import Run, cut
from unseen.corpus.storage.encoding import OTHER_ENCODING, decode, is_garbled, without_surrogates
from unseen.corpus.storage.streams import DamagedError

_BLANK = b" \t\r\n\x1a\x1e"  # with DOS's end-of-file mark and the JSON sequence separator


@dataclass(frozen=True)
class JsonChunk:
    run: Run
    spans_lines: bool

    @property
    def first_row(self) -> int:
        return self.run.first_row

    @property
    def lines(self) -> Positions:
        return self.run.lines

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


def line_chunks(file: str, blocks: Iterator[bytes]) -> Iterator[JsonChunk | Skipped]:
    for run in cut(file, blocks, lambda block, newlines: newlines, _BLANK):
        yield JsonChunk(run, spans_lines=False) if isinstance(run, Run) else run


def value_chunks(
    file: str, blocks: Iterator[bytes], in_array: bool
) -> Iterator[JsonChunk | Skipped]:
    state = np.zeros(3, np.int64)

    def find_ends(block: bytes, newlines: Positions) -> Positions:
        return value_ends(*views(block), in_array, state)

    def checked() -> Iterator[bytes]:
        yield from blocks
        if state.any():
            reason = "the JSON is truncated, or a quote or bracket is never closed"
            raise DamagedError(reason, is_at_end=True)

    for run in cut(file, checked(), find_ends, _BLANK):
        yield JsonChunk(run, spans_lines=True) if isinstance(run, Run) else run
