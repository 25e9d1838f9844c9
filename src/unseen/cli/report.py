"""unseen report"""

from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.groups import Seen
from unseen.cli.options import passed_on, valued
from unseen.cli.terminal import print_json, print_lines


def command(
    *,
    scan: options.Scan,
    out: Annotated[
        Path | None,
        valued("FILE", "The page; DIR/report.html by default. Markdown goes beside it."),
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Leave out items, answers and excerpts.")
    ] = False,
    by: Annotated[
        list[str] | None, valued("FIELD", "Plot only this field of the items; repeatable.")
    ] = None,
    max_pairs: Annotated[int | None, valued("N", "Matches to show; 5000 by default.")] = None,
    after: Annotated[
        Path | None, valued("DIR2", "A scan of the cleaned corpus, to show beside this one.")
    ] = None,
    seen: Seen,
    json: options.Json = False,
) -> None:
    """Write a scan's report: one HTML file, and a summary in Markdown."""
    result = unseen.report(**passed_on(locals(), "seen", "json"), **seen)
    if json:
        print_json(result)
        return
    from unseen.cli.tables import print_study

    print_study(result.nearest)
    lines = [
        f"{each.name}: {each.seen.items:,} of {each.items:,} items seen: {each.seen.same:,} as the "
        f"same problem, {each.seen.variant:,} only as variants; "
        f"{each.seen_certain.items:,} certain."
        + f" By the reviewed sample: {each.estimate}."
        * bool(each.estimate)
        for each in result.benchmarks
    ]
    if result.html:
        shown = f" (shows {result.pairs_shown:,} of {result.pairs:,} pairs)"
        lines.append(f"Report: {result.html}{shown if result.pairs_shown < result.pairs else ''}")
    lines.append(f"Summary for a model card: {result.markdown}")
    print_lines(lines)
