"""summary.json: what a scan read, what it did not, what it found, and how far to trust that."""

from dataclasses import dataclass, field
from typing import Literal

from unseen.corpus.records.chunk import Skipped

OVER_BUDGET = "over the budget"  # why a pair is undecided, if the judge was not asked

FORMAT = "unseen-scan"
FORMAT_VERSION = 1  # goes up when a field changes meaning or goes, not when one is added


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


@dataclass(frozen=True)
class UsedSettings:
    corpus: list[str]
    against: list[str]
    depth: str
    threshold: float
    workers: int
    text_fields: list[str]
    doc_id_field: str | None
    options: dict[str, object] = field(default_factory=dict)  # the others that were given
    stages: dict[str, list[str]] = field(default_factory=dict)  # the paths of each


@dataclass(frozen=True)
class ShardSummary:
    file: str  # as in matches.jsonl
    path: str  # absolute
    root: str  # the folder it was found under
    format: str | None
    bytes: int  # as stored
    fingerprint: str  # SHA-256
    documents: int
    skipped: int
    stage: str | None = None
    source: str = ""  # of its documents, unless `--source-field` names another


@dataclass(frozen=True)
class SourceSummary:
    name: str
    documents: int
    matched: int  # documents with a match
    share: float  # of its documents
    items: dict[str, int]  # that it holds, by benchmark
    sources: int = 1  # more, in a last row that stands for all the others


@dataclass(frozen=True)
class Unscannable:
    item_id: str
    reason: str


@dataclass(frozen=True)
class PassageOnly:
    """An item that was not seen, though its passage was."""

    item_id: str
    documents: int


@dataclass(frozen=True)
class Found:
    """Items, each counted once, under the first kind that any of its matches has."""

    items: int
    share: float  # of all the benchmark's items
    by_kind: dict[str, int]
    with_answer: int
    matches: int
    same: int = 0  # items with a match of the same problem
    variant: int = 0  # the other items: they have only variants


@dataclass(frozen=True)
class BenchmarkSummary:
    name: str
    path: str
    fingerprint: str
    fields: dict[str, str]  # the field that gave each part of an item
    items: int
    seen: Found
    seen_certain: Found
    unscannable: list[Unscannable]
    passage_only: list[PassageOnly]
    false_matches: FalseMatches | None = None
    ngram: NgramRule | None = None
    copies_only: list[str] = field(default_factory=list)  # items in a language beyond the models
    # If it was scanned against itself: its files in the corpus, and its duplicates by id.
    own_files: list[str] = field(default_factory=list)
    clusters: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Timing:
    """Of the last run alone; for a merge, summed over it and the parts."""

    setup_seconds: float
    streaming_seconds: float
    setup_cpu_seconds: float
    streaming_cpu_seconds: float


@dataclass(frozen=True)
class Summary:
    format: str
    format_version: int
    unseen_version: str
    settings: UsedSettings
    models: dict[str, str]  # the revision of each that this depth may use
    documents: int
    empty_documents: int
    bytes: int  # of text, in UTF-8
    fields_read: dict[str, int]  # values, by field
    fields_not_read: dict[str, int]  # values like prose in the other fields
    matches: int
    borderline: int
    skipped_count: int
    skipped: list[Skipped]  # the first ones; skipped.jsonl has all
    ignored_files: list[str]  # READMEs, checksums and the like
    benchmarks: list[BenchmarkSummary]
    shards: list[ShardSummary]
    timing: Timing
    unchecked_bytes: int = 0  # a stored scan may have gone on without the multilingual model
    sample: Sample | None = None
    canaries: list[Canary] = field(default_factory=list)
    judge: Judging | None = None
    self_test: SelfTest | None = None
    unread_bytes: int = 0  # roughly: of prose in fields that were not read, and of what was skipped
    unparsed: list[str] = field(default_factory=list)  # the first records that were read as text
    sketch: list[int] = field(default_factory=list)  # hashes of a few documents, for `--after`
    sources: list[SourceSummary] = field(default_factory=list)
