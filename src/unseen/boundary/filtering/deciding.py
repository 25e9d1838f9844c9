"""A decision for every row of a shard, the empty and the broken ones included."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from unseen.boundary.cascade import Cascade
from unseen.corpus.batch import TextBatch
from unseen.corpus.chunk import Chunk, Record, Skipped
from unseen.corpus.fields import CorpusFields
from unseen.corpus.from_rows import from_rows
from unseen.corpus.parsing import parse
from unseen.corpus.plain import Section
from unseen.corpus.reader import ShardReader
from unseen.engine.threads import map_in_order
from unseen.results.boundary import Decision, Sample

EXAMPLES, EXAMPLE_CHARACTERS = 5, 400


@dataclass
class Decided:
    """Of one chunk, in the order of its rows."""

    decisions: list[Decision] = field(default_factory=list)
    sizes: dict[int, tuple[int, float]] = field(
        default_factory=dict
    )  # kept row: tokens, later share
    examples: list[tuple[str | None, Sample]] = field(default_factory=list)  # with their stage
    skipped: list[Skipped] = field(default_factory=list)
    is_section: bool = False


def decide_shard(
    reader: ShardReader, cascade: Cascade, named: CorpusFields, threads: int
) -> Iterator[Decided]:
    """A plain text is one document, however many sections it is read in."""
    work = partial(_decide, reader.name, cascade, named)
    whole: Decided | None = None
    with closing(map_in_order(work, [reader.chunks()], threads)) as results:
        for decided in results:
            if not (decided.is_section or whole):
                yield decided
            elif whole is None or (whole.sizes and not decided.sizes):
                whole = decided
            elif whole.sizes:
                (tokens, share), (more, other_share) = whole.sizes[0], decided.sizes[0]
                whole.sizes[0] = tokens + more, max(share, other_share)
            else:
                whole.skipped += decided.skipped
    if whole:
        yield whole


def _decide(file: str, cascade: Cascade, named: CorpusFields, chunk: Chunk | Skipped) -> Decided:
    documents = parse(file, chunk, named)
    batch = documents.batch
    verdicts = cascade.judge(batch)
    ids = [None] * len(batch) if batch.ids is None else batch.ids.to_pylist()
    rows, kept = batch.rows.tolist(), verdicts.kept
    columns = zip(rows, ids, kept.tolist(), verdicts.stages, verdicts.reasons, strict=True)
    decided = Decided([Decision(file, *values) for values in columns], skipped=documents.skipped)
    sizes = zip(verdicts.tokens[kept].tolist(), verdicts.later_shares[kept].tolist(), strict=True)
    decided.sizes = dict(zip(batch.rows[kept].tolist(), sizes, strict=True))
    decided.is_section = isinstance(chunk, Section)
    stages = np.array(verdicts.stages, object)
    for stage in dict.fromkeys(verdicts.stages):
        for n in np.flatnonzero(stages == stage)[:EXAMPLES].tolist():
            sample = Sample(
                file, rows[n], verdicts.reasons[n], text_of(batch, n, EXAMPLE_CHARACTERS)
            )
            decided.examples.append((stage, sample))

    broken = {each.row: each.reason for each in documents.skipped if each.row is not None}
    for row, reason in broken.items():
        decided.decisions.append(Decision(file, row, None, False, "input", f"unreadable: {reason}"))
    if documents.reading.empty and not isinstance(chunk, Skipped):
        decided.decisions += _empty(file, chunk, named, {*rows, *broken})
    decided.decisions.sort(key=lambda decision: decision.row)
    return decided


def _empty(file: str, chunk: Chunk, named: CorpusFields, others: set[int]) -> list[Decision]:
    """The reader gives no document for a row without text, so it is lent one, to get its id."""
    records = (each for each in chunk.records() if isinstance(each, Record))
    lent = [replace(r, value=r.value | {"\0": "-"}) for r in records if r.row not in others]
    batch = from_rows(file, lent, replace(named, text=("\0",))).batch
    assert batch.ids is not None
    pairs = zip(batch.rows.tolist(), batch.ids.to_pylist(), strict=True)
    return [Decision(file, row, doc_id, False, "input", "empty") for row, doc_id in pairs]


def text_of(batch: TextBatch, document: int, most: int | None = None) -> str:
    """Its fields or turns, a paragraph each."""
    first, end = batch.first_piece[document : document + 2].tolist()
    text = "\n\n".join(batch.pieces[first:end].to_pylist())
    return text if most is None or len(text) <= most else text[:most] + "…"
