"""Reads a file of duplicates as items, each with the answer that is right for it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unseen.items.duplicates import read_duplicates, read_rows
from unseen.items.item import Benchmark, Item
from unseen.lab.answers import ALSO_RIGHT

_LISTED_CHOICE = re.compile(r"\n[A-Z]\. (.*)\Z")
# A duplicate of these kinds has an answer of its own, or holds it in its text.
_OTHER_ANSWER = ("template", "code")


@dataclass(frozen=True)
class Variant:
    kind: str
    item: Item  # with the id of the item that it duplicates; its answer is None if unknown


def read_variants(path: str | Path, benchmark: Benchmark) -> list[Variant]:
    """Rows with `item_id` and `text`, as `unseen expand` writes them."""
    wanted = {(each.item_id, each.text) for each in read_duplicates([path], [benchmark])}
    items = {item.id: item for item in benchmark.items}
    pairs = [
        (items[str(row["item_id"])], row)
        for _, row in read_rows([path])
        if (str(row["item_id"]), str(row["text"])) in wanted
    ]
    # As in a benchmark, positions count from 0 unless the file shows that they count from 1.
    given = {
        (str(row.get("answer")).strip(), str(len(item.choices)))
        for item, row in pairs
        if item.choices
    }
    first = int(any(a == count for a, count in given) and all(a != "0" for a, _ in given))
    return [Variant(_kind(row), _variant(item, row, first)) for item, row in pairs]


def _kind(row: dict[str, Any]) -> str:
    return str(row.get("kind") or "paraphrase").strip().lower()


def _variant(item: Item, row: dict[str, Any], first: int) -> Item:
    text, listed = str(row["text"]).strip(), list[str]()
    while len(listed) < len(item.choices) and (last := _LISTED_CHOICE.search(text)):
        text, listed = text[: last.start()], [last[1], *listed]
    choices = tuple(listed) if len(listed) == len(item.choices) else item.choices
    if item.choices and isinstance(row.get("choices"), list) and row["choices"]:
        choices = tuple(map(str, row["choices"]))
    given, keeps_answer = row.get("answer"), _kind(row) not in _OTHER_ANSWER
    given = given.strip() if isinstance(given, str) else given
    if choices:
        index = _right_choice(given, choices, item if keeps_answer else None, first)
        answer = None if index is None else choices[index]
    else:  # a table has the column in every row, so an empty answer is a missing one
        inherited = item.answer if keeps_answer else None
        index, answer = None, inherited if given in (None, "") else str(given)
    # `expand` rewords a passage too, but other people's paraphrases are often of the question.
    is_short = len(text) < len(item.question) + len(item.passage) / 2
    return replace(
        item,
        question=text,
        passage=item.passage if is_short and _kind(row) == "paraphrase" else "",
        choices=choices,
        answer=answer,
        answer_index=index,
        tests="",
        metadata={
            k: v for k, v in item.metadata.items() if k != ALSO_RIGHT or answer == item.answer
        },
    )


def _right_choice(
    given: Any, choices: tuple[str, ...], same_as: Item | None, first: int
) -> int | None:
    """By its text or letter, by the item's where that is among them, or by its position."""
    letters = [chr(65 + n) for n in range(len(choices))]
    for keys in (choices, letters):
        if given in keys:
            return keys.index(given)
    if same_as and choices == same_as.choices:
        return same_as.answer_index
    if same_as and same_as.answer in choices:  # they have been reordered
        return choices.index(same_as.answer)
    positions = [str(n + first) for n in range(len(choices))]
    if str(given) in positions:
        return positions.index(str(given))
    return same_as.answer_index if same_as and len(choices) == len(same_as.choices) else None
