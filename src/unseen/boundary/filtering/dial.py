"""The dial job: a filter's decisions at another threshold, from their stored scores."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np

from unseen.common.messages import UnseenError, cause_of
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import ShardReader
from unseen.corpus.rewriting.copies import keep_rows
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.remote import address_of
from unseen.corpus.storage.shard import name_of, unprintable
from unseen.corpus.storage.staging import whole_folder
from unseen.results.boundary import DECISIONS, KEPT, Decision, DialResult, FilterResult, Input
from unseen.results.folder import SUMMARY
from unseen.results.records import to_document, to_lines

_AGAIN = "run unseen boundary filter again"


def dial(folder: str | Path, threshold: float, out: str | Path | None = None) -> DialResult:
    """Counts the documents whose score, in the filter's `folder`, is at most `threshold`.

    The filter's own threshold is 0, and a lower one is stricter. No text is judged. With `out`,
    those documents are copied from the corpus to `out`/kept.
    """
    if not math.isfinite(threshold):
        raise UnseenError(f"--threshold must be a number, not {threshold}", fix="-1, for example")
    folder = Path(folder).expanduser()
    first, counts = _summary(folder), Counter[str]()

    def decisions() -> Iterator[Decision]:
        for each in _stored(folder, first.documents):
            moved = _moved(each, threshold)
            counts.update(documents=moved.kept, tokens=moved.kept * moved.tokens)
            yield moved

    def result(kept_folder: str | None) -> DialResult:
        # Leak only grows with the threshold, so the next measured one errs on the safe side.
        leak = next((each.leak for each in first.dial if each.threshold >= threshold), None)
        kept = counts["documents"], counts["tokens"]
        return DialResult(first.boundary, threshold, first.documents, *kept, leak, kept_folder)

    if out is None:
        for _ in decisions():
            pass
        return result(None)
    out, inputs = Path(out).expanduser(), {each.file: each for each in first.inputs}
    named = CorpusFields(tuple(filter(None, first.settings["--text-field"].split(","))))
    with whole_folder(out) as draft, (draft / DECISIONS).open("wb") as file:
        (draft / KEPT).mkdir()
        for name, own in groupby(decisions(), lambda each: each.file):
            kept = bytearray()
            for each in own:
                kept += bytes(each.row - len(kept)) + bytes([each.kept])
                file.write(to_lines([each]))
            _copy(inputs[name], named, kept, draft / KEPT)
        file.close()
        done = result(f"{name_of(out)}/{KEPT}")
        (draft / SUMMARY).write_bytes(to_document(done))
    return done


def _summary(folder: Path) -> FilterResult:
    try:
        result = msgspec.json.decode((folder / SUMMARY).read_bytes(), type=FilterResult)
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        fix = "the --out of unseen boundary filter, on this machine"
        raise UnseenError(f"{folder} holds no filter's results", cause_of(error), fix=fix) from None
    if not result.dial:
        raise UnseenError(
            f"{folder} has no scores to move a threshold on",
            "it is from an earlier release, or had --passages, --token-budget or no model's stage",
            fix=_AGAIN,
        )
    return result


def _stored(folder: Path, expected: int) -> Iterator[Decision]:
    decode, count = msgspec.json.Decoder(Decision).decode, 0
    try:
        with (folder / DECISIONS).open("rb") as lines:
            for line in lines:
                count += 1
                yield decode(line)
        if count != expected:
            raise ValueError(f"it has {count:,} decisions of {expected:,}")
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise UnseenError(f"{folder / DECISIONS} is damaged", cause_of(error), fix=_AGAIN) from None


def _moved(each: Decision, threshold: float) -> Decision:
    if each.score is None or each.kept == (each.score <= threshold):
        return each
    if each.kept:
        reason = f"its score is over the threshold {threshold:g}"
        return replace(each, kept=False, stage="classifier", reason=reason)
    return replace(each, kept=True, stage=None, reason=None)


def _copy(judged: Input, named: CorpusFields, kept: bytearray, folder: Path) -> None:
    """Decisions go by row, so in a shard that has changed they would keep the wrong ones."""
    try:
        [shard] = list_shards([address_of(judged.file) or str(unprintable(judged.file))]).shards
        is_same = shard.fingerprint() == judged.fingerprint
    except (UnseenError, OSError, ValueError):
        fix = "the working folder that the filter ran in"
        raise UnseenError(f"cannot read the corpus's {judged.file}", fix=fix) from None
    if not is_same:
        raise UnseenError(f"{judged.file} has changed since it was filtered", fix=_AGAIN)
    (copy := folder / unprintable(judged.place)).parent.mkdir(parents=True, exist_ok=True)
    keep_rows(ShardReader(shard, named.is_known), np.frombuffer(kept, np.bool_), copy)
