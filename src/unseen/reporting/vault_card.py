"""A vault's benchmark card, in Markdown."""

from pathlib import Path

from unseen.reporting.markdown import escaped
from unseen.results.vault import VaultStatus

_SIGNATURE = "<!-- unseen-card -->"
_MAX_ROWS = 20


def is_card(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE.encode()


def _counts(title: str, counts: dict[str, int]) -> str:
    rows = [f"| {escaped(name)} | {count:,} |" for name, count in list(counts.items())[:_MAX_ROWS]]
    return "\n".join([f"| {title} | Queries |", "|---|---:|", *rows, "", ""]) if rows else ""


def _submitters(status: VaultStatus) -> str:
    rows = [
        f"| {escaped(name)} | {own.used:,} of {own.budget:,} | "
        f"{'' if own.score is None else own.score} |"
        for name, own in status.submitters.items()
    ]
    note = "Each has a ladder of their own. The figures above count all their looks together."
    return "\n".join(["| Submitter | Queries | Best |", "|---|---:|---:|", *rows, "", note, "", ""])


def to_card(status: VaultStatus) -> str:
    best = "Nothing has been scored yet."
    if status.interval:
        best = (
            f"The best {status.metric} is {status.score:g}, with a 95% interval of "
            f"{status.interval[0]:g} to {status.interval[1]:g} for the sampling of items. Beyond "
            f"that, {status.used:,} looks can have bought up to about {status.optimism:g}."
        )
    refresh = (
        f"Refresh the set: {'; '.join(status.refresh)}." if status.refresh else "No refresh is due."
    )
    askers = _submitters(status) if status.submitters else _counts("Asked by", status.askers)
    return f"""{_SIGNATURE}
# Benchmark card: {escaped(Path(status.folder).absolute().name)}

A private holdout of {status.items:,} items, scored by {escaped(status.metric)},
sealed on {escaped(status.created[:10])}.
{status.used:,} of {status.budget:,} queries are spent. {refresh}

## Uncertainty

{best}

{_counts("Being tuned", status.tuned)}{askers}## Contamination controls

- The labels are encrypted. A query gets one rounded score, if it clearly beats the best so far.
- Each question carries a canary, which `unseen scan --canary` finds in a corpus. It is left off
  this card, so that a copy of the card is never taken for a copy of the questions.
- The questions and labels are fixed by the commitment `{status.commitment}`.
- Every query is in a hash-chained ledger, whose head is `{status.head}`.

## Limits

- Whoever holds the key can read the labels, and score without a record.
- The questions are public to those who submit. They can be labelled, or reach a training set.
- The interval takes the items for an independent sample, and their labels for right.
- A model that does not beat the best by a step gets no score of its own.
- Names and purposes in the ledger are as the askers gave them.
"""
