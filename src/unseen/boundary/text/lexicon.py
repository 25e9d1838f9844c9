"""The words that a boundary knows: their base forms, frequencies, ages and vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.boundary.words import PROPER, WordTable, word_table

FORMAT = 1
DATA = Path(__file__).parents[2] / "data"
# What stands in for a word that is not listed: it is rarer than all that are.
UNLISTED_ZIPF = 1.5
# A short word in no dictionary, such as "grrr" or "kms", is rare without being learned late.
OLDEST_NON_WORD, LONGEST_NON_WORD = 10, 8


def imputed_age(zipf: NDArray[np.floating]) -> NDArray[np.floating]:
    """LittleCurriculum's line through Kuperman's ratings."""
    return 14.6027 - 1.5047 * zipf


@dataclass(frozen=True)
class Lexicon:
    """Arrays by word."""

    words: list[str]
    bases: NDArray[np.int32]  # the number of its base form: "run" for "ran"
    table: WordTable
    zipf: NDArray[np.float32]  # how common its base form is: log10 of its uses in a billion words
    ages: NDArray[np.float32]  # in years: when the word is learned
    estimates: NDArray[np.float32]  # of ages. The classifier is fitted on these, ratings or not.
    vector_rows: NDArray[np.int32]  # -1 if it has none
    vectors: NDArray[np.int8]  # by row; length 127

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def with_ratings(self, ratings: Mapping[str, float]) -> "Lexicon":
        """A word takes its own rating or its base form's, whichever is earlier; else Zipf's."""
        words = self.words + [word for word in ratings if word not in self.numbers]
        added = len(words) - len(self.words)
        bases = np.append(self.bases, np.arange(len(self.words), len(words), dtype=np.int32))
        zipf = np.pad(self.zipf, (0, added), constant_values=UNLISTED_ZIPF)
        own = np.array([ratings.get(word, np.nan) for word in words], np.float32)
        ages = np.fmin(own, own[bases])
        return replace(
            self,
            words=words,
            bases=bases,
            table=word_table(words, bases, np.pad(self.table.traits, (0, added))),
            zipf=zipf,
            ages=np.where(np.isnan(ages), imputed_age(zipf), ages).astype(np.float32),
            estimates=np.append(self.estimates, imputed_age(zipf[len(self.words) :])),
            vector_rows=np.pad(self.vector_rows, (0, added), constant_values=-1),
        )


@cache
def english() -> Lexicon:
    """Its ages are estimates, from `fitting/boundary/words.py`. Every stored boundary has weights
    for these very vectors, so `lexicon.npz` must not change."""
    shared, own = (dict(np.load(DATA / "boundary" / name)) for name in ("lexicon.npz", "words.npz"))
    words = b" ".join([shared["words"].tobytes(), own["more_words"].tobytes()]).decode().split()
    rows = np.concatenate([shared["lemma_of"], own["more_rows"]])
    bases = np.where(rows >= 0, shared["lemma_words"][rows], np.arange(len(words))).astype(np.int32)
    zipf = np.where(rows >= 0, shared["zipf"][rows], UNLISTED_ZIPF).astype(np.float32)
    estimated = own["tenths_of_age"][rows] / 10
    ages = np.where(rows >= 0, estimated, imputed_age(zipf)).astype(np.float32)
    table = word_table(words, bases, own["traits"])
    is_noise = (table.traits & PROPER > 0) & (np.array(list(map(len, words))) <= LONGEST_NON_WORD)
    capped = np.where(is_noise, np.minimum(ages, OLDEST_NON_WORD), ages)
    return Lexicon(words, bases, table, zipf, capped, ages, rows, shared["vectors"])
