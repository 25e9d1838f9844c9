"""Cells to typed columns, and several tables to one, so that a value means the same in each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from unseen.common.messages import UnseenError
from unseen.guard.tables import dates, numbers
from unseen.guard.tables.dates import DateOrder, as_dates
from unseen.guard.tables.layout import plain, words
from unseen.guard.tables.numbers import Floats
from unseen.guard.tables.sources import Cells, as_strings, as_text, find_column

Kind = Literal["number", "time", "category", "text"]
Rows = NDArray[np.int64]  # numbers of rows in a Table, or any whole number for each row

_BLANKS = pa.array(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "nan", "NaN", "<NA>", "\\N"]
)
_WORDS_A_TEXT = 5
# Digits that survive a spreadsheet. Values that agree in these are equal.
_SIGNIFICANT_BITS = 44


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Floats  # NaN is missing; for strings, the place in `levels`
    levels: pa.Array | None = None  # sorted
    doubt: str = ""  # why the order of its dates is not known
    readings: dict[DateOrder, Floats] = field(default_factory=dict)  # its values in each order

    @cached_property
    def distinct(self) -> int:
        if self.levels is not None:
            return len(self.levels)
        return len(np.unique(self.values[~np.isnan(self.values)]))

    @cached_property
    def is_whole(self) -> bool:
        return self.kind == "number" and not (np.floor(self.values) < self.values).any()

    def by_row(self, of_levels: ArrayLike, missing: float) -> np.ndarray:
        """For strings: each row's entry of an array that has one for each of `levels`."""
        return np.append(of_levels, missing)[np.nan_to_num(self.values, nan=-1).astype(int)]

    def keys(self) -> NDArray[np.uint64]:
        """Equal for equal values, and for missing ones."""
        bits = np.where(np.isnan(self.values), np.nan, self.values + 0.0).view(np.uint64)
        if self.kind != "number" or self.is_whole:
            return bits
        dropped = 52 - _SIGNIFICANT_BITS
        return (bits + np.uint64(1 << (dropped - 1))) >> np.uint64(dropped)

    def strings(self, rows: Rows | slice = slice(None)) -> pa.Array:
        values = self.values[rows]
        if self.levels is None:
            return pa.array([self.shown(value) for value in values.tolist()], pa.large_string())
        return self.levels.take(pa.array(values, from_pandas=True).cast(pa.int64()))

    def shown(self, value: float) -> str | None:
        if np.isnan(value):
            return None
        if self.levels is not None:
            return self.levels[int(value)].as_py()
        return dates.shown(value) if self.kind == "time" else as_text(float(value))


@dataclass
class Table:
    """All the parts end to end."""

    columns: dict[str, Column]
    parts: dict[str, slice]
    names: dict[str, str]  # of each part's file
    absent: dict[str, set[str]]  # by part, the columns that it does not have
    notes: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # what was to be searched, and was not

    def __len__(self) -> int:
        return max(part.stop for part in self.parts.values())

    def rows(self, part: str) -> Rows:
        return np.arange(self.parts[part].start, self.parts[part].stop)

    def find(self, name: str, flag: str) -> Column:
        """Among the first part's."""
        part = next(iter(self.parts))
        names = [each for each in self.columns if each not in self.absent[part]]
        return self.columns[find_column(names, name, flag, self.names[part])]

    @property
    def doubt(self) -> str:
        return next((each.doubt for each in self.columns.values() if each.doubt), "")

    def readings(self) -> list["Table"]:
        """The table with its dates in each order that they can have."""

        def read(column: Column, order: DateOrder) -> Column:
            values = column.readings.get(order)
            return column if values is None else replace(column, values=values)

        orders = dict.fromkeys(way for each in self.columns.values() for way in each.readings)
        return [
            replace(self, columns={name: read(each, way) for name, each in self.columns.items()})
            for way in orders
        ] or [self]


def typed(
    tables: Mapping[str, Cells], date_order: DateOrder | None = None, times: Iterable[str] = ()
) -> Table:
    """`times` names columns that hold times. Empties the tables as it goes, to save memory."""
    if date_order not in (None, *get_args(DateOrder)):
        raise UnseenError(f"unknown date order {date_order!r}", fix="dmy, mdy or ymd")
    ends = np.cumsum([0, *(len(each.data) for each in tables.values())]).tolist()
    parts = {part: slice(ends[n], ends[n + 1]) for n, part in enumerate(tables)}
    names = {part: each.name for part, each in tables.items()}
    notes = [note for each in tables.values() for note in each.notes]
    table = Table({}, parts, names, {part: set() for part in tables}, notes)
    named = set(map(plain, times))
    files = {
        part: _Habits(each.name, numbers.decimal_mark(each.data, each.delimiter), named)
        for part, each in tables.items()
    }
    for name, spellings in _same_columns(tables).items():
        pieces = {}
        for part, cells in tables.items():
            if part in spellings:
                values = cells.data[spellings[part]]
                pieces[part] = _typed(name, values, files[part], date_order, notes)
            else:
                pieces[part] = Column(name, "number", np.full(len(table.rows(part)), np.nan))
                table.absent[part].add(name)
        proven = {each.order for each in files.values()} - {None}
        for part, spelling in spellings.items():
            data = tables[part].data
            if pieces[part].doubt and len(proven) == 1:  # one file may show what another does not
                (files[part].order,) = proven
                pieces[part] = _typed(name, data[spelling], files[part], date_order, notes)
            tables[part].data = data.drop_columns(spelling)
        table.columns[name] = _without_stops(_stacked(name, list(pieces.values()), notes), notes)
        pa.default_memory_pool().release_unused()
    return table


def _same_columns(tables: Mapping[str, Cells]) -> dict[str, dict[str, str]]:
    """For each column, how each part spells its name."""
    same: dict[str, dict[str, str]] = {}
    for part, cells in tables.items():
        own = cells.data.column_names
        like = {plain(name): name for name in same if name not in own}
        for name in own:
            known = name if name in same else like.pop(plain(name), name)
            same.setdefault(known, {})[part] = name
    return same


@dataclass
class _Habits:
    """How one file writes its values, for the columns that read two ways."""

    file: str
    decimal_mark: str
    times: set[str]  # the plain names of columns that are said to hold times
    order: DateOrder | None = None  # as an earlier column of dates has proved it


def _typed(
    name: str, values: pa.ChunkedArray, habits: _Habits, order: DateOrder | None, notes: list[str]
) -> Column:
    if pa.types.is_dictionary(values.type):
        decoded = [each.dictionary.take(each.indices) for each in values.chunks]
        values = pa.chunked_array(decoded, values.type.value_type)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        return Column(name, "time", dates.seconds(values))
    is_time = plain(name) in habits.times or {*dates.TIME_WORDS, "day"} & set(words(name))
    if is_time and (serials := dates.as_serial_dates(_trimmed(values), order or habits.order)):
        notes.append(f"{habits.file}: numbers in {name} are read as a spreadsheet's dates")
        return _of_dates(name, serials, habits)
    if numbers.fits_floats(values):
        return Column(name, "number", values.cast(pa.float64(), safe=False).to_numpy())
    strings = _trimmed(values)
    mark = numbers.mark_for(strings, habits.decimal_mark)
    if mark and (found := numbers.as_numbers(strings, mark)):
        if found.strays:
            many = f"{found.strays:,} cells of {name} are not numbers, such as"
            note = many if found.strays > 1 else f"1 cell of {name} is not a number:"
            notes.append(f"{habits.file}: {note} {found.example!r}; counted as missing")
        return Column(name, "number", found.values)
    if times := as_dates(strings, order or habits.order):
        return _of_dates(name, times, habits)
    if stray := numbers.stray_among_numbers(strings):
        note = f"{name} is read as categories, not numbers, for cells such as {stray[:40]!r}"
        notes.append(f"{habits.file}: {note}")
    if pc.all(pc.match_substring_regex(strings, "^(?i:true|false)$")).as_py():
        return Column(name, "number", strings.cast(pa.bool_()).cast(pa.float64()).to_numpy())
    return _of_strings(name, strings)


def _trimmed(values: pa.ChunkedArray) -> pa.ChunkedArray:
    strings = pc.utf8_trim_whitespace(as_strings(values))
    return pc.if_else(pc.is_in(strings, _BLANKS), None, strings)


def _of_dates(name: str, found: dates.Dates, habits: _Habits) -> Column:
    habits.order = found.order or habits.order
    doubt = f"{found.doubt!r} in {name} of {habits.file} reads two ways"
    return Column(name, "time", found.values, None, doubt if found.doubt else "", found.readings)


def _without_stops(column: Column, notes: list[str]) -> Column:
    """Some published files end each row with a full stop, and their sibling files do not."""
    if column.kind != "category" or column.levels is None:
        return column
    stopped = column.levels.filter(pc.ends_with(column.levels, "."))
    if not pc.all(pc.is_in(pc.utf8_slice_codeunits(stopped, 0, -1), column.levels)).as_py():
        return column
    notes.append(f"{column.name} has values with a closing full stop and without, which are one")
    strings = pc.replace_substring_regex(column.strings(), r"\.$", "")
    return _of_strings(column.name, pa.chunked_array([strings]))


def _of_strings(name: str, strings: pa.ChunkedArray) -> Column:
    levels = pc.unique(strings).drop_null().sort()
    places = pc.index_in(strings, levels).cast(pa.float64()).to_numpy()
    some = levels[:: len(levels) // 1000 + 1].to_pylist()
    is_prose = bool(some) and np.median([_words(each) for each in some]) >= _WORDS_A_TEXT
    return Column(name, "text" if is_prose else "category", places, levels)


def _words(text: str) -> int:
    """Those with letters, so that a list of numbers is no text."""
    return sum(any(map(str.isalpha, word)) for word in text[:500].split())


def _stacked(name: str, pieces: list[Column], notes: list[str]) -> Column:
    if len(pieces) == 1:
        return pieces[0]
    filled = [each for each in pieces if not np.isnan(each.values).all()] or pieces[:1]
    if (kinds := {each.kind for each in filled}) in ({"number"}, {"time"}):
        values = np.concatenate([each.values for each in pieces])
        doubt = next((each.doubt for each in filled if each.doubt), "")
        readings = {
            way: np.concatenate([each.readings.get(way, each.values) for each in pieces])
            for way in dict.fromkeys(way for each in filled for way in each.readings)
        }
        return replace(filled[0], values=values, doubt=doubt, readings=readings)
    if kinds & {"number", "time"}:
        mixed = " and ".join(sorted(kinds))
        notes.append(f"{name} is {mixed} in different files, so it is compared as text")
    return _of_strings(name, pa.chunked_array([each.strings() for each in pieces]))


def codes_of(values: np.ndarray) -> Rows:
    """Each value's place among the distinct ones, in order."""
    return np.unique(values, return_inverse=True)[1]
