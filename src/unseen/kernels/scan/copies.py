"""Decides which candidates are copies: the same tokens, with the same operators between them."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import kernel
from unseen.kernels.scan.tables import (
    BY_CHOICES,
    CHOICE,
    CODE,
    DISTINCTIVE,
    FORMULA,
    STANDS_ALONE,
    Forms,
)

# What a candidate turns out to be. A FRAGMENT is a copy that proves nothing alone, and a RENAMED
# one has other letters for its variables.
DIFFERENT, FRAGMENT, WHOLE_SENTENCE, COPY, RENAMED = range(5)

# Notations leave the second group out (\frac{1}{2}, 2x, x²), so its absence says nothing.
WRITTEN = t.PLUS | t.MINUS | t.EQUALS | t.LESS | t.GREATER | t.NOT | t.AND | t.OR | t.IMPLIES
IMPLIED = t.TIMES | t.DIVIDE | t.POWER
# Tokens allowed among the choices, for labels and lead-ins, besides half their own length.
CHOICE_SLACK = 24
# Lets one choice in four be reworded or dropped.
ENOUGH_CHOICES = 0.75
# A word of at most this many letters may be a product of variables, as in xyz.
LONGEST_PRODUCT = 3


@kernel
def _operators_differ(ours: NDArray[np.int32], theirs: NDArray[np.int32]) -> bool:
    """Takes the flags of two equal runs of tokens. Text stripped of punctuation differs in none,
    unless the form is a bare formula, which is nothing without its operators."""
    differ, punctuated, is_formula = False, False, ours[-1] & t.SYMBOLIC != 0
    for n in range(len(ours) - 1):
        punctuated |= theirs[n] & t.PUNCTUATION != 0
        is_formula &= ours[n] & t.SYMBOLIC != 0
        # At the start of a line these are bullets and quote marks.
        counted = ~(t.GREATER | t.MINUS | t.TIMES) if (ours[n] | theirs[n]) & t.LINE else -1
        a, b = ours[n] & counted, theirs[n] & counted
        if not (a ^ b) & (WRITTEN | IMPLIED) or not (ours[n] | ours[n + 1]) & t.SYMBOLIC:
            continue
        if a & (WRITTEN | IMPLIED) and b & (WRITTEN | IMPLIED):
            differ |= (a ^ b) & WRITTEN != 0 or (a & IMPLIED != 0 and b & IMPLIED != 0)
        elif (a ^ b) & WRITTEN:  # a hyphen may join a number to a word: 4-inch, COVID-19
            differ |= ours[n] & ours[n + 1] & t.SYMBOLIC != 0
    return differ and (punctuated or is_formula)


@kernel
def is_copy(tokens: t.Tokens, at: int, high: int, forms: Forms, form: int) -> bool:
    """Whether the form's tokens, and the operators between them, start at token `at`."""
    start, end = forms.bounds[form], forms.bounds[form + 1]
    if at + end - start > high:
        return False
    for n in range(end - start):
        if tokens.terms[at + n] != forms.terms[start + n]:
            return False
    return bool(_has_same_signs(tokens, at, high, forms, form))


@kernel
def _is_variable(terms: NDArray[np.int32], flags: NDArray[np.int32], n: int) -> bool:
    """A letter, unless it is a word among words, as "a" may be."""
    if flags[n] & (t.SYMBOLIC | t.NUMBER) != t.SYMBOLIC or terms[n] >= t.CHARACTERS:
        return False
    return bool(flags[n] & t.PUNCTUATION or n + 1 == len(terms) or flags[n + 1] & t.SYMBOLIC)


@kernel
def _is_renamed(tokens: t.Tokens, at: int, high: int, forms: Forms, form: int) -> bool:
    """Whether each letter became one other letter. One of them must be in a formula, since
    vitamin A is not vitamin D."""
    own = slice(forms.bounds[form], forms.bounds[form + 1])
    ours, flags = forms.terms[own], forms.flags[own]
    if at + len(ours) > high:
        return False
    theirs, their_flags = tokens.terms[at : at + len(ours)], tokens.flags[at : at + len(ours)]
    letters, in_products, in_formula = 0, 0, False
    for n in range(len(ours)):
        spelling = int(np.int64(tokens.keys[at + n] & t.TERM_MASK))
        if (flags[n] | their_flags[n]) & t.NUMBER or max(ours[n], theirs[n]) >= t.CHARACTERS:
            if ours[n] != theirs[n]:
                return False
        elif flags[n] & their_flags[n] & t.SYMBOLIC:
            letters |= spelling & t.LETTER_MASK
            signs = flags[n] | flags[max(n - 1, 0)]
            in_formula |= ours[n] != theirs[n] and signs & (WRITTEN | IMPLIED) & ~t.MINUS != 0
            for k in range(n if _is_variable(ours, flags, n) else 0):
                if (ours[k] == ours[n]) != (theirs[k] == theirs[n]):  # noqa: SIM102
                    if _is_variable(ours, flags, k):
                        return False
        elif ours[n] != theirs[n]:
            if not 1 < spelling >> t.LETTER_BITS <= LONGEST_PRODUCT or flags[n] & t.SYMBOLIC:
                return False
            in_products |= spelling & t.LETTER_MASK
    is_spelled = not in_products & ~letters
    return bool(in_formula and is_spelled and _has_same_signs(tokens, at, high, forms, form))


@kernel
def _has_same_signs(tokens: t.Tokens, at: int, high: int, forms: Forms, form: int) -> bool:
    """For a run of the form's own tokens from `at`."""
    start, end = forms.bounds[form], forms.bounds[form + 1]
    ours, theirs = forms.flags[start:end], tokens.flags[at : at + end - start]
    if forms.traits[form] & FORMULA:
        for n in range(len(ours) - 1):
            if (ours[n] ^ theirs[n]) & (t.OPENING | t.CLOSING):
                return False
    # A formula that runs on is another formula.
    if at + end - start < high and ours[-1] & tokens.flags[at + end - start] & t.SYMBOLIC:
        is_bracket = min(forms.terms[end - 1], tokens.terms[at + end - start]) >= t.CHARACTERS
        goes_on = is_bracket or theirs[-1] & ~ours[-1] & (t.PLUS | t.TIMES | t.POWER)
        if goes_on and not theirs[-1] & t.BREAK and not forms.traits[form] & CHOICE:
            return False
    return not _operators_differ(ours, theirs)


@kernel
def find_copy(tokens: t.Tokens, low: int, high: int, forms: Forms, form: int) -> int:
    """Where the form first occurs in low:high, or -1."""
    if forms.bounds[form + 1] > forms.bounds[form]:
        for at in range(low, high):
            if tokens.terms[at] == forms.terms[forms.bounds[form]]:  # noqa: SIM102
                if is_copy(tokens, at, high, forms, form):
                    return at
    return -1


@kernel
def find_choices(
    tokens: t.Tokens, low: int, high: int, forms: Forms, item: int
) -> tuple[float, int, int]:
    """The share of an item's choices that follow `low`, in any order, and the range they fill."""
    first, last = forms.choices[item]
    length = forms.bounds[last] - forms.bounds[first]
    # One-word choices, numbers above all, turn up anywhere if given room.
    slack = CHOICE_SLACK if length > 2 * (last - first) else CHOICE_SLACK // 4
    high = min(high, low + length * 3 // 2 + 2 * (last - first) + slack)
    found, wordy, start, end = 0, 0, high, low
    for choice in range(first, last):
        size = forms.bounds[choice + 1] - forms.bounds[choice]
        wordy += size > 0
        at = find_copy(tokens, low, high, forms, choice)
        if at >= 0:
            found, start, end = found + 1, min(start, at), max(end, at + size)
    return found / max(wordy, 1), min(start, end), end


@kernel
def _is_whole_field(tokens: t.Tokens, first: int, last: int, low: int) -> bool:
    return bool(tokens.flags[last] & (tokens.flags[first - 1] if first > low else t.EDGE) & t.EDGE)


@kernel
def _is_whole_sentence(tokens: t.Tokens, first: int, last: int, low: int, ending: int) -> bool:
    """Of the tokens first..last. `ending` is the flags of the form's last token."""
    before = tokens.flags[first - 1] if first > low else t.PARAGRAPH
    if _is_whole_field(tokens, first, last, low):
        return True
    labelled = before & t.PUNCTUATION and (before & t.SYMBOLIC or tokens.flags[first] & t.CAPITAL)
    if not before & t.BREAK and not labelled:
        return False
    after = tokens.flags[last]
    if after & (t.PARAGRAPH | t.QUESTION) or after & ending & (t.STOP | t.COLON):
        return True
    # An unfinished stem, then a new sentence. A stem that runs on is a statement of the fact.
    return last - first >= 6 and tokens.flags[last + 1] & t.CAPITAL != 0


@kernel
def classify(
    tokens: t.Tokens,
    documents: NDArray[np.int64],
    forms: Forms,
    candidates: NDArray[np.int64],
    out: NDArray[np.int8],
) -> None:
    """Leaves in `out` a grade, such as COPY, for each row of (form, first, last, document)."""
    for n in range(len(candidates)):
        form, first, last, document = candidates[n]
        low, high = documents[document], documents[document + 1]
        traits, item = forms.traits[form], forms.items[form]
        ending = forms.flags[forms.bounds[form + 1] - 1]
        if first < low:
            out[n] = DIFFERENT
        elif not is_copy(tokens, first, high, forms, form):
            counts = traits & (DISTINCTIVE | STANDS_ALONE) != 0 and not traits & CODE
            is_renamed = counts and _is_renamed(tokens, first, high, forms, form)
            if is_renamed and not traits & DISTINCTIVE:
                is_renamed = _is_whole_sentence(tokens, first, last, low, ending)
            out[n] = RENAMED if is_renamed else DIFFERENT
        elif traits & CHOICE:
            ahead = forms.bounds[forms.choices[item, 1]] - forms.bounds[forms.choices[item, 0]]
            start = max(low, first - (ahead - (last - first)) - CHOICE_SLACK // 2)
            share = find_choices(tokens, start, high, forms, item)[0]
            share = max(share, find_choices(tokens, first, high, forms, item)[0])
            out[n] = COPY if traits & BY_CHOICES and share == 1 else FRAGMENT
        elif (
            traits & DISTINCTIVE
            or find_choices(tokens, last + 1, high, forms, item)[0] >= ENOUGH_CHOICES
        ):
            out[n] = COPY
        elif traits & STANDS_ALONE and _is_whole_sentence(tokens, first, last, low, ending):
            out[n] = COPY if _is_whole_field(tokens, first, last, low) else WHOLE_SENTENCE
        else:
            out[n] = FRAGMENT
