"""The report of a run or a probe, as one file with no script, and its tables for the terminal."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unseen.corpus.storage.staging import write_whole
from unseen.reporting.lab_plots import is_share, to_svg
from unseen.reporting.page import static_page
from unseen.results.folder import REPORT
from unseen.results.lab import (
    RESULTS,
    Filtering,
    Measure,
    Overlap,
    ProbeResult,
    RunResult,
    Score,
    Training,
)
from unseen.results.records import to_document

PLOTS = "plots"


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __bool__(self) -> bool:
        return bool(self.rows)


def _figure(metric: str, value: float, low: float | None, high: float | None, sign: str) -> str:
    def show(number: float) -> str:
        return f"{100 * number:{sign}.1f}" if is_share(metric) else f"{number:{sign}.3f}"

    unit = "%" if is_share(metric) and not sign else ""
    interval = "" if low is None or high is None else f" ({show(low)} to {show(high)})"
    return show(value) + unit + interval


def score_table(scores: Sequence[Score], metric: str = "accuracy") -> Table:
    """An arm to a row, and a test to a column. Scores by grade or group are left to the plots."""
    scores = [score for score in scores if score.metric == metric and ": " not in score.test]
    tests = list(dict.fromkeys(score.test for score in scores))
    rows: dict[str, dict[str, str]] = {}
    for each in scores:
        name = each.arm if each.step is None else f"{each.arm}, step {each.step}"
        name += f" minus {each.baseline}" if each.baseline else ""
        figure = _figure(metric, each.mean, each.low, each.high, "+" if each.baseline else "")
        rows.setdefault(name, {})[each.test] = figure
    cells = [[name, *(row.get(test, "") for test in tests)] for name, row in rows.items()]
    return Table([metric, *tests], cells)


def measure_table(measures: Sequence[Measure]) -> Table:
    rows = [
        [
            m.source,
            m.metric,
            "all" if m.field is None else f"{m.field}: {m.group}" if m.group else m.field,
            f"{m.items:,}",
            _figure(m.metric, m.value, m.low, m.high, "+" if m.metric.startswith("gap") else ""),
        ]
        for m in measures
    ]
    return Table(["file", "metric", "group", "items", "value (95% interval)"], rows)


def overlap_table(overlaps: Sequence[Overlap]) -> Table:
    rows = [
        [
            o.training_data,
            o.test,
            *(f"{n:,}" for n in (o.documents, o.intended, o.same_generator, o.unintended)),
            f"{o.unscannable_items:,}",
        ]
        for o in overlaps
    ]
    header = ["training data", "test", "documents", "intended", "same generator", "unintended"]
    return Table([*header, "unscannable items"], rows)


def training_table(trainings: Sequence[Training]) -> Table:
    rows = [
        [
            t.model,
            f"{t.parameters:,}",
            f"{t.steps:,}",
            "" if t.tokens is None else f"{t.tokens:,}",
            "" if t.passes is None else f"{t.passes:.2f}",
            f"{t.final_loss:.4f}",
        ]
        for t in trainings
    ]
    return Table(["model", "parameters", "steps", "tokens", "passes", "last loss"], rows)


def write_report(result: RunResult | ProbeResult, out: Path) -> None:
    """results.json comes last, so a folder that has it has everything."""
    svgs = [(plot, to_svg(plot).encode()) for plot in result.plots]
    is_run = isinstance(result, RunResult)
    records = ("config" if is_run else "settings", "data", "versions")
    page = static_page(
        "lab",
        "unseen-lab",
        notes=result.notes,
        plots=[(plot.title, base64.b64encode(svg).decode()) for plot, svg in svgs],
        records={name: to_document(getattr(result, name)).decode() for name in records},
        **(_run_page(result) if isinstance(result, RunResult) else _probe_page(result)),
    )
    files = {out / PLOTS / f"{plot.name}.svg": svg for plot, svg in svgs}
    for path, data in (files | {out / REPORT: page, out / RESULTS: to_document(result)}).items():
        write_whole(path, data)


def _run_page(result: RunResult) -> dict[str, Any]:
    """A section is a list of paragraphs and tables. Empty ones are left out."""
    metrics = list(dict.fromkeys(score.metric for score in result.scores))
    examples = [
        [each.test, each.item_id, each.kind, f"{each.file}, row {each.row}", each.excerpt]
        for overlap in result.overlap
        for each in overlap.examples
    ]
    sections = {
        "Scores": [score_table(result.scores, each) for each in metrics],
        "Differences, seed by seed": [score_table(result.differences, m) for m in metrics],
        "What the paper found": [result.paper],
        "Overlap of training data and test items": [
            overlap_table(result.overlap),
            Table(["test", "item", "kind", "unintended match", "text"], examples),
        ],
        "Filter and tokenizer": _filtering(result.filtering) if result.filtering else [],
        "Training": [training_table(result.trainings)],
    }
    seeds = ", ".join(map(str, result.seeds))
    lead = f"Seeds {seeds}. Means with 95% intervals over seeds; a dot on a bar is one seed."
    return {"title": f"Lab: {result.recipe}", "lead": lead, "sections": sections}


def _filtering(done: Filtering) -> list[str | Table]:
    spelled = ", ".join(done.beyond_words_as_tokens) or "none"
    text = (
        f"The filter kept {done.kept:,} of {done.documents:,} documents. The tokenizer has "
        f"{done.tokenizer_tokens:,} tokens, learned from the kept ones without "
        f"{done.beyond_words:,} words that are typical of the dropped ones. "
        f"Of those words, these are a token all the same: {spelled}."
    )
    shares = done.kept_by_grade
    rows = [["kept", *(f"{share:.1%}" for share in shares.values())]] if shares else []
    return [text, Table(["grade", *shares], rows)]


def _probe_page(result: ProbeResult) -> dict[str, Any]:
    title, sections = f"Lab: probe of {result.model}", [measure_table(result.measures)]
    lead = "With 95% intervals over items."
    return {"title": title, "lead": lead, "sections": {"Measures": sections}}
