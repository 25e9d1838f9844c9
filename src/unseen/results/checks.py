"""The parts of summary.json that say how far a scan's figures can be trusted."""

from dataclasses import dataclass
from typing import Literal

OVER_BUDGET = "over the budget"  # why a pair is undecided, if the judge was not asked


@dataclass(frozen=True)
class Sample:
    """The summary's other figures are of the sample alone."""

    share: float
    seed: int
    of_documents: int
    of_bytes: int


@dataclass(frozen=True)
class Place:
    file: str
    row: int
    doc_id: str | None
    field: str


@dataclass(frozen=True)
class Canary:
    text: str
    documents: int
    places: list[Place]  # the first ones


@dataclass(frozen=True)
class NgramRule:
    """What the plain rule finds: any `n` tokens in a row that an item shares with a document."""

    n: int
    items: int
    missed: int  # items that the scan found and the rule did not
    extra: int  # and the other way round
    item_ids: list[str]


@dataclass(frozen=True)
class FalseMatches:
    likely: int  # matches that are not certain
    expected: float  # how many of them are false
    high: float  # and how many at most, roughly
    decoys: int  # the user's own, if any
    decoy_matches: int
    by_score: dict[str, float]  # false pairs expected from each score up, borderline ones too


@dataclass(frozen=True)
class Judging:
    """Counts of pairs, apart from `calls`."""

    url: str
    model: str
    calls: int  # neither cached answers nor retries
    confirmed: int
    rejected: int
    undecided: int
    why_undecided: dict[str, int]


@dataclass(frozen=True)
class Recall:
    status: Literal["measured", "unmeasured"]
    kind: str
    probes: int
    found: int
    recall: float | None
    low: float | None  # Wilson's interval, at 95%
    high: float | None


@dataclass(frozen=True)
class SelfTest:
    documents: int  # that duplicates were planted in
    indexed_probes: int  # left out, since the index holds their text
    kinds: list[Recall]
    limit: str | None = None  # what these duplicates cannot measure
