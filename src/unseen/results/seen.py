"""What counts as seen: the one definition that report, clean, rescore and the gate share."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypedDict

from unseen.common.messages import UnseenError
from unseen.items.cores import is_programming_task
from unseen.items.item import Item
from unseen.results.folder import NEAREST, ScanResult
from unseen.results.match import Match, Neighbour, Span
from unseen.results.review import Keys, Mark, Pair, Review, pair_of, read_review
from unseen.results.tally import KINDS


class SeenOptions(TypedDict, total=False):
    """Keywords that several jobs take. Each does what the flag of its name does."""

    certainty: str | None
    kinds: str | Iterable[str] | None
    same_only: bool
    min_score: float | None
    review: str | Path | None


class Weighed(NamedTuple):
    """A stored pair, and what the definition makes of it."""

    match: Match
    is_match: bool  # or borderline
    key: str
    mark: Mark | None
    counted: Match | None  # as it counts, if it does

    @property
    def is_decided(self) -> bool:
        """By a reader or the judge."""
        judge = self.match.judge
        return bool(self.mark or (judge and judge.verdict != "undecided"))


@dataclass(frozen=True)
class Seen:
    """By default, every line of matches.jsonl."""

    certainty: str = "likely"  # the least that counts
    kinds: tuple[str, ...] = KINDS
    min_score: float | None = None  # under the scan's threshold, borderline pairs count too
    review: Review = field(default_factory=Review)
    same_only: bool = False
    # A mark by place that meets no pair shows that the review is of another scan.
    refuses_strays: bool = True

    @classmethod
    def of(cls, options: SeenOptions) -> "Seen":
        if unknown := options.keys() - SeenOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = options.get("kinds") or KINDS
        listed = ",".join([given] if isinstance(given, str) else given)
        kinds = tuple(kind.strip() for kind in listed.lower().split(",") if kind.strip())
        review = options.get("review")
        marks = read_review(review) if review else Review()
        certainty, same_only = options.get("certainty") or "likely", bool(options.get("same_only"))
        return cls(certainty, kinds, options.get("min_score"), marks, same_only)

    def __post_init__(self) -> None:
        if self.certainty not in ("certain", "likely"):
            raise UnseenError(f"unknown certainty {self.certainty!r}", fix="certain or likely")
        if not self.kinds or set(self.kinds) - set(KINDS):
            unknown = min(set(self.kinds) - set(KINDS), default="")
            raise UnseenError(f"unknown kind {unknown!r}", f"kinds: {', '.join(KINDS)}")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise UnseenError(f"--min-score must be from 0 to 1, not {self.min_score}")

    @property
    def counts_all(self) -> bool:
        """Every line of matches.jsonl, and nothing else."""
        return self == Seen(refuses_strays=self.refuses_strays)

    def matches(self, result: ScanResult) -> Iterator[Match]:
        """Those that count, in order of shard and row."""
        if self.counts_all:
            return result.iter_matches()
        if self.min_score is None and not self.review:
            return (match for match in result.iter_matches() if self.counts(match, True))
        return (each.counted for each in self.weigh(result) if each.counted)

    def weigh(self, result: ScanResult, keys: Keys | None = None) -> Iterator[Weighed]:
        """Every pair, in order of shard and row."""
        keys = keys or Keys(result.benchmarks)
        places = {shard.file: place for place, shard in enumerate(result.summary.shards)}
        unmet = set(self.review.by_place if self.refuses_strays else ())

        def place(pair: Weighed) -> tuple[int, int]:
            return places.get(pair.match.file, 0), pair.match.row

        # A nearest window that a review confirms is a match, unless its document already has one.
        near = self.nearest(result, keys) if self.review.by_key else ()
        confirmed = {pair_of(pair.match): pair for _, pair in near if pair.mark and pair.counted}
        counted: set[Pair] = set()
        for pair in heapq.merge(
            (self.weighed(match, True, keys) for match in result.iter_matches()),
            (self.weighed(match, False, keys) for match in result.iter_borderline()),
            sorted(confirmed.values(), key=place),
            key=place,
        ):
            unmet.discard(at := pair_of(pair.match))
            if pair.counted and at in confirmed:
                if at in counted:
                    continue
                counted.add(at)
            yield pair
        if unmet:
            benchmark, item_id, file, row = min(unmet)
            raise UnseenError(
                f"{len(unmet)} of the review's pairs are not in the scan in {result.folder}",
                f"the first: {benchmark} item {item_id}, in {file}, row {row}",
                fix="the review that was saved from this scan's report",
            )

    def nearest(self, result: ScanResult, keys: Keys) -> Iterator[tuple[Neighbour, Weighed]]:
        """One counts if a review, or else the judge, found it to be a duplicate."""
        for near in result.iter_nearest() if (result.folder / NEAREST).exists() else ():
            pair = as_pair(near, keys.item(near.benchmark, near.item_id))
            weighed = self.weighed(pair, pair.certainty == "certain", keys)
            yield near, weighed if weighed.is_decided else weighed._replace(counted=None)

    def weighed(self, match: Match, is_match: bool, keys: Keys) -> Weighed:
        """A pair that is marked right, or as a variant, is certain, with a score of 1."""
        counted, mark = match, self.review.mark_of(match, key := keys.of(match))
        if mark:
            problem = "variant" if mark == "variant" else match.problem
            counted = replace(match, certainty="certain", score=1.0, problem=problem)
        counts = mark != "wrong" and self.counts(counted, is_match or bool(mark))
        return Weighed(match, is_match, key, mark, counted if counts else None)

    def reach(self, pair: Weighed) -> float | None:
        """The highest --min-score at which it would count."""
        match = pair.match
        if pair.mark or not self.admits(match):
            return 1.0 if pair.counted else None
        verdict = match.judge.verdict if match.judge else None
        if verdict == "rejected" or self.certainty not in ("likely", match.certainty):
            return None
        return 1.0 if verdict == "confirmed" else match.score

    def admits(self, match: Match) -> bool:
        """By what it is, whatever its score."""
        return match.kind in self.kinds and (match.problem == "same" or not self.same_only)

    def counts(self, match: Match, is_match: bool) -> bool:
        if not self.admits(match) or self.certainty not in ("likely", match.certainty):
            return False
        verdict = match.judge.verdict if match.judge else None
        if self.min_score is None or (is_match and verdict == "confirmed"):
            return is_match
        return match.score >= self.min_score and (is_match or verdict != "rejected")


def as_pair(near: Neighbour, item: Item) -> Match:
    """An item's nearest window, which the judge or a review can make a match."""
    shared = {name: value for name, value in vars(near).items() if name not in ("rank", "cosine")}
    judge = near.judge if near.judge and near.judge.verdict == "confirmed" else None
    return Match(
        **shared,
        spans=(Span(near.field, near.start, near.end, "question"),),
        kind="code" if is_programming_task(item) else "paraphrase",
        certainty="certain" if judge else "likely",
        score=(judge and judge.confidence) or 0.0,
        signals={"tier": "judge" if judge else "nearest", "cosine": near.cosine},
        answer_seen=None if item.answer is None else False,
        problem="variant" if judge and judge.relation == "subset" else "same",
    )
