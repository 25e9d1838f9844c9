"""Puts a made text where corpora have such texts: in a page, a row, or a chat with a reply."""

import random
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from fitting import edits
from fitting.corpus_of_pairs import is_english
from fitting.sources import foreign_prose, prose
from perf import data
from perf.planting import plant
from unseen.items import final_answers
from unseen.items.cores import is_programming_task
from unseen.items.item import Item

IN_A_PAGE, WITH_A_REPLY, ALONE_WEIGHT = 0.5, 0.4, 2.0
# The share of replies to a duplicate that are wrong, and of replies to another question on its
# topic that give the item's answer.
WRONG, COINCIDENT = 0.1, 0.07
_REPLIES = (
    *("{}", "{}.", "The answer is {}.", "Answer: {}", "A: {}", "It is {}.", "**{}**"),
    *("The correct answer is: {}", "That would be {}. {more}", "{}. {more}"),
    *("Let me think. {more} So the answer is {}.", "Sure! {more} {more} Final answer: {}"),
)
_PROMPTS = ("Question: ", "Q: ", "Answer the following question.\n", "Quick one: ", "7. ")


class Relation(IntEnum):
    OTHER = 0
    VARIANT = 1
    SAME = 2


OTHER, VARIANT, SAME = Relation


class Made(NamedTuple):
    group: str
    text: str
    item_id: str = ""  # the item that it was made from
    relation: Relation = OTHER  # to that item
    weight: float = 1.0
    reply: str = ""  # its own answer, if it has one in other words than its item's
    is_optional: bool = False  # a variant that need not be found


class Example(NamedTuple):
    made: Made
    fields: tuple[str, ...]
    start: int = 0  # where the made text is, in bytes of the first field
    end: int = 0
    setting: str = ""


def lettered(question: str, choices: Sequence[str]) -> str:
    return "\n".join([question, *(f"{a}. {c}" for a, c in zip("ABCDE", choices, strict=False))])


def _answer(made: Made, item: Item | None, others: list[str], rng: random.Random) -> str:
    if item is None or (made.reply and rng.random() < 0.7):
        return made.reply
    if is_programming_task(item):
        return edits.with_other_identifiers(item.answer or "", rng) * (made.relation == SAME)
    own = item.answer if item.choices else final_answers.final_of(item)
    if not own or (not is_english(made.text) and not own.isdigit()):
        return ""
    if rng.random() < (1 - WRONG if made.relation == SAME else COINCIDENT):
        return edits.with_synonyms(own, rng) if rng.random() < 0.25 else own
    if own.isdigit():
        return edits.renumbered(own, rng)
    return rng.choice([each for each in item.choices if each != own] or others)


def placed(texts: list[Made], items: dict[str, Item]) -> list[Example]:
    english, foreign, answers = (
        prose()[:300] + data.textbooks("fit"),
        foreign_prose(),
        defaultdict(list),
    )
    for item in items.values():
        answers[item.id.partition("-")[0]] += [(item.answer or "no")[:40]]
    found = []
    for made in texts:
        rng = random.Random(made.text)
        hosts = english if is_english(made.text) or rng.random() < 0.5 else foreign
        document, start, end = plant(made.text, rng.choice(hosts), rng)
        before, after = document[:start], document[end:]
        setting = "page" if rng.random() < IN_A_PAGE else "row"
        if setting == "row":
            before, after = rng.choice(_PROMPTS) * (rng.random() < 0.2), ""
        others, reply = answers[made.item_id.partition("-")[0]], ""
        if (rng.random() < WITH_A_REPLY or made.group == "same answer") and (
            answer := _answer(made, items.get(made.item_id), others, rng)
        ):
            more = document[end:].strip()[:200].rpartition(".")[0].replace("\n", " ")
            frame = rng.choice(_REPLIES) if len(answer) < 120 else "{}"
            if made.relation and setting == "page" and made.text[-1].isalpha():
                frame = "Answer: {}"  # or it would only state the fact
            reply, setting = frame.format(answer, more=f"{more}."), f"{setting} with a reply"
        is_a_turn = reply and not after and rng.random() < 0.6
        glued = rng.choice(["\n", "\n\n", " "]) + reply if reply and not is_a_turn else ""
        if made.relation and setting == "row":  # as most are in fine-tuning data
            made = made._replace(weight=made.weight * ALONE_WEIGHT)
        fields = (before + made.text + glued + after, *[reply] * bool(is_a_turn))
        start = len(before.encode())
        found.append(Example(made, fields, start, start + len(made.text.encode()), setting))
    return found
