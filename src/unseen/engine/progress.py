"""What a long job tells its caller while it runs."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    # A scan's are indexing, loading, checking, scanning, merging, judging and testing.
    stage: str
    bytes_done: int = 0  # as stored, so compressed if the shards are
    bytes_total: int | None = None  # unknown for a corpus in memory
    documents: int = 0
    matches: int = 0
    bytes_kept: int = 0  # of those done, by an earlier run
    note: str = ""  # for the user, once: what was kept from an earlier run, and what was not


OnProgress = Callable[[Progress], None]


def some_of(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
