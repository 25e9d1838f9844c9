"""Peers that match by meaning: embed every row or window, and find the nearest question.

SEMHASH_MODEL names a Model2Vec model or folder to use in place of SemHash's own.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from perf.cache import cache_folder
from perf.peers.driving import BatchFinder, Record, serve_batches
from unseen.inference.minilm import MiniLM

# About the length of a GSM8K question. Windows overlap by half.
WINDOW_WORDS = 48
COMPARED_AT_ONCE = 256

# For each text, the nearest question and its cosine.
Search = Callable[[list[str]], list[tuple[int, float]]]


def minilm(questions: list[str], threshold: float) -> Search:
    """The questions take minutes to embed, so their vectors are kept, and set-up leaves it out."""
    model = MiniLM()
    digest = hashlib.sha256("\0".join(questions).encode()).hexdigest()[:16]
    path = cache_folder() / f"questions-{digest}.npy"
    if not path.exists():
        np.save(path, model.embed(questions))
    vectors = np.load(path)

    def search(texts: list[str]) -> list[tuple[int, float]]:
        found = []
        for at in range(0, len(texts), COMPARED_AT_ONCE):
            cosines = model.embed(texts[at : at + COMPARED_AT_ONCE]) @ vectors.T
            found += zip(cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)
        return found

    return search


def semhash(questions: list[str], threshold: float) -> Search:
    from model2vec import StaticModel
    from semhash import SemHash

    model = StaticModel.from_pretrained(os.getenv("SEMHASH_MODEL", "minishlab/potion-base-8M"))
    index = SemHash.from_records(questions, model=model)
    numbers = {question: n for n, question in enumerate(questions)}

    def search(texts: list[str]) -> list[tuple[int, float]]:
        copies = index.deduplicate(texts, threshold).filtered
        found = {each.record: (numbers[each.duplicate_of], each.score) for each in copies}
        return [found.get(text, (0, 0.0)) for text in texts]

    return search


def windows(text: str) -> list[tuple[int, int]]:
    words, stride = (
        [each.span() for each in re.finditer(r"\S+", text)] or [(0, 0)],
        WINDOW_WORDS // 2,
    )
    starts = range(0, max(1, len(words) - stride), stride)
    return [(words[at][0], words[min(at + WINDOW_WORDS, len(words)) - 1][1]) for at in starts]


MODELS = {"minilm": minilm, "semhash": semhash}
UNITS = {"rows": lambda text: [(0, len(text))], "windows": windows}


def prepare(model: str, unit: str, threshold: float, items: list[Record]) -> BatchFinder:
    search = MODELS[model]([item["question"] for item in items], threshold)

    def find(texts: list[str]) -> list[list[Record]]:
        places = [(n, *span) for n, text in enumerate(texts) for span in UNITS[unit](text)]
        pieces = [texts[n][start:end] for n, start, end in places]
        best: list[dict[int, Record]] = [{} for _ in texts]
        for (n, *span), piece, (at, score) in zip(places, pieces, search(pieces), strict=True):
            if score >= best[n].get(at, {"score": threshold})["score"]:
                hit = {"item_id": items[at]["id"], "score": score, "excerpt": piece}
                best[n][at] = hit | {"spans": [span]}
        return [[*each.values()] for each in best]

    return find


if __name__ == "__main__":
    serve_batches(partial(prepare, *sys.argv[4:6], float(sys.argv[6])))
