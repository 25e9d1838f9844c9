"""Build the background: problems of five genres, as bags of words. `fitting.verdict` runs it."""

import random
from pathlib import Path

import numpy as np

from fitting.sources import lot, rows
from unseen.corpus.batch import TextBatch
from unseen.items.cores import cores_of
from unseen.items.item import Item
from unseen.kernels.scan.bags import PAIR_WEIGHT
from unseen.kernels.tokens import TERMS
from unseen.scanning.index import arrays, weights
from unseen.scanning.index.background import Background
from unseen.scanning.index.bags import number_pairs
from unseen.scanning.index.vocabulary import english

MOST_A_GENRE = 2500
# A text's genre is not known, so a word that is common in one keeps this much more weight.
OTHER_GENRES = 0.3


def _pool(name: str) -> list[str]:
    return sorted((row["text"] for row in rows(f"pools/{name}")), key=lot)[1200:]


def genres(without: set[str]) -> list[list[str]]:
    """A training split is left out with its benchmark."""
    by_benchmark = {
        "math": [row["text"].partition("\n\n")[0] for row in rows("wide/corpus/math_train")],
        "gsm8k": [row["text"] for row in rows("lookalikes/gsm8k_train")][:1000],
        "trivia": [row["text"].partition("\n")[0] for row in rows("wide/corpus/trivia")][:1000],
        "codenet": [text for text in _pool("codenet_statements") if text.isascii()],
        "cases": sorted({row["a"].partition("\nA. ")[0] for row in rows("pairs/medqa_open_dev")})[
            ::2
        ],
    }
    return [texts for name, texts in by_benchmark.items() if name not in without]


def write_background(folder: Path, without: set[str]) -> None:
    vocabulary = english()
    texts, genre_of = [], []
    for genre, all_texts in enumerate(genres(without)):
        some = random.Random(0).sample(all_texts, min(MOST_A_GENRE, len(all_texts)))
        texts += [item.question for item in cores_of([Item("", text) for text in some])]
        genre_of += [genre] * len(some)
    tokens = vocabulary.tokenise(TextBatch.of_texts(texts))
    owners = arrays.owners(tokens.piece_bounds)
    ends, keys = weights.phrase_keys(tokens)
    stock = keys[weights.users(keys, owners[ends].astype(np.uint64)) >= weights.PHRASE_USERS]
    bags, lemmas = np.divmod(
        arrays.distinct(owners * TERMS + vocabulary.lemmas[tokens.terms]), TERMS
    )
    genre_of = np.array(genre_of)
    ceilings = np.array(
        [
            weights.ceiling(
                np.maximum(np.bincount(lemmas[genre_of[bags] == n], minlength=TERMS) - 3, 0), size
            )
            for n, size in enumerate(np.bincount(genre_of))
        ]
    )
    plain, lowest = weights.in_english(vocabulary.zipf), ceilings.min(axis=0) + OTHER_GENRES
    common = np.flatnonzero(lowest < plain).astype(np.int32)
    paired, pairs = number_pairs(tokens.terms, tokens.flags, owners)
    own = np.minimum(plain[lemmas], ceilings[genre_of[bags], lemmas]).round(1)
    order = np.argsort(bags := np.concatenate([bags, paired]), kind="stable")
    background = Background(
        np.concatenate([lemmas, pairs])[order].astype(np.int32),
        np.pad(own, (0, len(pairs)), constant_values=PAIR_WEIGHT)[order].astype(np.float16),
        np.searchsorted(bags[order], np.arange(len(texts) + 1)),
        common,
        lowest[common],
        np.unique(stock),
    )
    np.savez_compressed(folder / "background.npz", **background._asdict())
