"""Stage 3: a linear model on every window, and a transformer on those that it is unsure of."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.model import Floats, Head, Linear
from unseen.boundary.text import Ints, Spans, Text
from unseen.kernels import grams, passages

# Within a window, a run of about this many words is also judged alone, so that a hard paragraph or
# turn cannot hide among easy ones.
PART_WORDS = 40
# These bring a head's inputs to the scale at which one penalty suits them all.
_SCORE_SCALE, _EMBEDDING_SCALE = 0.25, 4.0


@dataclass(frozen=True)
class Features:
    """By window. They do not depend on the boundary."""

    grams: grams.Grams
    measures: Floats
    forms: Ints

    @classmethod
    def of(cls, text: Text, spans: Spans) -> "Features":
        words = text.lexicon
        traits = words.table.traits
        facts = grams.WordFacts(traits, words.zipf, words.estimates, words.vector_rows, words.vectors)
        measures, forms = grams.measure(text.tokens, spans.firsts, spans.ends, facts)
        hashed = grams.hash_grams(text.tokens, spans.firsts, spans.ends, forms, traits)
        return cls(hashed, measures, forms)

    def scores(self, linear: Linear) -> Floats:
        sparse = grams.gram_scores(self.grams, np.arange(len(self.forms)), linear.grams)
        return sparse + by_form(self.measures, linear.measures, self.forms)

    def margins(self, linear: Linear) -> Floats:
        """Positive beyond the boundary."""
        return self.scores(linear) - linear.thresholds[self.forms]


def by_form(inputs: Floats, weights: Floats, forms: Ints) -> Floats:
    """Row by row, so that no score depends on how documents fall into batches."""
    return (inputs * weights[forms]).sum(axis=1)


def parts_of(text: Text, windows: Spans) -> Spans:
    firsts, ends, owners = passages.short_parts(
        text.tokens.flags, windows.firsts, windows.ends, PART_WORDS
    )
    return Spans(firsts, ends, windows.documents[owners])


def head_inputs(scores: Floats, embeddings: Floats) -> Floats:
    columns = [np.ones(len(scores)), _SCORE_SCALE * scores, _EMBEDDING_SCALE * embeddings]
    return np.column_stack(columns).astype(np.float32)


def head_margins(head: Head, scores: Floats, embeddings: Floats, forms: Ints) -> Floats:
    correction = by_form(head_inputs(scores, embeddings), head.weights, forms)
    return scores + correction - head.thresholds[forms]


def highest_by_document(values: NDArray, documents: Ints, count: int) -> NDArray[np.float64]:
    highest = np.full(count, -np.inf)
    np.maximum.at(highest, documents, values)
    return highest
