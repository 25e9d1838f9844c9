"""Splits UTF-8 into words, names, numbers and marks, and finds where sentences start."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.compiling import inlined, kernel

# A token's sort, in the low bits of its flags. All but marks count towards a sentence's length.
WORD, UNKNOWN, NAME, FOREIGN, NUMBER, MARK, SORT = 0, 1, 2, 3, 4, 5, 7
STARTS_SENTENCE, STARTS_LINE, STARTS_PIECE = 8, 16, 32
# Traits of a listed word. ALIEN ones are far commoner in another language; a TITLE is like "Mrs".
PERSON, PROPER, ALIEN, TITLE, ASKS = 1, 2, 4, 8, 16

SEED, MULTIPLIER = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
SHAPES, _LARGEST = 32, 10**7
_SHIFT = np.uint64(40)
_MAYBE, _SURELY = 1, 2  # that a sentence has ended; a small letter overrules the first
_ENDINGS = np.array([int.from_bytes(end.encode()) for end in "com org net edu gov".split()])

Bytes = NDArray[np.uint8]


class WordTable(NamedTuple):
    slots: NDArray[np.int32]  # open addressing, by a key's top bits; -1 is free
    keys: NDArray[np.uint64]  # by word
    base_keys: NDArray[np.uint64]  # by word: the key of its base form
    traits: NDArray[np.uint8]


class Tokens(NamedTuple):
    starts: NDArray[np.int32]  # in bytes
    ends: NDArray[np.int32]
    words: NDArray[np.int32]  # the listed word, or -1; for a number, its value and shape
    keys: NDArray[np.uint64]  # of the base form, in small letters
    flags: NDArray[np.uint8]


@inlined
def _mix(key: np.uint64, byte: int) -> np.uint64:
    return (key ^ np.uint64(byte)) * MULTIPLIER


@inlined
def _is_digit(data: Bytes, at: int, end: int) -> bool:
    return at < end and 48 <= data[at] <= 57


@inlined
def _letter_size(data: Bytes, at: int, end: int) -> int:
    """The bytes of a Latin letter, or 0."""
    if at >= end:
        return 0
    if 97 <= data[at] | 32 <= 122:
        return 1
    is_sign = data[at] == 0xC3 and data[at + 1] | 32 == 0xB7  # × and ÷
    return 2 if 0xC3 <= data[at] <= 0xC9 and not is_sign else 0


@inlined
def _slot(table: WordTable, key: np.uint64) -> np.int64:
    mask = len(table.slots) - 1
    slot = np.int64(key >> _SHIFT) & mask
    while table.slots[slot] >= 0 and table.keys[table.slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@inlined
def _read_word(data: Bytes, at: int, end: int) -> tuple[int, np.uint64, np.uint64]:
    """Its end, its key, and the key of what comes before its last apostrophe."""
    key, stem = SEED, np.uint64(0)
    while at < end:
        byte = data[at]
        if 97 <= byte | 32 <= 122:
            key, at = _mix(key, byte | 32), at + 1
        elif byte == 32:
            break
        elif _letter_size(data, at, end):
            small = data[at + 1] | (32 if byte == 0xC3 and data[at + 1] != 0x9F else 0)
            key, at = _mix(_mix(key, byte), small), at + 2
        else:
            is_curly = byte == 0xE2 and data[at + 1] == 0x80 and data[at + 2] == 0x99
            size = 3 if is_curly else 1
            if not ((is_curly or byte == 39) and _letter_size(data, at + size, end)):
                break
            stem, key, at = key, _mix(key, 39), at + size
    return at, key, stem


@inlined
def _read_number(data: Bytes, at: int, end: int) -> tuple[int, np.uint64, int]:
    """Its end, its key, and SHAPES * its whole part + its shape: 4 * size + decimal places."""
    key, value, digits, places = SEED, 0, 0, -1
    while at < end:
        if _is_digit(data, at, end):
            if places >= 0:
                places += 1
            else:
                value, digits = min(10 * value + data[at] - 48, _LARGEST), digits + 1
            key = _mix(key, data[at])
        elif places < 0 and data[at] == 46 and _is_digit(data, at + 1, end):
            places, key = 0, _mix(key, 46)
        elif not (
            places < 0
            and data[at] == 44
            and _is_digit(data, at + 1, end)
            and _is_digit(data, at + 2, end)
            and _is_digit(data, at + 3, end)
        ):
            break
        at += 1
    size = 0 if value <= 10 else 1 if value <= 20 else 2 if value <= 30 else min(digits + 1, 7)
    return at, key, SHAPES * value + 4 * size + min(max(places, 0), 3)


@inlined
def _marks_address(data: Bytes, at: int, end: int) -> bool:
    """At the "@", "://" or ".com" of an address."""
    if data[at] == 64:
        return _letter_size(data, at + 1, end) > 0
    if data[at] == 58:
        return at + 2 < end and data[at + 1] == 47 and data[at + 2] == 47
    if data[at] != 46 or at + 3 >= end or data[at + 1] < 97 or _letter_size(data, at + 4, end):
        return False
    ending = np.int64(data[at + 1]) << 16 | np.int64(data[at + 2]) << 8 | data[at + 3]
    for known in _ENDINGS:  # noqa: SIM110
        if ending == known:
            return True
    return False


@kernel
def _split(
    data: Bytes, bounds: NDArray[np.int64], table: WordTable, out: Tokens, firsts: NDArray[np.int64]
) -> None:
    """Fills `out`, and leaves in `firsts` the bounds of each piece's tokens."""
    count = 0
    for piece in range(len(bounds) - 1):
        at, end = bounds[piece], bounds[piece + 1]
        ended, opening, after_title = _SURELY, STARTS_LINE | STARTS_PIECE, False
        while at < end:
            start, byte, word, is_small = at, data[at], -1, False
            if byte <= 32 or byte == 42 or byte == 35:  # Markdown's * and # are not read
                at += 1
                if byte == 10:
                    ended = _SURELY if opening else max(ended, _MAYBE)
                    opening |= STARTS_LINE
                if not (byte == 42 and start > bounds[piece] and _multiplies(data, start, end)):
                    continue
                sort, key = MARK, _mix(SEED, byte)
            elif _letter_size(data, at, end):
                at, key, stem = _read_word(data, at, end)
                word = int(table.slots[_slot(table, key)])
                if word < 0 and stem:
                    word, key = int(table.slots[_slot(table, stem)]), stem
                is_small = not (byte <= 90 or (byte == 0xC3 and data[start + 1] < 0x9F))
                traits = table.traits[word] if word >= 0 else PROPER
                is_acronym = at - start > 1 and 65 <= data[start + 1] <= 90
                if not is_small and (traits & PERSON or after_title):
                    sort = NAME
                elif traits & ALIEN and (is_small or not traits & PROPER):
                    sort = FOREIGN
                elif not is_small and traits & PROPER and not is_acronym:
                    sort = NAME
                else:
                    sort = WORD if word >= 0 else UNKNOWN
                if word >= 0:
                    key = table.base_keys[word]
                after_title = not is_small and traits & TITLE > 0
                if at + 1 < end and data[at] == 45 and _letter_size(data, at + 1, end):
                    out.starts[count], out.ends[count] = start, at
                    at += 1  # a hyphen parts words as a space does
                    start = -1
            elif 48 <= byte <= 57:
                at, key, word = _read_number(data, at, end)
                sort, after_title = NUMBER, False
            elif _marks_address(data, at, end):
                while count > firsts[piece] and 0 <= start - out.ends[count - 1] <= (
                    data[out.ends[count - 1]] == 45
                ):
                    count -= 1
                    start = out.starts[count]
                    opening |= out.flags[count] & (STARTS_LINE | STARTS_PIECE)
                    ended = _SURELY if out.flags[count] & STARTS_SENTENCE else 0
                while at < end and data[at] > 32:
                    at += 1
                at -= data[at - 1] == 46
                sort, key = NAME, SEED
            else:
                at += 1 if byte < 0x80 else 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
                if byte == 0xC2 and data[start + 1] == 0xA0:
                    continue
                key = SEED
                for n in range(start, at):
                    key = _mix(key, data[n])
                if byte == 0xE2 and data[start + 1] == 0x80 and 0x98 <= data[start + 2] <= 0x9D:
                    key = _mix(SEED, 39 if data[start + 2] < 0x9C else 34)
                sort = FOREIGN if 0xCE <= byte <= 0xED and byte != 0xE2 else MARK
                if byte == 46 and not after_title and not _letter_size(data, at, end):
                    ended = _SURELY
                elif byte == 33 or byte == 63:
                    ended = max(ended, _MAYBE)
                after_title &= byte == 46
            flags = sort
            if sort != MARK:
                if ended == _SURELY or (ended and not is_small):
                    flags |= STARTS_SENTENCE | opening
                ended = opening = 0
            if start >= 0:
                out.starts[count], out.ends[count] = start, at
            out.words[count], out.keys[count], out.flags[count] = word, key, flags
            count += 1
        firsts[piece + 1] = count


@inlined
def _multiplies(data: Bytes, at: int, end: int) -> bool:
    """A star with a space on both sides, or a digit after it."""
    return _is_digit(data, at + 1, end) or (at + 1 < end and data[at - 1] == data[at + 1] == 32)


def split_words(
    data: Bytes, bounds: NDArray[np.int64], table: WordTable
) -> tuple[Tokens, NDArray[np.int64]]:
    """The tokens of the pieces data[bounds[n] : bounds[n + 1]], and each piece's first token."""
    most = int(bounds[-1] - bounds[0])
    kinds = (np.int32, np.int32, np.int32, np.uint64, np.uint8)
    room: list = [np.empty(most, kind) for kind in kinds]
    firsts = np.zeros(len(bounds), np.int64)
    _split(data, bounds, table, Tokens(*room), firsts)
    return Tokens(*(column[: firsts[-1]] for column in room)), firsts


@kernel
def _fill(table: WordTable, data: Bytes) -> None:
    """`data` is the words, each followed by a line feed."""
    word, key = 0, SEED
    for byte in data:
        if byte == 10:
            table.keys[word] = key
            table.slots[_slot(table, key)] = word
            word, key = word + 1, SEED
        else:
            key = _mix(key, byte)


def word_table(words: list[str], bases: NDArray[np.int32], traits: Bytes) -> WordTable:
    """`words` are in small letters, and `bases` gives the number of each one's base form."""
    slots = np.full(2 << len(words).bit_length(), -1, np.int32)
    keys = np.zeros(len(words), np.uint64)
    data = np.frombuffer("".join(word + "\n" for word in words).encode(), np.uint8)
    _fill(WordTable(slots, keys, keys, traits), data)
    return WordTable(slots, keys, keys[bases], traits)
