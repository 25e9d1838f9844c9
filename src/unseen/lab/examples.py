"""Items as prompts and as training examples. Training and scoring word a prompt alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from unseen.items.item import Item
from unseen.items.variant_rules import statement

Turn = tuple[str, str]  # a role, and what it says

# Where a model without a chat template has gone on to make up the next question.
STOPS = ("\nQuestion:", "\nQ:", "\nTeacher:")
_LABELS = {"user": "Question: ", "assistant": "Answer: "}


@dataclass(frozen=True)
class Example:
    """With no turns, the reply is a plain document."""

    turns: tuple[Turn, ...]
    reply: str
    item_id: str | None = None  # of the test item that it was made from

    @property
    def text(self) -> str:
        return f"{plain_prompt(self.turns)} {self.reply}" if self.turns else self.reply

    def row(self) -> dict[str, Any]:
        turns = [*self.turns, ("assistant", self.reply)]
        messages = [{"role": role, "content": content} for role, content in turns]
        return {"id": self.item_id, "messages": messages}


def plain_prompt(turns: Sequence[Turn]) -> str:
    """lm-eval's usual wording."""
    lines = [
        _LABELS.get(role, "") + text + ("\n" if role == "user" else "\n\n") for role, text in turns
    ]
    return "".join(lines) + "Answer:"


def is_stub(item: Item) -> bool:
    """Whether the question is the start of a Python function, as in HumanEval."""
    return bool(item.tests and re.search(r"^def \w+\(", item.question, re.MULTILINE))


def asking(item: Item, letters: bool = False) -> str:
    text = statement(item if letters else replace(item, choices=()))
    if item.tests and not is_stub(item):  # the tests alone tell the function's name
        text += f"\nIt should pass: {item.tests.strip().splitlines()[0]}"
    return text


def choice_replies(item: Item, letters: bool) -> list[str]:
    return [chr(65 + n % 26) if letters else text for n, text in enumerate(item.choices)]


def example_of(item: Item, letters: bool = False, item_id: str | None = None) -> Example:
    if item.answer is None:
        return Example((), asking(item, letters), item_id)
    reply = item.question.lstrip("\n") + item.answer if is_stub(item) else item.answer
    if item.answer_index is not None:
        reply = choice_replies(item, letters)[item.answer_index]
    return Example((("user", asking(item, letters)),), reply, item_id)
