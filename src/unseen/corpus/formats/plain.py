"""Plain text: one document, in overlapping sections if it is long, or a document on each line."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.records.runs import Run, cut
from unseen.corpus.storage.encoding import OTHER_ENCODING, decode, is_garbled, string_array
from unseen.corpus.storage.streams import DamagedError

# An item up to this long lies whole in some section. Longer overlaps are scanned twice for nothing.
OVERLAP_BYTES = 1 << 15


@dataclass(frozen=True)
class Section:
    text: pa.LargeStringArray  # one string
    offset: int  # in the document, in code points
    repeated_bytes: int  # at its start, shared with the section before
    first_row: int = 0
    lines: None = None

    def table(self) -> pa.Table:
        return pa.table({"text": self.text})

    def records(self) -> Iterator[Record | Skipped]:
        yield Record(0, None, {"text": self.text[0].as_py()})


def sections(file: str, blocks: Iterator[bytes]) -> Iterator[Section | Skipped]:
    overlap, unread, offset = b"", b"", 0
    damage = None
    try:
        for block in blocks:
            if not damage and is_garbled(block):
                damage = Skipped(file, None, 0, OTHER_ENCODING, len(block))
            if unread:  # held back until now, so that a short file is never cut
                data = overlap + unread
                end = _boundary(data, len(data) - 1)
                yield Section(string_array(data[:end]), offset, len(overlap))
                start = _boundary(data, max(end - OVERLAP_BYTES, 0))
                offset += pc.utf8_length(string_array(data[:start]))[0].as_py()
                overlap, block = data[start:end], data[end:] + block
            unread = block
    except DamagedError as error:
        damage = Skipped(file, None, 0, f"{error}; the text after the damage was not read")
    if unread:
        yield Section(string_array(overlap + unread), offset, len(overlap))
    if damage:
        yield damage


@dataclass(frozen=True)
class LineChunk:
    run: Run
    lines: None = None

    @property
    def first_row(self) -> int:
        return self.run.first_row

    def table(self) -> None:
        return None

    def records(self) -> Iterator[Record | Skipped]:
        for row, line, data in self.run:
            if is_garbled(data):
                yield Skipped(self.run.file, line, row, OTHER_ENCODING, len(data))
            else:
                yield Record(row, line, {"text": decode(data).removesuffix("\r")})


def text_lines(file: str, blocks: Iterator[bytes]) -> Iterator[LineChunk | Skipped]:
    for run in cut(file, blocks, lambda block, newlines: newlines, b" \t\r\n\x1a"):
        yield LineChunk(run) if isinstance(run, Run) else run


def _boundary(data: bytes, at: int) -> int:
    """The nearest place at or before `at` that splits no word, or failing that no character."""
    space = max(data.rfind(byte, max(at - 200, 0), at) for byte in (b" ", b"\n"))
    if space >= 0:
        return space + 1
    starts = (i for i in range(at, max(at - 4, -1), -1) if data[i] & 0xC0 != 0x80)
    return next(starts, at)
