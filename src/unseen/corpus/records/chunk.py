"""A chunk is a run of whole records, cut from a shard cheaply and parsed later by any worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from unseen.corpus.storage.encoding import OTHER_ENCODING, decode, is_garbled
from unseen.corpus.storage.streams import DamagedError

BINARY = "binary data, in no format that can be read"
NO_TEXT = "no text field among"


@dataclass(frozen=True)
class Record:
    row: int  # 0-based; blank lines are not rows, broken ones are
    line: int | None  # 1-based, in formats that have lines
    value: dict[str, Any]
    is_plain: bool = False  # a page or a text file: it has no fields to choose from
    name: str | None = None  # its id, if it has none of its own

    def place(self, file: str) -> str:
        return Skipped(file, self.line, self.row, "").place


@dataclass(frozen=True)
class Skipped:
    """Input that was not scanned: one record, or a file from some point on."""

    file: str
    line: int | None
    row: int | None
    reason: str
    # About how much text went unread. None, from a reader, stands for the rest of the file.
    bytes: int | None = field(default=None, compare=False)

    @property
    def may_hold_text(self) -> bool:
        """A picture does not, nor does a table of numbers."""
        return (self.reason, self.bytes) != (BINARY, 0) and not self.reason.startswith(NO_TEXT)

    @property
    def place(self) -> str:
        if self.line is not None:
            return f"{self.file}, line {self.line}"
        return self.file if self.row is None else f"{self.file}, row {self.row}"


@dataclass(frozen=True)
class Unparsed(Skipped):
    """A broken record. A scan searches it as plain text, and to other readers it is skipped."""

    text: str = ""


def broken(file: str, line: int, row: int, reason: str, data: bytes) -> Skipped:
    if is_garbled(data):
        return Skipped(file, line, row, OTHER_ENCODING, len(data))
    return Unparsed(file, line, row, reason, len(data), decode(data))


class Chunk(Protocol):
    @property
    def first_row(self) -> int: ...

    @property
    def lines(self) -> NDArray[np.int64] | None:
        """The line on which each record starts."""

    def table(self) -> pa.Table | None:
        """All the records as columns, or None if they do not fit one schema."""

    def records(self) -> Iterator[Record | Skipped]:
        """The same records one by one: slower, and always possible."""


@dataclass(frozen=True)
class RecordChunk:
    """Of records that are Python objects already."""

    held: list[Record | Skipped]
    first_row: int = 0  # each record has its own number
    lines: None = None

    def table(self) -> None:
        return None

    def records(self) -> Iterator[Record | Skipped]:
        return iter(self.held)


def record_chunks(records: Iterable[Record | Skipped], size: int) -> Iterator[RecordChunk]:
    """What was read before any damage is still given."""
    held, room = list[Record | Skipped](), size
    try:
        for record in records:
            held.append(record)
            room -= rough_size(record.value if isinstance(record, Record) else vars(record))
            if room <= 0:
                yield RecordChunk(held)
                held, room = [], size
    except DamagedError:
        yield from [RecordChunk(held)] if held else []
        raise
    yield from [RecordChunk(held)] if held else []


def rough_size(value: Any, depth: int = 4) -> int:
    """Enough to keep a chunk near its size."""
    if isinstance(value, str | bytes):
        return len(value) + 16
    if depth and isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return 16 + sum(rough_size(child, depth - 1) for child in children)
    return 16
