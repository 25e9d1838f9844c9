"""Cuts documents into windows of whole sentences, and counts or finds words in them."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.boundary import words as w
from unseen.kernels.compiling import allocating

# Text with no sentence ends is cut at this many times the length that was asked for.
LONGEST = 2
_MULTIPLIER, _SHIFT = w.MULTIPLIER, np.uint64(40)

Ints = NDArray[np.int64]
Flags = NDArray[np.uint8]


@allocating
def even_windows(flags: Flags, firsts: Ints, length: int) -> tuple[Ints, Ints]:
    """Each document in equal windows of about `length` words: their bounds, and their documents."""
    most = len(firsts) + 2 * len(flags) // length
    bounds, documents = np.empty(most + 1, np.int64), np.empty(most, np.int64)
    count = 0
    for document in range(len(firsts) - 1):
        first, end = firsts[document], firsts[document + 1]
        bounds[count], documents[count] = first, document
        count += 1
        left = 0
        for at in range(first, end):
            left += flags[at] & w.SORT != w.MARK
        windows, held = (left + length // 2) // length, 0
        for at in range(first, end):
            if windows <= 1:
                break
            is_due = flags[at] & w.STARTS_SENTENCE and held * windows >= left
            if (is_due or held >= LONGEST * length) and left - held >= length // 2:
                bounds[count], documents[count] = at, document
                count, left, held, windows = count + 1, left - held, 0, windows - 1
            held += flags[at] & w.SORT != w.MARK
    bounds[count] = firsts[-1]
    return bounds[: count + 1], documents[:count]


@allocating
def short_parts(flags: Flags, firsts: Ints, ends: Ints, length: int) -> tuple[Ints, Ints, Ints]:
    """The turns, paragraphs or runs of sentences in some spans: starts, ends, and which span."""
    starts, stops, owners = [0][:0], [0][:0], [0][:0]
    for span in range(len(firsts)):
        start, held = firsts[span], 0
        for at in range(start, ends[span] + 1):
            flag = w.STARTS_PIECE if at == ends[span] else flags[at]
            if (
                flag & w.STARTS_PIECE
                or (flag & w.STARTS_LINE and held >= length // 2)
                or (flag & w.STARTS_SENTENCE and held >= length)
                or held >= LONGEST * length
            ):
                if held >= length // 4 and at - start < ends[span] - firsts[span]:
                    starts.append(start)
                    stops.append(at)
                    owners.append(span)
                start, held = at, 0
            held += flag & w.SORT != w.MARK
    return np.array(starts), np.array(stops), np.array(owners)


@allocating
def count_sorts(flags: Flags, bounds: Ints) -> Ints:
    """For each span, its tokens of each sort."""
    counts = np.zeros((len(bounds) - 1, w.MARK + 1), np.int64)
    for span in range(len(bounds) - 1):
        for at in range(bounds[span], bounds[span + 1]):
            counts[span, flags[at] & w.SORT] += 1
    return counts


@allocating
def count_over(
    tokens: w.Tokens, firsts: Ints, ends: Ints, values: NDArray[np.float32], limit: float
) -> Ints:
    """For each span, its listed words whose value is over the limit. Names do not count."""
    counts = np.zeros(len(firsts), np.int64)
    for span in range(len(firsts)):
        for at in range(firsts[span], ends[span]):
            if tokens.flags[at] & w.SORT == w.WORD:
                counts[span] += values[tokens.words[at]] > limit
    return counts


@allocating
def highest_words(
    tokens: w.Tokens,
    firsts: Ints,
    ends: Ints,
    values: NDArray[np.float32],
    limit: float,
    unknown: float,
    most: int,
) -> Ints:
    """For each span, the tokens of its distinct words with the highest values over the limit.

    Words that are not English or not listed have the value `unknown`. -1 pads.
    """
    found, best = np.full((len(firsts), most), -1, np.int64), np.empty(most, np.float64)
    for span in range(len(firsts)):
        best[:] = limit
        for at in range(firsts[span], ends[span]):
            sort = tokens.flags[at] & w.SORT
            if sort != w.WORD and sort != w.UNKNOWN and sort != w.FOREIGN:
                continue
            value = values[tokens.words[at]] if sort == w.WORD else unknown
            if value <= best[-1]:
                continue
            place = 0
            while value <= best[place] and tokens.keys[found[span, place]] != tokens.keys[at]:
                place += 1
            if value > best[place]:
                for n in range(most - 1, place, -1):
                    best[n], found[span, n] = best[n - 1], found[span, n - 1]
                best[place], found[span, place] = value, at
    return found


@allocating
def phrase_table(keys: NDArray[np.uint64], bounds: Ints) -> tuple[NDArray[np.uint64], Ints]:
    """A hash table of the phrases keys[bounds[n] : bounds[n + 1]]. A mere prefix is phrase -1."""
    size = 1024
    while size < 16 * len(keys):
        size *= 2
    states, phrases = np.zeros(size, np.uint64), np.full(size, -1, np.int64)
    for phrase in range(len(bounds) - 1):
        state = np.uint64(0)
        for at in range(bounds[phrase], bounds[phrase + 1]):
            state = (state * _MULTIPLIER + keys[at]) | np.uint64(1)
            slot = np.int64(state >> _SHIFT) & (size - 1)
            while states[slot] and states[slot] != state:
                slot = (slot + 1) & (size - 1)
            states[slot] = state
            if at == bounds[phrase + 1] - 1 and phrases[slot] < 0:
                phrases[slot] = phrase
    return states, phrases


@allocating
def find_phrases(
    keys: NDArray[np.uint64], firsts: Ints, ends: Ints, states: NDArray[np.uint64], phrases: Ints
) -> tuple[Ints, Ints]:
    """For each token at which a phrase starts, in order: its span, and the phrase."""
    spans, found, mask = [0][:0], [0][:0], len(states) - 1
    for span in range(len(firsts)):
        for start in range(firsts[span], ends[span]):
            state, phrase = np.uint64(0), -1
            for at in range(start, ends[span]):
                state = (state * _MULTIPLIER + keys[at]) | np.uint64(1)
                slot = np.int64(state >> _SHIFT) & mask
                while states[slot] and states[slot] != state:
                    slot = (slot + 1) & mask
                if not states[slot]:
                    break
                phrase = max(phrase, phrases[slot])
            if phrase >= 0:
                spans.append(span)
                found.append(phrase)
    return np.array(spans), np.array(found)
