"""Documents in the shape that the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class TextBatch:
    """Whole documents, each a run of pieces: one for each field or turn, in reading order."""

    file: str
    pieces: pa.LargeStringArray  # valid UTF-8, no nulls
    piece_fields: NDArray[np.int32]  # for each piece, an index into field_names
    field_names: Sequence[str]  # "text", "messages[2].content"
    first_piece: NDArray[np.int64]  # document d is pieces[first_piece[d] : first_piece[d + 1]]
    rows: NDArray[np.int64]  # for each document, its 0-based row in the file
    ids: pa.Array | None = None  # for each document, its id as a string, or null
    roles: pa.Array | None = None  # for each piece, its turn's role as written ("gpt"), or null
    sources: pa.Array | None = None  # for each document, as its id is

    @classmethod
    def of_texts(cls, texts: Sequence[str], file: str = "<memory>") -> "TextBatch":
        count = len(texts)
        return cls(
            file=file,
            pieces=pa.array(texts, pa.large_string()),
            piece_fields=np.zeros(count, np.int32),
            field_names=["text"],
            first_piece=np.arange(count + 1, dtype=np.int64),
            rows=np.arange(count, dtype=np.int64),
        )

    @classmethod
    def joined(cls, batches: Sequence["TextBatch"]) -> "TextBatch":
        """Their documents in order, with no ids, and with rows that count from 0."""
        fields = np.cumsum([0, *(len(each.field_names) for each in batches)], dtype=np.int32)
        pieces = np.cumsum([0, *(len(each.pieces) for each in batches)])
        firsts = [each.first_piece[:-1] + pieces[n] for n, each in enumerate(batches)]
        roles = (b.roles or pa.nulls(len(b.pieces)) for b in batches)
        return cls(
            file="<joined>",
            pieces=pa.concat_arrays([each.pieces for each in batches]),
            piece_fields=np.concatenate(
                [b.piece_fields + fields[n] for n, b in enumerate(batches)]
            ),
            field_names=[name for each in batches for name in each.field_names],
            first_piece=np.concatenate([*firsts, pieces[-1:]]),
            rows=np.arange(sum(map(len, batches)), dtype=np.int64),
            roles=pa.concat_arrays([each.cast(pa.large_string()) for each in roles]),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def utf8(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """The bytes, uncopied, and the offset in them at which each piece starts or ends."""
        _, offsets, data = self.pieces.buffers()
        if not len(self.pieces):
            return np.zeros(0, np.uint8), np.zeros(1, np.int64)
        first = self.pieces.offset
        bounds = np.frombuffer(offsets, np.int64)[first : first + len(self.pieces) + 1]
        return np.frombuffer(data or b"", np.uint8), bounds
