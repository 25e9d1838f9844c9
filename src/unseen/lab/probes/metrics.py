"""Runs the probes on one file, and sums them up and plots them, overall and for each group."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np
from transformers import set_seed

from unseen.items.item import Item
from unseen.items.variant_rules import statement
from unseen.lab.examples import is_stub
from unseen.lab.inputs import BITS_PER_BYTE
from unseen.lab.intervals import Interval, over_items, pass_at, rank_correlation
from unseen.lab.probes.groups import groups_of, number
from unseen.lab.probes.scoring_methods import check, mark, method_for, prompts_for
from unseen.lab.probes.settings import ProbeSettings, Source
from unseen.lab.probes.tested_model import TestedModel
from unseen.lab.variants import Variant
from unseen.rescoring.estimates import estimate
from unseen.results.lab import Measure, Plot, Point, Series

CORRELATION = "rank correlation of bits per byte"
# Items whose samples are drawn together. More fill the batches better, and hold more replies.
_ITEMS_A_DRAW = 32
_CODE = re.compile(r"^[ \t]+return\b|[;{}]\s*$", re.MULTILINE)

# A field with more groups is left to the table.
_MAX_BARS = 60


@dataclass(frozen=True)
class Column:
    """A metric's value for each item that has one, by the item's index."""

    metric: str
    values: dict[int, float]
    weights: dict[int, float] = field(default_factory=dict)  # bytes, for bits per byte

    def over(self, members: Sequence[int]) -> Interval:
        values = [self.values[n] for n in members]
        if self.metric.startswith(("accuracy", "pass@")):
            found = estimate(np.array(values, float))
            return fmean(values), found.low, found.high
        return over_items(values, [self.weights[n] for n in members] if self.weights else None)


def probe_source(
    tested: TestedModel, source: Source, settings: ProbeSettings
) -> tuple[list[Column], list[dict[str, Any]]]:
    """The metrics, and a row of details for each item."""
    items = source.items
    if source.is_texts:
        bits = tested.bits([item.question for item in items])
        sizes = [len(item.question.encode()) for item in items]
        rows = [
            {"id": i.id, "bits": b, "bytes": n} for i, b, n in zip(items, bits, sizes, strict=True)
        ]
        return [Column(BITS_PER_BYTE, dict(enumerate(bits)), dict(enumerate(sizes)))], rows
    marks = mark(tested, items, settings.scoring)
    rows = [dict(vars(each)) for each in marks]
    right = Column("accuracy", {n: each.right for n, each in enumerate(marks)})
    by_length = {n: m.right_by_length for n, m in enumerate(marks) if m.right_by_length is not None}
    columns = [right, Column("accuracy, by length", dict(by_length))]
    if settings.pass_at:
        counts = _right_samples(tested, items, settings)
        for row, count in zip(rows, counts, strict=True):
            row |= {"samples": settings.samples, "right_samples": count}
        for k in settings.pass_at:
            chances = (pass_at(k, settings.samples, count) for count in counts)
            columns.append(Column(f"pass@{k}", dict(enumerate(chances))))
    if source.variants:
        columns += _gaps(tested, source, settings, right)
    return [column for column in columns if column.values], rows


def _right_samples(
    tested: TestedModel, items: Sequence[Item], settings: ProbeSettings
) -> list[int]:
    set_seed(settings.seed)
    scoring, each, counts = settings.scoring, settings.samples, []
    if any(method_for(item, scoring) == "likelihood" for item in items):
        scoring = replace(scoring, choices="letters")  # to write a choice, it must see them
    for start in range(0, len(items), _ITEMS_A_DRAW):
        repeated = [item for item in items[start : start + _ITEMS_A_DRAW] for _ in range(each)]
        prompts = prompts_for(tested, repeated, scoring)
        replies = tested.replies(prompts, scoring.max_new_tokens, settings.temperature)
        right = check(repeated, replies, scoring)
        counts += [sum(right[n : n + each]) for n in range(0, len(right), each)]
    return counts


def _gaps(
    tested: TestedModel, source: Source, settings: ProbeSettings, right: Column
) -> Iterator[Column]:
    """Each item against the mean of its variants, signed so that a plus favours the item."""
    places = {item.id: n for n, item in enumerate(source.items)}
    variants = source.variants
    pairs = [_texts(source.items[places[each.item.id]], each) for each in variants]
    bits = _bits_per_byte(tested, list(dict.fromkeys(text for pair in pairs for text in pair)))
    # A variant of a programming task has no tests of its own.
    known = [
        n
        for n, each in enumerate(variants)
        if each.item.answer is not None and not source.items[places[each.item.id]].tests
    ]
    marked = mark(tested, [variants[n].item for n in known], settings.scoring)
    marks = dict(zip(known, marked, strict=True))
    gaps: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for n, each in enumerate(variants):
        place = places[each.item.id]
        if n in marks:
            gaps[f"gap in accuracy, {each.kind}"][place].append(
                right.values[place] - marks[n].right
            )
        original, varied = pairs[n]
        gaps[f"gap in {BITS_PER_BYTE}, {each.kind}"][place].append(bits[varied] - bits[original])
    for metric, by_item in sorted(gaps.items()):
        yield Column(metric, {place: fmean(own) for place, own in by_item.items()})


def _texts(item: Item, variant: Variant) -> tuple[str, str]:
    """A variant that holds a program is compared with the item and its program."""
    original, varied = statement(item), statement(variant.item)
    if variant.kind == "code" and item.answer and _CODE.search(varied):
        original += ("" if is_stub(item) else "\n") + item.answer
    return original, varied


def _bits_per_byte(tested: TestedModel, texts: Sequence[str]) -> dict[str, float]:
    bits = zip(texts, tested.bits(texts), strict=True)
    return {text: total / max(len(text.encode()), 1) for text, total in bits}


def summarise(source: Source, column: Column, by: Sequence[str]) -> Iterator[Measure]:
    def measure(name: str | None, group: str | None, members: Sequence[int]) -> Iterator[Measure]:
        if own := [n for n in members if n in column.values]:
            yield Measure(source.name, column.metric, name, group, len(own), *column.over(own))

    yield from measure(None, None, range(len(source.items)))
    for name in by:
        if not any(name in item.metadata for item in source.items):
            continue
        for group in groups_of(source.items, name):
            yield from measure(name, group.name, group.members)
        numbers = {n: number(item.metadata.get(name)) for n, item in enumerate(source.items)}
        known = [n for n in column.weights if numbers[n] is not None]
        rates = [column.values[n] / column.weights[n] for n in known]
        if found := rank_correlation([numbers[n] or 0 for n in known], rates):
            yield Measure(source.name, CORRELATION, name, None, len(known), *found)


def plots_of(source: Source, measures: Sequence[Measure], first: int) -> list[Plot]:
    """Their files are numbered from `first`, since users' names make no safe file names."""
    panels: dict[tuple[str, str, str], list[Point]] = defaultdict(list)
    fields = {m.field for m in measures if m.field}
    centres = {(f, g.name): g.centre for f in fields for g in groups_of(source.items, f)}
    for m in measures:
        family, _, kind = m.metric.partition(", ")
        x: str | float | None
        if m.field is None and m.metric.startswith("pass@"):
            panel, x = ("pass@k", "pass@k", "k"), int(m.metric[5:])
        elif m.field is None and family.startswith("gap"):
            panel, x = ("items against variants", family, ""), kind
        elif m.field and m.group and not kind and not m.metric.startswith("pass@"):
            is_ranged = any(c is not None for (f, _), c in centres.items() if f == m.field)
            panel = (f"{m.metric} by {m.field}", m.metric, m.field if is_ranged else "")
            x = centres[m.field, m.group] if is_ranged else m.group
        else:
            continue
        if x is not None:
            panels[panel].append(Point(x, m.value, m.low, m.high))
    shown = [(panel, points) for panel, points in panels.items() if len(points) <= _MAX_BARS]
    return [
        Plot(
            f"plot-{n}",
            f"{source.name}: {title}",
            "lines" if x_label else "bars",
            x_label,
            metric,
            [Series(source.name, points)],
        )
        for n, ((title, metric, x_label), points) in enumerate(shown, first)
    ]
