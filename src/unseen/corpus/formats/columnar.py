"""Parquet, and Arrow's files and streams."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from unseen.corpus import limits
from unseen.corpus.formats.format import Format, Opened, Reader
from unseen.corpus.records.chunk import Skipped
from unseen.corpus.records.tables import TableChunk, bounded, in_bytes, row_group, table_chunks
from unseen.corpus.rewriting.copies import Changes, Mask, copy_shard
from unseen.corpus.rewriting.tables import (
    changed_table,
    has_remnants,
    may_have_remnants,
    rewrite_tables,
    rows_of,
)

_DAMAGE = pa.ArrowException, OSError, UnicodeDecodeError  # the last from a column's name


def _tell(opened: Opened) -> str | None:
    head = opened.head
    if head.startswith(b"PAR1") and (len(head) < 5 or not head[4:64].isascii() or head[4] < 32):
        return "parquet"
    if head.startswith(b"ARROW1\0"):
        return "arrow"
    return "arrow-stream" if head.startswith(b"\xff\xff\xff\xff") else None


def _read(opened: Opened) -> Iterator[TableChunk | Skipped]:
    reader = opened.reader
    with opened.seekable() as file:
        file.seek(0)
        if reader.format == "parquet":
            yield from _parquet_chunks(reader, file)
            return
        for chunk in _arrow_chunks(reader.name, file, reader.format == "arrow-stream"):
            reader.position = min(file.tell(), reader.shard.size)
            yield chunk


def _parquet_chunks(reader: Reader, source: Any) -> Iterator[TableChunk | Skipped]:
    """Page by page, so a row group need not fit in memory. A damaged one costs only its rows."""
    try:
        parquet = pq.ParquetFile(source, buffer_size=limits.CHUNK_BYTES, pre_buffer=False)
    except _DAMAGE as error:
        reason = f"the Parquet file is truncated or damaged ({error})"
        yield Skipped(reader.name, None, None, reason)
        return
    end, total = 0, parquet.metadata.num_rows
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        row, end = end, end + group.num_rows
        try:
            tables = row_group(parquet, index, limits.CHUNK_BYTES)
            batches = (each for table in tables for each in table.combine_chunks().to_batches())
            for chunk in table_chunks(batches, row):
                row += chunk.rows.num_rows
                reader.position = row * reader.shard.size // max(total, row, 1)
                yield chunk
            if row < end:
                raise pa.ArrowInvalid("they are missing")
        except MemoryError:
            raise
        except _DAMAGE as error:
            reason = f"rows {row} to {end - 1} are damaged ({error})"
            yield Skipped(reader.name, None, row, reason, group.total_byte_size)
    if end < total:
        yield Skipped(reader.name, None, end, "the Parquet file's list of row groups is damaged")


def _arrow_chunks(file: str, source: Any, is_stream: bool) -> Iterator[TableChunk | Skipped]:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    row = 0
    try:
        if is_stream:
            batches = pa.ipc.open_stream(bounded(source), options=options)
        else:
            reader = pa.ipc.open_file(source, options=options)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        for chunk in table_chunks(_validated(batches)):
            row += chunk.rows.num_rows
            yield chunk
    except _DAMAGE as error:
        yield Skipped(file, None, row, f"the Arrow file is truncated or damaged ({error})")


def _validated(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Offsets in an Arrow file are used as they are stored, so bad ones must stop here."""
    for batch in batches:
        _names(pa.struct(batch.schema))
        try:
            batch.validate(full=True)
        except pa.ArrowInvalid as error:
            if "UTF8" not in str(error):
                raise
            # That check stopped at the first bad string. The cheap one makes the cast safe.
            batch.validate()
            in_bytes(pa.Table.from_batches([batch])).validate(full=True)
        yield batch


def _names(kind: pa.DataType) -> list[str]:
    """Arrow decodes a name only when it is asked for, which must not be later, on a worker."""
    fields = [kind.field(n) for n in range(kind.num_fields)]
    return [name for field in fields for name in (field.name, *_names(field.type))]


def _is_affected(reader: Reader, changes: Changes) -> bool:
    """Shards that were split from one data frame each have all of its categories."""
    if changes.new_field:
        return True
    with closing(reader.chunks()) as chunks:
        tables = (chunk.rows for chunk in chunks if isinstance(chunk, TableChunk))
        return any(map(has_remnants, takewhile(may_have_remnants, tables)))


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    change = partial(changed_table, np.array(sorted(changes.rows), np.int64), changes)
    rewrite_tables(reader, out, change, changes.new_field)


def _keep(reader: Reader, kept: Mask, out: Path) -> None:
    if kept.all():
        copy_shard(reader, out)
    else:
        rewrite_tables(reader, out, lambda table, row: rows_of(table, kept[row:]))


FORMAT = Format(("parquet", "arrow", "arrow-stream"), _tell, _read, _rewrite, _keep, _is_affected)
