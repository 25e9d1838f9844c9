"""unseen merge"""

from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.gate import Baseline, FailAbove, Gate
from unseen.cli.groups import Seen
from unseen.cli.progress import watching
from unseen.cli.scan import conclude


def command(
    *,
    parts: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The --out folders of the parts.")
    ],
    out: Annotated[
        Path | None, options.valued("DIR", "Where to keep the result; by default the one DIR.")
    ] = None,
    fail_above: FailAbove = None,
    baseline: Baseline = None,
    seen: Seen,
    progress: options.LogProgress = False,
    json: options.Json = False,
) -> None:
    """Join the parts of `scan --shard I/N` into one result."""
    gate = Gate(fail_above, baseline, out or parts[0], **seen)
    with watching(progress, "The parts are unchanged: run the same command again.") as report:
        result = unseen.merge(parts, out, progress=report)
    conclude(result, result.folder, gate, json)
