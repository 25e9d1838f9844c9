"""UTF-8 to tokens in one compiled pass. This is where text is normalised.

A token is a word, a number, one character of a script that is written without spaces, a whole
drawing, or one of a row of spaced brackets. Other punctuation makes no token: it is kept as flags
on the token before it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.compiling import inlined, kernel

# Flags: what a token is...
CAPITAL, NUMBER, SYMBOLIC = 1, 2, 4  # symbolic: a number or a single letter
# ...and what comes between it and the next one.
STOP, QUESTION, COLON, LINE, PARAGRAPH, PUNCTUATION = (8 << bit for bit in range(6))
PLUS, MINUS, EQUALS, LESS, GREATER, NOT, AND, OR, IMPLIES = (512 << bit for bit in range(9))
TIMES, DIVIDE, POWER = (1 << bit for bit in range(18, 21))
RESTART = 1 << 21  # no mark, but the next word is a common one with a capital: "... is The"
OPENING, CLOSING = 1 << 22, 1 << 23  # round brackets
EDGE = 1 << 24  # a field ends here, or a string of JSON inside it starts or ends
GLOSSED = 1 << 25  # it stands in a foreign sentence: see `glosses.py`
BREAK = STOP | QUESTION | COLON | LINE | PARAGRAPH | RESTART

# Classes of character.
GAP, LOWER, UPPER, SILENT, DIGIT, RAISED_DIGIT, FRACTION, SOLO = range(8)
# What the vocabulary does not list gets its term by hashing, in ranges that start here. So a text
# has the same terms whatever is indexed, and one pair of rare words in 260,000 shares a term.
OTHER_WORDS = 70_000
OTHER_NUMBERS = OTHER_WORDS + (1 << 18)
DRAWINGS = OTHER_NUMBERS + (1 << 16)
CHARACTERS = DRAWINGS + (1 << 16)  # by code point
TERMS = CHARACTERS + 0xA000
# The lowest terms are the commonest words.
COMMON_TERMS = 200

TERM_BITS = np.uint64(24)
TERM_MASK = np.uint64((1 << 24) - 1)
# The low 24 bits of a word's key are its length and its set of letters, which a typo barely moves.
LETTER_BITS = 20
LETTER_MASK = (1 << LETTER_BITS) - 1
SEED = np.uint64(0xCBF29CE484222325)
PRIME = np.uint64(0x9E3779B97F4A7C15)
AMPERSAND, BACKSLASH, HASH, SEMICOLON = map(ord, "&\\#;")
COMMA, DOT, NEWLINE, SLASH, OPEN, CLOSE, SQUARE = map(ord, ",.\n/<>[")
EQUAL_SIGN, QUOTE, APOSTROPHE, DOLLAR, ROUND = map(ord, "=\"'$(")
SEMANTICS, ANNOTATION, SEMANTICS_END, KATEX_DRAWN, SPAN, SPAN_END, EMPTY_COMMENT = range(7)
DATA_ATTRIBUTE, PICTURED_FORMULA, GLYPH, ASKING, ASKED = range(7, 12)
# A tag whose attributes hold this many plain words is read as text. With fewer, lists of classes
# would be; with more, a short item in an `alt` would be missed.
PROSE_WORDS = 5
# In bytes. Markup that is never closed is searched only this far.
LONGEST_TAG, LONGEST_FORMULA = 2000, 50_000
BRACKETS = tuple(b"()[]{}<>")
AT_SIGN, HYPHEN, HYPOTHESIS, BAR = b"@-h|"
LONGEST_LABEL, LONGEST_TURN_MARK = 5, 40
WORD_MARKS = tuple(map(ord, "▁ĠĊ"))
# Gaps that may lie inside a word or a number. Subwords have another word's mark soon after them.
SUBWORD, IN_NUMBER, LINE_END, SPACED_HYPHEN, NEXT_WORD_BYTES = 1, 2, 3, 4, 48
ESCAPED_SPACES, ESCAPED_POINTS, VALUE_ENDS = tuple(b"nrt"), tuple(b"uxU"), tuple(b",}]")


class Alphabet(NamedTuple):
    """Tables by code point, and the few words that the tokeniser treats specially."""

    classes: NDArray[np.uint8]
    folded: NDArray[np.int32]  # [code point, 3]: its letters or digit values; 0 pads letters
    gap_flags: NDArray[np.int32]
    entities: NDArray[np.uint64]  # key table: name -> code point
    commands: NDArray[np.uint64]  # key table: LaTeX command that is no word -> flags
    unescaped: NDArray[np.uint64]  # key table: LaTeX command that starts as \n, \r or \t does
    tags: NDArray[np.uint64]  # key table: HTML tag -> flags
    number_words: NDArray[np.int64]  # by term, for the lowest terms: its value, or -1
    and_term: int
    drawing_marks: NDArray[np.uint8]  # [language, opening or closing, byte]; 0 pads
    html_marks: NDArray[np.uint8]  # [mark, byte]; 0 pads


class Spellings(NamedTuple):
    """The vocabulary, as the tokeniser needs it."""

    terms: NDArray[np.uint64]  # key table: word or number -> term
    keys: NDArray[np.uint64]  # by listed term
    # Key table: `pair_key` of a word's two parts, as a PDF's ligatures leave it -> the word. A
    # word that is only misspelt is under its own key, since unlisted words share terms.
    mended: NDArray[np.uint64]
    ends_mended: NDArray[np.bool_]  # by term: whether it is the second part of any


class Tokens(NamedTuple):
    terms: NDArray[np.int32]  # by token: its number in the vocabulary
    flags: NDArray[np.int32]  # its sort, and the punctuation after it
    starts: NDArray[np.int64]  # byte offsets
    ends: NDArray[np.int64]
    keys: NDArray[np.uint64]  # a hash of the normalised token
    piece_bounds: NDArray[np.int64]  # piece p has tokens piece_bounds[p] : piece_bounds[p + 1]


@inlined
def extend(state: np.uint64, value: int) -> np.uint64:
    state = (state ^ np.uint64(value)) * PRIME
    return state ^ (state >> np.uint64(32))


@inlined
def look_up(table: NDArray[np.uint64], key: np.uint64) -> int:
    """A key table packs a key's top 40 bits with a 24-bit value. 0 means absent."""
    mask = np.uint64(len(table) - 1)
    tag = key >> TERM_BITS
    slot = tag & mask
    while table[slot]:
        if table[slot] >> TERM_BITS == tag:
            return int(np.int64(table[slot] & TERM_MASK))
        slot = (slot + np.uint64(1)) & mask
    return 0


@kernel
def _fill(table: NDArray[np.uint64], keys: NDArray[np.uint64], values: NDArray[np.int64]) -> None:
    """Open addressing, in a table that starts as zeros. See `look_up` for what a slot holds."""
    mask = np.uint64(len(table) - 1)
    for n in range(len(keys)):
        tag = keys[n] >> TERM_BITS
        slot = tag & mask
        while table[slot] and table[slot] >> TERM_BITS != tag:
            slot = (slot + np.uint64(1)) & mask
        if not table[slot]:
            table[slot] = (tag << TERM_BITS) | np.uint64(values[n])


def key_table(keys: NDArray[np.uint64], values: NDArray[np.integer]) -> NDArray[np.uint64]:
    """Values are from 1 to 2**24 - 1. Of equal keys the first counts."""
    table = np.zeros(4 << len(keys).bit_length(), np.uint64)
    _fill(table, np.array(keys, np.uint64), values.astype(np.int64))
    return table


@kernel
def number_key(digits: np.uint64, decimals: int) -> np.uint64:
    """The key of digits / 10**decimals."""
    return extend(extend(extend(PRIME, decimals), int(np.int64(digits))), 1)


@inlined
def hashed(key: np.uint64, first: int, end: int) -> int:
    return first + (int(np.int64(key >> np.uint64(40))) & (end - first - 1))


@inlined
def number_term(vocabulary: NDArray[np.uint64], key: np.uint64) -> int:
    return look_up(vocabulary, key) or hashed(key, OTHER_NUMBERS, DRAWINGS)


@kernel
def _mark_end(data: NDArray[np.uint8], at: int, end: int, mark: NDArray[np.uint8]) -> int:
    """Where the mark ends if it starts at `at`, else 0."""
    for n in range(len(mark)):
        if mark[n]:
            if at == end or data[at] != mark[n]:
                return 0
            at += 1
    return at


@kernel
def _drawing(data: NDArray[np.uint8], at: int, end: int, abc: Alphabet) -> tuple[np.uint64, int]:
    """The key and end of drawing code that starts at `at`; the end is 0 if there is none."""
    for language in range(len(abc.drawing_marks)):
        opening, closing = abc.drawing_marks[language, 0], abc.drawing_marks[language, 1]
        n, state = _mark_end(data, at, end, opening), SEED
        while 0 < n < end and not _mark_end(data, n, end, opening):
            stop = _mark_end(data, n, end, closing)
            if stop:
                return state, stop
            if 32 < data[n] < 128 and BACKSLASH not in (data[n], data[n - 1]):
                state = extend(state, data[n] | 32)
            n += 1
    return SEED, 0


@inlined
def _is_loose_bracket(data: NDArray[np.uint8], at: int, low: int, end: int) -> bool:
    if at >= end or data[at] not in BRACKETS or (at > low and data[at - 1] > 32):
        return False
    return at + 1 == end or data[at + 1] <= 34 or data[at + 1] in (COMMA, DOT)


@kernel
def _entity(data: NDArray[np.uint8], at: int, end: int, abc: Alphabet) -> tuple[int, int]:
    """The character that the ampersand before `at` stands for, and where it ends."""
    for _ in range(3):  # text is often escaped twice: &amp;#39;
        stop, state, point = at, SEED, 0
        while stop < min(end, at + 12) and data[stop] != SEMICOLON:
            state = extend(state, data[stop])
            stop += 1
        if stop == end or data[stop] != SEMICOLON:
            break
        if data[at] == HASH:
            base = 16 if data[at + 1] | 32 == 120 else 10
            for n in range(at + 1 + base // 16, stop):
                digit = data[n] - 48 if data[n] < 58 else (data[n] | 32) - 87
                point = point * base + digit if 0 <= digit < base and point >= 0 else -1
        else:
            point = look_up(abc.entities, state)
        if not 0 < point < len(abc.classes):
            break
        at = stop + 1
        if point != AMPERSAND:
            return point, at
    return AMPERSAND, at


@kernel
def _hexadecimal(data: NDArray[np.uint8], at: int, stop: int, end: int) -> int:
    value = 0 if stop <= end else -1
    for n in range(at, min(stop, end)):
        digit = data[n] - 48 if data[n] < 58 else (data[n] | 32) - 87 if data[n] > 64 else -1
        value = value * 16 + digit if 0 <= digit < 16 and value >= 0 else -1
    return value


@kernel
def _escape(data: NDArray[np.uint8], at: int, end: int, abc: Alphabet) -> tuple[int, int]:
    """The character that the backslash before `at` stands for, as JSON and Python write one, and
    where it ends. Each round of escaping doubles the backslashes, so a run of them is one."""
    while at < end and data[at] == BACKSLASH:
        at += 1
    letter = data[at] if at < end else 0
    if letter in ESCAPED_SPACES:
        stop, state = at, SEED
        while stop < min(end, at + 20) and 97 <= data[stop] | 32 <= 122:
            state, stop = extend(state, data[stop] | 32), stop + 1
        if 65 <= data[min(at + 1, stop - 1)] <= 90 or not look_up(abc.unescaped, state):
            return NEWLINE if letter == ESCAPED_SPACES[0] else 32, at + 1
    stop = at + (5 if letter == 117 else 3 if letter == 120 else 9)
    point = _hexadecimal(data, at + 1, stop, end) if letter in ESCAPED_POINTS else -1
    if 0xD800 <= point < 0xDC00:
        second = stop
        while second < end and data[second] == BACKSLASH:
            second += 1
        low = _hexadecimal(data, second + 1, second + 5, end) - 0xDC00
        if second > stop and 0 <= low < 0x400:
            point, stop = 0x10000 + ((point - 0xD800) << 10) + low, second + 5
    if point < 0:
        return BACKSLASH, at
    return point if point < len(abc.classes) else 32, stop


@inlined
def character_at(data: NDArray[np.uint8], at: int, end: int, abc: Alphabet) -> tuple[int, int]:
    """The code point at `at`, and where the next one starts."""
    point = int(np.int64(data[np.uint64(at)]))
    if point < 128:
        if point == AMPERSAND:
            return _entity(data, at + 1, end, abc)
        if point == BACKSLASH:
            return _escape(data, at + 1, end, abc)
        return point, at + 1
    length = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    if at + length > end:
        return 32, end
    point &= 0xFF >> (length + 1)
    for n in range(1, length):
        point = point << 6 | data[at + n] & 63
    return (point if point < len(abc.classes) else 32), at + length


@inlined
def _word(
    data: NDArray[np.uint8], at: int, end: int, abc: Alphabet, split_camel: bool, joined: int
) -> tuple[np.uint64, int, int, bool]:
    """A word's key, end and length, and whether a capital follows a small letter in it. No
    gap before the byte `joined` ends it."""
    state, length, letters, camel, previous = SEED, 0, 0, False, GAP
    while at < end:
        byte = data[np.uint64(at)]
        if 97 <= byte <= 122:
            state, length, previous, at = extend(state, byte), length + 1, LOWER, at + 1
            letters |= 1 << (byte & 31)
            continue
        if byte == 32 and at >= joined:
            break
        point, after = character_at(data, at, end, abc)
        kind = int(np.int64(abc.classes[point]))
        if kind in (LOWER, UPPER):
            if kind == UPPER and previous == LOWER:
                if split_camel:
                    break
                camel = True
            for letter in abc.folded[point]:
                if letter:
                    state, length = extend(state, letter), length + 1
                    letters |= 1 << (letter & 31)
            previous = kind
        elif kind != SILENT and at >= joined:
            break
        at = after
    spelling = (letters | letters >> LETTER_BITS) & LETTER_MASK | min(length, 15) << LETTER_BITS
    return state & ~TERM_MASK | np.uint64(spelling), at, length, camel


@kernel
def _digits_at(data: NDArray[np.uint8], at: int, end: int, abc: Alphabet) -> int:
    """How many digits come next, up to four."""
    count = 0
    while at < end and count < 4:
        point, at = character_at(data, at, end, abc)
        if abc.classes[point] != DIGIT:
            break
        count += 1
    return count


@kernel
def _number(
    data: NDArray[np.uint8], at: int, end: int, abc: Alphabet, kind: int, joined: int
) -> tuple[np.uint64, int]:
    """A number's key and end. 1,000.50 is 1000.5."""
    digits, decimals, zeros, in_fraction = np.uint64(0), 0, 0, False
    while at < end:
        point, after = character_at(data, at, end, abc)
        if abc.classes[point] == kind:
            digit = np.uint64(abc.folded[point, 0])
            if in_fraction and not digit:
                zeros += 1
            else:
                for _ in range(zeros + 1):
                    digits *= np.uint64(10)
                digits += digit
                decimals, zeros = decimals + (zeros + 1) * in_fraction, 0
        elif at < joined:
            in_fraction |= point == DOT
        elif abc.classes[point] != SILENT:
            mark = abc.folded[point, 0] if abc.classes[point] == GAP and not in_fraction else 0
            if mark == DOT and _digits_at(data, after, end, abc):
                in_fraction = True
            elif mark != COMMA or _digits_at(data, after, end, abc) != 3:
                break
        at = after
    return number_key(digits, decimals), at


@kernel
def _repeated_formula(data: NDArray[np.uint8], at: int, end: int, marks: NDArray[np.uint8]) -> int:
    """KaTeX and MathML write a formula up to three times, and only its TeX is read. Gives the end
    of another writing that starts at `at`, or 0."""
    if _mark_end(data, at, end, marks[SEMANTICS]):
        for n in range(at + 1, min(end, at + LONGEST_FORMULA)):
            if _mark_end(data, n, end, marks[ANNOTATION]):
                return n
            if _mark_end(data, n, end, marks[SEMANTICS_END]) + _mark_end(
                data, n, end, marks[SEMANTICS]
            ):
                return 0
    drawn, depth = _mark_end(data, at, end, marks[KATEX_DRAWN]), 1
    for n in range(drawn, min(end, drawn + LONGEST_FORMULA) if drawn else 0):
        closed = _mark_end(data, n, end, marks[SPAN_END])
        depth += (_mark_end(data, n, end, marks[SPAN]) > 0) - (closed > 0)
        if not depth or _mark_end(data, n, end, marks[KATEX_DRAWN]):
            return closed
    return _mark_end(data, at, end, marks[EMPTY_COMMENT])


@kernel
def _is_prose(data: NDArray[np.uint8], at: int, end: int) -> bool:
    """A plain word is two small letters or more between spaces, or six bytes of another script."""
    words, foreign, letters = 0, 0, -1
    for n in range(at, end):
        foreign += data[n] >= 128
        if data[n] == 32:
            words, letters = words + (letters >= 2), 0
        else:
            letters = letters + 1 if letters >= 0 and 97 <= data[n] <= 122 else -1
    return words + foreign // 6 >= PROSE_WORDS


@kernel
def _tag_end(data: NDArray[np.uint8], at: int, end: int, marks: NDArray[np.uint8]) -> int:
    """Where the tag whose name ends at `at` ends, or 0. Its first attribute must have a value or
    be a `data-` one, so that `a<b and c>d` is none. A formula's picture ends at its TeX."""
    end, stop = min(end, at + LONGEST_TAG), at
    while stop < end and (data[stop] <= 32 or data[stop] == SLASH):
        stop += 1
    if stop < end and data[stop] == CLOSE:
        return stop + 1
    name = stop
    while stop < end and (
        97 <= data[stop] | 32 <= 122 or 48 <= data[stop] <= 58 or data[stop] in (45, 95)
    ):
        stop += 1
    if name == at or stop - name < 2 or stop == end:
        return 0
    if data[stop] != EQUAL_SIGN and not _mark_end(data, name, end, marks[DATA_ATTRIBUTE]):
        return 0
    quote = 0
    for n in range(at, end):
        if quote:
            quote *= data[n] != quote
        elif data[n] in (QUOTE, APOSTROPHE) and data[n - 1] == EQUAL_SIGN:
            quote = int(np.int64(data[n]))
        elif data[n] in (OPEN, CLOSE):
            return (n + 1) * (data[n] == CLOSE and not _is_prose(data, at, n))
        elif data[n] == 32 and _mark_end(data, n, end, marks[PICTURED_FORMULA]):
            return _mark_end(data, n, end, marks[PICTURED_FORMULA])
    return 0


@kernel
def _turn_end(data: NDArray[np.uint8], at: int, end: int, marks: NDArray[np.uint8]) -> int:
    """Where a chat template's mark ends, or 0: [INST], <|eot_id|>, <｜User｜>."""
    if data[at] == SQUARE:
        return _mark_end(data, at, end, marks[ASKING]) + _mark_end(data, at, end, marks[ASKED])
    if at + 7 < end and (data[at + 1] == BAR or (data[at + 1] == 0xEF and data[at + 3] == 0x9C)):
        for n in range(at + 2, min(end, at + LONGEST_TURN_MARK)):
            if data[n] < 65:
                return (n + 1) * (data[n] == CLOSE and n > at + 5 and data[n - 1] in (BAR, 0x9C))
    return 0


@kernel
def _markup(data: NDArray[np.uint8], at: int, end: int, abc: Alphabet) -> tuple[int, int]:
    """After a `<`: the flags and end of HTML markup or a <<2*3=6>> calculator note."""
    if at < end and data[at] == OPEN:
        stop = at + 1
        while stop < min(end, at + 80) and (40 <= data[stop] <= 57 or data[stop] == 61):
            stop += 1
        if at + 1 < stop < end - 1 and data[stop] == data[stop + 1] == CLOSE:
            return PUNCTUATION, stop + 2
    stop = _repeated_formula(data, at - 1, end, abc.html_marks)
    if stop:
        return 0, stop
    stop, state = at + (at < end and data[at] == SLASH), SEED
    while stop < min(end, at + 12) and (97 <= data[stop] | 32 <= 122 or 49 <= data[stop] <= 58):
        state, stop = extend(state, data[stop] | 32), stop + 1
    stop = _tag_end(data, stop, end, abc.html_marks) if look_up(abc.tags, state) else 0
    if stop:
        return look_up(abc.tags, state) & ~PUNCTUATION, stop
    return LESS | PUNCTUATION, at


@kernel
def _glyph_end(data: NDArray[np.uint8], at: int, end: int, marks: NDArray[np.uint8]) -> int:
    """Where a glyph that a PDF does not name ends, such as (cid:12), or 0. Most are ligatures."""
    stop = _mark_end(data, at, end, marks[GLYPH])
    while 0 < stop < end and 48 <= data[stop] < 58:
        stop += 1
    return stop + 1 if 0 < stop < end and data[stop] == ROUND + 1 else 0


@kernel
def _is_edge(data: NDArray[np.uint8], at: int, low: int, end: int) -> bool:
    """Whether the quote at `at` opens a value in JSON, or closes one."""
    before, after = at - 1, at + 1
    while before > low and data[before] in (32, BACKSLASH):
        before -= 1
    if before > low and (
        data[before] == SQUARE or (data[before] == 58 and data[before - 1] == data[at])
    ):
        return True
    if after == end or data[after] not in VALUE_ENDS:
        return False
    is_last, after = data[after] != COMMA, after + 1
    while after < end and data[after] in (32, BACKSLASH):
        after += 1
    return bool(is_last or (after < end and data[after] == data[at]))


@inlined
def pair_key(first: int, second: int) -> np.uint64:
    return extend(extend(SEED, first), second)


@inlined
def _is_word_mark(data: NDArray[np.uint8], at: int) -> bool:
    return (data[at] == 0xE2 and data[at + 1] == 0x96) or (
        data[at] == 0xC4 and data[at + 1] == 0xA0
    )


@kernel
def _opens_in_pieces(data: NDArray[np.uint8], at: int, end: int) -> bool:
    """GPT-2 gives a text's first word no mark, so the second word's must tell."""
    spaces = 0
    for n in range(at + 1, min(end - 1, at + NEXT_WORD_BYTES)):
        if data[n] == 0xC4 and _is_word_mark(data, n):
            return bool(spaces < 5 and data[n - 1] in (32, QUOTE, APOSTROPHE))
        spaces += data[n] == 32
    return False


@kernel
def _joint(data: NDArray[np.uint8], low: int, high: int, end: int, in_pieces: bool) -> int:
    """What the gap low:high between two words is. `in_pieces` if the first follows the mark that
    SentencePiece or GPT-2 gives the start of a word, and the second does not."""
    first, size = data[low], high - low
    if size == 3 and data[low + 1] in (AT_SIGN, HASH):  # "sub@@ word", "sub ##word"
        marks = (AT_SIGN, AT_SIGN, 32) if first == AT_SIGN else (32, HASH, HASH)
        return SUBWORD * (
            first == marks[0] and data[low + 1] == marks[1] and data[low + 2] == marks[2]
        )
    if in_pieces and first in (QUOTE, APOSTROPHE) and size > 2 and data[low + 1] == COMMA:
        # A list of them: ['▁sub', 'word'], ['▁3', '.', '5'].
        middle, is_closed = data[low + size // 2], data[high - 1] in (QUOTE, APOSTROPHE)
        return is_closed * (
            SUBWORD if size < 5 else IN_NUMBER * (size < 10 and middle in (DOT, COMMA))
        )
    if in_pieces and first == 32 and (size == 1 or (size == 3 and data[low + 1] in (DOT, COMMA))):
        for n in range(high, min(end - 1, high + NEXT_WORD_BYTES)):
            if _is_word_mark(data, n) or (data[n] == 32 and data[n + 1] in (DOT, 63, 58)):  # . ? :
                return SUBWORD if size == 1 else IN_NUMBER
        return (SUBWORD if size == 1 else IN_NUMBER) * (end < high + NEXT_WORD_BYTES)
    is_soft = (size > 1 and first == 32) or (size == 1 and first == NEWLINE)
    is_soft = is_soft and low > 1 and data[low - 2] == 0xC2 and data[low - 1] == 0xAD
    hyphen = 1 if first == HYPHEN else 0
    if size > 2 and first == 0xC2 and data[low + 1] == 0xAC:  # OCR's ¬
        hyphen = 2
    elif size > 3 and first == 0xE2 and data[low + 1] == 0x80 and data[low + 2] | 1 == 0x91:
        hyphen = 3  # U+2010 and U+2011
    if (0 < hyphen < size < 14) or is_soft:
        lines = 0
        for n in range(low + max(hyphen, 1), high):
            if data[n] > 32:
                return 0
            lines += data[n] == NEWLINE
        return SUBWORD if is_soft else LINE_END if lines else SPACED_HYPHEN
    return 0


@kernel
def _are_one(
    data: NDArray[np.uint8],
    tokens: Tokens,
    last: int,
    at: int,
    end: int,
    is_marked: bool,
    abc: Alphabet,
    vocabulary: NDArray[np.uint64],
) -> bool:
    """Whether what starts at `at` is the rest of the token `last`."""
    start, joint = tokens.starts[last], _joint(data, tokens.ends[last], at, end, is_marked)
    if not joint:
        return False
    before = abc.classes[character_at(data, start, end, abc)[0]]
    kind = abc.classes[character_at(data, at, end, abc)[0]]
    if before == kind == DIGIT:
        return joint in (SUBWORD, IN_NUMBER)
    if before not in (LOWER, UPPER) or kind not in (LOWER, UPPER) or joint == IN_NUMBER:
        return False
    if joint == SUBWORD or kind == UPPER:
        return bool(joint == SUBWORD)
    # "well-known" may break at its own hyphen.
    whole = look_up(vocabulary, _word(data, start, end, abc, at < 0, at)[0])
    second = look_up(vocabulary, _word(data, at, end, abc, at < 0, at)[0])
    return bool(whole or (joint == LINE_END and not (second and tokens.terms[last] < OTHER_WORDS)))


@kernel
def _mended(
    tokens: Tokens, first: int, count: int, term: int, key: np.uint64, spellings: Spellings
) -> tuple:
    """For a word that may have been broken at a ligature: how many of the tokens before it are
    its parts, and the term of the whole."""
    parts = 0
    while count - parts > first and not tokens.flags[count - parts - 1] & (PUNCTUATION | PARAGRAPH):
        whole = look_up(spellings.mended, pair_key(tokens.terms[count - parts - 1], term))
        if not whole:
            break
        parts, term = parts + 1, whole
    return parts, term if parts else look_up(spellings.mended, key) or term


@kernel
def _label_end(data: NDArray[np.uint8], at: int, end: int) -> int:
    """Lean names each hypothesis, as in `(h₀ : x > 0)`, and any name will do."""
    stop = at
    while stop < min(end - 3, at + LONGEST_LABEL) and (data[stop] > 57 or 47 < data[stop] < 58):
        stop += 1
    is_label = stop < end - 3 and data[stop] == data[stop + 2] == 32 and data[stop + 1] == 58
    return (stop + 2) * is_label


@inlined
def _spelled(total: int, value: int) -> int:
    """`total` with one more number word read into it, or -1 if that starts another number."""
    if value < 100:
        room = 100 if total % 100 == 0 else 10 if total % 10 == 0 and total % 100 > 10 else 0
        return total + value if total and 0 < value < room else -1
    part = total % (value * 1000 if value > 100 else 1000)
    return total - part + part * value if 0 < part < value else -1


@kernel
def _tokenise(
    data: NDArray[np.uint8],
    bounds: NDArray[np.int64],
    abc: Alphabet,
    spellings: Spellings,
    out: Tokens,
) -> int:
    """Fills `out`, and gives the number of tokens."""
    vocabulary = spellings.terms
    terms, flags, starts, ends, keys, piece_bounds = out
    count = 0
    for piece in range(len(bounds) - 1):
        first = piece_bounds[piece] = count
        at, end = bounds[piece], bounds[piece + 1]
        gap, camel_end, spelled, spelled_at, next_bracket = 0, 0, 0, -9, -1
        # `marked` is the last token to follow the mark of a word's start.
        joined, marked = 0, count if _opens_in_pieces(data, at, end) else -9
        while at < end:
            if data[np.uint64(at)] == 32:
                at += 1
                continue
            point, after = character_at(data, at, end, abc)
            kind = abc.classes[point]
            key, drawing_end = SEED, 0
            if kind == GAP and point in (SQUARE, BACKSLASH):
                key, drawing_end = _drawing(data, after - 1, end, abc)
            if kind == GAP and _is_loose_bracket(data, at, bounds[piece], end):
                # A row of `>` alone marks a quoted letter.
                opens = point != CLOSE and _is_loose_bracket(data, at + 2, at, end)
                if at == next_bracket or (opens and data[at + 1] == 32):
                    kind, next_bracket = SOLO, at + 2
            if kind in (GAP, SILENT) and not drawing_end:
                marks = int(np.int64(abc.gap_flags[point]))
                if point in WORD_MARKS:
                    marks, marked = 0, count
                elif point == NEWLINE and gap & LINE:
                    marks |= PARAGRAPH
                elif point in (OPEN, SQUARE) and _turn_end(data, at, end, abc.html_marks):
                    marks, after = LINE | PARAGRAPH | EDGE, _turn_end(data, at, end, abc.html_marks)
                elif point == OPEN:
                    marks, after = _markup(data, after, end, abc)
                elif point == ROUND and _glyph_end(data, at, end, abc.html_marks):
                    marks, after = 0, _glyph_end(data, at, end, abc.html_marks)
                elif point == QUOTE and at > bounds[piece] and data[at - 1] == DOLLAR:
                    # What is left of the tag of a formula's picture.
                    after = max(after, _tag_end(data, after, end, abc.html_marks))
                elif point in (QUOTE, APOSTROPHE) and _is_edge(data, at, bounds[piece], end):
                    marks |= EDGE
                elif point == DOT and after < end and 97 <= data[after] <= 122:
                    marks = PUNCTUATION  # math.sqrt, example.com
                elif point == BACKSLASH:
                    key, stop, _, _ = _word(data, after, end, abc, False, 0)
                    if look_up(abc.commands, key):
                        marks, after = look_up(abc.commands, key), stop
                gap, at = gap | marks, after
                continue

            is_marked = marked == count - 1
            if count > first and at > joined and (at > ends[count - 1] + 1 or gap or is_marked):  # noqa: SIM102
                if _are_one(data, out, count - 1, at, end, is_marked, abc, vocabulary):
                    count, joined, gap, at = count - 1, at, 0, starts[count - 1]
                    continue
            if gap & (OPENING | LINE) and point == HYPOTHESIS and _label_end(data, at, end):
                at = _label_end(data, at, end)
                continue
            if count > first:
                flags[count - 1] |= gap
            own = NUMBER | SYMBOLIC
            if drawing_end:
                term, own, after = hashed(key, DRAWINGS, CHARACTERS), 0, drawing_end
            elif kind in (LOWER, UPPER):
                key, after, length, camel = _word(data, at, end, abc, at < camel_end, joined)
                term = look_up(vocabulary, key)
                if (
                    camel and not term and at >= joined
                ):  # a known word stays whole, whatever its case
                    camel_end = after
                    continue
                term = term or hashed(key, OTHER_WORDS, OTHER_NUMBERS)
                own = (CAPITAL if kind == UPPER else 0) | (SYMBOLIC if length == 1 else 0)
                if spellings.ends_mended[term]:
                    parts, term = _mended(out, first, count, term, key, spellings)
                    if parts:
                        count, at, own = (
                            count - parts,
                            starts[count - parts],
                            flags[count - parts] & CAPITAL,
                        )
                    key = np.uint64(spellings.keys[term]) if term < len(spellings.keys) else key
                if own == CAPITAL and term < COMMON_TERMS and count > first:  # noqa: SIM102
                    if not flags[count - 1] & (BREAK | CAPITAL):
                        flags[count - 1] |= RESTART
                if term < len(abc.number_words) and abc.number_words[term] >= 0:
                    value, total = abc.number_words[term], -1
                    after_and = spelled_at == count - 2 and terms[count - 1] == abc.and_term
                    if spelled_at == count - 1 or (after_and and spelled % 100 == 0 < value < 100):
                        parted = flags[spelled_at] & (PUNCTUATION | MINUS) == PUNCTUATION
                        total = -1 if parted else _spelled(spelled, value)
                    if total >= 0:
                        count, at = spelled_at, starts[spelled_at]
                        own = int(np.int64(flags[count] & CAPITAL))
                    spelled, spelled_at = int(np.int64(total if total >= 0 else value)), count
                    key = number_key(np.uint64(spelled), 0)
                    term, own = number_term(vocabulary, key), own | NUMBER | SYMBOLIC
            elif kind == SOLO:
                key = extend(SEED, abc.folded[point, 0]) & ~TERM_MASK
                term = look_up(vocabulary, key) or CHARACTERS + abc.folded[point, 0]
                own = SYMBOLIC if point < 128 else 0
            else:
                if kind == FRACTION:
                    keys[count] = number_key(np.uint64(abc.folded[point, 0]), 0)
                    terms[count] = number_term(vocabulary, keys[count])
                    flags[count], starts[count], ends[count] = own | DIVIDE, at, after
                    count += 1
                    key = number_key(np.uint64(abc.folded[point, 1]), 0)
                else:
                    key, after = _number(data, at, end, abc, kind, joined)
                term = number_term(vocabulary, key)
            terms[count], flags[count], keys[count] = term, own, key
            starts[count], ends[count] = at, after
            count, at, gap = count + 1, after, 0
        if count > first:
            flags[count - 1] |= gap | LINE | PARAGRAPH | EDGE
    piece_bounds[len(bounds) - 1] = count
    return count


def room_for(count: int, bounds: int) -> Tokens:
    """Pages that are never written cost no memory."""
    kinds = np.int32, np.int32, np.int64, np.int64, np.uint64
    return Tokens._make([*(np.empty(count, kind) for kind in kinds), np.empty(bounds, np.int64)])


def cut_to(count: int, tokens: Tokens) -> Tokens:
    return Tokens._make([*(column[:count] for column in tokens[:-1]), tokens.piece_bounds])


def frozen(data: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Numba would compile once more for a writable array."""
    view = data.view()
    view.flags.writeable = False
    return view


def tokenise(
    data: NDArray[np.uint8], bounds: NDArray[np.int64], abc: Alphabet, words: Spellings
) -> Tokens:
    """Tokenise the pieces data[bounds[p] : bounds[p + 1]]."""
    out = room_for(int(bounds[-1] - bounds[0]) + 1, len(bounds))  # a token a byte, at worst
    return cut_to(_tokenise(frozen(data), np.array(bounds, np.int64), abc, words, out), out)
