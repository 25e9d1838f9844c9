"""Which source each document belongs to, and the table of sources by benchmarks."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from unseen.corpus.storage.remote import address_of
from unseen.results.match import Match
from unseen.results.summary import SourceSummary, Summary

MOST_SHOWN = 40  # rows that one can take in; the other sources share one
MOST_COUNTED = 100_000  # bounds the memory that a field such as a URL takes
_HUB = re.compile(r"hf://datasets/([^/]+/[^/@]+)")


def source_names(given: Sequence[str], shards: Iterable[tuple[str, str, str]]) -> list[str]:
    """For each shard's file, path and root. Each of several arguments is a source. A lone one, or
    a glob, is split into the folders and files at its top."""
    arguments = {plain_path(each) for each in given} if len(given) > 1 else set()
    names = _distinct_endings(arguments)

    def name(file: str, path: str, root: str) -> str:
        if on_hub := _HUB.match(file):
            return on_hub[1]
        steps = plain_path(file).split("/")
        above = ("/".join(steps[:n]) for n in range(len(steps), 0, -1))
        if argument := next((each for each in above if each in arguments), None):
            return names[argument]
        return (path or file).removeprefix(root).lstrip("/").partition("/")[0]

    return [name(*shard) for shard in shards]


def plain_path(path: str) -> str:
    """One spelling for an argument and for a shard's name."""
    return (address_of(path) or os.path.normpath(os.path.expanduser(path))).rstrip("/")  # noqa: PTH111


def _distinct_endings(paths: set[str]) -> dict[str, str]:
    names, steps = dict[str, str](), 0
    while left := paths - names.keys():
        steps += 1
        endings = {path: "/".join(path.split("/")[-steps:]) for path in left}
        users = Counter(endings.values())
        names |= {path: end for path, end in endings.items() if users[end] == 1}
    return names


@dataclass(slots=True)
class _Held:
    sources: int = 1
    documents: int = 0
    matched: int = 0
    items: dict[str, int] = field(default_factory=dict)  # by benchmark, a bit for each


class SourceTally:
    """Takes matches in order of shard and row."""

    def __init__(self) -> None:
        self.of_file: dict[str, str] = {}
        self._held: dict[str, _Held] = {}
        self._rest, self._room = _Held(sources=0), MOST_COUNTED
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._last: tuple[str, int] | None = None

    @classmethod
    def of(cls, summary: Summary) -> "SourceTally":
        """With a stored scan's sources, and no match yet."""
        tally = cls()
        tally.of_file = {shard.file: shard.source for shard in summary.shards}
        for shard in () if summary.sources else summary.shards:
            tally.add_documents(shard.source, shard.documents)
        for row in summary.sources:
            if row.sources == 1:
                tally.add_documents(row.name, row.documents)
            else:
                tally._rest, tally._room = _Held(row.sources, row.documents), 0
        return tally

    def name_of(self, match: Match) -> str:
        return match.source or self.of_file.get(match.file, match.file)

    def _row(self, name: str) -> _Held:
        if name not in self._held and len(self._held) < self._room:
            self._held[name] = _Held()
        return self._held.get(name, self._rest)

    def add_documents(self, name: str, count: int) -> None:
        self._row(name).documents += count

    def add(self, matches: Iterable[Match]) -> None:
        for match in matches:
            held, numbers = self._row(self.name_of(match)), self._numbers[match.benchmark]
            bit = 1 << numbers.setdefault(match.item_id, len(numbers))
            held.items[match.benchmark] = held.items.get(match.benchmark, 0) | bit
            held.matched += (match.file, match.row) != self._last
            self._last = match.file, match.row

    def forget_matches(self) -> None:
        self._last = None
        for held in (*self._held.values(), self._rest):
            held.matched, held.items = 0, {}

    def table(self, benchmarks: Sequence[str]) -> list[SourceSummary]:
        """The sources that hold the most items come first."""

        def rank(name: str) -> tuple[int, int, int, str]:
            held = self._held[name]
            items = sum(bits.bit_count() for bits in held.items.values())
            return -items, -held.matched, -held.documents, name

        names, rest = sorted(self._held, key=rank), _Held(sources=0)
        shown = names[:MOST_SHOWN] if len(names) > MOST_SHOWN + 1 else names
        for held in (self._rest, *(self._held[name] for name in names[len(shown) :])):
            rest.sources += held.sources
            rest.documents += held.documents
            rest.matched += held.matched
            for name, bits in held.items.items():
                rest.items[name] = rest.items.get(name, 0) | bits
        rows = [(name, self._held[name]) for name in shown]
        rows += [(f"{rest.sources:,} other sources", rest)] * bool(rest.sources)
        return [
            SourceSummary(
                name,
                held.documents,
                held.matched,
                held.matched / (held.documents or 1),
                {each: held.items.get(each, 0).bit_count() for each in benchmarks},
                held.sources,
            )
            for name, held in rows
        ]


def row_name(table: Sequence[SourceSummary], source: str) -> str:
    """The row of the table that this source is counted in."""
    is_rolled_up = table[-1].sources > 1 and all(row.name != source for row in table)
    return table[-1].name if is_rolled_up else source
