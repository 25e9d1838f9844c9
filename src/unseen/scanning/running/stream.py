"""The scan's loop: workers parse and match chunks, and each finished unit is committed.

A unit's pieces are what each chunk held, if anything, and then the unit's counts and collectors.
"""

import json
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby

import orjson

from unseen.corpus.batch import Reading, TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats.plain import Section
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.records.chunk import Chunk, Skipped
from unseen.engine.control import Progress
from unseen.engine.processes import in_processes
from unseen.engine.running import Sink
from unseen.engine.threads import map_in_order
from unseen.engine.units import Pending, Unit, cut
from unseen.inference.embedders import open_embedder
from unseen.inference.runtime import uses_gpu
from unseen.results.sections import Key, SectionJoiner
from unseen.scanning.checks.false_matches import HIDDEN
from unseen.scanning.checks.ngrams import Ngrams
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.detector import Detector
from unseen.scanning.matching.evidence import Findings
from unseen.scanning.matching.selection import Origin, sources_by_row
from unseen.scanning.running.collectors import Collectors
from unseen.scanning.running.settings import ScanSettings

FOUND = b"F"  # starts a piece of findings

_RECORD_BYTES = 2000  # about what one match takes in memory
_NEIGHBOUR_BYTES = 300
# A usual chunk would keep one worker busy for minutes, while the others have none.
_DEEP_CHUNK_BYTES = 1 << 17
# Files up to this size are matched this many at a time.
SMALL_FILE_BYTES, _SMALL_FILES = 1 << 14, 256
_BYTES_A_PROCESS = 1 << 18  # as stored; it may unpack to a chunk


@dataclass(frozen=True)
class _Task:
    shard: Pending
    collectors: Collectors  # the unit's
    chunk: Chunk | Skipped | Unit
    position: int


@dataclass(frozen=True)
class _Outcome:
    shard: Pending
    collectors: Collectors
    position: int
    closes: Unit | None = None
    reading: Reading = field(default_factory=Reading)  # of what was scanned
    whole: Reading = field(default_factory=Reading)  # and before --sample and --roles
    skipped: list[Skipped] = field(default_factory=list)
    found: Findings = field(default_factory=Findings)
    offset: int | None = None  # of a section, in its document

    def size(self) -> int:
        if self.closes and self.collectors.top_k:
            return _NEIGHBOUR_BYTES * self.collectors.top_k.capacity
        lists = self.found.matches, self.found.borderline, self.found.passages, self.skipped
        return _RECORD_BYTES * sum(len(each) for each in lists)


def _size(outcomes: list[_Outcome]) -> int:
    return sum(outcome.size() for outcome in outcomes)


def _item_order(index: Index) -> dict[Key, int]:
    keys = zip(index.benchmark_names, (item.id for item in index.items), strict=True)
    return {key: number for number, key in enumerate(keys)}


class _Draft:
    """The unit in hand."""

    def __init__(self, journal: Sink) -> None:
        self._journal, self._sections = journal, SectionJoiner()
        self.reading, self._whole = Reading(), Reading()
        self.matches: Counter[str] = Counter()

    def add(self, outcome: _Outcome) -> None:
        self.reading.add(outcome.reading)
        self._whole.add(outcome.whole)
        found = outcome.found
        if outcome.offset is not None:
            self._sections.add(outcome.offset, found.matches, found.borderline, found.passages)
            found = Findings()
        self._store(found, outcome.skipped)

    def _store(self, found: Findings, skipped: list[Skipped]) -> None:
        if found.matches or found.borderline or found.passages or skipped:
            piece = vars(found) | {"skipped": skipped}
            self._journal.add(FOUND + orjson.dumps(piece, option=orjson.OPT_SERIALIZE_NUMPY))
            self.matches.update(m.benchmark for m in found.matches if m.benchmark != HIDDEN)

    def commit(self, unit: Unit, outcome: _Outcome, order: dict[Key, int]) -> None:
        self._store(Findings(*self._sections.joined(order)), [])
        state = {
            "reading": self.reading.state(),
            **({} if self._whole == self.reading else {"whole": self._whole.state()}),
            "watch": outcome.collectors.state(),
            "format": outcome.shard.reader.format,
        }
        self._journal.add(json.dumps(state, default=int).encode())  # NumPy's counts are not ints
        facts = {
            "place": outcome.shard.place,
            "documents": int(self.reading.documents),
            "matches": self.matches.total(),
            "by benchmark": self.matches,
        }
        self._journal.commit(unit, facts)


class Stream:
    """The scan, as a job of the engine."""

    shares_shards = True

    def __init__(
        self, settings: ScanSettings, fields: CorpusFields, index: Index, ignored: list[str]
    ) -> None:
        self._settings, self._ignored, embedder = settings, ignored, None
        # At the default depth much of the work is not the encoder's, and a GPU rules out forks.
        on_gpu = settings.depth != "lexical" and uses_gpu(settings.device, settings.depth == "deep")
        self.needs_gpu = on_gpu
        if settings.depth == "deep":
            embedder = open_embedder(settings.embedder, settings.embedder_url, on_gpu)
        self.detector = detector = Detector(
            index, settings.depth, ignored, embedder, settings.cores, settings.top_k, on_gpu
        )
        n = settings.ngram
        ngrams = Ngrams(index.benchmarks, index.vocabulary, n) if n else None
        self.collectors = Collectors(settings, ngrams, detector.top_k)
        self._order, self.fields = _item_order(detector.index), fields

    def for_one_core(self) -> Callable[[], "Stream"]:
        settings = replace(self._settings, workers=1, device="cuda" if self.needs_gpu else "cpu")
        return partial(Stream, settings, self.fields, self.detector.index, self._ignored)

    def steps(
        self, shards: Sequence[Pending], journal: Sink, done: Progress
    ) -> Generator[Progress, None, None]:
        """One for each chunk."""
        sources = [self._bundles(group) for group in self._groups(shards)]
        draft, at = _Draft(journal), done.bytes_done
        cores = self._settings.cores
        with (
            in_processes(self.detector.find_in_each, self._processes(shards)) as match,
            closing(map_in_order(partial(self._work, match), sources, cores, _size)) as bundles,
        ):
            for outcome in chain.from_iterable(bundles):
                after = outcome.shard.after
                gained = max(0, outcome.position - (after.position if after else 0))
                at = done.bytes_done + gained if done.bytes_total else at + outcome.whole.text_bytes
                if unit := outcome.closes:
                    draft.commit(unit, outcome, self._order)
                else:
                    draft.add(outcome)
                documents = done.documents + draft.reading.documents
                matches = done.matches + draft.matches.total()
                now = replace(done, bytes_done=at, documents=documents, matches=matches)
                if unit:
                    draft = _Draft(journal)
                    done = now if unit.is_last else replace(now, bytes_done=done.bytes_done)
                yield now

    def _processes(self, shards: Sequence[Pending]) -> int:
        """None for a deep scan, whose time is the embedder's, or for a corpus of one chunk."""
        if self.needs_gpu or self._settings.depth == "deep":
            return 0
        sizes = (
            s.reader.shard.size if isinstance(s.reader, ShardReader) else 1 << 40 for s in shards
        )
        count = min(self._settings.cores, sum(sizes) // _BYTES_A_PROCESS)
        if count > 1:
            self.detector.matcher.load_encoder()  # for all to share
        return count

    def _groups(self, shards: Sequence[Pending]) -> Iterator[list[Pending]]:
        """Small files in a row are one source, and any other shard is its own."""
        for is_small, some in groupby(shards, self._is_small):
            run, step = list(some), _SMALL_FILES if is_small else 1
            yield from (run[first : first + step] for first in range(0, len(run), step))

    def _is_small(self, shard: Pending) -> bool:
        """A remote file is not: waiting for it is the cost, and workers wait side by side."""
        reader = shard.reader
        if not isinstance(reader, ShardReader) or self._settings.depth == "deep":
            return False
        return reader.shard.size <= SMALL_FILE_BYTES and not reader.shard.remote

    def _bundles(self, group: list[Pending]) -> Generator[list[_Task], None, None]:
        """Each has at most two chunks of a shard, since a small file may unpack to a great deal."""
        bundle: list[_Task] = []
        for shard in group:
            with closing(self._tasks(shard)) as tasks:
                for task in tasks:
                    bundle.append(task)
                    is_second = len(bundle) > 1 and bundle[-2].shard is shard
                    if len(group) == 1 or (is_second and not isinstance(task.chunk, Unit)):
                        yield bundle
                        bundle = []
        yield bundle

    def _tasks(self, shard: Pending) -> Generator[_Task, None, None]:
        size = _DEEP_CHUNK_BYTES if self._settings.depth == "deep" else None
        collectors = self.collectors.blank()
        with closing(cut(shard.reader, shard.after, size, shard.turn)) as chunks:
            for chunk in chunks:
                yield _Task(shard, collectors, chunk, shard.reader.position)
                if isinstance(chunk, Unit) and not chunk.is_last:
                    collectors = self.collectors.blank()

    def _work(
        self, match: Callable[[list[TextBatch]], list[Findings]], tasks: list[_Task]
    ) -> list[_Outcome]:
        outcomes = []
        waiting: dict[int, TextBatch] = {}
        sources: dict[int, dict[int, str]] = {}
        for task in tasks:
            shard, collectors, chunk = task.shard, task.collectors, task.chunk
            if isinstance(chunk, Unit):
                outcomes.append(_Outcome(shard, collectors, task.position, chunk))
                continue
            origin = Origin(shard.place, chunk.offset if isinstance(chunk, Section) else None)
            parsed = parse(shard.reader.name, chunk, self.fields)
            chosen, found = collectors.selection.narrow(parsed, origin), Findings()
            if len(chosen.batch):
                sources[len(outcomes)] = sources_by_row(chosen.batch)
                collectors.see_sources(sources[len(outcomes)])
                collectors.canaries.see(chosen.batch, origin)
                if not origin.offset:
                    collectors.sketch.see(chosen.batch)
                if collectors.needs_tokens:
                    collectors.see(text := self.detector.read(chosen.batch), origin)
                if collectors.top_k:
                    found = self.detector.find(text, partial(collectors.top_k.add, text, origin))
                else:
                    waiting[len(outcomes)] = chosen.batch
            read = chosen.reading, parsed.reading, parsed.skipped
            outcomes.append(
                _Outcome(shard, collectors, task.position, None, *read, found, origin.offset)
            )
        findings = match([*waiting.values()]) if waiting else []
        for n, found in zip(waiting, findings, strict=True):
            outcomes[n] = replace(outcomes[n], found=found)
        for n, by_row in sources.items():
            for pairs in (
                (outcomes[n].found.matches, outcomes[n].found.borderline) if by_row else ()
            ):
                pairs[:] = [replace(pair, source=by_row.get(pair.row)) for pair in pairs]
        return outcomes
