"""The options and the printing that the boundary's commands share."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from unseen.cli.options import valued
from unseen.cli.terminal import console, safe

if TYPE_CHECKING:
    from unseen.boundary.settings import RuleOptions
    from unseen.results.boundary_checks import Share


class Preset(StrEnum):
    default = "default"
    paper = "paper"


class Transformer(StrEnum):
    auto = "auto"
    minilm = "minilm"
    modernbert = "modernbert"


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
    valued("STAGE", "Switch off vocabulary, notation, frequency, classifier or transformer."),
]
Aoa = Annotated[str | None, valued("FILE", "Ratings of age of acquisition, not estimates.")]
ExcludePhrases = Annotated[str | None, valued("FILE", "Drop texts with these phrases, one a line.")]
TransformerOption = Annotated[
    Transformer, typer.Option(help="auto is ModernBERT where there is a GPU, else MiniLM.")
]
TextField = Annotated[list[str] | None, valued("NAME", "The text's field; may be repeated.")]
LabelField = Annotated[str | None, valued("NAME", "The label's field, if not label or grade.")]
Beyond = Annotated[
    list[str] | None,
    valued("LABEL", "A label that is beyond the boundary; may be repeated. Others are within."),
]


def rules(
    grade: int | None,
    boundary: str | None,
    preset: Preset,
    skip: list[str] | None,
    aoa: str | None,
    exclude_phrases: str | None,
    transformer: Transformer,
) -> "RuleOptions":
    return {
        "grade": grade,
        "boundary": boundary,
        "preset": preset.value,
        "skip": skip or (),
        "aoa": aoa,
        "exclude_phrases": exclude_phrases,
        "transformer": transformer.value,
    }


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        console(stderr=True).print("note:", safe(note), soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(safe, row))
    console().print(table)


def with_interval(share: "Share") -> str:
    counts = f"{share.hits:,} of {share.count:,}"
    return (
        f"{share.share:.2%} ({counts}; {share.low:.2%} to {share.high:.2%})" if share.count else "-"
    )
