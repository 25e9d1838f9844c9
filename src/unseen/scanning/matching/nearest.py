"""The deep search: every window is embedded, and gives its nearest forms.

Embedding each run of sentences would cost some thirty times the text. So each sentence is embedded
once, the sum of their vectors stands in for a run's, and only the best runs that do not overlap are
embedded themselves, with each short field as a whole. That costs two or three times the text.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unseen.inference.bi_encoders import unit
from unseen.inference.embedders import Embedder, cached_vectors
from unseen.items.forms import Role
from unseen.kernels import tokens as t
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.text import Text

# More forms for each window find an item behind its siblings, and give more pairs to score.
FORMS_PER_WINDOW = 3
# In tokens. Past the second, a line break ends a sentence, as it does in code.
SHORTEST_SENTENCE, LONG_LINE, LONGEST_SENTENCE = 4, 24, 64
LONGEST_RUN = 8  # sentences
LONGEST_FIELD = 400  # tokens, of one that is also embedded whole
# Sentences. These bound the cosines held at once, and the vectors.
STRETCH, SENTENCES_AT_ONCE = 128, 2048

Window = tuple[int, int]  # first token, end token
# Takes a document, its windows, and their cosines with each of `NearestForms.forms`.
OnCosines = Callable[[int, list[Window], NDArray[np.float32]], None]


def sentence_bounds(flags: NDArray[np.int32], start: int, end: int) -> list[int]:
    """Where the sentences of one field start, and where the last one ends."""
    bounds = [start]
    marked = np.flatnonzero(flags[start:end] & (t.STOP | t.QUESTION | t.LINE | t.PARAGRAPH))
    for after in [*(marked + start + 1).tolist(), end]:
        while after - bounds[-1] > LONGEST_SENTENCE + SHORTEST_SENTENCE:
            bounds.append(bounds[-1] + LONGEST_SENTENCE)
        length = after - bounds[-1]
        if after == end:
            bounds += [end] if length else []
        elif length >= SHORTEST_SENTENCE and (
            flags[after - 1] & (t.STOP | t.QUESTION | t.PARAGRAPH)
            or flags[after] & t.CAPITAL
            or length >= LONG_LINE
        ):
            bounds.append(after)
    return bounds


@dataclass(frozen=True)
class _Stretch:
    """Sentences in a row of one field. Their windows depend on nothing else in the batch."""

    document: int
    bounds: list[int]
    is_whole_field: bool

    @property
    def sentences(self) -> list[Window]:
        return list(zip(self.bounds, self.bounds[1:], strict=False))


class NearestForms:
    """Safe to share between threads."""

    def __init__(self, index: Index, embedder: Embedder, workers: int = 1) -> None:
        self._embedder, forms = embedder, index.forms
        asking = np.flatnonzero((index.roles <= Role.RESTATEMENT) & (np.diff(forms.bounds) > 0))
        is_real = forms.items[asking] < sum(len(each.items) for each in index.benchmarks)
        # Decoys are kept apart, so that they choose no window and push out no real form.
        self.forms, self._decoys = asking[is_real], asking[~is_real]
        texts = [index.form_list[form].text for form in asking]
        vectors = cached_vectors(embedder, texts, workers)
        self._vectors, self._decoy_vectors = vectors[is_real], vectors[~is_real]
        counts = [len(sentence_bounds(forms.flags, *forms.bounds[n : n + 2])) for n in self.forms]
        # One sentence more than nearly all items have, since a rewording may split one.
        self._longest_run = min(LONGEST_RUN, int(np.quantile(counts or [2], 0.95)))

    def search(
        self, text: Text, on_cosines: OnCosines | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Rows of (form, start token, end token, document) in that order, and their cosines."""
        places, cosines = [np.zeros((0, 4), np.int64)], [np.zeros(0, np.float32)]
        for document, windows, vectors in self._embedded(text) if len(self.forms) else ():
            real = vectors @ self._vectors.T
            if on_cosines:
                on_cosines(document, windows, real)
            few = min(FORMS_PER_WINDOW, len(self.forms))
            least = np.partition(real, -few, axis=1)[:, -few, None]
            sides = (self.forms, real), (self._decoys, vectors @ self._decoy_vectors.T)
            for forms, values in sides:
                window, form = np.nonzero(values >= least)
                columns = forms[form], np.array(windows)[window], np.full(len(form), document)
                places.append(np.column_stack(columns))
                cosines.append(values[window, form])
        # Stretches overlap, so a window can be met twice.
        distinct, first = np.unique(np.concatenate(places), axis=0, return_index=True)
        return distinct, np.concatenate(cosines)[first]

    def _embedded(self, text: Text) -> Iterator[tuple[int, list[Window], NDArray[np.float32]]]:
        for group in _groups(text):
            sentences = [stretch.sentences for stretch in group]
            singles = self._embed(text, sentences)
            runs = [self._runs(*pair) for pair in zip(group, singles, strict=True)]
            for n, vectors in enumerate(self._embed(text, runs)):
                both = np.vstack([singles[n], vectors]) if runs[n] else singles[n]
                yield group[n].document, sentences[n] + runs[n], both

    def _embed(self, text: Text, windows: list[list[Window]]) -> list[NDArray[np.float32]]:
        """One call for many stretches, which is what keeps a GPU or a server busy."""
        numbers: dict[str, int] = {}
        rows = [
            [numbers.setdefault(text.quote(*window), len(numbers)) for window in each]
            for each in windows
        ]
        vectors = self._embedder.embed(list(numbers)) if numbers else self._vectors[:0]
        return [vectors[each] for each in rows]

    def _runs(self, stretch: _Stretch, vectors: NDArray[np.float32]) -> list[Window]:
        """The runs of several sentences that are worth an embedding."""
        bounds, count = stretch.bounds, len(vectors)
        if count < 2:
            return []
        runs = [
            (first, first + length)
            for length in range(2, self._longest_run + 1)
            for first in range(count - length + 1)
        ]
        weighted = vectors * np.sqrt(np.diff(bounds), dtype=np.float32)[:, None]
        pooled = unit(np.array([weighted[first:end].sum(axis=0) for first, end in runs]))
        promise = (pooled @ self._vectors.T).max(axis=1)
        chosen, taken = set(), np.zeros(count, np.bool_)
        for n in np.argsort(-promise, kind="stable"):
            first, end = runs[n]
            if not taken[first:end].any():
                taken[first:end] = True
                chosen.add((bounds[first], bounds[end]))
        if stretch.is_whole_field and bounds[-1] - bounds[0] <= LONGEST_FIELD:
            chosen.add((bounds[0], bounds[-1]))
        return sorted(chosen)


def _groups(text: Text) -> Iterator[list[_Stretch]]:
    group: list[_Stretch] = []
    held, edges = 0, text.tokens.piece_bounds.tolist()
    owners = np.repeat(np.arange(len(text.batch)), np.diff(text.batch.first_piece)).tolist()
    for piece, document in enumerate(owners):
        bounds = sentence_bounds(text.tokens.flags, edges[piece], edges[piece + 1])
        if len(bounds) < 2:
            continue
        for first in range(0, max(1, len(bounds) - 1 - LONGEST_RUN), STRETCH - LONGEST_RUN):
            part = bounds[first : first + STRETCH + 1]
            group.append(_Stretch(document, part, len(part) == len(bounds)))
            held += len(part)
            if held >= SENTENCES_AT_ONCE:
                yield group
                group, held = [], 0
    if group:
        yield group
