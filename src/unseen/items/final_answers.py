"""Final answers, as items, documents and replies state them, and whether two of them agree.

A document may state many, which `stated` lists. A model's reply settles on one: `marked` finds it,
or `choice_in` if it is a letter. The scan, the lab and the vault all read them here.
"""

import math
import re
import unicodedata
from fractions import Fraction
from functools import lru_cache

from unseen.items.item import Item

SHORT_ANSWER_WORDS = 12
LONGEST_BOX = 300  # characters; a brace that is never closed must not cost a pass over the text
# Minutes in an hour, inches in a foot, degrees in a radian, and so on. Powers of ten count too.
UNIT_RATIOS = (3, 7, 12, 16, 24, 36, 52, 60, 365, 1440, 1760, 3600, 5280, 180 / math.pi)

_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*(\{|(?<=\s)[^\s${]+)")
# These tell the reader how to answer: "\boxed{A}, \boxed{B} or \boxed{C}", "e.g. \boxed{A}".
_SAMPLE_BOXES = re.compile(
    r"\\boxed\{[A-J]\}(?:[$, ]+(?:or [$ ]*)?\\boxed\{[A-J]\})+"
    r"|(?:e\.g\.|[Ff]or example|such as)[$,: ]*\\boxed\{\w+\}"
)
_HASHES = re.compile(r"(?<!#)####[ \t]*([^#\s].*)")
_SAID = re.compile(
    r"(?:\banswer is|\bfinal[_ ]answer\W{0,2}[:=]|答案[:是为為])[\s:\"'*]*"
    r"([-−$\d].{0,60}?)[\"'*}]*(?:[.,]?$|[.,] |。)",
    re.I | re.M,
)
_FOREIGN_ANSWER = (
    "答案|故选|故選|正确选项|正解|答え|정답|respuesta|resposta|réponse|antwort|ответ|الجواب|الإجابة"
)
_ANSWER_WORDS = ["answer", *_FOREIGN_ANSWER.split("|")]
_SAID_LETTER = re.compile(
    rf"(?i:{_FOREIGN_ANSWER}|final_answer)[是为為选選は은\s:】\](*\"']*([A-J])(?![A-Za-z]| [a-z])"
)
_STYLE = re.compile(r"\\(?:text|math)(?:bf|rm|it|sf)?\s*\{([^{}]*)\}")
_SPACING = re.compile(
    r"\\(?:left|right|displaystyle|q?quad|text(?:bf)?)(?![a-z])|\\[!,;: ]|\\?[$%]|\^\{?\\circ\}?"
)
_LETTERED = re.compile(r"\(([A-J])\)(.*)|([A-J])[.)]?")
_VALUE = re.compile(
    r"(?P<sign>-?)(?:(?P<decimal>\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
    r"|\\frac(?P<top>\d|\{\d{1,30}\})(?P<bottom>[1-9]|\{[1-9]\d{0,30}\})"
    r"|(?P<over>\d{1,30}/[1-9]\d{0,30}))"
)
_BY_CHANCE = re.compile(
    r"\W*(?:[a-j]?|yes|no|true|false|(?:in)?valid|(?:all|none|both|neither) of th.*)\W*", re.I
)
# Words after a number, unless they are part of its value.
_UNIT = re.compile(r"(?<=[\d}])(?: +(?!and|half|third|quarter|squared|cubed)[a-z]{3,}){1,2}$")
# How a reply names its letter, rejects one, or hedges.
_REJECTED = re.compile(r"\bnot \(?[A-Z]\b|\b[A-Z]\)? is (?:wrong|incorrect|not)\b")
_STATED = re.compile(
    r"(?i:\b(?:answer|(?:correct|best|right) (?:option|choice)|choose|pick)\b"
    r"(?:\W+(?:is|be|would|should|must|then|therefore|option|choice|letter)\b)*|boxed|text)"
    r"[\s:=(\[{<>\"'“‘-]+(?:([B-HJ-Z]|[AI](?! (?!(?:is|or|and|as|because|since)\b)[a-z]))\b(?!'\w)"
    r"|([a-z])(?=[).\]}<]| because|\s*$))"
)
_ANOTHER = re.compile(r"\W{0,2}(?:\s*[,/&]\s*|\s+(?:or|and)\s+)\(?[A-Za-z](?:\W*$|[).,])")
_ALONE = re.compile(r"(?i)\W*(?:(?:option|choice)\W+)?([a-z]|\d\d?)\W*")
_OPENING = re.compile(r"(?i)[(\[]?([a-z])(?:[)\]:]|\.\s|\s*\n|\s+-\s)")
_CAPITAL = re.compile(
    r"(?<![\w'.-])(?!I [a-z]|A (?!is\b|or\b|and\b)[a-z])([A-Z])(?![\w'-]|\.\w)", re.ASCII
)

_MARKER = re.compile(
    r"####(?=.*+\s*+\Z|[\d\W]{0,99}?$)"  # before words and more lines, it is a heading
    r"|\\boxed\s*(?=\{)|\b(?:answer|correct (?:option|choice))(?: is\b:?|\s*:)",
    re.IGNORECASE | re.MULTILINE,
)


def _braced(text: str, start: int) -> str:
    """From `start`, which follows a brace, to the one that closes it at any depth."""
    depth, inside = 1, text[start : start + LONGEST_BOX]
    for brace in re.finditer(r"\\.|[{}]", inside):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return inside[: brace.start()]
    return ""


def boxed(text: str) -> list[str]:
    """What each \\boxed{} holds."""
    text = _SAMPLE_BOXES.sub("", text)
    found = (_braced(text, box.end()) if box[1] == "{" else box[1] for box in _BOX.finditer(text))
    return [each for each in found if each.strip()]


def stated(text: str) -> list[list[str]]:
    """The final answers that a text gives, in a list for each way of giving one."""
    text = unicodedata.normalize("NFKC", text)
    lines = [line for line in text.split("\n") if "####" in line]
    # Before a word, hashes make a heading.
    hashes = [a for line in lines for a in _HASHES.findall(line) if not a[0].isalpha()]
    # These patterns are slow on a long solution, so they start where its first cue does.
    cues = (at for at in map(text.lower().find, _ANSWER_WORDS) if at >= 0)
    rest = text[max(0, min(cues, default=len(text) + 8) - 8) :]
    return [boxed(text), hashes, _SAID.findall(rest), _SAID_LETTER.findall(rest)]


def final_of(item: Item) -> str | None:
    """An item's short answer. Beside a worked solution, its field is among the metadata."""
    answer = item.answer or ""
    if "final_answer" in item.metadata:
        answer = str(item.metadata["final_answer"])
    if given := boxed(answer) or _HASHES.findall(answer):
        numbers = [each for each in _HASHES.findall(answer) if value_of(each) is not None]
        return (numbers or given)[-1]
    if len(answer.split()) <= SHORT_ANSWER_WORDS:
        return answer or None
    return str(item.metadata["answer"]) if "answer" in item.metadata else None


def telling(item: Item) -> str | None:
    """An item's right choice or short answer, unless many problems have that one by chance."""
    final = (item.answer if item.answer_index is not None else final_of(item)) or ""
    return None if _BY_CHANCE.fullmatch(final.strip()) else final


@lru_cache(4096)
def plain(final: str) -> str:
    """Without what only changes how it is typeset."""
    final = _SPACING.sub("", _STYLE.sub(r" \1 ", final)).replace("−", "-")
    final = _UNIT.sub("", re.sub(r"\\[dt]frac", r"\\frac", final).strip().rstrip("."))
    final = re.sub(r"(?<=\d) +(\d+)/(\d+)", r"\\frac{\1}{\2}", final)  # 1 1/2 is not 11/2
    final = re.sub(r"\{(\w)\}", r"\1", re.sub(r"[\s~]+|^[a-z] ?=", "", final)).replace("{,}", ",")
    return final.replace(",", "") if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", final) else final


def letter_and_rest(final: str) -> tuple[str, str]:
    """Contests box both the choice and its value: \\textbf{(B) }12. Either may be empty."""
    final = plain(final)
    if found := _LETTERED.fullmatch(final):
        return found[1] or found[3], plain(found[2] or "")
    return "", final


@lru_cache(4096)
def value_of(final: str) -> Fraction | None:
    if not (found := _VALUE.fullmatch(letter_and_rest(final)[1])):
        return None
    written = found["decimal"] or found["over"] or f"{found['top']}/{found['bottom']}"
    return Fraction(found["sign"] + re.sub("[{}]", "", written))


def agree(first: str, second: str) -> bool:
    (letter, rest), (other_letter, other_rest) = letter_and_rest(first), letter_and_rest(second)
    if not (rest and other_rest):
        return bool(letter) and letter == other_letter
    value = value_of(first)
    return rest == other_rest or (value is not None and value == value_of(second))


def plainly_differ(first: str, second: str) -> bool:
    """Two numbers, of which neither is the other rounded, in another unit or sign, or recast as an
    integer, as when m/n becomes m + n."""
    one, other = value_of(first), value_of(second)
    if one is None or other is None:
        return False
    for fraction, whole in ((one, other), (other, one)):
        m, n = abs(fraction).as_integer_ratio()
        if n > 1 and abs(whole) in (m + n, abs(m - n), m * n, 100 * m + n):
            return False
    for written, value, exact in ((first, one, other), (second, other, one)):
        digits = re.fullmatch(r"-?\d*\.?(\d*)", letter_and_rest(written)[1])
        if digits and abs(value - exact) < Fraction(1, 10 ** len(digits[1])):
            return False
    low, high = sorted((abs(one), abs(other)))
    if not low:
        return bool(high)
    ratios = (*UNIT_RATIOS, 10 ** round(math.log10(high / low)))
    slack = 0 if low.denominator == high.denominator == 1 else 0.01  # for a rounded percentage
    return not any(math.isclose(high / low, ratio, rel_tol=slack) for ratio in ratios)


def without_reasoning(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip()


def after_marker(reply: str) -> str:
    """All that follows the last marker, such as "the answer is". Nothing if there is none."""
    *before, after = _MARKER.split(reply)
    return after if before else ""


def marked(reply: str) -> str:
    """The line after the last marker, or what is in its box."""
    after = after_marker(reply)
    is_boxed = after and reply.removesuffix(after).rstrip().endswith("boxed")
    return (is_boxed and _braced(after, 1).strip()) or after.strip().partition("\n")[0]


def choice_in(reply: str, is_label: bool = False) -> str | None:
    """The letter that a reply settles on, or a bare number. None if it hedges or names none."""
    text = unicodedata.normalize("NFKC", reply)
    text = re.sub(r"\\(?:text|math)\w*|[*_`$]", "", text).strip().removesuffix(".0")
    text = _REJECTED.sub("no", text)
    if alone := _ALONE.fullmatch(text):
        return alone[1].upper()
    if said := list(_STATED.finditer(text)):
        last = said[-1]
        return None if _ANOTHER.match(text, last.end()) else (last[1] or last[2]).upper()
    if (opening := _OPENING.match(text)) and not _ANOTHER.match(text, opening.end(1)):
        listed = re.findall(r"(?m)^\W?[A-Za-z][).:]", text)  # it may only repeat the options
        return opening[1].upper() if len(listed) < 2 else None
    capitals = set(_CAPITAL.findall(text))
    return capitals.pop() if len(capitals) == 1 and not is_label else None
