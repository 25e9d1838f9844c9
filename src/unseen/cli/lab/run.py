"""unseen lab run"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from unseen import lab
from unseen.cli import options
from unseen.cli.exits import INTERRUPTED, UNCHECKED
from unseen.cli.lab.printing import Lines, print_table
from unseen.cli.options import switch, valued
from unseen.cli.terminal import print_json, safe
from unseen.errors import UnseenError


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A config, as from init.")],
    out: Annotated[Path | None, valued("DIR", "For the models, results and report.")] = None,
    restart: Annotated[bool, switch("--restart", "Delete the run in DIR first.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Check the config; count parameters.")] = False,
    json: options.Json = False,
) -> None:
    """Run an experiment, or go on with one that was stopped."""
    from unseen.reporting.lab_tables import overlap_table, score_table

    if dry_run:
        _show_plan(file, json)
        return
    if out is None:
        raise UnseenError("no folder to run in", fix="--out DIR")
    try:
        result = lab.run(file, out, restart=restart, progress=Lines())
    except KeyboardInterrupt:
        print("Interrupted. The same command, without --restart, goes on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    if os.environ.get("RANK", "0") != "0":  # under torchrun, the first process speaks for all
        return
    if json:
        print_json(result)
    else:
        print_table(overlap_table(result.overlap))
        print_table(score_table(result.scores))
        print_table(score_table(result.differences))
        print(safe(f"In brackets, 95% intervals over seeds. Report: {out / 'report.html'}"))
    if result.skipped:
        raise typer.Exit(UNCHECKED)


def _show_plan(file: Path, json: bool) -> None:
    from unseen.lab.job import plan

    found = plan(file)
    if json:
        print_json(found)
        return
    for name, count in found.parameters.items():
        print(safe(f"{name}: {count:,} parameters"))
    if found.pretraining_tokens:
        print(f"{found.pretraining_tokens:,} tokens of pretraining for each model")
