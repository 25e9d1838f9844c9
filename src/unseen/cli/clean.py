"""unseen clean"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import unseen
from unseen.cli import options
from unseen.cli.exits import UNCHECKED
from unseen.cli.groups import Seen
from unseen.cli.options import passed_on, valued
from unseen.cli.progress import how_to_go_on, watching
from unseen.cli.terminal import counted, print_errors, print_json, print_lines

if TYPE_CHECKING:
    from unseen.cleaning.job import CleanResult, Loss


def command(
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
    engine: options.EngineOption = options.Engine.local,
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
    if json:
        print_json(result)
    else:
        print_lines(lines)
    from unseen.cleaning.job import warnings_of

    if warnings := warnings_of(result):
        print_errors(f"warning: {each}" for each in warnings)
        raise typer.Exit(UNCHECKED)


def _lost(part: "CleanResult | Loss") -> str:
    counts = {"dropped": part.dropped, "cut": part.cut, "tagged": part.tagged}
    done = ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count)
    return f"{counted(part.documents, 'document')}: {done or 'none has a match'}."
