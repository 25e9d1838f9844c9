"""Chunks of records that are Python objects already."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from unseen.corpus.chunk import Record, Skipped
from unseen.corpus.streams import DamagedError


@dataclass(frozen=True)
class RecordChunk:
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
