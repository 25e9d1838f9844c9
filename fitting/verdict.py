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
from fitting.pairs import REAL, Labelled, key_of_pair, labelled_pairs
from fitting.placing import OTHER, SAME, Example
from fitting.sources import PACKAGE_DATA
from unseen.inference.bi_encoders import english
from unseen.inference.cache import DiskCache, key_of
from unseen.kernels.network import Model, log_odds
from unseen.scanning.index.tables import Index, build_index
from unseen.scanning.index.vocabulary import in_english
from unseen.scanning.matching.encoding import LOADERS, SIMILARITIES, LazyEncoder, compared
from unseen.scanning.matching.matcher import WELL_COVERED
from unseen.scanning.matching.pairs import Column
from unseen.scanning.matching.verdict import (
    FLOOR_ODDS,
    INPUTS,
    SIFTS,
    STAGES,
    THRESHOLD,
    are_foreign,
    are_in_doubt,
)

ROUGH = Recipe(units=16, members=1, penalty=0.02, epochs=4, batch=512)
SIFT = Recipe(units=16, members=1, penalty=0.01, epochs=10, batch=512)
# More of these is never less of a match. Trees that know so make fewer wild guesses.
_RISING = """embedding form_recall window_recall form_end window_end soft_covered soft_precision
    similarity margin lead ask_covered ask_precision ask_shared aligned paired answer_next
    answer_found choices_near solution_near closes""".split()
RISING = tuple(name in _RISING for name in INPUTS)
SCREEN = Recipe(units=32, members=2, penalty=0.02, epochs=12, batch=512, trees=200, rising=RISING)
VERDICT = Recipe(units=32, members=3, penalty=0.1, epochs=18, batch=256, trees=250, rising=RISING)
SAMENESS = Recipe(units=16, members=3, penalty=0.1, epochs=20, batch=256, trees=150)
BACKGROUNDS = ("textbooks", "prose", "foreign prose", "source code")
# How much each group's false pairs count. A corpus has far more of some than the examples do, and
# none is as near to a benchmark as a book is to its own exercises.
FALSE_WEIGHTS = {
    **dict.fromkeys(BACKGROUNDS, 9),
    **{
        "source code": 8,
        "other math": 3,
        "other gsm8k": 12,
        "trivia": 6,
        "other pools/codenet": 6,
        "review": 0.3,
    },
    **dict.fromkeys(("other abroad", "other pools/exams", "other pools/tal", "same answer"), 1.5),
}
# A false pair that asks nothing counts this much more: a text that states the fact is no match.
STATEMENT_WEIGHT, VARIANT_WEIGHT = 3, 2.1
# A page's own questions are like a short item that is reworded freely, and far commoner than that.
# So there such a duplicate counts by how much of it is aligned: these shares, and these weights.
SHORT, BY_ALIGNMENT = 30, ((0.25, 0.65), (0.14, 1.9))
ANSWERED_IN_A_PAGE = 0.35  # and by this, if a reply follows: a page has the answer's words anyway
CODE_WEIGHT = 2.5  # of a false pair. Corpora set far more small tasks than the sources have
# The screen is fitted on all negatives from these rough log-odds up, and on a share of the rest.
HARD_ODDS, EASY_SHARE = -4.0, 0.04
# By stage: see `are_in_doubt`. They trade recall for speed.
REACHES = {"screen": np.inf, "early": 4.9, "last": 2.4, "multilingual": 3.0}
# The later stages are fitted on pairs from these log-odds up, which a deep scan sends them.
LEAST_ENCODED = -5.2
# The share of the pairs that would be matches which each gate before the screen may drop.
SIFT_LOSS = 0.004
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
        for n in np.flatnonzero(~self.labels & (pairs.rows[:, Column.soft_covered] > 0.2)):
            self.own_weights[n] *= (
                key_of_pair(ids[self.items[n]], made[pairs.examples[n]]) not in REAL
            )
        self.weights = self.own_weights * ~(is_optional & self.labels)
        for group, weight in FALSE_WEIGHTS.items():
            self.weights[self.among(group) & ~self.labels] *= weight
        states = self.among("textbooks", "trivia", "review") & (
            pairs.rows[:, Column.questions] == 0
        )
        self.weights[states & ~self.labels] *= STATEMENT_WEIGHT
        is_code, aligned = pairs.rows[:, Column.is_code] > 0, pairs.rows[:, Column.aligned]
        self.weights[is_code & ~self.labels] *= CODE_WEIGHT
        settings = np.array([each.setting for each in made])[pairs.examples]
        is_short = (pairs.rows[:, Column.length] < SHORT) & ~is_code & ~are_foreign(pairs.rows)
        wanted = self.labels & np.char.startswith(settings, "page") & is_short
        self.weights[wanted] *= np.interp(aligned[wanted], *BY_ALIGNMENT)
        self.weights[wanted & (settings != "page")] *= ANSWERED_IN_A_PAGE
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


def encoded(table: Table, wanted: np.ndarray) -> np.ndarray:
    """The similarities at both exits. This is most of a run's cost, so it is cached."""
    encoders, at = {name: LazyEncoder(name) for name in LOADERS}, np.flatnonzero(wanted)
    revisions = (each.model.revision for each in encoders.values())
    cache = DiskCache(f"fitting-{key_of(*revisions, SIMILARITIES).hex()[:12]}", durable=False)
    at, is_foreign = (
        at[np.argsort(table.pairs.forms[at], kind="stable")],
        are_foreign(table.pairs.rows),
    )

    def row_of(n: int) -> tuple[str, bytes]:
        pair, read = table.texts(n), {}
        key = key_of(pair, [*map(in_english, pair)] if is_foreign[n] else None)
        exits = (compared(encoders, [pair], is_foreign[n], last, read) for last in (False, True))
        return key, cache.get(key) or np.array([*exits], np.float32).tobytes()

    def rows_of(some: np.ndarray) -> np.ndarray:
        cache.put(stored := [*map(row_of, some)])
        return np.frombuffer(b"".join(row for _, row in stored), np.float32)

    print(f"{len(at)} pairs for the encoders", flush=True)
    rows = np.zeros((len(wanted), 2 * len(SIMILARITIES)), np.float32)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows[at] = np.concatenate([*pool.map(rows_of, np.array_split(at, 200))]).reshape(
            len(at), -1
        )
    return rows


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
    is_false = ~table.labels & (table.weights > 0)
    outcomes = [table.labels, odds >= FLOOR_ODDS, is_found, is_found & (sameness > 0)]
    outcomes = [table.copied.union(examples[each & table.labels].tolist()) for each in outcomes]
    false, true = table.best(odds, is_false & (odds >= FLOOR_ODDS)), defaultdict(list)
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
    """The models so far, as they are stored."""

    def __init__(self, table: Table) -> None:
        self.stored, self._folds = {"inputs": INPUTS}, table.folds

    def add(self, name: str, recipe: Recipe, among: np.ndarray, *columns: np.ndarray) -> np.ndarray:
        """`columns` are rows, labels and weights. Gives each pair's log-odds from a fit that never
        met its item."""
        odds, own = np.full(len(among), -30.0), (each[among] for each in (*columns, self._folds))
        model, odds[among] = fit_and_validate(*own, recipe)
        self.stored |= {f"{name}_{field}": getattr(model, field) for field in Model._fields}
        return odds


def fit_stages(table: Table, fits: Fits) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By pair, the log-odds of the screen; and those of a match and of sameness, in the end."""
    signals, labels, first_weights = table.pairs.rows, table.labels, screen_weights(table)
    is_foreign, is_same = are_foreign(signals), table.pairs.relations == SAME
    # Another problem in nearly the item's words is a variant, if it is matched at all.
    is_edit = signals[:, [Column.aligned, Column.aligned_precision]].min(axis=1) > EDITED
    is_edit |= signals[:, Column.is_code] > 0
    same_weights = table.own_weights * np.where(is_same, 1, VARIANT_WEIGHT) * (labels | is_edit)
    screened = fits.add("screen", SCREEN, table.pairs.counts > 0, signals, labels, first_weights)
    among = (screened > LEAST_ENCODED) & ((table.own_weights > 0) | ~labels)
    rows, final = np.hstack([signals, encoded(table, among)]), screened.copy()
    sameness, is_read = np.zeros(len(labels)), among.copy()
    for name, exits in STAGES.items():
        own = among & (True if exits < 2 else is_foreign == (name == "multilingual"))
        known = rows[:, : signals.shape[1] + exits * len(SIMILARITIES)]
        odds = fits.add(name, VERDICT, own, known, labels, table.weights) if exits else screened
        may_match = own & (labels | (odds > FLOOR_ODDS - 1))
        same = fits.add(f"{name}_same", SAMENESS, may_match, known, is_same, same_weights)
        fits.stored[f"{name}_reach"] = REACHES[name]
        is_read[own] &= are_in_doubt(REACHES[name], final, sameness, signals)[own]
        final[own & is_read], sameness[own & is_read] = odds[own & is_read], same[own & is_read]
    return screened, final, sameness


def fitted(table: Table) -> dict[str, np.ndarray]:
    fits, signals, counts = Fits(table), table.pairs.rows, table.pairs.counts
    screened, final, sameness = fit_stages(table, fits)
    goes_on = are_in_doubt(REACHES["early"], screened, screened, signals) | (screened >= FLOOR_ODDS)
    shares = np.where(goes_on, 1, np.minimum(1, 3 * EASY_SHARE * counts))
    weights = (np.random.default_rng(0).random(len(counts)) < shares) * counts / shares / 4
    weights += goes_on * (1 + 3 * table.labels)
    found, kept = table.labels & (final >= 0) & (table.weights >= 0.7), counts > 0
    for name, width in SIFTS.items():
        own = signals[:, Column.retrieved] > 0 if name == "candidates" else counts > 0
        odds = fits.add(name, SIFT, own, signals[:, :width], goes_on, weights)
        least = fits.stored[f"{name}_least"] = np.quantile(odds[found & own], SIFT_LOSS)
        kept &= (odds >= least) | ~own
        print(f"{np.average(kept, weights=counts):.1%} of {counts.sum():.0f} {name} go on")
    final[~kept & (signals[:, Column.covered] < WELL_COVERED)] = -30
    print_figures(table, final, sameness)
    stored = fits.stored | false_match_limits(table, final)
    stored = {name: np.array(value) for name, value in stored.items()}
    digest = hashlib.sha256(b"".join(array.tobytes() for array in stored.values()))
    return stored | {"revision": digest.hexdigest()[:12], "encoder_revision": english().revision}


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
