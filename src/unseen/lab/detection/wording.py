"""How items are set out as text. What a model has by heart shows best in the wording that it saw.

Nobody knows that wording, so a few common ones are tried, and the likeliest is used.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unseen.items.item import Item
from unseen.items.variant_rules import statement
from unseen.lab.detection.scoring import Chat, Score, Scorer
from unseen.lab.examples import Turn, example_of, plain_prompt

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
