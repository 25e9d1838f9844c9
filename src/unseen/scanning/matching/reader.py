"""The reader: an entailment model's view of the few short pairs that the verdict leaves in doubt.

Two questions on one topic have nearly the same vector. A model that reads both together sees that
they ask for different things.
"""

import threading
import time

import numpy as np
from numpy.typing import NDArray

from unseen.inference.entailment import ENTAILMENT, LABELS, Entailment

# The form as the premise; then, in a deep scan, the window too.
READINGS = (*LABELS, *(f"{label}_back" for label in LABELS))


class Reader:
    """Loads its model when it is first needed. Safe to share between threads."""

    def __init__(self, on_gpu: bool = False) -> None:
        self._lock, self._on_gpu = threading.Lock(), on_gpu
        self._model: Entailment | None = None
        self.models: dict[str, str] = {}
        self.load_seconds = (0.0, 0.0)  # wall and CPU

    def read(self, form: str, window: str, *, both_ways: bool) -> NDArray[np.float32]:
        """The first half of READINGS, or all."""
        pairs = [(form, window), (window, form)][: 1 + both_ways]
        return np.concatenate([self._loaded().logits(*pair) for pair in pairs])

    def _loaded(self) -> Entailment:
        with self._lock:
            if self._model is None:
                wall, cpu = time.perf_counter(), time.thread_time()
                self._model = Entailment(self._on_gpu)
                self.models = {ENTAILMENT.repo: ENTAILMENT.revision}
                self.load_seconds = (time.perf_counter() - wall, time.thread_time() - cpu)
            return self._model
