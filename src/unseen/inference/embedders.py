"""Sentence embedders for the deep search, and a cache of the items' vectors."""

import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unseen.common.messages import UnseenError, cause_of, install_command
from unseen.inference.bi_encoders import english, unit
from unseen.inference.cache import DiskCache, key_of
from unseen.inference.endpoint import Endpoint, NoAnswerError

# Texts in one pass of a local model, or between two writes to the cache.
_BATCH = 64
# Texts in one request: the most that Text Embeddings Inference takes by default.
_REQUEST_BATCH = 32
_TOO_LONG = re.compile(r"tokens|characters|context length|too (long|large)", re.IGNORECASE)
# The most that one cut keeps of a text. More comes nearer to the limit, in more requests.
_KEPT_SHARE = 0.9
# A server has the same model as before if its vectors for this text have this cosine.
_PROBE, _SAME_MODEL = "Tell me the time.", 0.999


class Embedder(Protocol):
    """Safe to share between threads."""

    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """With the name, it identifies the vectors."""

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        """A unit vector for each text."""


def open_embedder(
    name: str | None = None, url: str | None = None, on_gpu: bool = False
) -> Embedder:
    if name is None:
        return english(on_gpu)
    return _Served(name, url) if url else _SentenceTransformer(name, on_gpu)


class _SentenceTransformer:
    def __init__(self, name: str, on_gpu: bool) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            cause = "--embedder needs the package sentence-transformers, from the `embedders` extra"
            raise UnseenError(cause, fix=install_command("embedders")) from None
        try:
            self._model = SentenceTransformer(name, device="cuda" if on_gpu else "cpu")
        except Exception as error:  # the hub's, the file system's or the model's own
            raise UnseenError(f"cannot load the embedder {name}", cause_of(error)) from None
        self.name, self.revision = name, _revision(name)
        self._lock = threading.Lock()  # its tokeniser keeps state

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        with self._lock:
            vectors = self._model.encode(texts, batch_size=_BATCH, show_progress_bar=False)
        return unit(np.asarray(vectors, np.float32))


def _revision(name: str) -> str:
    """The hub's commit, or for a folder a hash that changes when its files do."""
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(name)).is_dir():
        files = sorted(path for path in folder.resolve().rglob("*") if path.is_file())
        return key_of([(str(path), path.stat().st_mtime) for path in files]).hex()[:16]
    repo = name if "/" in name else f"sentence-transformers/{name}"
    config = try_to_load_from_cache(repo, "config.json")
    return Path(config).parent.name if isinstance(config, str) else "unknown"


class _Served:
    def __init__(self, name: str, url: str) -> None:
        self._endpoint = Endpoint(url)
        self.name, self.revision = name, self._endpoint.url
        self._batch = _REQUEST_BATCH

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        try:
            return self._in_parts(texts, self._batch)
        except NoAnswerError as error:
            raise UnseenError(f"no vectors from {self.name} at {self.revision}: {error}") from None

    def _in_parts(self, texts: list[str], size: int) -> NDArray[np.float32]:
        return np.vstack(
            [self._vectors(texts[at : at + size]) for at in range(0, len(texts), size)]
        )

    def _vectors(self, texts: list[str]) -> NDArray[np.float32]:
        """Only the server can count its model's tokens, so a text is cut when it says so."""
        while True:
            try:
                return self._endpoint.call(partial(self._request, texts))
            except NoAnswerError as error:
                if not error.is_refusal:
                    raise
                if len(texts) > 1:
                    half = (len(texts) + 1) // 2
                    if "batch size" in error.said:
                        self._batch = min(self._batch, half)
                    return self._in_parts(texts, half)
                is_long = error.status == 413 or _TOO_LONG.search(error.said)
                if not (is_long and (start := _cut(texts[0], error.said))):
                    raise
                texts = [start]

    def _request(self, texts: list[str], client: Any) -> NDArray[np.float32]:
        rows = client.embeddings.create(model=self.name, input=texts, encoding_format="float").data
        rows.sort(key=lambda row: row.index or 0)  # Gemini leaves out an index of 0
        vectors = np.array([row.embedding for row in rows], np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ValueError("not a vector for each text")
        return unit(vectors)


def _cut(text: str, refusal: str) -> str:
    """In the proportion of the limit to the count, which servers give in that order."""
    numbers = [int(each) for each in re.findall(r"\b\d{2,9}\b", refusal)]
    share = numbers[0] / numbers[1] if len(numbers) > 1 and numbers[0] < numbers[1] else 1
    return text[: int(len(text) * min(share, _KEPT_SHARE))]


def cached_vectors(embedder: Embedder, texts: Sequence[str], workers: int = 1) -> NDArray:
    """Like `embed`, and each text is embedded once on this machine."""
    cache = DiskCache("vectors")
    model = key_of(embedder.name, embedder.revision)
    if isinstance(embedder, _Served):  # its name may have passed to another model
        (now,), before = (
            embedder.embed([_PROBE]),
            np.frombuffer(cache.get(model) or b"", np.float32),
        )
        if before.shape != now.shape or before @ now < _SAME_MODEL:
            cache.put([(model, (before := now).tobytes())])
        model = key_of(model.hex(), before.tolist())
    keys = {text: key_of(model.hex(), text) for text in texts}
    stored = {text: cache.get(key) for text, key in keys.items()}
    missing = [text for text, vector in stored.items() if vector is None]
    parts = [missing[at : at + _BATCH] for at in range(0, len(missing), _BATCH)]
    pool = ThreadPoolExecutor(workers)
    try:
        for part, vectors in zip(parts, pool.map(embedder.embed, parts), strict=True):
            new = {text: vector.tobytes() for text, vector in zip(part, vectors, strict=True)}
            cache.put((keys[text], vector) for text, vector in new.items())
            stored.update(new)
    finally:
        pool.shutdown(cancel_futures=True)
    return np.array([np.frombuffer(stored[text] or b"", np.float32) for text in texts])
