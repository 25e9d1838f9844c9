"""Gets the log-probabilities of texts from a model, and keeps them so that a run can resume."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unseen.inference.cache import DiskCache, key_of
from unseen.lab.examples import Turn
from unseen.results.detection import FORMAT_VERSION

# A column for each token of a text. Row 0 is its log-probability, and row 1 the same in standard
# deviations from the mean over the vocabulary. What is not known is NaN, as for a first token.
# A text that is too long for the model has no columns.
Scores = NDArray[np.float32]

Score = Callable[[Sequence[str]], Mapping[str, Scores]]
Chat = Callable[[Sequence[Turn]], str]  # a chat template

NO_SCORES: Scores = np.zeros((2, 0), np.float32)


class Scorer(Protocol):
    name: str
    fingerprint: str
    start: str  # a token that may begin a document, if the tokenizer does not add it
    chat: Chat | None

    def score(self, texts: Sequence[str]) -> Iterator[dict[int, Scores]]:
        """A few at a time, in any order."""


def scores_of(
    scorer: Scorer, texts: Sequence[str], cache: DiskCache, tell: Callable[[int, int], None]
) -> dict[str, Scores]:
    """`tell` gets the characters that are done, and all of them."""
    texts = sorted(set(texts) - {""})
    keys = {text: key_of(FORMAT_VERSION, scorer.fingerprint, text) for text in texts}
    kept = {text: value for text in texts if (value := cache.get(keys[text])) is not None}
    found = {text: np.frombuffer(value, np.float32).reshape(2, -1) for text, value in kept.items()}
    if wanted := [text for text in texts if text not in found]:
        done, total = sum(map(len, found)), sum(map(len, texts))
        tell(done, total)
        for batch in scorer.score(wanted):
            new = {wanted[n]: scores for n, scores in batch.items()}
            # A refusal is not kept, since the server may be started again with more context.
            cache.put((keys[text], each.tobytes()) for text, each in new.items() if each.size)
            found |= new
            done += sum(map(len, new))
            tell(done, total)
    return found | {"": NO_SCORES}
