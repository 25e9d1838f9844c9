"""The cascade for translations: foreign stretches, candidates, screen, model, verdict."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from unseen.inference.multilingual import MULTILINGUAL, Multilingual
from unseen.items.forms import Role
from unseen.kernels.foreign_spans import STRETCH, foreign_sentences
from unseen.kernels.network import log_odds
from unseen.kernels.translation_signals import Echo
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import Hit, Tier
from unseen.scanning.matching.sieve import Text
from unseen.scanning.matching.translation import scoring
from unseen.scanning.matching.translation.candidates import (
    DEEP,
    DEFAULT,
    Candidates,
    candidates,
)
from unseen.scanning.matching.translation.languages import leanings
from unseen.scanning.matching.translation.lexicon import Lexicon
from unseen.scanning.matching.translation.likenesses import Embedded, embedded, likenesses
from unseen.scanning.matching.translation.numerals import has_other_numbers
from unseen.scanning.matching.translation.targets import Targets, targets_of
from unseen.scanning.matching.verdict import FLOOR, probability

CACHED_EMBEDDINGS = 1024
# Whole stretches are handled about this many sentences at a time, however large the batch.
SENTENCES_AT_ONCE = 20_000
# Of two items of a benchmark in one place, the one that fits this much less well is dropped.
RIVAL_SHARE = 0.8
SHOWN_SIGNALS = ("covered", "numbers_covered")


class TranslationFinder:
    """Safe to share between threads. A document's hits do not depend on its batch."""

    def __init__(
        self, index: Index, threshold: float, deep: bool = False, on_gpu: bool = False
    ) -> None:
        self._index, self._threshold, self._on_gpu = index, threshold, on_gpu
        self._effort = DEEP if deep else DEFAULT
        self._fitted = scoring.fitted()
        self._leanings = leanings(index.vocabulary)
        self._lock = threading.Lock()
        self._targets: Targets | None = None
        self._embedded = lru_cache(CACHED_EMBEDDINGS)(self._embed)
        self.models: dict[str, str] = {}
        self.load_seconds = (0.0, 0.0)  # wall and CPU, spent once, in mid-stream

    def find(self, text: Text) -> list[Hit]:
        """The hits from FLOOR up."""
        sentences = foreign_sentences(text.batch.utf8()[0], text.tokens, self._leanings)
        if not len(sentences):
            return []
        targets = self._loaded()
        stretches = sentences[:, STRETCH]
        cuts = np.unique(np.searchsorted(stretches, stretches[::SENTENCES_AT_ONCE]))[1:]
        hits: list[Hit] = []
        for some in np.split(sentences, cuts):
            hits += self._judged(text, candidates(text, some, targets, self._effort), targets)
        return hits

    def _loaded(self) -> Targets:
        with self._lock:
            if self._targets is None:
                wall, cpu = time.perf_counter(), time.thread_time()
                self._model = Multilingual(self._on_gpu)
                self._targets = self._built_targets()
                self.models[MULTILINGUAL.repo] = MULTILINGUAL.revision
                self.load_seconds = (time.perf_counter() - wall, time.thread_time() - cpu)
            return self._targets

    def _built_targets(self) -> Targets:
        lexicon = Lexicon(self._model, self._fitted.tables)
        return Targets(targets_of(self._index), lexicon, self._index.key)

    def _embed(self, text: str) -> Embedded:
        return embedded(self._model, text)

    def _judged(self, text: Text, found: Candidates, targets: Targets) -> Iterator[Hit]:
        odds = log_odds(self._fitted.screen, found.signals)
        documents = np.searchsorted(text.documents, found.places[:, 0], "right") - 1
        # Only items of one benchmark are rivals.
        passing = defaultdict(list)
        for n in np.lexsort((found.targets, -odds))[
            : (odds >= self._effort.least_odds).sum()
        ].tolist():
            passing[int(documents[n]), int(targets.benchmarks[found.targets[n]])].append(n)
        for (document, _), pairs in sorted(passing.items()):
            hits: list[Hit] = []
            for n in pairs:
                (start, end), target = found.places[n].tolist(), found.targets[n]
                item, fit = int(targets.items[target]), float(found.signals[n, Echo.fit])
                place = document, start, end
                hit = Hit(item, Role.QUESTION, *place, "translation", 0, Tier.VERDICT, fit=fit)
                if not any(self._outdoes(other, hit) for other in hits):
                    quote = text.between(*found.ranges[n].tolist())
                    self._score(hit, targets.texts[target], quote, found.signals[n])
                    hits += [hit] if hit.score >= FLOOR else []
            yield from hits

    def _outdoes(self, hit: Hit, rival: Hit) -> bool:
        shared = min(hit.end, rival.end) - max(hit.start, rival.start)
        if hit.score < self._threshold or 2 * shared < rival.end - rival.start:
            return False
        return hit.item == rival.item or rival.fit < RIVAL_SHARE * hit.fit

    def _score(self, hit: Hit, target: str, quote: str, signals: NDArray[np.float32]) -> None:
        alike = likenesses(self._embedded(target), self._embedded(quote))
        row = np.array([[*signals, *alike]], np.float32)
        hit.score = round(float(probability(log_odds(self._fitted.verdict, row))[0]), 4)
        item = self._index.items[hit.item]
        if has_other_numbers(target, quote, "\n".join([item.question, *item.choices])):
            hit.problem = "variant"
        hit.shown = {"cosine": round(alike[0], 4)}
        hit.shown |= {name: round(float(signals[Echo[name]]), 3) for name in SHOWN_SIGNALS}
