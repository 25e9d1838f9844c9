"""Build the boundary's word list: base forms, traits and an estimated age for each word.

Run `python -m fitting.boundary.words`, with NLTK_DATA set. Every estimate comes from a model that
never saw that word's rating, so the file holds no copy of the ratings.
"""

import os
import re
from pathlib import Path

import numpy as np
import wordfreq
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPRegressor

from fitting.lexicon import wordnet_lines
from perf import data
from unseen.boundary.text.lexicon import DATA, FORMAT, imputed_age
from unseen.kernels.boundary import words as w

OUT = DATA / "boundary/words.npz"
LANGUAGES = "de es fr it nl pt sv da pl cs ro hu fi tr id fil ca vi".split()
# A word is alien if it is this much commoner, in Zipf units, in one of those languages.
ALIEN_MARGIN = 1.5
# Words that are common abroad are listed too: "Guten" would otherwise pass for a name.
COMMON_ABROAD = 5.0
ENGLISH_TOO = "hi ha ho oh ah ma pa".split()
TITLES = "mr mrs ms dr st prof mt".split()
ASKING = """calculate compute solve find determine evaluate compare simplify list add subtract
multiply divide complete fill round estimate write""".split()
CONTRACTED = {"can't": "can", "won't": "will", "shan't": "shall", "ain't": "is", "let's": "let"}
CONTRACTED |= {"o'clock": "clock", "ma'am": "madam", "café": "cafe", "piñata": "party"}
for verb in "do does did is are was were has have had could would should must need".split():
    CONTRACTED[verb + "n't"] = verb


def common_words() -> set[str]:
    """Those that WordNet spells without a capital."""
    found = set()
    for part in ("noun", "verb", "adj", "adv"):
        for line in wordnet_lines(f"data.{part}"):
            if not line.startswith(" "):
                fields = line.split()
                found.update(
                    re.sub(r"\(.*", "", word) for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]
                )
    return found


def zipf_abroad() -> dict[str, float]:
    found: dict[str, float] = {}
    for language in LANGUAGES:
        for word, share in wordfreq.get_frequency_dict(language, "small").items():
            found[word] = max(found.get(word, 0), np.log10(share) + 9)
    return found


def estimated_ages(lemmas: list[str], zipf: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    rated = {row["word"]: row["age"] for row in data.rows("graded/aoa_kuperman") if row["age"]}
    known = np.array([n for n, word in enumerate(lemmas) if word in rated])
    ages = np.array([rated[lemmas[n]] for n in known])
    endings = "tion ity ism ize ous al ic ive ate ly ness ful er y ent ance".split()
    spelling = [
        [len(word) / 3, len(re.findall("[aeiouy]+", word)), *map(word.endswith, endings)]
        for word in lemmas
    ]
    inputs = np.column_stack([zipf - 3, spelling, vectors / 25])
    estimates, elsewhere = np.zeros(len(lemmas)), np.zeros(len(lemmas))
    held_out = np.zeros(len(known))
    for train, test in KFold(5, shuffle=True, random_state=0).split(known):
        x, y = inputs[known[train]], ages[train]
        network = MLPRegressor(alpha=3.0, max_iter=60, early_stopping=True, random_state=0)
        linear = Ridge(10).fit(x, y).predict(inputs)
        stacked = np.column_stack([linear, inputs])
        trees = HistGradientBoostingRegressor(random_state=0).fit(stacked[known[train]], y)
        guess = (network.fit(x, y - 10).predict(inputs) + 10 + trees.predict(stacked)) / 2
        held_out[test] = guess[known[test]]
        elsewhere += guess / 5
    estimates[:], estimates[known] = elsewhere, held_out
    for name, guess in (("estimate", held_out), ("Zipf alone", imputed_age(zipf[known]))):
        error, agreement = np.abs(guess - ages).mean(), np.corrcoef(guess, ages)[0, 1]
        print(f"{name}: off by {error:.2f} years, r = {agreement:.2f}, on {len(ages):,} words")
    return estimates


def main() -> None:
    lexicon = dict(np.load(DATA / "boundary/lexicon.npz"))
    words = lexicon["words"].tobytes().decode().split()
    lemmas = [words[n] for n in lexicon["lemma_words"]]
    lemma_ages = estimated_ages(lemmas, lexicon["zipf"].astype(float), lexicon["vectors"])
    abroad, common = zipf_abroad(), common_words()
    names = Path(os.environ["NLTK_DATA"]) / "corpora/names"
    people = {name.lower() for file in names.glob("*male.txt") for name in file.read_text().split()}
    number = {word: n for n, word in enumerate(words)}
    rows = [*lexicon["lemma_of"], *(lexicon["lemma_of"][number[b]] for b in CONTRACTED.values())]
    words += CONTRACTED
    traits = np.zeros(len(words), np.uint8)
    for n, word in enumerate(words):
        zipf = wordfreq.zipf_frequency(word, "en")
        is_common = word in common or lemmas[rows[n]] in common or zipf >= 5.2 or "'" in word
        is_alien = abroad.get(word, 0) > zipf + ALIEN_MARGIN and word not in ENGLISH_TOO
        is_alien &= len(word) > 1
        is_alien &= not (word in common and zipf >= 3.8 and len(word) > 2)
        is_name = not is_common and not (is_alien and abroad[word] >= COMMON_ABROAD)
        traits[n] = w.PERSON * (word in people and zipf < 5.2) + w.PROPER * is_name
        traits[n] += w.ALIEN * is_alien + w.TITLE * (word in TITLES) + w.ASKS * (word in ASKING)
    listed = set(words)
    aliens = sorted(
        word
        for word, zipf in abroad.items()
        if zipf >= COMMON_ABROAD and word not in listed and re.fullmatch("[a-zß-öø-ɏ]{2,}", word)
    )
    np.savez_compressed(
        OUT,
        format_version=FORMAT,
        # The list begins with the lexicon's words; these follow.
        more_words=np.frombuffer(" ".join([*CONTRACTED, *aliens]).encode(), np.uint8),
        more_rows=np.array([*rows[-len(CONTRACTED) :], *[-1] * len(aliens)], np.int32),
        traits=np.concatenate([traits, np.full(len(aliens), w.ALIEN, np.uint8)]),
        tenths_of_age=np.round(np.clip(lemma_ages, 2, 20) * 10).astype(np.uint8),
    )
    print(f"{len(words) + len(aliens):,} words, {OUT.stat().st_size / 1e3:.0f} kB")


if __name__ == "__main__":
    main()
