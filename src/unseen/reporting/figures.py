"""A report's numbers. They hold no question, answer or excerpt."""

from dataclasses import dataclass

from unseen.results.summary import FalseMatches, Found

# Each from 0 to 1. Judged pairs are few, so their bins are wider.
SCORE_BINS, COSINE_BINS = 50, 20
STEPS = 100  # of the threshold


@dataclass(frozen=True)
class Origin:
    """What was found in one file, folder or stage."""

    name: str
    documents: int
    matches: int
    certain_matches: int
    items: int
    certain_items: int


@dataclass(frozen=True)
class Group:
    """The items that have one value of a field."""

    value: str
    items: int
    seen: int
    seen_certain: int


@dataclass(frozen=True)
class Row:
    """A line of the card: a benchmark, or one of its subtasks."""

    name: str
    is_subtask: bool
    items: int
    checked: int
    same: int
    seen: int
    seen_certain: int
    left: int  # checked and not seen, which is what `clean --benchmark-out` writes
    seen_after: int | None  # in a scan of the cleaned corpus


@dataclass(frozen=True)
class Breakdown:
    field: str
    groups: list[Group]  # the most seen
    more: int  # groups left out


@dataclass(frozen=True)
class Origins:
    shown: list[Origin]  # those with the most matches
    more: int


@dataclass(frozen=True)
class Scores:
    """Pairs in each bin."""

    certain: list[int]
    likely: list[int]
    not_counted: list[int]


@dataclass(frozen=True)
class Judged:
    """Pairs that the judge or a review decided, in each bin of cosine."""

    pairs: list[int]
    duplicates: list[int]
    without_cosine: int


@dataclass(frozen=True)
class Estimate:
    """The share of items seen, as a review of a random sample corrects it; the interval is 95%."""

    share: float
    low: float
    high: float
    doubtful: int  # items with only likely matches
    reviewed: int  # of those, at random
    right: int

    def __str__(self) -> str:
        return f"{self.share:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class BenchmarkFigures:
    name: str
    items: int
    seen: Found
    seen_certain: Found
    false_matches: FalseMatches | None  # of the scan as it ran, whatever counts here
    unscannable: int
    copies_only: int
    passage_only: int
    by_stage: list[Origin]
    by_folder: Origins
    by_file: Origins
    by_field: list[Breakdown]
    scores: Scores
    judged: Judged
    seen_from: list[int]  # items seen at a --min-score of 0, 0.01, ..., 1
    certain_from: list[int]
    estimate: Estimate | None
    clusters: list[list[str]] | None  # of duplicates by id, if it was scanned against itself
