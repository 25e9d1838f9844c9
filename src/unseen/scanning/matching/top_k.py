"""Each item's nearest windows whatever their score, one from a document."""

import copy
import threading
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unseen.results.match import Neighbour
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.nearest import Window
from unseen.scanning.matching.selection import Origin, document_id
from unseen.scanning.matching.text import Text

# Minus the cosine, shard, row, field, start, end: the least comes first, and no two are equal.
_Rank = tuple[float, int, int, str, int, int]


class TopK:
    """Holds `k` windows an item. Safe to share between threads; their order changes nothing."""

    def __init__(self, index: Index, forms: NDArray[np.int64], k: int) -> None:
        items, self._first_forms = np.unique(index.forms.items[forms], return_index=True)
        self._keys = [(index.benchmark_names[n], index.items[n].id) for n in items]
        self._k = k
        self._clear()

    def _clear(self) -> None:
        self._kept: dict[int, list[tuple[_Rank, Neighbour]]] = {}
        self._least = np.full(len(self._keys), -np.inf)  # the cosine that a new window must reach
        self._lock = threading.Lock()

    def blank(self) -> "TopK":
        other = copy.copy(self)
        other._clear()
        return other

    @property
    def capacity(self) -> int:
        return self._k * len(self._keys)

    def add(
        self, text: Text, origin: Origin, document: int, windows: list[Window], cosines: NDArray
    ) -> None:
        by_item = np.maximum.reduceat(cosines, self._first_forms, axis=1)
        nearest, best = by_item.argmax(axis=0), by_item.max(axis=0).astype(np.float64).round(4)
        located: dict[int, Neighbour] = {}  # shared by the items, which saves most of the memory
        with self._lock:
            for item in np.flatnonzero(best >= self._least).tolist():
                if (n := nearest[item]) not in located:
                    located[n] = _located(text, origin, document, windows[n])
                at = located[n]
                rank = (-float(best[item]), origin.shard, at.row, at.field, at.start, at.end)
                self._offer(item, rank, at)

    def _offer(self, item: int, rank: _Rank, window: Neighbour) -> None:
        kept = self._kept.setdefault(item, [])
        if any(other[1:3] == rank[1:3] and other <= rank for other, _ in kept):
            return
        others = [entry for entry in kept if entry[0][1:3] != rank[1:3]]
        kept[:] = sorted([*others, (rank, window)], key=lambda entry: entry[0])[: self._k]
        if len(kept) == self._k:
            self._least[item] = -kept[-1][0][0]

    def state(self) -> dict[str, list]:
        """Of one shard. Each window is given once, however many items it is near."""
        windows: dict[Neighbour, int] = {}
        ranks = [
            (item, -rank[0], windows.setdefault(window, len(windows)))
            for item, kept in sorted(self._kept.items())
            for rank, window in kept
        ]
        return {"windows": list(map(vars, windows)), "ranks": ranks}

    def add_state(self, state: dict[str, list], shard: int) -> None:
        windows = [Neighbour(**each) for each in state["windows"]]
        for item, cosine, n in state["ranks"]:
            if cosine >= self._least[item]:
                at = windows[n]
                self._offer(item, (-cosine, shard, at.row, at.field, at.start, at.end), at)

    def __iter__(self) -> Iterator[Neighbour]:
        for number, (benchmark, item) in enumerate(self._keys):
            for n, (rank, window) in enumerate(self._kept.get(number, ()), 1):
                yield replace(window, benchmark=benchmark, item_id=item, rank=n, cosine=-rank[0])


def _located(text: Text, origin: Origin, document: int, window: Window) -> Neighbour:
    batch, (piece, first, last) = text.batch, text.pieces(*window)[0]
    start = int(origin.offset or 0) + len(text.between(batch.utf8()[1][piece], first))
    excerpt, field = text.between(first, last), batch.field_names[batch.piece_fields[piece]]
    place = batch.file, int(batch.rows[document]), document_id(batch, document), field
    return Neighbour("", "", 0, 0.0, *place, start, start + len(excerpt), excerpt)
