"""Puts English words in place of foreign ones, so that one matcher serves every language.

A gloss keeps the order of the words and their byte offsets. It is no translation: it only has to
share its words with one. English text is its own gloss.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import inlined, kernel

# Language identification sums the words' log-odds of being foreign, in tenths of a power of ten. A
# sentence in the Latin script is foreign from the first sum up; from the second if it is a whole
# field; and from the third beside a foreign one.
FOREIGN_SENTENCE, FOREIGN_FIELD, MAY_BE_FOREIGN = 45, 25, -4
UNLISTED_WORD, KNOWN_ABROAD, LONGEST_SENTENCE = 5, 20, 40
# In letters. A word with no entry takes that of its start, and so on with what is left.
SHORTEST_STEM, LONGEST_WORD = 4, 40
START_OF_ENTRY = 1  # the row for characters that only open a longer entry
HAN, MYRIAD = t.CHARACTERS + 0x3400, t.CHARACTERS + ord("万")
_GAP_FLAGS = ~(t.CAPITAL | t.NUMBER | t.SYMBOLIC)


class Dictionary(NamedTuple):
    rows: NDArray[np.uint64]  # key table: a word's key, or `run_key` of characters -> its row
    glosses: NDArray[np.int32]  # [row, 2]: terms; 0 pads
    log_odds: NDArray[np.int8]  # by listed term: how much commoner it is abroad than in English
    particle: int  # the term of "the"
    first_number: int  # the term of 0, which the other listed numbers follow


@inlined
def run_key(key: np.uint64, term: int) -> np.uint64:
    return t.extend(key, term)


@inlined
def _is_other_script(data: NDArray[np.uint8], tokens: t.Tokens, n: int) -> bool:
    """Not the Latin one. A Greek letter alone is a variable, and has a listed term."""
    term, lead = tokens.terms[n], data[tokens.starts[n]]
    if term >= t.CHARACTERS:
        return bool(term > t.CHARACTERS + 0xDFF and not tokens.flags[n] & t.SYMBOLIC)
    is_latin = lead < 0xCD or (lead == 0xE1 and data[tokens.starts[n] + 1] >= 0xB8) or lead >= 0xEF
    return bool(t.OTHER_WORDS <= term < t.OTHER_NUMBERS and not is_latin)


@inlined
def _byte_before(data: NDArray[np.uint8], tokens: t.Tokens, n: int) -> int:
    opens = n == 0 or tokens.flags[n - 1] & t.EDGE
    return 32 if opens else int(np.int64(data[tokens.starts[n] - 1]))


@inlined
def _log_odds(data: NDArray[np.uint8], tokens: t.Tokens, n: int, words: Dictionary) -> int:
    """Names, and the parts of identifiers and addresses, are in no language."""
    term, flags, start = tokens.terms[n], tokens.flags[n], tokens.starts[n]
    opens = n == 0 or tokens.flags[n - 1] & t.BREAK
    is_name = flags & t.CAPITAL and (
        not opens or (not flags & t.BREAK and tokens.flags[n + 1] & t.CAPITAL)  # Da Vinci
    )
    if term < t.OTHER_WORDS and words.log_odds[term] <= 0:
        return int(np.int64(words.log_odds[term]) >> (2 if is_name else 0))
    if term >= t.OTHER_NUMBERS or flags & t.SYMBOLIC or 40 <= _byte_before(data, tokens, n) < 128:
        return 0
    after = tokens.ends[n] + (flags & t.PUNCTUATION > 0)
    if not flags & (t.QUESTION | t.EDGE) and data[after] > 32 and data[after - 1] != t.APOSTROPHE:
        return 0
    if term < t.OTHER_WORDS:
        log_odds = np.int64(words.log_odds[term])
    else:
        is_known = data[start + 1] > 127 or t.look_up(words.rows, tokens.keys[n]) > 0
        log_odds = np.int64(KNOWN_ABROAD if is_known else UNLISTED_WORD)
    return int(log_odds // 4 if is_name else log_odds)


@kernel
def _mark_foreign(
    data: NDArray[np.uint8], tokens: t.Tokens, words: Dictionary, out: NDArray[np.bool_]
) -> None:
    """Marks the tokens of foreign sentences, and all words in other scripts."""
    for piece in range(len(tokens.piece_bounds) - 1):
        undecided = start = tokens.piece_bounds[piece]
        total, follows_foreign = 0, False
        for n in range(start, tokens.piece_bounds[piece + 1]):
            total += _log_odds(data, tokens, n, words)
            if tokens.terms[n] >= t.OTHER_WORDS and _is_other_script(data, tokens, n):
                out[n] = True
            if tokens.flags[n] & (t.STOP | t.QUESTION | t.LINE) or n - start >= LONGEST_SENTENCE:
                is_whole = start == tokens.piece_bounds[piece] and tokens.flags[n] & t.EDGE
                least = FOREIGN_FIELD if is_whole else FOREIGN_SENTENCE
                if total >= least or (follows_foreign and total >= MAY_BE_FOREIGN):
                    out[max(undecided, start - LONGEST_SENTENCE) : n + 1] = follows_foreign = True
                    undecided = n + 1
                elif total < MAY_BE_FOREIGN:
                    follows_foreign, undecided = False, n + 1
                # Short sentences add up.
                total, start = max(total, 0) * (undecided <= n), n + 1


@kernel
def _longest_run(tokens: t.Tokens, n: int, words: Dictionary) -> tuple[int, int]:
    """The row and the last token of the longest entry that starts with character n, or row 0."""
    key, row, last = t.SEED, 0, n
    while tokens.terms[n] >= t.CHARACTERS:
        key = run_key(key, tokens.terms[n])
        found = t.look_up(words.rows, key)
        if not found:
            break
        if found != START_OF_ENTRY:
            row, last = found, n
        if tokens.flags[n] & (t.PUNCTUATION | t.PARAGRAPH):
            break
        n += 1
    return row, last


@kernel
def _unknown_run(tokens: t.Tokens, n: int, words: Dictionary) -> tuple[np.uint64, int]:
    """The key and the last token of the letters from n up to the next entry."""
    key = run_key(t.SEED, tokens.terms[n])
    while not tokens.flags[n] & t.PARAGRAPH and tokens.starts[n + 1] == tokens.ends[n]:
        if not t.CHARACTERS <= tokens.terms[n + 1] < HAN or _longest_run(tokens, n + 1, words)[0]:
            break
        key, n = run_key(key, tokens.terms[n + 1]), n + 1
    return key, n


@kernel
def _stem(data: NDArray[np.uint8], at: int, end: int, abc: t.Alphabet, words: Dictionary) -> tuple:
    """The row of the longest entry that the letters at:end start with, and the byte after it."""
    key, length, row, stop = t.SEED, 0, 0, end
    while at < end and length < LONGEST_WORD:
        point, at = t.character_at(data, at, end, abc)
        for letter in abc.folded[point]:
            if letter and abc.classes[point] in (t.LOWER, t.UPPER):
                key, length = t.extend(key, letter), length + 1
        found = t.look_up(words.rows, key) if length >= SHORTEST_STEM else 0
        if found:
            row, stop = found, at
    return row, stop


@kernel
def _number(data: NDArray[np.uint8], tokens: t.Tokens, n: int, words: Dictionary) -> tuple:
    """The value and last token of 80.000, 80 000, 2,50 or 8万, as digits and decimals; else -1."""
    start, end, value = tokens.starts[n], tokens.ends[n], tokens.terms[n] - words.first_number
    if 4 < end - start < 8 and data[end - 4] == t.DOT and data[end - 1] == 48 != data[start]:
        digits = 0
        for at in range(start, end):
            digits = digits if data[at] == t.DOT else 10 * digits + data[at] - 48
        return digits, 0, n
    if not 0 <= value < 1000 or tokens.flags[n] & t.LINE or not 48 <= data[start] < 58:
        return -1, 0, n
    if tokens.terms[n + 1] == MYRIAD:
        return value * 10_000, 0, n + 1
    part, size = tokens.terms[n + 1] - words.first_number, tokens.ends[n + 1] - tokens.starts[n + 1]
    if not 0 <= part < 1000 or data[tokens.starts[n + 1]] > 57:
        return -1, 0, n
    if size == 3 and not tokens.flags[n] & t.PUNCTUATION:
        return value * 1000 + part, 0, n + 1
    # In (1,2) and 1,2,3 the comma parts numbers.
    after = tokens.ends[n + 1] + (tokens.flags[n + 1] & t.STOP > 0)
    is_alone = tokens.flags[n + 1] & t.EDGE or data[after] <= 37 or data[after] > 127
    is_alone = is_alone and not t.DOLLAR < _byte_before(data, tokens, n) < 128
    if size < 3 and data[end] == t.COMMA and tokens.starts[n + 1] == end + 1 and is_alone:
        part, size = (0, 0) if not part else (part // 10, 1) if part % 10 == 0 else (part, size)
        return value * 10**size + part, size, n + 1
    return -1, 0, n


@kernel
def _gloss(
    data: NDArray[np.uint8],
    tokens: t.Tokens,
    is_foreign: NDArray[np.bool_],
    tables: tuple[t.Alphabet, t.Spellings, Dictionary],
    out: t.Tokens,
) -> int:
    """Fills `out`, and gives the number of tokens. A word gives at most two."""
    (abc, spellings, words), count = tables, 0
    for piece in range(len(tokens.piece_bounds) - 1):
        out.piece_bounds[piece], n = count, tokens.piece_bounds[piece]
        while n < tokens.piece_bounds[piece + 1]:
            term, flags, key, last = tokens.terms[n], tokens.flags[n], tokens.keys[n], n
            row = second = 0
            if flags & t.NUMBER:
                follows = n > tokens.piece_bounds[piece] and is_foreign[n - 1]
                if is_foreign[n] or follows or (is_foreign[n + 1] and not flags & t.EDGE):
                    digits, decimals, last = _number(data, tokens, n, words)
                    if digits >= 0:
                        key = t.number_key(np.uint64(digits), decimals)
                        term = t.number_term(spellings.terms, key)
            elif is_foreign[n] and term >= t.CHARACTERS:
                row, last = _longest_run(tokens, n, words)
                if last == n + 1 and _longest_run(tokens, last, words)[1] > last + 1:
                    # A longer word starts at the second character.
                    row, last = t.look_up(words.rows, run_key(t.SEED, term)), n
                    row *= row != START_OF_ENTRY
                if not row and term < HAN:  # a letter of Thai or of kana means nothing alone
                    key, last = _unknown_run(tokens, n, words)
                    term = t.hashed(key, t.OTHER_WORDS, t.OTHER_NUMBERS)
            elif is_foreign[n] and flags & t.SYMBOLIC and term < t.OTHER_WORDS:
                end = tokens.ends[n]
                is_elided = not flags & t.EDGE and data[end] in (t.APOSTROPHE, 0xE2)  # l'eau
                if is_elided and not tokens.flags[n + 1] & t.SYMBOLIC:
                    term, flags = words.particle, flags & ~t.SYMBOLIC
            elif is_foreign[n]:
                row = t.look_up(words.rows, key)
                if not row and term >= t.OTHER_WORDS:
                    row, stop = _stem(data, tokens.starts[n], tokens.ends[n], abc, words)
                    second = words.glosses[_stem(data, stop, tokens.ends[n], abc, words)[0], 0]
                    # A short start of a long word is more often a coincidence.
                    row *= second > 0 or 2 * stop > tokens.starts[n] + tokens.ends[n]
            if row:
                term, second, key = words.glosses[row, 0], second or words.glosses[row, 1], t.SEED
                flags &= t.CAPITAL if n == 0 or tokens.flags[n - 1] & t.BREAK else 0
                flags |= (t.NUMBER | t.SYMBOLIC) * (words.first_number <= term < t.DRAWINGS)
            gap = tokens.flags[last] & _GAP_FLAGS
            if is_foreign[n] and tokens.terms[n] >= t.CHARACTERS and not gap & t.PUNCTUATION:
                # With no capitals or full stops, a line's end or a space is all that parts clauses.
                is_spaced = is_foreign[last + 1] and tokens.starts[last + 1] > tokens.ends[last]
                gap |= t.RESTART * (gap & t.LINE > 0 or is_spaced)
            for each in (np.int64(term), np.int64(second * (row > 0))):
                if each:
                    out.terms[count], out.keys[count] = each, key
                    out.starts[count], out.ends[count] = tokens.starts[n], tokens.ends[last]
                    out.flags[count] = flags & ~_GAP_FLAGS | t.GLOSSED * is_foreign[n]
                    count, flags = count + 1, 0
            out.flags[count - 1] |= gap
            n = last + 1
    out.piece_bounds[-1] = count
    return count


def glossed(
    data: NDArray[np.uint8],
    tokens: t.Tokens,
    tables: tuple[t.Alphabet, t.Spellings, Dictionary],
) -> t.Tokens:
    """The very same tokens, if all are English."""
    data, is_foreign = t.frozen(data), np.zeros(len(tokens.terms) + 1, np.bool_)
    _mark_foreign(data, tokens, tables[2], is_foreign)
    if not is_foreign.any():
        return tokens
    out = t.room_for(2 * len(tokens.terms), len(tokens.piece_bounds))
    return t.cut_to(_gloss(data, tokens, is_foreign, tables, out), out)
