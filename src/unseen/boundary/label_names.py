"""What a label says, in the spellings that people use: a side of the boundary, or grades."""

import re
from typing import Any

from unseen.boundary.word_files import plain_name

WITHIN, BEYOND = "within", "beyond"

# Without spaces or punctuation. They name a side as a label, and as a field that is true or false.
_SPELLINGS = {
    WITHIN: "within in inside inscope inbounds keep kept allow allowed include included",
    BEYOND: "beyond out outside outofscope outofbounds drop dropped block blocked exclude excluded",
}
_SIDES = {name: side for side, names in _SPELLINGS.items() for name in names.split()}
_AFFIXES = re.compile(r"^is|(the)?boundary$")
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_GRADE = r"(pre-?k|kindergarten|kg?|\d\d?)(?:st|nd|rd|th)?"
_GRADES = re.compile(
    rf"(?:(?:grades?|g)[ _-]?)?{_GRADE}(?: ?(?:[-–_]|to) ?{_GRADE}|(\+))?(?:[ _-]grades?)?"
)
_LAST_GRADE = 20
_SCHOOLS = {"elementary": (0, 5), "elementaryschool": (0, 5), "middleschool": (6, 8)}
_SCHOOLS |= {"highschool": (9, 12)} | dict.fromkeys(("college", "university"), (13, _LAST_GRADE))


def spelled(value: Any) -> str:
    """A field's value as a label: in small letters, and empty if there is none."""
    text = "" if value is None or value != value else " ".join(str(value).lower().split())
    is_number = re.fullmatch(r"\d{1,3}([.,]\d+)?(e[-+]?\d\d?)?", text)  # as spreadsheets spell 6
    return f"{float(text.replace(',', '.')):g}" if is_number else text


def side_named(name: str) -> str | None:
    return _SIDES.get(_AFFIXES.sub("", plain_name(name)))


def side_of(field: str, label: str) -> str | None:
    """From `label: within`, or from `within: true`."""
    if label in _TRUTHS and (side := side_named(field)):
        return WITHIN if _TRUTHS[label] == (side == WITHIN) else BEYOND
    return side_named(label)


def grades_named(label: str) -> tuple[int, int] | None:
    """The first and the last. Kindergarten is 0."""
    if not (found := _GRADES.fullmatch(label)):
        return _SCHOOLS.get(plain_name(label))
    first, last = (int(n) if n.isdigit() else 0 for n in (found[1], found[2] or found[1]))
    last = _LAST_GRADE if found[3] else last
    return (first, last) if first <= last <= _LAST_GRADE else None
