"""Turn a tool's hits on known cases into figures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from perf import benchmarks, data
from perf.rows import Case, Row
from perf.tool import Hit
from unseen.results import intervals

Hits = Mapping[Case, list[Hit]]
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Share:
    count: int
    of: int
    low: float
    high: float

    def __str__(self) -> str:
        if not self.of:
            return "-"
        interval = f"{100 * self.low:.1f}-{100 * self.high:.1f}"
        return f"{self.count / self.of:.1%} ({interval}; {self.count}/{self.of})"


@dataclass(frozen=True)
class Count:
    count: int
    megabytes: float

    def __str__(self) -> str:
        return f"{self.count} in {self.megabytes:.1f} MB"


def wilson(count: int, of: int) -> Share:
    """A share with its 95% interval, which holds even at 0 and at 100%."""
    return Share(count, of, *intervals.wilson(count, of))


def on_planted_text(hit: Hit, case: Case) -> bool:
    """A tool that gives no offsets is taken at its word."""
    return not hit.spans or any(start < case.end and case.start < end for start, end in hit.spans)


def is_right(hit: Hit, case: Case) -> bool:
    """The planted item, or an identical one: MMLU repeats itself, and decon keeps one of each."""
    if case.item_id is None or not on_planted_text(hit, case):
        return False
    if hit.item_id is None:
        return True
    return benchmarks.item(hit.item_id).prompt == benchmarks.item(case.item_id).prompt


def is_same(hit: Hit) -> bool:
    """A tool that knows no variants calls every match the same problem."""
    return hit.problem != "variant"


def right_hits(case: Case, hits: Hits) -> list[Hit]:
    return [hit for hit in hits[case] if is_right(hit, case)]


def _is_of(hit: Hit, *names: str | None) -> bool:
    return hit.item_id is None or benchmarks.item(hit.item_id).benchmark in names


def false_hits(row: Row, case: Case, hits: Hits) -> list[Hit]:
    """A planted text does not answer for matches in its host."""
    match row.figure:
        case "count":
            return hits[case]
        case "control":
            return [hit for hit in hits[case] if _is_of(hit, row.benchmark)]
        case "share":
            return [hit for hit in hits[case] if on_planted_text(hit, case)]
        case "sibling":
            return list(filter(is_same, right_hits(case, hits)))
        case "others":
            return [h for h in hits[case] if on_planted_text(h, case) and not is_right(h, case)]
    return []


def figures(row: Row, cases: list[Case], hits: Hits, expected: float | None) -> dict[str, Any]:
    """The row's lines of the table. `expected` is the tool's own estimate of false matches."""
    false = [false_hits(row, case, hits) for case in cases]
    right = [right_hits(case, hits) for case in cases]
    pairs = [hit for each in false for hit in each]
    count = Count(len(pairs), data.size_in_megabytes(case.document for case in cases))

    def share(flags: Iterable[object]) -> Share:
        return wilson(sum(map(bool, flags)), len(cases))

    lines: dict[str, Any]
    match row.figure:
        case "same":
            same = share(any(map(is_same, each)) for each in right)
            lines = {"found": share(right), "as the same": same}
        case "others":
            lines = {
                "found": share(right),
                "other items called the same": sum(map(is_same, pairs)),
                "others matched at all": len(pairs),
            }
        case "sibling":
            lines = {"called the same": share(false), "matched at all": share(right)}
        case "share":
            lines = {"": share(false)}
        case "count":
            first = sum(_is_of(hit, *benchmarks.NAMES) for hit in pairs)
            lines = {"": count, "of the first four benchmarks": first}
        case "control":
            lines = _control(row, pairs, expected) | {"matches": count}
        case _:
            lines = {"": share(right)}
    return {f"{row.title}: {name}" if name else row.title: each for name, each in lines.items()}


def _control(row: Row, pairs: list[Hit], expected: float | None) -> dict[str, Any]:
    items = benchmarks.items(row.against).values()
    total = sum(item.benchmark == row.benchmark for item in items)

    def marked(chosen: Iterable[Hit]) -> Share | None:
        ids = {hit.item_id for hit in chosen}
        return None if None in ids else wilson(len(ids), total)

    likely = sum(hit.certainty == "likely" for hit in pairs)
    return {
        "items marked": marked(pairs),
        "items called the same": marked(filter(is_same, pairs)),
        "likely matches": None if expected is None else likely,
        "expected to be false": expected,
    }


def called_same(cases: Iterable[Case], hits: Hits) -> Share:
    """Of the cases that were found, by a tool that tells variants apart."""
    found = ([hit for hit in right_hits(case, hits) if hit.problem] for case in cases)
    verdicts = [any(map(is_same, each)) for each in found if each]
    return wilson(sum(verdicts), len(verdicts))


def right_kinds(cases: Iterable[Case], hits: Hits) -> Share:
    verdicts = [
        hit.kind == case.kind
        for case in cases
        for hit in hits[case]
        if hit.kind and is_right(hit, case)
    ]
    return wilson(sum(verdicts), len(verdicts))


def calibration_error(cases: Iterable[Case], *hit_sets: Hits) -> float | None:
    """The mean gap between score and share of right pairs, over bins of equal width."""
    gaps, pairs = [0.0] * CALIBRATION_BINS, 0
    for case in cases:
        for hit in (hit for hits in hit_sets for hit in hits[case]):
            if hit.score is not None:
                at = min(int(hit.score * CALIBRATION_BINS), CALIBRATION_BINS - 1)
                gaps[at] += hit.score - is_right(hit, case)
                pairs += 1
    return sum(map(abs, gaps)) / pairs if pairs else None
