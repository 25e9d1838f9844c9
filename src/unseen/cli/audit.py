"""unseen audit"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.exits import GATE_FAILED, UNCHECKED
from unseen.cli.options import valued
from unseen.cli.terminal import counted, print_json, print_lines

if TYPE_CHECKING:
    from unseen.results.audit import AuditResult


def command(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help=options.TABLE)],
    test: Annotated[str, typer.Argument(metavar="TEST", help="It need not have the target.")],
    target: options.Target = None,
    validation: Annotated[str | None, valued("FILE", "A third split.")] = None,
    group: options.Group = None,
    time: options.Time = None,
    as_of: Annotated[
        str | None, valued("COLUMN", "The time of prediction: a column, or one date.")
    ] = None,
    corpus: Annotated[
        list[str] | None, valued("PATH", "A training corpus, to search for the test's texts.")
    ] = None,
    vault: Annotated[str | None, valued("VAULT", "The test's vault, for its ledger.")] = None,
    date_order: options.DateOrderOption = None,
    out: Annotated[
        str, typer.Option(metavar="PATH", help="The report: an .html file, or a folder.")
    ] = "audit.html",
    json: options.Json = False,
) -> None:
    """Find leakage between a training set and a test set."""
    result = unseen.audit(
        train,
        test,
        target,
        validation=validation,
        group=group or (),
        time=time,
        as_of=as_of,
        corpus=[Path(each) for each in corpus] if corpus else None,
        vault=vault,
        date_order=date_order.value if date_order else None,
        out=out,
    )
    if json:
        print_json(result)
    else:
        print_lines(_lines(result))
    if not result.passed:
        raise typer.Exit(GATE_FAILED if result.has_errors else UNCHECKED)


def _lines(result: "AuditResult") -> list[str]:
    lines = []
    for finding in result.findings:
        lines += [f"{finding.severity}: {finding.pattern}", f"  {finding.evidence}"]
        lines += [
            f"    {example}" for example in finding.examples[:3] if finding.severity != "info"
        ]
        lines += [f"  worth: {finding.worth}"] * bool(finding.worth)
        lines += [f"  fix: {finding.fix}", ""]
    lines += [f"not checked: {each.pattern}: {each.reason}" for each in result.not_checked]
    lines += [f"note: {note}" for note in result.notes]
    lines += [f"undecided: {each}" for each in result.unchecked]
    counts = [
        counted(sum(each.severity == severity for each in result.findings), severity)
        for severity in ("error", "warning")
    ]
    return [*lines, f"{', '.join(counts)}. Report: {result.report}"]
