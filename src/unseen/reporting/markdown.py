"""The summary for a model card."""

import re
from collections.abc import Iterable, Sequence

from unseen.reporting.figures import BenchmarkFigures, Estimate, Row
from unseen.reporting.notes import Note, command_of, method
from unseen.reporting.study import TITLE, Studied, as_table
from unseen.results.summary import SourceSummary, Summary

HEADING = "## Benchmark contamination"
SIGNATURE = "<!-- unseen-report -->"

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# Emphasis, code, links, tables, maths, templates and formulas; what viewers turn into links;
# and what would start a list.
_ACTIVE = re.compile(
    r"[<>&\\`*\[\]|~$#{}=@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+]", re.IGNORECASE
)
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    line = _INVISIBLE.sub(" ", text).strip()
    return _ACTIVE.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line)


def to_markdown(
    summary: Summary,
    benchmarks: Sequence[BenchmarkFigures],
    card: Sequence[Row],
    sources: Sequence[SourceSummary],
    studied: Sequence[Studied],
    remarks: Sequence[Sequence[str]],
    notes: Sequence[Note],
) -> str:
    blocks = [SIGNATURE, HEADING, _card(card, {each.name: each.estimate for each in benchmarks})]
    if len(sources) > 1:
        blocks.append(_sources(sources))
    if stages := [origin.name for origin in benchmarks[0].by_stage]:
        head = ["Seen in stage", *(escaped(name) or "no stage" for name in stages)]
        rows = [
            [escaped(each.name), *(_share(origin.items, each.items) for origin in each.by_stage)]
            for each in benchmarks
        ]
        blocks.append(_table(head, rows))
    if studied:
        head, *rows = ([*map(escaped, cells)] for cells in as_table(studied))
        blocks += [f"{TITLE}:", _table(head, rows)]
    points = [(b.name, " ".join(said)) for b, said in zip(benchmarks, remarks, strict=True) if said]
    points += [(note.topic, note.text) for note in notes]
    blocks.append("\n".join(f"- **{escaped(topic)}**: {escaped(text)}" for topic, text in points))
    # Indented code, which no text in it can close.
    command = f"    {_INVISIBLE.sub(' ', command_of(summary))}"
    blocks += [escaped(method(summary)), "These settings make the scan again:", command]
    return "\n\n".join(blocks) + "\n"


def _card(card: Sequence[Row], estimates: dict[str, Estimate | None]) -> str:
    head = ["Benchmark", "Items", "Checked", "Same problem", "Variant only", "Certain"]
    head += ["Seen before cleaning", "Seen after cleaning", "Unseen items left"]
    rows = [
        [
            f"{'&emsp;' * row.is_subtask}{escaped(row.name)}",
            *(f"{count:,}" for count in (row.items, row.checked)),
            *(
                _share(n, row.items)
                for n in (row.same, row.seen - row.same, row.seen_certain, row.seen)
            ),
            "not scanned" if row.seen_after is None else _share(row.seen_after, row.items),
            f"{row.left:,}",
        ]
        for row in card
    ]
    if any(estimates.values()):
        head.append("Seen before cleaning, by a reviewed sample")
        for cells, row in zip(rows, card, strict=True):
            cells.append("" if row.is_subtask else str(estimates[row.name] or ""))
    return _table(head, rows)


def _sources(sources: Sequence[SourceSummary]) -> str:
    held = [name for name in sources[0].items if any(row.items[name] for row in sources)]
    head = ["Source", "Documents", "With a match", *(f"Items of {escaped(n)}" for n in held)]
    rows = [
        [
            *(escaped(row.name), f"{row.documents:,}", _share(row.matched, row.documents or 1)),
            *(f"{row.items[name]:,}" for name in held),
        ]
        for row in sources
    ]
    return _table(head, rows)


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *rows))


def _share(count: int, total: int) -> str:
    share = count / total
    if 0 < share < 0.001:
        return f"{count:,} (&lt;0.1%)"
    return f"{count:,} ({'&gt;99.9%' if 0.999 < share < 1 else f'{share:.1%}'})"
