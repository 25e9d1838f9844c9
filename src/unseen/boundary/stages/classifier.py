"""The last two stages: a linear model on every window, and a transformer where it is unsure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.model import MULTIPLE_CHOICE, Floats, Head, Level, Linear
from unseen.boundary.stages.word_counts import Phrases, first_of_each
from unseen.boundary.text.lexicon import english
from unseen.boundary.text.tokens import Ints, Mask, Reasons, Spans, Text
from unseen.inference.encoders import encoder
from unseen.kernels.boundary import grams, passages
from unseen.kernels.boundary import words as w

# Within a window, a run of about this many words is also judged alone, so that a hard paragraph or
# turn cannot hide among easy ones.
PART_WORDS = 40
# A whole paragraph of this many words says enough to be held to a stricter limit than a part. The
# easier its document, the more it is out of place, so this share of the document's score is taken
# off its own. With none, lessons lose their hardest paragraph; with more, stories lose their notes.
PARAGRAPH_WORDS, CONTRAST = 28, 0.3
# The most that easy windows lower the score of a harder one in their document. With none, a long
# easy text is dropped for one unlucky window; with more, a hard passage gets through.
CONTEXT_PULL = 2.5
# A reason names no word that is learned earlier than this.
NOTABLE_AGE = 6
# These bring a head's inputs to the scale at which one penalty suits them all.
_SCORE_SCALE, _EMBEDDING_SCALE = 0.25, 4.0


@dataclass(frozen=True)
class Features:
    """By window. They do not depend on the boundary."""

    grams: grams.Grams  # its hashed words and word pairs
    measures: Floats  # by window and measure: sentence length, word ages, the mean word vector
    forms: Ints  # line, paragraph, passage or maths problem
    documents: Ints
    has_options: Mask  # it is a short multiple-choice question

    @classmethod
    def of(cls, text: Text, spans: Spans) -> "Features":
        words = text.lexicon
        traits = words.table.traits
        facts = grams.WordFacts(
            traits, words.zipf, words.estimates, words.vector_rows, words.vectors
        )
        measures, forms = grams.measure(text.tokens, spans.firsts, spans.ends, facts)
        hashed = grams.hash_grams(text.tokens, spans.firsts, spans.ends, forms, traits)
        has_options = np.isin(forms, (grams.LINE, grams.PARAGRAPH))
        for option in _options():
            has_options &= np.bincount(option.in_spans(text, spans)[0], minlength=len(spans)) > 0
        return cls(hashed, measures, forms, spans.documents, has_options)

    def pick(self, by_form: Floats) -> Floats:
        """Each window's own, of some thresholds or doubts."""
        is_question = self.has_options & (len(by_form) > MULTIPLE_CHOICE)
        return by_form[np.where(is_question, MULTIPLE_CHOICE, self.forms)]

    def scores_alone(self, linear: Linear) -> Floats:
        sparse = grams.gram_scores(self.grams, linear.grams) * grams.GRAM_GAINS[self.forms]
        return sparse + by_form(self.measures, linear.measures, self.forms)

    def scores(self, linear: Linear) -> Floats:
        """Each drawn down towards its document's mean."""
        alone = self.scores_alone(linear)
        means = _means(alone, self.documents)[self.documents]
        return (alone - np.clip(alone - means, 0, CONTEXT_PULL)).astype(np.float32)


@cache
def _options() -> list[Phrases]:
    return [Phrases([f"{letter})", f"{letter}."], english()) for letter in "BC"]


def by_form(inputs: Floats, weights: Floats, forms: Ints) -> Floats:
    """Row by row, so that no score depends on how documents fall into batches."""
    return (inputs * weights[forms]).sum(axis=1)


def parts_of(text: Text, windows: Spans) -> Spans:
    firsts, ends, owners = passages.short_parts(
        text.tokens.flags, windows.firsts, windows.ends, PART_WORDS
    )
    return Spans(firsts, ends, windows.documents[owners])


def _means(scores: Floats, documents: Ints) -> NDArray[np.floating]:
    return np.bincount(documents, scores) / np.maximum(np.bincount(documents), 1)


def paragraph_scores(
    text: Text, live: Mask, linear: Linear, windows: Spans, scores: Floats
) -> tuple[Spans, Floats]:
    """The long paragraphs of the live documents that have others, given the windows' scores."""
    flags, documents = text.tokens.flags, text.documents
    bounds = np.append(np.flatnonzero(flags & (w.STARTS_LINE | w.STARTS_PIECE)), len(flags))
    spans = Spans(bounds[:-1], bounds[1:], np.searchsorted(documents.ends, bounds[:-1], "right"))
    is_part = np.diff(bounds) < (documents.ends - documents.firsts)[spans.documents]
    is_long = passages.count_sorts(flags, bounds)[:, : w.MARK].sum(axis=1) >= PARAGRAPH_WORDS
    spans = spans[is_part & is_long].of(live)
    around = _means(scores, windows.documents)[spans.documents].astype(np.float32)
    return spans, Features.of(text, spans).scores_alone(linear) - np.float32(CONTRAST) * around


def head_inputs(scores: Floats, embeddings: Floats) -> Floats:
    """By window: 1, the linear score, and the embedding."""
    columns = [np.ones(len(scores)), _SCORE_SCALE * scores, _EMBEDDING_SCALE * embeddings]
    return np.column_stack(columns).astype(np.float32)


def head_scores(head: Head, scores: Floats, embeddings: Floats, forms: Ints) -> Floats:
    return scores + by_form(head_inputs(scores, embeddings), head.weights, forms)


def highest_by_document(values: NDArray, documents: Ints, count: int) -> NDArray[np.float64]:
    highest = np.full(count, -np.inf)
    np.maximum.at(highest, documents, values)
    return highest


class Classifier:
    """For one batch. With a transformer, the linear stage drops only what it is sure of."""

    def __init__(
        self, levels: Sequence[Level], transformer: str | None, is_always_unsure: bool = False
    ) -> None:
        self._levels, self._transformer = levels, transformer
        self._is_always_unsure = is_always_unsure
        self._scored: tuple[Spans, Features, list[Floats]] | None = None
        # Scores less their limits, with their documents: each level's windows, then the parts.
        self._margins: list[tuple[Floats, Ints]] = []

    def score(self, text: Text, live: Mask) -> tuple[Spans, Features, list[Floats]]:
        """The windows that were live at the first call, and their scores at each level."""
        if self._scored is None:
            windows = text.windows.of(live)
            features = Features.of(text, windows)
            scores = [features.scores(level.linear) for level in self._levels]
            self._scored = windows, features, scores
            for level, own in zip(self._levels, scores, strict=True):
                margins = own - features.pick(level.linear.thresholds)
                self._margins.append((margins, windows.documents))
        return self._scored

    def highest_margins(self, count: int) -> NDArray[np.float64]:
        """By document, after the stages. It is over 0 for just those that they dropped."""
        highest = np.full(count, -np.inf)
        for margins, documents in self._margins:
            np.maximum.at(highest, documents, margins)
        return highest

    def linear(self, text: Text, live: Mask) -> Reasons:
        windows, features, all_scores = self.score(text, live)
        # Even of a document that a window drops, since a looser threshold may let that pass.
        parts, reached = parts_of(text, windows.of(live)), live.copy()
        reasons: Reasons = {}
        for level, scores in zip(self._levels, all_scores, strict=True):
            bars = level.linear.thresholds + level.linear.doubts * bool(self._transformer)
            reasons |= _over(text, live, windows, scores, features.pick(bars))
        features = Features.of(text, parts)
        for linear, own in zip((each.linear for each in self._levels), all_scores, strict=True):
            checks = [(parts, features.scores_alone(linear), linear.part_threshold)]
            if (limit := linear.paragraph_threshold) is not None:
                checks.append((*paragraph_scores(text, reached, linear, windows, own), limit))
            for spans, scores, limit in checks:
                bars = np.full(len(spans), limit, np.float32)
                self._margins.append((scores - bars, spans.documents))
                reasons |= _over(text, live, spans, scores, bars)
        return reasons

    def transformer(self, text: Text, live: Mask) -> Reasons:
        assert self._transformer
        windows, features, all_scores = self.score(text, live)
        reasons: Reasons = {}
        embeddings: dict[int, Floats] = {}  # by window, since levels ask about the same ones
        for level, scores, (margins, _) in zip(
            self._levels, all_scores, self._margins, strict=False
        ):
            head, linear = level.heads[self._transformer], level.linear
            is_unsure = scores > features.pick(linear.thresholds - linear.doubts)
            asked = np.flatnonzero((is_unsure | self._is_always_unsure) & live[windows.documents])
            if not len(asked):
                continue
            if new := [n for n in asked.tolist() if n not in embeddings]:
                vectors = encoder(self._transformer)(text.excerpts(windows[np.array(new)]))
                embeddings.update(zip(new, vectors, strict=True))
            vectors = np.array([embeddings[n] for n in asked.tolist()])
            corrected = head_scores(head, scores[asked], vectors, features.forms[asked])
            bars = features.pick(head.thresholds)[asked]
            margins[asked] = corrected - bars
            reasons |= _over(text, live, windows[asked], corrected, bars)
        return reasons


def _over(text: Text, live: Mask, spans: Spans, scores: Floats, bars: NDArray) -> Reasons:
    """Marks as dead the documents with a span that scores over its bar."""
    chosen = first_of_each(spans, (scores > bars) & live[spans.documents])
    failing = spans[chosen]
    live[failing.documents] = False
    hardest = text.worst_words(failing, text.lexicon.estimates, NOTABLE_AGE)
    rows = zip(failing.documents.tolist(), scores[chosen], bars[chosen], hardest, strict=True)
    return {
        document: f"reads as beyond the boundary ({score - bar:+.1f} from the limit)"
        + (f"; hardest words: {words}" if words else "")
        for document, score, bar, words in rows
    }
