"""Files whose items lie inside their records, to a record for each item."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from unseen.corpus.records.chunk import Record
from unseen.items.layout import ItemFields, is_item_field

# The questions on one passage, in DROP and in SQuAD.
_QUESTION_LISTS = ("qa_pairs", "qas")


def unwrapped(records: Iterator[Record], named: ItemFields) -> Iterator[Record]:
    first, second = next(records, None), next(records, None)
    if first is None:
        return
    every = chain(filter(None, (first, second)), records)
    is_item = any(is_item_field(n, ("question",)) or n == named.question for n in first.value)
    if not is_item and any(_questions(first.value)):
        # A record without questions stays, to be refused as any row in another layout is.
        rows = ((r.line, row) for r in every for row in [*_questions(r.value)] or [r.value])
        yield from (Record(number, line, row) for number, (line, row) in enumerate(rows))
    elif not second and (inner := _wrapped_items(first.value, named)):
        yield from (Record(number, None, row) for number, row in enumerate(inner))
    else:
        yield from every


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _questions(value: Any) -> Iterator[dict[str, Any]]:
    """Each question at any depth, with the fields of its passage."""
    if isinstance(value, dict):
        for name in _QUESTION_LISTS:
            if _are_rows(value.get(name)):
                shared = {key: each for key, each in value.items() if key != name}
                yield from (shared | question for question in value[name])
                return
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _questions(each)


def _wrapped_items(whole: dict[str, Any], named: ItemFields) -> list[dict[str, Any]]:
    """A file that is one object may hold its items in a list, as `{"examples": [...]}` does."""
    lists = [
        value
        for name, value in whole.items()
        if _are_rows(value) and name not in ("choices", "options") and not is_item_field(name)
    ]
    if "question" in whole or not lists:
        return []
    inner: list[dict[str, Any]] = max(lists, key=len)
    has_items = any(is_item_field(name) or name == named.question for name in inner[0])
    # If nothing is known at either level, the error should name the fields of the rows.
    is_unknown = not named.question and not any(map(is_item_field, whole))
    return inner if has_items or is_unknown else []
