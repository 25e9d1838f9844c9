"""The commands that make something of a benchmark: index and expand."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.options import Fields, passed_on, switch, valued
from unseen.cli.terminal import UNCHECKED, show
from unseen.common.messages import counted
from unseen.items.layout_hints import roles_of

_METHODS = (
    "By rule: numbers, names, entities, clues, edits. By a model: paraphrase, story, translation, "
    "implementation. Repeatable; by default all that can run."
)


def index(
    *,
    benchmarks: options.Benchmarks,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to save the index.")],
    item_fields: Fields,
    forms: options.Forms = None,
    json: options.Json = False,
) -> None:
    """Save the index of some benchmarks, for scans to take as --against."""

    result = unseen.index(benchmarks, out, item_fields=item_fields, forms=forms or ())
    lines = []
    for each in result.benchmarks:
        read = ", ".join(f"{role}={name}" for role, name in roles_of(each.fields).items())
        counts = f"{each.items:,} items, {len(each.unscannable):,} unscannable"
        lines.append(f"{each.name}: {counts} ({read})")
    show(result, json, [*lines, f"Saved to {result.path}"])


def expand(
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
    lines = [f"{name}: {count:,}" for name, count in result.by_method.items()]
    lines += [f"dropped, {why}: {count:,}" for why, count in result.dropped.items()]
    rows, items = counted(result.rows, "duplicate"), counted(result.items, "item")
    show(result, json, [*lines, f"{rows} of {items} in {result.path}"])
    for why, count in result.unanswered.items():
        print(f"warning: {counted(count, 'row')} not made: {why}", file=sys.stderr)
    if result.unanswered:
        raise typer.Exit(UNCHECKED)
