"""Rows that are akin by their strings: files that were made from one source, as x_flip.jpg was from
x.jpg, and long strings without spaces, such as genes, that differ in a few letters."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.similar_rows import row_hashes
from unseen.guard.auditing.windows import Windows
from unseen.guard.tables.columns import Column, Rows, codes_of

_ROWS_A_VALUE = 5  # with more, a column sorts rows into kinds

_EXTENSION = re.compile(r"(_[a-z]{3,4}\.rf\.\w+)?(\.[a-z][a-z0-9]{1,4}){1,2}$")  # or Roboflow's
_CHANGES = (
    r"aug(?:ment(?:ed|ation))?|[hv]?flip(?:ped|lr|ud|[hv])?|mirror(?:ed)?|rot(?:ated?|ation)?|"
    r"blur(?:red)?|crop(?:ped)?|nois[ey]|bright(?:ness)?|contrast|zoom(?:ed)?|shift(?:ed)?|"
    r"shear(?:ed)?|scaled|resized?|jitter|gr[ae]yscale|pitch|stretch|reverb|copy|orig(?:inal)?"
)
_CHANGE = re.compile(rf"(?<![a-z])(?:{_CHANGES})(?:\d{{1,3}}(?:deg)?(?!\d))?(?![a-z])")
_SETTING = re.compile(rf"{_CHANGE.pattern}(?:[\W_]+\d{{1,3}}(?=[\W_]+\w|$))?")  # as in rot_90
_MAX_FILES = 30  # from one source, unless it is in the table itself. More are a class or a site
_AGREEMENT, _MIN_SOURCES = 0.8, 3  # in label, from 0 for chance to 1
_TAGGED = 0.05  # the share of names with a word for a change, if they have no extension
_LUCK = 1e-3  # that the labels of unrelated files agree so
_NAMES_LOOKED_AT = 2000

_MIN_LETTERS = 40
_IDENTITY = 0.93  # the share of letters that agree. Less would join sequences that are only kin
_BITS, _SHORTEST, _LONGEST = 28, 6, 32  # of a k-mer: enough that it seldom recurs by chance
_LEAST_SHARE = 0.3  # of the k-mers, however long they are
_KEPT = 64  # about how many k-mers of a string are compared. More is surer, and slower
_COMMON = 0.2  # a k-mer in this share of the strings is their template, and links none
_SEQUENCES_LOOKED_AT, _BATCH = 500, 1 << 22
# Paths and made-up names share their folders and their parts, and are still different things.
_NAME = re.compile(
    r"://|^[/~.]|\.[A-Za-z]\w{1,4}$|/\w{3,}/\w{3,}/[\w-]*\d$"  # an address or a path
    r"|_.*_|[a-z]-[a-z]+-[a-z]|^[\[{]\W?\w+\W"  # joined words, or JSON
)


class Kinship(NamedTuple):
    column: Column
    families: Rows  # for each row; -1 if its string is like no other
    how: str


def kinships(roles: Roles, windows: Collection[Windows]) -> Iterator[Kinship]:
    for column in (*roles.features, *roles.keys):
        is_varied = column.distinct > np.isfinite(column.values).sum() / _ROWS_A_VALUE
        if not is_varied or any(column in each.columns for each in windows):
            continue
        codes, how = _sources_in(column, roles), "made from the same source as"
        if codes is None:
            codes, how = _families_in(column), "with nearly the same letters as"
        if codes is not None:
            shared = np.where(np.bincount(codes)[codes] > 1, codes, -1)
            yield Kinship(column, column.by_row(shared, -1), how)


def _sources_in(column: Column, roles: Roles) -> Rows | None:
    """For each distinct name, a number for its source."""
    if column.levels is None:
        return None
    some = [
        each.lower()
        for each in column.levels[:: column.distinct // _NAMES_LOOKED_AT + 1].to_pylist()
    ]
    are_files = np.mean([bool(_EXTENSION.search(each)) and "@" not in each for each in some]) > 0.9
    is_tagged = np.mean([" " not in each and bool(_CHANGE.search(each)) for each in some]) > _TAGGED
    if not (are_files or is_tagged):
        return None
    labels = _labels(column, roles.target)
    paths = [each.lower().replace("\\", "/").rpartition("/") for each in column.levels.to_pylist()]
    names = [_EXTENSION.sub("", name) if are_files else name for _, _, name in paths]
    scopes = _scopes([folder for folder, _, _ in paths], names, labels)
    whole = [(scope, *_words(name)) for scope, name in zip(scopes, names, strict=True)]
    bare = [(scope, *_bare(name)) for scope, name in zip(scopes, names, strict=True)]
    choices = [(bare, True)]
    if are_files:  # which may have tags of any spelling, after the source's name or before it
        choices.insert(0, (_stems(bare), False))
        turned = _stems([(scope, *words[::-1]) for scope, *words in bare], most=0)
        choices.append(([(scope, *words[::-1]) for scope, *words in turned], False))
    for sources, is_known in choices:
        codes = codes_of(np.array([str(each) for each in sources]))
        if _are_sources(sources, codes, set(whole), labels, is_known):
            return codes
    return None


def _labels(column: Column, target: Column | None) -> np.ndarray:
    labels, is_filled = np.full(column.distinct, np.nan), ~np.isnan(column.values)
    if target:
        labels[column.values[is_filled].astype(int)] = target.values[is_filled]
    return labels


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def _bare(name: str) -> list[str]:
    """Without the words for changes. Their number goes too, unless it names the file."""
    words = _words(_SETTING.sub("", name))
    has_name = any(map(str.isdigit, "".join(words))) or (words and not _CHANGE.match(name))
    return words if has_name else _words(_CHANGE.sub("", name)) or [name]


def _scopes(folders: list[str], names: list[str], labels: np.ndarray) -> list[str]:
    """Numbers may start again in each class or folder. If they do not, the folder says nothing."""
    plain = [n for n, each in enumerate(folders) if not _CHANGE.search(each)]
    files = len({(folders[n], names[n]) for n in plain})
    for scopes in ([""] * len(names), list(map(str, labels))):
        if len({(scopes[n], names[n]) for n in plain}) == files:
            return scopes
    return ["/".join(_words(_CHANGE.sub("", each))) for each in folders]


def _stems(names: list[tuple[str, ...]], most: int = _MAX_FILES) -> list[tuple[str, ...]]:
    """The shortest start of each name that is itself a name, or that has a number few others do."""
    starts = [[name[:end] for end in range(2, len(name) + 1)] for name in names]
    counts, listed = Counter(start for each in starts for start in each), set(names)

    def is_stem(start: tuple[str, ...]) -> bool:
        if start in listed:
            return counts[start] <= max(_MAX_FILES, len(names) / _MIN_SOURCES)
        return counts[start] <= most and any(map(str.isdigit, start[-1]))

    return [next(filter(is_stem, own), name) for own, name in zip(starts, names, strict=True)]


def _are_sources(
    sources: list[tuple[str, ...]],
    codes: Rows,
    names: set[tuple[str, ...]],
    labels: np.ndarray,
    is_known: bool,
) -> bool:
    """Names may be alike by chance, so the originals must be there, or the labels must agree."""
    sizes = np.bincount(codes)
    shared = {sources[n] for n in np.flatnonzero(sizes[codes] > 1)}
    has_originals = len(shared & names) >= max(len(shared) / 2, 1)
    if is_known and has_originals and not names <= set(sources):
        return True
    if len(shared) < _MIN_SOURCES or (sizes.max() > _MAX_FILES and not has_originals):
        return False
    order = np.flatnonzero(~np.isnan(labels))
    order = order[np.argsort(codes[order], kind="stable")]
    if not len(agree := (np.diff(labels[order]) == 0)[np.diff(codes[order]) == 0]):
        return is_known or has_originals
    shares = np.bincount(codes_of(labels[order])) / len(order)
    chance = (shares**2).sum()
    # Sources that are as few as the classes are the classes.
    is_telling = len(sizes) >= _MIN_SOURCES * len(shares)
    is_telling = has_originals or (is_telling and chance ** len(agree) < _LUCK)
    return is_telling and agree.mean() - chance >= _AGREEMENT * (1 - chance)


def _families_in(column: Column) -> Rows | None:
    """For each distinct string, a number that it shares with its edited copies."""
    if column.levels is None or column.distinct < 2:
        return None
    some = column.levels[:: column.distinct // _SEQUENCES_LOOKED_AT + 1].to_pylist()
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
