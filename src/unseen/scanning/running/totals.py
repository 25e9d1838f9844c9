"""Adds up finished units, in the corpus's order, and writes the result's lines.

A fresh scan, a resumed one and a merge all get their result here, from journals alone, which is
why they agree to the byte.
"""

import json
from dataclasses import replace
from typing import Any

import msgspec

from unseen.corpus.chunk import NO_TEXT, Skipped
from unseen.corpus.documents import TOKEN_IDS, Reading
from unseen.corpus.fields import CorpusFields, dotted
from unseen.corpus.parsing import missing_text_field
from unseen.engine.journal import Journal
from unseen.errors import UnseenError
from unseen.results.match import Match, Span
from unseen.results.sources import SourceTally
from unseen.results.summary import ShardSummary
from unseen.results.tally import Tally
from unseen.results.writing import BORDERLINE, MATCHES, SKIPPED, ResultWriter
from unseen.scanning.checks.false_matches import HIDDEN, FalseMatchCounter
from unseen.scanning.index.tables import Index
from unseen.scanning.running.collectors import Collectors
from unseen.scanning.running.shard_list import Listed
from unseen.scanning.running.stream import FOUND, item_order

_MAX_SKIPPED_IN_SUMMARY = 1000


class Totals:
    def __init__(
        self, index: Index, false: FalseMatchCounter, collectors: Collectors, writer: ResultWriter
    ) -> None:
        self._false, self.collectors, self.writer = false, collectors, writer
        self.benchmarks, self.order = index.benchmarks, item_order(index)
        self.reading, self.whole = Reading(), Reading()
        self.tally, self.sources = Tally(), SourceTally()
        self.with_source = 0  # documents that name theirs
        self.shards: list[ShardSummary] = []
        self.skipped: list[Skipped] = []
        self.models: dict[str, str] = {}
        self.matches = self.borderline = self.skipped_count = self.skipped_bytes = 0

    def add_shard(self, listed: Listed, journal: Journal) -> None:
        reading, skipped_before, named_before = Reading(), self.skipped_count, self.with_source
        self.sources.of_file[listed.file] = listed.source
        for commit in journal.shards[listed.file]:
            for piece in journal.pieces(commit):
                if piece.startswith(FOUND):
                    self._take(msgspec.json.decode(piece[1:]))
                else:
                    state = json.loads(piece)
            reading.add(Reading.of(state["reading"]))
            self.whole.add(Reading.of(state.get("whole", state["reading"])))
            self.collectors.add(state["watch"], len(self.shards))
            self.models |= state["models"]
            for name, count in state["watch"].get("sources", {}).items():
                self.sources.add_documents(name, count)
                self.with_source += count
        named = self.with_source - named_before
        if reading.documents > named or not named:
            self.sources.add_documents(listed.source, reading.documents - named)
        if reading.empty and not reading.text_fields and self.skipped_count == skipped_before:
            present = ", ".join(sorted(reading.fields_present)[:20])
            self._skip([Skipped(listed.file, None, None, f"{NO_TEXT}: {present}")])
        self.reading.add(reading)
        shard = ShardSummary(
            **vars(listed),
            format=state["format"],
            fingerprint=state["fingerprint"],
            documents=reading.documents,
            skipped=self.skipped_count - skipped_before,
        )
        self.shards.append(shard if listed.path else replace(shard, bytes=reading.text_bytes))

    def _take(self, found: dict[str, Any]) -> None:
        matches, borderline = (list(map(_match, found[side])) for side in ("matches", "borderline"))
        self._skip([Skipped(**each) for each in found["skipped"]])
        self._false.count([*matches, *borderline])
        self.tally.add([], map(tuple, found["passages"]))
        self.store(*([m for m in each if m.benchmark != HIDDEN] for each in (matches, borderline)))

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
