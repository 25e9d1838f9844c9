"""Writes a shard again in its own format, compression and encoding, with rows changed or gone."""

import bz2
import codecs
import gzip
import lzma
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from unseen.corpus.fields.choosing import TITLE, UNPARSED
from unseen.corpus.formats.columnar import TableChunk, table_chunks
from unseen.corpus.formats.delimited import DelimitedChunk
from unseen.corpus.formats.json_records import JsonChunk
from unseen.corpus.formats.plain import LineChunk
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Record, Skipped, Unparsed
from unseen.corpus.rewriting.remnants import has_remnants, may_have_remnants
from unseen.corpus.rewriting.splicing import spliced_json, spliced_row
from unseen.corpus.rewriting.tables import Mask, rewrite_tables, rows_of, with_cells
from unseen.corpus.storage.encoding import (
    as_utf8,
    decode,
    encoded_like,
    encoding_of,
    with_line_feeds,
)
from unseen.corpus.storage.streams import HEAD_BYTES, RawFile, compression, peek, read_blocks, zstd
from unseen.errors import UnseenError

Row = dict[str, Any]
Write = Callable[[bytes], object]

_DELIMITED = ("csv", "tsv", "tsv-unquoted")
_COLUMNAR = ("parquet", "arrow", "arrow-stream")
COMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    None: lambda file: file,
    "gzip": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    "zstd": lambda file: zstd.ZstdFile(file, "wb"),
    "bzip2": lambda file: bz2.BZ2File(file, "wb"),
    "xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}


@dataclass(frozen=True)
class Changes:
    rows: Collection[int]
    # Given a row's number, its value, its bytes in formats that are text, and whether it is a
    # whole plain text: the top-level fields to set, or None to leave the row out.
    decide: Callable[[int, Row, bytes | None, bool], Row | None]
    new_field: str | None = None  # a string field that tables get as a column
    has_unread: bool = False  # what cannot be read is then left out, so the shard is not copied


def rewrite(reader: ShardReader, changes: Changes, out: Path) -> None:
    """Rows that do not change keep their bytes. Plain text that is left out makes no file."""
    kind = format_of(reader)
    gains_column = changes.new_field and kind in (*_DELIMITED, *_COLUMNAR)
    if not (changes.rows or changes.has_unread or gains_column or _has_remnants(reader)):
        _copy(reader, out)
    elif kind == "inspect":
        cause = f"{reader.name} is an Inspect log with matches, and logs are not rewritten"
        raise UnseenError(cause, fix="move it out of the corpus, and scan again")
    elif kind in _COLUMNAR:
        change = partial(_changed_table, np.array(sorted(changes.rows), np.int64), changes)
        with _as_columns(reader, out) as (source, sink):
            rewrite_tables(kind, source, sink, change, changes.new_field)
    elif kind != "text":
        with as_text(reader, out) as (blocks, write):
            _rewrite_records(reader, changes, _head(reader, blocks), write)
    else:
        with as_text(reader, out) as (blocks, write):
            data = b"".join(blocks)
            if fields := changes.decide(0, {"text": decode(data)}, data, True):
                write(encoded_like(data, fields["text"].encode()) if "text" in fields else data)
        if fields is None:
            out.unlink()


def keep_rows(reader: ShardReader, kept: Mask, out: Path) -> None:
    """Writes these rows alone and parses none, so the others may be broken or cut off.

    Plain text that is left out makes no file, nor does a shard with no rows.
    """
    kind = format_of(reader)
    if not len(kept) or (kind in ("text", "inspect") and not kept.any()):
        return
    if kind == "inspect":
        cause = f"{reader.name} is an Inspect log, and logs are not rewritten"
        raise UnseenError(cause, fix="move it out of the corpus")
    if kind == "text" or (kind in _COLUMNAR and kept.all()):
        _copy(reader, out)
    elif kind in _COLUMNAR:
        with _as_columns(reader, out) as (source, sink):
            rewrite_tables(kind, source, sink, lambda table, row: rows_of(table, kept[row:]))
    else:
        with as_text(reader, out) as (blocks, write):
            _keep_records(reader, kept, _head(reader, blocks), write)


def format_of(reader: ShardReader) -> str:
    if reader.format is None:
        with closing(reader.chunks()) as chunks:
            next(chunks, None)
    return reader.format or ""


def _has_remnants(reader: ShardReader) -> bool:
    """Shards that were split from one data frame each have all of its categories."""
    if reader.format not in _COLUMNAR:
        return False
    with closing(reader.chunks()) as chunks:
        tables = (chunk.rows for chunk in chunks if isinstance(chunk, TableChunk))
        return any(map(has_remnants, takewhile(may_have_remnants, tables)))


def _copy(reader: ShardReader, out: Path) -> None:
    with reader.shard.open() as file, out.open("wb") as copy:
        shutil.copyfileobj(file, copy, 1 << 20)


@contextmanager
def opened(reader: ShardReader, out: Path) -> Iterator[tuple[BinaryIO, str | None, BinaryIO]]:
    """The shard as it is stored, its compression, and a file that compresses in the same way."""
    with reader.shard.open() as source, out.open("wb") as file:
        codec = compression(source.read(HEAD_BYTES))
        source.seek(0)
        with COMPRESSORS[codec](file) as sink:
            yield source, codec, sink


@contextmanager
def _as_columns(reader: ShardReader, out: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    with opened(reader, out) as (source, codec, sink), ExitStack() as stack:
        if codec:  # these formats need to seek
            blocks = read_blocks(RawFile(source))
            source = stack.enter_context(tempfile.TemporaryFile())
            source.writelines(blocks)
            source.seek(0)
        try:
            yield source, sink
        except pa.ArrowException as error:
            raise UnseenError(f"cannot rewrite {reader.name}: {error}") from None


@contextmanager
def as_text(reader: ShardReader, out: Path) -> Iterator[tuple[Iterator[bytes], Write]]:
    """Both sides in UTF-8."""
    with opened(reader, out) as (source, _, sink):
        head, rest = peek(read_blocks(RawFile(source)))
        yield as_utf8(head, rest), _encoded(head, sink.write)


def _head(reader: ShardReader, blocks: Iterator[bytes]) -> bytes:
    return with_line_feeds(*peek(blocks), is_table=reader.format in _DELIMITED)[0]


def _encoded(head: bytes, write: Write) -> Write:
    """Takes UTF-8, and writes the encoding that `head` is in."""
    mark, encoding = encoding_of(head)
    write(mark)
    if encoding == "utf-8":
        return write
    decoder = codecs.getincrementaldecoder("utf-8")()
    return lambda data: write(decoder.decode(data).encode(encoding))


def _keep_records(reader: ShardReader, kept: Mask, head: bytes, write: Write) -> None:
    in_array, is_first = reader.format == "json-array", True
    for chunk in reader.chunks():
        if not isinstance(chunk, JsonChunk | DelimitedChunk):
            continue
        if is_first and isinstance(chunk, DelimitedChunk):
            write(_header(head, chunk, None))
            is_first = False
        run = chunk.run
        own = np.flatnonzero(kept[run.first_row : run.first_row + len(run.starts)])
        bounds = zip(run.starts[own].tolist(), run.ends[own].tolist(), strict=True)
        records = [run.data[start:end] for start, end in bounds]
        if not in_array:
            write(b"\n".join([*records, b""]))
        elif records:
            write((b"[" if is_first else b",") + b",".join(records))
            is_first = False
    if in_array:
        write(b"[]\n" if is_first else b"]\n")


def _rewrite_records(reader: ShardReader, changes: Changes, head: bytes, write: Write) -> None:
    in_array, is_first = reader.format == "json-array", True
    for chunk in reader.chunks():
        if isinstance(chunk, Skipped):
            cause = f"cannot rewrite {chunk.place}: {chunk.reason}"
            raise UnseenError(cause, fix="repair or remove the file, and scan again")
        if not isinstance(chunk, JsonChunk | DelimitedChunk | LineChunk):
            raise UnseenError(f"cannot rewrite {reader.name}: {reader.format} has no writer")
        run, written = chunk.run, 0
        if isinstance(chunk, DelimitedChunk) and changes.new_field in chunk.dialect.names:
            changes = replace(changes, new_field=None)  # tagged before
        if is_first and isinstance(chunk, DelimitedChunk):
            has_title = not (chunk.dialect.title and 0 in changes.rows and not changes.new_field)
            write(_header(head, chunk, changes.new_field, has_title))
            is_first = False
        for n, (row, _, data) in enumerate(run):
            new = _new_record(chunk, n, data, changes) if row in changes.rows else data
            if new is not None and new is not data:
                new = encoded_like(data, new)
            if row not in changes.rows and changes.new_field and isinstance(chunk, DelimitedChunk):
                new = _with_cell(data, chunk, "")
            if in_array:
                if new is not None:
                    write((b"[" if is_first else b",") + new)
                    is_first = False
            elif new is not data:
                write(run.data[written : run.starts[n]] + (new or b""))
                written = run.ends[n] + (new is None)  # a row's line end goes with it
        if not in_array:
            write(run.data[written : len(run.data) - run.is_cut_off])
    if in_array:
        write(b"[]\n" if is_first else b"]\n")


def _header(
    head: bytes, chunk: DelimitedChunk, new_field: str | None, has_title: bool = True
) -> bytes:
    """A title is read with the first row, and goes if that row has a match."""
    lines = head.split(b"\n")[: chunk.dialect.lines_before_data][0 if has_title else -1 :]
    if lines and new_field:
        lines[-1] = _with_cell(lines[-1], chunk, new_field)
    return b"".join(line + b"\n" for line in lines)


def _with_cell(data: bytes, chunk: DelimitedChunk, cell: str) -> bytes:
    row = spliced_row(data.decode("latin1"), chunk.dialect, {"": cell})
    return row.encode("latin1")


def _new_record(
    chunk: JsonChunk | DelimitedChunk | LineChunk, n: int, data: bytes, changes: Changes
) -> bytes | None:
    run, own = chunk.run, slice(n, n + 1)
    one = replace(run, starts=run.starts[own], ends=run.ends[own], lines=run.lines[own])
    record = next(replace(chunk, run=replace(one, first_row=run.first_row + n)).records())
    if isinstance(record, Skipped):
        value = {UNPARSED: record.text if isinstance(record, Unparsed) else ""}
        return None if changes.decide(run.first_row + n, value, data, False) is None else data
    if (fields := changes.decide(record.row, record.value, data, False)) is None:
        return None
    if isinstance(chunk, LineChunk):
        ending = b"\r" * data.endswith(b"\r")
        return fields["text"].replace("\n", " ").encode() + ending if "text" in fields else data
    if isinstance(chunk, DelimitedChunk):
        fields.pop(TITLE, None)
        return spliced_row(decode(data), chunk.dialect, fields).encode()
    return spliced_json(decode(data), record.value, fields).encode("utf-8", "backslashreplace")


def _changed_table(
    rows: NDArray[np.int64], changes: Changes, table: pa.Table, first: int
) -> pa.Table:
    own = rows[slice(*np.searchsorted(rows, [first, first + len(table)]))] - first
    if not len(own):
        return table
    kept, edits = np.ones(len(table), np.bool_), dict[int, Row]()
    kept[own] = False
    chunks = table_chunks(rows_of(table, ~kept).to_batches())
    records = (record for chunk in chunks for record in chunk.records())
    for n, record in zip(own.tolist(), records, strict=True):
        assert isinstance(record, Record)
        if (fields := changes.decide(first + n, record.value, None, False)) is not None:
            kept[n], edits[n] = True, fields
    return rows_of(with_cells(table, edits), kept)
