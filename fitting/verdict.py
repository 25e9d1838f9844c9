"""Fit the matcher's networks, and set its priors and thresholds.

Run `python -m fitting.verdict`; docs/method.md says what it needs. Every figure that it prints,
and every choice that it makes, comes from cross-validation by item within the fit side.
"""

import argparse
import hashlib
import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fitting.background import write_background
from fitting.examples import OTHER, SAME, Example, examples
from fitting.networks import FOLDS, Recipe, fit, out_of_fold
from fitting.pairs import Pairs, labelled_pairs
from fitting.sources import PACKAGE_DATA
from unseen.inference.cache import DiskCache, key_of
from unseen.inference.entailment import ENTAILMENT, Entailment
from unseen.inference.minilm import MiniLM
from unseen.kernels.network import Network, log_odds
from unseen.kernels.windows import Glance
from unseen.scanning.index.tables import Index, build_index
from unseen.scanning.matching.ranker import LAST_WORDS, LIKENESSES, Ranker
from unseen.scanning.matching.verdict import (
    CUTOFFS,
    FLOOR,
    GENRES,
    INPUTS,
    LEAST_SAME,
    WELL_COVERED,
    are_doubtful,
    genres,
    name_of,
    probability,
    reader_inputs,
)

ROUGH = Recipe(units=16, members=1, penalty=0.02, epochs=4, batch=512)
RECIPES = {
    "glance": Recipe(units=16, members=1, penalty=0.01, epochs=12, batch=512),
    "screen": Recipe(units=32, members=2, penalty=0.02, epochs=14, batch=512),
    "verdict": Recipe(units=32, members=5, penalty=0.2, epochs=25, batch=256),
    "reader": Recipe(units=8, members=3, penalty=0.2, epochs=60, batch=128),
    "deep_reader": Recipe(units=8, members=3, penalty=0.2, epochs=60, batch=128),
    "same": Recipe(units=16, members=4, penalty=0.2, epochs=30, batch=128),
}
# A corpus has far more plain text than the examples do, and there are few variants among them.
BACKGROUND_WEIGHT, VARIANT_WEIGHT = 3, 2
# The screen is fitted on all negatives from these rough log-odds up, and on a share of the rest.
HARD_ODDS, EASY_SHARE = -5.0, 0.04
# The verdict is fitted on pairs from these screen log-odds up, a little below the gate.
LOOSE_GATE = -4.2
THRESHOLD = 0.5
# The share of the windows that would be matches which the glance may drop.
GLANCE_LOSS = 0.005
BACKGROUNDS = ("textbooks", "prose", "source code")
CONTROLS = ("other gsm8k", "other math", "other codenet", "other mmlu", "other bbh", "trivia")
# For each genre: where its false matches come from, how many may be expected there, and the most
# that its odds may be raised. They follow from the limits in docs/figures.md.
ALLOWED_FALSE = {
    "question": (("textbooks", "prose"), 6.0, 0.0),
    "row": (("trivia", "other nq_open", "other arc_challenge", "other mmlu"), 28.0, 1.0),
    "task": (BACKGROUNDS, 1.5, 1.5),
    "program": (BACKGROUNDS, 1.0, 0.0),
    "fragment": (BACKGROUNDS, 0.05, 0.0),
    "sum": (("other gsm8k", *BACKGROUNDS), 3.0, 1.0),
    "statement": (("other codenet", *BACKGROUNDS), 3.0, 0.5),
    "story": (("other codenet", "other gsm8k", *BACKGROUNDS), 3.0, 0.0),
}


@dataclass
class Table:
    """The pairs, with what fitting needs to know of each."""

    index: Index
    examples: list[Example]
    pairs: Pairs

    def __post_init__(self) -> None:
        ids, pairs = np.array([item.id for item in self.index.items]), self.pairs
        self.items = self.index.forms.items[pairs.forms]
        self.labels = pairs.relations > OTHER
        made = [example.made for example in self.examples]
        self.groups = np.array([each.group for each in made])[pairs.examples]
        self.groups[np.char.startswith(ids, "review-")[self.items]] = "review"
        is_own = np.array([each.item_id for each in made])[pairs.examples] == ids[self.items]
        self.weights = np.where(is_own, np.array([each.weight for each in made])[pairs.examples], 1)
        self.weights[pairs.is_copy] = 0
        self.folds = np.array([zlib.crc32(each.encode()) % FOLDS for each in ids])[self.items]

    def texts(self, n: int) -> tuple[str, str]:
        start, end = self.pairs.spans[n]
        window = self.examples[self.pairs.examples[n]].document.encode()[start:end]
        return self.index.form_list[self.pairs.forms[n]].text, window.decode(errors="ignore")

    def best_false(self, odds: np.ndarray, *groups: str) -> np.ndarray:
        """The best pair of each wrong item and document in these groups, highest first."""
        at = np.flatnonzero(np.isin(self.groups, groups) & (self.pairs.relations == OTHER))
        at = at[np.argsort(-odds[at])]
        _, first = np.unique(self.pairs.examples[at] << 24 | self.items[at], return_index=True)
        return at[np.sort(first)]


def screen_weights(table: Table) -> np.ndarray:
    """Most easy negatives are left out. So is every window on a duplicate but its best: the
    others may hold little of it."""
    signals, labels, lots = table.pairs.signals, table.labels, np.random.default_rng(0).random
    sampled = (lots(len(labels)) < EASY_SHARE) / EASY_SHARE
    weights = table.weights * np.where(labels, 1, sampled)
    odds = log_odds(
        fit(signals[weights > 0], labels[weights > 0], weights[weights > 0], ROUGH), signals
    )
    weights = np.where(odds > HARD_ODDS, table.weights, weights)
    ranked = np.flatnonzero(labels)[np.argsort(-odds[labels])]
    _, best = np.unique(table.pairs.examples[ranked], return_index=True)
    weights[np.delete(ranked, best)] = 0
    return weights


def cached(name: str, table: Table, wanted: np.ndarray, compute: Callable) -> np.ndarray:
    """A row for each wanted pair. Models are most of a run's cost, so their results are kept."""
    at = sorted(np.flatnonzero(wanted), key=lambda n: table.pairs.forms[n])
    cache = DiskCache(f"fitting-{name}")

    def rows_of(some: np.ndarray) -> list[np.ndarray]:
        pairs = [table.texts(n) for n in some]
        stored = [cache.get(key_of(pair)) or compute(*pair).tobytes() for pair in pairs]
        cache.put(zip(map(key_of, pairs), stored, strict=True))
        return [np.frombuffer(row, np.float32) for row in stored]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = np.vstack([*pool.map(rows_of, np.array_split(at, 100))])
    rows = np.zeros((len(wanted), found.shape[1]), np.float32)
    rows[at] = found
    return rows


def tail_threshold(false_odds: np.ndarray, allowed: float, top: int = 25) -> float:
    """Where `allowed` false matches are expected. The few highest are too noisy to read off, so
    an exponential tail is fitted to the top ones."""
    false_odds = false_odds[false_odds > -30][: top + 1]
    scale = (false_odds[:-1] - false_odds[-1]).mean()
    return float(false_odds[-1] + scale * np.log((len(false_odds) - 1) / allowed))


def genre_priors(table: Table, odds: np.ndarray) -> np.ndarray:
    genre, priors = genres(table.pairs.signals), []
    for number, name in enumerate(GENRES):
        groups, allowed, most = ALLOWED_FALSE[name]
        own = np.where(genre == number, odds, -30)
        priors.append(min(most, -tail_threshold(own[table.best_false(own, *groups)], allowed)))
    return np.array(priors)


def false_match_limits(table: Table, scores: np.ndarray) -> dict[str, float]:
    """See `checks.false_matches`. A control's real duplicates count, since it has no labels."""
    false = scores[table.best_false(scores, *CONTROLS, *BACKGROUNDS)]
    gap = np.log(THRESHOLD / (1 - THRESHOLD) * (1 - FLOOR) / FLOOR)
    true = scores[table.labels & (table.weights >= 0.7)]
    borderline = ((true >= FLOOR) & (true < THRESHOLD)).sum()
    return {
        "thinning": float(np.log((false >= FLOOR).sum() / (false >= THRESHOLD).sum()) / gap),
        "true_borderline": float(borderline / (true >= THRESHOLD).sum()),
    }


def print_figures(table: Table, scores: np.ndarray, is_same: np.ndarray) -> None:
    pairs, is_found = table.pairs, (scores >= THRESHOLD) & table.labels
    found, same = set(pairs.examples[is_found | pairs.is_copy]), set(pairs.examples[pairs.is_copy])
    same.update(pairs.examples[is_found & is_same])
    for group in dict.fromkeys(example.made.group for example in table.examples):
        true = [
            n for n, e in enumerate(table.examples) if e.made.group == group and e.made.relation
        ]
        shares = [
            f"{len(each.intersection(true)) / len(true):.0%}" if true else "-"
            for each in (found, same)
        ]
        false = scores[table.best_false(scores, group)]
        counts = f"false {(false >= THRESHOLD).sum():3}, with borderline {(false >= FLOOR).sum()}"
        print(f"{group:28} found {shares[0]:>4}, same {shares[1]:>4} of {len(true):4}; {counts}")


def fitted(table: Table, ranker: Ranker) -> dict[str, np.ndarray]:
    signals, labels, stored = table.pairs.signals, table.labels, {"embedder": name_of(ranker.model)}

    def store(name: str, inputs: np.ndarray, wanted: np.ndarray, by: np.ndarray) -> None:
        network = fit(inputs[by > 0], wanted[by > 0], by[by > 0], RECIPES[name])
        stored.update({f"{name}_{field}": getattr(network, field) for field in Network._fields})
        stored[f"{name}_inputs"] = INPUTS[name]

    def stage(name: str, inputs: np.ndarray, wanted: np.ndarray, by: np.ndarray, among: np.ndarray):
        """Stores a network, and gives each pair's log-odds from a fit that never met its item."""
        store(name, inputs, wanted, by * among)
        odds, folds = np.full(len(labels), -30.0), table.folds[among]
        odds[among] = out_of_fold(inputs[among], wanted[among], by[among], folds, RECIPES[name])
        return odds

    weights = screen_weights(table)
    screen = stage("screen", signals, labels, weights, np.ones(len(labels), bool))
    is_story = genres(signals) == GENRES.index("story")
    ranked = screen > LOOSE_GATE - is_story
    ranked &= (table.pairs.relations == OTHER) | (weights > 0)
    name = "-".join([ranker.model.revision[:8], str(LAST_WORDS), *LIKENESSES])
    likenesses = cached(name, table, ranked, lambda *pair: ranker.rank([pair])[0])
    weights = table.weights * np.where(np.isin(table.groups, BACKGROUNDS), BACKGROUND_WEIGHT, 1)
    odds = stage("verdict", np.hstack([signals, likenesses]), labels, weights, ranked)

    # Reading is slow, so the wider band and the second way are fitted on a sample.
    doubtful, sample = are_doubtful(signals, odds, deep=False), table.folds == 0
    sample &= are_doubtful(signals, odds, deep=True)
    reader, name = Entailment(), ENTAILMENT.revision[:8]
    forth = cached(name, table, doubtful | sample, reader.logits)
    back = cached(f"{name}-back", table, sample, lambda form, window: reader.logits(window, form))
    both = reader_inputs(signals, odds, np.hstack([forth, back]))
    store("deep_reader", both, labels, weights * sample)
    read = stage("reader", reader_inputs(signals, odds, forth), labels, weights, doubtful)
    odds = np.where(doubtful, read, odds)
    is_same = table.pairs.relations == SAME
    weights = table.weights * np.where(is_same, 1, VARIANT_WEIGHT)
    sameness = stage("same", signals, is_same, weights, ranked & labels)

    priors = genre_priors(table, odds)
    prior = priors[genres(signals)]
    passes = probability(screen + prior) >= CUTOFFS[genres(signals)]
    scores = np.where(passes, probability(odds + prior), 0)

    glances, is_pair = table.pairs.glances, ~table.pairs.is_copy
    sampled = passes | (np.random.default_rng(0).random(len(passes)) < 3 * EASY_SHARE)
    glanced = stage("glance", glances, passes, 1.0 * sampled, is_pair)
    least = float(np.quantile(glanced[labels & (scores >= THRESHOLD)], GLANCE_LOSS))
    is_measured = (glanced >= least) | (glances[:, Glance.covered] >= WELL_COVERED)
    print(f"{is_measured.mean():.1%} of {len(glanced)} windows are measured")
    scores *= is_measured
    limits = {"least_glance": least, "threshold": THRESHOLD, **false_match_limits(table, scores)}
    print(dict(zip(GENRES, priors.round(2).tolist(), strict=True)), limits)
    print_figures(table, scores, sameness >= LEAST_SAME)
    stored = {
        name: np.array(value) for name, value in (stored | limits | {"priors": priors}).items()
    }
    digest = hashlib.sha256(b"".join(array.tobytes() for array in stored.values()))
    return stored | {"revision": np.array(digest.hexdigest()[:12])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", nargs="+", default=[], help="benchmarks to use nothing of")
    parser.add_argument("--out", type=Path, default=PACKAGE_DATA, help="for UNSEEN_MODELS")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ["UNSEEN_MODELS"] = str(arguments.out)
    write_background(arguments.out, set(arguments.without))
    benchmarks, made = examples(set(arguments.without))
    index = build_index(benchmarks)
    stored = fitted(Table(index, made, labelled_pairs(index, made)), Ranker(MiniLM()))
    np.savez_compressed(arguments.out / "verdict.npz", **stored)


if __name__ == "__main__":
    main()
