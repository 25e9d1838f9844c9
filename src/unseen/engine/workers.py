"""Where work runs: on this machine's threads, or on Ray."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import unseen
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


@cache
def release() -> str:
    """Two installs from a repository can differ and have one version."""
    package, found = Path(unseen.__file__).parent, hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.npz")]):
        found.update(path.read_bytes())
    return f"{unseen.__version__} ({found.hexdigest()[:16]})"
