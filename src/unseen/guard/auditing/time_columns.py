"""The time of a row: which columns look like it, and one time made of several columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unseen.errors import UnseenError
from unseen.guard.tables.columns import Column, codes_of
from unseen.guard.tables.dates import MONTHS, TIME_WORDS
from unseen.guard.tables.layout import words
from unseen.guard.tables.numbers import Floats

_NOT_THE_ROWS_TIME = {"birth", "born", "dob", "birthday", "birthdate", "built", "founded"}
# Years, dates as digits, and seconds or milliseconds since 1970.
_RANGES = ((1800, 2200), (18000101, 22001231), (3e8, 5e9), (3e11, 5e12))
# From the coarsest, each with its other spellings.
_UNITS = """year yr yy yyyy,quarter qtr,month mnth mon mo mm,week wk,date,day dd,time,hour hr hh,
minute min,second""".split(",")
_CLOCK = re.compile(r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))?\s?([ap]m)?")


@dataclass(frozen=True, eq=False)
class SpreadTime(Column):
    """Its values only rank the rows."""

    parts: Sequence[Column] = ()

    def shown(self, value: float) -> str:
        row = np.argmax(self.values == value)
        return "/".join(str(part.shown(part.values[row])) for part in self.parts)


def parts_of(time: Column) -> Sequence[Column]:
    return time.parts if isinstance(time, SpreadTime) else [time]


def as_flags(time: Column) -> str:
    return " ".join(f"--time {part.name}" for part in parts_of(time))


def is_time(column: Column) -> bool:
    named = set(words(column.name))
    if named & _NOT_THE_ROWS_TIME or column.distinct < 2:
        return False
    if column.kind != "number" or not named & {*TIME_WORDS, "year"}:
        return column.kind == "time"
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return any(least <= low and high <= most for least, most in _RANGES)


def guessed_times(columns: Sequence[Column]) -> list[Column]:
    """A year takes with it the month, day and hour that are named like it."""
    times = []
    for column in filter(is_time, columns):
        parts, name = [column], words(column.name)
        for unit in ("month", "day", "hour") if "year" in name else ():
            wanted = [unit if word == "year" else word for word in name]
            found = [c for c in columns if words(c.name) == wanted and _order(c) is not None]
            if not found:
                break
            parts += found[:1]
        times.append(column if len(parts) == 1 else one_time(parts))
    return times


def one_time(parts: Sequence[Column]) -> Column:
    """Parts named for units go from the coarsest. Others go as they are given, after any year."""
    if len(parts) == 1 and parts[0].levels is None:
        return ordered(parts[0], "--time")
    if -1 not in map(_unit, parts):
        parts = sorted(parts, key=_unit)
    parts = sorted(parts, key=lambda part: not _holds_years(part))
    ranks, is_missing = (np.zeros(len(parts[0].values), kind) for kind in (np.int64, bool))
    for part in parts:
        values = _order(part) if part.levels is not None else None
        values = ordered(part, "--time").values if values is None else values
        ranks = codes_of(ranks * len(ranks) + codes_of(values))
        is_missing |= np.isnan(values)
    name = "/".join(part.name for part in parts)
    return SpreadTime(name, "number", np.where(is_missing, np.nan, ranks), parts=parts)


def ordered(column: Column, flag: str) -> Column:
    if column.levels is not None or not column.distinct:
        example = f", such as {column.levels[0].as_py()[:40]!r}" if column.levels else ""
        cause = f"{flag} {column.name} holds neither dates nor numbers{example}"
        raise UnseenError(cause, fix="dates such as 2024-03-01")
    return column


def _holds_years(column: Column) -> bool:
    least, most = _RANGES[0]
    return column.kind == "number" and not np.any((column.values < least) | (column.values > most))


def _unit(column: Column) -> int:
    if column.kind == "time":
        return _UNITS.index("date")
    named = set(words(column.name))
    return max((n for n, unit in enumerate(_UNITS) if named & set(unit.split())), default=-1)


def _order(column: Column) -> Floats | None:
    """Numbers that sort as its values do: also for months' names, quarters and times of day."""
    if column.levels is None:
        return column.values
    places = [_place(level.lower()) for level in column.levels.to_pylist()]
    rows = np.nan_to_num(column.values, nan=-1).astype(int)
    return None if None in places else np.array([*places, np.nan])[rows]


def _place(text: str) -> float | None:
    if text[:3] in MONTHS and text.rstrip(".").isalpha():
        return MONTHS.index(text[:3])
    if quarter := re.fullmatch(r"(\d{4})?[- ]?[qw](\d\d?)", text):  # or week
        return 100 * int(quarter[1] or 0) + int(quarter[2])
    if clock := _CLOCK.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        return 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)
    return None
