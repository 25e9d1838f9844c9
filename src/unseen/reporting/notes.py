"""The sentences that qualify a report's figures, and the command that makes its scan again."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from rich.filesize import decimal

from unseen.common.messages import counted, some_of
from unseen.items.layout_hints import roles_of
from unseen.reporting.figures import BenchmarkFigures
from unseen.results.gaps import missing_models
from unseen.results.review import Marked
from unseen.results.seen import Seen
from unseen.results.summary import Summary
from unseen.results.tally import KINDS, in_words

NAMED = 3  # places or fields that a note spells out

_FLAGS = {"canaries": "--canary"}


@dataclass(frozen=True)
class Note:
    topic: str
    text: str
    is_warning: bool = False


REDACTED = Note("Redacted", "Items, answers, excerpts and the judge's reasons are left out.")


def scan_notes(summary: Summary, seen: Seen, redact: bool, met: list[Marked]) -> Iterator[Note]:
    """`met` is the marks that apply to this scan."""
    documents, files = counted(summary.documents, "document"), counted(len(summary.shards), "file")
    size, fields = decimal(summary.bytes), some_of(summary.fields_read, NAMED)
    yield Note("Read", f"{documents} in {files}: {size} of text. Fields: {fields}.")
    yield Note("Counted", _definition(seen, summary.settings.threshold))
    if seen.review:
        marks = Counter(each.mark for each in met)
        text = (
            f"{len(met):,} of {counted(len(seen.review), 'mark')} met a pair of this scan: "
            f"{marks['right']:,} right, {marks['variant']:,} variant, {marks['wrong']:,} wrong."
        )
        yield Note("Review", text, not met)
    yield from _gaps(summary, redact)
    for number, canary in enumerate(summary.canaries, 1):
        for first in canary.places[:1]:
            name = f"Canary {number}" if redact else canary.text
            where = f"{counted(canary.documents, 'document')}, first in {first.file}"
            yield Note("Canary", f"{name} is in {where}, row {first.row}.", True)
    if judge := summary.judge:
        text = (
            f"{judge.model} confirmed {counted(judge.confirmed, 'pair')}, rejected "
            f"{judge.rejected:,} and left {judge.undecided:,} undecided."
        )
        yield Note("Judge", text, judge.undecided > 0)
    if test := summary.self_test:
        kinds = "; ".join(
            f"{each.kind} unmeasured"
            if each.recall is None
            else f"{each.kind} {each.recall:.0%} of {each.probes:,} "
            f"(95% interval {each.low:.0%} to {each.high:.0%})"
            for each in test.kinds
        )
        yield Note("Self-test", f"Recall on duplicates planted in this corpus: {kinds}.")
        if test.limit:
            yield Note("Self-test", test.limit, True)


def benchmark_notes(figures: BenchmarkFigures, seen: Seen) -> Iterator[str]:
    if kinds := [f"{count:,} {kind}" for kind, count in figures.seen.by_kind.items() if count]:
        yield f"Items by kind: {', '.join(kinds)}."
    if estimate := figures.estimate:
        yield (
            f"Of {counted(estimate.doubtful, 'item')} with only likely matches, a review read "
            f"{estimate.reviewed:,} at random and found {estimate.right:,} seen. That puts the "
            f"share seen at {estimate}."
        )
    elif (false := figures.false_matches) is None:
        if figures.seen.matches > figures.seen_certain.matches:
            yield "False matches were not estimated."
    elif false.likely:
        likely = counted(false.likely, "likely match", "likely matches")
        whose = "" if seen == Seen() else "the unfiltered scan's "
        yield (
            f"Of {whose}{likely}, expect {false.expected:,.0f} to be false "
            f"(up to {false.high:,.0f})."
        )
    if figures.clusters is not None:
        yield in_words(figures.clusters)
    if figures.seen.variant:
        items = counted(figures.seen.variant, "item")
        yield f"Only a variant, with other givens or another question, was found for {items}."
    if figures.seen.with_answer:
        yield f"The answer was found too for {counted(figures.seen.with_answer, 'item')}."
    if figures.unscannable:
        items = counted(figures.unscannable, "item")
        yield f"Unscannable, so not known to be clean: {items}, too short or generic to identify."
    if figures.copies_only:
        items = counted(figures.copies_only, "item")
        yield f"Only copies were sought in full for {items}, in a language beyond the models."
    if figures.passage_only:
        items = counted(figures.passage_only, "item")
        yield f"Only the passage was found for {items}, not counted."


def method(summary: Summary) -> str:
    models = "".join(f"; {name} {revision}" for name, revision in summary.models.items())
    read = "; ".join(
        f"{each.name} ({each.fingerprint[:19]}), with "
        + ", ".join(f"{field} as {role}" for role, field in roles_of(each.fields).items())
        for each in summary.benchmarks
    )
    return (
        f"Scanned with unseen {summary.unseen_version} at depth {summary.settings.depth}{models}. "
        f"Benchmarks: {read}. "
        "An item that was not found may still be in the corpus, in a form that the scan missed."
    )


def _gaps(summary: Summary, redact: bool) -> Iterator[Note]:
    if sample := summary.sample:
        text = (
            f"Only {summary.documents:,} of {sample.of_documents:,} documents were scanned "
            f"(seed {sample.seed}). The rest may hold more items."
        )
        yield Note("Sample", text, True)
    if summary.skipped_count:
        # A parser's complaint may quote the record.
        first = [s.place if redact else f"{s.place} ({s.reason})" for s in summary.skipped[:NAMED]]
        text = f"{counted(summary.skipped_count, 'place')} could not be read, starting with "
        yield Note("Skipped", f"{text}{'; '.join(first)}.", True)
    else:
        yield Note("Skipped", "Nothing.")
    if roles := summary.settings.options.get("roles"):
        listed = ", ".join(roles) if isinstance(roles, list) else roles
        yield Note("Unchecked", f"Turns of chats whose role is not among: {listed}.", True)
    if summary.fields_not_read:
        names = some_of(summary.fields_not_read, NAMED)
        yield Note("Unchecked", f"Fields with text that were not read: {names}.", True)
    if missing := missing_models(summary):
        yield Note("Unchecked", f"The scan ran without {' and '.join(missing)}.", True)
    if summary.settings.depth == "lexical":
        yield Note("Unchecked", "A lexical scan misses translations and most paraphrases.", True)


def _definition(seen: Seen, threshold: float) -> str:
    least = threshold if seen.min_score is None else seen.min_score
    text = "Certain matches" if seen.certainty == "certain" else "Certain and likely matches"
    if seen.same_only:
        text += " of the same problem"
    if set(seen.kinds) != set(KINDS):
        text += f" of the kinds {', '.join(seen.kinds)}"
    return f"{text}, at a threshold of {least:.3g}."


def flags_of(summary: Summary) -> dict[str, object]:
    used = summary.settings
    options = {
        "against": used.against,
        "depth": used.depth,
        "stage": [f"{name}={path}" for name, paths in used.stages.items() for path in paths],
        "text_field": used.text_fields,
        "doc_id_field": used.doc_id_field,
        **used.options,
    }
    return {_FLAGS.get(n, "--" + n.replace("_", "-")): value for n, value in options.items()}


def command_of(summary: Summary) -> str:
    """Without canaries, since one that is published enters the next crawl."""
    words = ["unseen", "scan", *summary.settings.corpus]
    for flag, value in flags_of(summary).items():
        if isinstance(value, bool):
            words.append(flag if value else flag.replace("--", "--no-"))
        elif value is not None and flag != "--canary":
            for each in value if isinstance(value, list) else [value]:
                words += [flag, str(each)]
    return shlex.join(words)
