"""Where work runs: on this machine, or on Ray."""

from dataclasses import dataclass
from typing import Literal, get_args

from unseen.engine.threads import available_cores
from unseen.errors import UnseenError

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
