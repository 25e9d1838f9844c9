"""The commands for the splits of a table: audit and split."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.options import passed_on, valued
from unseen.cli.terminal import GATE_FAILED, UNCHECKED, show
from unseen.common.messages import counted
from unseen.results.audit import AuditResult

if TYPE_CHECKING:
    from unseen.guard.splitting import SplitResult


def audit(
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
    keywords = passed_on(locals(), "corpus", "json")
    result = unseen.audit(corpus=[Path(each) for each in corpus] if corpus else None, **keywords)
    show(result, json, _findings(result))
    if not result.passed:
        raise typer.Exit(GATE_FAILED if result.has_errors else UNCHECKED)


def _findings(result: AuditResult) -> Iterator[str]:
    for finding in result.findings:
        yield from (f"{finding.severity}: {finding.pattern}", f"  {finding.evidence}")
        if finding.severity != "info":
            yield from (f"    {example}" for example in finding.examples[:3])
        if finding.worth:
            yield f"  worth: {finding.worth}"
        yield from (f"  fix: {finding.fix}", "")
    yield from (f"not checked: {each.pattern}: {each.reason}" for each in result.not_checked)
    yield from _remarks(result)
    counts = Counter(each.severity for each in result.findings)
    found = f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}"
    yield f"{found}. Report: {result.report}"


def _remarks(result: "AuditResult | SplitResult") -> Iterator[str]:
    yield from (f"note: {note}" for note in result.notes)
    yield from (f"undecided: {each}" for each in result.unchecked)


def split(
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
    keywords = passed_on(locals(), "shares", "no_detect", "json")
    try:
        numbers = [float(each) for each in shares.split(",")]
    except ValueError:
        raise typer.BadParameter("four numbers, as in 70,10,10,10", param_hint="--shares") from None
    result = unseen.split(shares=numbers, detect=not no_detect, **keywords)
    show(result, json, _parts(result))
    if result.unchecked:
        raise typer.Exit(UNCHECKED)


def _parts(result: "SplitResult") -> Iterator[str]:
    for part, name in result.files.items():
        yield f"{result.folder}/{name}: {counted(result.rows[part], 'row')}"
    if result.clusters:
        by = ", ".join([*result.groups, "copies"])
        yield f"{counted(result.clusters, 'cluster')} kept together, by {by}."
    if result.time:
        yield f"Time runs forward in {result.time}."
    yield from _remarks(result)
