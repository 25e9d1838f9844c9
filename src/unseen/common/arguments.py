"""Arguments that may be one value or several."""

import os
from collections.abc import Iterable
from pathlib import Path

Paths = str | Path | Iterable[str | Path]


def as_tuple(values: object) -> tuple:
    """One string or path, or several, or None."""
    if isinstance(values, str | os.PathLike) or not isinstance(values, Iterable):
        return () if values is None else (values,)
    return tuple(values)
