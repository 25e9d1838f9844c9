"""What a caller sets and sees of a long job: where its work runs, and its progress."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from unseen.common.messages import UnseenError

Engine = Literal["local", "ray"]


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # None for all the cores there are
    engine: Engine = "local"
    ray_address: str | None = None

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise UnseenError(f"--workers must be at least 1, not {self.count}")
        if self.engine not in get_args(Engine):
            raise UnseenError(f"unknown engine {self.engine!r}", fix="local or ray")

    @property
    def uses_ray(self) -> bool:
        return self.engine == "ray" or bool(self.ray_address)

    @property
    def cores(self) -> int:
        return self.count or available_cores()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Progress:
    # The activity, such as indexing, loading, checking, scanning, merging, judging or testing.
    stage: str
    bytes_done: int = 0  # as stored, so compressed if the shards are
    bytes_total: int | None = None  # unknown for a corpus in memory
    documents: int = 0
    matches: int = 0
    bytes_kept: int = 0  # of those done, by an earlier run
    note: str = ""  # for the user, once: what was kept from an earlier run, and what was not

    def plus(self, size: int, facts: Mapping[str, Any]) -> "Progress":
        """With one more unit of work."""
        documents, matches = self.documents + facts["documents"], self.matches + facts["matches"]
        done = self.bytes_done + size
        return replace(self, bytes_done=done, documents=documents, matches=matches)


OnProgress = Callable[[Progress], None]


def silent(update: object) -> None:
    """In place of a caller's function, where none is given."""
