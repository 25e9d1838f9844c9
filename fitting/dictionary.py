"""Build the dictionary that glosses foreign words. Run `python -m fitting.dictionary`.

A word's gloss is the English word that is nearest in the multilingual model, with a head start for
those that wordnets list for it. Parallel texts may add another. No benchmark's items are used.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import wordfreq

from fitting import cedict
from fitting.alignment import aligned_words
from fitting.corpus_of_pairs import is_english, problems
from fitting.glossary import GLOSSARY, NUMERALS
from fitting.lexicon import PARTS_OF_SPEECH, listed_words, wordnet_lines
from fitting.sources import PACKAGE_DATA
from fitting.word_vectors import vectors_of, whitened
from fitting.wordnets import translations
from unseen.corpus.batch import TextBatch
from unseen.inference.bi_encoders import multilingual_pieces
from unseen.kernels import tokens as t
from unseen.kernels.scan.glosses import run_key
from unseen.scanning.index.vocabulary import LISTED_NUMBERS, dictionary_of, english

# Words taken from each language's list, commonest first.
WORDS = {
    **dict.fromkeys("zh ru de".split(), 45_000),
    **dict.fromkeys("es fr ja pt ar ko it tr".split(), 25_000),
    **dict.fromkeys("hi bn id nl pl uk cs vi fa".split(), 12_000),
    **dict.fromkeys("bg ca da el fi he hu lt lv mk ms nb ro sh sk sl sv ta ur fil".split(), 5_000),
}
ENGLISH_WORDS = 30_000
# The model's output counts for this much of a likeness, and its input for the rest.
MEANING = 0.6
# From the first likeness up a gloss is more often right than not; from the second, nearly always.
# A word of a few letters is like too many others, and needs the second.
LEAST_LIKENESS, SURE_LIKENESS = 0.25, 0.45
# What a gloss loses for each power of ten that it is rarer or commoner than its word, for being
# near to everything (as in CSLS), and for being a name or an abbreviation.
FREQUENCY_GAP, HUB, NO_WORD = 0.025, 0.15, 0.08
# What a gloss gains if a wordnet lists it for the word, or for its stem, and for each usual sense
# that they share. The next best is kept too, if it is this near.
LISTED, STEM_LISTED, USUAL_SENSE, SECOND_GLOSS = 0.42, 0.22, 0.06, 0.04
# The (uses, share of its word's uses) that a link in parallel texts needs.
# A weak one counts only for a word that has no other gloss.
STRONG_LINK, WEAK_LINK = (2.5, 0.24), (12, 0.1)
# A word this common that has no gloss is a particle, and weighs as little as "the".
PARTICLE_ZIPF = 5.4
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")
_HAN = re.compile("[\u4e00-\u9fff]{2,}")
LONGEST_ENTRY = 14


class Entry(NamedTuple):
    terms: list[int]
    is_sure: bool = False  # and so stays beside what parallel texts say
    is_fixed: bool = False


def keys_of(words: list[str]) -> list[list[int]]:
    """For each word the keys under which it is looked up, its own last. It may have none."""
    tokens = english().tokenise(TextBatch.of_texts(words))
    terms, bounds, found = tokens.terms.tolist(), tokens.piece_bounds.tolist(), []
    for first, end in pairwise(bounds):
        keys = [t.SEED]
        if 0 < end - first <= LONGEST_ENTRY and min(terms[first:end]) >= t.CHARACTERS:
            keys += (np.uint64(run_key(keys[-1], term)) for term in terms[first:end])
        elif (end - first == 1 and not tokens.flags[first] & t.SYMBOLIC) or (
            end - first == 1 and not words[len(found)].isascii() and terms[first] >= t.OTHER_WORDS
        ):
            keys.append(tokens.keys[first])
        found.append([int(key) >> 24 << 24 for key in keys[1:]])
    return found


def parallel_texts() -> list[tuple[str, str]]:
    """The foreign one first."""
    return [
        (other, each.text) if is_english(each.text) else (each.text, other)
        for each in problems(for_verdict=False)
        for other in each.same
        if is_english(each.text) != is_english(other) and len(other) < 700
    ]


def foreign_words() -> tuple[dict[str, float], dict[str, float]]:
    """Those to list, with their Zipf frequencies; and how common each English word is abroad."""
    listed, abroad, known = {}, defaultdict(float), _known()
    for language, count in WORDS.items():
        shares = wordfreq.get_frequency_dict(language, "best")
        for word in sorted(shares, key=lambda word: (-shares[word], word))[:count]:
            zipf = np.log10(shares[word]) + 9
            listed[word] = max(listed.get(word, 0), zipf)
            abroad[word] = max(abroad[word], zipf)
    # The model's subwords are stems, and cover languages that have no list.
    for piece, score in zip(*multilingual_pieces()[:2], strict=True):
        word = piece.removeprefix("▁").lower()
        if (word != piece.lower() and len(word) > 3) or _UNSPACED.match(word):
            listed.setdefault(word, min(score / np.log(10) + 9.5, 5.5))
    uses = Counter(
        w for text, _ in parallel_texts() for w in re.findall(r"[^\s\d.,?!:;()]+", text.lower())
    )
    listed = {
        word: 4.5
        for word, count in uses.items()
        if count > 2 and len(word) < 16 and not _UNSPACED.search(word)
    } | listed
    # A word that English has borrowed or lent is its own gloss.
    is_foreign = lambda w: w not in known or abroad[w] > wordfreq.zipf_frequency(w, "en") + 0.2  # noqa: E731
    words = [word for word in listed if not any(map(str.isdigit, word)) and is_foreign(word)]
    return {word: listed[word] for word in sorted(words, key=lambda w: (-listed[w], w))}, abroad


def terms_of(words: list[str]) -> np.ndarray:
    tokens = english().tokenise(TextBatch.of_texts(words))
    return tokens.terms[tokens.piece_bounds[:-1]]


class Likeness:
    """Of foreign words to English ones, in the multilingual model."""

    def __init__(self, words: dict[str, float], abroad: dict[str, float]) -> None:
        ours = [
            w
            for w in listed_words()[:ENGLISH_WORDS]
            if abroad[w] < wordfreq.zipf_frequency(w, "en") + 0.6 and (len(w) > 1 or w in "ai")
        ]
        meaning, spelling = (
            np.concatenate(p) for p in zip(vectors_of(ours), vectors_of([*words]), strict=True)
        )
        both = [whitened(meaning) * MEANING**0.5, whitened(spelling) * (1 - MEANING) ** 0.5]
        self._targets, self._vectors = np.split(np.hstack(both, dtype=np.float32), [len(ours)])
        hubs = np.sort(self._targets @ self._vectors[::20].T, axis=1)[:, -5:].mean(axis=1)
        self.terms, self.number_of = terms_of(ours), {word: n for n, word in enumerate(ours)}
        self._zipf, lemmas = np.array([*words.values()], np.float32), english().lemmas
        lines = (
            line.split()
            for part in PARTS_OF_SPEECH
            for line in wordnet_lines(f"data.{part}")
            if line[0] != " "
        )
        plain = {
            word
            for fields in lines
            for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            if re.fullmatch("[a-z]{3,}", word)
        }
        is_word = np.isin(lemmas[self.terms], lemmas[terms_of([*plain])]) | (
            english().zipf[self.terms] > 5.9
        )
        self._penalties = (HUB * (hubs - hubs.mean()) + NO_WORD * ~is_word).astype(np.float32)

    def of(self, foreign: slice, ours: slice | list[int] = slice(None)) -> np.ndarray:
        gaps = np.abs(self._zipf[foreign, None] + 0.6 - english().zipf[self.terms[ours]])
        cosines = self._vectors[foreign] @ self._targets[ours].T
        return cosines - self._penalties[ours] - FREQUENCY_GAP * gaps

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each word a term, and their likeness."""
        parts = (self.of(slice(first, first + 2000)) for first in range(0, len(self._zipf), 2000))
        terms, merits = zip(
            *((self.terms[p.argmax(axis=1)], p.max(axis=1)) for p in parts), strict=True
        )
        return np.concatenate(terms), np.concatenate(merits)


def best_glosses(
    words: dict[str, float], likeness: Likeness
) -> Iterator[tuple[str, list[int], float]]:
    """Each word, with a term or two and the first one's merit. The wordnets' other words follow."""
    listed, by_stem, lemmas = translations(), defaultdict(dict), english().lemmas
    listed = {
        word: {e: n for e, n in own.items() if e in likeness.number_of}
        for word, own in listed.items()
    }
    for word in (word for word in listed if len(word) > 4 and not _UNSPACED.search(word)):
        by_stem[word[: max(4, len(word) - 2)]] |= listed[word]
    nearest = [*zip(*(each.tolist() for each in likeness.nearest()), strict=True)]
    others = (word for word in listed if word not in words and word not in _known())
    for n, word in enumerate([*words, *others]):
        stems = (by_stem.get(word[:size]) for size in range(len(word), max(3, len(word) - 6), -1))
        if _HAN.fullmatch(word) and not (_is_used(word) and (word in listed or words[word] > 2)):
            continue
        own = listed.get(word) or next(filter(None, stems), {})
        # A short, common word is a particle in one language, whatever it means in another.
        if not own or (len(word.encode()) < 5 and words.get(word, 0) > PARTICLE_ZIPF - 0.2):
            yield from ((word, [term], merit) for term, merit in nearest[n : n + 1])
            continue
        numbers = [likeness.number_of[each] for each in own]
        merits = np.minimum([*own.values()], 2) * USUAL_SENSE + (
            LISTED if listed.get(word) else STEM_LISTED
        )
        if n < len(words):
            merits += likeness.of(slice(n, n + 1), numbers)[0]
        else:
            merits += FREQUENCY_GAP * np.minimum(english().zipf[likeness.terms[numbers]], 4.5)
        ranked = sorted(
            [
                *zip(likeness.terms[numbers].tolist(), merits.tolist(), strict=True),
                *nearest[n : n + 1],
            ],
            key=lambda each: -each[1],
        )
        close = (int(lemmas[term]) for term, merit in ranked if merit > ranked[0][1] - SECOND_GLOSS)
        yield word, [*dict.fromkeys(close)][:2], ranked[0][1]


def log_odds_of(abroad: dict[str, float]) -> np.ndarray:
    words, vocabulary = listed_words(), english()
    terms, log_odds = terms_of(words), np.zeros(t.TERMS, np.int8)
    # Accents are folded, so "é" and "für" count for "e" and "fur".
    foreign, spellings = np.zeros(t.TERMS), [w for w in abroad if w.isalpha() and w[0] < "\u0250"]
    np.maximum.at(foreign, terms_of(spellings), [abroad[word] for word in spellings])
    at_home = np.maximum(
        [wordfreq.zipf_frequency(w, "en") for w in words], vocabulary.code_zipf[terms] - 0.7
    )
    gaps = np.where(foreign[terms] > 0, foreign[terms] - at_home, 3.5 - at_home)
    log_odds[terms] = np.clip(10 * gaps - 2, -20, 25) * np.array([len(w) > 1 for w in words])
    log_odds[len(vocabulary.spellings.keys) - LISTED_NUMBERS :] = 0
    return log_odds[: t.OTHER_WORDS]


def linked(keys: np.ndarray, log_odds: np.ndarray, is_entry: np.ndarray) -> dict[int, list[tuple]]:
    """By entry: the terms that parallel texts put for it, the likeliest first, and if strongly."""
    vocabulary, texts = english(), parallel_texts()
    numbered = np.column_stack([(t.TERMS + np.arange(len(keys))) * is_entry, np.zeros(len(keys))])
    foreign, ours = (TextBatch.of_texts(list(side)) for side in zip(*texts, strict=True))
    entries = vocabulary.gloss(
        foreign, vocabulary.tokenise(foreign), dictionary_of(keys, numbered, log_odds)
    )
    tokens = vocabulary.tokenise(ours)
    sides = (
        [part.tolist() for part in np.split(terms, bounds[1:-1])]
        for terms, bounds in (
            (entries.terms, entries.piece_bounds),
            (vocabulary.lemmas[tokens.terms], tokens.piece_bounds),
        )
    )
    found = defaultdict(list)
    for entry, term, count, share in sorted(
        aligned_words(zip(*sides, strict=True)), key=lambda link: -link[2]
    ):
        is_strong, is_weak = (count > a and share > b for a, b in (STRONG_LINK, WEAK_LINK))
        if entry >= t.TERMS and term < t.OTHER_WORDS and (is_strong or is_weak):
            found[entry - t.TERMS].append((term, is_strong))
    return found


def _phrases() -> Iterator[tuple[str, list[str]]]:
    """Chinese words that English puts in two, such as "integral domain", and names."""
    for word, senses in cedict.senses().items():
        is_plain = len(senses) == 1 or min(map(len, senses)) > 1
        if len(word) > 1 and is_plain and _is_used(word) and _known().issuperset(senses[0]):
            yield word, senses[0]


def _is_used(word: str) -> bool:
    """A rare word, or a subword that is none, would split the common ones wrongly."""
    return any(word in wordfreq.get_frequency_dict(language) for language in ("zh", "ja"))


def entries_of(words: dict[str, float], likeness: Likeness) -> dict[str, Entry]:
    """Those that count first come first: of equal spellings, the commonest does."""
    given = {word: [str(value)] for word, value in NUMERALS.items()} | GLOSSARY
    entries = {word: Entry(terms_of(each).tolist(), is_fixed=True) for word, each in given.items()}
    entries |= {w: Entry(terms_of(p).tolist(), True) for w, p in _phrases() if w not in entries}
    stems, particle, zipf = {}, terms_of(["the"]).tolist(), english().zipf
    for word, terms, merit in best_glosses(words, likeness):
        is_short = len(word) < (3 if "\u0900" < word[0] < "\u0e00" else 4) and word[-1] < "\u3400"
        terms *= merit > (SURE_LIKENESS if is_short else LEAST_LIKENESS)
        is_common = words.get(word, 0) > PARTICLE_ZIPF + 0.5 * (word[0] >= "\u3400")
        is_doubtful = not terms or (is_short and zipf[terms[0]] < words.get(word, 0) - 1)
        entries.setdefault(
            word,
            Entry(
                particle if is_common and is_doubtful else terms,
                merit > SURE_LIKENESS and not (is_short or is_common),
            ),
        )
        if terms and len(word) > 5 and not _UNSPACED.search(word):  # for its other inflections
            stems.setdefault(word[: max(5, len(word) - 2)], Entry(terms[:1]))
    return entries | {
        stem: entry for stem, entry in stems.items() if stem not in entries and stem not in _known()
    }


@cache
def _known() -> set[str]:
    return set(listed_words())


def main() -> None:
    words, abroad = foreign_words()
    log_odds, spelled = log_odds_of(abroad), entries_of(words, Likeness(words, abroad))
    every, entries = keys_of([*spelled]), {}
    for keys, entry in zip(every, spelled.values(), strict=True):
        entries |= {keys[-1]: entry} if keys and keys[-1] not in entries else {}
    keys = np.array(sorted({key for keys in every for key in keys}), np.uint64)
    links = linked(keys, log_odds, np.array([key in entries for key in keys.tolist()]))

    vocabulary, stored = english(), np.zeros((2, len(keys)), np.int32)
    zero = len(vocabulary.spellings.keys) - LISTED_NUMBERS
    for n, key in enumerate(keys.tolist()):
        own, is_sure, is_fixed = entries.get(key, Entry([]))
        linked_terms = [term for term, is_strong in links.get(n, ()) if is_strong or not own]
        if linked_terms and not is_fixed:
            own = own[:1] * is_sure + linked_terms + own[1:] * is_sure
        own = [*dict.fromkeys(vocabulary.lemmas[own].tolist())]
        # A number or a function word has no second meaning worth a token.
        own[1:] = [
            term
            for term in own[1:]
            if max(term, own[0]) < zero and (is_fixed or vocabulary.zipf[term] < 6.5)
        ]
        stored[: len(own[:2]), n] = own[:2]
    starts = {key for keys in every for key in keys[:-1]}
    kept = (stored[0] > 0) | np.array([key in starts for key in keys.tolist()])
    steps = np.diff(keys[kept] >> t.TERM_BITS, prepend=np.uint64(0)).astype(np.uint32)
    out = PACKAGE_DATA / "dictionary.npz"
    np.savez_compressed(out, key_steps=steps, glosses=stored[:, kept], log_odds=log_odds)
    print(f"{(stored[0] > 0).sum()} words, {len(links)} of them from parallel texts")


if __name__ == "__main__":
    main()
