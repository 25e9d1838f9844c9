"""Long strings without spaces, such as genes, that differ in a few letters."""

import re

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from unseen.guard.auditing.similar_rows import row_hashes
from unseen.guard.tables.columns import Column, Rows

_MIN_LETTERS = 40
_IDENTITY = 0.93  # the share of letters that agree. Less would join sequences that are only kin
_BITS, _SHORTEST, _LONGEST = 28, 6, 32  # of a k-mer: enough that it seldom recurs by chance
_LEAST_SHARE = 0.3  # of the k-mers, however long they are
_KEPT = 64  # about how many k-mers of a string are compared. More is surer, and slower
_COMMON = 0.2  # a k-mer in this share of the strings is their template, and links none
_LOOK, _BATCH = 500, 1 << 22
# Paths and made-up names share their folders and their parts, and are still different things.
_NAME = re.compile(
    r"://|^[/~.]|\.[A-Za-z]\w{1,4}$|/\w{3,}/\w{3,}/[\w-]*\d$"  # an address or a path
    r"|_.*_|[a-z]-[a-z]+-[a-z]|^[\[{]\W?\w+\W"  # joined words, or JSON
)


def families_in(column: Column) -> Rows | None:
    """For each distinct string, a number that it shares with its edited copies."""
    if column.levels is None or column.distinct < 2:
        return None
    some = column.levels[:: column.distinct // _LOOK + 1].to_pylist()
    length = np.median([len(each) for each in some])
    if length < _MIN_LETTERS or np.mean([" " in s or bool(_NAME.search(s)) for s in some]) > 0.5:
        return None
    shares = np.unique(_letters(some), return_counts=True)[1] / sum(map(len, some))
    bits = max(-np.log2((shares**2).sum()), 1e-9)
    k = int(np.clip(np.ceil(_BITS / bits), _SHORTEST, _LONGEST))
    rows, kmers = _kmers(column.levels.to_pylist(), k, max(1, int(length - k) // _KEPT))
    _, firsts, kmers, counts = np.unique(kmers, True, True, True)
    is_rare = counts[kmers] <= max(_COMMON * column.distinct, _SHORTEST)
    totals, rare = (np.bincount(r, minlength=column.distinct) for r in (rows, rows[is_rare]))
    is_shared = is_rare & (counts[kmers] > 1)
    rows, holders, kmers = rows[is_shared], rows[firsts][kmers[is_shared]], kmers[is_shared]
    holds = csr_array((np.ones(len(rows), np.int32), (rows, kmers)), (column.distinct, len(counts)))
    # Each string is compared with those that were the first to have several of its k-mers.
    pairs, votes = np.unique(rows * column.distinct + holders, return_counts=True)
    a, b = np.divmod(pairs[votes > 2], column.distinct)
    a, b = a[a != b], b[a != b]
    sizes = np.maximum(np.maximum(rare, totals / 2), _KEPT / 4)
    shared = holds[a].multiply(holds[b]).sum(axis=1) / np.minimum(sizes[a], sizes[b])
    is_copy = shared >= max(_IDENTITY**k, _LEAST_SHARE)
    graph = coo_array((is_copy[is_copy], (a[is_copy], b[is_copy])), (column.distinct,) * 2)
    return connected_components(graph, directed=False)[1] if is_copy.any() else None


def _letters(texts: list[str]) -> np.ndarray:
    return np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)


def _kmers(texts: list[str], k: int, every: int) -> tuple[Rows, np.ndarray]:
    """Strings' places, and the hashes of their k-mers: the same one in `every`, for all strings."""
    found, size = [], max(1, _BATCH * len(texts) // sum(map(len, texts)))
    for first in range(0, len(texts), size):
        batch = [each.upper() for each in texts[first : first + size]]
        letters = _letters([*batch, " " * k]).astype(np.uint64)
        rows = np.repeat(first + np.arange(len(batch)), list(map(len, batch)))
        hashes = row_hashes(letters[n : n + len(rows)] for n in range(k))
        is_whole = rows == np.append(rows, [-1] * k)[k - 1 : -1]
        is_kept = is_whole & (hashes % np.uint64(every) == 0)
        rows, hashes = rows[is_kept], hashes[is_kept]
        once = np.unique(hashes + rows.astype(np.uint64), return_index=True)[1]
        found.append((rows[once], hashes[once]))
    return np.concatenate([each[0] for each in found]), np.concatenate([each[1] for each in found])
