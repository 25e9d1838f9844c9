"""Parquet and Arrow, in files or in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from unseen.corpus import limits
from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.storage.encoding import decode, is_garbled

# Parquet's sizes are after dictionary encoding, so they can understate a batch without bound. It is
# read this many rows at a time, and those are gathered by their real size.
_MAX_BATCH_ROWS = 128
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_DAMAGE = pa.ArrowException, OSError, UnicodeDecodeError  # the last from a column's name


@dataclass(frozen=True)
class TableChunk:
    rows: pa.Table
    first_row: int
    lines: None = None

    def table(self) -> pa.Table | None:
        try:
            self.rows.validate(full=True)
        except pa.ArrowInvalid:
            return None
        return self.rows

    def records(self) -> Iterator[Record | Skipped]:
        # By way of bytes, because a column that claims to be UTF-8 may not be.
        schema = pa.schema([field.with_type(_as_bytes(field.type)) for field in self.rows.schema])
        table = self.rows.cast(schema)
        columns = dict(zip(table.column_names, map(python_values, table.columns), strict=True))
        for n in range(len(self.rows)):
            value = {name: _decoded(values[n]) for name, values in columns.items()}
            yield Record(self.first_row + n, None, value)


def python_values(column: pa.ChunkedArray) -> list:
    """A value that Python cannot hold, such as a date past the year 9999, is as Arrow prints it."""
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):
        if len(column) > 1:
            return [python_values(column[n : n + 1])[0] for n in range(len(column))]
        return [" ".join(column.combine_chunks().to_string(window=1000)[1:-1].split())]


def _as_bytes(kind: pa.DataType) -> pa.DataType:
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return pa.large_binary()
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_as_bytes(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_as_bytes(field.type)) for field in kind])
    return kind


def _decoded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _decoded(each) for key, each in value.items()}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # a map
            return {str(key): _decoded(each) for key, each in value}
        return [_decoded(each) for each in value]
    return decode(value) if isinstance(value, bytes) and not is_garbled(value) else value


def table_chunks(batches: Iterable[pa.RecordBatch], first_row: int = 0) -> Iterator[TableChunk]:
    """Slices large batches to about the size of a chunk, without copying."""
    for batch in batches:
        for part in _slices(batch):
            yield TableChunk(pa.Table.from_batches([part]), first_row)
            first_row += part.num_rows


def _slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    # Dictionaries and views keep their whole buffers when sliced, so sizes are split, not measured.
    step = max(1, batch.num_rows * limits.CHUNK_BYTES // max(_unpacked_size(batch), 1))
    if step * 1.5 > batch.num_rows:
        step = max(batch.num_rows, 1)
    for start in range(0, batch.num_rows, step):
        yield batch.slice(start, step)


def _unpacked_size(batch: pa.RecordBatch) -> int:
    """With each use of a dictionary's text counted."""
    size = batch.nbytes
    for column in batch.columns:
        if pa.types.is_dictionary(column.type) and column.type.value_type in _TEXT_TYPES:
            size += pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return size


def row_group(parquet: pq.ParquetFile, index: int, size: int) -> Iterator[pa.Table]:
    """In tables of about `size` bytes."""
    group = parquet.metadata.row_group(index)
    rows = min(max(group.num_rows * size // max(group.total_byte_size, 1), 1), _MAX_BATCH_ROWS)
    held, room = [], size
    for batch in parquet.iter_batches(rows, row_groups=[index], use_threads=False):
        held.append(batch)
        if (room := room - _unpacked_size(batch)) <= 0:
            yield pa.Table.from_batches(held)
            held, room = [], size
    if held:
        yield pa.Table.from_batches(held)


def parquet_chunks(
    file: str, source: Any, advance: Callable[[float], None]
) -> Iterator[TableChunk | Skipped]:
    """Page by page, so a row group need not fit in memory. A damaged one costs only its rows."""
    try:
        parquet = pq.ParquetFile(source, buffer_size=limits.CHUNK_BYTES, pre_buffer=False)
    except _DAMAGE as error:
        yield Skipped(file, None, None, f"the Parquet file is truncated or damaged ({error})")
        return
    end = 0
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        row, end = end, end + group.num_rows
        try:
            tables = row_group(parquet, index, limits.CHUNK_BYTES)
            batches = (each for table in tables for each in table.combine_chunks().to_batches())
            for chunk in table_chunks(batches, row):
                row += chunk.rows.num_rows
                advance(row / parquet.metadata.num_rows)
                yield chunk
        except MemoryError:
            raise
        except _DAMAGE as error:
            reason = f"rows {row} to {end - 1} are damaged ({error})"
            yield Skipped(file, None, row, reason, group.total_byte_size)


def bounded(source: Any) -> pa.NativeFile:
    """Python makes room for all that a read asks for, and a damaged length can be terabytes."""
    whole = pa.PythonFile(source, "r")
    return whole.get_stream(0, whole.size())


def arrow_chunks(file: str, source: Any, is_stream: bool) -> Iterator[TableChunk | Skipped]:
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
        yield batch


def _names(kind: pa.DataType) -> list[str]:
    """Arrow decodes a name only when it is asked for, which must not be later, on a worker."""
    fields = [kind.field(n) for n in range(kind.num_fields)]
    return [name for field in fields for name in (field.name, *_names(field.type))]
