"""How many likely matches are false.

False pairs thin out steadily as the score rises, and true ones mostly score near 1. So the pairs
just under the threshold, which a corpus of the benchmark's own genre has many of, tell how many
false ones lie above it. A user's own decoys, if there are any, are counted instead.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unseen.items.item import Benchmark
from unseen.items.layout import ItemFields
from unseen.items.reading import read_benchmarks
from unseen.results.match import Match
from unseen.results.summary import FalseMatches
from unseen.scanning.matching.verdict import FLOOR, THRESHOLD, models

HIDDEN = "/decoys"  # a benchmark's name, and no file can have it
EVERY_ITEM = "all"  # in place of a file of decoys; it gives the usual estimate
SHOWN_SCORES = (0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
# How fast false pairs thin out differs between corpora, so the upper figure allows this factor.
LEEWAY = 2


def _tail(score: float) -> float:
    """The share of false pairs, of those from FLOOR up, that score at least this."""
    score = min(max(score, FLOOR), 1)
    return ((1 - score) / score * FLOOR / (1 - FLOOR)) ** models().thinning


def _most(count: float) -> float:
    """The top of a 95% interval for a Poisson count, by its square root."""
    return (math.sqrt(count + 1) + 0.98) ** 2


class FalseMatchCounter:
    """Counts the scores of the likely pairs, by benchmark."""

    def __init__(
        self, benchmarks: Sequence[Benchmark], decoys: bool | str | Path, fields: ItemFields
    ) -> None:
        self._sizes = {each.name: len(each.items) for each in benchmarks if decoys}
        files = [] if isinstance(decoys, bool) or decoys == EVERY_ITEM else [decoys]
        read = read_benchmarks(files, fields) if files else []
        items = (item for each in read for item in each.items)
        numbered = tuple(replace(item, id=str(n)) for n, item in enumerate(items))
        self.decoys = Benchmark(HIDDEN, numbered) if numbered else None
        # Scores have four decimals, which bounds these.
        self._scores: defaultdict[str, Counter[float]] = defaultdict(Counter)

    def count(self, pairs: Sequence[Match]) -> None:
        """Takes borderline pairs too."""
        for pair in pairs:
            if pair.certainty == "likely" and pair.score >= FLOOR:
                self._scores[pair.benchmark][pair.score] += 1

    def _from(self, benchmark: str, least: float) -> int:
        return sum(count for score, count in self._scores[benchmark].items() if score >= least)

    def _witnesses(self, benchmark: str, least: float) -> tuple[float, float]:
        """A count of false pairs, and how many from this score up each of them stands for."""
        if self.decoys:
            return self._from(HIDDEN, least), self._sizes[benchmark] / len(self.decoys.items)
        usual, true_share = THRESHOLD, models().true_borderline
        above = self._from(benchmark, usual)
        below, false_share = self._from(benchmark, FLOOR) - above, _tail(usual) / (1 - _tail(usual))
        false_below = max(0, below - true_share * above) / (1 - true_share * false_share)
        return false_below, _tail(least) / (1 - _tail(usual))

    def _false(self, benchmark: str, least: float) -> float:
        return math.prod(self._witnesses(benchmark, least))

    def estimate(self, benchmark: str, threshold: float, likely: int) -> FalseMatches | None:
        if benchmark not in self._sizes:
            return None
        count, weight = self._witnesses(benchmark, threshold)
        most = weight * _most(count) * (1 if self.decoys else LEEWAY)
        expected, high = (round(float(min(likely, each)), 1) for each in (count * weight, most))
        by_score = {str(score): round(self._false(benchmark, score), 1) for score in SHOWN_SCORES}
        decoys = (len(self.decoys.items), int(count)) if self.decoys else (0, 0)
        return FalseMatches(likely, expected, high, *decoys, by_score)

    def threshold(self, share: float, usual: float) -> float:
        """The lowest score from which at most `share` of the likely matches are false."""
        likely = sum((self._scores[name] for name in self._sizes), Counter[float]())
        chosen = math.nextafter(1, 2)
        # Steps of a thousandth keep this quick, and are finer than the estimate.
        for score in sorted({math.floor(each * 1000) / 1000 for each in likely} | {usual})[::-1]:
            above = sum(count for each, count in likely.items() if each >= score)
            witnesses = (self._witnesses(name, score) for name in self._sizes)
            # That there is no witness is weak evidence, so going lower must allow for one more.
            if sum((n + (score < usual)) * weight for n, weight in witnesses) <= share * above:
                chosen = score
        return chosen
