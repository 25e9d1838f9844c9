"""unseen boundary explain"""

import sys
from typing import Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.boundary import shared
from unseen.cli.terminal import print_lines
from unseen.results.boundary import Explanation


def command(
    context: typer.Context,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text, or - for standard input.")],
    grade: shared.Grade = None,
    boundary: shared.Boundary = None,
    preset: shared.PresetOption = shared.Preset.default,
    skip: shared.Skip = None,
    aoa: shared.Aoa = None,
    exclude_phrases: shared.ExcludePhrases = None,
    transformer: shared.TransformerOption = shared.Transformer.auto,
    json: options.Json = False,
) -> None:
    """Show why a text is within the boundary or beyond it."""
    if text == "-":
        from unseen.corpus.storage.encoding import text_of

        text = text_of(sys.stdin.buffer.read())
    shared.finish(unseen.boundary.explain(text, **shared.keywords(context, "text")), json, _print)


def _print(result: Explanation) -> None:
    verdict = "Kept: within" if result.kept else f"Dropped by {result.stage}: not within"
    print_lines([f"{verdict} {result.boundary}."])
    rows = ((f.stage, "passes" if f.passed else "fails", f.detail) for f in result.findings)
    shared.print_table(("Stage", "Verdict", "Why"), rows)
