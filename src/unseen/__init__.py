"""Know and control what a language model has seen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unseen.errors import UnseenError
    from unseen.guard.auditing.fits import watch_fits
    from unseen.guard.auditing.job import audit
    from unseen.guard.splitting import split
    from unseen.guard.vault.vault import Vault
    from unseen.items.layout import ItemFields
    from unseen.reporting.job import report
    from unseen.results.match import Match
    from unseen.results.reading import ScanResult, read_result
    from unseen.scanning.against import index
    from unseen.scanning.cleaning.job import clean
    from unseen.scanning.demo import demo
    from unseen.scanning.expand import expand
    from unseen.scanning.job_array import merge, scan_part
    from unseen.scanning.rescoring.job import rescore
    from unseen.scanning.scan import scan
    from unseen.scanning.scanner import Scanner

__all__ = [
    "ItemFields",
    "Match",
    "ScanResult",
    "Scanner",
    "UnseenError",
    "Vault",
    "audit",
    "clean",
    "demo",
    "expand",
    "index",
    "merge",
    "read_result",
    "report",
    "rescore",
    "scan",
    "scan_part",
    "split",
    "watch_fits",
]

# Imported on first use: Arrow, Numba and ONNX Runtime take seconds, and `--help` needs none.
_MODULES = {
    "ItemFields": "items.layout",
    "Match": "results.match",
    "ScanResult": "results.reading",
    "Scanner": "scanning.scanner",
    "UnseenError": "errors",
    "Vault": "guard.vault.vault",
    "audit": "guard.auditing.job",
    "clean": "scanning.cleaning.job",
    "demo": "scanning.demo",
    "expand": "scanning.expand",
    "index": "scanning.against",
    "merge": "scanning.job_array",
    "read_result": "results.reading",
    "report": "reporting.job",
    "rescore": "scanning.rescoring.job",
    "scan": "scanning.scan",
    "scan_part": "scanning.job_array",
    "split": "guard.splitting",
    "watch_fits": "guard.auditing.fits",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("unseen")
    if name in ("boundary", "lab"):
        return import_module(f"unseen.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'unseen' has no attribute {name!r}")
    return getattr(import_module(f"unseen.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
