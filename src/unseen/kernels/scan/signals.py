"""How alike a form and a window are, word by word. It costs a few microseconds."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.alphabet import word_keys
from unseen.kernels.compiling import inlined, kernel
from unseen.kernels.scan import spans
from unseen.kernels.scan.alignment import MAX_TOKENS, align, likeness, room_to_align
from unseen.kernels.scan.bags import HEAVIEST
from unseen.kernels.scan.replies import CONTENT_WEIGHT
from unseen.kernels.scan.tables import ASKS, CODE, CONTRAST_SIDES, NEGATES, Forms, Words

# Shares are by weight. "Soft" ones credit a word for the nearest spare word on the other side.
# The form's seven are followed by the same of the window.
Signal = IntEnum(
    "Signal",
    """soft_covered worst_missing missing_weight numbers_missing names_missing ask_covered
    ask_shared
    soft_precision worst_extra extra_weight numbers_extra names_extra ask_precision
    ask_shared_back
    similarity contradicted negation_differs seeks_other closes opens
    aligned aligned_precision longest_run paired frame_aligned frame_covered
    formula_size formula_lost formula_gained formula_aligned""",
    start=0,
    module=__name__,
)
S, WINDOW_SIDE = Signal, int(Signal.soft_precision)
# Letters that a PDF may lose together, as a key has them.
_F, _LIGATURES = (word_keys(["f", "fil"]) & np.uint64(t.LETTER_MASK)).tolist()
TYPO_WEIGHT, FOCUS_TOKENS = 3.0, 4
SIGNS = t.PLUS | t.MINUS | t.EQUALS | t.LESS | t.GREATER


class Bag(NamedTuple):
    """The distinct lemmas of a text, in order of first use."""

    slot_of: NDArray[np.int32]  # by lemma: its slot plus one
    lemmas: NDArray[np.int32]
    weights: NDArray[np.float32]
    kinds: NDArray[np.int32]  # NUMBER, and CAPITAL for a name
    credit: NDArray[np.float32]  # 1 if the other text has it, else the best likeness there
    size: NDArray[np.int64]  # one value


def _empty_bag(words: Words) -> Bag:
    by_slot = (np.zeros(MAX_TOKENS, kind) for kind in (np.int32, np.float32) * 2)
    return Bag._make([np.zeros(len(words.lemmas), np.int32), *by_slot, np.zeros(1, np.int64)])


@kernel
def _fill(bag: Bag, terms: NDArray, flags: NDArray, weights: NDArray, words: Words) -> None:
    """`weights` is by token, or empty for the words' own."""
    for slot in range(bag.size[0]):
        bag.slot_of[bag.lemmas[slot]] = 0
    size = 0
    for n in range(len(terms)):
        lemma = words.lemmas[terms[n]]
        weight = weights[n] if len(weights) else words.weights[lemma]
        slot = bag.slot_of[lemma] - 1
        if slot < 0:
            slot, size = size, size + 1
            bag.slot_of[lemma], bag.lemmas[slot] = size, lemma
            bag.weights[slot], bag.kinds[slot] = 0, 0
        bag.weights[slot] = max(bag.weights[slot], weight)
        bag.kinds[slot] |= flags[n] & t.NUMBER
        if flags[n] & t.CAPITAL and weight > (2.2 if n == 0 or flags[n - 1] & t.BREAK else 1.1):
            bag.kinds[slot] |= t.CAPITAL
    bag.size[0] = size


@inlined
def _could_be_typo(key: np.uint64, of_key: np.uint64) -> bool:
    a, b = np.int64(key & t.TERM_MASK), np.int64(of_key & t.TERM_MASK)
    length, other_length = a >> t.LETTER_BITS, b >> t.LETTER_BITS
    differing = (a ^ b) & t.LETTER_MASK
    if length == other_length > 6:  # one letter for another
        differing &= differing - 1
    is_close = abs(length - other_length) <= 1 and not differing & (differing - 1)
    is_close |= (
        0 < other_length - length <= 3 and differing & _F > 0 and not differing & ~_LIGATURES
    )
    return bool(is_close and other_length > 3)


@kernel
def _correct(terms: NDArray, keys: NDArray, ours: Bag, form: NDArray, words: Words) -> None:
    """Reads each word that has no term, or a very rare one, as a word of the form that it is a
    letter away from."""
    for n in range(len(terms)):
        lemma = words.lemmas[terms[n]]
        if words.weights[lemma] >= TYPO_WEIGHT and not ours.slot_of[lemma]:
            for term in form:
                if words.vector_rows[term] >= 0 and _could_be_typo(keys[n], words.keys[term]):
                    terms[n] = term
                    break


@inlined
def _has_side(bag: Bag, side: int, words: Words) -> bool:
    found = False
    for slot in range(bag.size[0]):
        found |= words.contrasts[bag.lemmas[slot]] == side
    return found


@kernel
def _credit(ours: Bag, theirs: Bag, words: Words, out: NDArray) -> None:
    """Gives each word its `credit`. An opposite is near in meaning, and gets none."""
    shared = squares = their_squares = 1e-6
    for j in range(theirs.size[0]):
        slot, weight = ours.slot_of[theirs.lemmas[j]] - 1, min(theirs.weights[j], HEAVIEST)
        theirs.credit[j], their_squares = slot >= 0, their_squares + weight**2
        if slot >= 0:  # a word that is common in the benchmark is so for both
            shared, theirs.weights[j] = shared + weight * ours.weights[slot], ours.weights[slot]
    for i in range(ours.size[0]):
        row, side = words.vector_rows[ours.lemmas[i]], words.contrasts[ours.lemmas[i]]
        ours.credit[i], squares = theirs.slot_of[ours.lemmas[i]] > 0, squares + ours.weights[i] ** 2
        if ours.credit[i] or row < 0 or ours.weights[i] <= CONTENT_WEIGHT:
            continue
        side *= side > 0 and not _has_side(theirs, side, words)
        for j in range(theirs.size[0]):
            their_row, other = (
                words.vector_rows[theirs.lemmas[j]],
                words.contrasts[theirs.lemmas[j]],
            )
            if theirs.credit[j] == 1 or their_row < 0 or theirs.weights[j] <= CONTENT_WEIGHT:
                continue
            is_opposite = side and other // CONTRAST_SIDES == side // CONTRAST_SIDES
            if is_opposite and not _has_side(ours, other, words):
                out[S.contradicted] += 1
                continue
            alike = likeness(words.vectors, row, their_row)
            if ours.kinds[i] & theirs.kinds[j] & t.CAPITAL:
                alike /= 3  # one name is like another, but is another thing
            ours.credit[i], theirs.credit[j] = (
                max(ours.credit[i], alike),
                max(theirs.credit[j], alike),
            )
    out[S.similarity] = shared / np.sqrt(squares * their_squares)


@kernel
def _asking_part(flags: NDArray) -> slice:
    """The last question, or else the last sentence."""
    start, asks, first, last = 0, False, 0, len(flags)
    for n in range(len(flags)):
        if n + 1 == len(flags) or flags[n] & (t.STOP | t.QUESTION | t.PARAGRAPH):
            if flags[n] & t.QUESTION or not (asks or n - start < 2):
                asks, first, last = flags[n] & t.QUESTION > 0, start, n + 1
            start = n + 1
    return slice(first, last)


@kernel
def _tally(bag: Bag, asked: NDArray, other_asked: NDArray, words: Words, out: NDArray) -> None:
    """One side's signals. `out` starts where they do."""
    total = soft = 1e-6
    for slot in range(bag.size[0]):
        weight, credit = bag.weights[slot], bag.credit[slot]
        total, soft = total + weight, soft + weight * credit
        out[S.worst_missing] = max(out[S.worst_missing], weight * (1 - credit))
        out[S.numbers_missing] += bag.kinds[slot] & t.NUMBER > 0 and credit < 1
        out[S.names_missing] += bag.kinds[slot] == t.CAPITAL and credit < 1
    out[S.soft_covered], out[S.missing_weight] = soft / total, total - soft
    total = soft = shared = 1e-6
    for term in asked:
        slot, is_asked = int(np.int64(bag.slot_of[words.lemmas[term]])) - 1, False
        for other in other_asked:
            is_asked |= bool(words.lemmas[other] == bag.lemmas[slot])
        weight, credit = float(bag.weights[slot]), float(bag.credit[slot])
        total, soft = total + weight, soft + weight * credit
        shared += weight * (is_asked if credit == 1 else credit)
    out[S.ask_covered], out[S.ask_shared] = soft / total, shared / total


@kernel
def _sought(asked: NDArray, words: Words) -> tuple[int, bool]:
    """What a question asks for, such as a person or a time, or 0; and whether it is negated."""
    sort, since, is_negated = 0, FOCUS_TOKENS, False
    for n in range(len(asked)):
        own, asks = words.sought[words.lemmas[asked[n]]], words.cues[asked[n]] & ASKS
        # Past its start, a question's "who", "when" and "where" open clauses.
        since = 0 if asks and (not own or n < 2) else since + 1
        is_focus = since <= FOCUS_TOKENS and (since == 0 or not asks)
        sort = sort or int(np.int64(own)) * is_focus
        is_negated |= words.cues[asked[n]] & NEGATES > 0
    return sort, is_negated


@kernel
def _frame(terms: NDArray, flags: NDArray, bag: Bag, words: Words, out: NDArray) -> None:
    """The text with every number alike, and every name or letter: what a template leaves."""
    for n in range(len(terms)):
        kind = bag.kinds[bag.slot_of[words.lemmas[terms[n]]] - 1] & (flags[n] | t.NUMBER)
        out[n] = -kind if kind else -t.SYMBOLIC if flags[n] & t.SYMBOLIC else terms[n]


@kernel
def _formula(terms: NDArray, flags: NDArray, is_code: bool, out: NDArray) -> int:
    """The numbers and signs in order, with no names: what renaming and porting leave alone."""
    count = 0
    for n in range(len(terms)):
        if flags[n] & t.NUMBER:
            out[count], count = terms[n], count + 1
        signs = flags[n] & (SIGNS | t.TIMES | t.DIVIDE if is_code else SIGNS)
        is_between_symbols = n + 1 < len(terms) and flags[n] & flags[n + 1] & t.SYMBOLIC
        if signs and (is_code or is_between_symbols or signs != t.MINUS):
            out[count], count = -(signs // t.PLUS), count + 1
    return count


@kernel
def _compare_formulas(ours: NDArray, theirs: NDArray, room: NDArray, out: NDArray) -> None:
    out[S.formula_aligned] = (2 * align(ours, theirs, room)[0] + 1) / (len(ours) + len(theirs) + 2)
    shared = 0
    for part in ours:  # in any order, each once
        for n in range(len(theirs)):
            if theirs[n] == part:
                theirs[n], shared = 0, shared + 1
                break
    out[S.formula_size], out[S.formula_lost] = len(ours), len(ours) - shared
    out[S.formula_gained] = len(theirs) - shared


@kernel
def _measure(
    tokens: t.Tokens,
    lexicons: tuple[Words, Words],
    forms: Forms,
    windows: NDArray[np.int64],
    scratch: tuple[Bag, Bag, NDArray[np.int32], NDArray[np.int32]],
    signals: NDArray[np.float32],
) -> None:
    """Fills `signals`, which is [window, Signal]. `lexicons` is for prose, and then for code."""
    ours, theirs, room, copies = scratch
    for n in range(len(windows)):
        (form, start, end, _), out = windows[n], signals[n]
        is_code = forms.traits[form] & CODE > 0
        words, first = lexicons[1 if is_code else 0], forms.bounds[form]
        own = slice(first, min(forms.bounds[form + 1], first + MAX_TOKENS))
        seen = slice(start, min(end, start + MAX_TOKENS))
        terms, flags, weights = forms.terms[own], forms.flags[own], forms.weights[own]
        their_terms, their_flags = copies[0, : seen.stop - start], tokens.flags[seen]
        for at in range(len(their_terms)):
            their_terms[at] = tokens.terms[start + at]
        _fill(ours, terms, flags, weights, words)
        _correct(their_terms, tokens.keys[seen], ours, terms, words)
        _fill(theirs, their_terms, their_flags, weights[:0], words)
        _credit(ours, theirs, words, out)

        asked, their_asked = terms[_asking_part(flags)], their_terms[_asking_part(their_flags)]
        _tally(ours, asked, their_asked, words, out)
        _tally(theirs, their_asked, asked, words, out[WINDOW_SIDE:])
        (sort, negated), (their_sort, their_negated) = (
            _sought(asked, words),
            _sought(their_asked, words),
        )
        out[S.seeks_other] = (sort != their_sort) * (1 + (min(sort, their_sort) > 0))
        out[S.negation_differs] = negated != their_negated
        at, out[S.closes], out[S.opens] = start, -9, -9
        while at < end:
            stop = spans.sentence_end(tokens.flags, at)
            closes, opens = spans.posed(tokens, at, stop, words.posing, copies[1])
            at, out[S.closes], out[S.opens] = (
                stop,
                max(out[S.closes], closes),
                max(out[S.opens], opens),
            )

        longest, out[S.longest_run], paired = align(terms, their_terms, room)
        out[S.aligned], out[S.aligned_precision] = longest / len(terms), longest / len(their_terms)
        out[S.paired] = paired / len(terms)
        _frame(terms, flags, ours, words, copies[1])
        _frame(their_terms, their_flags, theirs, words, copies[2])
        frames = copies[1, : len(terms)], copies[2, : len(their_terms)]
        longest, _, paired = align(frames[0], frames[1], room)
        out[S.frame_covered] = paired / len(terms)
        out[S.frame_aligned] = 2 * longest / (len(terms) + len(their_terms))
        size = _formula(terms, flags, is_code, copies[1])
        their_size = _formula(their_terms, their_flags, is_code, copies[2])
        _compare_formulas(copies[1, :size], copies[2, :their_size], room, out)


def measure(
    tokens: t.Tokens, words: Words, forms: Forms, windows: NDArray[np.int64]
) -> NDArray[np.float32]:
    """A row of `Signal` for each (form, start, end, document)."""
    signals = np.zeros((len(windows), len(Signal)), np.float32)
    copies = np.zeros((3, 2 * MAX_TOKENS), np.int32)
    scratch = _empty_bag(words), _empty_bag(words), room_to_align(), copies
    lexicons = (words, words._replace(weights=words.code_weights))
    _measure(tokens, lexicons, forms, np.ascontiguousarray(windows), scratch, signals)
    return signals
