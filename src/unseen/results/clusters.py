"""Groups of duplicates in a benchmark that was scanned against itself."""

from collections.abc import Collection

from unseen.items.item import Benchmark
from unseen.phrases import counted, some_of
from unseen.results.match import Match

_NAMED = 10  # clusters that a sentence spells out


class Clusters:
    """In a benchmark's own files, a match's `doc_id` is the id of the item in that row."""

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
