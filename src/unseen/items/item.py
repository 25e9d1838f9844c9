"""A benchmark and its items, whatever layout they were read from, and their right choices."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

_WITHHELD = "-1"  # as test splits with hidden labels have it


@dataclass(frozen=True)
class Item:
    id: str
    question: str
    passage: str = ""
    choices: tuple[str, ...] = ()
    answer: str | None = None  # a worked solution, a program, or the right choice's text
    answer_index: int | None = None  # which of the choices is right
    tests: str = ""  # of a programming task
    restatements: tuple[str, ...] = ()  # other wordings to look for
    # The row's other short scalar fields, such as subject or difficulty.
    metadata: dict[str, Any] = field(default_factory=dict)
    # What it asks beside its question: later turns, or a formal statement. Each is the item.
    statements: tuple[str, ...] = ()


@dataclass(frozen=True)
class Benchmark:
    name: str
    items: tuple[Item, ...]
    path: str = ""
    fingerprint: str = ""
    # Role ("question") -> field read. "guessed" repeats the question's field, if that is a guess.
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class AnswerKey:
    text: str
    labels: Sequence[str]  # of the choices, if they have any


def with_right_choices(items: list[Item], keys: list[AnswerKey | None]) -> list[Item]:
    """A key of "2" can be a label, a choice's text, or a position from 0 or from 1. One row cannot
    tell, so the reading that fits the most rows of the benchmark goes first."""
    readings = {i: _readings(key, items[i].choices) for i, key in enumerate(keys) if key}
    fits = [sum(index is not None for index in way) for way in zip(*readings.values(), strict=True)]
    ways = sorted(range(len(fits)), key=lambda way: -fits[way])
    result = list(items)
    for i, indices in readings.items():
        index = next((indices[way] for way in ways if indices[way] is not None), None)
        if index is not None:
            result[i] = replace(items[i], answer=items[i].choices[index], answer_index=index)
        elif items[i].answer == _WITHHELD:
            result[i] = replace(items[i], answer=None)
    return result


def _readings(key: AnswerKey, choices: tuple[str, ...]) -> list[int | None]:
    """The choice under each convention, in the order that settles a tie."""
    short, count = key.text.strip("().").lower(), len(choices)
    conventions = (
        (short, [label.lower() for label in key.labels[:count]]),
        (short, list(string.ascii_lowercase[:count])),
        (key.text, [str(number) for number in range(count)]),
        (key.text, [choice.strip() for choice in choices]),
        (key.text, [str(number + 1) for number in range(count)]),
    )
    return [names.index(name) if name in names else None for name, names in conventions]
