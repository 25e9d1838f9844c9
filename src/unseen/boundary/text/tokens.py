"""A batch of documents as the stages read it: tokens, in windows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.text import typography
from unseen.boundary.text.lexicon import Lexicon
from unseen.corpus.batch import TextBatch
from unseen.kernels.boundary import passages
from unseen.kernels.boundary import words as w

# About the length of a graded excerpt. In a longer window an advanced passage is diluted; with
# shorter ones a long easy document has more chances to be dropped by mistake.
WINDOW_WORDS = 180

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Reasons = dict[int, str]  # why to drop each document that fails a stage, by its place in the batch


@dataclass(frozen=True)
class Spans:
    """Runs of tokens. Each array is by span: first token, one past the last, and document."""

    firsts: Ints
    ends: Ints
    documents: Ints

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, chosen: NDArray) -> "Spans":
        return Spans(self.firsts[chosen], self.ends[chosen], self.documents[chosen])

    def of(self, documents: Mask) -> "Spans":
        return self[documents[self.documents]]


class Text:
    """A window is a run of whole sentences. A token's sort is word, name, number and so on."""

    def __init__(self, batch: TextBatch, lexicon: Lexicon) -> None:
        self._written, self._disguised = batch, typography.disguised(batch)
        self.batch, self.lexicon = typography.visible(batch, self._disguised), lexicon
        data, self._pieces = self.batch.utf8()
        self._bytes = data.data
        self.tokens, first_tokens = w.split_words(data, self._pieces, lexicon.table)
        bounds = first_tokens[batch.first_piece]
        self.documents = Spans(bounds[:-1], bounds[1:], np.arange(len(batch)))
        cuts, owners = passages.even_windows(self.tokens.flags, bounds, WINDOW_WORDS)
        self.windows = Spans(cuts[:-1], cuts[1:], owners)
        self.window_sorts: Ints = passages.count_sorts(self.tokens.flags, cuts)  # window, sort

    @classmethod
    def of(cls, texts: list[str], lexicon: Lexicon) -> "Text":
        return cls(TextBatch.of_texts(texts), lexicon)

    def __len__(self) -> int:
        return len(self.batch)

    @cached_property
    def document_sorts(self) -> Ints:
        """For each document, its tokens of each sort."""
        first_windows = np.searchsorted(self.windows.documents, np.arange(len(self)))
        return np.add.reduceat(self.window_sorts, first_windows) if len(self) else self.window_sorts

    def respelled(self, live: Mask) -> tuple[list[int], "Text"]:
        """The other ways to read the live documents that have any, and the document of each."""
        firsts, readings = self._written.first_piece, list[tuple[int, str]]()
        owners = np.searchsorted(firsts, np.flatnonzero(self._disguised), "right") - 1
        for n in np.unique(owners[live[owners]]).tolist():
            written = "\n".join(self._written.pieces[firsts[n] : firsts[n + 1]].to_pylist())
            ways = dict.fromkeys(typography.plain(written, gap) for gap in ("", " "))
            readings += [(n, each) for each in ways]
        return [n for n, _ in readings], Text.of([each for _, each in readings], self.lexicon)

    def count_over(self, spans: Spans, values: NDArray[np.float32], limit: float) -> Ints:
        return passages.count_over(self.tokens, spans.firsts, spans.ends, values, float(limit))

    def worst_words(
        self, spans: Spans, values: NDArray[np.float32], limit: float, unknown: float = -np.inf
    ) -> list[str]:
        """For each span, a list in prose of its few words with the highest values over `limit`."""
        found = passages.highest_words(
            self.tokens, spans.firsts, spans.ends, values, float(limit), unknown, 5
        )
        edges = [edge[found[found >= 0]].tolist() for edge in self.tokens[:2]]
        words = (self._bytes[a : min(b, a + 60)] for a, b in zip(*edges, strict=True))
        counts = (found >= 0).sum(axis=1).tolist()
        return [b", ".join(islice(words, count)).decode(errors="ignore") for count in counts]

    def excerpt(self, first: int, end: int) -> str:
        """The text of some tokens, with a line break between fields or turns."""
        if first >= end:
            return ""
        start, stop = int(self.tokens.starts[first]), int(self.tokens.ends[end - 1])
        inner = self._pieces[slice(*np.searchsorted(self._pieces, [start + 1, stop]))].tolist()
        parts = (self._bytes[a:b] for a, b in pairwise([start, *inner, stop]))
        return b"\n".join(parts).decode(errors="replace")

    def excerpts(self, spans: Spans) -> list[str]:
        return list(map(self.excerpt, spans.firsts.tolist(), spans.ends.tolist()))
