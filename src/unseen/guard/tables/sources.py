"""A file or a frame to its cells, as they are stored."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from unseen.corpus.chunk import Chunk, Skipped
from unseen.corpus.columnar import python_values
from unseen.corpus.delimited import DelimitedChunk, column_names
from unseen.corpus.encoding import without_surrogates
from unseen.corpus.json_records import JsonChunk
from unseen.corpus.reader import ShardReader
from unseen.corpus.shards import Shard, list_shards
from unseen.errors import UnseenError
from unseen.guard.tables.headers import find_header, header_of, plain

# A table is held in memory, at about 8 to 30 bytes a cell.
MAX_CELLS = 500_000_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TITLE_ROWS = 30


@dataclass
class Cells:
    name: str
    columns: dict[str, pa.ChunkedArray]
    rows: int
    format: str = "memory"
    delimiter: str = ","
    records: list[bytes] = field(default_factory=list)  # of JSON, if they were asked for
    notes: list[str] = field(default_factory=list)
    footer: dict[str, pa.ChunkedArray] = field(default_factory=dict)  # closing rows, by column

    def shallow_copy(self) -> "Cells":
        return replace(self, columns=dict(self.columns))

    def find(self, name: str, flag: str) -> str:
        return find_column(list(self.columns), name, flag, self.name)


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
        cells = _from_file(_one_file(source), lambda name: plain(name) in names, with_records)
    else:
        cells = _joined(role, [_from_frame(source, role)])
    if not cells.rows or not cells.columns:
        raise UnseenError(f"{cells.name} has no rows")
    return cells


def _one_file(path: str | os.PathLike[str]) -> Shard:
    shards = list_shards([os.fspath(path)]).shards
    if len(shards) != 1:
        raise UnseenError(f"{path} holds {len(shards):,} files, and a table is one file")
    return shards[0]


def _from_frame(frame: Any, role: str) -> pa.Table:
    library = type(frame).__module__.partition(".")[0]
    if library == "pandas" and hasattr(frame, "columns"):
        if any(frame.index.names) or frame.index.dtype.kind == "M":  # an index that is data
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_array(frame.iloc[:, n]) for n in range(frame.shape[1])]
        return pa.table(columns, names=list(column_names(list(map(str, frame.columns)))))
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
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):  # of several types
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


def _from_file(shard: Shard, is_known: Callable[[str], bool], with_records: bool) -> Cells:
    try:
        with shard.open() as file:
            if file.read(4) in _WORKBOOKS:
                return _from_workbook(shard, is_known)
    except OSError as error:
        raise UnseenError(f"cannot read {shard.name}: {error.strerror}") from None
    reader, records, delimiter = ShardReader(shard, is_known, find_header), list[bytes](), ","

    def tables() -> Iterator[pa.Table]:
        nonlocal delimiter
        for chunk in reader.chunks():
            if reader.format == "text":
                fix = "the extension .csv or .tsv, if that is what it holds"
                raise UnseenError(f"{shard.name} is plain text, not a table", fix=fix)
            yield _table(chunk, exact=with_records)
            if isinstance(chunk, DelimitedChunk):
                delimiter = chunk.dialect.delimiter
            elif isinstance(chunk, JsonChunk) and with_records:
                records.extend(data for _, _, data in chunk.run)

    cells = _joined(shard.name, tables())
    cells.format, cells.delimiter, cells.records = reader.format or "", delimiter, records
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


def _joined(name: str, tables: Iterable[pa.Table]) -> Cells:
    pieces: dict[str, list[pa.ChunkedArray]] = {}
    rows = 0
    for table in tables:
        own = dict(zip(column_names(table.column_names), table.columns, strict=True))
        for column in pieces | own:
            blank = [pa.chunked_array([pa.nulls(count)]) for count in (rows, len(table))]
            pieces.setdefault(column, blank[:1]).append(own.get(column, blank[1]))
        rows += len(table)
        if rows * len(pieces) > MAX_CELLS:
            raise UnseenError(f"{name} is over the limit of {MAX_CELLS:,} cells", fix="a sample")
    return Cells(name, {column: _of_one_type(each) for column, each in pieces.items()}, rows)


def _of_one_type(pieces: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    kinds = {each.type for each in pieces} - {pa.null()}
    if kinds == {pa.int64(), pa.float64()}:
        kinds = {pa.float64()}
    kind = kinds.pop() if len(kinds) == 1 else pa.large_string()
    pieces = [
        pa.chunked_array([pa.nulls(len(each), kind)])
        if each.type == pa.null()
        else (as_strings(each) if kind == pa.large_string() else each.cast(kind, safe=False))
        for each in pieces
    ]
    return pa.chunked_array([chunk for each in pieces for chunk in each.chunks], kind)


def _from_workbook(shard: Shard, is_known: Callable[[str], bool]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with shard.open() as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    except CalamineError as error:
        raise UnseenError(f"cannot read {shard.name} as a workbook: {error}") from None
    found = []
    for sheet, rows in sheets.items():
        if rows := [row for row in rows if any(cell != "" for cell in row)]:
            top = [[as_text(cell) or "" for cell in row] for row in rows[:_TITLE_ROWS]]
            number = header_of(top, is_known)
            found.append((sheet, top[number], rows[number + 1 :]))
    asked = [each for each in found if any(is_known(cell.strip()) for cell in each[1])] or found
    if len(asked) > 1:
        cause = f"{shard.name} has several sheets that may be the table"
        raise UnseenError(cause, ", ".join(each[0] for each in asked), fix="a file for each")
    if not asked:
        return Cells(shard.name, {}, 0)
    _, header, rows = asked[0]
    columns = {
        name: _array([None if row[n] == "" else _cell(row[n]) for row in rows])
        for n, name in enumerate(column_names(header))
    }
    cells = _joined(shard.name, [pa.table(columns)])
    cells.format = "excel"
    return _without_margins(cells)


def _cell(value: Any) -> Any:
    """A workbook has no integers, and gives midnight as a date, which would cut others' times."""
    if isinstance(value, date):
        return value.isoformat()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _without_margins(cells: Cells) -> Cells:
    """Leaves out what spreadsheets put around the data."""
    if not cells.rows:
        return cells
    for place, (name, values) in enumerate(list(cells.columns.items())):
        if name == str(place) and not pc.max(pc.binary_length(as_strings(values))).as_py():
            del cells.columns[name]
    if len(cells.columns) < 2:
        return cells
    keep = None  # all but repeated headers
    for name, values in list(cells.columns.items())[-2:]:
        differs = pc.not_equal(as_strings(values), name).fill_null(True)
        keep = differs if keep is None else pc.or_(keep, differs)
    if not pc.all(keep).as_py():
        cells.columns = {name: values.filter(keep) for name, values in cells.columns.items()}
        cells.rows = pc.sum(keep).as_py()
    while cells.rows > 1 and _is_footer(cells):
        first = next(iter(cells.columns.values()))[cells.rows - 1]
        cells.notes.append(f"{cells.name}: the closing row {str(first)[:40]!r} was left out")
        cells.rows -= 1
    cells.footer = {name: values[cells.rows :] for name, values in cells.columns.items()}
    cells.columns = {name: values[: cells.rows] for name, values in cells.columns.items()}
    return cells


def _is_footer(cells: Cells) -> bool:
    first, *others = (as_text(each[cells.rows - 1].as_py()) for each in cells.columns.values())
    above = next(iter(cells.columns.values()))[: cells.rows - 1]
    if not first or pc.any(pc.equal(as_strings(above), first)).as_py():
        return False
    is_note = (
        len(others) > 1 and not any(others) and (" " in first or first.startswith(("#", "```")))
    )
    return is_note or plain(first) in ("total", "totals", "grandtotal")
