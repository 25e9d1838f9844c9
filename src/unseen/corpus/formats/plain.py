"""Plain text: one document, in overlapping sections if it is long, or a document on each line."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from unseen.corpus.formats.format import Format, Opened, Reader
from unseen.corpus.records.chunk import Chunk, Record, Skipped
from unseen.corpus.records.runs import Run, RunChunk, cut
from unseen.corpus.rewriting.copies import (
    Changes,
    Row,
    as_text,
    edits_of,
    whole_chunks,
    write_edited,
)
from unseen.corpus.storage.encoding import (
    OTHER_ENCODING,
    decode,
    encoded_like,
    is_garbled,
    string_array,
)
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


def _sections(file: str, blocks: Iterator[bytes]) -> Iterator[Section | Skipped]:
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
class LineChunk(RunChunk):
    def records(self) -> Iterator[Record | Skipped]:
        for row, line, data in self.run:
            if is_garbled(data):
                yield Skipped(self.run.file, line, row, OTHER_ENCODING, len(data))
            else:
                yield Record(row, line, {"text": decode(data).removesuffix("\r")})

    def spliced(self, data: bytes, value: Row, fields: Row) -> bytes:
        ending = b"\r" * data.endswith(b"\r")
        return fields["text"].replace("\n", " ").encode() + ending if "text" in fields else data


def _boundary(data: bytes, at: int) -> int:
    """The nearest place at or before `at` that splits no word, or failing that no character."""
    space = max(data.rfind(byte, max(at - 200, 0), at) for byte in (b" ", b"\n"))
    if space >= 0:
        return space + 1
    starts = (i for i in range(at, max(at - 4, -1), -1) if data[i] & 0xC0 != 0x80)
    return next(starts, at)


def _tell(opened: Opened) -> str:
    return "lines" if opened.reader.corpus and opened.reader.corpus.by_line else "text"


def _read(opened: Opened) -> Iterator[Chunk | Skipped]:
    if opened.reader.format == "text":
        return _sections(opened.reader.name, opened.blocks())
    blocks = opened.with_line_feeds().blocks()
    runs = cut(opened.reader.name, blocks, lambda block, newlines: newlines, b" \t\r\n\x1a")
    return (LineChunk(run) if isinstance(run, Run) else run for run in runs)


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    with as_text(reader, out) as (blocks, write):
        if reader.format == "lines":
            for chunk in whole_chunks(reader):
                write_edited(chunk.run, edits_of(chunk, changes), write)
            return
        data = b"".join(blocks)
        if fields := changes.decide(0, {"text": decode(data)}, data, True):
            write(encoded_like(data, fields["text"].encode()) if "text" in fields else data)
    if fields is None:
        out.unlink()


FORMAT = Format(("text", "lines"), _tell, _read, _rewrite)
