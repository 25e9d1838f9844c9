"""What a bi-encoder makes of a form and a window."""

import threading
import time
from collections.abc import Callable

import numpy as np

from unseen.inference import bi_encoders
from unseen.inference.bi_encoders import BiEncoder, Encoded
from unseen.items.dressing import without_drawings
from unseen.kernels.network import products
from unseen.scanning.index.vocabulary import in_english

Texts = tuple[str, str]  # a form and a window
SIMILARITIES = (
    "embedding",
    *(
        f"{side}_{part}"
        for side in ("form", "window")
        for part in ("recall", "worst", "lost", "end")
    ),
)
LOADERS: dict[str, Callable[[bool], BiEncoder]] = {
    "english": bi_encoders.english,
    "multilingual": bi_encoders.multilingual,
}
FORMS_KEPT = 4096  # about 60 MB
# A token is lost if nothing is this near it. The last so many tokens often hold what is asked.
LOST_BELOW, LAST_TOKENS = 0.7, 8


def similarities(form: Encoded, window: Encoded) -> list[float]:
    """The cosine, and how near each token is to the nearest of the other text, as in BERTScore.
    Two questions on one topic have a high cosine, but each has a token with nothing near it."""
    cosines = products(form.tokens.astype(np.float32), window.tokens)
    found, end = [(form.vector * window.vector).sum()], slice(-LAST_TOKENS, None)
    for weights, best in (form.weights, cosines.max(axis=1)), (window.weights, cosines.max(axis=0)):
        met, lost = weights * best, weights * np.maximum(LOST_BELOW - best, 0)
        found += [met.sum() / weights.sum(), (weights - met).max(), lost.sum()]
        found += [met[end].sum() / weights[end].sum()]
    return [*map(float, found)]


class LazyEncoder:
    """Loads when it is first needed, and encodes a form only then: all of a large benchmark would
    take minutes. Safe to share between threads."""

    def __init__(self, name: str, on_gpu: bool = False) -> None:
        self._name, self._on_gpu, self._lock = name, on_gpu, threading.Lock()
        self._forms: dict[tuple[str, int], Encoded] = {}
        self.loaded: BiEncoder | None = None
        self.load_seconds = (0.0, 0.0)  # wall and CPU

    @property
    def model(self) -> BiEncoder:
        with self._lock:
            if self.loaded is None:
                wall, cpu = time.perf_counter(), time.thread_time()
                self.loaded = LOADERS[self._name](self._on_gpu)
                self.load_seconds = (time.perf_counter() - wall, time.thread_time() - cpu)
            return self.loaded

    def compare(self, pairs: list[Texts], exit: int, read: dict[str, Encoded]) -> list[list[float]]:
        """The `similarities` of each form and window. `read` holds the texts as the exit before
        left them, so that no layer runs twice, and then as this one does."""
        kept = self._forms = self._forms if len(self._forms) < FORMS_KEPT else {}
        new = {form for form, _ in pairs if (form, exit) not in kept}
        texts = sorted(new.union(window for _, window in pairs))
        begun, fresh = [t for t in texts if t in read], [t for t in texts if t not in read]
        encoded = self.model.deepen([read[text] for text in begun], exit)
        encoded += self.model.encode([*map(without_drawings, fresh)], exit)
        read.clear()
        read.update(zip(begun + fresh, encoded, strict=True))
        for form in new:
            tokens = read[form].tokens.astype(np.float16)
            kept[form, exit] = read[form]._replace(tokens=tokens, states=[])
        return [similarities(kept[form, exit], read[window]) for form, window in pairs]


def compared(
    encoders: dict[str, LazyEncoder],
    pairs: list[Texts],
    is_foreign: bool,
    is_last: bool,
    read: dict[str, Encoded],
) -> list[list[float]]:
    """The English encoder's first layers read every pair, a foreign one in its gloss. What they
    leave in doubt goes to its other layers, or as it was written to the multilingual encoder."""
    if is_foreign and is_last:
        return encoders["multilingual"].compare(pairs, 0, {})
    if is_foreign:
        pairs = [(in_english(form), in_english(window)) for form, window in pairs]
    return encoders["english"].compare(pairs, int(is_last), read)
