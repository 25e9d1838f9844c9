"""unseen diff"""

from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.groups import Seen
from unseen.cli.terminal import print_errors, print_json


def command(
    *,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier scan's folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later scan's folder.")],
    out: Annotated[
        Path | None, options.valued("FILE", "Where to list every match that differs.")
    ] = None,
    seen: Seen,
    json: options.Json = False,
) -> None:
    """Show what is new, gone or changed between two scans."""
    from unseen.cli.tables import print_diff

    earlier, later = unseen.read_result(old), unseen.read_result(new)
    result = unseen.diff(earlier, later, out, **seen)
    if json:
        print_json(result)
    else:
        print_diff(result, later)
    print_errors(f"warning: {each}" for each in result.unchecked)
