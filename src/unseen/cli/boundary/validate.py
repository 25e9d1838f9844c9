"""unseen boundary validate"""

from typing import TYPE_CHECKING, Annotated

import typer

import unseen.boundary
from unseen.cli import options
from unseen.cli.boundary import shared
from unseen.cli.exits import SKIPPED_INPUT
from unseen.cli.options import valued
from unseen.cli.terminal import print_json, print_lines

if TYPE_CHECKING:
    from unseen.results.boundary_checks import Validation


def command(
    labelled: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LABELLED]...", help="Texts with grades or labels."),
    ] = None,
    kept: Annotated[
        list[str] | None, valued("DIR", "A kept corpus, to search for later-grade phrases.")
    ] = None,
    phrases: Annotated[str | None, valued("FILE", "Your own phrases to search for.")] = None,
    grade: shared.Grade = None,
    boundary: shared.Boundary = None,
    preset: shared.PresetOption = shared.Preset.default,
    skip: shared.Skip = None,
    aoa: shared.Aoa = None,
    exclude_phrases: shared.ExcludePhrases = None,
    transformer: shared.TransformerOption = shared.Transformer.auto,
    text_field: shared.TextField = None,
    label_field: shared.LabelField = None,
    beyond: shared.Beyond = None,
    json: options.Json = False,
) -> None:
    """Measure a boundary: retention by grade, the gain from each stage, and later phrases kept."""
    result = unseen.boundary.validate(
        labelled or (),
        kept=kept or (),
        phrases=phrases,
        text_fields=text_field or (),
        label_field=label_field,
        beyond=beyond or (),
        **shared.rules(grade, boundary, preset, skip, aoa, exclude_phrases, transformer),
    )
    shared.print_notes(result.notes)
    if json:
        print_json(result)
    else:
        _print(result)
    if result.skipped_count:
        raise typer.Exit(SKIPPED_INPUT)


def _print(result: "Validation") -> None:
    if result.by_label:
        rows = ((r.label, r.side or "", shared.with_interval(r.kept)) for r in result.by_label)
        shared.print_table(("Label", "Side", "Kept, with a 95% interval"), rows)
        shared.print_table(
            ("Stage", "Dropped", "Of them beyond", "Within", "Leak after", "Retention after"),
            (
                [g.stage, *(f"{n:,}" for n in (g.dropped, g.dropped_beyond, g.dropped_within))]
                + ["-" if s is None else f"{s:.2%}" for s in (g.leak_after, g.retention_after)]
                for g in result.gains
            ),
        )
    hits = result.phrase_hits
    lines = [
        f"Kept documents with one of {hits.phrases:,} phrases: "
        + shared.with_interval(hits.documents),
        *(f"  {count:,}  {phrase}" for phrase, count in hits.commonest.items()),
    ]
    print_lines(lines)
