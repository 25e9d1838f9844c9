"""A benchmark and its items, whatever layout they were read from."""

from dataclasses import dataclass, field
from typing import Any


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
