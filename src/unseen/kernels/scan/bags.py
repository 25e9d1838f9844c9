"""Compares text with whole forms, as bags of weighted words, through an inverted index.

`retrieve` finds each benchmark's nearest forms to the spans that pose a problem. `neighbourhoods`
then tells a duplicate, which is near one form, from a text of its genre, which is near many.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import allocating, inlined, kernel
from unseen.kernels.scan import spans
from unseen.kernels.scan.tables import (
    ANSWERS,
    BACKGROUND,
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
# A search forwards from a sentence needs this much higher log-odds that it poses a problem, and so
# does one of the larger sizes. Together they halve the cost of prose, and lose one match in 400.
OPENING_BAR, LONG_BAR, SHORT_SIZES = 1.0, 1.0, 2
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
# What is known of a candidate: its cosine, its lead over the next nearest, its answer's share,
# its bag's size, and of the sentence that its span grew from: see `_retrieve`.
RETRIEVED = "retrieved lead answered size closing opening at_an_edge glossed".split()
FAINT_ODDS = 4  # lower log-odds that a sentence poses a problem are all alike
STEP = 1 / 4096  # cosines are summed as 16-bit multiples of this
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
    near: NDArray[np.int32]  # the bags whose score has reached what the search asks for
    answered: NDArray[np.float32]  # by bag; likewise zero
    answering: NDArray[np.int32]  # the bags whose answer was met
    is_met: NDArray[np.bool_]  # by lemma; likewise all false
    lemmas: NDArray[np.int32]  # by entry: a text's distinct lemmas
    weights: NDArray[np.float32]
    lists: NDArray[
        np.uint32
    ]  # rows of first entry, end, weight in steps, and the first entry's value


def _scratch(bags: Bags) -> Scratch:
    kinds = np.uint16, np.int32, np.float32, np.int32
    by_bag = (np.zeros(len(bags.forms) + 1, kind) for kind in kinds)
    by_entry = (np.empty(MOST_ENTRIES, kind) for kind in (np.int32, np.float32))
    lists = np.empty((SIZES * MOST_ENTRIES + 1, 4), np.uint32)
    return Scratch._make([*by_bag, np.zeros(t.TERMS, np.bool_), *by_entry, lists])


@inlined
def _raise(bag: np.uint64, gain: np.uint64, least: np.uint64, near: int, pad: Scratch) -> int:
    """Lists the bag once its score reaches `least`, so that no search reads all scores."""
    before = np.uint64(pad.scores[bag])
    pad.scores[bag] = before + gain
    if least - np.uint64(1) - before < gain:  # it wraps around if the bag is listed already
        pad.near[near], near = bag, near + 1
    return near


@inlined
def _add(entries: NDArray, scale: np.uint64, least: np.uint64, near: int, pad: Scratch) -> int:
    """Adds a word to the scores of these bags. Gives how many are then near."""
    for n in range(np.uint64(len(entries))):
        entry = np.uint64(entries[n])
        gain = scale * (entry & np.uint64(WEIGHT_MASK)) >> np.uint64(WEIGHT_BITS)
        near = _raise(entry >> np.uint64(WEIGHT_BITS), gain, least, near, pad)
    return near


@kernel
def _clear(scores: NDArray[np.uint16]) -> None:
    """This loop compiles to `memset`, and an assignment to a slice does not."""
    for n in range(np.uint64(len(scores))):
        scores[n] = 0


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
    sizes: int,
    least: np.uint64,
    pad: Scratch,
    reached: NDArray[np.int64],
) -> int:
    """Scores the bags against nested spans that grow from token `origin` towards `limit`. Leaves
    in `reached`, for each size, its last token and its number of entries. Gives how many bags are
    near."""
    step, size, count, number = 1 if limit > origin else -1, 0, 0, 0
    for at in range(origin, limit, step):
        term, flags = np.int64(tokens.terms[at]), tokens.flags[at]
        count = _enter(term, flags, number, count, words, pad)
        number = int(term) if flags & t.NUMBER else number
        length, gap, is_last = abs(at - origin) + 1, at - (step < 0), at + step == limit
        spare = -spans.LONGEST_SENTENCE
        if is_last or spans.ends_sentence(tokens.flags, gap):
            spare = MOST_ENTRIES if is_last else length * (tokens.flags[gap] & t.PARAGRAPH > 0)
        while size < sizes and length + spare >= SPAN_TOKENS[size]:
            reached[size, 0], reached[size, 1], size = at, count, size + 1
        if size == sizes:
            break
    lists = near = 0
    for size in range(sizes):  # all lists are fetched first, so that the waits for memory overlap
        norm = _norm(reached[size, 1], pad)
        for n in range(np.uint64(reached[size, 1])):
            own, row = np.uint64(pad.lemmas[n] * LISTS + size), pad.lists[np.uint64(lists)]
            first, end = np.uint64(bags.bounds[own]), np.uint64(bags.bounds[own + np.uint64(1)])
            row[0], row[1], row[2], row[3] = (
                first,
                end,
                pad.weights[n] / norm / STEP,
                bags.entries[first],
            )
            lists += 1 if end > first else 0
    for row in pad.lists[:lists]:
        near = _add(bags.entries[row[0] : row[1]], np.uint64(row[2]), least, near, pad)
    return near


@kernel
def _search_answers(terms: NDArray[np.int32], words: Words, bags: Bags, pad: Scratch) -> int:
    """Only a bag that shares a word with the span gains by its answer. Gives how many do, and
    leaves their shares of it in `answered`."""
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
    room, count, field = np.empty(spans.MOST_FEATURES, np.int32), 0, 0
    for document in range(len(documents) - 1):
        start, low, high = documents[document], documents[document], documents[document + 1]
        while start < high:
            end = spans.sentence_end(tokens.flags, start)
            closes, opens = spans.posed(tokens, start, end, words.posing, room)
            is_first = start == low or tokens.flags[start - 1] & t.EDGE > 0
            field = start if is_first else field
            is_last = tokens.flags[end - 1] & t.PARAGRAPH > 0 and start - field < FIRST_PARAGRAPH
            field = -FIRST_PARAGRAPH if is_last else field
            for odds, at_an_edge, origin, limit in (
                (closes, is_last, end - 1, low - 1),
                (opens - OPENING_BAR, is_first, start, high),
            ):
                if odds < effort.least_posed and not at_an_edge:
                    continue
                sizes = (
                    SIZES if at_an_edge or odds >= effort.least_posed + LONG_BAR else SHORT_SIZES
                )
                is_glossed = tokens.flags[origin] & t.GLOSSED > 0
                slack, group_count = GLOSS_SLACK * is_glossed, 0
                least = np.uint64((effort.least_cosine - slack) / STEP)
                near = _search(tokens, words, bags, origin, limit, sizes, least, pad, reached)
                reply = tokens.terms[end : min(high, end + ANSWER_TOKENS)]
                answering = pad.answering[: _search_answers(reply, words, bags, pad)]
                for bag in answering:
                    pad.answered[bag] = min(pad.answered[bag], 1)
                    gain = min(ANSWER_BONUS / STEP, 2 * pad.scores[bag]) * pad.answered[bag]
                    near = _raise(np.uint64(bag), np.uint64(gain), least, near, pad)
                for bag in pad.near[:near]:
                    group, groups[group_count] = bags.groups[bag], bags.groups[bag]
                    group_count += cosines[group, 0] == 0
                    _insert(cosines[group], nearest[group], np.float32(pad.scores[bag] * STEP), bag)
                for group in groups[:group_count]:
                    others = max(cosines[group, 1:].mean(), effort.least_cosine / 2)
                    for n in range(effort.nearest):
                        bag, cosine = nearest[group, n], cosines[group, n]
                        merit = 2 * cosine - others + MERIT_A_SIZE * bags.sizes[bag]
                        if cosine == 0 or merit < effort.least_merit - 2 * slack:
                            continue
                        if count < len(out[0]):
                            far = reached[bags.sizes[bag], 0]
                            row, known = out[0][count], out[1][count]
                            row[0], row[3] = bags.forms[bag], document
                            row[1], row[2] = min(origin, far), max(origin, far)
                            known[0], known[1] = cosine, cosine - others
                            known[2], known[3] = pad.answered[bag], bags.sizes[bag]
                            known[4], known[5] = (
                                max(closes + FAINT_ODDS, 0),
                                max(opens + FAINT_ODDS, 0),
                            )
                            known[6], known[7] = at_an_edge, is_glossed
                        count += 1
                    cosines[group] = 0
                _clear(pad.scores[: bags.firsts[-2]])
                for bag in answering:
                    pad.answered[bag] = 0
            start = end
    return count


def retrieve(
    tokens: t.Tokens, documents: NDArray[np.int64], words: Words, bags: Bags, effort: Effort
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Rows of (form, first token, last token, document), and RETRIEVED values for each."""
    count = len(tokens.terms) + 256
    while True:  # the kernel counts what it has no room for
        out = np.empty((count, 4), np.int64), np.empty((count, len(RETRIEVED)), np.float32)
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
    least, near, is_background = np.uint64(FAINTEST / STEP), 0, group == len(bags.firsts) - 2
    for n in range(count):
        for size in range(BACKGROUND, LISTS) if is_background else range(SIZES):
            own = pad.lemmas[n] * LISTS + size
            entries = bags.entries[_first_of(bags, own, low) : _first_of(bags, own, high)]
            near = _add(entries, np.uint64(pad.weights[n] / norm / STEP), least, near, pad)
    cosines[:], problems[:] = FAINTEST, -1
    for bag in pad.near[:near]:
        cosine = np.float32(pad.scores[bag] * STEP)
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
    _clear(pad.scores[low:high])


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
