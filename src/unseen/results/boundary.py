"""What the boundary's jobs return. The filter also stores its own, and each `Decision`."""

from dataclasses import dataclass, field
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
    # How far its hardest part is over the models' limit, in log-odds. None if no model judged it.
    score: float | None = field(default=None, kw_only=True)
    tokens: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class Passage:
    """A stretch of one field, in code points, end exclusive."""

    field: str
    start: int
    end: int


@dataclass
class PassageDecision(Decision):
    """With --passages."""

    passages: list[Passage]  # all that is kept of the document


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
class Topic:
    name: str
    subject: str
    tokens: int
    examples: list[Sample]


@dataclass(frozen=True)
class Coverage:
    """What the kept text teaches."""

    subjects: dict[str, int]  # tokens; "other" has those that are of no topic
    topics: list[Topic]
    nearly_absent: list[str]  # topics that the grade teaches


@dataclass(frozen=True)
class Notch:
    """What one threshold on the score would keep."""

    threshold: float
    documents: int
    tokens: int
    leak: float | None  # of the boundary's own held-out texts beyond it, and not of this corpus


@dataclass(frozen=True)
class Input:
    file: str
    place: str  # in kept/
    fingerprint: str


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
    part: str | None = None  # of a job array: the counts are that part's, and nothing is written
    format: str = "unseen-boundary-filter"
    format_version: int = FORMAT
    kept_in_part: int = 0  # of the kept documents, those that --passages cut
    coverage: Coverage | None = None
    tokens: int = 0  # of the whole corpus
    dial: list[Notch] = field(default_factory=list)  # empty where scores alone do not decide
    inputs: list[Input] = field(default_factory=list)


@dataclass(frozen=True)
class DialResult:
    boundary: str
    threshold: float
    documents: int
    kept: int
    kept_tokens: int
    leak: float | None
    kept_folder: str | None  # None if it only counted
    format: str = "unseen-boundary-dial"
    format_version: int = FORMAT


@dataclass(frozen=True)
class Share:
    hits: int
    count: int
    share: float | None  # None of nothing
    low: float  # an exact 95% interval
    high: float


@dataclass(frozen=True)
class Finding:
    stage: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Explanation:
    boundary: str
    kept: bool
    stage: str | None  # as in decisions.jsonl
    reason: str | None
    findings: list[Finding]  # of every stage, as if those before it had passed the text
    notes: list[str]
    format_version: int = FORMAT


@dataclass(frozen=True)
class LabelResult:
    out: str | None  # None after a dry run
    sampled: int
    expected_calls: int  # not counting those answered before
    expected_input_tokens: int
    expected_output_tokens: int
    labelled: int
    disagreed: int
    unanswered: int
    by_grade: dict[str, int]
    skipped_count: int
    notes: list[str]
    format_version: int = FORMAT


def expected_cost(result: LabelResult) -> str:
    return (
        f"{result.sampled:,} texts need {result.expected_calls:,} calls, with about "
        f"{result.expected_input_tokens:,} tokens in and {result.expected_output_tokens:,} out"
    )


@dataclass(frozen=True)
class FitResult:
    out: str
    fitted_within: int
    fitted_beyond: int
    max_leak: float
    leak: Share  # of the held-out texts beyond the boundary, those kept
    leak_bound: float  # the true leak is under this, with 95% confidence
    is_bound_met: bool
    retention: Share  # of the held-out texts within it, those kept
    stages: list[str]  # that the boundary uses
    later_words: list[str]  # the most telling
    notes: list[str]
    format_version: int = FORMAT


@dataclass(frozen=True)
class Retention:
    label: str
    side: str | None  # within or beyond, if the label says
    kept: Share
    dropped_by: dict[str, int]  # stage


@dataclass(frozen=True)
class Gain:
    """What one stage dropped of the texts that reached it, and the shares still kept after it."""

    stage: str
    dropped: int
    dropped_beyond: int
    dropped_within: int
    leak_after: float | None
    retention_after: float | None


@dataclass(frozen=True)
class PhraseHits:
    phrases: int
    documents: Share  # with one of them
    commonest: dict[str, int]  # phrase: the documents in which it is the first


@dataclass(frozen=True)
class Validation:
    boundary: str
    by_label: list[Retention]
    leak: Share
    retention: Share
    gains: list[Gain]
    phrase_hits: PhraseHits
    skipped_count: int
    notes: list[str]
    format_version: int = FORMAT
