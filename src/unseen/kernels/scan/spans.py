"""Which sentences pose a problem. Most prose poses none, and then costs next to nothing.

A linear model reads a sentence's words and shape. `fitting/spans.py` fits it.
"""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import inlined, kernel

LONGEST_SENTENCE = 60
_SENTENCE_END = t.STOP | t.QUESTION | t.COLON | t.PARAGRAPH | t.RESTART
# The model gives the log-odds that a sentence closes a problem, and that it opens one.
CLOSES, OPENS = range(2)
WEIGHT_STEP = 1 / 16
# A feature is a word in one of these places, or a shape. Rarer words are all alike.
ANYWHERE, FIRST, SECOND, AFTER_MARK, LAST, SHAPE = range(6)
WORDS = 1 << 15
FEATURES, MOST_FEATURES = SHAPE * WORDS + 1024, 2 * LONGEST_SENTENCE + 12


@inlined
def ends_sentence(flags: NDArray[np.int32], at: int) -> bool:
    return bool(flags[at] & _SENTENCE_END or (flags[at] & t.LINE and flags[at + 1] & t.CAPITAL))


@inlined
def sentence_end(flags: NDArray[np.int32], start: int) -> int:
    """A field's last token ends a paragraph, so this never leaves the field."""
    end = start
    while not ends_sentence(flags, end) and end - start < LONGEST_SENTENCE:
        end += 1
    return end + 1


@inlined
def _word(tokens: t.Tokens, at: int) -> int:
    if tokens.flags[at] & t.NUMBER:
        return WORDS - 1
    return int(np.int64(tokens.terms[at])) if tokens.terms[at] < WORDS - 1 else 0


@kernel
def features(tokens: t.Tokens, start: int, end: int, out: NDArray[np.int32]) -> int:
    """Leaves a sentence's features in `out`, and gives their number. The first are ANYWHERE."""
    flags, length, count = tokens.flags, end - start, end - start
    marks = symbols = capitals = 0
    for at in range(start, end):
        out[at - start] = _word(tokens, at)
        if at > start and flags[at - 1] & t.PUNCTUATION:
            out[count], count = AFTER_MARK * WORDS + out[at - start], count + 1
            marks += 1
        symbols += flags[at] & t.SYMBOLIC > 0
        capitals += flags[at] & t.CAPITAL > 0
    last, before = flags[end - 1], flags[start - 1] if start else t.EDGE | t.PARAGRAPH
    mark = 1 if last & t.QUESTION else 2 if last & t.COLON else 3 if last & t.STOP else 0
    following = 0 if last & t.EDGE else flags[end]
    is_labelled = following & t.SYMBOLIC > 0 and following & t.PUNCTUATION > 0
    shapes = (
        int(np.log2(length) * 2),
        16 + min(8 * marks // length, 7),
        24 + min(8 * symbols // length, 7),
        32 + min(8 * capitals // length, 7),
        40 + is_labelled + 2 * (last & t.CAPITAL > 0) + 4 * (last & t.PARAGRAPH > 0),
        48 + (last & t.EDGE > 0) + 2 * (before & t.PARAGRAPH > 0) + 4 * (flags[start] & t.CAPITAL),
    )
    for shape in shapes:  # each means something else before a question mark than before a stop
        out[count], count = SHAPE * WORDS + 64 * mark + shape, count + 1
    out[count], out[count + 1] = FIRST * WORDS + out[0], SECOND * WORDS + out[min(1, length - 1)]
    out[count + 2] = (LAST if mark != 3 else SECOND) * WORDS + out[length - 1] * (mark != 3)
    return count + 3


@kernel
def posed(
    tokens: t.Tokens, start: int, end: int, weights: NDArray[np.int8], room: NDArray[np.int32]
) -> tuple[float, float]:
    """The log-odds that a sentence closes a problem, and that it opens one."""
    closes = opens = 0.0
    for n in range(features(tokens, start, end, room)):
        closes, opens = closes + weights[room[n], CLOSES], opens + weights[room[n], OPENS]
        if n + 1 == end - start:  # or a long sentence would be surer than a short one
            closes, opens = closes / np.sqrt(n + 1), opens / np.sqrt(n + 1)
    return closes * WEIGHT_STEP, opens * WEIGHT_STEP
