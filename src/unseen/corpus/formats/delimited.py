"""CSV and TSV, as spreadsheets and scripts write them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from unseen.corpus.fields.choosing import TITLE
from unseen.corpus.formats.format import Format, Opened, Reader
from unseen.corpus.records.chunk import Record, Skipped, broken
from unseen.corpus.records.ends import Positions, positions
from unseen.corpus.records.headers import DELIMITERS, Dialect, find_dialect, row_reader
from unseen.corpus.records.runs import EndFinder, Run, RunChunk, cut
from unseen.corpus.rewriting.copies import (
    Changes,
    Mask,
    Row,
    as_text,
    edits_of,
    kept_records,
    whole_chunks,
    write_edited,
)
from unseen.corpus.storage.encoding import OTHER_ENCODING, decode, is_garbled, with_line_feeds
from unseen.corpus.storage.streams import HEAD_BYTES, DamagedError, peek

_TITLE_WORDS = 8  # a shorter line above the header of a CSV only names the table


def _tell(opened: Opened) -> str | None:
    return {".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}.get(opened.extension)


def dialect_of(reader: Reader, head: bytes) -> Dialect:
    order = "\t" * (reader.format != "csv") + DELIMITERS
    dialect = with_quoting(find_dialect(decode(head[:HEAD_BYTES]), reader.is_known, order), head)
    if not reader.corpus:
        return dialect
    above = head.split(b"\n", dialect.lines_before_data)[: dialect.lines_before_data][:-1]
    if any(len(line.split()) >= _TITLE_WORDS for line in above):
        dialect = replace(dialect, title=decode(b"\n".join(above)))
    if reader.scanned_as == "tsv":
        return replace(dialect, is_quoted=True)
    if not dialect.is_quoted:
        reader.format = "tsv-unquoted"
    return dialect


def with_quoting(dialect: Dialect, head: bytes) -> Dialect:
    """A TSV has no quoting if each line is a whole row, and its quotes make no sense as quoting."""
    if dialect.delimiter != "\t" or b'"' not in head:
        return dialect
    lines = head[:HEAD_BYTES].split(b"\n")[dialect.lines_before_data :]
    lines = [line for line in lines[: -1 if len(head) >= HEAD_BYTES else None] if line.strip()]
    if not _are_whole_rows(lines, dialect):
        return dialect
    try:
        rows = list(csv.reader(map(decode, lines), delimiter="\t", strict=True))
    except csv.Error:
        rows = []
    return replace(dialect, is_quoted=len(rows) == len(lines))


def _are_whole_rows(lines: list[bytes], dialect: Dialect) -> bool:
    """A line that opens with a tab is more likely indented code, inside a cell."""
    tabs = len(dialect.names) - 1
    return tabs > 0 and all(line.count(b"\t") == tabs and line[:1] != b"\t" for line in lines)


class _RowEnds:
    """Finds the line ends that are outside quotes. Only a quote that starts a cell opens one."""

    def __init__(self, delimiter: str) -> None:
        self._starts_cell = [ord(delimiter), ord("\n")]
        self._context = b"\n"  # bytes that put the next block in the state this one ended in

    def __call__(self, block: bytes, newlines: Positions) -> Positions:
        data = self._context + block
        quotes = positions(data, ord('"'))
        before = np.frombuffer(data, np.uint8)[quotes - 1]
        opens = np.isin(before, self._starts_cell)
        if not (opens | (before == ord('"')))[::2].all():
            quotes = self._without_literal(quotes, opens)
        ends = newlines[np.searchsorted(quotes, newlines + len(self._context)) % 2 == 0]
        if len(quotes) % 2:
            self._context = b'\n"'
        elif len(quotes) and quotes[-1] == len(data) - 1:
            self._context = b'\n""'
        else:
            self._context = data[-1:].replace(b'"', b"x")
        return ends

    @staticmethod
    def _without_literal(quotes: Positions, opens: np.ndarray) -> Positions:
        kept: list[int] = []
        for at, starts_cell in zip(quotes.tolist(), opens.tolist(), strict=True):
            if len(kept) % 2 or starts_cell or (kept and kept[-1] == at - 1):
                kept.append(at)
        return np.array(kept, np.int64)

    def check_closed(self) -> None:
        if self._context == b'\n"':
            raise DamagedError("a quote is never closed, or the file is truncated", is_at_end=True)


@dataclass(frozen=True)
class DelimitedChunk(RunChunk):
    dialect: Dialect

    def table(self) -> pa.Table | None:
        names, data = self.dialect.names, self.run.data
        # With no names, Arrow would take the first row for them.
        if not names or not self.dialect.is_quoted or self._may_hold_stray_quotes():
            return None
        if (self.dialect.title and not self.first_row) or b"\0" in data:
            return None
        if self.dialect.delimiter == " ":  # Arrow cannot take a run of blanks for one delimiter
            return None
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(data),
                pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                pa.csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values=True),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowException:
            return None
        return table if table.num_rows == len(self.run.starts) else None

    def _may_hold_stray_quotes(self) -> bool:
        has_long_rows = self.run.data.count(b"\n") > len(self.run.starts)
        return has_long_rows and any(self._is_in_doubt(data) for _, _, data in self.run)

    def _is_in_doubt(self, data: bytes) -> bool:
        if self.dialect.delimiter != "\t" or b"\n" not in data:
            return False
        try:
            list(csv.reader([decode(data)], delimiter="\t", strict=True))
        except csv.Error:  # the closing quote is in the middle of a cell
            return True
        return _are_whole_rows(data.split(b"\n"), self.dialect)

    def records(self) -> Iterator[Record | Skipped]:
        for row, line, data in self.run:
            try:
                value = dict(zip(self.dialect.names, self._cells(data), strict=False))
                title = {TITLE: self.dialect.title} if self.dialect.title and not row else {}
                yield Record(row, line, value | title)
            except ValueError as error:
                yield broken(self.run.file, line, row, str(error), data)

    def _cells(self, data: bytes) -> list[str]:
        width, text = len(self.dialect.names), decode(data)
        if is_garbled(data):
            raise ValueError(OTHER_ENCODING)
        if self._is_in_doubt(data):
            lines = text.count("\n") + 1
            raise ValueError(f'these {lines} lines may be one quoted row, or rows with a stray "')
        try:
            quoted = row_reader(text, self.dialect.delimiter)
            cells = next(quoted) if self.dialect.is_quoted else text.removesuffix("\r").split("\t")
        except csv.Error:
            raise ValueError("a carriage return in a cell that is not quoted") from None
        if any(cell.strip() for cell in cells[width:]):
            raise ValueError(f"{len(cells)} cells where the header has {width}: quote the text")
        if self.run.is_cut_off and len(cells) < width:
            raise ValueError("the file is truncated: its last row is incomplete")
        return cells

    def spliced(self, data: bytes, value: Row, fields: Row) -> bytes:
        fields.pop(TITLE, None)
        return _spliced_row(decode(data), self.dialect, fields).encode()


def _read(opened: Opened) -> Iterator[DelimitedChunk | Skipped]:
    opened = opened.with_line_feeds(is_table=True)
    dialect, blocks = opened.reader.dialect(opened.head), opened.blocks()
    ends = _RowEnds(dialect.delimiter)

    def data() -> Iterator[bytes]:
        left = dialect.lines_before_data
        for block in blocks:
            parts = block.split(b"\n", left)
            left -= len(parts) - 1
            if not left:
                yield from chain([parts[-1]], blocks)
        ends.check_closed()

    blank = b" \t\r\n\x1a" + dialect.delimiter.encode()
    find_ends: EndFinder = ends if dialect.is_quoted else lambda block, newlines: newlines
    for run in cut(opened.reader.name, data(), find_ends, blank, dialect.lines_before_data + 1):
        yield DelimitedChunk(run, dialect) if isinstance(run, Run) else run


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    with as_text(reader, out) as (blocks, write):
        for number, chunk in enumerate(whole_chunks(reader)):
            dialect = chunk.dialect
            # A file that was tagged before has the column.
            column = None if changes.new_field in dialect.names else changes.new_field
            if not number:
                has_title = not (dialect.title and 0 in changes.rows and not column)
                write(_header(blocks, dialect, column, has_title))
            edits = edits_of(chunk, changes)
            for n, (_, _, data) in enumerate(chunk.run) if column else ():
                if n not in edits:
                    edits[n] = _with_cell(data, dialect, "")
            write_edited(chunk.run, edits, write)


def _keep(reader: Reader, kept: Mask, out: Path) -> None:
    with as_text(reader, out) as (blocks, write):
        for number, chunk in enumerate(c for c in reader.chunks() if isinstance(c, DelimitedChunk)):
            if not number:
                write(_header(blocks, chunk.dialect))
            write(b"\n".join([*kept_records(chunk.run, kept), b""]))


def _header(
    blocks: Iterator[bytes], dialect: Dialect, column: str | None = None, has_title: bool = True
) -> bytes:
    """A title is read with the first row, and goes if that row has a match."""
    head, _ = with_line_feeds(*peek(blocks), is_table=True)
    lines = head.split(b"\n")[: dialect.lines_before_data][0 if has_title else -1 :]
    if lines and column:
        lines[-1] = _with_cell(lines[-1], dialect, column)
    return b"".join(line + b"\n" for line in lines)


def _with_cell(data: bytes, dialect: Dialect, cell: str) -> bytes:
    return _spliced_row(data.decode("latin1"), dialect, {"": cell}).encode("latin1")


def _spliced_row(text: str, dialect: Dialect, fields: dict[str, str]) -> str:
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


def _gains_column(reader: Reader, changes: Changes) -> bool:
    return bool(changes.new_field)


FORMAT = Format(("csv", "tsv", "tsv-unquoted"), _tell, _read, _rewrite, _keep, _gains_column)
