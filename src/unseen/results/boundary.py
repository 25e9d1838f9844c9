"""What a boundary's filter stores: a decision for each document, and a summary."""

from dataclasses import dataclass
from typing import Any

FORMAT = 1
KEPT, DECISIONS = "kept", "decisions.jsonl"


@dataclass
class Decision:
    file: str
    row: int
    doc_id: str | None
    kept: bool
    stage: str | None  # that dropped it
    reason: str | None


@dataclass(frozen=True)
class Sample:
    file: str
    row: int
    reason: str | None
    text: str  # its start


@dataclass(frozen=True)
class Step:
    """One stage of the funnel."""

    stage: str
    seen: int
    dropped: int
    examples: list[Sample]


@dataclass(frozen=True)
class FilterResult:
    boundary: str
    out: str
    kept_folder: str
    settings: dict[str, Any]
    shards: int
    documents: int
    kept: int
    dropped: int
    kept_tokens: int  # words, numbers and marks
    funnel: list[Step]
    kept_examples: list[Sample]
    skipped_count: int  # broken rows, and files that could not be read to their end
    skipped: list[str]  # the first of them
    notes: list[str]
    notice: str  # what the boundary was fitted on
    part: str | None = (
        None  # of a job array: then the counts are that part's, and nothing is written
    )
    format: str = "unseen-boundary-filter"
    format_version: int = FORMAT
