"""Chooses the pairs that the page shows, and what it shows of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from unseen.items.item import Benchmark, Item
from unseen.results.match import Match
from unseen.results.review import Marked, pair_of
from unseen.results.seen import Weighed
from unseen.results.sources import MOST_COUNTED, row_name
from unseen.results.summary import SourceSummary

# These keep the page to a few megabytes: small enough to attach, and quick to open and search.
MAX_PAIRS = 5000
MAX_CHARS = 2000
UNCOUNTED_SHARE = 5  # one pair that does not count may be shown for this many that do


class Choice:
    """Each item's strongest pair first, then a second pair of each item, and so on."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._best: dict[tuple[str, str], Weighed] = {}
        self._turns: Counter[tuple[str, str]] = Counter()
        self._others: list[tuple[int, Weighed]] = []
        self._last_turn = limit
        self.offered = 0

    def add(self, pair: Weighed) -> None:
        self.offered += 1
        item = pair.match.benchmark, pair.match.item_id
        best = self._best.get(item)
        if best is None or _strength(pair) > _strength(best):
            self._best[item] = shortened(pair)
            if best is None:
                return
            pair = best
        self._turns[item] += 1
        if self._turns[item] < self._last_turn:
            self._others.append((self._turns[item], shortened(pair)))
            if len(self._others) >= 2 * self._limit:
                self._trim()
                self._last_turn = self._others[-1][0]

    def chosen(self) -> list[Weighed]:
        """If even the strongest are too many, benchmarks take turns, likely pairs first."""
        self._trim()
        turns: Counter[str] = Counter()
        firsts = []
        for pair in sorted(self._best.values(), key=lambda pair: _certainty(pair) == "certain"):
            turns[pair.match.benchmark] += 1
            firsts.append((turns[pair.match.benchmark], pair))
        firsts.sort(key=lambda each: each[0])
        return [pair for _, pair in firsts + self._others][: self._limit]

    def _trim(self) -> None:
        self._others.sort(key=lambda each: each[0])
        del self._others[self._limit :]


class Evidence:
    def __init__(self, limit: int, source_of: Callable[[Match], str]) -> None:
        self._limit, self._source_of = limit, source_of
        self._by_cell: dict[tuple[str, str], Weighed] = {}  # one for each source and benchmark
        self.counted, self.uncounted = Choice(limit), Choice(-(-limit // UNCOUNTED_SHARE))
        self.sample: list[Weighed] = []  # drawn at random, and shown whatever the limit
        self._nearest: list[tuple[int, Weighed]] = []
        self.marked: dict[str, Marked] = {}  # so that a review by place is saved by key

    def _note_mark(self, pair: Weighed) -> None:
        # Repeats of one text may have been marked apart. The one that removes more is the safe one.
        if pair.mark and (pair.mark != "wrong" or pair.key not in self.marked):
            self.marked[pair.key] = Marked(*pair_of(pair.match), pair.mark, pair.key)

    def add_nearest(self, rank: int, pair: Weighed) -> None:
        self._note_mark(pair)
        self._nearest.append((rank, shortened(pair)))
        if len(self._nearest) > 2 * self._limit:
            self._nearest = self._first_nearest()

    def _first_nearest(self) -> list[tuple[int, Weighed]]:
        """Marked pairs make room, so that a long review goes on from report to report."""
        first = sorted(self._nearest, key=lambda each: (bool(each[1].mark), each[0]))
        return sorted(first[: self._limit], key=lambda each: each[0])

    def add(self, pair: Weighed) -> None:
        self._note_mark(pair)
        (self.counted if pair.counted else self.uncounted).add(pair)
        cell = self._source_of(pair.match), pair.match.benchmark
        if pair.counted and cell not in self._by_cell and len(self._by_cell) < MOST_COUNTED:
            self._by_cell[cell] = shortened(pair)

    def _for_every_cell(
        self, chosen: list[Weighed], row: Callable[[Weighed], str]
    ) -> list[Weighed]:
        """So that no cell of the table of sources opens on nothing, while half is left to items."""
        spare = {(row(pair), pair.match.benchmark): pair for pair in self._by_cell.values()}
        end = 0
        while end < len(chosen) and (end < self._limit / 2 or end + len(spare) < self._limit):
            spare.pop((row(chosen[end]), chosen[end].match.benchmark), None)
            end += 1
        return [*chosen[:end], *spare.values()][: self._limit]

    def for_page(
        self, benchmarks: Sequence[Benchmark], sources: Sequence[SourceSummary], redact: bool
    ) -> dict[str, Any]:
        def row(pair: Weighed) -> str:
            return row_name(sources, self._source_of(pair.match))

        counted = self._for_every_cell(self.counted.chosen(), row)
        uncounted = self.uncounted.chosen()
        items = {(each.name, item.id): item for each in benchmarks for item in each.items}
        numbers: dict[tuple[str, str], int] = {}

        def shown(pairs: list[Weighed]) -> list[dict[str, Any]]:
            return [
                {
                    "item": numbers.setdefault(pair_of(pair.match)[:2], len(numbers)),
                    "source": row(pair),
                    **_facts(pair),
                    **({} if redact else _words(pair)),
                }
                for pair in pairs
            ]

        nearest = [pair for _, pair in self._first_nearest()]
        lists = {"pairs": counted + uncounted, "sample": self.sample, "nearest": nearest}
        listed = {name: shown(pairs) for name, pairs in lists.items()}
        return {
            "items": [
                {
                    "benchmark": name,
                    "id": item_id,
                    **({} if redact else _text(items[name, item_id])),
                }
                for name, item_id in numbers
            ],
            **listed,
            "counted": {"shown": len(counted), "of": self.counted.offered},
            "uncounted": {"shown": len(uncounted), "of": self.uncounted.offered},
        }


def _certainty(pair: Weighed) -> str:
    return pair.counted.certainty if pair.counted else "not counted"


def _strength(pair: Weighed) -> tuple[bool, bool, float]:
    problem = (pair.counted or pair.match).problem
    return problem == "same", _certainty(pair) == "certain", pair.match.score


def _cut(text: str) -> str:
    return text if len(text) <= MAX_CHARS else text[: MAX_CHARS - 12] + " [cut short]"


def shortened(pair: Weighed) -> Weighed:
    """A document may repeat an item thousands of times, and a pair is held until the end."""
    match = pair.match
    if len(match.spans) < 10 and len(match.excerpt) <= MAX_CHARS:
        return pair
    spans = tuple({span.part: span for span in match.spans}.values())
    less: dict[str, Any] = {"spans": spans, "excerpt": _cut(match.excerpt)}
    counted = pair.counted and replace(pair.counted, **less)
    return pair._replace(match=replace(match, **less), counted=counted)


def _facts(pair: Weighed) -> dict[str, Any]:
    match = pair.match
    return {
        "key": pair.key,
        "file": match.file,
        "row": match.row,
        "doc_id": match.doc_id,
        "field": match.field,
        "kind": match.kind,
        "problem": (pair.counted or match).problem,
        "certainty": _certainty(pair),
        "score": match.score,
        "cosine": match.signals.get("cosine"),
        "parts": sorted({span.part for span in match.spans}),
        "answer_seen": match.answer_seen,
        "verdict": match.judge.verdict if match.judge else None,
    }


def _words(pair: Weighed) -> dict[str, str]:
    judge = pair.match.judge
    return {"excerpt": pair.match.excerpt, "reason": _cut(judge.reason) if judge else ""}


def _text(item: Item) -> dict[str, str]:
    parts = {
        "question": item.question,
        "passage": item.passage,
        "choices": "\n".join(item.choices),
        "answer": item.answer,
    }
    return {name: _cut(text) for name, text in parts.items() if text}
