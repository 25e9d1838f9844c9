"""What reading a chunk gives: documents in the shape that the kernels read, and an account."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from unseen.corpus.fields.choosing import Field
from unseen.corpus.records.chunk import Skipped

# Objects used as maps have no end of field names, and a report needs only the first few.
MAX_FIELD_NAMES, MAX_UNPARSED = 200, 20
TOKEN_IDS = "no text field for the token ids"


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


@dataclass
class Reading:
    """What was and was not read, in a chunk or in many."""

    documents: int = 0  # with text
    empty: int = 0  # rows whose text is null or empty
    text_bytes: int = 0
    unread_bytes: int = 0  # of prose, in fields that were not read
    fields_read: Counter[str] = field(default_factory=Counter)  # field -> values that are not empty
    fields_not_read: Counter[str] = field(default_factory=Counter)  # field -> values like prose
    fields_present: set[str] = field(default_factory=set)
    text_fields: set[str] = field(default_factory=set)  # those of them meant for text, even if null
    unparsed: list[str] = field(default_factory=list)  # the first broken records, and their faults

    def add(self, other: "Reading") -> None:
        self.documents += other.documents
        self.empty += other.empty
        self.text_bytes += other.text_bytes
        self.unread_bytes += other.unread_bytes
        _add_counts(self.fields_read, other.fields_read)
        _add_counts(self.fields_not_read, other.fields_not_read)
        _add_names(self.fields_present, other.fields_present)
        _add_names(self.text_fields, other.text_fields)
        self.note_unparsed(other.unparsed)

    def note_unparsed(self, places: list[str]) -> None:
        self.unparsed += places[: MAX_UNPARSED - len(self.unparsed)]

    def state(self) -> dict[str, Any]:
        """For JSON, without what is empty."""
        names = {"fields_present": self.fields_present, "text_fields": self.text_fields}
        state = vars(self) | {name: sorted(paths) for name, paths in names.items()}
        return {name: value for name, value in state.items() if value}

    @classmethod
    def of(cls, state: dict[str, Any]) -> "Reading":
        return cls(**{name: type(getattr(_BLANK, name))(value) for name, value in state.items()})

    def note_fields(self, root: Field) -> None:
        self.fields_present = {leaf.path for leaf in root.leaves()}
        self.text_fields = {leaf.path for leaf in root.leaves() if leaf.is_text}


_BLANK = Reading()


def _add_names(total: set[str], part: set[str]) -> None:
    new = sorted(part - total, key=lambda path: (path.count("."), path))
    total.update(new[: max(MAX_FIELD_NAMES - len(total), 0)])


def _add_counts(total: Counter[str], part: Counter[str]) -> None:
    for name, count in part.most_common():
        total[name if name in total or len(total) < MAX_FIELD_NAMES else "(others)"] += count


@dataclass(frozen=True)
class Documents:
    batch: TextBatch
    reading: Reading
    skipped: list[Skipped]


def no_text_field(prose_fields: list[str], token_fields: list[str]) -> str:
    if token_fields:
        return f"{TOKEN_IDS} in {min(token_fields)}: give --tokenizer, or --text-field"
    return (
        f"no text field; text that was not read is in: {', '.join(sorted(set(prose_fields))[:5])}"
    )
