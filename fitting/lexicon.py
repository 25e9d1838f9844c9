"""Build the English lexicon: frequencies, base forms, static vectors and near-synonyms.

It also writes the table from traditional Chinese characters to simplified ones. No benchmark text
goes into either.
"""

import os
import re
import zipfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import opencc
import wordfreq

from fitting import sources
from fitting.alignment import aligned_words
from fitting.corpus_of_pairs import problems
from fitting.word_vectors import vectors_of, whitened
from unseen.inference.bi_encoders import unit
from unseen.inference.minilm import MiniLM

OUT = sources.PACKAGE_DATA / "lexicon.npz"
WORDS = 64_000
CODE_WORDS = 600
DIMENSIONS = 96
SYNONYMS = 8
SYNONYM_FLOOR = 0.55
# A suffix is an inflection only if both words mean much the same: "news" is not a plural.
SAME_WORD_COSINE = 0.6
# How far a word's vector moves towards its WordNet synonyms. MiniLM alone misses "pal", "friend".
WORDNET_PULL, PARAPHRASE_PULL = 0.7, 4.0
PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
SUFFIXES = [
    *[("ies", "y"), ("ied", "y"), ("s", ""), ("es", "")],
    *[("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
]


@cache
def listed_words() -> list[str]:
    return np.load(OUT)["words"].tobytes().decode().split()


def wordnet_lines(name: str) -> list[str]:
    corpora = Path(os.environ["NLTK_DATA"]) / "corpora"
    if (corpora / "wordnet").is_dir():
        return (corpora / "wordnet" / name).read_text().splitlines()
    with zipfile.ZipFile(corpora / "wordnet.zip") as archive:
        return archive.read(f"wordnet/{name}").decode().splitlines()


def word_vectors(words: list[str]) -> np.ndarray:
    model, parts = MiniLM(), []
    for part in (words[:WORDS], words[WORDS:]):
        cached = sources.WORK / f"word-vectors-{len(part)}.npy"
        if not cached.exists():
            cached.parent.mkdir(parents=True, exist_ok=True)
            np.save(cached, model.embed(part))
        parts.append(np.load(cached))
    vectors = np.concatenate(parts)
    return unit(vectors - vectors.mean(axis=0))


def code_frequencies() -> dict[str, float]:
    """Each word's share of source code. A file counts a few times at most, so none dominates."""
    counts: Counter[str] = Counter()
    total = 0
    for source in sources.source_code():
        words = Counter(word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", source))
        counts.update({word: min(count, 20) for word, count in words.items()})
        total += words.total()
    return {word: count / total for word, count in counts.most_common()}


def replacements(rows: dict[str, int]) -> list[tuple[int, int, float]]:
    """Words that rewordings put for each other, and how often. `rows` gives a word's base form."""

    def lemmas(text: str) -> set[int]:
        return {rows[word] for word in re.findall("[a-z]+", text.lower()) if word in rows}

    pairs = (
        (lemmas(each.text.partition("\nA. ")[0]), lemmas(text.partition("\nA. ")[0]))
        for each in problems(for_verdict=False)
        for text in each.same[:2]
        if each.languages.get(text, "en") == "en" and text.isascii() and len(text) < 600
    )
    spare = [(sorted(a - b), sorted(b - a)) for a, b in pairs]
    links = aligned_words([*spare, *(pair[::-1] for pair in spare)])
    return [(a, b, share) for a, b, count, share in links if count > 1.4 and share > 0.04]


def base_forms(words: list[str], vectors: np.ndarray) -> np.ndarray:
    position = {word: n for n, word in enumerate(words)}
    lines = wordnet_lines("noun.exc") + wordnet_lines("verb.exc")
    irregular = {line.split()[0]: line.split()[1] for line in lines}
    bases = np.arange(len(words))
    for n, word in enumerate(words):
        guesses = [(irregular.get(word, ""), 0.4)]
        for suffix, ending in SUFFIXES:
            if word.endswith(suffix) and len(stem := word.removesuffix(suffix) + ending) > 2:
                guesses.append((stem, SAME_WORD_COSINE))
        margins = [
            (vectors[n] @ vectors[position[stem]] - floor, position[stem])
            for stem, floor in guesses
            if stem in position
        ]
        if margins and max(margins)[0] > 0:
            bases[n] = max(margins)[1]
    bases = bases[bases]
    return np.where(bases[bases] == bases, bases, np.arange(len(words)))


def pulled_to_synonyms(words: list[str], vectors: np.ndarray, rows: dict[str, int]) -> np.ndarray:
    """Retrofitting (Faruqui et al., 2015), one step, weighted by how common each sense is."""
    position = {word: n for n, word in enumerate(words)}
    members = defaultdict(list)
    for part in PARTS_OF_SPEECH:
        for line in wordnet_lines(f"index.{part}"):
            fields = line.split()
            if not line.startswith(" ") and fields[0] in position:
                for rank, synset in enumerate(fields[-int(fields[2]) :][:4]):
                    members[part, synset].append((position[fields[0]], 1 / (1 + rank)))
    pull, strength = np.zeros_like(vectors), np.zeros(len(words))
    for synset in members.values():
        for word, share in synset:
            for other, other_share in synset:
                if other != word:
                    pull[word] += share * other_share * vectors[other]
                    strength[word] += share * other_share
    for word, other, share in replacements(rows):
        pull[word] += PARAPHRASE_PULL * share * vectors[other]
        strength[word] += PARAPHRASE_PULL * share
    return unit(vectors + WORDNET_PULL * pull / np.maximum(strength, 1)[:, None] ** 0.75)


def nearest(vectors: np.ndarray, zipf: np.ndarray) -> np.ndarray:
    """Each word's likeliest replacements: close in meaning and not obscure. -1 pads."""
    found = np.full((len(vectors), SYNONYMS), -1, np.int32)
    common = np.flatnonzero(zipf >= 2.8)
    for start in range(0, len(vectors), 2000):
        cosines = vectors[start : start + 2000] @ vectors[common].T
        cosines[(cosines > 0.999) | (cosines < SYNONYM_FLOOR)] = -9
        merit = cosines + 0.04 * zipf[common]
        best = np.argpartition(-merit, SYNONYMS, axis=1)[:, :SYNONYMS]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(merit, best, 1)), 1)
        found[start : start + 2000] = np.where(
            np.take_along_axis(cosines, best, 1) > 0, common[best], -1
        )
    return found


def write_han() -> None:
    converters = [opencc.OpenCC(name) for name in ("tw2s", "hk2s", "t2s")]
    pairs = {}
    for character in map(chr, range(0x3400, 0xA000)):
        simple = character
        for converter in converters * 2:
            simple = new if "\u3400" <= (new := converter.convert(simple)) < "\ua000" else simple
        pairs |= {character: simple} if simple != character else {}
    (sources.PACKAGE_DATA / "han.txt").write_text(f"{''.join(pairs)}\n{''.join(pairs.values())}\n")


def main() -> None:
    write_han()
    frequency = wordfreq.get_frequency_dict("en")
    for word, share in list(frequency.items()):
        if re.fullmatch(r"[a-z]+'[a-z]+", word):  # the tokeniser splits at apostrophes
            for part in word.split("'"):
                frequency[part] = frequency.get(part, 0) + share
    ranked = sorted(frequency, key=lambda word: (-frequency[word], word))
    words = [word for word in ranked if re.fullmatch("[a-z]+", word)][:WORDS]
    in_code = code_frequencies()
    listed = set(words)
    words += [word for word in in_code if word not in listed][:CODE_WORDS]
    vectors = word_vectors(words)
    bases = base_forms(words, vectors)
    # MiniLM puts "pot" beside "potash", for its spelling. A model of paraphrases does so less.
    vectors = unit(np.hstack([vectors, whitened(vectors_of(words)[0])]))
    lemmas, lemma_of = np.unique(bases, return_inverse=True)
    shares = np.array([frequency.get(word, 1e-8) for word in words])
    zipf = np.log10(np.bincount(lemma_of, shares)) + 9
    code_zipf = np.log10(np.bincount(lemma_of, [in_code.get(word, 1e-9) for word in words])) + 9

    merged = np.zeros((len(lemmas), vectors.shape[1]), np.float32)
    np.add.at(merged, lemma_of, vectors * np.sqrt(shares)[:, None].astype(np.float32) * 1e4)
    merged = pulled_to_synonyms(
        [words[n] for n in lemmas], unit(merged), dict(zip(words, lemma_of.tolist(), strict=True))
    )
    # Axes come from the common words, so that rare names do not use up the dimensions.
    common = merged[zipf >= 3.3]
    centre = common.mean(axis=0)
    _, spread, axes = np.linalg.svd(common - centre, full_matrices=False)
    reduced = unit((merged - centre) @ axes[:DIMENSIONS].T / spread[:DIMENSIONS] ** 0.25)
    np.savez_compressed(
        OUT,
        words=np.frombuffer(" ".join(words).encode(), np.uint8),
        lemma_of=lemma_of.astype(np.int32),
        lemma_words=lemmas.astype(np.int32),
        zipf=zipf.astype(np.float16),
        code_zipf=code_zipf.astype(np.float16),
        vectors=np.round(reduced * 127).astype(np.int8),
        synonyms=nearest(reduced.astype(np.float32), zipf),
    )
    print(f"{len(words)} words, {len(lemmas)} base forms, {OUT.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
