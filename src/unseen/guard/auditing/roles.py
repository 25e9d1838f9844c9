"""What each column is for: named by the user, or guessed from its name and its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unseen.common.messages import UnseenError
from unseen.guard.auditing.similar_rows import decides, sample_of
from unseen.guard.tables.columns import Column, Table, codes_of
from unseen.guard.tables.dates import MONTHS, TIME_WORDS
from unseen.guard.tables.layout import plain, words
from unseen.guard.tables.numbers import Floats

_KEYS = {"id", "ids", "uid", "uuid", "guid", "key", "hash", "no", "nr", "nbr", "num", "number"}
_SURE_KEYS = ("id", "uid", "uuid", "guid")
_ROW_KEYS = {"", "0", "index", "idx", "row", "rowid", "rownumber", "unnamed0", "indexlevel0"}
# A model is nearly always meant for new ones of these.
_SUBJECTS = set(
    "patient user customer subject participant person client member student employee speaker "
    "author writer household account session document doc group entity mrn".split()
)
# And may or may not be for these.
_ENTITIES = _SUBJECTS | set(
    "individual respondent family firm company store shop hospital school site device machine "
    "sensor player product vendor merchant conversation thread video recording email".split()
)
# A column that is named for one of these sorts rows into kinds, which a model will meet again.
_CATEGORIES = set(
    "type kind category cat class status state code level grade source method mode reason tier "
    "disposition segment sector industry occupation job title purpose brand make genre language "
    "currency country region county city district zone area location zip zipcode postcode postal "
    "department dept channel diag diagnosis icd group".split()
)
_ROWS_AN_ENTITY = 20  # with more, a column of no telling name is a category, unless it has traits
_MIN_ENTITIES, _MIN_BARE_ENTITIES, _MIN_UNNAMED_ENTITIES = 10, 25, 50
_MAX_CLASSES = 20  # of a label that is numbers

_NOT_THE_ROWS_TIME = {"birth", "born", "dob", "birthday", "birthdate", "built", "founded"}
# Years, dates as digits, and seconds or milliseconds since 1970.
_RANGES = ((1800, 2200), (18000101, 22001231), (3e8, 5e9), (3e11, 5e12))
# From the coarsest, each with its other spellings.
_UNITS = """year yr yy yyyy,quarter qtr,month mnth mon mo mm,week wk,date,day dd,time,hour hr hh,
minute min,second""".split(",")
_CLOCK = re.compile(r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))?\s?([ap]m)?")


@dataclass(frozen=True)
class Roles:
    target: Column | None
    is_classes: bool  # or the target is a quantity
    keys: list[Column]  # with another value in each row
    groups: list[Column]
    times: list[Column]
    named: list[Column]  # of the groups and times, those that the user named
    features: list[Column]  # all but the label and the keys

    def is_subject(self, group: Column) -> bool:
        # With few values, a bare `subject` or `household` is a topic or a size.
        least = _MIN_BARE_ENTITIES if plain(group.name) in _SUBJECTS else _MIN_ENTITIES
        return group in self.named or (_entity(group.name) in _SUBJECTS and group.distinct >= least)


def assign(table: Table, target: str | None, groups: Sequence[str], time: Sequence[str]) -> Roles:
    label = table.find(target, "--target") if target else None
    if label and np.isnan(label.values[next(iter(table.parts.values()))]).all():
        raise UnseenError(f"the target {label.name} is empty in {next(iter(table.names.values()))}")
    others = [each for each in table.columns.values() if each is not label and each.distinct]
    own_groups = [table.find(name, "--group") for name in groups]
    own_times = [one_time([table.find(name, "--time") for name in time])] if time else []
    keys = [each for each in others if _is_key(each, table)]
    times = own_times or guessed_times(others)
    guessed = [each for each in others if each not in own_groups and _is_group(each, keys, table)]
    is_classes = label is not None and (
        label.levels is not None or label.distinct <= (_MAX_CLASSES if label.is_whole else 2)
    )
    features = [each for each in others if each not in keys]
    groups_of = own_groups + [c for c in guessed if not any(c in parts_of(t) for t in times)]
    return Roles(label, is_classes, keys, groups_of, times, own_groups + own_times, features)


def is_counter(column: Column, rows: slice = slice(None)) -> bool:
    """Whether it only numbers the rows, in any order."""
    values = column.values[rows]
    if not column.is_whole or np.isnan(values).any() or len(values) < 3:
        return False
    return np.ptp(values) == len(values) - 1 and len(np.unique(values)) == len(values)


def _entity(name: str) -> str:
    """`patient` for patient, PatientID and patient_no; nothing for patient_age."""
    for suffix in ("", *_KEYS, "name", "code"):
        stem = plain(name).removesuffix(suffix)
        if stem in _ENTITIES:
            return stem
    parts = [word for word in words(name) if word not in _KEYS]
    is_named = parts and parts[-1] in _ENTITIES - _CATEGORIES and is_named_as_key(name)
    return parts[-1] if is_named else ""


def names_an_entity(name: str) -> bool:
    return bool(_entity(name))


def is_named_entity(column: Column) -> bool:
    return names_an_entity(column.name) or (words(column.name) or [""])[-1] in _SURE_KEYS


def is_named_as_key(name: str) -> bool:
    parts = words(name)
    return bool(parts) and (parts[-1] in _KEYS or parts[0] in _SURE_KEYS)


def _is_key(column: Column, table: Table) -> bool:
    if not (column.is_whole or column.kind == "category"):
        return False
    is_named = is_named_as_key(column.name) or plain(column.name) in _ROW_KEYS
    first = next(iter(table.parts.values()))
    if is_named or _entity(column.name):
        return len(np.unique(column.values[first])) >= 0.9 * (first.stop - first.start)
    if column.kind == "category":
        return column.distinct == len(table) > _MIN_UNNAMED_ENTITIES
    return not is_time(column) and (is_counter(column) or is_counter(column, first))


def _is_group(column: Column, keys: list[Column], table: Table) -> bool:
    if column.kind == "time" or not (column.is_whole or column.levels is not None):
        return False
    if column.distinct < _MIN_ENTITIES or column.distinct == len(table):
        return False
    if _is_category(column):
        return False
    if is_named_entity(column):
        # Files whose rows are each numbered from the start share numbers, and nothing else.
        starts = [np.nanmin(column.values[part], initial=np.inf) for part in table.parts.values()]
        is_numbered = all(is_counter(column, part) for part in table.parts.values())
        return not (is_numbered and max(starts) <= 1) or bool(_entity(column.name))
    filled = np.flatnonzero(~np.isnan(column.values))
    if column.levels is None or column in keys or column.distinct > len(filled) / 1.5:
        return False
    if len(filled) <= _ROWS_AN_ENTITY * column.distinct:
        return True
    # An entity's traits, such as its age and its town, are the same in all its rows.
    rows = sample_of(filled, 5000)
    own, others = codes_of(column.values[rows]), (c.values[rows] for c in table.columns.values())
    return sum(0 < (c := codes_of(v)).max() < own.max() and decides(own, c) for v in others) >= 2


def _is_category(column: Column) -> bool:
    """By its name, as in admission_type_id, or by having few values and no entity's name."""
    if plain(column.name) in ("subject", "group") and column.levels is not None:
        return not any(map(str.isdigit, "".join(column.levels[:20].to_pylist())))  # topics
    if _entity(column.name):
        return False
    named = [word.rstrip("0123456789") for word in words(column.name) if word not in _KEYS]
    if not named and is_named_entity(column):  # a bare `id`
        return False
    return column.distinct < _MIN_UNNAMED_ENTITIES or bool(_CATEGORIES.intersection(named))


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
    return None if None in places else column.by_row(np.array(places), np.nan)


def _place(text: str) -> float | None:
    if text[:3] in MONTHS and text.rstrip(".").isalpha():
        return MONTHS.index(text[:3])
    if quarter := re.fullmatch(r"(\d{4})?[- ]?[qw](\d\d?)", text):  # or week
        return 100 * int(quarter[1] or 0) + int(quarter[2])
    if clock := _CLOCK.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        return 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)
    return None
