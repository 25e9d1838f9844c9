"""The card's figure after cleaning, from a second scan. It must be as thorough as the first, and
of the same corpus, or any scan that finds nothing would vouch for the cleaning."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from unseen.common.messages import UnseenError
from unseen.items.layout_hints import roles_of
from unseen.results import gaps, sketch
from unseen.results.folder import ScanResult
from unseen.results.review import Review
from unseen.results.seen import Seen
from unseen.results.summary import Summary
from unseen.results.tally import Tally

_DEPTHS = ("lexical", "semantic", "deep")
# A sample of the documents may differ this many times more than cleaning explains, by chance.
_SLACK = 4


def seen_after(before: ScanResult, after: ScanResult, seen: Seen) -> Tally:
    """The items that a scan of the cleaned corpus saw."""
    gaps.check_had_its_models(after.summary, after.folder)
    if causes := [
        *_weaker(before.summary, after.summary),
        *_other_corpus(before, after.summary, seen),
    ]:
        cause = f"the scan in {after.folder} cannot show what cleaning left"
        raise UnseenError(cause, *causes, fix="scan the cleaned corpus with the first scan's flags")
    # A mark by place names a document of the first scan.
    return Tally(replace(seen, review=Review(seen.review.by_key)).matches(after))


def _weaker(before: Summary, after: Summary) -> Iterator[str]:
    scanned = {(each.name, each.fingerprint): each.fields for each in after.benchmarks}
    for each in before.benchmarks:
        fields = scanned.get((each.name, each.fingerprint), {})
        if not roles_of(each.fields).items() <= fields.items():
            yield f"it was not against the same {each.name}"
    first, second = before.settings, after.settings
    if _DEPTHS.index(second.depth) < _DEPTHS.index(first.depth):
        yield f"its depth is {second.depth}, not {first.depth}"
    if second.threshold > first.threshold:
        yield f"its threshold is {second.threshold:.3g}, not {first.threshold:.3g}"
    if second.text_fields and not set(first.text_fields or [""]) <= set(second.text_fields):
        yield "--text-field left out text that the first scan read"
    for name in ("sample", "roles", "ignore"):
        if second.options.get(name) not in (None, 1, first.options.get(name)):
            yield f"--{name} left out text that the first scan read"
    for name in ("forms", "judge", "judge_all", "tokenizer"):
        if first.options.get(name) and not second.options.get(name):
            yield f"it had no --{name.replace('_', '-')}"
    if len({each.models.get("tokenizer") for each in (before, after)} - {None}) > 1:
        yield "its tokenizer is another"
    if after.skipped_count > before.skipped_count:
        yield f"it skipped input, first {after.skipped[0].place}"


def _other_corpus(result: ScanResult, after: Summary, seen: Seen) -> Iterator[str]:
    before = result.summary
    if before.sample and before.sample.share < 1:
        yield "the first scan read only a sample, so the corpus cannot be told from another"
        return
    touched = len({(pair.match.file, pair.match.row) for pair in seen.weigh(result)})
    if not before.documents - touched <= after.documents <= before.documents:
        yield (
            f"it read {after.documents:,} documents, where the first scan read "
            f"{before.documents:,} and found something in {touched:,}"
        )
    elif not _shares_documents(before, after, touched):
        yield "its documents are not those of the first scan"


def _shares_documents(before: Summary, after: Summary, touched: int) -> bool:
    gone, kept, new = sketch.compared(before.sketch, after.sketch)
    # Repeated documents have one hash, so the share that was touched is of the distinct ones.
    distinct = min(before.documents, sketch.distinct(before.sketch)) or 1
    most = min(touched, _SLACK * (1 + (gone + kept) * touched / distinct))
    if before.sketch and after.sketch and max(gone, new) > most:
        return False
    # With every document cut, or no sketch, only the names of the files are left to go by.
    names = [{PurePath(shard.file).name for shard in each.shards} for each in (before, after)]
    return bool(kept) or names[1] <= names[0]
