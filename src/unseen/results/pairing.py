"""Pairs the matches of two scans, by content. What is left over is new or gone."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from unseen.results.folder import MATCHES, ScanResult, read_lines
from unseen.results.match import Match
from unseen.results.review import Keys
from unseen.results.seen import Seen
from unseen.results.sources import SourceTally

# What two matches must share, in turn, to be one. So a row that has not moved keeps its partner,
# and one that was cleaned around, re-sharded or renamed still finds its own.
_SAME = (
    ("content", "verdict", "place"),
    ("content", "verdict", "source", "id"),
    ("content", "verdict", "source"),
    ("content", "verdict"),
)
_CHANGED = (("place",), ("content", "source"), ("content",))
_COLUMNS = ("content", "verdict", "place", "source", "id")
_MIXER = np.int64(0x1E3779B97F4A7C15)


class Side:
    """The matches that count in one scan, as 40 bytes of hashes each."""

    def __init__(self, result: ScanResult, seen: Seen) -> None:
        # A review outlives the documents that were removed after it.
        self._result, self._seen = result, replace(seen, refuses_strays=False)
        self.sources, keys = SourceTally.of(result.summary), Keys(result.benchmarks)
        # By benchmark and item id: whether it is seen as the same problem, and for certain.
        found: dict[tuple[str, str], tuple[bool, bool]] = {}
        hashes = array("q")
        for m in self._seen.matches(result):
            name, item, texts = m.benchmark, (m.benchmark, m.item_id), keys.content(m)
            content, verdict = hash((name, texts)), hash((m.kind, m.problem, m.certainty))
            place = hash((name, texts[0], m.file, m.row))
            hashes.extend((content, verdict, place, hash(self.sources.name_of(m)), hash(m.doc_id)))
            if (state := found.get(item, (False, False))) != (True, True):
                found[item] = state[0] or m.problem == "same", state[1] or m.certainty == "certain"
        self._hashes = np.frombuffer(hashes, np.int64).reshape(-1, len(_COLUMNS))
        # By benchmark and item id: the item's key, and those two facts.
        self.items: defaultdict[str, dict[str, tuple[str, tuple[bool, bool]]]] = defaultdict(dict)
        for (name, item_id), state in found.items():
            self.items[name][item_id] = keys.of_item(name, item_id), state

    def __len__(self) -> int:
        return len(self._hashes)

    def keys(self, rows: NDArray[np.intp], columns: tuple[str, ...]) -> NDArray[np.int64]:
        """Distinct, since repeats of one text are numbered."""
        keys = np.zeros(len(rows), np.int64)
        for name in columns:
            keys = (keys + self._hashes[rows, _COLUMNS.index(name)]) * _MIXER
        order = np.argsort(keys, kind="stable")
        keys[order] += np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        return keys

    def beyond(self, old: "Side") -> Iterator[Match]:
        """Those whose text `old` lacks, or has fewer times. That its row had a match before does
        not excuse one, since a copy may have taken the place of a look-alike."""
        now, before = (side.keys(np.arange(len(side)), ("content",)) for side in (self, old))
        return self.matches(~np.isin(now, before, assume_unique=True))

    def matches(self, chosen: NDArray[np.bool_]) -> Iterator[Match]:
        wanted = np.trim_zeros(chosen, "b").tolist()
        if self._seen.counts_all:
            return read_lines(self._result.folder / MATCHES, Match, wanted)
        return compress(self._seen.matches(self._result), wanted)


@dataclass(frozen=True)
class Paired:
    gone: NDArray[np.bool_]  # by match of the old scan
    new: NDArray[np.bool_]  # by match of the new one
    changed: NDArray[np.bool_]  # likewise: with another verdict, or other evidence in one place


def paired(old: Side, new: Side) -> Paired:
    left = np.ones(len(old), np.bool_), np.ones(len(new), np.bool_)

    def pair_off(turns: tuple[tuple[str, ...], ...]) -> None:
        for columns in turns:
            before, now = map(np.flatnonzero, left)
            keys = old.keys(before, columns), new.keys(now, columns)
            _, first, second = np.intersect1d(*keys, assume_unique=True, return_indices=True)
            left[0][before[first]] = left[1][now[second]] = False

    pair_off(_SAME)
    differing = left[1].copy()
    pair_off(_CHANGED)
    return Paired(*left, differing & ~left[1])
