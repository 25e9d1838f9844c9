"""Texts that never count. They are cut from the items and the corpus alike, so that an item which
holds one is still an exact copy of itself."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.items.item import Benchmark
from unseen.kernels.tokens import BREAK, EDGE, PARAGRAPH, Tokens
from unseen.scanning.index.vocabulary import Vocabulary
from unseen.scanning.matching.runs import RunSet, runs_of
from unseen.scanning.matching.text import Text

# A text is looked for by its first tokens. Each length up to this one costs a pass.
_OPENING_TOKENS = 8


class Ignored:
    def __init__(self, texts: Sequence[str], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        tokens = vocabulary.tokenise(TextBatch.of_texts(texts))
        self._by_opening: dict[int, list[NDArray[np.uint64]]] = defaultdict(list)
        openings = defaultdict(list)
        for keys in np.split(tokens.keys, tokens.piece_bounds[1:-1]):
            if n := min(len(keys), _OPENING_TOKENS):
                opening = runs_of(keys, np.array([0, n]), n)[1][0]
                self._by_opening[int(opening)].append(keys)
                openings[n].append(opening)
        self._openings = [RunSet(np.array(each, np.uint64), n) for n, each in openings.items()]

    def _covered(self, tokens: Tokens) -> NDArray[np.bool_]:
        covered, bounds = np.zeros(len(tokens.keys), np.bool_), tokens.piece_bounds
        for openings in self._openings:
            starts, which = openings.find(tokens.keys, bounds)
            limits = bounds[np.searchsorted(bounds, starts, "right")]
            for start, limit, opening in zip(starts, limits, openings.hashes[which], strict=True):
                for keys in self._by_opening[int(opening)]:
                    if np.array_equal(tokens.keys[start:limit][: len(keys)], keys):
                        covered[start : start + len(keys)] = True
        return covered

    def cut_from_text(self, text: Text) -> Text:
        """Only tokens go, so offsets and excerpts are still those of the documents."""
        kept = ~self._covered(text.tokens)
        if kept.all():
            return text
        before = np.concatenate([[0], np.cumsum(kept)])
        columns = (column[kept] for column in text.tokens[:-1])
        tokens = Tokens._make([*columns, before[text.tokens.piece_bounds]])
        # What followed a cut now follows the token before it.
        flags, old_bounds = text.tokens.flags, text.tokens.piece_bounds
        ends = np.flatnonzero(~kept & (np.append(kept[1:], True) | (flags & EDGE > 0)))
        firsts = old_bounds[np.searchsorted(old_bounds, ends, "right") - 1]
        ends = ends[before[ends] > before[firsts]]  # of a field's start, nothing is before it
        tokens.flags[before[ends] - 1] |= flags[ends] & (BREAK | PARAGRAPH | EDGE)
        return replace(text, tokens=tokens, documents=before[text.documents])

    def cut_from_items(self, benchmark: Benchmark) -> Benchmark:
        items = benchmark.items
        texts = [
            text
            for item in items
            for text in (
                item.question,
                item.passage,
                item.answer or "",
                *item.restatements,
                *item.statements,
            )
        ]
        cut = iter(self._cut(texts))
        changed = [
            replace(
                item,
                question=next(cut),
                passage=next(cut),
                answer=next(cut) or None,
                restatements=tuple(next(cut) for _ in item.restatements),
                statements=tuple(next(cut) for _ in item.statements),
            )
            for item in items
        ]
        return replace(benchmark, items=tuple(changed))

    def _cut(self, texts: list[str]) -> list[str]:
        batch = TextBatch.of_texts(texts)
        tokens, (data, offsets) = self._vocabulary.tokenise(batch), batch.utf8()
        covered = np.flatnonzero(self._covered(tokens))
        pieces = np.searchsorted(tokens.piece_bounds, covered, "right") - 1
        # A token takes with it the marks that follow it.
        following = np.append(tokens.starts[1:], len(data))[covered]
        ends = np.minimum(following, offsets[pieces + 1])
        kept = np.ones(len(data), np.bool_)
        for start, end in zip(tokens.starts[covered], ends, strict=True):
            kept[start:end] = False
        result = list(texts)
        for piece in np.unique(pieces):
            part = slice(offsets[piece], offsets[piece + 1])
            result[piece] = data[part][kept[part]].tobytes().decode().strip()
        return result
