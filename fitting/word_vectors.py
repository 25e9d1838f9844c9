"""What the multilingual model makes of single words, and the ranges that it needs in 8 bits."""

import hashlib
import os
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from fitting.sources import PACKAGE_DATA, WORK, rows
from unseen.inference import bi_encoders
from unseen.inference.bi_encoders import MULTILINGUAL, BiEncoder, Safetensors, unit
from unseen.inference.downloads import model_folder
from unseen.inference.transformer import forward, from_bert

# Whitening divides by each axis's variance plus this share of the mean, to spare the faint ones.
WHITENING_FLOOR = 0.1
WORDS_A_FILE = 20_000


def _stored() -> Safetensors:
    return Safetensors(model_folder(MULTILINGUAL) / MULTILINGUAL.files[1])


class Ranges(dict):
    """Watches a model, for the largest size of each input of each linear layer."""

    def __call__(self, name: str, x) -> None:
        self[name] = np.maximum(self.get(name, 0), x.abs().amax((0, 1)).cpu().numpy())


def write_ranges() -> None:
    import torch

    weights = {name: torch.tensor(each) for name, each in from_bert(_stored(), 12).items()}
    ranges = Ranges()
    model = bi_encoders.multilingual(
        layers=lambda x: forward(weights, range(12), torch.tensor(x), watch=ranges).numpy()
    )
    for name in ("xquad", "mintaka", "msvamp", "exams_parallel", "conala", "math_banks"):
        model.encode(
            [r[side] for r in random.Random(0).sample(rows(f"pairs/{name}"), 50) for side in "ab"]
        )
    np.savez_compressed(
        PACKAGE_DATA / "ranges.npz", **{n: r.astype(np.float16) for n, r in ranges.items()}
    )


@cache
def _model() -> BiEncoder:
    if not (PACKAGE_DATA / "ranges.npz").exists():
        write_ranges()
    return bi_encoders.multilingual()


def vectors_of(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each word the model's output, which knows its meaning, and its input, which knows its
    spelling and the languages that the model was not tuned on."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        _model()
        parts = [words[at : at + WORDS_A_FILE] for at in range(0, len(words), WORDS_A_FILE)]
        both = np.concatenate([*pool.map(_both, parts)])
    return both[:, 0], both[:, 1]


def _both(words: list[str]) -> np.ndarray:
    path = WORK / f"words-{hashlib.sha256(repr(words).encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        model, table = _model(), _stored()("embeddings.word_embeddings.weight")
        positions = model.inputs(np.zeros(64, np.int64)) - table[0]
        by_length, out = defaultdict(list), np.zeros((len(words), 2, 384), np.float16)
        space = model.subwords(["中"])[0][0]  # a subword of its own before Chinese
        for n, ids in enumerate(each or [space] for each in model.subwords(words)):
            own = ids[:40] if len(ids) < 2 or ids[0] != space else ids[1:40]
            by_length[len(own)].append([n, model.marks[0], *own, model.marks[1]])
        for same in map(np.array, by_length.values()):
            for some in np.array_split(same, -(-len(same) // 64)):
                x = table[some[:, 1:]]
                out[some[:, 0], 0] = model.exits[0](x + positions[: x.shape[1]]).mean(axis=1)
                out[some[:, 0], 1] = x[:, 1:-1].mean(axis=1)
        WORK.mkdir(parents=True, exist_ok=True)
        np.save(path.with_suffix(".part.npy"), out)
        path.with_suffix(".part.npy").replace(path)
    return np.load(path)


def whitened(vectors: np.ndarray) -> np.ndarray:
    """Otherwise a few axes, such as "is a mere fragment", make up most of every cosine."""
    centred = unit(vectors.astype(np.float32))
    centred -= centred.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return unit(centred @ (axes / np.sqrt(variances + WHITENING_FLOOR * variances.mean())))
