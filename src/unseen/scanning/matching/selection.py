"""Which of a corpus's documents and turns are scanned: --sample and --roles."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from unseen.corpus.batch import Documents, TextBatch

_SAME_ROLE = {
    **dict.fromkeys(("gpt", "model", "bot", "chatgpt"), "assistant"),
    **dict.fromkeys(("human", "prompter"), "user"),
}
_MAX_ROLES_LISTED = 20
_SOURCE_CHARS = 100  # a longer value is a text, and would go on the card


@dataclass(frozen=True)
class Origin:
    """Where a batch comes from."""

    shard: int  # its place among the corpus's shards
    offset: int | None = None  # of a section of a text file, in code points


def lots(purpose: str, seed: int, shard: int, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each row a number in [0, 1) that depends on these arguments alone (SplitMix64)."""
    salt = hashlib.blake2b(f"{purpose} {seed} {shard}".encode(), digest_size=8).digest()
    state = rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.frombuffer(salt, "<u8")
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
    return (state >> np.uint64(11)) / 2.0**53


def _plain(role: str) -> str:
    role = role.strip().lower()
    return _SAME_ROLE.get(role, role)


class Selection:
    """Safe to share between threads."""

    def __init__(self, share: float | None, seed: int, roles: Iterable[str]) -> None:
        self._share, self._seed = share, seed
        self.roles = {_plain(role) for role in roles}
        self.roles_met: set[str] = set()

    def narrow(self, documents: Documents, origin: Origin) -> Documents:
        batch, reading = documents.batch, documents.reading
        if not len(batch) or (self._share is None and not self.roles):
            return documents
        document_of = np.repeat(np.arange(len(batch)), np.diff(batch.first_piece))
        kept = self._has_role(batch)
        if self._share is not None:
            drawn = lots("sample", self._seed, origin.shard, batch.rows) < self._share
            kept &= drawn[document_of]
        if kept.all():
            return documents
        sizes = np.diff(batch.utf8()[1]) * kept
        count = len(np.unique(document_of[sizes > 0]))
        reading = replace(reading, documents=count, text_bytes=int(sizes.sum()))
        return Documents(_with_pieces(batch, kept, document_of), reading, documents.skipped)

    def _has_role(self, batch: TextBatch) -> NDArray[np.bool_]:
        """Text outside any turn has no role, and is always read."""
        if not self.roles or batch.roles is None:
            return np.ones(len(batch.pieces), np.bool_)
        written = pc.unique(batch.roles.drop_null()).to_pylist()
        unwanted = [role for role in written if _plain(role) not in self.roles]
        self.roles_met.update(self.roles.intersection(map(_plain, written)))
        if len(self.roles_met) < _MAX_ROLES_LISTED:
            self.roles_met.update(map(_plain, unwanted[:_MAX_ROLES_LISTED]))
        left_out = pc.is_in(batch.roles, pa.array(unwanted, batch.roles.type))
        return ~left_out.to_numpy(zero_copy_only=False)


def _with_pieces(batch: TextBatch, kept: NDArray[np.bool_], document_of: NDArray) -> TextBatch:
    pieces = np.flatnonzero(kept)
    documents, first = np.unique(document_of[pieces], return_index=True)
    return replace(
        batch,
        pieces=batch.pieces.take(pieces),
        piece_fields=batch.piece_fields[pieces],
        first_piece=np.append(first, len(pieces)),
        rows=batch.rows[documents],
        ids=None if batch.ids is None else batch.ids.take(documents),
        sources=None if batch.sources is None else batch.sources.take(documents),
        roles=None if batch.roles is None else batch.roles.take(pieces),
    )


def document_id(batch: TextBatch, document: int) -> str | None:
    return None if batch.ids is None else batch.ids[document].as_py()


def sources_by_row(batch: TextBatch) -> dict[int, str]:
    """Of the documents that name one."""
    if batch.sources is None:
        return {}
    names = pc.utf8_slice_codeunits(
        pc.utf8_trim_whitespace(batch.sources), 0, _SOURCE_CHARS
    ).to_pylist()
    return {row: name for row, name in zip(batch.rows.tolist(), names, strict=True) if name}
