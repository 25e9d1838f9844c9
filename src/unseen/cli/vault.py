"""unseen vault"""

from typing import Annotated

import typer

import unseen
from unseen.cli.options import TABLE, Json, passed_on, valued
from unseen.cli.terminal import GATE_FAILED, print_errors, show
from unseen.common.messages import counted
from unseen.results.vault import VaultStatus

app = typer.Typer(help="Keep a private holdout honest.", no_args_is_help=True)

_METRICS = "accuracy, macro_f1, auc, mae, rmse; for text, exact_match, token_f1, choice or math."

Folder = Annotated[str, typer.Argument(metavar="VAULT", help="A vault's folder.")]
KeyFile = Annotated[str | None, valued("FILE", "Holds the key; by default, UNSEEN_VAULT_KEY does.")]


@app.command()
def create(
    data: Annotated[str, typer.Argument(metavar="DATA", help=TABLE)],
    id_field: Annotated[str, valued("F", "What predictions will name an item by.")],
    label_field: Annotated[str, valued("F", "What to encrypt.")],
    metric: Annotated[str, valued("M", _METRICS)],
    budget: Annotated[int, valued("N", "Queries that it will ever answer.")],
    out: Annotated[str, valued("VAULT", "A new folder.")],
    drop_field: Annotated[
        list[str] | None, valued("F", "Another field not to publish; repeatable.")
    ] = None,
    keep_field: Annotated[
        list[str] | None, valued("F", "Publish it though it gives labels away; repeatable.")
    ] = None,
    submitter: Annotated[
        list[str] | None, valued("NAME", "One who may ask, with a share of the budget; repeatable.")
    ] = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """Encrypt a test set's labels, and export its questions. A new --key-file gets a random key."""
    vault = unseen.Vault.create(
        **passed_on(locals(), "drop_field", "keep_field", "submitter", "json"),
        drop_fields=drop_field or (),
        keep_fields=keep_field or (),
        submitters=submitter or (),
    )
    print_errors(f"warning: {note}" for note in vault.notes)
    _show(vault.status(), json)


@app.command()
def score(
    vault: Folder,
    predictions: Annotated[
        str,
        typer.Argument(metavar="PREDICTIONS", help="A table of ids and predictions, or eval logs."),
    ],
    who: Annotated[str | None, valued("NAME", "The submitter; by default your login.")] = None,
    tuning: Annotated[str | None, valued("TEXT", "For the ledger: what is being tuned.")] = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """Spend one query on a score."""
    result = unseen.Vault(vault, key_file=key_file).score(predictions, who=who, tuning=tuning)
    if result.unanswered:
        empty = counted(result.unanswered, "prediction is", "predictions are")
        print_errors([f"warning: {empty} null or empty, and counted as wrong"])
    lines = [f"{result.metric}: {_with_interval(result.score, result.interval)}"]
    lines += [f"note: {note}" for note in result.notes]
    if result.repeated:
        lines.append(
            f"These predictions repeat query {result.query}: its answer again costs nothing."
        )
    elif not result.improved:
        lines.append("That is the earlier best: these predictions do not clearly beat it.")
    left = counted(result.budget_left, "query", "queries")
    show(result, json, [*lines, f"{left} left. Ledger head: {result.head}"])


@app.command()
def status(
    vault: Folder,
    card: Annotated[str | None, valued("FILE", "For the card; by default VAULT/card.md.")] = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """Show the budget left and what the looks can have bought, and write a benchmark card."""
    _show(unseen.Vault(vault, key_file=key_file).status(card=card or True), json)


@app.command()
def verify(
    vault: Folder,
    head: Annotated[str | None, valued("HASH", "An earlier head, which must be there.")] = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """Check that the labels, the questions and the ledger are as they were written."""
    result = unseen.Vault(vault, key_file=key_file).verify(head=head)
    whole = f"Whole: {counted(result.entries, 'entry', 'entries')}, up to {result.head}"
    show(result, json, [f"failed: {problem}" for problem in result.problems] or [whole])
    if not result.ok:
        raise typer.Exit(GATE_FAILED)


@app.command()
def retire(
    vault: Folder,
    reason: Annotated[str | None, valued("TEXT", "For the ledger.")] = None,
    reveal: Annotated[str | None, valued("FILE", "A new file for the labels.")] = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """End all scoring, for good."""
    _show(unseen.Vault(vault, key_file=key_file).retire(reason=reason, reveal=reveal), json)


def _with_interval(value: float, interval: tuple[float, float]) -> str:
    return f"{value:g} (95% interval {interval[0]:g} to {interval[1]:g})"


def _show(result: VaultStatus, json: bool) -> None:
    lines = [f"{result.items:,} items. Budget left: {result.budget_left:,} of {result.budget:,}."]
    if result.score is not None and result.interval:
        lines.append(f"Best {result.metric}: {_with_interval(result.score, result.interval)}")
        lines.append(
            f"Optimism from {counted(result.used, 'look')}: up to about {result.optimism:g}"
        )
        lines += [f"A new best must beat it by {result.step:g}."] * bool(result.budget_left)
    for name, own in result.submitters.items():
        best = "" if own.score is None else f", best {own.score:g}"
        lines.append(f"  {name}: {own.used:,} of {own.budget:,} queries{best}")
    refresh = "; ".join(result.refresh)
    lines.append(f"Refresh the set: {refresh}." if refresh else "No refresh is due.")
    lines += [f"Questions: {result.questions}", f"Card: {result.card}"]
    show(result, json, [*lines, f"Canary: {result.canary}", f"Commitment: {result.commitment}"])
