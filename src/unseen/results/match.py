"""One line of matches.jsonl: an item found in a document."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["exact", "translation", "code", "template", "near", "paraphrase"]
Certainty = Literal["certain", "likely"]
# The document holds this problem, or only its set-up, with other givens or another question.
Problem = Literal["same", "variant"]
Part = Literal["question", "passage", "choices", "answer"]


@dataclass(frozen=True)
class Span:
    """A stretch of one field, in code points, end exclusive."""

    field: str
    start: int
    end: int
    part: Part


@dataclass(frozen=True)
class Judgement:
    verdict: Literal["confirmed", "rejected", "undecided"]
    relation: str | None
    confidence: float | None
    reason: str  # the judge's, or why it gave no answer


@dataclass(frozen=True)
class Match:
    """An item found in a document. Lines are in order of shard, row, benchmark and item."""

    benchmark: str
    item_id: str
    file: str
    row: int  # from 0
    doc_id: str | None
    field: str
    start: int  # of the evidence, in code points
    end: int
    spans: tuple[Span, ...]  # every occurrence in the document
    kind: Kind
    certainty: Certainty
    score: float
    signals: dict[str, Any]  # numbers, and the name of the deciding `tier`
    answer_seen: bool | None  # None if the item has no answer
    excerpt: str
    judge: Judgement | None = None
    # If it is left out, as in older scans, the kind decides.
    problem: Problem = None  # type: ignore[assignment]
    source: str | None = None  # the document's value of `--source-field`

    def __post_init__(self) -> None:
        if self.problem is None:
            object.__setattr__(self, "problem", "variant" if self.kind == "template" else "same")


@dataclass(frozen=True)
class Neighbour:
    """One line of nearest.jsonl: one of the windows nearest to an item, a match or not."""

    benchmark: str
    item_id: str
    rank: int  # from 1
    cosine: float
    file: str
    row: int
    doc_id: str | None
    field: str
    start: int
    end: int
    excerpt: str
    judge: Judgement | None = None
    source: str | None = None
