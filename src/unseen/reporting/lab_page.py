"""The report of a run or a probe: one file, with no script."""

import base64
from pathlib import Path
from typing import Any

from unseen.corpus.storage.staging import write_whole
from unseen.reporting import lab_tables as tables
from unseen.reporting.lab_plots import to_svg
from unseen.reporting.lab_tables import Table
from unseen.reporting.page import static_page
from unseen.results.lab import RESULTS, Filtering, ProbeResult, RunResult
from unseen.results.records import to_document
from unseen.results.writing import REPORT

PLOTS = "plots"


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
        "Scores": [tables.score_table(result.scores, each) for each in metrics],
        "Differences, seed by seed": [tables.score_table(result.differences, m) for m in metrics],
        "What the paper found": [result.paper],
        "Overlap of training data and test items": [
            tables.overlap_table(result.overlap),
            Table(["test", "item", "kind", "unintended match", "text"], examples),
        ],
        "Filter and tokenizer": _filtering(result.filtering) if result.filtering else [],
        "Training": [tables.training_table(result.trainings)],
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
    title, sections = f"Lab: probe of {result.model}", [tables.measure_table(result.measures)]
    lead = "With 95% intervals over items."
    return {"title": title, "lead": lead, "sections": {"Measures": sections}}
