"""Cells to typed columns, and several tables to one, so that a value means the same in each."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from unseen.errors import UnseenError
from unseen.guard.tables import dates
from unseen.guard.tables.dates import DateOrder, as_dates
from unseen.guard.tables.headers import plain
from unseen.guard.tables.numbers import (
    LARGEST_EXACT,
    Floats,
    as_numbers,
    marks_that_fit,
    stray_among_numbers,
)
from unseen.guard.tables.sources import Cells, as_strings, as_text, find_column

Kind = Literal["number", "time", "category", "text"]
Rows = NDArray[np.int64]

_BLANKS = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "nan", "NaN", "<NA>", "\\N"])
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

    @cached_property
    def distinct(self) -> int:
        if self.levels is not None:
            return len(self.levels)
        return len(np.unique(self.values[~np.isnan(self.values)]))

    @cached_property
    def is_whole(self) -> bool:
        return self.kind == "number" and not (np.floor(self.values) < self.values).any()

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

    def __len__(self) -> int:
        return max(part.stop for part in self.parts.values())

    def rows(self, part: str) -> Rows:
        return np.arange(self.parts[part].start, self.parts[part].stop)

    def find(self, name: str, flag: str) -> Column:
        """Among the first part's."""
        part = next(iter(self.parts))
        names = [each for each in self.columns if each not in self.absent[part]]
        return self.columns[find_column(names, name, flag, self.names[part])]


def typed(tables: Mapping[str, Cells], date_order: str | None = None) -> Table:
    """Empties the tables as it goes, to save memory."""
    if date_order not in (None, *get_args(DateOrder)):
        raise UnseenError(f"unknown date order {date_order!r}", fix="dmy, mdy or ymd")
    ends = np.cumsum([0, *(each.rows for each in tables.values())]).tolist()
    table = Table(
        {},
        {part: slice(ends[n], ends[n + 1]) for n, part in enumerate(tables)},
        {part: each.name for part, each in tables.items()},
        {part: set() for part in tables},
        [note for each in tables.values() for note in each.notes],
    )
    typers = {part: _Typer(each, date_order, table.notes) for part, each in tables.items()}
    for name, spellings in _same_columns(tables).items():
        pieces = {}
        for part, cells in tables.items():
            if part in spellings:
                pieces[part] = typers[part].column(name, cells.columns.pop(spellings[part]))
            else:
                pieces[part] = Column(name, "number", np.full(cells.rows, np.nan))
                table.absent[part].add(name)
        for part, typer in typers.items():  # a short file may not show what its sibling does
            if (
                pieces[part].doubt
                and len(orders := {t.proven for t in typers.values()} - {None}) == 1
            ):
                pieces[part] = typer.again(name, orders.pop())
        table.columns[name] = _stacked(name, list(pieces.values()))
        kinds = {each.kind for each in pieces.values() if not np.isnan(each.values).all()}
        if len(kinds) > 1 and kinds & {"number", "time"}:
            mixed = " and ".join(sorted(kinds))
            table.notes.append(f"{name} is {mixed} in different files, so it is compared as text")
        pa.default_memory_pool().release_unused()
    return table


def _same_columns(tables: Mapping[str, Cells]) -> dict[str, dict[str, str]]:
    same: dict[str, dict[str, str]] = {}
    for part, cells in tables.items():
        like = {plain(name): name for name in same if name not in cells.columns}
        for name in cells.columns:
            known = name if name in same else like.pop(plain(name), name)
            same.setdefault(known, {})[part] = name
    return same


def trimmed(values: pa.ChunkedArray) -> pa.ChunkedArray:
    strings = pc.utf8_trim_whitespace(as_strings(values))
    return pc.if_else(pc.is_in(strings, _BLANKS), None, strings)


def decimal_mark(cells: Cells) -> str:
    """For a column such as 1,234, which reads both ways: what the table's other columns use."""
    votes = Counter({"," if cells.delimiter == ";" else ".": 0.5})
    for values in cells.columns.values():
        if values.type == pa.large_string() and len(marks := marks_that_fit(values)) == 1:
            votes.update(marks)
    # A semicolon alone does not make 1.234 a thousand.
    return "," if votes[","] > max(votes["."], 0.5) else ";" if votes[","] > votes["."] else "."


def mark_for(strings: pa.ChunkedArray, usual: str) -> str | None:
    if len(marks := marks_that_fit(strings)) != 2:
        return marks.pop() if marks else None
    if usual == ";":
        return "," if pc.any(pc.match_substring(strings, ",")).as_py() else "."
    return usual


class _Typer:
    def __init__(self, cells: Cells, order: str | None, notes: list[str]) -> None:
        self._file, self._mark, self._notes = cells.name, decimal_mark(cells), notes
        self._order: DateOrder | None = order  # type: ignore[assignment]
        self.proven: DateOrder | None = None

    def column(self, name: str, values: pa.ChunkedArray) -> Column:
        self._last, kind = values, values.type
        if pa.types.is_dictionary(kind):
            decoded = [each.dictionary.take(each.indices) for each in values.chunks]
            return self.column(name, pa.chunked_array(decoded, kind.value_type))
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return Column(name, "time", dates.seconds(values))
        if pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
            return Column(name, "number", values.cast(pa.float64()).to_numpy())
        if pa.types.is_integer(kind) and (pc.max(values).as_py() or 0) < LARGEST_EXACT:
            return Column(name, "number", values.cast(pa.float64(), safe=False).to_numpy())
        strings = trimmed(values)
        if (mark := mark_for(strings, self._mark)) and (found := as_numbers(strings, mark)):
            if found.strays:
                many = f"{found.strays:,} cells of {name} are not numbers, such as"
                note = many if found.strays > 1 else f"1 cell of {name} is not a number:"
                self._notes.append(f"{self._file}: {note} {found.example!r}; counted as missing")
            return Column(name, "number", found.values)
        if times := as_dates(strings, self._order or self.proven):
            self.proven = times.order or self.proven
            doubt = f"{times.doubt!r} in {name} of {self._file} reads two ways"
            return Column(name, "time", times.values, doubt=doubt if times.doubt else "")
        if stray := stray_among_numbers(strings):
            note = f"{name} is read as categories, not numbers, for cells such as {stray[:40]!r}"
            self._notes.append(f"{self._file}: {note}")
        column = _of_strings(name, strings)
        assert column.levels is not None
        if column.distinct <= 6:
            lower = pc.utf8_lower(column.levels).to_pylist()
            if set(lower) <= {"true", "false"}:
                truths = np.array([*(each == "true" for each in lower), np.nan])
                return Column(
                    name, "number", truths[np.nan_to_num(column.values, nan=-1).astype(int)]
                )
        return column

    def again(self, name: str, order: DateOrder | None) -> Column:
        self.proven = order
        return self.column(name, self._last)


def _of_strings(name: str, strings: pa.ChunkedArray) -> Column:
    levels = pc.unique(strings).drop_null().sort()
    places = pc.index_in(strings, levels).cast(pa.float64()).to_numpy()
    some = levels[:: len(levels) // 1000 + 1].to_pylist()
    is_prose = bool(some) and np.median([_words(each) for each in some]) >= _WORDS_A_TEXT
    return Column(name, "text" if is_prose else "category", places, levels)


def _words(text: str) -> int:
    """Those with letters, so that a list of numbers is no text."""
    return sum(any(map(str.isalpha, word)) for word in text[:500].split())


def _stacked(name: str, pieces: list[Column]) -> Column:
    filled = [each for each in pieces if not np.isnan(each.values).all()] or pieces[:1]
    if len(pieces) == 1:
        return pieces[0]
    if {each.kind for each in filled} in ({"number"}, {"time"}):
        values = np.concatenate([each.values for each in pieces])
        return replace(
            filled[0], values=values, doubt=next((c.doubt for c in filled if c.doubt), "")
        )
    return _of_strings(name, pa.chunked_array([each.strings() for each in pieces]))
