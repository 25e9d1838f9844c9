"""unseen lab detect"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from unseen import lab
from unseen.cli import options
from unseen.cli.exits import INTERRUPTED
from unseen.cli.groups import Fields
from unseen.cli.lab.printing import bar_or_lines, print_table
from unseen.cli.options import passed_on, switch, valued
from unseen.cli.terminal import print_errors, print_json, print_lines

_MODEL = "A Hugging Face name or folder, or a server such as http://localhost:8000/v1."


def command(
    *,
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL)],
    benchmark: Annotated[str, valued("BENCH", "A file, a folder or a well-known name.")],
    out: Annotated[Path, valued("DIR", "For the report, the results and each item's score.")],
    reference: Annotated[str | None, valued("MODEL", "One known not to have seen it.")] = None,
    variants: Annotated[Path | None, valued("FILE", "Paraphrases, as from expand.")] = None,
    tokenizer: Annotated[str | None, valued("NAME", "Has a server's chat template.")] = None,
    limit: Annotated[int | None, valued("N", "A random sample of the items.")] = None,
    seed: options.Seed = 0,
    batch_size: Annotated[int, valued("N", "Rows or requests at once; 16 by default.")] = 16,
    device: Annotated[str | None, valued("NAME", "cpu, cuda:1...; by default the best.")] = None,
    threads: Annotated[int | None, valued("N", "On the CPU; by default all cores.")] = None,
    restart: Annotated[bool, switch("--restart", "Score everything again.")] = False,
    item_fields: Fields,
    json: options.Json = False,
) -> None:
    """Look for evidence that a model has seen a benchmark, without its corpus."""
    given = passed_on(locals(), "json")
    try:
        with bar_or_lines() as progress:
            result = lab.detect(**given, progress=progress)
    except KeyboardInterrupt:
        print("Interrupted. The same command, without --restart, goes on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    print_errors(f"note: {note}" for note in result.notes)
    if json:
        print_json(result)
        return
    from unseen.reporting.detection import outcome_table, reasons

    print_table(outcome_table(result))
    verdict = f"{result.conclusion.capitalize()}. {result.reason}"
    print_lines([*reasons(result), verdict, f"Report: {out / 'report.html'}"])
