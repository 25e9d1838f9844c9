"""What `rescore` finds. Scores are fractions, and intervals are 95%."""

from dataclasses import dataclass
from typing import Literal

FORMAT, FORMAT_VERSION = "unseen-rescore", 1


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` items. With none, the rest is null."""

    n: int
    score: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Gap:
    """The score on seen items less that on the others."""

    difference: float
    low: float
    high: float
    p_value: float  # two-sided
    test: str


@dataclass(frozen=True)
class Split:
    seen: Estimate
    unseen: Estimate
    gap: Gap | None  # null if either group is empty


@dataclass(frozen=True)
class ModelScore:
    model: str
    benchmark: str
    metric: str
    all: Estimate
    seen: Estimate
    unseen: Estimate
    gap: Gap | None
    by_kind: dict[str, Estimate]  # an item counts once, under its strongest kind
    certain: Split  # if only certain matches count
    missing: int  # the benchmark's items with no score
    unscannable: int  # items among the unseen that the scan could not check
    same: Split  # the items seen as the same problem, against the unseen: variants are in neither
    variant: Estimate  # the items of which only variants were seen


@dataclass(frozen=True)
class JoinedLog:
    file: str
    format: str
    model: str
    task: str
    metric: str
    other_metrics: list[str]
    samples: int  # epochs and repeated rows count once
    joined_by_text: int
    joined_by_id: int
    unjoined: int
    unscored: int  # samples with no value for the metric, which are not among `samples`


@dataclass(frozen=True)
class Swap:
    """`ahead` leads on all items and trails on the unseen ones."""

    ahead: str
    behind: str
    p_value: float  # of their difference on the unseen items


@dataclass(frozen=True)
class Order:
    """Models from best to worst, on the `n` items that all of them answered."""

    benchmark: str
    n: int
    all: list[str]
    unseen: list[str]
    changed: bool
    swaps: list[Swap]


@dataclass(frozen=True)
class RescoreResult:
    format: str
    format_version: int
    results: list[ModelScore]
    orders: list[Order]
    unjoined: int
    logs: list[JoinedLog]
    warnings: list[str]
    note: str
    evidence: Literal["scan", "weak"] = "scan"  # weak if `lab detect` guessed what was seen
