"""Writes Parquet or Arrow again, a row group at a time, with its schema and codec.

Text can outlive its row in Arrow, as a category that no row has or in the buffers behind views.
Such *remnants* are taken out too.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import is_prose
from unseen.corpus.records.chunk import Record
from unseen.corpus.records.tables import bounded, row_group, table_chunks
from unseen.corpus.rewriting.copies import Changes, Mask, Row, opened_copy
from unseen.corpus.storage.encoding import decode
from unseen.corpus.storage.streams import RawFile, read_blocks

if TYPE_CHECKING:
    from unseen.corpus.reader import ShardReader


_LARGEST_GROUP = 128 << 20  # bytes in memory; a larger row group is written as several


Change = Callable[[pa.Table, int], pa.Table]


def rewrite_tables(
    reader: "ShardReader", out: Path, change: Change, new_field: str | None = None
) -> None:
    """`change` is given each table, with `new_field` as a column, and its first row's number."""
    with opened_copy(reader, out) as (source, codec, sink), ExitStack() as stack:
        if codec:  # these formats need to seek
            blocks = read_blocks(RawFile(source))
            source = stack.enter_context(tempfile.TemporaryFile())
            source.writelines(blocks)
            source.seek(0)
        try:
            _write(reader.format, source, sink, change, new_field)
        except pa.ArrowException as error:
            raise UnseenError(f"cannot rewrite {reader.name}: {error}") from None


def _write(
    kind: str | None, source: BinaryIO, sink: BinaryIO, change: Change, new_field: str | None
) -> None:
    tables: Iterator[pa.Table]
    if kind == "parquet":
        file = pq.ParquetFile(source)
        schema, groups = file.schema_arrow, range(file.num_row_groups)
        tables = (table for group in groups for table in row_group(file, group, _LARGEST_GROUP))
    elif kind == "arrow":
        file = pa.ipc.open_file(source)
        schema, batches = file.schema, map(file.get_batch, range(file.num_record_batches))
        tables = (pa.Table.from_batches([batch]) for batch in batches)
    else:
        file = pa.ipc.open_stream(bounded(source))
        schema, tables = file.schema, (pa.Table.from_batches([batch]) for batch in file)
    is_added = new_field is not None and new_field not in schema.names
    if is_added:
        schema = schema.append(pa.field(new_field, pa.string()))
    if kind == "parquet":
        codec = file.metadata.row_group(0).column(0).compression if groups else "SNAPPY"
        writer = pq.ParquetWriter(sink, schema, compression=codec.replace("UNCOMPRESSED", "NONE"))
    else:
        writer = (pa.ipc.new_file if kind == "arrow" else pa.ipc.new_stream)(sink, schema)

    def changed() -> Iterator[pa.Table]:
        first = 0
        for table in tables:
            if is_added:
                table = table.append_column(schema[-1], pa.nulls(len(table), pa.string()))
            if len(new := change(table, first)):
                yield _without_remnants(new)
            first += len(table)

    with writer, tempfile.TemporaryDirectory(prefix="unseen-") as folder:
        has_categories = kind == "arrow" and may_have_remnants(schema.empty_table())
        for table in _unified(changed(), schema, folder) if has_categories else changed():
            writer.write_table(table)


def _unified(tables: Iterator[pa.Table], schema: pa.Schema, folder: str) -> list[pa.Table]:
    """An Arrow file has one list of categories for all its batches."""
    with pa.ipc.new_stream(path := f"{folder}/batches", schema) as spool:
        for table in tables:
            spool.write_table(table)
    return [pa.ipc.open_stream(pa.memory_map(path)).read_all().unify_dictionaries()]


def changed_table(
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
    return rows_of(_with_cells(table, edits), kept)


def rows_of(table: pa.Table, chosen: Mask) -> pa.Table:
    """`chosen` may run on past the table's end."""
    if (chosen := chosen[: len(table)]).all():
        return table
    try:
        return table.filter(pa.array(chosen)).combine_chunks()
    except pa.ArrowNotImplementedError:  # for views and run-end encoding
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
        runs = [table[start:end] for start, end in edges.tolist()]
        return pa.concat_tables([table[:0], *runs]).combine_chunks()


def _with_cells(table: pa.Table, edits: Mapping[int, Mapping[str, Any]]) -> pa.Table:
    """`edits` is by row, in order, and then by column."""
    parts, start = [], 0
    for row, fields in edits.items():
        one = table.slice(row, 1)
        for name, value in fields.items():
            field = one.schema.field(name)
            one = one.set_column(one.schema.names.index(name), field, pa.array([value], field.type))
        parts += [table[start:row], one]
        start = row + 1
    return pa.concat_tables([*parts, table[start:]]).combine_chunks() if edits else table


def may_have_remnants(table: pa.Table) -> bool:
    return any(_plain(field.type) != field.type for field in table.schema)


def has_remnants(table: pa.Table) -> bool:
    return any(_has_remnants(chunk) for column in table.columns for chunk in column.chunks)


def _without_remnants(table: pa.Table) -> pa.Table:
    """Labels keep their categories and codes, since only prose can be an item."""
    for n, column in enumerate(table.columns):
        if any(map(_has_remnants, column.chunks)):
            whole = column.cast(_plain(column.type)).combine_chunks()
            table = table.set_column(n, table.field(n), whole.cast(column.type))
    return table


def _has_remnants(array: pa.Array) -> bool:
    for leaf in _leaves(array):
        if leaf.type in (pa.string_view(), pa.binary_view()):
            return True
        if pa.types.is_dictionary(leaf.type):
            unused = leaf.dictionary.filter(
                pc.invert(pc.is_in(leaf.dictionary, leaf.unique().dictionary_decode()))
            )
            texts = (decode(each) if type(each) is bytes else each for each in unused.to_pylist())
            if any(isinstance(each, str) and is_prose(each) for each in texts):
                return True
    return False


def _leaves(array: pa.Array) -> Iterator[pa.Array]:
    if pa.types.is_struct(array.type):
        yield from (leaf for child in array.flatten() for leaf in _leaves(child))
    elif pa.types.is_map(array.type):
        yield from _leaves(array.values[array.offsets[0].as_py() : array.offsets[-1].as_py()])
    elif isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        yield from _leaves(array.flatten())
    else:
        yield array


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        make = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return make(kind.value_field.with_type(_plain(kind.value_type)))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(kind.value_field.with_type(_plain(kind.value_type)), kind.list_size)
    if pa.types.is_map(kind):
        fields = (each.with_type(_plain(each.type)) for each in (kind.key_field, kind.item_field))
        return pa.map_(*fields, kind.keys_sorted)
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(
        kind, kind
    )
