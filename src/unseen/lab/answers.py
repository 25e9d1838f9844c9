"""Whether a reply gives an item's answer."""

import re
from fractions import Fraction

from unseen.items.item import Item
from unseen.items.testing import passes_tests

_MARKER = re.compile(r"####|\\boxed\s*(?=\{)|\banswer(?: is\b:?|\s*:)", re.IGNORECASE)
_DIGITS = r"(?:(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|(?<![\w.])\.\d{1,60})"
_NUMBER = re.compile(rf"(?:(?<![\w)])-\$?)?{_DIGITS}(?:/(?!0)\d{{1,60}})?")
_UNITS = re.compile(r"\s+\([^()\d]*\)$")  # ASDiv's "38 (flowers)"
_FENCED = re.compile(r"```[\w+]*\r?\n(.*?)(?:```|\Z)", re.DOTALL)
_LETTER = re.compile(r"[\s({*]*([A-Z])(?:[.):}*]|\s*$)")
# A reference with more words than this, and a number, is taken for a worked solution.
_SHORT_ANSWER_WORDS = 8
_TOLERANCE = Fraction(1, 10**6)


def final_answer(reference: str) -> str:
    """What a worked solution comes to."""
    text = _UNITS.sub("", _marked(reference) or reference.strip())
    numbers = _NUMBER.findall(text)
    is_list = text.startswith("[") and text.endswith("]")  # MathCAMPS's pairs of factors
    if numbers and len(text.split()) > _SHORT_ANSWER_WORDS and not is_list:
        return numbers[-1]
    return text.rpartition("=")[2].strip() or text


def is_right(reply: str, item: Item) -> bool:
    """By the first numbers after a marker such as "the answer is", or else by the reply's last."""
    marked = _marked(reply)
    said = marked or reply.strip()
    if item.choices:
        if letter := _LETTER.match(said):
            return ord(letter[1]) - ord("A") == item.answer_index
        return _words(said.partition("\n")[0]) == _words(item.answer or "")
    answer = final_answer(item.answer or "")
    if wanted := _numbers(answer):
        after_working = _numbers(said.rpartition("=")[2])
        found = after_working[: len(wanted)] if marked else _numbers(said)[-len(wanted) :]
        return len(found) == len(wanted) and all(
            abs(a - b) <= _TOLERANCE for a, b in zip(found, wanted, strict=True)
        )
    words, line = _words(answer), _words(said.partition("\n")[0])
    return bool(words) and words in (line[: len(words)], line[-len(words) :])


def passes(reply: str, item: Item) -> bool:
    """Runs the reply's program, in a subprocess with a time limit and no sandbox."""
    fenced = _FENCED.search(reply)
    program = fenced[1] if fenced else re.sub(r"^ (?=\S)", "", reply)
    # A signature with its docstring is a program already: a body continues it, a def replaces it.
    return passes_tests(f"{item.question}\n{program}" if is_stub(item) else program, item)


def is_stub(item: Item) -> bool:
    """Whether the question is the start of a Python function, as in HumanEval."""
    return bool(item.tests and re.search(r"^def \w+\(", item.question, re.MULTILINE))


def _marked(text: str) -> str:
    """The line after the last marker."""
    *before, after = _MARKER.split(text)
    return after.strip().partition("\n")[0] if before else ""


def _numbers(text: str) -> list[Fraction]:
    text = re.sub(r"\\d?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text.replace("−", "-"))
    parts = (re.sub("[,$]", "", found).partition("/") for found in _NUMBER.findall(text))
    return [Fraction(top) / Fraction(bottom or 1) for top, _, bottom in parts]


def _words(text: str) -> list[str]:
    words = re.findall(r"\w+|[<>=]", text.casefold())
    return [word for word in words if word not in ("a", "an", "the")] or words
