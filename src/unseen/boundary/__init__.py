"""Bound a corpus to a school grade, or to any line that labelled texts can draw."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unseen.boundary.explaining import explain
    from unseen.boundary.filtering.job import filter
    from unseen.boundary.labelling import label
    from unseen.boundary.training.job import fit
    from unseen.boundary.validating import validate

__all__ = ["explain", "filter", "fit", "label", "validate"]

_MODULES = {
    "explain": "explaining",
    "filter": "filtering.job",
    "fit": "training.job",
    "label": "labelling",
    "validate": "validating",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'unseen.boundary' has no attribute {name!r}")
    return getattr(import_module(f"unseen.boundary.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
