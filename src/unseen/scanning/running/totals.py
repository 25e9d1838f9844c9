"""Adds up finished units, in the corpus's order, and writes the result's lines.

A fresh scan, a resumed one and a merge all get their result here, from journals alone, which is
why they agree to the byte.
"""

import heapq
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar

import msgspec

from unseen.common.messages import UnseenError
from unseen.corpus.batch import TOKEN_IDS, Reading
from unseen.corpus.fields.choosing import CorpusFields, dotted
from unseen.corpus.reader import missing_text_field
from unseen.corpus.records.chunk import NO_TEXT, Skipped
from unseen.engine.journal import Journal
from unseen.engine.units import changed
from unseen.items.item import Benchmark
from unseen.results.folder import BORDERLINE, MATCHES, SKIPPED, ResultWriter
from unseen.results.match import Match, Neighbour, Span
from unseen.results.sources import SourceTally
from unseen.results.summary import ShardSummary
from unseen.results.tally import Tally
from unseen.scanning.checks.false_matches import HIDDEN, FalseMatchCounter
from unseen.scanning.running.collectors import Collectors
from unseen.scanning.running.layers import Layer, Layers
from unseen.scanning.running.own_rows import OwnRows
from unseen.scanning.running.shard_list import Listed
from unseen.scanning.running.stream import FOUND

_MAX_SKIPPED_IN_SUMMARY = 1000
_PAIRS_AT_ONCE = 1000
P = TypeVar("P", Match, Neighbour)
_SIDES = ("matches", "borderline")
_Placed = tuple[int, int, str, Match]  # row, the item's place among all, side


@dataclass
class _Read:
    """Of one shard."""

    phase: str | None
    reading: Reading = field(default_factory=Reading)
    sources: Counter[str] = field(default_factory=Counter)
    format: str | None = None


class Totals:
    def __init__(
        self,
        benchmarks: Sequence[Benchmark],
        false: FalseMatchCounter,
        collectors: Collectors,
        writer: ResultWriter,
        own: OwnRows,
    ) -> None:
        self._false, self.collectors, self.writer = false, collectors, writer
        keys = ((each.name, item.id) for each in benchmarks for item in each.items)
        self.benchmarks, self.order = benchmarks, {key: n for n, key in enumerate(keys)}
        self.own = own
        self.reading, self.whole = Reading(), Reading()
        self.tally, self.sources = Tally(), SourceTally()
        self.with_source = 0  # documents that name theirs
        self.shards: list[ShardSummary] = []
        self.skipped: list[Skipped] = []
        self.matches = self.borderline = self.skipped_count = self.skipped_bytes = 0

    def add_shard(self, listed: Listed, layers: Layers) -> None:
        done, read, skipped_before = layers.of(listed.file), _Read(listed.stage), self.skipped_count
        if len({layer.last.fingerprint for layer in done}) > 1:
            raise changed(listed.file)
        self.sources.of_file[listed.file] = listed.source
        # Every layer read the same text, so the first speaks for all but the findings.
        streams = [self._pairs(layers.journal, e, None if n else read) for n, e in enumerate(done)]
        merged = heapq.merge(*streams)
        while some := list(islice(merged, _PAIRS_AT_ONCE)):
            self.store(*([pair for _, _, at, pair in some if at == side] for side in _SIDES))
        reading, named = read.reading, read.sources.total()
        if reading.documents > named or not named:
            read.sources[listed.source] += reading.documents - named
        for name, count in read.sources.items():
            self.sources.add_documents(name, count)
        self.with_source += named
        if reading.empty and not reading.text_fields and self.skipped_count == skipped_before:
            present = ", ".join(sorted(reading.fields_present)[:20])
            self._skip([Skipped(listed.file, None, None, f"{NO_TEXT}: {present}")])
        self.reading.add(reading)
        shard = ShardSummary(
            **vars(listed),
            format=read.format,
            fingerprint=done[0].last.fingerprint,
            documents=reading.documents,
            skipped=self.skipped_count - skipped_before,
        )
        self.shards.append(shard if listed.path else replace(shard, bytes=reading.text_bytes))

    def _pairs(self, journal: Journal, layer: Layer, read: _Read | None) -> Iterator[_Placed]:
        names = layer.names | {HIDDEN} if read else layer.names
        for piece in (piece for commit in layer.commits for piece in journal.pieces(commit)):
            if not piece.startswith(FOUND):
                self._add_state(json.loads(piece), read)
                continue
            found = msgspec.json.decode(piece[1:])
            self._skip([Skipped(**each) for each in found["skipped"] if read])
            self.tally.add([], (tuple(each) for each in found["passages"] if each[0] in names))
            wanted = ((s, m) for s in _SIDES for m in found[s] if m["benchmark"] in names)
            pairs = [(side, pair) for side, m in wanted if (pair := self.unless_itself(_match(m)))]
            self._false.count([pair for _, pair in pairs])
            yield from sorted(
                (pair.row, self.order[pair.benchmark, pair.item_id], side, pair)
                for side, pair in pairs
                if pair.benchmark != HIDDEN
            )

    def unless_itself(self, pair: P) -> P | None:
        """In its benchmark's own file, a document goes by the id of the item that it is."""
        if not (rows := self.own.get((pair.file, pair.benchmark))):
            return pair
        item_id = rows.get(pair.row)
        return None if item_id == pair.item_id else replace(pair, doc_id=item_id)

    def nearest(self) -> Iterator[Neighbour]:
        return filter(None, map(self.unless_itself, self.collectors.nearest()))

    def _add_state(self, state: dict[str, Any], read: _Read | None) -> None:
        watch = state["watch"]
        self.collectors.runs_met.update(watch.get("runs", ()))
        if read:
            self.collectors.add(watch, len(self.shards), read.phase)
            read.reading.add(Reading.of(state["reading"]))
            read.sources.update(watch.get("sources", {}))
            read.format = state["format"]
            self.whole.add(Reading.of(state.get("whole", state["reading"])))

    def store(self, matches: list[Match], borderline: list[Match]) -> None:
        self.writer.append(MATCHES, matches)
        self.writer.append(BORDERLINE, borderline)
        self.tally.add(matches)
        self.sources.add(matches)
        self.matches += len(matches)
        self.borderline += len(borderline)

    def forget_pairs(self) -> None:
        self.tally.forget_matches()
        self.sources.forget_matches()
        self.matches = self.borderline = 0

    def _skip(self, skipped: list[Skipped]) -> None:
        self.writer.append(SKIPPED, skipped)
        self.skipped += skipped[: _MAX_SKIPPED_IN_SUMMARY - len(self.skipped)]
        self.skipped_count += len(skipped)
        self.skipped_bytes += sum(each.bytes or 0 for each in skipped)


def _match(stored: dict[str, Any]) -> Match:
    """A piece has a checksum, so checking each field would only slow a scan with many matches."""
    stored["spans"] = tuple(Span(**span) for span in stored["spans"])
    return Match(**stored)


def check_was_read(totals: Totals, place: str, named: CorpusFields) -> None:
    """A scan that missed the text must not end as a clean one does."""
    reading = totals.whole
    if not reading.text_bytes:
        is_tokenised = any(TOKEN_IDS in each.reason for each in totals.skipped)
        is_elsewhere = reading.fields_not_read or not reading.text_fields
        if reading.fields_present and is_elsewhere and not is_tokenised:
            raise missing_text_field(place, reading, named.text)
        reasons = [f"{each.place}: {each.reason}" for each in totals.skipped[:5]]
        raise UnseenError(f"no text was read from {place}", *reasons or ["it is empty"])
    absent = tuple(
        name
        for name in named.text
        if not any(f"{path}.".startswith(f"{dotted(name)}.") for path in reading.text_fields)
    )
    if absent and any(shard.format not in ("text", "lines") for shard in totals.shards):
        raise missing_text_field(place, reading, absent)
    present = f"fields present: {', '.join(sorted(reading.fields_present)[:40])}"
    if named.id and not any(
        f"{path}.".startswith(f"{named.id}.") for path in reading.fields_present
    ):
        raise UnseenError(f"no id field {named.id!r} in {place}", present)
    if named.source and totals.reading.documents and not totals.with_source:
        raise UnseenError(f"no source field {named.source!r} in {place}", present)
    wanted, met = totals.collectors.selection.roles, totals.collectors.selection.roles_met
    if met and not wanted & met:
        cause = f"no turn in {place} has the role {' or '.join(sorted(wanted))}"
        raise UnseenError(cause, f"roles present: {', '.join(sorted(met))}")
    if not totals.reading.text_bytes:
        cause = f"none of the {reading.documents:,} documents in {place} was scanned"
        raise UnseenError(cause, fix="a larger --sample, or other --roles")
