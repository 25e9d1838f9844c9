"""The transformers that read a window for a boundary: MiniLM on a CPU, ModernBERT on a GPU."""

import re
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from unseen.common.messages import UnseenError, install_command
from unseen.inference import runtime
from unseen.inference.bi_encoders import unit
from unseen.inference.downloads import PinnedModel, model_folder
from unseen.inference.minilm import MINILM, MiniLM

MODERNBERT = PinnedModel(
    "answerdotai/ModernBERT-base",
    "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    ("config.json", "tokenizer.json", "model.safetensors"),
)
WIDTHS = {"minilm": 384, "modernbert": 768}  # of their vectors
MODERNBERT_TOKENS = 2048
# About what fits in MiniLM's 128 tokens. A longer window is read in slices.
SLICE_WORDS = 100
# Tokens in one batch on a GPU. More is quicker, and needs more memory.
BATCH_TOKENS = 16_384
_WITHOUT = "--skip transformer"

Encoder = Callable[[list[str]], NDArray[np.float32]]  # a unit vector for each text


def has_gpu() -> bool:
    """One that ModernBERT can use."""
    return find_spec("transformers") is not None and runtime.has_gpu()


@cache
def encoder(name: str) -> Encoder:
    return _SlicedMiniLM() if name == "minilm" else _ModernBert()


class _SlicedMiniLM:
    def __init__(self) -> None:
        model_folder(MINILM, without_it=_WITHOUT)
        self._model = MiniLM()

    def __call__(self, texts: list[str]) -> NDArray[np.float32]:
        means = np.zeros((len(texts), 384), np.float32)
        for row, text in enumerate(texts):
            words = re.findall(r"\S+\s*", text) or [""]
            size = -(-len(words) // -(-len(words) // SLICE_WORDS))
            slices = ["".join(words[at : at + size]) for at in range(0, len(words), size)]
            means[row] = self._model.embed(slices).mean(axis=0)
        return unit(means)


class _ModernBert:
    def __init__(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            cause = "ModernBERT needs torch and transformers"
            raise UnseenError(
                cause, fix=f"--transformer minilm, or {install_command('transformer')}"
            )
        import torch
        import transformers
        from tokenizers import Tokenizer

        folder = model_folder(MODERNBERT, without_it="--transformer minilm")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MODERNBERT_TOKENS)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._model = transformers.AutoModel.from_pretrained(folder).to(self._device).eval()
        self._turn = threading.Lock()

    def __call__(self, texts: list[str]) -> NDArray[np.float32]:
        ids = [self._tokenizer.encode(text).ids for text in texts]
        means = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        waiting = sorted(range(len(texts)), key=lambda n: -len(ids[n]))
        most = BATCH_TOKENS if self._device == "cuda" else BATCH_TOKENS // 32
        while waiting:
            size = max(most // len(ids[waiting[0]]), 1)
            rows, waiting = waiting[:size], waiting[size:]
            means[rows] = self._mean_states([ids[row] for row in rows])
        # A few of its dimensions are huge for every text, and would drown the rest.
        return unit(np.tanh(means))

    def _mean_states(self, ids: list[list[int]]) -> NDArray[np.float32]:
        import torch

        width, pad = len(ids[0]), self._model.config.pad_token_id
        padded = torch.tensor(
            [row + [pad] * (width - len(row)) for row in ids], device=self._device
        )
        lengths = torch.tensor([[len(row)] for row in ids], device=self._device)
        mask = torch.arange(width, device=self._device) < lengths
        with self._turn, torch.inference_mode():
            states = self._model(input_ids=padded, attention_mask=mask.long()).last_hidden_state
            return ((states * mask[..., None]).sum(dim=1) / lengths).float().cpu().numpy()
