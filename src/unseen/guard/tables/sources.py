"""A file or a frame to its cells, as they are stored."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unseen.common.messages import UnseenError, reading
from unseen.corpus.formats.json_records import JsonChunk
from unseen.corpus.records.chunk import Chunk, Skipped
from unseen.corpus.records.headers import HEADER_SEARCH_ROWS, column_names, header_row
from unseen.corpus.records.tables import python_values
from unseen.corpus.storage.encoding import without_surrogates
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.shard import Shard
from unseen.guard.tables.layout import TableReader, is_header, is_wanted, numbered, plain
from unseen.guard.tables.numbers import as_numbers, decimal_mark, mark_for

# A table is held in memory, at about 8 to 30 bytes a cell.
MAX_CELLS = 500_000_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ROUNDING = 0.005  # of a total, since the figures above it may each be rounded


@dataclass
class Cells:
    name: str
    data: pa.Table
    format: str = "memory"
    delimiter: str = ","
    records: list[bytes] = field(default_factory=list)  # of JSON, if they were asked for
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    footer: pa.Table | None = None  # closing rows, such as a total

    def find(self, name: str, flag: str) -> str:
        return find_column(self.data.column_names, name, flag, self.name)


def find_column(names: Sequence[str], name: str, flag: str, table: str) -> str:
    found = [name] if name in names else [each for each in names if plain(each) == plain(name)]
    if len(found) != 1:
        cause = f"{'several columns like' if found else 'no column'} {name!r} in {table}"
        raise UnseenError(cause, f"columns: {', '.join((found or names)[:40])}", fix=f"{flag} NAME")
    return found[0]


def read_cells(
    source: Any, role: str, wanted: Iterable[str | None] = (), with_records: bool = False
) -> Cells:
    """`role` names a table in memory. `wanted` is names that the header probably has."""
    if isinstance(source, str | os.PathLike):
        names = {plain(name) for name in wanted if name}
        if len(shards := list_shards([os.fspath(source)]).shards) != 1:
            raise UnseenError(f"{source} holds {len(shards):,} files, and a table is one file")
        cells = _from_file(shards[0], names, with_records)
    else:
        cells = Cells(role, _joined(role, [_from_frame(source, role)]))
    if 0 in cells.data.shape:
        raise UnseenError(f"{cells.name} has no rows")
    return cells


def _from_frame(frame: Any, role: str) -> pa.Table:
    library = type(frame).__module__.partition(".")[0]
    if library == "pandas" and hasattr(frame, "columns"):
        if any(frame.index.names) or frame.index.dtype.kind == "M":  # an index that is data
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_array(frame.iloc[:, n]) for n in range(frame.shape[1])]
        return pa.table(columns, names=list(map(str, frame.columns)))
    if library == "polars" and hasattr(frame, "columns"):
        return (frame.collect() if hasattr(frame, "collect") else frame).to_arrow()
    if isinstance(frame, Mapping):
        try:
            return pa.table({str(name): _array(values) for name, values in frame.items()})
        except (pa.ArrowException, TypeError) as error:
            raise UnseenError(f"{role} is not a table: {error}") from None
    if hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pa.ChunkedArray):
        return pa.table(frame)
    if isinstance(frame, list) and all(isinstance(row, Mapping) for row in frame):
        return _from_rows(frame)
    fix = "a path, or a pandas, Polars or Arrow table"
    raise UnseenError(f"{role} is a {type(frame).__name__}, not a table", fix=fix)


def _from_rows(rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({str(name): _array([row.get(name) for row in rows]) for name in names})


def _array(values: Any) -> pa.Array:
    try:
        array = pa.array(values, from_pandas=True)
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else None
        if not isinstance(kind, pa.BaseExtensionType):  # as the bands of `pd.cut` are
            return array
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):  # of several types
        pass
    return pa.array([as_text(value) for value in values], pa.large_string())


def as_text(value: Any) -> str | None:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float):
        return None if value != value else repr(float(value)).removesuffix(".0")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict | list | tuple | bool):
        value = json.dumps(value, default=str, ensure_ascii=False)
    return without_surrogates(value.isoformat() if isinstance(value, date) else str(value))


def as_strings(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_nested(values.type) and not isinstance(values.type, pa.BaseExtensionType):
        try:
            return values.cast(pa.large_string())
        except pa.ArrowException:
            pass
    return pa.chunked_array([list(map(as_text, python_values(values)))], pa.large_string())


def _from_file(shard: Shard, wanted: set[str], with_records: bool) -> Cells:
    with reading(shard.name), shard.open() as file:
        if file.read(4) in _WORKBOOKS:
            return _without_margins(_from_workbook(shard, wanted))
    reader, records = TableReader(shard, wanted), list[bytes]()

    def tables() -> Iterator[pa.Table]:
        for chunk in reader.chunks():
            if reader.format == "text":
                fix = "rows of equal length, parted by commas, semicolons, tabs or spaces"
                raise UnseenError(f"{shard.name} is plain text, not a table", fix=fix)
            yield _table(chunk, exact=with_records)
            if isinstance(chunk, JsonChunk) and with_records:
                records.extend(data for _, _, data in chunk.run)

    data = _joined(shard.name, tables())
    cells = Cells(shard.name, data, reader.format or "", reader.delimiter, records)
    cells.has_header = reader.has_header
    return _without_margins(cells) if reader.format in ("csv", "tsv") else cells


def _table(chunk: Chunk | Skipped, exact: bool) -> pa.Table:
    """A table with a row missing would give wrong findings, so damage is fatal."""
    # Arrow's JSON reader turns strings into times, and large integers into floats.
    is_slow = exact and isinstance(chunk, JsonChunk)
    if not isinstance(chunk, Skipped) and not is_slow and (table := chunk.table()) is not None:
        return table
    rows = []
    for record in [chunk] if isinstance(chunk, Skipped) else chunk.records():
        if isinstance(record, Skipped):
            raise UnseenError(f"cannot read {record.place}: {record.reason}")
        rows.append(record.value)
    return _from_rows(rows)


def _joined(name: str, tables: Iterable[pa.Table]) -> pa.Table:
    """End to end. A column whose type varies from one table to the next becomes strings."""
    pieces, rows, kinds = list[pa.Table](), 0, dict[str, set[pa.DataType]]()
    for table in tables:
        pieces.append(table.rename_columns(column_names(table.column_names)))
        for column in pieces[-1].schema:
            kinds.setdefault(column.name, set()).update({column.type} - {pa.null()})
        if (rows := rows + len(table)) * len(kinds) > MAX_CELLS:
            raise UnseenError(f"{name} is over the limit of {MAX_CELLS:,} cells", fix="a sample")

    def common(values: pa.ChunkedArray, column: str) -> pa.ChunkedArray:
        if kinds[column] == {pa.int64(), pa.float64()}:
            return values.cast(pa.float64(), safe=False)
        return values if len(kinds[column]) == 1 else as_strings(values)

    pieces = [pa.table({n: common(each[n], n) for n in each.column_names}) for each in pieces]
    return pa.concat_tables(pieces or [pa.table({})], promote_options="default")


def _from_workbook(shard: Shard, wanted: set[str]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with shard.open() as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    except CalamineError as error:
        raise UnseenError(f"cannot read {shard.name} as a workbook: {error}") from None

    found, is_known = [], partial(is_wanted, wanted=wanted)
    for sheet, rows in sheets.items():
        if rows := [row for row in rows if any(cell != "" for cell in row)]:
            top = [[as_text(cell) or "" for cell in row] for row in rows[:HEADER_SEARCH_ROWS]]
            number, _ = header_row(top, is_known)
            if is_header(top[number], top[number + 1 :], wanted):
                found.append((sheet, top[number], rows[number + 1 :]))
            else:
                found.append((sheet, [], rows[number:]))
    asked = [each for each in found if any(is_known(cell.strip()) for cell in each[1])] or found
    if len(asked) > 1:
        cause = f"{shard.name} has several sheets that may be the table"
        raise UnseenError(cause, ", ".join(each[0] for each in asked), fix="a file for each")
    _, header, rows = asked[0] if asked else ("", [], [])
    names = header or list(numbered(len(rows[0]) if rows else 0))
    columns = [_array([_cell(row[n]) for row in rows]) for n in range(len(names))]
    data = _joined(shard.name, [pa.table(columns, names=names)])
    return Cells(shard.name, data, "excel", has_header=bool(header))


def _cell(value: Any) -> Any:
    """A workbook has no integers, and gives midnight as a date, which would cut others' times."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if value == "" else value


def _without_margins(cells: Cells) -> Cells:
    """Leaves out what spreadsheets put around the data: empty columns, headers again, totals."""
    data = cells.data
    if not cells.has_header:
        cells.notes.append(f"{cells.name} has no header, so its columns are numbered from 1")
    for place, name in enumerate(data.column_names):
        if name == str(place) and not pc.max(pc.binary_length(as_strings(data[name]))).as_py():
            data = data.drop_columns(name)
    if data.num_columns >= 2:
        repeats = (pc.equal(as_strings(data[name]), name) for name in data.column_names[-2:])
        is_repeat = reduce(pc.and_, repeats).fill_null(False)
        if cells.has_header and pc.any(is_repeat).as_py():
            data = data.filter(pc.invert(is_repeat))
        end = len(data)
        while end > 1 and _ends_in_footer(data[:end], cells.delimiter):
            end -= 1
            first = str(data[0][end])[:40]
            cells.notes.append(f"{cells.name}: the closing row {first!r} was left out")
        data, cells.footer = data[:end], data[end:] if end < len(data) else None
    cells.data = data
    return cells


def _ends_in_footer(data: pa.Table, delimiter: str) -> bool:
    first, *others = row = [as_text(column[-1].as_py()) or "" for column in data.columns]
    totals = [n for n, cell in enumerate(row) if plain(cell) in ("total", "totals", "grandtotal")]
    if any(others):
        return bool(totals) and _adds_up(data, totals[0], delimiter)
    is_prose = " " in first or first.startswith(("#", "```"))
    is_new = not pc.any(pc.equal(as_strings(data[0][:-1]), first)).as_py()
    return is_new and len(others) > 1 and (is_prose or bool(totals))


def _adds_up(data: pa.Table, named_in: int, delimiter: str) -> bool:
    """Whether the last row sums the others. Beside its sums it may hold means, and a few rates."""
    names = as_strings(data[named_in][:-1]).fill_null("")
    is_subtotal = pc.match_substring(names, "total", ignore_case=True).to_numpy()
    usual, figures, sums, means = decimal_mark(data, delimiter), 0, 0, 0
    for column in data.columns:
        strings = pc.utf8_trim_whitespace(as_strings(column))
        found = as_numbers(strings, mark_for(strings, usual) or ".")
        if not found or not np.isfinite(last := found.values[-1]):
            continue
        above = found.values[:-1]
        parts = [each[np.isfinite(each)] for each in (above, above[~is_subtotal])]
        parts = [each for each in parts if len(each)]
        # A figure that equals the only one above it has added nothing.
        added = [each.sum() for each in parts if np.count_nonzero(each) > 1]
        is_sum = any(np.isclose(added, last, _ROUNDING))
        is_mean = any(np.isclose([each.mean() for each in parts], last, _ROUNDING))
        figures, sums, means = figures + 1, sums + is_sum, means + (is_mean and not is_sum)
    return sums > 0 and sums + means >= figures / 2
