"""Reads what `fitting/` makes: from the package, or from the folder that UNSEEN_MODELS names."""

import hashlib
import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from unseen.inference.table_cache import built_once

T = TypeVar("T")


def _own(name: str) -> Path | None:
    folder = os.environ.get("UNSEEN_MODELS")
    return Path(folder, name) if folder and Path(folder, name).exists() else None


def fitted_arrays(name: str) -> dict[str, NDArray]:
    path = _own(name) or files("unseen") / "data" / name
    with path.open("rb") as file, np.load(file) as stored:
        return dict(stored)


def made_from(names: list[str], kind: type[T], build: Callable[[], T]) -> T:
    """Tables that depend only on these files, from the cache."""
    content = b"".join(hashlib.sha256(p.read_bytes()).digest() for p in map(_own, names) if p)
    return built_once(kind.__name__.lower(), content, kind, build)
