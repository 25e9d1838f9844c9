"""Counts one benchmark's pairs as they stream past, in memory that does not grow with them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from unseen.common.messages import UnseenError
from unseen.items.item import Benchmark
from unseen.reporting.estimate import Sample
from unseen.reporting.figures import (
    COSINE_BINS,
    SCORE_BINS,
    STEPS,
    BenchmarkFigures,
    Breakdown,
    Group,
    Judged,
    Origin,
    Origins,
    Row,
    Scores,
)
from unseen.results.review import Keys
from unseen.results.seen import Seen, Weighed
from unseen.results.summary import BenchmarkSummary, ShardSummary, Summary
from unseen.results.tally import Clusters, Tally

ORIGINS_SHOWN = 15  # more bars than this cannot be read at a glance

# The first of these fields that an item has names its subtask.
SUBTASK_FIELDS = ("task", "subtask", "subject", "subject_name", "category", "subset", "type")
MOST_SUBTASKS = 100

GROUPS_SHOWN = 60  # MMLU has 57 subjects


@dataclass(slots=True)
class _Held:
    """Items are bits, since a corpus can have a hundred thousand files that each hold many."""

    documents: int = 0
    matches: int = 0
    certain_matches: int = 0
    items: int = 0
    certain_items: int = 0


class Counts:
    def __init__(self, benchmark: Benchmark, own_files: list[str], seen: Seen, keys: Keys) -> None:
        self._clusters = Clusters(benchmark, own_files)
        self._benchmark, self._seen = benchmark, seen
        self.sample = Sample(benchmark.name, seen, keys)
        self.numbers = {item.id: number for number, item in enumerate(benchmark.items)}
        self._tally = Tally()
        self._files: defaultdict[str, _Held] = defaultdict(_Held)
        self._scores = {name: [0] * SCORE_BINS for name in ("certain", "likely", None)}
        self._reach: dict[str, float] = {}
        self._certain_reach: dict[str, float] = {}
        self._judged: dict[tuple[str, str, int], tuple[float | None, bool]] = {}

    def add(self, pair: Weighed) -> None:
        self.sample.add(pair)
        match = pair.match
        item, certainty = match.item_id, pair.counted.certainty if pair.counted else None
        self._scores[certainty][_bin(match.score, SCORE_BINS)] += 1
        if (reach := self._seen.reach(pair)) is not None:
            self._reach[item] = max(reach, self._reach.get(item, 0))
            if pair.mark or match.certainty == "certain":
                self._certain_reach[item] = max(reach, self._certain_reach.get(item, 0))
        self.add_judged(pair)
        if pair.counted is None:
            return
        self._tally.add([pair.counted])
        self._clusters.add(match)
        held, bit = self._files[match.file], 1 << self.numbers[item]
        held.matches += 1
        held.items |= bit
        if certainty == "certain":
            held.certain_matches += 1
            held.certain_items |= bit

    def add_judged(self, pair: Weighed) -> None:
        match, cosine = pair.match, pair.match.signals.get("cosine")
        if pair.is_decided:
            is_confirmed = match.judge is not None and match.judge.verdict == "confirmed"
            is_duplicate = pair.mark != "wrong" if pair.mark else is_confirmed
            judged = None if isinstance(cosine, str) else cosine, is_duplicate
            self._judged.setdefault((match.item_id, match.file, match.row), judged)

    def rows(self, stored: BenchmarkSummary, after: Tally | None, by_subtask: bool) -> list[Row]:
        """Of the card: the whole; each subtask with an item seen; and then the others as one."""
        benchmark, seen = self._benchmark, self._tally.seen_ids(stored.name)
        unscannable = {each.item_id for each in stored.unscannable}
        sets = self._tally.all[stored.name].same, seen, self._tally.certain[stored.name].kinds

        def row(name: str, ids: set[str], is_subtask: bool = True) -> Row:
            checked = ids - unscannable
            same, found, certain = (len(ids.intersection(each)) for each in sets)
            still = len(ids & after.seen_ids(stored.name)) if after else None
            left = len(checked - seen)
            return Row(name, is_subtask, len(ids), len(checked), same, found, certain, left, still)

        rows = [row(benchmark.name, set(self.numbers), is_subtask=False)]
        subtasks = _subtasks(benchmark) if by_subtask and seen else {}
        rows += [row(name, ids) for name, ids in sorted(subtasks.items()) if ids & seen]
        if clean := {name: ids for name, ids in subtasks.items() if not ids & seen}:
            name = next(iter(clean)) if len(clean) == 1 else f"{len(clean)} other subtasks"
            rows.append(row(name, set().union(*clean.values())))
        return rows

    def figures(
        self, stored: BenchmarkSummary, summary: Summary, fields: Iterable[str]
    ) -> BenchmarkFigures:
        benchmark, shards = self._benchmark, summary.shards
        counted, seen = self._tally.summary(benchmark, []), self._tally.seen_ids(benchmark.name)
        certain = set(self._tally.certain[benchmark.name].kinds)
        stages = self._origins(shards, lambda shard: shard.stage or "")
        order = [*summary.settings.stages, ""] if summary.settings.stages else []
        folders = self._origins(shards, lambda shard: os.path.split(shard.file)[0] or ".")
        # Of a great many files, only those with matches can rank above the first few.
        files = [s for n, s in enumerate(shards) if n < ORIGINS_SHOWN or s.file in self._files]
        return BenchmarkFigures(
            name=benchmark.name,
            items=counted.items,
            seen=counted.seen,
            seen_certain=counted.seen_certain,
            false_matches=stored.false_matches,
            unscannable=len(stored.unscannable),
            copies_only=len(stored.copies_only),
            passage_only=sum(each.item_id not in seen for each in stored.passage_only),
            by_stage=[stages[name] for name in order if name in stages],
            by_folder=_most(folders, len(folders)),
            by_file=_most(self._origins(files, lambda shard: shard.file), len(shards)),
            by_field=[_breakdown(benchmark, name, seen, certain) for name in fields],
            scores=Scores(self._scores["certain"], self._scores["likely"], self._scores[None]),
            judged=self._judged_by_cosine(),
            seen_from=_at_least(self._reach.values()),
            certain_from=_at_least(self._certain_reach.values()),
            clusters=self._clusters.ids() if stored.own_files else None,
            estimate=self.sample.estimate(counted.items),
        )

    def _origins(
        self, shards: list[ShardSummary], name_of: Callable[[ShardSummary], str]
    ) -> dict[str, Origin]:
        sums: defaultdict[str, _Held] = defaultdict(_Held)
        for shard in shards:
            total = sums[name_of(shard)]
            total.documents += shard.documents
            if held := self._files.get(shard.file):
                total.matches += held.matches
                total.certain_matches += held.certain_matches
                total.items |= held.items
                total.certain_items |= held.certain_items
        return {
            name: Origin(
                name,
                each.documents,
                each.matches,
                each.certain_matches,
                each.items.bit_count(),
                each.certain_items.bit_count(),
            )
            for name, each in sums.items()
        }

    def _judged_by_cosine(self) -> Judged:
        pairs, duplicates = [0] * COSINE_BINS, [0] * COSINE_BINS
        for cosine, is_duplicate in self._judged.values():
            if cosine is not None:
                pairs[_bin(cosine, COSINE_BINS)] += 1
                duplicates[_bin(cosine, COSINE_BINS)] += is_duplicate
        return Judged(pairs, duplicates, len(self._judged) - sum(pairs))


def _step(value: float, steps: int) -> int:
    # Scores have four decimals; the nudge keeps 0.29 * 100 from falling a step short.
    return max(0, min(steps, int(value * steps + 1e-9)))


def _bin(value: float, bins: int) -> int:
    return min(bins - 1, _step(value, bins))


def _at_least(scores: Iterable[float]) -> list[int]:
    counts = Counter(_step(score, STEPS) for score in scores)
    return list(accumulate(counts[step] for step in range(STEPS, -1, -1)))[::-1]


def _most(origins: dict[str, Origin], count: int) -> Origins:
    ranked = sorted(origins.values(), key=lambda origin: -origin.matches)
    return Origins(ranked[:ORIGINS_SHOWN], max(0, count - ORIGINS_SHOWN))


def _subtasks(benchmark: Benchmark) -> dict[str, set[str]]:
    ids = defaultdict(set)
    for item in benchmark.items:
        fields = {name.lower(): value for name, value in item.metadata.items()}
        ids[next((str(fields[n]) for n in SUBTASK_FIELDS if n in fields), "other")].add(item.id)
    return ids if 1 < len(ids) <= MOST_SUBTASKS else {}


def fields_of(
    benchmarks: Sequence[Benchmark], named: Sequence[str], redact: bool
) -> list[list[str]]:
    """For each benchmark, the fields to plot. Any field may give an item or its answer away, so a
    redacted report has only those that were named."""
    present = [
        list(dict.fromkeys(name for item in each.items for name in item.metadata))
        for each in benchmarks
    ]
    known = {name for names in present for name in names}
    if unknown := set(named) - known:
        listed = ", ".join(sorted(known)) or "none"
        raise UnseenError(f"no item has the field {min(unknown)!r}", f"fields present: {listed}")
    if named or redact:
        return [[name for name in dict.fromkeys(named) if name in names] for names in present]
    return [
        [name for name in names if _groups_items(each, name)]
        for each, names in zip(benchmarks, present, strict=True)
    ]


def _groups_items(benchmark: Benchmark, field: str) -> bool:
    """Not so if all items have one value, or nearly each its own, as with a title."""
    values = len({item.metadata.get(field) for item in benchmark.items})
    return 1 < values <= max(len(benchmark.items) // 2, 12)


def _breakdown(benchmark: Benchmark, field: str, seen: set[str], certain: set[str]) -> Breakdown:
    ids = defaultdict(set)
    for item in benchmark.items:
        ids[str(item.metadata.get(field, ""))].add(item.id)
    groups = [
        Group(value, len(each), len(each & seen), len(each & certain))
        for value, each in ids.items()
    ]
    groups.sort(key=lambda group: (-group.seen / group.items, -group.items, group.value))
    return Breakdown(field, groups[:GROUPS_SHOWN], len(groups[GROUPS_SHOWN:]))
