"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class Depth(StrEnum):
    lexical = "lexical"
    semantic = "semantic"
    deep = "deep"


class Engine(StrEnum):
    local = "local"
    ray = "ray"


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


def valued(metavar: str, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def _field(text: str) -> typer.models.OptionInfo:
    return valued("NAME", text)


DepthOption = Annotated[
    Depth,
    typer.Option(
        help="lexical is the sieve alone, and needs no model; semantic is the cascade; "
        "deep also embeds every window, and is far slower."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
LogProgress = Annotated[
    bool, typer.Option("--progress", help="Log progress as plain lines, terminal or not.")
]
QuestionField = Annotated[str | None, _field("The benchmarks' question field.")]
PassageField = Annotated[str | None, _field("The benchmarks' passage field.")]
ChoicesField = Annotated[
    str | None, _field("The benchmarks' list of choices, or columns: A,B,C,D.")
]
AnswerField = Annotated[str | None, _field("The benchmarks' answer field.")]
IdField = Annotated[str | None, _field("The benchmarks' id field.")]
Forms = Annotated[
    list[str] | None, valued("FILE", "Duplicates of the items to look for too, as from expand.")
]
Seed = Annotated[int, valued("N", "For all that is drawn at random; 0 by default.")]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cores to use; by default all.")
]
EngineOption = Annotated[
    Engine, typer.Option(help="local is threads on this machine; ray is processes, on any number.")
]
RayAddress = Annotated[str | None, valued("ADDRESS", "A running Ray cluster: auto, or HOST:PORT.")]
Restart = Annotated[
    bool, typer.Option("--restart", help="Drop the work that earlier runs left in --out.")
]

TABLE = "CSV, TSV, Parquet, JSON Lines or Excel."
Target = Annotated[str | None, valued("COLUMN", "The label.")]
Group = Annotated[list[str] | None, valued("COLUMN", "An entity that rows share; repeatable.")]
Time = Annotated[str | None, valued("COLUMN", "The time of a row.")]
DateOrderOption = Annotated[
    DateOrder | None, typer.Option(help="For dates such as 01/02/2024.", show_default=False)
]
