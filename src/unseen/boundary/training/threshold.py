"""Sets a boundary's threshold on held-out texts, so that its leak has a confidence bound.

Each text gets the lowest threshold at which it would be kept. The threshold is then an order
statistic of those beyond the boundary, whose leak has an exact binomial bound.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.leak_bounds import most_hits
from unseen.boundary.model import Boundary, Floats
from unseen.boundary.stages.cascade import Cascade, apply
from unseen.boundary.stages.classifier import Features, head_scores, highest_by_document
from unseen.boundary.text.tokens import Text
from unseen.boundary.training.stage_fits import Example
from unseen.inference.encoders import encoder
from unseen.kernels.boundary.grams import FORMS

_HAIR = 1e-3  # keeps a threshold clear of a score, which rounding could move


def with_threshold(cascade: Cascade, held: list[Example], max_leak: float) -> Boundary:
    (level,), text = cascade.levels, Text.of([each.text for each in held], cascade.lexicon)
    is_beyond, live = np.array([each.is_beyond for each in held]), np.ones(len(held), np.bool_)
    for name, checks in cascade.stages().items():
        if name not in ("classifier", "transformer"):
            apply(checks, text, live)
    windows = text.windows.of(live)
    features = Features.of(text, windows)
    scores, doubt = features.scores(level.linear), level.linear.doubts[features.forms]

    def threshold_of(by_window: Floats) -> float:
        needed = highest_by_document(by_window, windows.documents, len(held))
        return _threshold(np.where(live, needed, np.inf), is_beyond, max_leak)

    alone = threshold_of(scores)
    # A head moves a window's score by at most `doubt`, so farther windows cannot matter.
    near = np.flatnonzero(np.abs(scores - alone) <= doubt + level.linear.doubts.max() + _HAIR)
    with_heads = []
    for name, head in level.heads.items():
        embeddings = encoder(name)(text.excerpts(windows[near]))
        corrected = scores.copy()
        corrected[near] = head_scores(head, scores[near], embeddings, features.forms[near])
        with_heads.append(threshold_of(np.clip(corrected, scores - doubt, scores + doubt)))
    chosen = min(with_heads, default=alone)
    thresholds = np.full(FORMS, chosen, np.float32)
    part_threshold = max(level.linear.part_threshold, chosen + level.linear.doubts.max())
    linear = replace(level.linear, thresholds=thresholds, part_threshold=part_threshold)
    heads = {name: replace(head, thresholds=thresholds) for name, head in level.heads.items()}
    return replace(cascade.boundary, levels=(replace(level, linear=linear, heads=heads),))


def _threshold(needed: NDArray, is_beyond: NDArray[np.bool_], max_leak: float) -> float:
    beyond, within = np.sort(needed[is_beyond]), needed[~is_beyond & np.isfinite(needed)]
    loosest = beyond[max(most_hits(len(beyond), max_leak), 0)] - _HAIR
    # Where the sides lie apart, a threshold past all of the texts within would gain nothing.
    return float(min(loosest, within.max(initial=0) + _HAIR))
