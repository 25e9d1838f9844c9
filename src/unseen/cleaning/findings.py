"""What a scan found in each shard and what it could not read there, as `clean` needs it."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from unseen.corpus.records.chunk import Skipped
from unseen.results.match import Span
from unseen.results.reading import ScanResult
from unseen.results.seen import Seen
from unseen.results.sources import SourceTally

Key = tuple[str, str]  # benchmark, item id


@dataclass
class Found:
    """In one document."""

    doc_id: str | None = None
    source: str = ""
    places: dict[Key, tuple[Span, ...]] = field(default_factory=dict)
    is_certain: bool = False
    spared: list[Key] = field(default_factory=list)  # pairs that a review or a judge set aside


@dataclass(frozen=True)
class Scanned:
    """A shard as the scan met it."""

    fingerprint: str
    rows: dict[int, Found]
    format: Any
    unread: list[Skipped]  # what may hold text
    is_all_unread: bool


def by_shard(result: ScanResult, seen: Seen) -> list[Scanned]:
    found: dict[str, dict[int, Found]] = defaultdict(lambda: defaultdict(Found))
    sources = SourceTally.of(result.summary)
    for match in seen.matches(result):
        document = found[match.file][match.row]
        document.doc_id, document.source = match.doc_id, sources.name_of(match)
        document.places[match.benchmark, match.item_id] = match.spans
        document.is_certain |= match.certainty == "certain"
    summary = result.summary
    if seen.review or summary.judge or "max_false_share" in summary.settings.options:
        for pair in chain(result.iter_matches(), result.iter_borderline()):
            key, rows = (pair.benchmark, pair.item_id), found[pair.file]
            if pair.row in rows and key not in rows[pair.row].places:
                rows[pair.row].spared.append(key)
    skipped, shards = result.iter_skipped(), []
    for shard in summary.shards:
        unread = [each for each in islice(skipped, shard.skipped) if each.may_hold_text]
        is_all = not shard.documents and any(s.row is None and s.file == shard.file for s in unread)
        shards.append(
            Scanned(shard.fingerprint, dict(found[shard.file]), shard.format, unread, is_all)
        )
    return shards
