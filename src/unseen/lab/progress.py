"""What the lab's jobs say while they work."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str  # the activity
    done: int = 0
    total: int = 0
    loss: float | None = None
    is_note: bool = False  # then `stage` is something that the user should know
    tokens_per_second: float | None = None


OnProgress = Callable[[Progress], None]
