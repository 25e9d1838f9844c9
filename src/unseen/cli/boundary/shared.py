"""The options and the printing that the boundary's commands share."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from unseen.cli.exits import UNCHECKED
from unseen.cli.options import valued
from unseen.cli.terminal import console, print_json, safe
from unseen.results.boundary import Share

Preset = StrEnum("Preset", "default paper")
Transformer = StrEnum("Transformer", "auto minilm modernbert")

Corpus = Annotated[
    list[str], typer.Argument(metavar="CORPUS...", help="Files, folders, globs or addresses.")
]
Grade = Annotated[int | None, valued("N", "A built-in boundary: 2, 5 or 8. By default 5.")]
Boundary = Annotated[str | None, valued("PATH", "A boundary from `unseen boundary fit`.")]
PresetOption = Annotated[
    Preset,
    typer.Option(help="paper: LittleCurriculum's settings, and the transformer on every survivor."),
]
Skip = Annotated[
    list[str] | None,
    valued(
        "STAGE", "Switch off vocabulary, notation, frequency, audience, classifier or transformer."
    ),
]
Aoa = Annotated[str | None, valued("FILE", "Ratings of age of acquisition, not estimates.")]
ExcludePhrases = Annotated[str | None, valued("FILE", "Drop texts with these phrases, one a line.")]
TransformerOption = Annotated[
    Transformer, typer.Option(help="auto is ModernBERT where there is a GPU, else MiniLM.")
]
TextFields = Annotated[
    list[str] | None, valued("NAME", "The text's field; may be repeated.", "--text-field")
]
LabelField = Annotated[str | None, valued("NAME", "The label's field, if not label or grade.")]
Beyond = Annotated[
    list[str] | None,
    valued("LABEL", "A label that is beyond the boundary; may be repeated. Others are within."),
]


def keywords(context: typer.Context, *own: str) -> dict[str, Any]:
    """A command's parameters are its job's keywords, but for --json and those that are its own."""
    return {name: value for name, value in context.params.items() if name not in ("json", *own)}


def finish(result: Any, json: bool, show: Callable[[Any], None], skipped: bool = False) -> None:
    """Prints the notes and then the result, as JSON or for people; and sets the exit code."""
    for note in [*result.notes, *(f"skipped {s}" for s in vars(result).get("skipped", [])[:5])]:
        console(stderr=True).print("note:", safe(note), soft_wrap=True)
    (print_json if json else show)(result)
    if skipped:
        raise typer.Exit(UNCHECKED)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(safe, row))
    console().print(table)


def with_interval(share: Share) -> str:
    counts = f"{share.hits:,} of {share.count:,}"
    interval = f"{share.low:.2%} to {share.high:.2%}"
    return f"{share.share:.2%} ({counts}; {interval})" if share.count else "-"
