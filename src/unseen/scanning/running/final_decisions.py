"""After the stream: a new threshold or the judge moves pairs between matches and borderline."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from unseen.inference.judge import SAME_PROBLEM
from unseen.results.folder import BORDERLINE, MATCHES, NEAREST, read_lines
from unseen.results.match import Match, Neighbour
from unseen.results.seen import as_pair
from unseen.scanning.checks.judge import Judge
from unseen.scanning.running.totals import Totals


class FinalDecisions:
    """Reads the pairs back from disk, so that memory does not grow with their number."""

    def __init__(self, totals: Totals, threshold: float) -> None:
        self._totals, self._threshold = totals, threshold
        self._drafts = [totals.writer.take_back(name) for name in (MATCHES, BORDERLINE)]
        self._shards = {shard.file: number for number, shard in enumerate(totals.shards)}
        self._found_by_judge: list[Match] = []

    def consult(self, judge: Judge, nearest: Iterable[Neighbour]) -> None:
        """Pairs nearest the threshold go first, then each item's nearest window, then its next."""
        unsure = (pair for pair, _ in self._pairs() if pair.certainty == "likely")
        turns = ((abs(pair.score - self._threshold), pair) for pair in unsure)
        judge.consult(chain(turns, ((each.rank, each) for each in nearest)))

    def judge_nearest(self, judge: Judge, nearest: Iterable[Neighbour]) -> None:
        items = {(b.name, item.id): item for b in self._totals.benchmarks for item in b.items}
        for each in nearest:
            judged = replace(each, judge=judge.judgement(each))
            self._totals.writer.append(NEAREST, [judged])
            if judged.judge and judged.judge.verdict == "confirmed":
                self._found_by_judge.append(as_pair(judged, items[each.benchmark, each.item_id]))
        self._found_by_judge.sort(key=self._place)

    def store(self, judge: Judge | None) -> None:
        self._totals.forget_pairs()
        decided = (self._decided(pair, is_match, judge) for pair, is_match in self._pairs())
        extra = ((pair, True) for pair in self._found_by_judge)
        merged = heapq.merge(decided, extra, key=lambda each: self._place(each[0]))
        for _, same in groupby(merged, lambda each: self._place(each[0])):
            pair, is_match = max(same, key=lambda each: (each[1], each[0].certainty == "certain"))
            self._totals.store([pair] if is_match else [], [] if is_match else [pair])

    def _decided(self, pair: Match, is_match: bool, judge: Judge | None) -> tuple[Match, bool]:
        if pair.certainty == "certain":
            return pair, is_match
        judgement = judge.judgement(pair) if judge else None
        pair = replace(pair, judge=judgement)
        if judgement is None or judgement.verdict == "undecided":
            return pair, pair.score >= self._threshold
        pair = replace(pair, signals=pair.signals | {"tier": "judge"})
        if judgement.verdict == "rejected":
            return pair, False
        problem = "same" if judgement.relation in SAME_PROBLEM else pair.problem
        return replace(pair, certainty="certain", problem=problem), True

    def _pairs(self) -> Iterator[tuple[Match, bool]]:
        matches, borderline = (read_lines(path, Match) for path in self._drafts)
        sides = ((pair, True) for pair in matches), ((pair, False) for pair in borderline)
        return heapq.merge(*sides, key=lambda each: self._place(each[0]))

    def _place(self, pair: Match) -> tuple[int, int, int]:
        return self._shards[pair.file], pair.row, self._totals.order[pair.benchmark, pair.item_id]
