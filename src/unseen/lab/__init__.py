"""Experiments on what exposure does to a model. `run` and `probe` need the `lab` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unseen.lab.config.writing import init
    from unseen.lab.job import run
    from unseen.lab.probes.job import probe

__all__ = ["init", "probe", "run"]

_HOMES = {"init": "config.writing", "probe": "probes.job", "run": "job"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
