"""A filter step for datatrove. Nothing else in the package imports this module."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths
from unseen.common.messages import UnseenError, install_command
from unseen.results.match import Match
from unseen.scanning.running.scanner import Scanner

try:
    from datatrove.data import Document
    from datatrove.pipeline.filters.base_filter import BaseFilter
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}\n  try: {install_command('datatrove')}") from None

__all__ = ["UnseenFilter"]


class UnseenFilter(BaseFilter):
    """Drops documents that hold a benchmark's item, or only those with a match that `counts`.

    A dropped document has the metadata `unseen_matches`, for `exclusion_writer` to save.
    """

    name = "unseen"

    def __init__(
        self,
        against: Scanner | Paths,
        *,
        counts: Callable[[Match], bool] | None = None,
        review: str | Path | None = None,
        exclusion_writer: Any = None,
        batch_size: int = 512,
    ) -> None:
        super().__init__(exclusion_writer, batch_size)
        if isinstance(against, Scanner) and review:
            raise UnseenError("a scanner has its own review", fix="Scanner(..., review=FILE)")
        self.scanner = against if isinstance(against, Scanner) else Scanner(against, review=review)
        self.counts = counts

    def filter(self, doc: Document) -> bool | tuple[bool, str]:
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list[Document]) -> list[bool | tuple[bool, str]]:
        verdicts: list[bool | tuple[bool, str]] = []
        for doc, found in zip(batch, self.scanner.match([doc.text for doc in batch]), strict=True):
            if matches := list(filter(self.counts, found)):
                doc.metadata["unseen_matches"] = [f"{m.benchmark}/{m.item_id}" for m in matches]
            verdicts.append((False, matches[0].benchmark) if matches else True)
        return verdicts
