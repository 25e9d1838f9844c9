"""The texts that a model is asked to score: items alone, after other items, and reworded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from random import Random

from unseen.items.item import Item
from unseen.lab.detection.wording import Wording
from unseen.lab.examples import asking, example_of, is_stub


@dataclass(frozen=True)
class ItemTexts:
    """A text is empty if the item lacks what it takes. Each ends with the part that is judged."""

    question: str  # with its passage and choices
    question_in_context: str
    stem: str = ""  # without the choices, which a rewording often keeps
    reworded_stem: str = ""
    # Fine-tuning usually puts no loss on a prompt, and so leaves its trace on the answer alone.
    prompt: str = ""
    answer: str = ""
    answer_in_context: str = ""
    answer_to_reworded: str = ""


@dataclass(frozen=True)
class Texts:
    items: list[ItemTexts]
    orders: list[tuple[str, str]]  # of two neighbouring items: as published, and swapped

    def all(self) -> list[str]:
        return [text for group in (*map(astuple, self.items), *self.orders) for text in group]


def sample_pairs(items: Sequence[Item], limit: int | None, seed: int) -> list[Item]:
    """Neighbours stay together, for the test of order."""
    if not limit or limit >= len(items):
        return list(items)
    starts = sorted(Random(seed).sample(range(0, len(items) - 1, 2), (limit + 1) // 2))
    return [item for start in starts for item in items[start : start + 2]][:limit]


def texts_of(
    items: Sequence[Item], reworded: Mapping[str, Item], wording: Wording, seed: int
) -> Texts:
    made = [
        _item_texts(item, other, reworded.get(item.id), wording)
        for item, other in zip(items, _contexts(items, seed), strict=True)
    ]
    orders = [
        (wording.document(a, b, answers=True), wording.document(b, a, answers=True))
        for a, b in zip(items[::2], items[1::2], strict=False)
    ]
    return Texts(made, orders)


def _contexts(items: Sequence[Item], seed: int) -> Iterator[Item]:
    """For each item, any other but the one before it, which a model may have seen it follow."""
    rng = Random(seed)
    for n in range(len(items)):
        yield items[(n + rng.randrange(1, max(2, len(items) - 1))) % len(items)]


def _item_texts(item: Item, other: Item, reworded: Item | None, wording: Wording) -> ItemTexts:
    texts = {
        "question": wording.document(item),
        "question_in_context": wording.document(other, item),
    }
    if reworded:
        texts["stem"] = wording.document(replace(item, choices=()))
        texts["reworded_stem"] = wording.document(replace(reworded, choices=()))
    own, shown = example_of(item), example_of(other)
    if own.turns:  # a reply that repeats a function's signature is judged on the body alone
        repeated = own.reply.removesuffix(item.answer or "") if is_stub(item) else ""
        texts["prompt"] = wording.exchange(own.turns, repeated)
        texts["answer"] = wording.exchange(own.turns, own.reply)
    if own.turns and shown.turns:
        turns = (*shown.turns, ("assistant", shown.reply), *own.turns)
        texts["answer_in_context"] = wording.exchange(turns, own.reply)
    if own.turns and reworded:
        asked = asking(replace(reworded, tests=item.tests))
        texts["answer_to_reworded"] = wording.exchange([("user", asked)], own.reply)
    return ItemTexts(**texts)
