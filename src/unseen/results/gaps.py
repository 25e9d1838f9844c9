"""What a scan left unchecked. The gate, the terminal and the Python functions say the same."""

from collections.abc import Iterable, Iterator

from unseen.common.messages import UnseenError, counted, some_of
from unseen.corpus.fields.choosing import UNPARSED, names_token_ids
from unseen.items.layout_hints import layout_note
from unseen.results.summary import OVER_BUDGET, Summary

_PLACES_NAMED = 5


def failures(summary: Summary) -> Iterator[str]:
    """What the scan was asked to check, and could not."""
    if summary.skipped_count:
        places = (f"\n  {each.place}: {each.reason}" for each in summary.skipped[:_PLACES_NAMED])
        count = counted(summary.skipped_count, "place")
        yield f"some input was skipped, in {count}{''.join(places)}"
    reasons = summary.judge.why_undecided if summary.judge else {}
    if failed := [(why, count) for why, count in reasons.items() if why != OVER_BUDGET]:
        said = (f"\n  {count:,}: {why}" for why, count in failed[:_PLACES_NAMED])
        pairs = counted(sum(count for _, count in failed), "pair")
        yield f"the judge left {pairs} undecided{''.join(said)}"


def undecoded(fields_not_read: Iterable[str]) -> Iterator[str]:
    if ids := [path for path in fields_not_read if names_token_ids(path.split(".")[-1])]:
        yield f"the token ids in {some_of(ids)}, which need --tokenizer"


def left_out(summary: Summary) -> Iterator[str]:
    """What its settings kept it from checking, beyond a choice of fields or turns."""
    if sample := summary.sample:
        yield f"{counted(sample.of_documents - summary.documents, 'document')} outside the sample"
    if summary.fields_not_read and summary.unread_bytes > summary.bytes:
        yield f"most of the text, in fields that were not read: {some_of(summary.fields_not_read)}"
    yield from undecoded(summary.fields_not_read)
    if summary.judge and (unasked := summary.judge.why_undecided.get(OVER_BUDGET)):
        yield f"{counted(unasked, 'pair')} over the judge's budget"
    own = {file for each in summary.benchmarks for file in each.own_files}
    if own and len(own) < len(summary.shards):  # they may have been among training data by mistake
        yield f"the items' own rows in {some_of(sorted(own))}, which is in the corpus too"


def unchecked(summary: Summary) -> Iterator[str]:
    """Both of those, in a line each."""
    yield from (each.partition("\n")[0] for each in failures(summary))
    yield from (f"not checked: {each}" for each in left_out(summary))


def notes(summary: Summary) -> Iterator[str]:
    """How the input was read, where that may not be what the user meant."""
    if guesses := [*filter(None, (layout_note(b.path, b.fields) for b in summary.benchmarks))]:
        more = [f"--dry-run shows {len(guesses) - 1} more such guesses."] * (len(guesses) > 1)
        yield "\n".join([*guesses[0], *more])
    if own := [each.name for each in summary.benchmarks if each.own_files]:
        yield f"the corpus includes {some_of(own)} itself, so no item is matched with its own row"
    if unread := summary.fields_not_read:
        names = sorted(unread, key=lambda name: -unread[name])
        yield f"fields with text that were not read: {some_of(names, 8)} (see --text-field)"
    if summary.unparsed:
        count = summary.fields_read.get(UNPARSED, len(summary.unparsed))
        places = (f"\n  {place}" for place in summary.unparsed[:_PLACES_NAMED])
        yield f"searched as plain text: {counted(count, 'broken record')}{''.join(places)}"


def remarks(summary: Summary) -> Iterator[str]:
    """All of it, for a caller who sees no terminal and no exit code."""
    yield from failures(summary)
    yield from notes(summary)
    for each in summary.benchmarks:
        if 2 * len(each.unscannable) > each.items:
            yield f"most items of {each.name} are too short or generic to be checked"
        if 2 * len(each.copies_only) > each.items:
            yield f"only copies were sought in full for most of {each.name}, given its language"


def missing_models(summary: Summary) -> list[str]:
    """A stored scan may have gone on without a model that it could not download."""
    names = [name for name, revision in summary.models.items() if revision == "unavailable"]
    return names + ["the multilingual model"] * bool(summary.unchecked_bytes)


def check_had_its_models(summary: Summary, place: object) -> None:
    if missing := missing_models(summary):
        cause = f"the scan in {place} ran without {' and '.join(missing)}, and so missed matches"
        raise UnseenError(cause, fix="scan again")
