"""What `unseen lab run` and `unseen lab probe` return, and store as results.json."""

from dataclasses import dataclass
from typing import Any, Literal

RUN_FORMAT, PROBE_FORMAT, FORMAT_VERSION = "unseen-lab-run", "unseen-lab-probe", 1
RESULTS = "results.json"


@dataclass(frozen=True)
class Point:
    x: str | float
    mean: float
    low: float | None  # of a 95% interval, where there is one
    high: float | None
    values: tuple[float, ...] = ()  # by seed


@dataclass(frozen=True)
class Series:
    name: str
    points: list[Point]


@dataclass(frozen=True)
class Plot:
    name: str  # of its file, in plots/
    title: str
    kind: Literal["bars", "lines"]
    x_label: str
    metric: str
    series: list[Series]
    marker: float | None = None  # an x at which something changes


@dataclass(frozen=True)
class Score:
    arm: str
    test: str
    metric: str
    items: int
    values: tuple[float, ...]  # by seed
    mean: float
    low: float | None  # Student's 95% interval over seeds; None with one seed
    high: float | None
    step: int | None = None
    baseline: str | None = None  # if set, the values are this arm's minus that arm's, seed by seed


@dataclass(frozen=True)
class Training:
    model: str  # its folder, under the run's
    seed: int
    parameters: int
    steps: int
    tokens: int | None  # of pretraining
    passes: float | None  # over its corpus or examples
    final_loss: float
    losses: list[float]  # means of equal stretches of steps
    rewards: list[float]  # likewise, of GRPO
    resumed_from: int  # a step, or 0
    processes: int
    tokens_per_second: float | None = None  # padding included; not counted in GRPO


@dataclass(frozen=True)
class OverlapExample:
    test: str
    item_id: str
    kind: str
    file: str
    row: int
    excerpt: str


@dataclass(frozen=True)
class Overlap:
    """Matches of one set of test items in one set of training data."""

    training_data: str
    test: str
    documents: int
    intended: int  # matches with the item that the document was made from
    same_generator: int  # look-alikes that a generated task has by construction
    unintended: int
    unintended_items: int
    unscannable_items: int
    examples: list[OverlapExample]  # the first of the unintended ones


@dataclass(frozen=True)
class Filtering:
    documents: int
    kept: int
    kept_by_grade: dict[str, float]  # shares, of a generated corpus
    tokenizer_tokens: int
    beyond_words: int  # words typical of the dropped documents; the tokenizer saw none
    beyond_words_as_tokens: list[str]  # those that other words' pieces spell anyway


@dataclass(frozen=True)
class RunResult:
    format: str
    format_version: int
    recipe: str
    config: dict[str, Any]
    seeds: tuple[int, ...]
    data: dict[str, str]  # an input's key, or a file that the run made -> its hash
    versions: dict[str, str]
    scores: list[Score]
    differences: list[Score]
    paper: str  # what the paper found
    overlap: list[Overlap]
    filtering: Filtering | None
    trainings: list[Training]
    plots: list[Plot]
    notes: list[str]
    skipped: int  # rows of the corpus that could not be read
    seconds: float  # since the last start
    cpu_seconds: float


@dataclass(frozen=True)
class Plan:
    """What `--dry-run` gives."""

    recipe: str
    seeds: tuple[int, ...]
    parameters: dict[str, int]  # of each model, as built on the meta device
    pretraining_tokens: int  # for each model from scratch


@dataclass(frozen=True)
class Measure:
    source: str  # the file's name
    metric: str
    field: str | None  # None for all the items together
    group: str | None
    items: int
    value: float
    low: float | None  # a 95% interval over items
    high: float | None


@dataclass(frozen=True)
class ProbeResult:
    format: str
    format_version: int
    model: str
    settings: dict[str, Any]
    data: dict[str, str]
    versions: dict[str, str]
    measures: list[Measure]
    plots: list[Plot]
    notes: list[str]
