"""A decision for every row of a shard, the empty and the broken ones included."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from unseen.boundary.filtering.coverage import Kept, kept_in
from unseen.boundary.filtering.passages import find_passages
from unseen.boundary.labels import has_null_text, text_of
from unseen.boundary.stages.cascade import Cascade
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.fields.from_rows import from_rows
from unseen.corpus.formats.plain import Section
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.records.chunk import Chunk, Record, Skipped
from unseen.corpus.rewriting.copies import format_of
from unseen.engine.threads import map_in_order
from unseen.results.boundary import Decision, Passage, PassageDecision, Sample

EXAMPLES, EXAMPLE_CHARACTERS = 5, 400


@dataclass
class Decided:
    """Of one chunk, in the order of its rows."""

    decisions: list[Decision] = field(default_factory=list)
    kept: dict[int, Kept] = field(default_factory=dict)  # by row
    cuts: dict[int, list[Passage]] = field(default_factory=dict)  # by row that is kept in part
    examples: list[tuple[str | None, Sample]] = field(default_factory=list)  # with their stage
    skipped: list[Skipped] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # fields with prose
    is_section: bool = False


def decide_shard(
    reader: ShardReader, cascade: Cascade, named: CorpusFields, passages: bool, threads: int
) -> Iterator[Decided]:
    """A plain text is one document, however many sections it is read in."""
    work = partial(_decide, reader.name, cascade, named, passages)
    whole: Decided | None = None
    has_chunks = False
    # Sections overlap and split paragraphs, so passages are looked for in the whole text.
    size = sys.maxsize if passages and format_of(reader) == "text" else None
    with closing(map_in_order(work, [reader.chunks(size)], threads)) as results:
        for decided in results:
            has_chunks = True
            if not (decided.is_section or whole):
                yield decided
            else:
                whole = _joined(whole, decided) if whole else decided
    if whole:
        yield whole
    elif reader.format == "text" and not has_chunks:
        yield Decided([Decision(reader.name, 0, None, False, "input", "empty")])


def _joined(whole: Decided, section: Decided) -> Decided:
    """One bad section drops a text, and its hardest gives the score."""
    parts = [*whole.decisions, *section.decisions]
    scores = [each.score for each in parts if each.score is not None]
    if whole.kept and not section.kept:
        whole = section
    elif whole.kept:
        whole.kept[0] += section.kept[0]
    else:
        whole.skipped += section.skipped
    for each in whole.decisions:
        each.score = max(scores) if len(scores) == len(parts) and not whole.skipped else None
        each.tokens = sum(part.tokens for part in parts)
    return whole


def _decide(
    file: str, cascade: Cascade, named: CorpusFields, passages: bool, chunk: Chunk | Skipped
) -> Decided:
    documents = parse(file, chunk, named)
    batch = documents.batch
    verdicts = cascade.judge(batch)
    ids = [None] * len(batch) if batch.ids is None else batch.ids.to_pylist()
    rows = batch.rows.tolist()
    columns = zip(rows, ids, verdicts.kept.tolist(), verdicts.stages, verdicts.reasons, strict=True)
    decided = Decided([Decision(file, *values) for values in columns], skipped=documents.skipped)
    for each, score, tokens in zip(
        decided.decisions, verdicts.scores, verdicts.tokens.tolist(), strict=True
    ):
        each.score, each.tokens = score, tokens
    decided.kept = {rows[n]: each for n, each in kept_in(verdicts).items()}
    decided.is_section = isinstance(chunk, Section)
    decided.unread = list(documents.reading.fields_not_read)
    if passages:
        _add_passages(decided, batch, cascade)
    stages = np.array([each.stage for each in decided.decisions], object)
    for stage in dict.fromkeys(stages):
        for n in np.flatnonzero(stages == stage)[:EXAMPLES].tolist():
            shown = text_of(batch, n)
            for first in decided.cuts.get(rows[n], [])[:1]:
                shown = shown[first.start : first.end]
            sample = Sample(file, rows[n], decided.decisions[n].reason, start_of(shown))
            decided.examples.append((stage, sample))

    if documents.reading.empty or documents.skipped:
        _add_rows_without_text(decided, file, chunk, named)
    decided.decisions.sort(key=lambda decision: decision.row)
    return decided


def start_of(text: str) -> str:
    return text if len(text) <= EXAMPLE_CHARACTERS else text[:EXAMPLE_CHARACTERS] + "…"


def _add_passages(decided: Decided, batch: TextBatch, cascade: Cascade) -> None:
    """Only a document of one field is cut: a chat or a task with a hole in it is nonsense. Nor is
    one with an excluded phrase, whose other paragraphs are likely to be on the same concept."""
    texts, firsts = batch.pieces.to_pylist(), batch.first_piece.tolist()
    fields = [batch.field_names[n] for n in batch.piece_fields]
    found, pages = list[PassageDecision](), dict[int, str]()
    for n, each in enumerate(decided.decisions):
        own = range(firsts[n], firsts[n + 1])
        whole = [Passage(fields[piece], 0, len(texts[piece])) for piece in own if each.kept]
        found.append(PassageDecision(**vars(each), passages=whole))
        if each.stage not in (None, "phrases") and len(own) == 1 and "[" not in fields[own[0]]:
            pages[n] = texts[own[0]]
    for n, place, kept in find_passages(cascade, pages):
        each = found[n]
        decided.kept[each.row] = decided.kept[each.row] + kept if each.kept else kept
        each.kept, each.stage, each.reason = True, None, None
        each.passages.append(Passage(fields[firsts[n]], *place))
        decided.cuts[each.row] = each.passages
    decided.decisions[:] = found


def _add_rows_without_text(
    decided: Decided, file: str, chunk: Chunk | Skipped, named: CorpusFields
) -> None:
    """The reader gives no document for such a row, so it is lent a text, to get its id."""
    judged = {each.row for each in decided.decisions}
    read = () if isinstance(chunk, Skipped) else chunk.records()
    records = [each for each in read if isinstance(each, Record) and each.row not in judged]
    # The reader takes a null text beside a title for a row whose text is in the wrong field.
    nulls = {each.row for each in records if has_null_text(each, named)}
    decided.skipped = [each for each in decided.skipped if each.row not in nulls]
    reasons = {each.row: "empty" for each in records}
    reasons |= {s.row: f"unreadable: {s.reason}" for s in decided.skipped if s.row is not None}
    lent = [replace(each, value=each.value | {"\0": "-"}) for each in records]
    batch = from_rows(file, lent, replace(named, text=("\0",))).batch
    assert batch.ids is not None
    ids = dict(zip(batch.rows.tolist(), batch.ids.to_pylist(), strict=True))
    decided.decisions += [
        Decision(file, row, ids.get(row), False, "input", reason) for row, reason in reasons.items()
    ]
