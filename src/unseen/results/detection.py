"""What `unseen lab detect` returns and stores, and how `rescore` reads it back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import orjson

from unseen.common.messages import UnseenError, check_version, reading
from unseen.corpus.storage.staging import starts_with
from unseen.items.item import Benchmark, Item
from unseen.results.folder import read_lines
from unseen.results.lab import RESULTS
from unseen.results.records import from_json

FORMAT, FORMAT_VERSION = "unseen-lab-detect", 1
ITEMS, BENCHMARK = "items.jsonl", "benchmark.jsonl"

Test = Literal["codec", "exchangeability", "reworded", "min-k++"]
Part = Literal["questions", "answers", "items"]
Finding = Literal["alarm", "unsure", "quiet", "not run"]
Conclusion = Literal["evidence of exposure", "no evidence", "cannot tell"]


@dataclass(frozen=True)
class Figure:
    count: int  # of items, or for exchangeability of pairs
    value: float  # the higher, the more like exposure
    low: float  # of a 95% interval
    high: float
    p_value: float | None = None


@dataclass(frozen=True)
class Tally:
    """How many of the lab's models of one kind set off an alarm."""

    trained_on: str
    is_exposed: bool  # if so, a model without an alarm is a miss; if not, one with it is false
    alarms: int
    models: int


@dataclass(frozen=True)
class Outcome:
    test: Test
    part: Part  # of the items, that it is run on
    finding: Finding
    figure: Figure | None
    reference: Figure | None  # the same, of the reference model
    reason: str  # why it did not run, or why its figure does not count
    lab: list[Tally]


@dataclass(frozen=True)
class DetectResult:
    format: str
    format_version: int
    conclusion: Conclusion
    reason: str
    model: str
    reference: str | None
    benchmark: str
    items: int
    tests: list[Outcome]
    lab: list[Tally]  # of the conclusion
    uses_context: bool  # whether the model learns from it, as CoDeC assumes
    wordings: dict[str, str]  # by model, the likeliest, which the tests used
    notes: list[str]
    settings: dict[str, Any]
    data: dict[str, str]
    versions: dict[str, str]


@dataclass(frozen=True)
class ItemScore:
    format_version: int
    benchmark: str
    item_id: str
    score: float | None  # its rank, from 0 to 1; the higher, the more like an item that was seen
    evidence: Literal["weak"]
    figures: dict[str, float]


def is_detection(folder: Path) -> bool:
    return starts_with(folder / RESULTS, FORMAT)


def read_detection(folder: Path) -> tuple[DetectResult, Benchmark, list[ItemScore]]:
    try:
        with reading(folder / RESULTS):
            stored = orjson.loads((folder / RESULTS).read_bytes())
        check_version(folder / RESULTS, stored["format_version"], FORMAT_VERSION)
        result = from_json(DetectResult, stored)
    except (ValueError, KeyError, TypeError) as error:
        raise UnseenError(f"cannot read {folder / RESULTS}: {error}") from None
    benchmark = Benchmark(result.benchmark, tuple(read_lines(folder / BENCHMARK, Item)))
    if len(benchmark.items) < result.items:
        raise UnseenError(f"{folder / BENCHMARK} is cut short", fix="unseen lab detect again")
    return result, benchmark, list(read_lines(folder / ITEMS, ItemScore))
