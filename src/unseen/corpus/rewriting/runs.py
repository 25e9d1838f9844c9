"""Writes runs of records that are text. Every byte outside a changed record stays as it is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.corpus.fields.choosing import UNPARSED
from unseen.corpus.records.chunk import Skipped, Unparsed
from unseen.corpus.records.runs import Run, RunChunk
from unseen.corpus.rewriting.copies import Changes, Mask, Write, damaged
from unseen.corpus.storage.encoding import encoded_like

if TYPE_CHECKING:
    from unseen.corpus.reader import ShardReader

Edits = dict[int, bytes | None]  # by place in a run: the new record, or None if it is left out


def whole_chunks(reader: "ShardReader") -> Iterator[Any]:
    for chunk in reader.chunks():
        if isinstance(chunk, Skipped):
            raise damaged(chunk.place, chunk.reason)
        yield chunk


def edits_of(chunk: RunChunk, changes: Changes) -> Edits:
    own = ((n, data) for n, (row, _, data) in enumerate(chunk.run) if row in changes.rows)
    return {n: _new_record(chunk, n, data, changes) for n, data in own}


def write_edited(run: Run, edits: Edits, write: Write) -> None:
    written = 0
    for n, new in sorted(edits.items()):
        write(run.data[written : run.starts[n]] + (new or b""))
        written = run.ends[n] + (new is None)  # a row's line end goes with it
    write(run.data[written : len(run.data) - run.is_cut_off])


def kept_records(run: Run, kept: Mask) -> list[bytes]:
    """It parses none, so the others may be broken or cut off."""
    own = np.flatnonzero(kept[run.first_row : run.first_row + len(run.starts)])
    bounds = zip(run.starts[own].tolist(), run.ends[own].tolist(), strict=True)
    return [run.data[start:end] for start, end in bounds]


def _new_record(chunk: RunChunk, n: int, data: bytes, changes: Changes) -> bytes | None:
    run, own = chunk.run, slice(n, n + 1)
    one = replace(run, starts=run.starts[own], ends=run.ends[own], lines=run.lines[own])
    record = next(replace(chunk, run=replace(one, first_row=run.first_row + n)).records())
    if isinstance(record, Skipped):
        value = {UNPARSED: record.text if isinstance(record, Unparsed) else ""}
        return None if changes.decide(run.first_row + n, value, data, False) is None else data
    if (fields := changes.decide(record.row, record.value, data, False)) is None:
        return None
    new = chunk.spliced(data, record.value, fields)
    return data if new is data else encoded_like(data, new)
