"""What a bi-encoder makes of a form and a window."""

import threading
import time
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from unseen.inference import bi_encoders
from unseen.inference.bi_encoders import BiEncoder, Encoded
from unseen.items.dressing import without_drawings

SIMILARITIES = ("embedding", "form_recall", "window_recall", "form_worst", "window_worst")
LOADERS: dict[str, Callable[[bool], BiEncoder]] = {
    "english": bi_encoders.english,
    "multilingual": bi_encoders.multilingual,
}
FORMS_KEPT = 4096  # about 60 MB


def similarities(form: Encoded, window: Encoded) -> list[float]:
    """The cosine, and how near each token is to the nearest of the other text, as in BERTScore.
    Two questions on one topic have a high cosine, but each has a token with nothing near it."""
    # einsum, because BLAS would start threads of its own.
    cosines = np.einsum("id,jd->ij", form.tokens.astype(np.float32), window.tokens)
    sides = (form.weights, cosines.max(axis=1)), (window.weights, cosines.max(axis=0))
    recalls = ((weights * best).sum() / weights.sum() for weights, best in sides)
    worst = ((weights * (1 - best)).max() for weights, best in sides)
    return [*map(float, ((form.vector * window.vector).sum(), *recalls, *worst))]


class LazyEncoder:
    """Loads when it is first needed, and encodes a form only then: all of a large benchmark would
    take minutes. Safe to share between threads."""

    def __init__(self, name: str, on_gpu: bool = False) -> None:
        self._name, self._on_gpu, self._lock = name, on_gpu, threading.Lock()
        self.loaded: BiEncoder | None = None
        self.load_seconds = (0.0, 0.0)  # wall and CPU
        self.form = lru_cache(FORMS_KEPT)(self._form)

    @property
    def model(self) -> BiEncoder:
        with self._lock:
            if self.loaded is None:
                wall, cpu = time.perf_counter(), time.thread_time()
                self.loaded = LOADERS[self._name](self._on_gpu)
                self.load_seconds = (time.perf_counter() - wall, time.thread_time() - cpu)
            return self.loaded

    def _form(self, text: str, exit: int) -> Encoded:
        (encoded,) = self.model.encode([without_drawings(text)], exit)
        return encoded._replace(tokens=encoded.tokens.astype(np.float16), states=[])

    def windows(
        self, texts: list[str], exit: int, before: dict[str, Encoded]
    ) -> dict[str, Encoded]:
        """`before` is what this gave for the exit before."""
        texts = sorted(set(texts))
        if exit:
            return dict(
                zip(texts, self.model.deepen([before[t] for t in texts], exit), strict=True)
            )
        return dict(zip(texts, self.model.encode([*map(without_drawings, texts)], 0), strict=True))
