"""Terms: the words and numbers that the sieve can tell apart, and what is known of each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.inference.fitted import fitted_arrays, made_from
from unseen.kernels import tokens as t
from unseen.kernels.alphabet import FIRST_TERM, RESERVED_WORDS, alphabet, word_keys
from unseen.kernels.scan import tables
from unseen.kernels.scan.glosses import START_OF_ENTRY, Dictionary, glossed
from unseen.scanning.index.word_lists import EQUIVALENTS

# Zipf frequency is log10 of occurrences in a billion words. These stand in where it is unknown.
RARE_WORD_ZIPF, RARE_NUMBER_ZIPF, CHARACTER_ZIPF = 2.5, 3.3, 5.5
LISTED_NUMBERS = 2100
# A drawing says nothing of the problem, and a bracket little.
DRAWING_ZIPF, BRACKET_ZIPF = 7.0, 6.0

# A word is mended if it is this many powers of ten likelier than its parts.
MENDED_ODDS = 0.8
_LIGATURE = re.compile("ff[il]?|f[il]")

_CUES = {
    tables.ASKS: "what which who whom whose how why where when",
    tables.NEGATES: "not t never except incorrect false least cannot untrue",
}
# A program that is ported to another language changes these and little else.
_KEYWORDS = (
    "def function fn func fun public private static class void int long double float bool boolean "
    "char string str let var val const mut pub package main import java util include using "
    "namespace std end elif elsif else then return new solution vec vector usize auto range len"
)
_ALIASES = dict(
    zip(
        "√ α β γ δ θ λ μ π σ φ ω".split(),
        "sqrt alpha beta gamma delta theta lambda mu pi sigma phi omega".split(),
        strict=True,
    )
)


@dataclass(frozen=True)
class Vocabulary:
    """Arrays by term. A lemma is the term of a word's base form."""

    alphabet: t.Alphabet
    spellings: t.Spellings
    lemmas: NDArray[np.int32]
    zipf: NDArray[np.float32]  # of the lemma, in English
    code_zipf: NDArray[np.float32]  # of the lemma, in source code
    cues: NDArray[np.uint8]
    vector_rows: NDArray[np.int32]  # -1 if the word has no vector
    vectors: NDArray[np.int8]  # by row; length 127
    synonyms: NDArray[np.int32]  # by row: lemmas, padded with -1

    def tokenise(self, batch: TextBatch) -> t.Tokens:
        return t.tokenise(*batch.utf8(), self.alphabet, self.spellings)

    def gloss(
        self, batch: TextBatch, tokens: t.Tokens, words: Dictionary | None = None
    ) -> t.Tokens:
        known = self.alphabet, self.spellings, words or dictionary()
        return glossed(batch.utf8()[0], tokens, known)


@cache
def dictionary() -> Dictionary:
    return made_from(["dictionary.npz", "lexicon.npz"], Dictionary, _dictionary)


def _dictionary() -> Dictionary:
    """`fitting/dictionary.py` makes it."""
    stored = fitted_arrays("dictionary.npz")
    keys = np.cumsum(stored["key_steps"], dtype=np.uint64) << t.TERM_BITS
    return dictionary_of(keys, stored["glosses"].T, stored["log_odds"])


def dictionary_of(keys: NDArray[np.uint64], glosses: NDArray, log_odds: NDArray) -> Dictionary:
    """A key with no gloss only starts a longer entry."""
    rows = np.where(glosses[:, 0] > 0, np.arange(len(keys)) + START_OF_ENTRY + 1, START_OF_ENTRY)
    padded = np.pad(glosses.astype(np.int32, order="C"), ((START_OF_ENTRY + 1, 0), (0, 0)))
    zero = len(english().spellings.keys) - LISTED_NUMBERS
    particle = int(english().tokenise(TextBatch.of_texts(["the"])).terms[0])
    return Dictionary(t.key_table(keys, rows), padded, log_odds, particle, zero)


def _spellings(words: list[str], keys: NDArray[np.uint64], zipf: NDArray) -> t.Spellings:
    named = [words.index(name) for name in _ALIASES.values()]
    table = t.key_table(
        np.concatenate([word_keys(list(_ALIASES)), keys[FIRST_TERM:]]),
        np.concatenate([named, np.arange(FIRST_TERM, len(keys))]),
    )
    plain = t.Spellings(table, keys, np.zeros(1, np.uint64), np.zeros(t.TERMS, np.bool_))
    damaged = [each for word in words if "f" in word for each in _damaged(word)]
    tokens = t.tokenise(*TextBatch.of_texts([*chain(*damaged)]).utf8(), alphabet(), plain)
    has_token = np.diff(tokens.piece_bounds) > 0
    terms = np.append(tokens.terms, 0)[tokens.piece_bounds[:-1]] * has_token
    first, second, whole = terms.reshape(-1, 3).T
    # Parts that are likelier as the words that they spell stay apart.
    apart = np.where(first > 0, zipf[first] + zipf[second] - 9, zipf[second])
    kept = (zipf[whole] > apart + MENDED_ODDS) | (second >= t.OTHER_WORDS)
    kept = np.flatnonzero(kept & (second != whole))
    kept = kept[np.argsort(-zipf[whole[kept]], kind="stable")]
    plain.ends_mended[second[kept]] = True
    alone = np.append(tokens.keys, np.uint64(0))[tokens.piece_bounds[1:-1:3]]
    extend = t.extend.py_func  # type: ignore[attr-defined]
    pairs = np.where(first > 0, extend(extend(t.SEED, first), second), alone)[kept]
    return plain._replace(mended=t.key_table(pairs, whole[kept]))


def _damaged(word: str) -> Iterator[tuple[str, str, str]]:
    """Two parts, or none and one, and what they make: text from a PDF has its ligatures split off,
    lost or halved."""
    if found := _LIGATURE.search(word):
        left, ligature, right = word[: found.start()], found[0], word[found.end() :]
        if right:
            yield from [(ligature, right, ligature + right), (left + ligature, right, word)]
            yield from [(left, right, word)] * (len(left + right) > 2)  # not "le" or "ne"
        if left:
            yield from [(left, ligature + right, word)]
            yield from (("", left + part + right, word) for part in ("", ligature[1:]) if right)


def _number_zipf(numbers: NDArray[np.int64]) -> NDArray[np.float64]:
    """Small and round numbers are commoner."""
    roundness = 0.4 * (numbers % 10 == 0) + 0.15 * (numbers % 5 == 0) + 0.6 * (numbers % 100 == 0)
    falling = np.maximum(6.2 - 1.1 * np.log10(numbers + 1), 3.4)
    return np.minimum(falling + roundness * (numbers > 4), 5.9)


@cache
def _spelled() -> list[str]:
    """By term. The listed numbers follow."""
    listed = fitted_arrays("lexicon.npz")["words"].tobytes().decode().split()
    return ["?", *dict.fromkeys([*RESERVED_WORDS, *listed, *_ALIASES.values()])]


def in_english(text: str) -> str:
    """Its gloss, written out. What has none stays, if it is in the Latin script."""
    batch, words, parts, at = TextBatch.of_texts([text]), _spelled(), [], 0
    gloss, data = english().gloss(batch, english().tokenise(batch)), text.encode()
    for term, flags, start, end in zip(*(each.tolist() for each in gloss[:4]), strict=True):
        word = data[start:end].decode(errors="ignore")
        if flags & t.GLOSSED and term < len(words) + LISTED_NUMBERS:
            word = f" {words[term] if term < len(words) else term - len(words)} "
        parts += [data[at:start].decode(errors="ignore"), word * (word < "\u0370")]
        at = end
    plain = unicodedata.normalize("NFKC", "".join([*parts, data[at:].decode(errors="ignore")]))
    return plain.replace("。", ".").replace("、", ",")


@cache
def english() -> Vocabulary:
    return made_from(["lexicon.npz"], Vocabulary, _english)


def _english() -> Vocabulary:
    """The lexicon that `fitting/lexicon.py` builds, and the small numbers."""
    lexicon = fitted_arrays("lexicon.npz")
    listed = lexicon["words"].tobytes().decode().split()
    words = _spelled()
    term_of = {word: term for term, word in enumerate(words)}
    terms = np.array([term_of[word] for word in listed], np.int32)
    lemma_terms = terms[lexicon["lemma_words"]]
    size = t.TERMS

    lemmas = np.arange(size, dtype=np.int32)
    lemmas[terms] = lemma_terms[lexicon["lemma_of"]]
    for group in filter(None, EQUIVALENTS):
        same = lemmas[[term_of[word] for word in group]]
        lemmas[np.isin(lemmas, same)] = same[0]
    rows = np.full(size, -1, np.int32)
    rows[terms] = lexicon["lemma_of"]
    zipf = np.where(rows >= 0, lexicon["zipf"][rows], RARE_WORD_ZIPF).astype(np.float32)
    zipf[len(words) :][:LISTED_NUMBERS] = _number_zipf(np.arange(LISTED_NUMBERS))
    zipf[t.OTHER_NUMBERS :], zipf[t.DRAWINGS :] = RARE_NUMBER_ZIPF, DRAWING_ZIPF
    zipf[t.CHARACTERS :] = CHARACTER_ZIPF
    zipf[t.CHARACTERS :][list(t.BRACKETS)] = BRACKET_ZIPF
    # In a formula one letter is as good as another, however rare in prose.
    letters = [term_of[letter] for letter in "bcdefghjklmnopqruvwxyz"]
    zipf[letters] = np.maximum(zipf[letters], 5.7)
    code_zipf = np.where(rows >= 0, lexicon["code_zipf"][rows], 0).astype(np.float32)
    np.maximum.at(zipf, lemmas, zipf.copy())
    np.maximum.at(code_zipf, lemmas, code_zipf.copy())
    code_zipf[t.CHARACTERS :][list(t.BRACKETS)] = DRAWING_ZIPF
    code_zipf[[term_of[word] for word in _KEYWORDS.split() if word in term_of]] = DRAWING_ZIPF
    zipf, code_zipf = zipf[lemmas], np.maximum(code_zipf, code_zipf[lemmas])
    cues = np.zeros(size, np.uint8)
    for cue, cue_words in _CUES.items():
        cues[[term_of[word] for word in cue_words.split()]] |= cue
    number_keys = [t.number_key(np.uint64(number), 0) for number in range(LISTED_NUMBERS)]
    keys = np.concatenate([word_keys(words), np.array(number_keys, np.uint64)])
    synonyms = np.where(lexicon["synonyms"] >= 0, lemmas[lemma_terms][lexicon["synonyms"]], -1)
    return Vocabulary(
        alphabet(),
        _spellings(words, keys, zipf),
        lemmas,
        zipf,
        code_zipf,
        cues,
        rows,
        lexicon["vectors"],
        synonyms,
    )
