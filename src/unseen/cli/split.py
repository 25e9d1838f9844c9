"""unseen split"""

from typing import TYPE_CHECKING, Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.exits import UNCHECKED
from unseen.cli.options import valued
from unseen.cli.terminal import counted, print_json, print_lines

if TYPE_CHECKING:
    from unseen.guard.splitting import SplitResult


def command(
    data: Annotated[str, typer.Argument(metavar="DATA", help=options.TABLE)],
    out: Annotated[str, valued("DIR", "A new folder for the parts.")],
    target: options.Target = None,
    group: options.Group = None,
    time: options.Time = None,
    shares: Annotated[
        str, typer.Option(metavar="A,B,C,D", help="Of train, validation, test and holdout.")
    ] = "70,10,10,10",
    seed: options.Seed = 0,
    no_detect: Annotated[
        bool, typer.Option("--no-detect", help="Use no group or time that is not named.")
    ] = False,
    date_order: options.DateOrderOption = None,
    json: options.Json = False,
) -> None:
    """Split a table so that groups and copies stay together, and time runs forward."""
    try:
        numbers = [float(each) for each in shares.split(",")]
    except ValueError:
        raise typer.BadParameter("four numbers, as in 70,10,10,10", param_hint="--shares") from None
    result = unseen.split(
        data,
        out,
        target=target,
        group=group or (),
        time=time,
        shares=numbers,
        seed=seed,
        detect=not no_detect,
        date_order=date_order.value if date_order else None,
    )
    if json:
        print_json(result)
    else:
        print_lines(_lines(result, out))
    if result.unchecked:
        raise typer.Exit(UNCHECKED)


def _lines(result: "SplitResult", out: str) -> list[str]:
    lines = [
        f"{out}/{name}: {counted(result.rows[part], 'row')}" for part, name in result.files.items()
    ]
    if result.clusters:
        by = ", ".join([*result.groups, "copies"])
        lines.append(f"{counted(result.clusters, 'cluster')} kept together, by {by}.")
    lines += [f"Time runs forward in {result.time}."] * bool(result.time)
    lines += [f"note: {note}" for note in result.notes]
    return lines + [f"undecided: {each}" for each in result.unchecked]
