"""unseen boundary dial"""

from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.options import valued
from unseen.cli.terminal import counted, print_json, print_lines


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of a filter.")],
    threshold: Annotated[float, valued("X", "The highest score to keep. The filter's is 0.")],
    out: Annotated[Path | None, valued("DIR", "Write the kept corpus; else only count.")] = None,
    json: options.Json = False,
) -> None:
    """Trade leak against yield, from the scores that a filter stored."""
    result = unseen.boundary.dial(folder, threshold, out)
    if json:
        print_json(result)
        return
    lines = [
        f"A threshold of {threshold:g} keeps {result.kept:,} of "
        f"{counted(result.documents, 'document')}, with {counted(result.kept_tokens, 'token')}."
    ]
    if result.leak is not None:
        lines.append(f"It keeps about {result.leak:.1%} of held-out texts beyond the boundary.")
    print_lines([*lines, *[f"Kept corpus: {result.kept_folder}"] * bool(out)])
