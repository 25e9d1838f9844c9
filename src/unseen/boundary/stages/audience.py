"""The audience stage: text may be easy to read, and still not be meant for a child.

Listed cues find adult themes, adverts, boilerplate and chatter. A linear model finds the rest, such
as news and personal blogs. Both are the same for every built-in grade.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.model import Linear, read_boundary
from unseen.boundary.stages.classifier import Classifier, Features, highest_by_document
from unseen.boundary.stages.word_counts import cues, first_of_each
from unseen.boundary.text.lexicon import DATA
from unseen.boundary.text.tokens import Mask, Reasons, Text


def listed(text: Text, live: Mask) -> Reasons:
    windows, reasons = text.windows.of(live), Reasons()
    for window, (kind, found) in cues("audience.toml").best(text, windows).items():
        reason = f"not for children ({kind}): {', '.join(found[:5])}"
        reasons.setdefault(int(windows.documents[window]), reason)
    return reasons


def modelled(text: Text, live: Mask, classifier: Classifier) -> Reasons:
    """It reads the classifier's features, which cost more to make than to score."""
    windows, features, _ = classifier.score(text, live)
    scores, bars = features.scores(_model()), features.pick(_model().thresholds)
    return {
        int(windows.documents[n]): "not for children: reads like news, an advert or adults' talk "
        f"({scores[n] - bars[n]:+.1f} from the limit)"
        for n in first_of_each(windows, scores > bars)
    }


def clearances(text: Text) -> NDArray[np.float64]:
    """By document: how far under its threshold the least childlike window is."""
    features = Features.of(text, text.windows)
    over = features.scores(_model()) - features.pick(_model().thresholds)
    return -highest_by_document(over, features.documents, len(text))


@cache
def _model() -> Linear:
    """From `fitting/boundary/audience.py`, stored as a boundary that has only a classifier."""
    return read_boundary(DATA / "boundary/audience.npz").levels[0].linear
