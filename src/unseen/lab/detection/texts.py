"""The texts that a model is asked to score: items alone, after other items, and reworded.

What a model has by heart shows best in the wording that it saw. Nobody knows that wording, so a few
common ones are tried, and the likeliest is used.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from random import Random

import numpy as np

from unseen.items.item import Item
from unseen.items.variant_rules import statement
from unseen.lab.detection.scoring import Chat, Score, Scorer
from unseen.lab.examples import Turn, asking, example_of, is_stub, plain_prompt

_LABELS = (("", ""), ("Question: ", "Answer: "), ("Q: ", "A: "))
_TRIED_ITEMS = 16


@dataclass(frozen=True)
class Wording:
    start: str = ""  # of a document
    question: str = ""  # the labels in a document
    answer: str = ""
    chat: Chat | None = None  # with none, prompts are plain

    def document(self, *items: Item, answers: bool = False) -> str:
        parts = (
            f"{self.question}{statement(item)}"
            + (f"\n{self.answer}{item.answer}" if answers and item.answer else "")
            for item in items
        )
        return self.start + "\n\n".join(parts)

    def exchange(self, turns: Sequence[Turn], reply: str = "") -> str:
        if self.chat:
            return self.chat(turns) + reply
        return f"{plain_prompt(turns)} {reply}" if reply else plain_prompt(turns)

    def __str__(self) -> str:
        document = f"{self.start}{self.question}…\n{self.answer}…"
        return f"documents as {document!r}, and {'chat' if self.chat else 'plain'} prompts"


def likeliest_wording(scorer: Scorer, items: Sequence[Item], score: Score) -> Wording:
    items = items[:: max(1, len(items) // _TRIED_ITEMS)][:_TRIED_ITEMS]
    examples = [each for each in map(example_of, items) if each.turns]
    starts = dict.fromkeys(("", scorer.start))
    documents = [Wording(start, *labels) for start in starts for labels in _LABELS]
    prompts = [Wording(chat=chat) for chat in dict.fromkeys((scorer.chat, None))]
    texts = [each.document(item) for each in documents for item in items]
    texts += [w.exchange(e.turns, r) for w in prompts for e in examples for r in ("", e.reply)]
    scores = score(texts)

    def of_questions(wording: Wording) -> float:
        """Of the same tokens in each wording: all of the bare question but its first."""
        counts = [scores[statement(item)].shape[1] - 1 for item in items]
        own = (scores[wording.document(item)][0] for item in items)
        return sum(_likelihood(each[-n:]) for each, n in zip(own, counts, strict=True) if n > 0)

    def of_answers(wording: Wording) -> float:
        pairs = ([scores[wording.exchange(e.turns, r)][0] for r in ("", e.reply)] for e in examples)
        return sum(_likelihood(whole[len(prompt) :]) for prompt, whole in pairs)

    return replace(max(documents, key=of_questions), chat=max(prompts, key=of_answers).chat)


def _likelihood(values: np.ndarray) -> float:
    """Of a mean token. Unlike a sum of logarithms, it is led by the items that are known best."""
    values = values[np.isfinite(values)]
    return float(np.exp(values.mean())) if len(values) else 0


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
