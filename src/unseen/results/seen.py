"""What counts as seen: the one definition that report, clean, rescore and the gate share."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypedDict

import msgspec
import orjson

from unseen.errors import UnseenError, check_version
from unseen.results.match import Match
from unseen.results.reading import ScanResult
from unseen.results.tally import KINDS

REVIEW_FORMAT, REVIEW_VERSION = "unseen-review", 1

Pair = tuple[str, str, str, int]  # benchmark, item id, file, row


class SeenOptions(TypedDict, total=False):
    """Keywords that several jobs take. Each does what the flag of its name does."""

    certainty: str | None
    kinds: str | Iterable[str] | None
    same_only: bool
    min_score: float | None
    review: str | Path | None


def pair_of(match: Match) -> Pair:
    return match.benchmark, match.item_id, match.file, match.row


class _Mark(msgspec.Struct):
    benchmark: str
    item_id: str | int
    file: str
    row: int
    mark: Literal["right", "wrong"]


def read_review(path: str | Path) -> dict[Pair, bool]:
    """Whether each marked pair is right. The file has `format`, `format_version` and `marks`."""
    try:
        stored = orjson.loads(Path(path).expanduser().read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UnseenError(f"cannot read the review {path}: {cause}") from None
    if not isinstance(stored, dict) or stored.get("format") != REVIEW_FORMAT:
        raise UnseenError(f"{path} is not a review", fix="the file that the report's page saves")
    check_version(path, stored.get("format_version"), REVIEW_VERSION)
    try:
        marks = msgspec.convert(stored.get("marks"), list[_Mark], strict=False)
    except msgspec.ValidationError as error:
        raise UnseenError(f"cannot read the marks in {path}: {error}") from None
    return {(m.benchmark, str(m.item_id), m.file, m.row): m.mark == "right" for m in marks}


@dataclass(frozen=True)
class Seen:
    """By default, every line of matches.jsonl."""

    certainty: str = "likely"  # the least that counts
    kinds: tuple[str, ...] = KINDS
    min_score: float | None = None  # under the scan's threshold, borderline pairs count too
    marks: Mapping[Pair, bool] = field(default_factory=dict)
    same_only: bool = False

    @classmethod
    def of(cls, options: SeenOptions) -> "Seen":
        if unknown := options.keys() - SeenOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = options.get("kinds") or KINDS
        listed = ",".join([given] if isinstance(given, str) else given)
        kinds = tuple(kind.strip() for kind in listed.lower().split(",") if kind.strip())
        review = options.get("review")
        marks = read_review(review) if review else {}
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

    def matches(self, result: ScanResult) -> Iterator[Match]:
        """In order of shard and row. A pair marked right is certain, with a score of 1."""
        streams = [((match, True) for match in result.iter_matches())]
        if self.min_score is not None or self.marks:
            streams.append((match, False) for match in result.iter_borderline())
        places = {shard.file: place for place, shard in enumerate(result.summary.shards)}
        unmet = set(self.marks)
        merged = heapq.merge(*streams, key=lambda p: (places.get(p[0].file, 0), p[0].row))
        for match, is_match in merged:
            unmet.discard(pair_of(match))
            mark = self.marks.get(pair_of(match))
            counted = replace(match, certainty="certain", score=1.0) if mark else match
            if mark is not False and self.counts(counted, is_match or bool(mark)):
                yield counted
        if unmet:
            benchmark, item_id, file, row = min(unmet)
            raise UnseenError(
                f"{len(unmet)} of the review's pairs are not in the scan in {result.folder}",
                f"the first: {benchmark} item {item_id}, in {file}, row {row}",
                fix="the review that was saved from this scan's report",
            )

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
