"""Fit the matcher's networks, and set its gates.

Run `python -m fitting.verdict`; docs/method.md says what it needs. Every figure that it prints,
and every choice that it makes, comes from cross-validation by item within the fit side.
"""

import argparse
import hashlib
import os
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fitting.background import write_background
from fitting.examples import examples
from fitting.networks import FOLDS, Recipe, fit, fit_and_validate
from fitting.pairs import Labelled, labelled_pairs
from fitting.placing import OTHER, SAME, Example
from fitting.sources import PACKAGE_DATA
from unseen.inference.bi_encoders import english
from unseen.inference.cache import DiskCache, key_of
from unseen.kernels.network import Network, log_odds
from unseen.kernels.windows import Sketch
from unseen.scanning.index.tables import Index, build_index
from unseen.scanning.matching.encoding import SIMILARITIES, LazyEncoder, similarities
from unseen.scanning.matching.matcher import WELL_COVERED
from unseen.scanning.matching.pairs import Column
from unseen.scanning.matching.verdict import (
    ENCODERS,
    FLOOR_ODDS,
    THRESHOLD,
    are_foreign,
    are_settled,
    bar_for,
    inputs_of,
    may_be_reworded,
)

ROUGH = Recipe(units=16, members=1, penalty=0.02, epochs=4, batch=512)
SKETCH = Recipe(units=24, members=1, penalty=0.01, epochs=12, batch=512)
SCREEN = Recipe(units=32, members=2, penalty=0.02, epochs=14, batch=512)
VERDICT = Recipe(units=32, members=4, penalty=0.1, epochs=25, batch=256)
SAMENESS = Recipe(units=16, members=4, penalty=0.1, epochs=30, batch=128)
BACKGROUNDS = ("textbooks", "prose", "foreign prose", "source code")
# How much each group's false pairs count. A corpus has far more of some than the examples do, and
# none is as near to a benchmark as a book is to its own exercises.
FALSE_WEIGHTS = {
    **dict.fromkeys(BACKGROUNDS, 7),
    **{
        "source code": 5,
        "other math": 2,
        "other gsm8k": 12,
        "trivia": 3.5,
        "other pools/codenet": 4,
        "review": 0.3,
    },
    **dict.fromkeys(("other abroad", "other pools/exams", "other pools/tal", "same answer"), 1.5),
}
# A false pair that asks nothing counts this much more: a text that states the fact is no match.
STATEMENT_WEIGHT, VARIANT_WEIGHT = 3, 1.5
CODE_WEIGHT = 4  # of a false pair. Corpora set far more small tasks than the sources have
# The screen is fitted on all negatives from these rough log-odds up, and on a share of the rest.
HARD_ODDS, EASY_SHARE = -5.0, 0.1
# By encoder and stage, the log-odds from which a pair goes on. They trade recall for speed.
GATES = {"english": (-3.4, -1.7), "multilingual": (-3.7,)}
# The later stages are fitted on pairs from this much lower, which a deep scan sends them.
BELOW_THE_GATE = 0.3
# The share of the windows that would be matches which the sketch may drop.
SKETCH_LOSS = 0.005
EDITED = 0.7  # the share of both texts that is aligned


class Table:
    """The pairs, with what fitting needs to know of each."""

    def __init__(
        self, index: Index, made: list[Example], pairs: Labelled, copied: set[int]
    ) -> None:
        self.index, self.examples, self.pairs, self.copied = index, made, pairs, copied
        ids, self.items = (
            np.array([item.id for item in index.items]),
            index.forms.items[pairs.forms],
        )
        names, self.group_of = np.unique([e.made.group for e in made], return_inverse=True)
        self.names, self.groups = [*names, "review"], self.group_of[pairs.examples]
        self.groups[np.char.startswith(ids, "review-")[self.items]] = len(names)
        self.labels = pairs.relations > OTHER
        columns = ((e.made.item_id, e.made.weight, e.made.is_optional) for e in made)
        sources, weights, is_optional = (
            np.array(each)[pairs.examples] for each in zip(*columns, strict=True)
        )
        self.own_weights = np.where(sources == ids[self.items], weights, 1) * pairs.counts
        self.weights = self.own_weights * ~(is_optional & self.labels)
        for group, weight in FALSE_WEIGHTS.items():
            self.weights[self.among(group) & ~self.labels] *= weight
        states = self.among("textbooks", "trivia", "review") & (
            pairs.rows[:, Column.questions] == 0
        )
        self.weights[states & ~self.labels] *= STATEMENT_WEIGHT
        self.weights[(pairs.rows[:, Column.is_code] > 0) & ~self.labels] *= CODE_WEIGHT
        self.folds = np.array([zlib.crc32(each.encode()) % FOLDS for each in ids])[self.items]

    def among(self, *groups: str) -> np.ndarray:
        return np.isin(
            self.groups, [n for n, name in enumerate(self.names) if name.startswith(groups)]
        )

    def texts(self, n: int) -> tuple[str, str]:
        start, end = self.pairs.spans[n]
        written = "".join(self.examples[self.pairs.examples[n]].fields).encode()
        end += written[end : end + 1] in (b"?", b".", b":")
        return self.index.form_list[self.pairs.forms[n]].text, written[start:end].decode(
            errors="ignore"
        )

    def best(self, odds: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Of these pairs, the best of each item and document, highest first."""
        at = np.flatnonzero(wanted)[np.argsort(-odds[wanted], kind="stable")]
        _, first = np.unique(self.pairs.examples[at] << 24 | self.items[at], return_index=True)
        return at[np.sort(first)]


def screen_weights(table: Table) -> np.ndarray:
    """Most easy negatives are left out. So is every window on a duplicate but its best: the
    others may hold little of it."""
    rows, labels, lots = table.pairs.rows, table.labels, np.random.default_rng(0).random
    shares = np.where(labels, 1, np.minimum(1, EASY_SHARE * table.pairs.counts))
    weights = table.weights * (lots(len(labels)) < shares) / shares
    odds = log_odds(fit(rows[weights > 0], labels[weights > 0], weights[weights > 0], ROUGH), rows)
    weights = np.where(odds > HARD_ODDS, table.weights, weights)
    is_best = np.isin(np.arange(len(labels)), table.best(odds, labels))
    table.own_weights[labels & ~is_best] = table.weights[labels & ~is_best] = 0
    return weights * (is_best | ~labels)


def encoded(table: Table, wanted: np.ndarray, name: str) -> np.ndarray:
    """[exit, pair, similarity]. This is most of a run's cost, so it is cached."""
    encoder, exits = LazyEncoder(name), range(ENCODERS[name])
    cache, at = (
        DiskCache(f"fitting-{encoder.model.revision}", durable=False),
        np.flatnonzero(wanted),
    )
    at = at[np.argsort(table.pairs.forms[at], kind="stable")]

    def computed(form: str, window: str) -> bytes:
        rows, windows = [], {}
        for exit in exits:
            windows = encoder.windows([window], exit, windows)
            rows.append(similarities(encoder.form(form, exit), windows[window]))
        return np.array(rows, np.float32).tobytes()

    def rows_of(some: np.ndarray) -> np.ndarray:
        pairs = [table.texts(n) for n in some]
        stored = [cache.get(key_of(pair)) or computed(*pair) for pair in pairs]
        cache.put(zip(map(key_of, pairs), stored, strict=True))
        return np.frombuffer(b"".join(stored), np.float32)

    print(f"{len(at)} pairs for the {name} encoder", flush=True)
    rows = np.zeros((len(wanted), len(exits), len(SIMILARITIES)), np.float32)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows[at] = np.concatenate([*pool.map(rows_of, np.array_split(at, 200))]).reshape(
            -1, *rows.shape[1:]
        )
    return rows.transpose(1, 0, 2)


def false_match_limits(table: Table, odds: np.ndarray) -> dict[str, float]:
    """See `checks.false_matches`. A control's real duplicates count, since it has no labels."""
    false = odds[table.best(odds, table.among("other ", "trivia", *BACKGROUNDS) & ~table.labels)]
    true, least = odds[table.labels & (table.weights >= 0.7)], np.log(THRESHOLD / (1 - THRESHOLD))
    return {
        "thinning": np.log((false >= FLOOR_ODDS).sum() / (false >= least).sum())
        / (least - FLOOR_ODDS),
        "true_borderline": (true >= FLOOR_ODDS).sum() / (true >= least).sum() - 1,
    }


def print_figures(table: Table, odds: np.ndarray, sameness: np.ndarray) -> None:
    examples, is_found = table.pairs.examples, (odds >= 0) & table.labels
    outcomes = [table.labels, odds >= FLOOR_ODDS, is_found, is_found & (sameness >= 0)]
    outcomes = [table.copied.union(examples[each & table.labels].tolist()) for each in outcomes]
    false, true = table.best(odds, ~table.labels & (odds >= FLOOR_ODDS)), defaultdict(list)
    for n, each in enumerate(table.examples):
        if each.made.relation:
            true[each.made.group].append(n)
            if each.made.group.endswith(
                ("open paraphrase", "challenge paraphrase", "mmlu paraphrase")
            ):
                true[f"~ questions: {each.setting}"].append(n)
    print(f"{'':40} cases, % retrieved, borderline, found, same; false, and borderline")
    for group in sorted({*table.names, *true}):
        shares = [
            100 * len(each.intersection(true[group])) / (len(true[group]) or 1) for each in outcomes
        ]
        own = odds[
            false[table.groups[false] == (table.names.index(group) if group in table.names else -1)]
        ]
        print(
            f"{group:40} {len(true[group]):5}",
            *(f"{s:3.0f}" for s in shares),
            f"; {(own >= 0).sum():3} {len(own):4}",
        )


class Fits:
    """The networks so far, as they are stored."""

    def __init__(self, table: Table) -> None:
        self.stored, self._folds = {}, table.folds

    def add(
        self,
        name: str,
        inputs: tuple,
        rows: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        among: np.ndarray,
        recipe: Recipe,
    ) -> np.ndarray:
        """Gives each pair's log-odds from a fit that never met its item."""
        odds, columns = np.full(len(labels), -30.0), (rows, labels, weights, self._folds)
        network, odds[among] = fit_and_validate(*(each[among] for each in columns), recipe)
        self.stored |= {f"{name}_{field}": getattr(network, field) for field in Network._fields}
        self.stored[f"{name}_inputs"] = inputs
        return odds


def fitted(table: Table) -> dict[str, np.ndarray]:
    fits, signals, labels = Fits(table), table.pairs.rows, table.labels
    first_weights, is_foreign, is_same = (
        screen_weights(table),
        are_foreign(signals),
        table.pairs.relations == SAME,
    )
    # Another problem in nearly the item's words is a variant, if it is matched at all.
    is_edit = ~labels & (
        signals[:, [Column.aligned, Column.aligned_precision]].min(axis=1) > EDITED
    )
    is_edit |= ~labels & (signals[:, Column.is_code] > 0)
    same_weights = table.own_weights * np.where(is_same, 1, VARIANT_WEIGHT) * (labels | is_edit)
    final, sameness, screened = (
        np.full(len(labels), -30.0),
        np.zeros(len(labels)),
        np.zeros(len(labels), bool),
    )
    for name, own in zip(ENCODERS, (~is_foreign, is_foreign), strict=True):
        rows, among, passes, weights = signals, own, own & may_be_reworded(signals), first_weights
        for n, least in enumerate((*GATES[name], FLOOR_ODDS)):
            arguments = inputs_of(n), rows, labels, weights, among, VERDICT if n else SCREEN
            odds = fits.add(f"{name}{n}_match", *arguments)
            bar = least if n else bar_for(least, signals)
            fits.stored[f"{name}{n}_least"], passes = least, passes & (odds >= bar)
            if not n:
                among = own & (odds > bar - BELOW_THE_GATE) & ((table.own_weights > 0) | ~labels)
                alike, weights, screened = (
                    encoded(table, among, name),
                    table.weights,
                    screened | passes,
                )
            arguments = (
                inputs_of(n),
                rows,
                is_same,
                same_weights,
                among & (passes | labels),
                SAMENESS,
            )
            same = fits.add(f"{name}{n}_same", *arguments)
            ends = passes & (are_settled(odds, same, signals) | (n == len(GATES[name])))
            final[ends], sameness[ends], passes = odds[ends], same[ends], passes & ~ends
            rows = np.hstack([signals, alike[min(n, len(alike) - 1)]])

    sketches, counts = signals[:, : len(Sketch)], table.pairs.counts
    shares = np.where(screened, 1, np.minimum(1, 3 * EASY_SHARE * counts))
    weights = (np.random.default_rng(0).random(len(labels)) < shares) * counts / shares / 4
    odds = fits.add(
        "sketch",
        (*Sketch.__members__,),
        sketches,
        screened,
        weights + screened * (1 + 3 * labels),
        counts > 0,
        SKETCH,
    )
    least = np.quantile(odds[labels & (final >= 0) & (table.weights >= 0.7)], SKETCH_LOSS)
    is_measured = (odds >= least) | (signals[:, Column.covered] >= WELL_COVERED)
    print(
        f"{np.average(is_measured, weights=counts):.1%} of {counts.sum():.0f} windows are measured"
    )
    final[~is_measured] = -30
    print_figures(table, final, sameness)
    stored = (
        fits.stored
        | {"least_sketch": least, "encoder_revision": english().revision}
        | false_match_limits(table, final)
    )
    stored = {name: np.array(value) for name, value in stored.items()}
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
    stored = fitted(Table(index, made, *labelled_pairs(index, made)))
    np.savez_compressed(arguments.out / "verdict.npz", **stored)


if __name__ == "__main__":
    main()
