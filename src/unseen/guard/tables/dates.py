"""Dates and times as people write them, to seconds since 1970. With no zone, a time is UTC."""

import calendar
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unseen.guard.tables.numbers import MOSTLY, Floats, without_absent

DateOrder = Literal["dmy", "mdy", "ymd"]

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_PART = r"\d{1,2}|(?:" + "|".join(MONTHS) + r")[a-z]*"
_GAP = r"(?:st|nd|rd|th)?[-/., ]+"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<a>\d{{4}}|{_PART}){_GAP}(?:(?P<b>{_PART}){_GAP})?(?P<c>\d{{4}}|{_PART})"
    r"(?:(?:t|,? (?:at )?)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s?(?P<half>[ap]m)?\s?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<rest>\d\d)?)?)?"
)
TIME_WORDS = {"time", "date", "timestamp", "datetime", "ts", "epoch", "at"}  # in a column's name
# A spreadsheet counts days from the end of 1899. These are from 1954 to 2091.
_SERIAL, _SERIAL_OF_1970 = r"^[2-6]\d{4}([.,]\d+)?$", 25569
_LOOK = 200
_PIVOT_YEAR = 40  # a year of two digits is from 1940 to 2039


@dataclass(frozen=True)
class Dates:
    values: Floats
    order: DateOrder | None = None  # that the cells prove
    doubt: str = ""  # a cell that reads both ways, where none proves either
    readings: dict[DateOrder, Floats] = field(default_factory=dict)  # if there is doubt


def as_dates(strings: pa.ChunkedArray, order: DateOrder | None) -> Dates | None:
    if not (some := without_absent(strings.drop_null()[:_LOOK]).drop_null().to_pylist()):
        return None
    if sum(bool(_DATE.fullmatch(each.lower())) for each in some) < MOSTLY * len(some):
        return None
    strings = without_absent(strings)
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            return Dates(seconds(strings.cast(kind)))
        except pa.ArrowInvalid:
            continue
    coded = strings.combine_chunks().dictionary_encode()
    texts = coded.dictionary.to_pylist()
    found = [_DATE.fullmatch(each.lower()) for each in texts]
    orders: list[DateOrder] = ["dmy", "mdy"]
    if order == "ymd" or re.match(r"\d\d-\d\d-\d\d\b", texts[0]):
        orders.append("ymd")
    readings = {way: np.array([_read(each, way) for each in found]) for way in orders}
    failures = {way: np.isnan(values).sum() for way, values in readings.items()}
    if (fewest := min(failures.values())) > (1 - MOSTLY) * len(texts):
        return None
    fitting = [way for way in orders if failures[way] == fewest]
    differing = np.flatnonzero(np.ptp([readings[way] for way in fitting], axis=0) > 0)
    doubt = texts[differing[0]] if len(differing) and order not in fitting else ""
    rows = coded.indices.fill_null(-1).to_numpy()
    by_row = {way: np.append(readings[way], np.nan)[rows] for way in fitting}
    proven = fitting[0] if len(fitting) == 1 else None
    chosen = by_row[order if order in fitting else fitting[0]]
    return Dates(chosen, proven, doubt, by_row if doubt else {})


def as_serial_dates(strings: pa.ChunkedArray, order: DateOrder | None) -> Dates | None:
    """Where a spreadsheet has left its count of days in all the cells, or among written dates."""
    is_serial = pc.match_substring_regex(strings, _SERIAL).fill_null(False)
    if not pc.any(is_serial).as_py():
        return None
    rest = without_absent(pc.if_else(is_serial, None, strings))
    found = (
        as_dates(rest, order) if rest.null_count < len(rest) else Dates(np.full(len(rest), np.nan))
    )
    days = pc.replace_substring(pc.if_else(is_serial, strings, None), ",", ".").cast(pa.float64())
    moments = np.round((days.to_numpy() - _SERIAL_OF_1970) * 86400)
    if not found:
        return None
    readings = {way: np.where(is_serial, moments, each) for way, each in found.readings.items()}
    return replace(found, values=np.where(is_serial, moments, found.values), readings=readings)


def _read(found: re.Match[str] | None, order: DateOrder) -> float:
    if not found:
        return np.nan
    a, b, c = found["a"], found["b"], found["c"]
    if a.isdigit() and (len(a) == 4 or (order == "ymd" and len(c) < 4)):
        year, month, day = (a, b, c) if b else (a, c, "1")
    elif not b:
        year, month, day = c, a, "1"
        if len(c) != 4:
            return np.nan
    elif b.isalpha() or (a.isdigit() and order == "dmy"):
        year, month, day = c, b, a
    else:
        year, month, day = c, a, b
    try:
        if len(year) not in (2, 4):  # a version, such as 1.2.3
            return np.nan
        number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        century = 0 if len(year) == 4 else 2000 if int(year) < _PIVOT_YEAR else 1900
        hour = int(found["hour"] or 0)
        hour = hour % 12 + 12 * (found["half"] == "pm") if found["half"] else hour
        moment = datetime(int(year) + century, number, int(day), hour, int(found["minute"] or 0))
    except ValueError:
        return np.nan
    ahead = 3600 * int(found["zone"] or 0) + 60 * int(found["rest"] or 0)
    ahead *= -1 if found["sign"] == "-" else 1
    return calendar.timegm(moment.timetuple()) + float(found["second"] or 0) - ahead


def seconds(times: pa.ChunkedArray) -> Floats:
    zone = getattr(times.type, "tz", None)
    counts = times.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    return pc.cast(counts, pa.float64(), safe=False).to_numpy() / 1e6


def shown(moment: float) -> str:
    try:
        return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    except (ValueError, OverflowError, OSError):
        return f"{moment:g}"
