"""Writes the kept rows of a shard in its own format, compression and encoding."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.chunk import Chunk, Skipped
from unseen.corpus.delimited import DelimitedChunk
from unseen.corpus.fields import CorpusFields
from unseen.corpus.json_records import JsonChunk
from unseen.corpus.reader import ShardReader
from unseen.corpus.rewriting import Changes, rewrite
from unseen.corpus.shard import Shard
from unseen.errors import UnseenError

_NO_ROW = -1


class _KeptRows(ShardReader):
    """Reads as if only the kept records were there. Most rows are dropped, and some are broken, so
    `rewrite` is spared parsing each of them."""

    def __init__(self, shard: Shard, named: CorpusFields, kept: NDArray[np.bool_]) -> None:
        super().__init__(shard, named.is_known)
        self._kept = kept

    def chunks(self, size: int | None = None) -> Generator[Chunk | Skipped, None, None]:
        for chunk in super().chunks(size):
            if isinstance(chunk, JsonChunk | DelimitedChunk):
                run = chunk.run
                own = np.flatnonzero(self._kept[run.first_row : run.first_row + len(run.starts)])
                starts, ends = run.starts[own], run.ends[own]
                data = b"".join(run.data[a:b] + b"\n" for a, b in zip(starts, ends, strict=True))
                stops = np.cumsum(ends - starts + 1) - 1
                run = replace(run, data=data, starts=stops - (ends - starts), ends=stops)
                yield replace(chunk, run=replace(run, lines=run.lines[own], is_cut_off=False))
            elif not isinstance(chunk, Skipped):
                yield chunk


def write_kept(
    shard: Shard, named: CorpusFields, form: str | None, kept: NDArray[np.bool_], out: Path
) -> None:
    """`kept` is by row. Plain text that is dropped makes no file, nor does a shard with no rows."""
    if not len(kept) or (form in ("text", "inspect") and not kept.any()):
        return
    if form == "inspect":
        cause = f"{shard.name} is an Inspect log, and logs are not rewritten"
        raise UnseenError(cause, fix="move it out of the corpus")
    is_columnar = form in ("parquet", "arrow", "arrow-stream")
    rows = np.flatnonzero(~kept).tolist() if is_columnar else [] if form == "text" else [_NO_ROW]
    rewrite(_KeptRows(shard, named, kept), Changes(rows, lambda *row: None), out)
