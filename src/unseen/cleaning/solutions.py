"""Where an item's solution ends, if a document gives one in its own words.

A sentence is a sign of one if it has the item's numbers or words, or is worded as a step. The
solution runs on while signs do. Unless it closes with a final answer, its end is in doubt, and it
is taken to run to the end of the section.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unseen.corpus.batch import TextBatch
from unseen.items.final_answers import final_of
from unseen.items.item import Item
from unseen.kernels.tokens import NUMBER
from unseen.scanning.index.vocabulary import english

# In characters. A sign counts this soon after the last one, and a strong one as far as REACH.
# Larger ones leave less of a rambling solution, and take more of the text around it.
QUIET, REACH, AT_ONCE = 1500, 8000, 400
# Words and numbers up to this Zipf frequency say something; a number up to the second says much.
TELLING_ZIPF, RARE_NUMBER_ZIPF = 4.8, 5.3

_SENTENCE = re.compile(r"[^\n]+?(?:(?<=[^\d\s][.?!])(?=\s)|(?<=[。？！])|$)", re.MULTILINE)
_STEP = re.compile(r"^\W*(?:step|stage|part|case|étape|paso|schritt|шаг) ?\w+\b|第.{1,3}步", re.I)
_WORKING = re.compile(
    r"^\W*(?:\d+[.)] |(?:first|second|third|next|finally),|therefore|thus|hence|let'?s|let us"
    r"|solution|explanation|proof|def |return |for .*:$|if .*:$)|[\w)] ?[=×÷] ?[-\w($]|```",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(r"#### ?[-$\d]|\\boxed|\banswer(?: is\b|\W{0,2}:)|答案", re.IGNORECASE)
_HEADING = re.compile(
    r"^#{1,6} |<h[1-6]\b|\f|^(?:chapter|section|problem|exercise|question) +[\dIVX]+\b", re.I | re.M
)


@dataclass(frozen=True)
class _Sign:
    end: int
    is_strong: bool
    closes: bool
    is_step: bool


def solution_end(text: str, start: int, item: Item, is_book: bool) -> int:
    """`start` is the end of the question. In a book, a long section ends where the signs have."""
    end, horizon, at, signs, is_closed = start, start + REACH, start, list[int](), False
    while at < min(horizon, len(text)):
        stop = text.find("\n", horizon, horizon + QUIET) + 1 or horizon
        for sign in _signs(text, at, stop, item):
            if sign.is_strong or (sign.end - end <= QUIET and not is_closed):
                end, is_closed = sign.end, sign.closes or (is_closed and not sign.is_step)
                signs.append(end)
                horizon = end + REACH if sign.is_strong or not is_book else horizon
        at = stop
    if is_closed or not signs or (len(signs) == 1 and end - start > AT_ONCE):
        return end
    if heading := _HEADING.search(text, end, end + REACH if is_book else len(text)):
        return heading.start()
    return min(len(text), end + QUIET) if is_book else len(text)


def _signs(text: str, start: int, end: int, item: Item) -> Iterator[_Sign]:
    sentences = list(_SENTENCE.finditer(text, start, end))
    own = "\n".join([item.question, *item.choices, item.answer or ""])
    vocabulary = english()
    tokens = vocabulary.tokenise(
        TextBatch.of_texts([own, final_of(item) or "", *(each[0] for each in sentences)])
    )
    lemmas, is_number = vocabulary.lemmas[tokens.terms], tokens.flags & NUMBER > 0
    zipf = vocabulary.zipf[lemmas]
    worths = np.where(is_number, 1 + (zipf <= RARE_NUMBER_ZIPF), zipf <= TELLING_ZIPF)
    worth = dict(zip(lemmas.tolist(), worths.tolist(), strict=True))
    keys, final, *others = (
        set(each.tolist()) for each in np.split(lemmas, tokens.piece_bounds[1:-1])
    )
    is_telling = sum(map(worth.__getitem__, final)) >= 2
    for sentence, words in zip(sentences, others, strict=True):
        shared = sum(map(worth.__getitem__, words & keys))
        is_step, is_announced = (
            bool(_STEP.search(sentence[0])),
            bool(_ANNOUNCED.search(sentence[0])),
        )
        has_final = bool(final) and final <= words and (is_telling or is_announced)
        if shared >= 2 or is_step or is_announced or has_final or _WORKING.search(sentence[0]):
            closes = is_announced and (has_final or not final or bool(item.choices))
            yield _Sign(sentence.end(), is_step or has_final, closes, is_step)
