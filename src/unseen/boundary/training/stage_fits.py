"""Fits each stage. A text's score always comes from a fold that did not train on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.model import AgeRule, Floats, LaterWords, Linear
from unseen.boundary.stages import word_counts
from unseen.boundary.stages.classifier import (
    Features,
    by_form,
    head_inputs,
    highest_by_document,
    parts_of,
)
from unseen.boundary.text.lexicon import Lexicon
from unseen.boundary.text.tokens import Ints, Mask, Text
from unseen.kernels.boundary import words as w
from unseen.kernels.boundary.grams import BITS, FORMS, GRAM_GAINS, Grams

# The share of the text within the boundary that a cheap stage may drop. More spares the classifier.
STAGE_LOSS = 0.02
# As in LittleCurriculum: a later word is at least 2 ** 4 times as common beyond as within.
LOG_RATIO = 4
# One hard word does not make a short text hard.
SPARE_WORDS = 1
# Children's books are full of noises and borrowed words, so this is far over the paper's 5%.
UNKNOWN_SHARE = 0.25
LINEAR_PENALTY, HEAD_PENALTY = 1.0, 20.0
# By form. Wider asks the transformer more often, which is slower. It helps most with short texts,
# where the linear model has little to count.
DOUBTS = np.array([1.0, 0.7, 0.2, 0.15], np.float32)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z“\"])|(?<=[.!?][”\"])\s+(?=[A-Z“\"])|\n\s*\n")

# It stops when a step gains under this share of the loss. A closer fit takes far longer.
_SOLVER = {"maxiter": 150, "maxcor": 8, "ftol": 1e-4}
# A hashed n-gram's weight is held this much less than a measure's, since each is seldom seen.
GRAM_FREEDOM = 3.0


@dataclass(frozen=True)
class Example:
    text: str
    is_beyond: bool
    fold: int  # parts of one source text share a fold
    weight: float = 1  # with 0 it is scored, and not learned from
    is_whole: bool = True  # and not a part of another example


def sentences(text: str) -> list[str]:
    return [each for each in map(str.strip, _SENTENCE_END.split(text)) if len(each.split()) >= 4]


class Training:
    """Arrays by example, unless they say otherwise."""

    def __init__(self, examples: Sequence[Example], lexicon: Lexicon) -> None:
        self.text = Text.of([each.text for each in examples], lexicon)
        self.features = Features.of(self.text, self.text.windows)
        self.is_beyond = np.array([each.is_beyond for each in examples])
        self.is_whole = np.array([each.is_whole for each in examples])
        self.folds = np.array([each.fold for each in examples])
        self.owners = self.text.windows.documents  # by window
        weights = np.array([each.weight for each in examples], np.float32)
        # A long text says more than a short one, and not in proportion.
        self._weights = (weights / np.sqrt(np.bincount(self.owners), dtype=np.float32))[self.owners]
        self._within = ~self.is_beyond & self.is_whole
        # What is lost if it is dropped: its tokens.
        self._stakes = self._within * (self.text.documents.ends - self.text.documents.firsts)

    def highest(self, by_window: NDArray) -> NDArray[np.float64]:
        return highest_by_document(by_window, self.owners, len(self.text))

    def vocabulary(self, youngest: float = 6, taught: tuple[str, ...] = ()) -> AgeRule | None:
        """The earliest age that costs little. None if age does not tell the sides apart."""
        text = self.text
        for age in np.arange(youngest, 17, 0.5).tolist():
            rule = AgeRule(age, unknown_share=UNKNOWN_SHARE, spare_words=SPARE_WORDS, taught=taught)
            stage = word_counts.Vocabulary(rule, text.lexicon)
            late, unknown = stage.late_or_unknown(text, text.windows, text.window_sorts)
            if np.average(self.highest(late) > 0, weights=self._stakes) <= STAGE_LOSS:
                fails = self.highest(late | unknown) > 0
                lost = fails[self._within].mean()
                caught = fails[self.is_beyond & self.is_whole].mean()
                return rule if caught > 3 * max(lost, STAGE_LOSS) else None
        return None

    def frequency(self, terms: tuple[str, ...] = ()) -> tuple[LaterWords, Mask]:
        """And the examples that its words drop."""
        text, shares = self.text, np.zeros(len(self.owners))
        words = np.maximum(word_counts.words_in(text.window_sorts), 1)
        for fold in np.unique(self.folds):
            ratios = self._log_ratios(self.folds != fold)[text.lexicon.bases]
            own = self.folds[self.owners] == fold
            later = text.count_over(text.windows[own], ratios, LOG_RATIO)
            shares[own] = np.maximum(later - SPARE_WORDS, 0) / words[own]
        highest = self.highest(shares)
        share = float(np.quantile(highest[self._within], 1 - STAGE_LOSS / 3, method="higher"))
        ratios = self._log_ratios(np.ones(len(text), np.bool_))
        order = np.argsort(-ratios, kind="stable")[: (ratios > LOG_RATIO).sum()]
        listed = [text.lexicon.words[n] for n in order]
        return LaterWords(listed, share, SPARE_WORDS, terms), highest > share

    def _log_ratios(self, chosen: Mask) -> Floats:
        """By base form. Half a use is added within, so that a word must be well attested."""
        text, lexicon = self.text, self.text.lexicon
        sizes = text.documents.ends - text.documents.firsts
        is_word = text.tokens.flags & w.SORT == w.WORD
        rates = []
        for side, added in ((self.is_beyond, 1e-9), (~self.is_beyond, 0.5)):
            words = text.tokens.words[is_word & np.repeat(chosen & side & self.is_whole, sizes)]
            counts = np.bincount(lexicon.bases[words], minlength=len(lexicon.words))
            rates.append((counts + added) / max(len(words), 1))
        return np.log2(rates[0] / rates[1]).astype(np.float32)

    def linear(
        self, penalty: float = LINEAR_PENALTY, favour_telling: bool = False
    ) -> tuple[list[Linear], Floats]:
        """A model for each fold, with thresholds of 0; and the scores by window."""
        features, labels = self.features, self.is_beyond[self.owners].astype(np.float32)
        models, scores = [], np.zeros(len(labels), np.float32)
        for fold in np.unique(self.folds):
            own = self.folds[self.owners] == fold
            problem = features.measures, features.forms, labels, self._weights * ~own
            measures, grams = solve(*problem, penalty, features.grams, 0, favour_telling)
            models.append(Linear(grams, measures, np.zeros(FORMS, np.float32), 0, DOUBTS))
            scores[own] = features.scores(models[-1])[own]
        return models, scores

    def settled(self, models: list[Linear], thresholds: Floats, doubts: Floats = DOUBTS) -> Linear:
        """The folds' mean, with a threshold for parts that few texts within the boundary reach."""
        parts = parts_of(self.text, self.text.windows.of(self._within))
        features, scores = Features.of(self.text, parts), np.zeros(len(parts))
        for fold, model in zip(np.unique(self.folds), models, strict=True):
            own = self.folds[parts.documents] == fold
            scores[own] = features.scores_alone(model)[own]
        highest = highest_by_document(scores, parts.documents, len(self.text))
        highest = np.append(highest[np.isfinite(highest)], 0)
        bar = max(
            float(np.quantile(highest, 1 - STAGE_LOSS / 4, method="higher")),
            (thresholds + doubts).max(),
        )
        # Whole 128ths make the file a fifth of the size, and change no score that matters.
        grams = np.round(np.mean([model.grams for model in models], axis=0) * 128) / 128
        measures = np.mean([model.measures for model in models], axis=0)
        return Linear(grams, measures, thresholds, float(bar), doubts)

    def head(self, scores: Floats, windows: Ints, embeddings: Floats) -> tuple[Floats, Floats]:
        """From the embeddings of some windows: a head's weights, and those windows' new scores."""
        owners, forms, offsets = self.owners[windows], self.features.forms[windows], scores[windows]
        inputs, labels = head_inputs(offsets, embeddings), self.is_beyond[owners].astype(np.float32)
        heads, corrected = [], offsets.copy()
        for fold in np.unique(self.folds):
            own = self.folds[owners] == fold
            weights = self._weights[windows] * ~own
            heads.append(solve(inputs, forms, labels, weights, HEAD_PENALTY, offsets=offsets)[0])
            corrected[own] += by_form(inputs[own], heads[-1], forms[own])
        return np.mean(heads, axis=0), corrected


def solve(
    inputs: Floats,  # by window and input
    forms: Ints,  # this and the rest are by window
    labels: Floats,  # 1 is beyond
    weights: Floats,  # 0 leaves the window out
    penalty: float,
    grams: Grams | None = None,
    offsets: Floats | float = 0,  # added to the scores
    favour_telling: bool = False,  # holds an n-gram less the more it is of one side, as NBSVM does
) -> tuple[Floats, Floats]:
    """Logistic regression with weights for each form of window, pulled towards shared ones.

    It gives the weights by form and input, and those by bucket. SciPy minimises it, since
    scikit-learn's has no offsets, which a transformer's head needs.
    """
    from scipy import optimize, sparse, special

    bounds, buckets = grams or (np.zeros(len(forms) + 1, np.int64), np.zeros(0, np.int32))
    sizes, (used, columns) = np.diff(bounds), np.unique(buckets, return_inverse=True)
    values = np.repeat(GRAM_FREEDOM * GRAM_GAINS[forms] / np.sqrt(np.maximum(sizes, 1)), sizes)
    hashed = sparse.csr_array((values, columns, bounds), shape=(len(forms), len(used)))
    rows = np.flatnonzero(weights)
    inputs, forms, labels, weights = inputs[rows], forms[rows], labels[rows], weights[rows]
    hashed, offsets = hashed[rows], np.broadcast_to(offsets, len(sizes))[rows]
    scale = np.ones(len(used))
    if favour_telling:
        rates = [(weights * (labels == side)) @ (hashed > 0) + 2 for side in (0, 1)]
        scale = 0.5 + 0.7 * np.abs(np.log(rates[1] / rates[1].sum() / (rates[0] / rates[0].sum())))
        hashed = hashed @ sparse.diags_array(scale)
    # By window: 1 for its own form's row of weights, and for the last row, which all forms share.
    uses = np.column_stack([forms[:, None] == np.arange(FORMS), np.ones(len(forms), np.float32)])
    # Measures that move together slow the descent; it runs in axes that undo most of that.
    spread, axes = np.linalg.eigh((inputs.T * weights) @ inputs / 50)
    turn, split = axes / np.sqrt(1 + np.maximum(spread, 0) / penalty), (FORMS + 1) * len(axes)

    def objective(point: Floats) -> tuple[float, Floats]:
        dense, rare = point[:split].reshape(FORMS + 1, -1) @ turn.T, point[split:]
        scores = (inputs @ dense.T.astype(np.float32) * uses).sum(axis=1) + hashed @ rare + offsets
        loss = weights @ (np.logaddexp(0, scores) - labels * scores)
        slopes = weights * (special.expit(scores) - labels)
        dense_slope = ((uses.T * slopes.astype(np.float32)) @ inputs + penalty * dense) @ turn
        size = np.square(dense).sum() + rare @ rare
        return loss + penalty * size / 2, np.append(dense_slope, slopes @ hashed + penalty * rare)

    start, by_bucket = np.zeros(split + len(used)), np.zeros(1 << BITS, np.float32)
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=_SOLVER).x
    dense, by_bucket[used] = best[:split].reshape(FORMS + 1, -1) @ turn.T, best[split:] * scale
    return (dense[:-1] + dense[-1]).astype(np.float32), GRAM_FREEDOM * by_bucket
