"""The plain N-gram rule that papers quote, to set beside the scan's own figures."""

from collections.abc import Sequence

import numpy as np

from unseen.corpus.batch import TextBatch
from unseen.items.item import Benchmark
from unseen.results.summary import NgramRule
from unseen.scanning.index.vocabulary import Vocabulary
from unseen.scanning.matching.runs import RunSet, runs_of
from unseen.scanning.matching.text import Text


class Ngrams:
    """An item is found if any `n` tokens in a row of it, answer included, are in some document."""

    def __init__(self, benchmarks: Sequence[Benchmark], vocabulary: Vocabulary, n: int) -> None:
        items = [(each.name, item) for each in benchmarks for item in each.items]
        self._keys = [(name, item.id) for name, item in items]
        parts = (
            (item.passage, item.question, *(item.choices or [item.answer or ""]))
            for _, item in items
        )
        tokens = vocabulary.tokenise(TextBatch.of_texts(["\n".join(each) for each in parts]))
        starts, hashes = runs_of(tokens.keys, tokens.piece_bounds, n)
        self._runs = RunSet(hashes, n)
        self._item_of = np.searchsorted(tokens.piece_bounds, starts, "right") - 1
        self._hashes = hashes

    def runs_in(self, text: Text) -> list[int]:
        """Their hashes, which mean the same whatever other benchmarks there are."""
        found = self._runs.find(text.tokens.keys, text.documents)[1]
        return self._runs.hashes[np.unique(found)].tolist()

    def summary(self, benchmark: str, runs: set[int], seen: set[str]) -> NgramRule:
        is_met = np.isin(self._hashes, np.array(list(runs), self._hashes.dtype))
        keys = (self._keys[n] for n in np.unique(self._item_of[is_met]))
        found = [item for name, item in keys if name == benchmark]
        missed, extra = len(seen - set(found)), len(set(found) - seen)
        return NgramRule(self._runs.n, len(found), missed, extra, found)
