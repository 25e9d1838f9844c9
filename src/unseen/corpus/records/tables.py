"""Chunks of Arrow tables, from files or from memory."""

from collections.abc import Iterable, Iterator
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
        table = in_bytes(self.rows)
        columns = dict(zip(table.column_names, map(python_values, table.columns), strict=True))
        for n in range(len(self.rows)):
            value = {name: _decoded(values[n]) for name, values in columns.items()}
            yield Record(self.first_row + n, None, value)


def in_bytes(table: pa.Table) -> pa.Table:
    """A column that claims to be UTF-8 may not be."""
    return table.cast(pa.schema([each.with_type(_as_bytes(each.type)) for each in table.schema]))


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


def bounded(source: Any) -> pa.NativeFile:
    """Python makes room for all that a read asks for, and a damaged length can be terabytes."""
    whole = pa.PythonFile(source, "r")
    return whole.get_stream(0, whole.size())
