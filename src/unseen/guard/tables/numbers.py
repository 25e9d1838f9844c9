"""Numbers as people write them: decimal commas, thousands, currencies and percentages."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A column is numbers if this share of its filled cells are. Less would take codes for numbers.
MOSTLY = 0.98
_LARGEST_EXACT = 2**53
_LOOK = 2000  # cells that decide whether the rest are worth parsing
_DECORATION = r"[$€£¥₹%'’\x{a0}\x{202f}\x{2009} ]|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"
_ABSENT = r"^(?i:|na|n/a|#[a-z/0]+[!?]?|nan|null|none|nat|<na>|\\n|missing|[-–—?.]+)$"


def _pattern(point: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{2,3}})*{thousands}\d{{3}})"
    return rf"^[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?$|^[-+]?(?i:inf|infinity)$"


_STYLES = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def without_absent(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.match_substring_regex(strings, _ABSENT), None, strings)


def _bare(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    strings = pc.replace_substring_regex(without_absent(strings), _DECORATION, "")
    return pc.replace_substring_regex(strings, r"^\((.*)\)$|^−(.*)$|^(.*)-$", r"-\1\2\3")


def _marks_that_fit(strings: pa.ChunkedArray) -> set[str]:
    """The decimal marks with which these cells are numbers, judged from some of them."""
    places = np.linspace(0, len(strings) - 1, min(len(strings), _LOOK), dtype=int)
    some = _bare(strings.take(places))
    shares = {
        mark: pc.mean(pc.match_substring_regex(some, pattern)).as_py()
        for mark, pattern in _STYLES.items()
    }
    if shares["."] is None:  # no cell is filled
        return set(_STYLES)
    return {mark for mark, share in shares.items() if share >= max(MOSTLY, *shares.values())}


def decimal_mark(data: pa.Table, delimiter: str) -> str:
    """For a column such as 1,234, which reads both ways: what the table's other columns use.
    It is ";" if all that speaks for a comma is semicolons between the cells."""
    votes = Counter({"," if delimiter == ";" else ".": 0.5})
    for values in data.columns:
        if values.type == pa.large_string() and len(marks := _marks_that_fit(values)) == 1:
            votes.update(marks)
    return "," if votes[","] > max(votes["."], 0.5) else ";" if votes[","] > votes["."] else "."


def mark_for(strings: pa.ChunkedArray, usual: str) -> str | None:
    if len(marks := _marks_that_fit(strings)) != 2:
        return marks.pop() if marks else None
    if usual == ";":  # which alone does not make 1.234 a thousand
        return "," if pc.any(pc.match_substring(strings, ",")).as_py() else "."
    return usual


def fits_floats(values: pa.ChunkedArray) -> bool:
    if pa.types.is_integer(kind := values.type):
        return (pc.max(values).as_py() or 0) < _LARGEST_EXACT
    return pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind)


def stray_among_numbers(strings: pa.ChunkedArray) -> str | None:
    """A cell that is no number, where most of the first cells are."""
    some = without_absent(strings[:_LOOK]).drop_null()
    fits = pc.match_substring_regex(_bare(some), "|".join(_STYLES.values()))
    is_mostly = 0.5 < (pc.mean(fits).as_py() or 0) < 1
    return some.filter(pc.invert(fits))[0].as_py() if is_mostly else None


@dataclass(frozen=True)
class Numbers:
    values: Floats
    strays: int = 0  # filled cells that are not numbers
    example: str = ""


def as_numbers(strings: pa.ChunkedArray, mark: str) -> Numbers | None:
    """None if too many are not numbers, or if they are long ids that a float would merge."""
    strays, example = 0, ""
    try:
        if mark == "," and pc.any(pc.match_substring(strings, ".")).as_py():
            raise pa.ArrowInvalid("a point may part thousands")
        values = _floats(pc.replace_substring(strings, ",", ".") if mark == "," else strings)
    except pa.ArrowInvalid:
        bare = _bare(strings)
        fits = pc.match_substring_regex(bare, _STYLES[mark])
        if wrong := strings.filter(pc.invert(fits)):
            strays, example = len(wrong), wrong[0].as_py()
            if strays > (1 - MOSTLY) * (len(bare) - bare.null_count):
                return None
        bare = pc.replace_substring(pc.if_else(fits, bare, None), ".,".replace(mark, ""), "")
        values = _floats(pc.replace_substring(bare, ",", "."))
        is_share = pc.ends_with(strings, "%").fill_null(False).to_numpy()
        values = np.where(is_share, values / 100, values)
    is_long = np.isfinite(values) & (np.abs(values) >= _LARGEST_EXACT)
    if is_long.any() and pc.all(pc.utf8_is_digit(strings.filter(is_long))).as_py():
        return None
    return Numbers(values, strays, example)


def _floats(strings: pa.ChunkedArray) -> Floats:
    return strings.cast(pa.float64()).to_numpy()
