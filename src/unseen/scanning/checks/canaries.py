"""Canary strings: marks that a benchmark's authors put in its files, to be looked for."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from unseen.corpus.batch import TextBatch
from unseen.results.summary import Canary, Place
from unseen.scanning.matching.selection import Origin, document_id

BIG_BENCH = "26b5c67b-86ec-44c6-aaee-76f3fc11fcbb"
MAX_PLACES = 100


class Canaries:
    """Safe to share between threads, and the order of the batches changes nothing."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._places: dict[str, dict[tuple[int, int], Place]] = {
            text: {} for text in (BIG_BENCH, *texts)
        }
        self._documents: Counter[str] = Counter()
        self._text_files: set[tuple[str, int]] = set()  # one document, met a section at a time
        self._lock = threading.Lock()

    def see(self, batch: TextBatch, origin: Origin) -> None:
        data = batch.utf8()[0].tobytes()
        for canary in self._places:
            spellings = (canary, canary.upper()) if canary == BIG_BENCH else (canary,)
            pieces = [piece for each in spellings for piece in _pieces_with(each, data, batch)]
            if pieces:
                with self._lock:
                    self._add(canary, batch, sorted(pieces), origin)

    def _add(self, canary: str, batch: TextBatch, pieces: list[int], origin: Origin) -> None:
        if origin.offset is not None:
            if (canary, origin.shard) in self._text_files:
                return
            self._text_files.add((canary, origin.shard))
        owners = np.searchsorted(batch.first_piece, pieces, "right") - 1
        documents, first = np.unique(owners, return_index=True)
        self._documents[canary] += len(documents)
        places = self._places[canary]
        for document, n in zip(documents[:MAX_PLACES].tolist(), first, strict=False):
            row, field = int(batch.rows[document]), batch.field_names[batch.piece_fields[pieces[n]]]
            places[origin.shard, row] = Place(batch.file, row, document_id(batch, document), field)
        for key in sorted(places)[MAX_PLACES:]:
            del places[key]

    def state(self) -> list:
        """Of one shard."""
        return [
            (text, count, [vars(place) for _, place in sorted(self._places[text].items())])
            for text, count in self._documents.items()
        ]

    def add(self, state: list, shard: int) -> None:
        """Takes states in the corpus's order."""
        for text, count, stored in state:
            self._documents[text] += count
            places = self._places[text]
            for place in stored[: MAX_PLACES - len(places)]:
                places[shard, place["row"]] = Place(**place)

    def summary(self) -> list[Canary]:
        return [
            Canary(text, self._documents[text], [places[key] for key in sorted(places)])
            for text, places in self._places.items()
        ]


def _pieces_with(canary: str, data: bytes, batch: TextBatch) -> Iterator[int]:
    needle, bounds = canary.encode(errors="replace"), batch.utf8()[1]
    at = int(bounds[0])
    while (at := data.find(needle, at, bounds[-1])) >= 0:
        piece = int(np.searchsorted(bounds, at, "right")) - 1
        if at + len(needle) <= bounds[piece + 1]:
            yield piece
        at = int(bounds[piece + 1])
