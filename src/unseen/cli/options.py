"""Flags that several commands share, declared once.

A group is a function whose parameters are flags. A command names one as a parameter's annotation,
as in `Annotated[ItemFields, Flags(item_fields)]`, and gets what the function returns.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

import typer

from unseen.engine.control import Engine
from unseen.items.layout import ItemFields

Keywords = dict[str, Any]


def valued(metavar: str, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def switch(name: str, text: str) -> typer.models.OptionInfo:
    """With no `--no-` twin."""
    return typer.Option(name, help=text)


def passed_on(given: dict[str, Any], *kept: str) -> dict[str, Any]:
    """Of a command's `locals()`, the flags that were given and are its job's keywords too."""
    return {name: value for name, value in given.items() if value is not None and name not in kept}


Scan = Annotated[Path, typer.Argument(metavar="DIR", help="A scan's folder.")]

Benchmarks = Annotated[list[str], typer.Argument(metavar="BENCH", help="Files, folders or globs.")]

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

LogProgress = Annotated[bool, switch("--progress", "Log progress as plain lines, terminal or not.")]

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

Restart = Annotated[bool, switch("--restart", "Drop the work that earlier runs left in --out.")]


TABLE = "CSV, TSV, Parquet, JSON Lines or Excel."

Target = Annotated[str | None, valued("COLUMN", "The label; with no header, its place from 1.")]

Group = Annotated[list[str] | None, valued("COLUMN", "An entity that rows share; repeatable.")]

Time = Annotated[
    list[str] | None, valued("COLUMN", "The time of a row; repeatable, as for a year and a month.")
]

DateOrderOption = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="For dates such as 01/02/2024.")
]


@dataclass(frozen=True)
class Flags:
    function: Callable[..., Any]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with each group's flags in the group's place."""
    flags, groups = list[inspect.Parameter](), {}
    for each in inspect.signature(command).parameters.values():
        mark = getattr(each.annotation, "__metadata__", [None])[0]
        if isinstance(mark, Flags):
            groups[each.name] = mark.function, inspect.signature(mark.function).parameters
        flags += groups[each.name][1].values() if each.name in groups else [each]

    @wraps(command)
    def run(**given: Any) -> None:
        made = {n: make(**{k: given.pop(k) for k in own}) for n, (make, own) in groups.items()}
        command(**given, **made)

    return _signed(run, flags)


def group_of(settings: type) -> Flags:
    """The flags that a dataclass's fields describe. The group gives a dict, by field."""
    names, flags = {}, []
    for each in (each for each in fields(settings) if each.metadata):
        name, kind, default = each.metadata["name"] or each.name, each.type, each.default
        if get_origin(kind) is tuple:
            kind, default = list[str] | None, None
        words = {key: each.metadata[key] for key in ("metavar", "help")}
        option = typer.Option(f"--{name.replace('_', '-')}", show_default=bool(default), **words)
        annotation: Any = Annotated[kind, option]
        names[name] = each.name
        flags.append(inspect.Parameter(name, _BY_NAME, default=default, annotation=annotation))
    return Flags(_signed(lambda **given: {names[k]: v for k, v in given.items()}, flags))


_BY_NAME = inspect.Parameter.KEYWORD_ONLY


def _signed(function: Any, flags: list[inspect.Parameter]) -> Any:
    function.__signature__ = inspect.Signature([each.replace(kind=_BY_NAME) for each in flags])
    function.__annotations__ = {each.name: each.annotation for each in flags}
    return function


def _item_fields(
    question_field: Annotated[str | None, valued("NAME", "The items' question field.")] = None,
    passage_field: Annotated[str | None, valued("NAME", "The items' passage field.")] = None,
    choices_field: Annotated[
        str | None, valued("NAME", "The items' list of choices, or columns: A,B,C,D.")
    ] = None,
    answer_field: Annotated[str | None, valued("NAME", "The items' answer field.")] = None,
    id_field: Annotated[str | None, valued("NAME", "The items' id field.")] = None,
) -> ItemFields:
    return ItemFields(question_field, passage_field, choices_field, answer_field, id_field)


def seen_flags(
    certainty: Annotated[
        str | None,
        valued("LEVEL", "certain counts only certain matches; likely counts all."),
    ] = None,
    kinds: Annotated[list[str] | None, valued("KINDS", "Count only these: exact,near.")] = None,
    same_only: Annotated[bool, switch("--same-only", "Do not count variants.")] = False,
    min_score: Annotated[
        float | None, valued("SCORE", "Count pairs from this score up, borderline ones included.")
    ] = None,
    review: Annotated[Path | None, valued("FILE", "Marks saved from the report.")] = None,
) -> Keywords:
    return locals()


Fields = Annotated[ItemFields, Flags(_item_fields)]

Seen = Annotated[Keywords, Flags(seen_flags)]
