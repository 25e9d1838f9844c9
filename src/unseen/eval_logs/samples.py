"""Per-item results, whichever tool wrote them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from unseen.common.messages import UnseenError
from unseen.items.layout_hints import leaves

# C, I, P and N are Inspect's: correct, incorrect, partly correct and no answer.
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "correct", "right", "pass", "passed", "c"), 1.0),
    **dict.fromkeys(("false", "no", "n", "incorrect", "wrong", "fail", "failed", "i"), 0.0),
    "p": 0.5,
}
_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null", "\\n", "[]"})
_ROUNDING = 1e-6  # what a sum of 32-bit floats can be off by


@dataclass(frozen=True)
class Sample:
    place: str  # for errors
    key: str  # the same for the epochs of one item
    id: str | None
    texts: tuple[str, ...]  # those that hold the item
    values: dict[str, Any]  # by metric, as written
    reply: str | None = None  # what the model wrote, or the option that it found likeliest
    option: int | None = None  # that option's place
    fields: dict[str, Any] = field(default_factory=dict)  # of the item, where the log keeps them
    row: int | None = None  # the harness's own count of the items, from 0
    epoch: int = 1


@dataclass
class Log:
    """One model's results on one task, in one metric."""

    file: str
    format: str
    model: str
    task: str
    samples: list[Sample]
    metric: str
    other_metrics: list[str] = field(default_factory=list)
    trusts_numbers: bool = False  # the user has said that its ids are the benchmark's
    warnings: list[str] = field(default_factory=list)
    run: str = ""  # the same in all the files of one start of a harness
    filters: list[str] = field(default_factory=list)  # lm-eval's; the replies are the first one's


def is_blank(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(is_blank, value))
    return value is None or (
        isinstance(value, str | float) and str(value).strip().lower() in _BLANKS
    )


def tries_in(value: Any) -> list[Any]:
    """A list has a score for each of several tries. In a CSV it is a text."""
    if isinstance(value, str) and (listed := re.fullmatch(r"\[([^\[\]]*)\]", value.strip())):
        value = re.findall(r"""[^\s,'"]+""", listed[1])
    return value if isinstance(value, list) else [value]


def as_fraction(value: Any) -> float | None:
    """None unless the value is a score from 0 to 1, or a list of them, which is averaged."""
    if type(value) in (int, float, bool) and value in (0, 1):  # as nearly all are
        return float(value == 1)
    found = [_one_fraction(each) for each in tries_in(value) if not is_blank(each)]
    scores = [each for each in found if each is not None]
    return fmean(scores) if scores and scores == found else None


def _one_fraction(value: Any) -> float | None:
    """In any of its usual spellings."""
    text = unicodedata.normalize("NFKC", str(value)).strip().lower()
    if text in _WORDS:
        return _WORDS[text]
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        return None
    for end in (0.0, 1.0):
        if abs(number - end) < _ROUNDING:
            return end
    return number if 0 < number < 1 else None


def are_lists(values: Iterable[Any]) -> bool:
    """Such a field may be no score at all, so it is the last to be taken for one."""
    return any(len(tries_in(value)) > 1 for value in values)


def score_of(sample: Sample, metric: str) -> float | None:
    """None if the sample was not scored."""
    if is_blank(value := sample.values.get(metric)):
        return None
    if (score := as_fraction(value)) is None:
        raise UnseenError(
            f"{sample.place}: {metric} is {str(value)[:60]!r}, which is not a score",
            "a score is a number from 0 to 1, a percentage with its sign, true or false, or a list",
            fix="correct the value, or choose another field with --score-field",
        )
    return score


def as_id(value: Any) -> str | None:
    """A spreadsheet or a data frame may have made 7.0 of 7."""
    if value is None or value != value or isinstance(value, dict | list):
        return None
    text = str(value).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text or None


def flattened(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in leaves(values) if value != {}}


def strings_in(value: Any) -> tuple[str, ...]:
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return tuple(text for child in children for text in strings_in(child))
    return (value,) if isinstance(value, str) and value.strip() else ()
