"""The result of `lab detect` as a page, and as rows for the terminal."""

from collections.abc import Iterator, Sequence

from unseen.reporting.lab_page import Table
from unseen.reporting.page import static_page
from unseen.results.detection import DetectResult, Figure, Outcome, Tally
from unseen.results.records import to_document

NAMES = {
    "codec": "CoDeC",
    "exchangeability": "Exchangeability",
    "reworded": "Original against reworded",
    "min-k++": "Min-K%++",
}
_MEANINGS = (
    "CoDeC is the share of items that become less likely when another item is put before them. "
    "Context helps a model that never saw the items, and disturbs one that has them by heart.",
    "Exchangeability is how much likelier two neighbouring items are in their published order than "
    "swapped, in nats. It notices only a model that read the file in order.",
    "Original against reworded is how much lower the model's loss is on an item than on its "
    "paraphrase, on average.",
    "Min-K%++ is the share of items that seem known by heart, since even their least expected "
    "tokens are about as likely as the model's own choices. Easy items seem so too.",
)
_LAB = (
    "The lab tuned a model of 135M parameters on known data, and ran these tests on it. A miss is "
    "an exposed model with no alarm, and a false alarm is an alarm for a model that saw no item. "
    "Larger models, and items seen once in pretraining, may well be missed more often."
)


def figure_text(figure: Figure | None) -> str:
    if figure is None:
        return ""
    if figure.p_value is not None:
        return f"{figure.value:+.2f} (p = {figure.p_value:.2g})"
    return f"{figure.value:.0%} ({100 * figure.low:.0f} to {100 * figure.high:.0f})"


def _errors(tallies: Sequence[Tally]) -> list[str]:
    exposed, others = ([t for t in tallies if t.is_exposed == side] for side in (True, False))
    counts = (
        (sum(t.models - t.alarms for t in exposed), sum(t.models for t in exposed)),
        (sum(t.alarms for t in others), sum(t.models for t in others)),
    )
    return [f"{wrong} of {models}" for wrong, models in counts]


def name_of(outcome: Outcome) -> str:
    return NAMES[outcome.test] + ("" if outcome.part == "items" else f", {outcome.part}")


def outcome_table(result: DetectResult) -> Table:
    compared = ["reference"] if result.reference else []
    rows = [
        [
            name_of(each),
            each.finding,
            f"{each.figure.count:,}" if each.figure else "",
            figure_text(each.figure),
            *(figure_text(each.reference) for _ in compared),
            *_errors(each.lab),
        ]
        for each in result.tests
    ]
    header = ["test", "finding", "n", "figure (95%)", *compared, "lab: missed", "false alarms"]
    return Table(header, rows)


def reasons(result: DetectResult) -> Iterator[str]:
    return (f"{name_of(each)}: {each.reason}" for each in result.tests if each.reason)


def detection_page(result: DetectResult) -> bytes:
    tallies = {"Conclusion": result.lab} | {name_of(each): each.lab for each in result.tests}
    kinds = [each.trained_on for each in result.lab]
    counts = {
        name: {t.trained_on: f"{t.alarms} of {t.models}" for t in own}
        for name, own in tallies.items()
    }
    rows = [[name, *(own.get(kind, "") for kind in kinds)] for name, own in counts.items()]
    compared = f", beside {result.reference}" if result.reference else ""
    records = ("wordings", "settings", "data", "versions")
    return static_page(
        "lab",
        "unseen-lab",
        title=result.conclusion.capitalize(),
        lead=f"{result.model} on {result.items:,} items of {result.benchmark}{compared}.",
        notes=[result.reason, *result.notes],
        plots=[],
        records={name: to_document(getattr(result, name)).decode() for name in records},
        sections={
            "Tests": [outcome_table(result), *reasons(result)],
            "What the figures mean": _MEANINGS,
            "Alarms in the lab, by what a model was trained on": [_LAB, Table(["", *kinds], rows)],
            "Items": [
                "items.jsonl ranks the items by how much they look seen. That is weak evidence: "
                "an easy item ranks high too, and some items rank high for any model."
            ],
        },
    )
