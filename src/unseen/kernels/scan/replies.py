"""What the text around a window has of the rest of its item: answer, options and passage.

Each word counts by its rarity, so an answer that anyone might give by chance proves little.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import allocating, inlined, kernel
from unseen.kernels.scan.alignment import MAX_TOKENS, likeness
from unseen.kernels.scan.tables import Forms, Words

Reply = IntEnum(
    "Reply",
    """answer_weight answer_next answer_found answer_later answer_last reply_length
    has_choices lists_options choices_near passage_near solution_near""",
    start=0,
    module=__name__,
)
# In tokens: the start of a reply, how far on an answer is looked for, and a reply's last words.
NEXT, LATER, LAST = 14, 200, 12
LONG_REPLY = 20  # how much longer a reply is says nothing of a match
# A list's first label lies this near to its question, and each next one this near to the last.
FIRST_LABEL, NEXT_LABEL = 5, 40
CONTENT_WEIGHT, SYNONYM = 0.45, 0.4
COLUMNS, _ASKED, _SEEN = len(Reply), 1, 2


@inlined
def _mark(terms: NDArray, words: Words, marks: NDArray[np.uint8], bit: int, on: bool) -> None:
    for term in terms:
        lemma = words.lemmas[term]
        marks[lemma] = marks[lemma] | bit if on else marks[lemma] & ~bit


@kernel
def _share(
    text: NDArray, forms: Forms, part: tuple, words: Words, marks: NDArray[np.uint8], soft: bool
) -> tuple[float, float]:
    """Of the words of a range of forms that the question lacks: the share in `text`, and their
    weight. A `soft` share gives credit for synonyms."""
    first = forms.bounds[part[0]]
    total = found = 0.0
    text = text if part[1] > part[0] else text[:0]
    _mark(text, words, marks, _SEEN, True)
    for at in range(first, min(forms.bounds[part[1]], first + MAX_TOKENS)):
        lemma, weight = words.lemmas[forms.terms[at]], float(forms.weights[at])
        if marks[lemma] & _ASKED:
            continue
        credit, row = 1.0 if marks[lemma] else 0.0, words.vector_rows[lemma]
        # One name is like another, but is another thing.
        is_name = forms.flags[at] & t.CAPITAL and at > first
        if soft and not credit and row >= 0 and weight > CONTENT_WEIGHT and not is_name:
            for term in text:
                if words.vector_rows[term] >= 0 and not marks[words.lemmas[term]] & _ASKED:
                    credit = max(credit, likeness(words.vectors, row, words.vector_rows[term]))
            credit *= credit > SYNONYM
        total, found = total + weight, found + weight * credit
    _mark(text, words, marks, _SEEN, False)
    return found / (total + 0.2), total


@kernel
def _options_end(tokens: t.Tokens, start: int, high: int, words: Words) -> int:
    """Where a list of three labelled options or more ends, if one starts here; else 0."""
    count, limit, last, longest, sort = 0, start + FIRST_LABEL, start, 0, 0
    for at in range(start, high):
        flags = tokens.flags[at]
        if at > limit:
            break
        is_next = words.labels[tokens.terms[at]] == count + 1 and flags & t.PUNCTUATION
        if (
            is_next
            and flags & (t.STOP | t.COLON | t.CLOSING)
            and (not count or flags & t.NUMBER == sort)
        ):
            count, limit, sort = count + 1, at + NEXT_LABEL, flags & t.NUMBER
            last, longest = at, max(longest, at - last)
    return min(last + longest + NEXT, high) * (count >= 3)


@allocating
def around(
    tokens: t.Tokens,
    documents: NDArray[np.int64],
    words: Words,
    forms: Forms,
    windows: NDArray[np.int64],
) -> NDArray[np.float32]:
    """A row of `Reply` for each (form, start, end, document)."""
    rows = np.zeros((len(windows), COLUMNS), np.float32)
    marks, terms = np.zeros(len(words.lemmas), np.uint8), tokens.terms
    for n in range(len(windows)):
        (form, start, end, document), out = windows[n], rows[n]
        item, low, high = forms.items[form], documents[document], documents[document + 1]
        asked = forms.terms[forms.bounds[form] : forms.bounds[form + 1]]
        _mark(asked, words, marks, _ASKED, True)
        # The reply is the rest of the field, or else the next field.
        field = np.searchsorted(tokens.piece_bounds, end, "right")
        reply_end = min(high, tokens.piece_bounds[min(field, len(tokens.piece_bounds) - 1)])
        out[Reply.reply_length] = min(reply_end - end, LONG_REPLY)
        listed = _options_end(tokens, end, high, words)
        out[Reply.lists_options] = listed > 0

        part = np.int64(forms.result[item, 0]), np.int64(forms.result[item, 1])
        size = forms.bounds[part[1]] - forms.bounds[part[0]]
        text = terms[end : max(listed, min(high, end + NEXT + 2 * size))]
        share, out[Reply.answer_weight] = _share(text, forms, part, words, marks, True)
        out[Reply.answer_next], out[Reply.answer_found] = share, share * out[Reply.answer_weight]
        text = terms[max(end, reply_end - LAST - size) : reply_end]
        out[Reply.answer_last] = _share(text, forms, part, words, marks, False)[0]

        first, last = np.int64(forms.choices[item, 0]), np.int64(forms.choices[item, 1])
        size, out[Reply.has_choices] = forms.bounds[last] - forms.bounds[first], last > first
        options_end = max(listed, min(high, end + min(size * 3 // 2 + 12, LATER)))
        # A field of its own is all reply. A page on the topic soon has the answer's words anyway.
        is_a_turn = tokens.piece_bounds[field - 1] == end
        text = terms[end : min(high, end + LATER) if is_a_turn else options_end]
        out[Reply.answer_later] = _share(text, forms, part, words, marks, False)[0]
        text = terms[start:options_end]
        for choice in range(first, last):
            share = _share(text, forms, (choice, choice + 1), words, marks, listed > 0)[0]
            out[Reply.choices_near] += share / (last - first)

        part = np.int64(forms.solution[item, 0]), np.int64(forms.solution[item, 1])
        size = forms.bounds[part[1]] - forms.bounds[part[0]]
        text = terms[start : min(high, end + min(size * 3 // 2 + 40, 2 * LATER))]
        share, weight = _share(text, forms, part, words, marks, False)
        out[Reply.solution_near] = share * weight / (weight + 3)
        part = np.int64(forms.passage[item, 0]), np.int64(forms.passage[item, 1])
        text = terms[
            max(low, start - (forms.bounds[part[1]] - forms.bounds[part[0]]) * 3 // 2) : start
        ]
        out[Reply.passage_near] = _share(text, forms, part, words, marks, False)[0]
        _mark(asked, words, marks, _ASKED, False)
    return rows
