"""The commands that act on a finished scan: report, diff and clean."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import unseen
from unseen.cli import options
from unseen.cli.options import Seen, passed_on, valued
from unseen.cli.progress import how_to_go_on, watching
from unseen.cli.terminal import UNCHECKED, print_errors, print_json, print_lines, show
from unseen.common.messages import counted

if TYPE_CHECKING:
    from unseen.cleaning.job import CleanResult, Loss


def report(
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
        + (f" By the reviewed sample: {each.estimate}." if each.estimate else "")
        for each in result.benchmarks
    ]
    if result.html:
        shown = f" (shows {result.pairs_shown:,} of {result.pairs:,} pairs)"
        lines.append(f"Report: {result.html}{shown if result.pairs_shown < result.pairs else ''}")
    lines.append(f"Summary for a model card: {result.markdown}")
    print_lines(lines)


def diff(
    *,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier scan's folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later scan's folder.")],
    out: Annotated[
        Path | None, options.valued("FILE", "Where to list every match that differs.")
    ] = None,
    seen: Seen,
    json: options.Json = False,
) -> None:
    """Show what is new, gone or changed between two scans."""
    from unseen.cli.tables import print_diff

    earlier, later = unseen.read_result(old), unseen.read_result(new)
    result = unseen.diff(earlier, later, out, **seen)
    if json:
        print_json(result)
    else:
        print_diff(result, later)
    print_errors(f"warning: {each}" for each in result.unchecked)


def clean(
    *,
    scan: options.Scan,
    out: Annotated[Path | None, valued("DIR2", "A new folder for the cleaned corpus.")] = None,
    mode: Annotated[
        Literal["drop", "cut", "tag"],
        typer.Option(help="Drop the document, cut the item out of it, or only tag it."),
    ] = "drop",
    seen: Seen,
    benchmark_out: Annotated[
        Path | None, valued("PATH", "A folder, or a .jsonl file, for the items not seen.")
    ] = None,
    removed_text: Annotated[
        Path | None, valued("FILE", "Where to keep the text that is removed, with its test items.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and write nothing.")] = False,
    workers: options.Workers = None,
    engine: options.EngineOption = "local",
    ray_address: options.RayAddress = None,
    restart: options.Restart = False,
    progress: options.LogProgress = False,
    json: options.Json = False,
) -> None:
    """Write a scanned corpus again, without the matches."""
    keywords = passed_on(locals(), "seen", "progress", "json") | seen
    advice = how_to_go_on(out, restart) if out and not dry_run else "Nothing was written."
    with watching(progress, advice) as report:
        result = unseen.clean(progress=report, **keywords)
    lines = []
    if result.shards:
        lines.append(_lost(result))
    if len(result.sources) > 1:
        lines += [f"  {each.source}: {_lost(each)}" for each in result.sources]
    if result.dropped:
        lines.append(f"Of those dropped, {result.dropped_certain:,} had a certain match.")
    if result.cut:
        again = f"{result.cut_again:,} lost more, and " * bool(result.cut_again)
        lines.append(f"Those cut were scanned again: {again}none has a match left.")
    if result.out:
        lines += [f"Cleaned corpus: {result.out}", f"List of what was removed: {result.removed}"]
    if result.removed_text:
        lines.append(f"Its text, which holds test items: {result.removed_text}")
    if benchmark_out:
        lines += [f"{name}: {n:,} items not seen" for name, n in result.unseen_items.items()]
    if dry_run:
        lines.append("A dry run: nothing was written.")
    show(result, json, lines)
    from unseen.cleaning.job import warnings_of

    if warnings := warnings_of(result):
        print_errors(f"warning: {each}" for each in warnings)
        raise typer.Exit(UNCHECKED)


def _lost(part: "CleanResult | Loss") -> str:
    counts = {"dropped": part.dropped, "cut": part.cut, "tagged": part.tagged}
    done = ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count)
    return f"{counted(part.documents, 'document')}: {done or 'none has a match'}."
