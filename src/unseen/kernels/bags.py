"""Compares text with whole forms, as bags of weighted words, through an inverted index.

`retrieve` finds the spans that pose a problem, and each benchmark's nearest forms to them. Most
prose poses none, and costs nothing. `crowding` then tells a duplicate, which is near one form,
from a text of the same genre, which is near many.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import allocating, inlined, kernel
from unseen.kernels.tables import (
    ASKS,
    DEFINES,
    ORDERS,
    SEEKS,
    SIZES,
    WEIGHT_BITS,
    WEIGHT_MASK,
    Bags,
    Forms,
    Words,
)

# For each size of bag, a span takes in sentences until it has this many tokens.
SPAN_TOKENS = (8, 26, 65, 150)
SHORTEST_STEM, LONGEST_SENTENCE = 4, 60
# A word of the text weighs at most this, since the rarest are often typos.
HEAVIEST = 3.2
PAIR_WEIGHT, NEIGHBOURS, VERY_NEAR = 1.5, 5, 0.55
SENTENCE_END = t.STOP | t.QUESTION | t.COLON | t.PARAGRAPH | t.RESTART
# Where a problem may lie, and whether it may be a long one.
BACKWARD, FORWARD, LONG = 1, 2, 4
SHORT_SIZES = 2


class Effort(NamedTuple):
    least_cosine: float
    nearest: int  # forms of each benchmark, for each span; at most NEIGHBOURS + 1
    # A longer form must beat the mean of the span's next nearest by this factor, or be very near.
    least_lead: float
    every_sentence: bool  # is taken to pose a problem


class Scratch(NamedTuple):
    scores: NDArray[np.float32]  # by bag; all zero between searches
    touched: NDArray[np.int32]  # the bags that have a score
    met_in: NDArray[np.int32]  # by lemma: the last search that met it
    counts: NDArray[np.int64]  # of searches, and of touched bags


SEARCHES, TOUCHED = range(2)
Slice = tuple[NDArray[np.int32], NDArray[np.int32]]  # terms and flags


def _scratch(bags: Bags) -> Scratch:
    count = len(bags.forms) + 1
    by_bag = np.zeros(count, np.float32), np.empty(count, np.int32)
    return Scratch(*by_bag, np.zeros(t.TERMS, np.int32), np.zeros(2, np.int64))


@inlined
def _add(entries: NDArray, first: int, end: int, limit: int, weight: float, pad: Scratch) -> None:
    """Adds a word to the scores of the bags in entries[first:end], up to bag `limit`."""
    count, scale = np.uint64(pad.counts[TOUCHED]), np.float32(weight / WEIGHT_MASK)
    for n in range(np.uint64(first), np.uint64(end)):
        bag = np.uint64(entries[n] >> WEIGHT_BITS)
        if bag >= np.uint64(limit):
            break
        pad.touched[count] = bag
        count += np.uint64(pad.scores[bag] == 0)
        pad.scores[bag] += scale * np.float32(entries[n] & WEIGHT_MASK)
    pad.counts[TOUCHED] = count


@inlined
def _is_new(lemma: int, pad: Scratch) -> bool:
    is_new = pad.met_in[lemma] != pad.counts[SEARCHES]
    pad.met_in[lemma] = pad.counts[SEARCHES]
    return bool(is_new)


@inlined
def number_pair(first: int, second: int) -> int:
    """The lemma that stands for two numbers in a row, in either order. It takes arrays too."""
    mixed = (first * first + second * second) * 40503 + first + second
    return t.OTHER_NUMBERS + mixed % (t.DRAWINGS - t.OTHER_NUMBERS - 15)


@inlined
def _entry(term: int, last_number: int, is_pair: int, words: Words) -> tuple[int, float]:
    """A token gives its lemma, and a number also gives its pair with the last one. Numbers say
    little alone, and much in their order."""
    if not is_pair:
        return int(np.int64(words.lemmas[term])), float(min(words.weights[term], HEAVIEST))
    return number_pair(np.int64(term), last_number), PAIR_WEIGHT * (last_number > 0)


@inlined
def _ends_sentence(flags: NDArray[np.int32], at: int, high: int) -> bool:
    if at + 1 == high or flags[at] & SENTENCE_END:
        return True
    return bool(flags[at] & t.LINE and flags[at + 1] & t.CAPITAL)


@kernel
def _sentence(tokens: t.Tokens, cues: NDArray[np.uint8], at: int, high: int) -> tuple[int, int]:
    """Where the sentence at `at` ends, and on which sides of it a problem may lie."""
    flags, end, marks, sides, asks = tokens.flags, at, 0, 0, False
    while True:
        cue = cues[tokens.terms[end]]
        asks |= cue & ASKS > 0
        if cue & SEEKS or (cue & ORDERS and (end == at or flags[end - 1] & t.PUNCTUATION)):
            sides = BACKWARD | FORWARD | LONG
        if cue & DEFINES and end + 1 < high and not flags[end] & t.PUNCTUATION:
            sides |= FORWARD | LONG
        if _ends_sentence(flags, end, high) or end - at == LONGEST_SENTENCE:
            break
        end, marks = end + 1, marks + (flags[end] & t.PUNCTUATION != 0)
    # A stem is left unfinished, or is followed by a lettered choice. So is a line of code.
    is_stem = SHORTEST_STEM <= end + 1 - at <= LONGEST_SENTENCE and 3 * marks <= end - at
    is_labelled = end + 1 < high and flags[end + 1] & t.SYMBOLIC and flags[end + 1] & t.PUNCTUATION
    if flags[end] & t.QUESTION or (is_stem and (is_labelled or flags[end] & t.COLON)):
        sides |= BACKWARD | LONG
    # Most unfinished lines of a page are headings, and those that end in a capital nearly all are.
    elif is_stem and not flags[end] & t.STOP and (asks or not flags[end] & t.CAPITAL):
        sides |= BACKWARD
    return end + 1, sides


@kernel
def _search(
    tokens: t.Tokens,
    words: Words,
    bags: Bags,
    origin: int,
    limit: int,
    sizes: int,
    pad: Scratch,
    spans: NDArray[np.float64],
) -> None:
    """Scores the forms' bags against nested spans that grow from token `origin` towards `limit`.
    Leaves in `spans`, for each size, its last token and its length as a vector."""
    step = 1 if limit > origin else -1
    high, background = len(tokens.terms), bags.firsts[-2]
    pad.counts[SEARCHES] += 1
    size, squares, number = 0, 1e-6, 0
    for at in range(origin, limit, step):
        term, is_number = tokens.terms[at], tokens.flags[at] & t.NUMBER > 0
        for is_pair in range(1 + is_number):
            lemma, weight = _entry(term, number, is_pair, words)
            if weight and _is_new(lemma, pad):
                squares += weight * weight
                for n in range(lemma * SIZES + size, lemma * SIZES + sizes):
                    _add(bags.entries, bags.bounds[n], bags.bounds[n + 1], background, weight, pad)
        number = int(np.int64(term)) if is_number else number
        length, gap = abs(at - origin) + 1, at - (step < 0)
        is_last = at + step == limit
        is_edge = is_last or _ends_sentence(tokens.flags, gap, high)
        while size < sizes and (
            is_last
            or length >= SPAN_TOKENS[size] + LONGEST_SENTENCE
            or (
                is_edge
                and length >= SPAN_TOKENS[size] // (1 + (tokens.flags[gap] & t.PARAGRAPH > 0))
            )
        ):
            spans[size, 0], spans[size, 1] = at, np.sqrt(squares)
            size += 1
        if size == sizes:
            break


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
    out: NDArray[np.int64],
) -> int:
    """Fills `out` with the rows that `retrieve` describes, and gives how many there are in all."""
    cosines = np.zeros((len(bags.firsts), NEIGHBOURS + 1), np.float32)  # by group
    nearest = np.zeros((len(bags.firsts), NEIGHBOURS + 1), np.int32)
    groups, spans = np.empty(len(bags.firsts), np.int32), np.empty((SIZES, 2))
    count = piece = 0
    for document in range(len(documents) - 1):
        start, low, high = documents[document], documents[document], documents[document + 1]
        while start < high:
            end, sides = _sentence(tokens, words.cues, start, high)
            while tokens.piece_bounds[piece] < start:
                piece += 1
            if tokens.piece_bounds[piece] == start:  # a row opens with its problem
                sides |= FORWARD | LONG
            sides |= (BACKWARD | LONG) * effort.every_sentence
            sizes = SIZES if sides & LONG else SHORT_SIZES
            for side, origin, limit in ((BACKWARD, end - 1, low - 1), (FORWARD, start, high)):
                if not sides & side:
                    continue
                _search(tokens, words, bags, origin, limit, sizes, pad, spans)
                group_count = 0
                for bag in pad.touched[: pad.counts[TOUCHED]]:
                    score, pad.scores[bag] = pad.scores[bag], 0
                    length = spans[bags.sizes[bag], 1]
                    if score >= effort.least_cosine * length:
                        group = bags.groups[bag]
                        if cosines[group, 0] == 0:
                            groups[group_count], group_count = group, group_count + 1
                        _insert(cosines[group], nearest[group], np.float32(score / length), bag)
                pad.counts[TOUCHED] = 0
                for group in groups[:group_count]:
                    least = min(effort.least_lead * cosines[group, 1:].mean(), VERY_NEAR)
                    for n in range(effort.nearest):
                        bag, cosine = nearest[group, n], cosines[group, n]
                        if cosine == 0 or (cosine < least and bags.sizes[bag]):
                            continue
                        if count < len(out):
                            far, row = int(spans[bags.sizes[bag], 0]), out[count]
                            row[0], row[3] = bags.forms[bag], document
                            row[1], row[2] = min(origin, far), max(origin, far)
                        count += 1
                    cosines[group] = 0
            start = end
    return count


def retrieve(
    tokens: t.Tokens, documents: NDArray[np.int64], words: Words, bags: Bags, effort: Effort
) -> NDArray[np.int64]:
    """Rows of (form, first token, last token, document)."""
    count = len(tokens.terms) + 256
    while True:  # the kernel counts what it has no room for
        out = np.empty((count, 4), np.int64)
        count = _retrieve(tokens, documents, words, bags, effort, _scratch(bags), out)
        if count <= len(out):
            return out[:count]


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
def _score_group(text: Slice, words: Words, bags: Bags, group: int, pad: Scratch) -> float:
    """Scores one group's bags against a text, and gives that text's length as a vector."""
    pad.counts[SEARCHES] += 1
    (terms, flags), squares, number = text, 1e-6, 0
    for at in range(len(terms)):
        is_number = flags[at] & t.NUMBER > 0
        for is_pair in range(1 + is_number):
            lemma, weight = _entry(terms[at], number, is_pair, words)
            if weight and _is_new(lemma, pad):
                squares += weight * weight
                for n in range(lemma * SIZES, (lemma + 1) * SIZES):
                    first = _first_of(bags, n, bags.firsts[group])
                    _add(
                        bags.entries, first, bags.bounds[n + 1], bags.firsts[group + 1], weight, pad
                    )
        number = int(np.int64(terms[at])) if is_number else number
    return np.sqrt(squares)


@kernel
def _neighbours(
    text: Slice,
    words: Words,
    bags: Bags,
    group: int,
    form: int,
    spared: int,
    pad: Scratch,
    best: tuple[NDArray[np.float32], NDArray[np.int32]],
) -> float:
    """A text's cosine with the form. Leaves in `best` those with the group's other problems."""
    length, own = _score_group(text, words, bags, group, pad), 0.0
    cosines, problems = best
    cosines[:], problems[:] = 0, -1
    for bag in pad.touched[: pad.counts[TOUCHED]]:
        cosine, pad.scores[bag] = np.float32(pad.scores[bag] / length), 0
        if cosine <= cosines[-1] and bags.forms[bag] != form:
            continue
        if bags.problems[bag] == bags.form_problems[form] or bags.problems[bag] == spared:
            own = float(cosine) if bags.forms[bag] == form else own
            continue
        for n in range(len(cosines)):  # a problem counts once, by its nearest form
            if problems[n] == bags.problems[bag]:
                cosine = max(cosine, cosines[n])
                for later in range(n + 1, len(cosines)):
                    cosines[later - 1], problems[later - 1] = cosines[later], problems[later]
                cosines[-1], problems[-1] = 0, -1
                break
        _insert(cosines, problems, cosine, bags.problems[bag])
    pad.counts[TOUCHED] = 0
    return own


@inlined
def _crowd(own: NDArray[np.float32], background: NDArray[np.float32]) -> float:
    """The mean of the nearest in both. The background's first is passed over: it may be this very
    text."""
    total, i, j = 0.0, 0, 1
    for _ in range(NEIGHBOURS):
        total += max(own[i], background[j])
        i, j = (i + 1, j) if own[i] > background[j] else (i, j + 1)
    return total / NEIGHBOURS


@allocating
def _crowding(
    tokens: t.Tokens,
    words: Words,
    forms: Forms,
    bags: Bags,
    windows: NDArray[np.int64],
    pad: Scratch,
) -> NDArray[np.float32]:
    """A row of six for each window, as `crowding` describes."""
    out, background = np.empty((len(windows), 6), np.float32), len(bags.firsts) - 2
    near = np.empty(NEIGHBOURS + 1, np.float32), np.empty(NEIGHBOURS + 1, np.int32)
    far = np.empty(NEIGHBOURS + 1, np.float32), np.empty(NEIGHBOURS + 1, np.int32)
    none = np.int64(-1)
    for n in range(len(windows)):
        form, start, end, spared = windows[n]
        group, text = bags.form_groups[form], (tokens.terms[start:end], tokens.flags[start:end])
        if bags.form_crowds[form] < 0:
            first, last = forms.bounds[form], forms.bounds[form + 1]
            own = forms.terms[first:last], forms.flags[first:last]
            _neighbours(own, words, bags, group, form, none, pad, near)
            _neighbours(own, words, bags, background, form, none, pad, far)
            bags.form_crowds[form] = _crowd(near[0], far[0])
        cosine = _neighbours(text, words, bags, group, form, spared, pad, near)
        _neighbours(text, words, bags, background, form, none, pad, far)
        row = out[n]
        row[0], row[1], row[2] = cosine, near[0][0], _crowd(near[0], far[0])
        row[3], row[4] = far[0][1:].mean(), bags.form_crowds[form]
        row[5] = cosine - (row[2] + row[4]) / 2
    return out


def crowding(
    tokens: t.Tokens,
    words: Words,
    forms: Forms,
    bags: Bags,
    windows: NDArray[np.int64],
) -> NDArray[np.float32]:
    """For each (form, start, end, problem that is no rival): their cosine; the window's with its
    nearest other item; its mean with its nearest other problems, and with the background's alone;
    the form's mean with its own; and the margin, as in CSLS (Conneau et al., 2018)."""
    windows = np.ascontiguousarray(windows)
    return _crowding(tokens, words, forms, bags, windows, _scratch(bags))
