"""Compares text with whole forms, as bags of weighted words, through an inverted index.

`retrieve` finds each benchmark's nearest forms to the spans that pose a problem. `neighbourhoods`
then tells a duplicate, which is near one form, from a text of its genre, which is near many.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import spans
from unseen.kernels import tokens as t
from unseen.kernels.compiling import allocating, inlined, kernel
from unseen.kernels.tables import (
    ANSWERS,
    LISTS,
    SIZES,
    WEIGHT_BITS,
    WEIGHT_MASK,
    Bags,
    Forms,
    Words,
)

# For each size of bag, a span takes in sentences until it has this many tokens.
SPAN_TOKENS = (8, 26, 65, 150)
# A field's first paragraph, up to this many tokens, is searched from both ends whatever it says:
# a row of training data is often a problem and no more.
FIRST_PARAGRAPH = 300
MOST_ENTRIES = 1024  # of a text's words and pairs of numbers
# A word of the text weighs at most this, since the rarest are often typos.
# A foreign word with no gloss weighs less, or it would drown the numbers and the other words.
HEAVIEST, UNGLOSSED = 3.2, 1.2
PAIR_WEIGHT, NEIGHBOURS = 1.5, 5
FAINTEST = 0.08  # a neighbour counts as no farther than this cosine
# An answer is looked for in this many tokens after a span, and adds at most this to its cosine.
ANSWER_TOKENS, ANSWER_BONUS = 36, 0.35
# What is known of a candidate: its cosine, its lead over the next nearest, and its answer's share.
RETRIEVED = 3
# Cosines are summed as 16-bit multiples of this, and read a block at a time with vector steps.
STEP, BLOCK = 1 / 4096, 128
# Each larger size of bag needs this much less merit, since long texts seldom agree by chance.
MERIT_A_SIZE = 0.02
GLOSS_SLACK = 0.045  # of a cosine, since a gloss has only some of the right words


class Effort(NamedTuple):
    least_posed: float  # the log-odds from which a sentence is searched
    least_cosine: float
    nearest: int  # forms of each benchmark, for each span; at most NEIGHBOURS + 1
    least_merit: float  # a form's cosine, plus its lead over the mean of the span's next nearest


class Scratch(NamedTuple):
    scores: NDArray[np.uint16]  # by bag; all zero between searches
    answered: NDArray[np.float32]  # likewise
    answering: NDArray[np.int32]  # the bags whose answer was met
    is_met: NDArray[np.bool_]  # by lemma; likewise all false
    lemmas: NDArray[np.int32]  # by entry: a text's distinct lemmas
    weights: NDArray[np.float32]


def _scratch(bags: Bags) -> Scratch:
    count = len(bags.forms) + BLOCK
    by_bag = (np.zeros(count, kind) for kind in (np.uint16, np.float32, np.int32))
    by_entry = (np.empty(MOST_ENTRIES, kind) for kind in (np.int32, np.float32))
    return Scratch._make([*by_bag, np.zeros(t.TERMS, np.bool_), *by_entry])


@inlined
def _add(entries: NDArray, first: int, end: int, weight: float, scores: NDArray) -> None:
    """Adds a word to the scores of the bags in entries[first:end]."""
    scale = np.uint32(weight / STEP)
    for n in range(np.uint64(first), np.uint64(end)):
        entry = np.uint64(entries[n])
        share = scale * (entry & np.uint64(WEIGHT_MASK)) >> np.uint64(WEIGHT_BITS)
        scores[entry >> np.uint64(WEIGHT_BITS)] += np.uint16(share)


@inlined
def _greatest(scores: NDArray[np.uint16], first: int) -> float:
    """Of a block."""
    block, most = scores[first:], np.uint16(0)
    for n in range(BLOCK):
        most = max(most, block[n])
    return float(most * STEP)


@inlined
def number_pair(first: int, second: int) -> int:
    """The lemma that stands for two numbers in a row, in either order. It takes arrays too."""
    mixed = (first * first + second * second) * 40503 + first + second
    return t.OTHER_NUMBERS + mixed % (t.DRAWINGS - t.OTHER_NUMBERS - 15)


@inlined
def _enter(term: int, flags: int, number: int, count: int, words: Words, pad: Scratch) -> int:
    """Enters a token's lemma, and a number's pair with the `number` before it: numbers say little
    alone, and much in their order. Gives the new count of entries."""
    lemma, weight = np.int64(words.lemmas[term]), min(words.weights[term], HEAVIEST)
    if flags & t.GLOSSED and t.OTHER_WORDS <= term < t.OTHER_NUMBERS:
        weight = UNGLOSSED
    for _ in range(1 + (flags & t.NUMBER > 0 and number > 0)):
        if weight and not pad.is_met[lemma] and count < MOST_ENTRIES:
            pad.is_met[lemma], pad.lemmas[count], pad.weights[count] = True, lemma, weight
            count += 1
        if flags & t.NUMBER:
            lemma, weight = number_pair(np.int64(term), number), PAIR_WEIGHT
    return count


@inlined
def _norm(count: int, pad: Scratch) -> float:
    squares = 1e-6
    for n in range(count):
        squares, pad.is_met[pad.lemmas[n]] = squares + pad.weights[n] ** 2, False
    return float(np.sqrt(squares))


@kernel
def _search(
    tokens: t.Tokens,
    words: Words,
    bags: Bags,
    origin: int,
    limit: int,
    pad: Scratch,
    reached: NDArray[np.int64],
) -> None:
    """Scores the bags against nested spans that grow from token `origin` towards `limit`. Leaves
    in `reached`, for each size, its last token and its number of entries."""
    step, size, count, number = 1 if limit > origin else -1, 0, 0, 0
    for at in range(origin, limit, step):
        term, flags = np.int64(tokens.terms[at]), tokens.flags[at]
        count = _enter(term, flags, number, count, words, pad)
        number = int(term) if flags & t.NUMBER else number
        length, gap, is_last = abs(at - origin) + 1, at - (step < 0), at + step == limit
        spare = -spans.LONGEST_SENTENCE
        if is_last or spans.ends_sentence(tokens.flags, gap):
            spare = MOST_ENTRIES if is_last else length * (tokens.flags[gap] & t.PARAGRAPH > 0)
        while size < SIZES and length + spare >= SPAN_TOKENS[size]:
            reached[size, 0], reached[size, 1], size = at, count, size + 1
        if size == SIZES:
            break
    for size in range(SIZES):
        norm = _norm(reached[size, 1], pad)
        for n in range(reached[size, 1]):
            own = np.int64(pad.lemmas[n]) * LISTS + size
            weight = pad.weights[n] / norm
            _add(bags.entries, bags.bounds[own], bags.bounds[own + 1], weight, pad.scores)


@kernel
def _search_answers(terms: NDArray[np.int32], words: Words, bags: Bags, pad: Scratch) -> int:
    """Only a bag that shares a word with the span gains by its answer. Gives how many do."""
    count = gaining = 0
    for term in terms:
        count = _enter(np.int64(term), np.int32(0), 0, count, words, pad)
    for lemma in pad.lemmas[:count]:
        n, pad.is_met[lemma] = np.int64(lemma) * LISTS + ANSWERS, False
        for entry in bags.entries[bags.bounds[n] : bags.bounds[n + 1]]:
            bag = entry >> WEIGHT_BITS
            if pad.scores[bag]:
                pad.answering[gaining], gaining = bag, gaining + (pad.answered[bag] == 0)
                pad.answered[bag] += (entry & WEIGHT_MASK) / WEIGHT_MASK
    for bag in pad.answering[:gaining]:
        pad.answered[bag] = min(pad.answered[bag], 1)
        pad.scores[bag] += int(min(ANSWER_BONUS / STEP, 2 * pad.scores[bag]) * pad.answered[bag])
    return gaining


@inlined
def _insert(
    values: NDArray[np.float32], owners: NDArray[np.int32], value: float, owner: int
) -> None:
    """Keeps the greatest values, in order. Of equal ones, the lowest owner comes first."""
    at = len(values)
    while at and (value > values[at - 1] or (value == values[at - 1] and owner < owners[at - 1])):
        at -= 1
        if at + 1 < len(values):
            values[at + 1], owners[at + 1] = values[at], owners[at]
    if at < len(values):
        values[at], owners[at] = value, owner


@allocating
def _retrieve(
    tokens: t.Tokens,
    documents: NDArray[np.int64],
    words: Words,
    bags: Bags,
    effort: Effort,
    pad: Scratch,
    out: tuple[NDArray[np.int64], NDArray[np.float32]],
) -> int:
    """Fills `out` as `retrieve` describes, and gives how many rows there are in all."""
    cosines = np.zeros((len(bags.firsts), NEIGHBOURS + 1), np.float32)  # by group
    nearest = np.zeros((len(bags.firsts), NEIGHBOURS + 1), np.int32)
    groups, reached = np.empty(len(bags.firsts), np.int32), np.empty((SIZES, 2), np.int64)
    room, count, background = np.empty(spans.MOST_FEATURES, np.int32), 0, bags.firsts[-2]
    field = 0
    for document in range(len(documents) - 1):
        start, low, high = documents[document], documents[document], documents[document + 1]
        while start < high:
            end = spans.sentence_end(tokens.flags, start)
            closes, opens = spans.posed(tokens, start, end, words.posing, room)
            if start == low or tokens.flags[start - 1] & t.EDGE:
                opens, field = np.inf, start
            if tokens.flags[end - 1] & t.PARAGRAPH and start - field < FIRST_PARAGRAPH:
                closes, field = np.inf, -FIRST_PARAGRAPH
            for odds, origin, limit in ((closes, end - 1, low - 1), (opens, start, high)):
                if odds < effort.least_posed:
                    continue
                _search(tokens, words, bags, origin, limit, pad, reached)
                reply, group_count = tokens.terms[end : min(high, end + ANSWER_TOKENS)], 0
                slack = GLOSS_SLACK * (tokens.flags[origin] & t.GLOSSED > 0)
                least = effort.least_cosine - slack
                gaining = _search_answers(reply, words, bags, pad)
                for first in range(0, background, BLOCK):
                    if _greatest(pad.scores, first) < least:
                        continue
                    for bag in range(first, min(first + BLOCK, background)):
                        if pad.scores[np.uint64(bag)] >= least / STEP:
                            group, cosine = bags.groups[bag], np.float32(pad.scores[bag] * STEP)
                            groups[group_count] = group
                            group_count += cosines[group, 0] == 0
                            _insert(cosines[group], nearest[group], cosine, bag)
                for group in groups[:group_count]:
                    others = max(cosines[group, 1:].mean(), effort.least_cosine / 2)
                    for n in range(effort.nearest):
                        bag, cosine = nearest[group, n], cosines[group, n]
                        merit = 2 * cosine - others + MERIT_A_SIZE * bags.sizes[bag]
                        if cosine == 0 or merit < effort.least_merit - 2 * slack:
                            continue
                        if count < len(out[0]):
                            far, row, known = (
                                reached[bags.sizes[bag], 0],
                                out[0][count],
                                out[1][count],
                            )
                            row[0], row[3] = bags.forms[bag], document
                            row[1], row[2] = min(origin, far), max(origin, far)
                            known[0], known[1], known[2] = (
                                cosine,
                                cosine - others,
                                pad.answered[bag],
                            )
                        count += 1
                    cosines[group] = 0
                pad.scores[:] = 0
                for bag in pad.answering[:gaining]:
                    pad.answered[bag] = 0
            start = end
    return count


def retrieve(
    tokens: t.Tokens, documents: NDArray[np.int64], words: Words, bags: Bags, effort: Effort
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Rows of (form, first token, last token, document), and RETRIEVED values for each."""
    count = len(tokens.terms) + 256
    while True:  # the kernel counts what it has no room for
        out = np.empty((count, 4), np.int64), np.empty((count, RETRIEVED), np.float32)
        count = _retrieve(tokens, documents, words, bags, effort, _scratch(bags), out)
        if count <= len(out[0]):
            return out[0][:count], out[1][:count]


@inlined
def _first_of(bags: Bags, entry_list: int, bag: int) -> int:
    """Where the list reaches this bag."""
    low, high = np.int64(bags.bounds[entry_list]), np.int64(bags.bounds[entry_list + 1])
    while low < high:
        middle = (low + high) >> 1
        low, high = (
            (middle + 1, high) if bags.entries[middle] >> WEIGHT_BITS < bag else (low, middle)
        )
    return int(low)


@kernel
def _neighbours(
    text: tuple[NDArray[np.int32], NDArray[np.int32]],
    words: Words,
    bags: Bags,
    group: int,
    spared: tuple[int, int],
    pad: Scratch,
    best: tuple[NDArray[np.float32], NDArray[np.int32]],
) -> None:
    """Leaves in `best` the cosines of terms and flags with the group's nearest problems, but for
    two of those."""
    (terms, flags), (cosines, problems), count, number = text, best, 0, 0
    for at in range(len(terms)):
        count = _enter(np.int64(terms[at]), flags[at], number, count, words, pad)
        number = int(np.int64(terms[at])) if flags[at] & t.NUMBER else number
    norm, low, high = _norm(count, pad), bags.firsts[group], bags.firsts[group + 1]
    for n in range(count):
        for own in range(pad.lemmas[n] * LISTS, pad.lemmas[n] * LISTS + SIZES):
            first, end = _first_of(bags, own, low), _first_of(bags, own, high)
            _add(bags.entries, first, end, pad.weights[n] / norm, pad.scores)
    cosines[:], problems[:] = FAINTEST, -1
    for first in range(low, high, BLOCK):
        is_worth_reading = _greatest(pad.scores, first) > cosines[-1]
        for bag in range(first, min(first + BLOCK, high) * is_worth_reading):
            cosine = np.float32(pad.scores[np.uint64(bag)] * STEP)
            if cosine <= cosines[-1] or bags.problems[bag] in spared:
                continue
            for n in range(len(cosines)):  # a problem counts once, by its nearest form
                if problems[n] == bags.problems[bag]:
                    cosine = max(cosine, cosines[n])
                    for later in range(n + 1, len(cosines)):
                        cosines[later - 1], problems[later - 1] = cosines[later], problems[later]
                    cosines[-1], problems[-1] = FAINTEST, -1
                    break
            _insert(cosines, problems, cosine, bags.problems[bag])
    pad.scores[low:high] = 0


@inlined
def _density(own: NDArray[np.float32], background: NDArray[np.float32]) -> float:
    """The mean of the nearest in both. The background's first is passed over: it may be this very
    text."""
    total, i, j = 0.0, 0, 1
    for _ in range(NEIGHBOURS):
        total += max(own[i], background[j])
        i, j = (i + 1, j) if own[i] > background[j] else (i, j + 1)
    return total / NEIGHBOURS


@allocating
def _neighbourhoods(
    tokens: t.Tokens,
    words: Words,
    forms: Forms,
    bags: Bags,
    windows: NDArray[np.int64],
    pad: Scratch,
) -> NDArray[np.float32]:
    out, background = np.empty((len(windows), 4), np.float32), len(bags.firsts) - 2
    near = np.empty(NEIGHBOURS + 1, np.float32), np.empty(NEIGHBOURS + 1, np.int32)
    far = np.empty(NEIGHBOURS + 1, np.float32), np.empty(NEIGHBOURS + 1, np.int32)
    for n in range(len(windows)):
        form, start, end, spared = windows[n]
        group, problem = bags.form_groups[form], np.int64(bags.form_problems[form])
        own, text = (problem, problem), (tokens.terms[start:end], tokens.flags[start:end])
        if bags.form_densities[form] < 0:
            first, last = forms.bounds[form], forms.bounds[form + 1]
            ours = forms.terms[first:last], forms.flags[first:last]
            _neighbours(ours, words, bags, group, own, pad, near)
            _neighbours(ours, words, bags, background, own, pad, far)
            bags.form_densities[form] = _density(near[0], far[0])
        _neighbours(text, words, bags, group, (problem, spared), pad, near)
        _neighbours(text, words, bags, background, own, pad, far)
        row = out[n]
        row[0], row[1] = near[0][0], _density(near[0], far[0])
        row[2], row[3] = far[0][1:].mean(), bags.form_densities[form]
    return out


def neighbourhoods(
    tokens: t.Tokens, words: Words, forms: Forms, bags: Bags, windows: NDArray[np.int64]
) -> NDArray[np.float32]:
    """For each (form, start, end, problem that is no rival): the window's cosine with its nearest
    other item; its mean with its nearest other problems, and with the background's alone; and the
    form's mean with its own."""
    windows = np.ascontiguousarray(windows)
    return _neighbourhoods(tokens, words, forms, bags, windows, _scratch(bags))
