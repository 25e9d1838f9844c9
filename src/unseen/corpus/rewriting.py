"""Writes a shard again in its own format, compression and encoding, with some rows changed."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from unseen.corpus.chunk import Record, Skipped
from unseen.corpus.columnar import TableChunk
from unseen.corpus.delimited import DelimitedChunk
from unseen.corpus.encoding import as_utf8, decode, encoding_of
from unseen.corpus.json_records import JsonChunk, as_written
from unseen.corpus.reader import ShardReader
from unseen.corpus.streams import HEAD_BYTES, RawFile, compression, peek, read_blocks, zstd
from unseen.errors import UnseenError

Row = dict[str, Any]
Write = Callable[[bytes], object]

_COMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    None: lambda file: file,
    "gzip": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    "zstd": lambda file: zstd.ZstdFile(file, "wb"),
    "bzip2": lambda file: bz2.BZ2File(file, "wb"),
    "xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}


@dataclass(frozen=True)
class Changes:
    rows: Collection[int]
    # Given a row's number, its value and, in formats that are text, its bytes: the top-level
    # fields to set, or None to leave the row out.
    decide: Callable[[int, Row, bytes | None], Row | None]
    new_field: str | None = None  # a string field that tables get as a column


def rewrite(reader: ShardReader, changes: Changes, out: Path) -> None:
    """Rows that do not change keep their bytes. Plain text that is left out makes no file."""
    next(chunks := reader.chunks(), None)  # sets reader.format
    chunks.close()
    is_table = reader.format in ("csv", "tsv", "parquet", "arrow", "arrow-stream")
    if not changes.rows and not (changes.new_field and is_table):
        with reader.shard.open() as file, out.open("wb") as copy:
            shutil.copyfileobj(file, copy, 1 << 20)
        return
    if reader.format == "inspect":
        cause = f"{reader.name} is an Inspect log with matches, and logs are not rewritten"
        raise UnseenError(cause, fix="move it out of the corpus, and scan again")
    with ExitStack() as stack:
        source: BinaryIO = stack.enter_context(reader.shard.open())
        codec = compression(source.read(HEAD_BYTES))
        source.seek(0)
        head, rest = peek(read_blocks(RawFile(source)))
        sink = stack.enter_context(_COMPRESSORS[codec](stack.enter_context(out.open("wb"))))
        if reader.format in ("parquet", "arrow", "arrow-stream"):
            if codec:  # these formats need to seek
                source = stack.enter_context(tempfile.TemporaryFile())
                source.write(head)
                source.writelines(rest)
            source.seek(0)
            try:
                _rewrite_columns(reader.format, source, changes, sink)
            except pa.ArrowException as error:
                raise UnseenError(f"cannot rewrite {reader.name}: {error}") from None
            return
        write, blocks = _encoded(head, sink.write), as_utf8(head, rest)
        if reader.format != "text":
            _rewrite_records(reader, changes, peek(blocks)[0], write)
            return
        data = b"".join(blocks)
        fields = changes.decide(0, {"text": decode(data)}, data)
        write(fields["text"].encode() if fields and "text" in fields else data if fields else b"")
    if fields is None:
        out.unlink()


def _encoded(head: bytes, write: Write) -> Write:
    """Takes UTF-8, and writes the encoding that `head` is in."""
    mark, encoding = encoding_of(head)
    write(mark)
    if encoding == "utf-8":
        return write
    decoder = codecs.getincrementaldecoder("utf-8")()
    return lambda data: write(decoder.decode(data).encode(encoding))


def _rewrite_records(reader: ShardReader, changes: Changes, head: bytes, write: Write) -> None:
    in_array, is_first = reader.format == "json-array", True
    for chunk in reader.chunks():
        if isinstance(chunk, Skipped):
            cause = f"cannot rewrite {chunk.place}: {chunk.reason}"
            raise UnseenError(cause, fix="repair or remove the file, and scan again")
        assert isinstance(chunk, JsonChunk | DelimitedChunk)
        run, written = chunk.run, 0
        if isinstance(chunk, DelimitedChunk) and changes.new_field in chunk.dialect.names:
            changes = replace(changes, new_field=None)  # tagged before
        if is_first and isinstance(chunk, DelimitedChunk):
            write(_header(head, chunk, changes.new_field))
            is_first = False
        for n, (row, _, data) in enumerate(run):
            new = _new_record(chunk, n, data, changes) if row in changes.rows else data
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


def _header(head: bytes, chunk: DelimitedChunk, new_field: str | None) -> bytes:
    lines = head.split(b"\n")[: chunk.dialect.lines_before_data]
    if lines and new_field:
        lines[-1] = _with_cell(lines[-1], chunk, new_field)
    return b"".join(line + b"\n" for line in lines)


def _cells(cells: list[str], chunk: DelimitedChunk) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=chunk.dialect.delimiter).writerow(cells)
    return text.getvalue().removesuffix("\r\n").encode()


def _with_cell(data: bytes, chunk: DelimitedChunk, cell: str) -> bytes:
    ending = b"\r" if data.endswith(b"\r") else b""
    return data.removesuffix(ending) + _cells(["", cell], chunk) + ending


def _new_record(
    chunk: JsonChunk | DelimitedChunk, n: int, data: bytes, changes: Changes
) -> bytes | None:
    run, own = chunk.run, slice(n, n + 1)
    one = replace(run, starts=run.starts[own], ends=run.ends[own], lines=run.lines[own])
    record = next(replace(chunk, run=replace(one, first_row=run.first_row + n)).records())
    if isinstance(record, Skipped):  # Arrow, which the scan used, passes over a stray line end
        raise UnseenError(f"cannot rewrite {record.place}: {record.reason}", fix="repair the row")
    fields = changes.decide(record.row, record.value, data)
    if fields is None:
        return None
    ending = b"\r" if data.endswith(b"\r") else b""
    if isinstance(chunk, DelimitedChunk):
        value = dict.fromkeys(chunk.dialect.names, "") | record.value | fields
        return _cells(list(value.values()), chunk) + ending
    original = as_written(data)
    is_bare = not isinstance(original, dict) and fields.keys() == {"text"}
    value = (
        fields["text"]
        if is_bare
        else (original if isinstance(original, dict) else record.value) | fields
    )
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace") + ending


def _rewrite_columns(kind: str, source: Any, changes: Changes, sink: Any) -> None:
    tables: Iterator[pa.Table]
    if kind == "parquet":
        file = pq.ParquetFile(source)
        schema, groups = file.schema_arrow, range(file.num_row_groups)
        tables = (file.read_row_group(group, use_threads=False) for group in groups)
    elif kind == "arrow":
        file = pa.ipc.open_file(source)
        schema, batches = file.schema, map(file.get_batch, range(file.num_record_batches))
        tables = (pa.Table.from_batches([batch]) for batch in batches)
    else:
        file = pa.ipc.open_stream(source)
        schema, tables = file.schema, (pa.Table.from_batches([batch]) for batch in file)
    is_added = changes.new_field is not None and changes.new_field not in schema.names
    if is_added:
        schema = schema.append(pa.field(changes.new_field, pa.string()))
    if kind == "parquet":
        codec = file.metadata.row_group(0).column(0).compression if groups else "SNAPPY"
        writer = pq.ParquetWriter(sink, schema, compression=codec.replace("UNCOMPRESSED", "NONE"))
    else:
        writer = (pa.ipc.new_file if kind == "arrow" else pa.ipc.new_stream)(sink, schema)
    rows, first = np.array(sorted(changes.rows), np.int64), 0
    with writer:
        for table in tables:
            if is_added:
                table = table.append_column(schema[-1], pa.nulls(len(table), pa.string()))
            own = rows[slice(*np.searchsorted(rows, [first, first + len(table)]))].tolist()
            changed = _changed_table(table, first, own, changes)
            if len(changed):
                writer.write_table(changed)
            first += len(table)


def _changed_table(table: pa.Table, first: int, rows: list[int], changes: Changes) -> pa.Table:
    parts, kept_from = [], 0
    for row in rows:
        one = table.slice(row - first, 1)
        parts.append(table.slice(kept_from, row - first - kept_from))
        kept_from = row - first + 1
        record = next(TableChunk(one, row).records())
        assert isinstance(record, Record)
        if (fields := changes.decide(row, record.value, None)) is not None:
            for name, value in fields.items():
                field = one.schema.field(name)
                one = one.set_column(
                    one.schema.names.index(name), field, pa.array([value], field.type)
                )
            parts.append(one)
    return pa.concat_tables([*parts, table.slice(kept_from)]).combine_chunks() if rows else table
