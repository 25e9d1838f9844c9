"""unseen lab init"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from unseen import lab
from unseen.cli import options
from unseen.cli.options import valued
from unseen.cli.terminal import print_json, safe

_PRESETS = (
    "small, the default, runs on a laptop. twins also has 10M, 100M, 0.6B, 1.3B and 5B; intervene "
    "and inject have 0.6B; contaminate has puzzles and lora; dose has lora."
)


def command(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="twins, intervene, inject, contaminate or dose.")
    ],
    out: Annotated[Path, valued("FILE", "Where to write the config, as TOML.")],
    preset: Annotated[str, valued("NAME", _PRESETS)] = "small",
    json: options.Json = False,
) -> None:
    """Write a commented config file for an experiment."""
    result = lab.init(recipe, out, preset=preset)
    if json:
        print_json(result)
    else:
        print(
            safe(f"Wrote {result.path}. Next: unseen lab run {shlex.quote(result.path)} --out DIR")
        )
