"""Compiled passes that find where records end, without parsing them."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.compiling import allocating, inlined

Positions = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

_NEWLINE, _SPACE, _QUOTE, _BACKSLASH, _COMMA, _COLON, _OPEN, _CLOSE = b'\n "\\,:{}'
_ONES, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_KEY_SLOTS = 4096
# Arrow gives every key a column as long as the chunk, so objects used as maps would need
# rows x keys of memory. A chunk with more distinct keys than this goes to the slow parser.
_MAX_KEYS = 250


def views(data: bytes) -> tuple[Bytes, Words]:
    """The same memory by bytes and by words, to pass over plain text eight bytes at a time."""
    return np.frombuffer(data, np.uint8), np.frombuffer(data, np.uint64, len(data) // 8)


def positions(data: bytes, byte: int) -> Positions:
    return _positions(*views(data), byte)


@inlined
def _holds(word: np.uint64, byte: int) -> bool:
    differences = word ^ (_ONES * np.uint64(byte))
    return bool((differences - _ONES) & ~differences & _HIGH_BITS)


@allocating
def _positions(data: Bytes, words: Words, byte: int) -> Positions:
    found, count, w = np.empty(len(data) + 1, np.int64), 0, 0  # untouched pages cost nothing
    while w <= len(words):
        while w < len(words) and not _holds(words[w], byte):
            w += 1
        for i in range(8 * w, min(8 * w + 8, len(data))):
            found[count] = i
            count += data[i] == byte
        w += 1
    return found[:count]


@inlined
def _string_end(data: Bytes, words: Words, i: int) -> int:
    """The closing quote of a JSON string that goes on at i; past the data if it is not there."""
    while i < len(data):
        if data[i] == _QUOTE:
            break
        i += 2 if data[i] == _BACKSLASH else 1
        if i & 7 == 0:
            w = i >> 3
            while w < len(words) and not (_holds(words[w], _QUOTE) | _holds(words[w], _BACKSLASH)):
                w += 1
            i = w << 3
    return i


@allocating
def suits_arrow(data: Bytes, words: Words, starts: Positions, ends: Positions, limit: int) -> bool:
    """Whether each record is one object, nested within the limit, and the keys are not too many."""
    used, keys = np.zeros(_KEY_SLOTS, np.bool_), 0
    for record in range(len(starts)):
        i, end = starts[record], ends[record]
        depth = objects = opened = closed = 0
        while i < end:
            byte = data[i]
            if depth == 0 and byte > _SPACE:
                objects += 1
                if byte != _OPEN:
                    return False
            if byte == _QUOTE:
                opened, closed = i, _string_end(data, words, i + 1)
                i = closed
            elif byte == _COLON:
                slot = 0
                for j in range(opened, closed):
                    slot = (slot * 31 + data[j]) & (_KEY_SLOTS - 1)
                keys += not used[slot]
                used[slot] = True
                opened = closed
            elif byte | 32 == _OPEN:  # which takes "[" to "{", and "]" to "}"
                depth += 1
                if depth > limit:
                    return False
            elif byte | 32 == _CLOSE:
                depth -= 1
            i += 1
        if i > end or depth != 0 or objects != 1 or keys > _MAX_KEYS:
            return False
    return True


@allocating
def value_ends(data: Bytes, words: Words, in_array: bool, state: Positions) -> Positions:
    """The bytes that part an array's elements, or else values that follow each other on new lines.

    `state` carries three things to the next block: the depth, whether a string is open, and how
    many of that block's bytes an escape has taken.
    """
    found, count = np.empty(len(data), np.int64), 0
    depth, in_string, i = state[0], state[1], state[2]
    while i < len(data):
        if in_string:
            i = _string_end(data, words, i)
            if i < len(data):
                in_string, i = 0, i + 1
            continue
        byte = data[i]
        if byte == _QUOTE:
            in_string, is_end = 1, False
        elif byte | 32 == _OPEN:
            is_end = in_array and depth == 0
            depth += 1
        elif byte | 32 == _CLOSE:
            is_end = in_array and depth == 1
            depth = max(depth - 1, 0)
        else:
            is_end = byte == _COMMA and depth <= 1 if in_array else byte == _NEWLINE and depth == 0
        if is_end:
            found[count] = i
            count += 1
        i += 1
    state[0], state[1], state[2] = depth, in_string, i - len(data)
    return found[:count]


@allocating
def leading(data: Bytes, starts: Positions, ends: Positions, among: NDArray[np.bool_]) -> Positions:
    """For each record, where its first byte that is not `among` the marked ones is."""
    first = starts.copy()
    for record in range(len(starts)):
        while first[record] < ends[record] and among[data[first[record]]]:
            first[record] += 1
    return first
