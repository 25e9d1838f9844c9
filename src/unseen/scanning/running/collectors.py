"""What a scan gathers beside its matches: canaries, N-grams, hosts, nearest windows and roles."""

import threading
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from unseen.results.match import Neighbour
from unseen.results.sketch import Sketch
from unseen.scanning.checks.canaries import Canaries
from unseen.scanning.checks.ngrams import Ngrams
from unseen.scanning.checks.self_test import Hosts
from unseen.scanning.matching.selection import Origin, Selection
from unseen.scanning.matching.text import Text
from unseen.scanning.matching.top_k import TopK
from unseen.scanning.running.settings import ScanSettings


class Collectors:
    """Each unit has its own, shown its text by any worker. Their states add up to the corpus's.

    A state owes nothing to other units or to the shard's place, so it outlives changes to them.
    """

    def __init__(self, settings: ScanSettings, ngrams: Ngrams | None, top_k: TopK | None) -> None:
        self._settings, self.ngrams, self.top_k = settings, ngrams, top_k
        self.selection = Selection(settings.sample, settings.seed, settings.roles)
        self.canaries = Canaries(settings.canaries)
        self.hosts = Hosts(settings.seed) if settings.self_test else None
        self.sketch = Sketch()
        self.runs_met: set[int] = set()
        self._sources: Counter[str] = Counter()  # documents, by `--source-field`
        self._source_of: dict[int, str] = {}  # by row, for the nearest windows
        self._by_phase: dict[str | None, TopK] = {}
        self._lock = threading.Lock()

    def blank(self) -> "Collectors":
        return Collectors(self._settings, self.ngrams, self.top_k.blank() if self.top_k else None)

    @property
    def needs_tokens(self) -> bool:
        return bool(self.hosts or self.ngrams or self.top_k)

    def see(self, text: Text, origin: Origin) -> None:
        if self.hosts:
            self.hosts.see(text, origin)
        if self.ngrams:
            self.runs_met.update(self.ngrams.runs_in(text))

    def see_sources(self, sources: dict[int, str]) -> None:
        with self._lock:
            self._sources.update(sources.values())
            self._source_of |= sources if self.top_k else {}

    def state(self) -> dict[str, Any]:
        """Without what is empty, since a corpus may have millions of small units."""
        nearest = self.top_k.state() if self.top_k else {}
        if windows := nearest.get("windows"):
            nearest["windows"] = [w | {"source": self._source_of.get(w["row"])} for w in windows]
        state = {
            "sources": dict(sorted(self._sources.items())),
            "roles": sorted(self.selection.roles_met),
            "canaries": self.canaries.state(),
            "sketch": self.sketch.hashes,
            "runs": sorted(self.runs_met),
            "hosts": self.hosts and self.hosts.kept,
            "nearest": nearest,
        }
        return {name: part for name, part in state.items() if part}

    def add(self, state: dict[str, Any], shard: int, phase: str | None) -> None:
        self.selection.roles_met.update(state.get("roles", ()))
        self.canaries.add(state.get("canaries", []), shard)
        self.sketch.add(state.get("sketch", ()))
        if self.hosts and "hosts" in state:
            self.hosts.add(state["hosts"])
        if self.top_k and "nearest" in state:
            if phase not in self._by_phase:
                self._by_phase[phase] = self.top_k.blank()
            self._by_phase[phase].add_state(state["nearest"], shard)

    def nearest(self) -> Iterator[Neighbour]:
        """Each phase of training has its own, or a large one would crowd out the others."""
        return chain.from_iterable(self._by_phase.values())
