"""The numbers in a text, by value, however they are typeset."""

import re
from collections.abc import Sequence
from fractions import Fraction

_DIGITS = r"(?:(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|(?<![\w.])\.\d{1,60})"
NUMBER = re.compile(
    rf"(?P<minus>(?<![\w)])-\$?)?(?:(?P<whole>\d{{1,60}}) (?=\d{{1,9}}/[1-9]))?"
    rf"(?P<top>{_DIGITS})(?: ?/ ?(?P<bottom>[1-9]\d{{0,59}})(?!\.?\d))?"
)
_TYPESETTING = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"<<[^<>\n]*>>|</?[a-z]+ ?/?>", ""),  # GSM8K's calculator, and HTML
        (r"\\(?:text|math)\w*\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d)", ","),
        (r"(?<=\d) ?(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
        (r"\*\*(?!\d)|(?<!\d)\*\*|\$\$|\\[][()!]|\\left|\\right|\\(?=[$%])", ""),
        ("−", "-"),
        (r"(?<![\w)])-\((\d+/\d+)\)", r"-\1"),
    )
]
_TOLERANCE = Fraction(1, 10**6)


def without_markup(text: str) -> str:
    """Of Markdown and LaTeX, as far as answers have them."""
    for pattern, plain in _TYPESETTING:
        text = pattern.sub(plain, text)
    return text


def numbers_in(text: str) -> list[Fraction]:
    numbers = []
    for found in NUMBER.finditer(text):
        sign, top = -1 if found["minus"] else 1, Fraction(found["top"].replace(",", ""))
        bottom = Fraction(found["bottom"] or 1)
        if " /" in found[0] and not top % bottom:  # "42 / 6" is a sum still to be done
            numbers += [sign * top, bottom]
        else:
            numbers.append(sign * (int(found["whole"] or 0) + top / bottom))
    return numbers


def are_equal(found: Sequence[Fraction], wanted: Sequence[Fraction]) -> bool:
    pairs = zip(found, wanted, strict=False)
    return len(found) == len(wanted) and all(abs(a - b) <= _TOLERANCE for a, b in pairs)
