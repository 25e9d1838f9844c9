"""Which benchmarks have been looked for in which shards, and so what is left to do.

A benchmark's findings owe nothing to the others. A *layer* is a set of benchmarks that were looked
for together, and the journal keeps a shard's units apart for each layer. A benchmark that is added
gets a new layer, and one that is taken away is passed over where it lies.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from unseen.common.messages import counted, some_of
from unseen.engine.control import OnProgress, Progress
from unseen.engine.journal import Commit, Journal
from unseen.engine.running import what_is_left
from unseen.engine.units import Pending, Unit, still_fit
from unseen.scanning.running.identity import digest

Names = frozenset[str]  # of benchmarks
WhyNot = Callable[[list[Commit], int], str | None]
_LAYER = "layer "  # starts the name of the note that lists a layer's benchmarks


@dataclass(frozen=True)
class Layer:
    """One layer of one shard."""

    entry: str  # its name in the journal
    commits: list[Commit]
    names: Names  # those of its benchmarks that are wanted
    is_all_wanted: bool

    @property
    def last(self) -> Unit:
        return self.commits[-1].unit


@dataclass(frozen=True)
class _Sink:
    journal: Journal
    layer: str

    def add(self, piece: bytes) -> None:
        self.journal.add(piece)

    def commit(self, unit: Unit, facts: dict[str, Any]) -> None:
        self.journal.commit(replace(unit, shard=f"{self.layer} {unit.shard}"), facts)


class Layers:
    def __init__(self, journal: Journal, keys: Mapping[str, str]) -> None:
        """`keys` tells each wanted benchmark by its content, by name."""
        self.journal, self._keys = journal, keys
        self._wanted: dict[str, tuple[Names, bool]] = {}
        for note, members in journal.notes.items():
            if note.startswith(_LAYER):
                self._know(note.removeprefix(_LAYER), members)

    def _know(self, layer: str, members: list[str]) -> None:
        if names := Names(name for name, key in self._keys.items() if key in members):
            self._wanted[layer] = names, len(names) == len(members)

    def sink(self, names: Names) -> _Sink:
        members = sorted(self._keys[name] for name in names)
        self.journal.note({_LAYER + (layer := digest(members)): members})
        self._know(layer, members)
        return _Sink(self.journal, layer)

    def _stored(self, shard: str) -> Iterator[Layer]:
        for layer, wanted in self._wanted.items():
            if commits := self.journal.shards.get(entry := f"{layer} {shard}"):
                yield Layer(entry, commits, *wanted)

    def of(self, shard: str) -> list[Layer]:
        """Its finished layers, with each benchmark in only one."""
        layers, left = [], Names(self._keys)
        for layer in self._stored(shard):
            if layer.last.is_last and layer.names & left:
                layers.append(replace(layer, names=layer.names & left))
                left -= layer.names
        return layers

    def finish(self, shards: Iterable[str], ending: dict[str, Any]) -> None:
        self.journal.finish([layer.entry for name in shards for layer in self.of(name)], ending)

    def what_is_left(
        self, readers: Mapping[int, Any], why_not: WhyNot, progress: OnProgress
    ) -> tuple[dict[Names, list[Pending]], Progress]:
        """The shards to read for each set of benchmarks, and how far earlier runs got."""
        # The layer that was written last is checked against the file, and the others against it.
        latest: dict[str, list[Commit]] = {}
        for entry, commits in sorted(self.journal.shards.items(), key=lambda e: e[1][-1].end):
            layer, _, shard = entry.partition(" ")
            if layer in self._wanted:
                latest[shard] = commits
        pending, done = what_is_left("scanning", readers, latest, why_not, progress)
        afresh = {each.place for each in pending if not each.after}
        passes: defaultdict[Names, list[Pending]] = defaultdict(list)
        unread = documents = 0
        for place, reader in readers.items():
            known = [] if place in afresh else latest[reader.name]
            for stored in list(self._stored(reader.name)):
                if not known or why_not(stored.commits, place) or not _fits(stored, known, reader):
                    del self.journal.shards[stored.entry]
            left = list(self._left(Pending(reader, place)))
            for names, each in left:
                passes[names].append(each)
                if done.bytes_total:
                    unread += reader.shard.size - (each.after.position if each.after else 0)
            if all(each.after for _, each in left):
                documents += sum(commit.facts["documents"] for commit in known)
        for names, some in passes.items():
            if len(names) < len(self._keys):
                note = f"looking only for {some_of(sorted(names))} in {counted(len(some), 'shard')}"
                progress(Progress("checking", note=note))
        total = done.bytes_total and max(done.bytes_total, unread)
        kept = (total or 0) - unread
        done = replace(done, bytes_total=total, bytes_done=kept, bytes_kept=kept)
        return passes, replace(done, documents=documents)

    def _left(self, whole: Pending) -> Iterator[tuple[Names, Pending]]:
        name = whole.reader.name
        missing = Names(self._keys).difference(*(layer.names for layer in self.of(name)))
        for layer in self._stored(name):
            if layer.is_all_wanted and layer.names & missing:
                yield layer.names, replace(whole, after=layer.last)
                missing -= layer.names
        if missing:
            yield missing, whole


def _fits(layer: Layer, known: list[Commit], reader: Any) -> bool:
    """`known` has been found to fit the file."""
    fingerprint = layer.last.fingerprint
    if layer.commits is known or (fingerprint and fingerprint == known[-1].unit.fingerprint):
        return True
    return still_fit([commit.unit for commit in layer.commits], reader.shard)
