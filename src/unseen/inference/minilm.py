"""all-MiniLM-L6-v2 on ONNX Runtime, which the boundaries read with."""

import numpy as np
from numpy.typing import NDArray

from unseen.inference.bi_encoders import unit
from unseen.inference.downloads import PinnedModel, model_folder
from unseen.inference.runtime import session_of

MINILM = PinnedModel(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model_quantized.onnx"),
)
# The length that the model was trained on. Longer input costs more and ranks no better.
MAX_TOKENS = 128
MAX_CHARACTERS = 16 * MAX_TOKENS


class MiniLM:
    """Safe to share between threads; each call uses one core."""

    name, revision = MINILM.repo, MINILM.revision

    def __init__(self) -> None:
        from tokenizers import Tokenizer

        folder = model_folder(MINILM)
        self._tokenizer = Tokenizer.from_file(str(folder / MINILM.files[0]))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._session = session_of(folder / MINILM.files[1])

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        """A unit vector for each text. They go one at a time, since the model scales its
        activations by the range of the whole batch."""
        means = np.empty((len(texts), 384), np.float32)
        for mean, text in zip(means, texts, strict=True):
            ids = np.array([self._tokenizer.encode(text[:MAX_CHARACTERS]).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            mean[:] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return unit(means)
