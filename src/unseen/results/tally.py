"""Counts matches as they stream past, in memory that depends on the benchmarks alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import get_args

from unseen.common.messages import counted, some_of
from unseen.items.item import Benchmark
from unseen.results.match import Kind, Match
from unseen.results.summary import BenchmarkSummary, Found, PassageOnly, Unscannable

KINDS: tuple[Kind, ...] = get_args(Kind)

_NAMED = 10  # clusters that a sentence spells out


class SeenItems:
    """Of one benchmark, by id."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}  # of every item, its strongest
        self.same: set[str] = set()
        self.with_answer: set[str] = set()
        self.matches = 0

    def add(self, match: Match) -> None:
        kind = self.kinds.get(match.item_id, match.kind)
        self.kinds[match.item_id] = min(kind, match.kind, key=KINDS.index)
        if match.problem == "same":
            self.same.add(match.item_id)
        if match.answer_seen:
            self.with_answer.add(match.item_id)
        self.matches += 1

    def found(self, items: int) -> Found:
        counts = Counter(self.kinds.values())
        return Found(
            items=len(self.kinds),
            share=len(self.kinds) / items,
            by_kind={kind: counts[kind] for kind in KINDS},
            with_answer=len(self.with_answer),
            matches=self.matches,
            same=len(self.same),
            variant=len(self.kinds) - len(self.same),
        )


class Tally:
    def __init__(self, matches: Iterable[Match] = ()) -> None:
        self.all: defaultdict[str, SeenItems] = defaultdict(SeenItems)
        self.certain: defaultdict[str, SeenItems] = defaultdict(SeenItems)
        self._passages: Counter[tuple[str, str]] = Counter()
        self.add(matches)

    def add(self, matches: Iterable[Match], passages: Iterable[tuple[str, str]] = ()) -> None:
        for match in matches:
            self.all[match.benchmark].add(match)
            if match.certainty == "certain":
                self.certain[match.benchmark].add(match)
        self._passages.update(passages)

    def forget_matches(self) -> None:
        """For counting them again, once pairs have moved."""
        self.all.clear()
        self.certain.clear()

    def seen_ids(self, benchmark: str) -> set[str]:
        return set(self.all[benchmark].kinds)

    def summary(self, benchmark: Benchmark, unscannable: list[Unscannable]) -> BenchmarkSummary:
        name, count = benchmark.name, len(benchmark.items)
        return BenchmarkSummary(
            name=name,
            path=benchmark.path,
            fingerprint=benchmark.fingerprint,
            fields=benchmark.fields,
            items=count,
            seen=self.all[name].found(count),
            seen_certain=self.certain[name].found(count),
            unscannable=unscannable,
            passage_only=[
                PassageOnly(item.id, self._passages[name, item.id])
                for item in benchmark.items
                if (name, item.id) in self._passages and item.id not in self.all[name].kinds
            ],
        )


class Clusters:
    """Groups of duplicates in a benchmark that was scanned against itself. In its own files, a
    match's `doc_id` is the id of the item in that row."""

    def __init__(self, benchmark: Benchmark, own_files: Collection[str]) -> None:
        self._benchmark, self._own_files = benchmark, own_files
        self._group: dict[str, set[str]] = {}

    def add(self, match: Match) -> bool:
        """Whether the match is between two of its items."""
        if match.benchmark != self._benchmark.name or match.file not in self._own_files:
            return False
        both = (
            self._group.setdefault(i, {i}) for i in (match.item_id, match.doc_id or match.item_id)
        )
        smaller, larger = sorted(both, key=len)
        if smaller is not larger:
            larger |= smaller
            self._group |= dict.fromkeys(smaller, larger)
        return True

    def ids(self) -> list[list[str]]:
        """In the benchmark's order."""
        groups: dict[int, list[str]] = {}
        for item in self._benchmark.items if self._group else ():
            if item.id in self._group:
                groups.setdefault(id(self._group[item.id]), []).append(item.id)
        return list(groups.values())


def in_words(clusters: list[list[str]]) -> str:
    listed = some_of((f"({some_of(cluster)})" for cluster in clusters), _NAMED)
    items = counted(sum(map(len, clusters)), "item")
    found = f"{counted(len(clusters), 'cluster')} of duplicates, with {items}: {listed}"
    return f"Against itself, it has {found if clusters else 'no duplicates'}."
