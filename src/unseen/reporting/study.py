"""The soft contamination study's figure: items with a duplicate among their nearest texts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from unseen.results.seen import Weighed
from unseen.results.summary import BenchmarkSummary, Summary

TITLE = "Items with a duplicate among their nearest texts"
_NO_PHASE = "no stage"


@dataclass(frozen=True)
class Studied:
    benchmark: str
    phase: str | None  # None for the whole corpus
    items: int  # with a duplicate
    share: float  # of all the benchmark's items
    undecided: int  # other items, with a pair that is not decided: the share may rise by these
    pairs: int
    pairs_decided: int


class Study:
    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._phases = {shard.file: shard.stage or _NO_PHASE for shard in summary.shards}
        # By benchmark, phase and item: whether each pair is a duplicate, or None if none has said.
        self._found: dict[tuple[str, str | None], dict[str, list[bool | None]]]
        self._found = defaultdict(lambda: defaultdict(list))

    def add(self, pair: Weighed) -> None:
        match, verdict = pair.match, bool(pair.counted) if pair.is_decided else None
        for phase in (self._phases[match.file], None):
            self._found[match.benchmark, phase][match.item_id].append(verdict)

    def rows(self) -> list[Studied]:
        stages, met = self._summary.settings.stages, set(self._phases.values())
        phases = [name for name in {**stages, _NO_PHASE: []} if stages and name in met]
        benchmarks = self._summary.benchmarks if self._found else []
        return [self._row(each, phase) for each in benchmarks for phase in (*phases, None)]

    def _row(self, benchmark: BenchmarkSummary, phase: str | None) -> Studied:
        items = self._found[benchmark.name, phase].values()
        duplicated = sum(any(verdicts) for verdicts in items)
        undecided = sum(None in verdicts and not any(verdicts) for verdicts in items)
        pairs, left = sum(map(len, items)), sum(verdicts.count(None) for verdicts in items)
        share = duplicated / benchmark.items
        return Studied(benchmark.name, phase, duplicated, share, undecided, pairs, pairs - left)


def as_table(rows: Sequence[Studied]) -> list[list[str]]:
    """With its heading first. The terminal, the page and the card show the same."""
    return [
        ["Benchmark", "Phase", "With a duplicate", "Undecided items", "Pairs decided"],
        *(
            [
                row.benchmark,
                row.phase or "all",
                f"{row.items:,} ({row.share:.1%})"
                if row.pairs_decided or not row.pairs
                else "unknown",
                f"{row.undecided:,}",
                f"{row.pairs_decided:,} of {row.pairs:,}",
            ]
            for row in rows
        ),
    ]
