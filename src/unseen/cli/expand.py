"""unseen expand"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.exits import UNCHECKED
from unseen.cli.groups import Fields
from unseen.cli.options import passed_on, switch, valued
from unseen.cli.terminal import counted, print_json, safe

_METHODS = (
    "By rule: numbers, names, entities, clues, edits. By a model: paraphrase, story, translation, "
    "implementation. Repeatable; by default all that can run."
)


def command(
    *,
    benchmarks: options.Benchmarks,
    out: Annotated[Path, valued("FILE", "Where to write the duplicates, as JSON Lines.")],
    method: Annotated[list[str] | None, valued("NAME", _METHODS)] = None,
    copies: Annotated[int, valued("N", "Of each item by each method; 1 by default.")] = 1,
    seed: options.Seed = 0,
    endpoint: Annotated[
        str | None, valued("URL", "An OpenAI-compatible server.", "--endpoint", "--judge")
    ] = None,
    model: Annotated[str | None, valued("NAME", "Its model.", "--model", "--judge-model")] = None,
    language: Annotated[list[str] | None, valued("NAME", "To translate into; repeatable.")] = None,
    run_tests: Annotated[
        bool, switch("--run-tests", "Keep only programs that pass. Runs them with no sandbox.")
    ] = False,
    item_fields: Fields,
    json: options.Json = False,
) -> None:
    """Write semantic duplicates of a benchmark's items."""
    keywords = passed_on(locals(), "method", "language", "json")
    result = unseen.expand(methods=method or (), languages=language or (), **keywords)
    if json:
        print_json(result)
    else:
        for name, count in result.by_method.items():
            print(f"{name}: {count:,}")
        for why, count in result.dropped.items():
            print(f"dropped, {why}: {count:,}")
        rows, items = counted(result.rows, "duplicate"), counted(result.items, "item")
        print(safe(f"{rows} of {items} in {result.path}"))
    for why, count in result.unanswered.items():
        print(f"warning: {counted(count, 'row')} not made: {why}", file=sys.stderr)
    if result.unanswered:
        raise typer.Exit(UNCHECKED)
