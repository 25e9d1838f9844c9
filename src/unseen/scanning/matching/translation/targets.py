"""The texts under which items are sought, and the tables that lead to them from any language."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.inference.table_cache import built_once
from unseen.items.forms import Role
from unseen.kernels.tables import CODE, DISTINCTIVE, REWORDABLE, STANDS_ALONE
from unseen.kernels.translation_signals import UNITS, Postings, Texts
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.translation.languages import asking
from unseen.scanning.matching.translation.lexicon import Lexicon, weights_of

# In characters. A longer text is known by its end, where its task is.
LONGEST_TARGET = 1500
# A long text is also sought by its closing part, since a translation may drop the story.
LONG_TARGET, CLOSING_PART = 750, 500
FEWEST_UNITS = 6
# A target has postings for this many of its heaviest units, if they weigh enough. More cost time.
POSTED, LEAST_WEIGHT = 40, 0.6
# Added to a benchmark's size, so that a small one does not make its own words common.
PRIOR_TARGETS = 200
# Added to a target's weight, so that a few chance echoes do not make a short one a candidate.
PRIOR_WEIGHT = 10.0
# An item with a smaller share of ASCII characters is not English.
LEAST_ASCII = 0.7


class Target(NamedTuple):
    benchmark: int
    item: int
    text: str


def _texts_of(index: Index) -> Iterator[tuple[int, str]]:
    """(item, text): its question if that says enough alone, and its question with its choices."""
    described = set()
    for form, traits in zip(index.form_list, index.forms.traits.tolist(), strict=True):
        item = index.items[form.item]
        if form.role == Role.QUESTION and item.choices:
            yield form.item, "\n".join([form.text, *item.choices])
        if form.role > Role.RESTATEMENT or form.item in described:
            continue
        is_program = traits & CODE and ("\n" in form.text.strip() and form.role == Role.QUESTION)
        if traits & (DISTINCTIVE | STANDS_ALONE if item.choices else REWORDABLE) and not is_program:
            described.add(form.item)
            yield form.item, form.text


def _tail(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    tail = text[-length:]
    return tail[tail.find(". ", 0, length // 2) + 1 :]


def targets_of(index: Index) -> list[Target]:
    numbers = {name: n for n, name in enumerate(dict.fromkeys(index.benchmark_names))}
    found = []
    for item, text in _texts_of(index):
        if len(text.encode("ascii", "ignore")) >= LEAST_ASCII * len(text):
            has_story = len(text) > LONG_TARGET and not index.items[item].choices
            for length in (LONGEST_TARGET, CLOSING_PART)[: 1 + has_story]:
                found.append(
                    Target(numbers[index.benchmark_names[item]], item, _tail(text, length))
                )
    return found


class Tables(NamedTuple):
    encoded: Texts
    weights: NDArray[np.float32]  # by place in `encoded.units`
    postings: Postings


class Targets:
    """Nothing of a target depends on other benchmarks than its own."""

    def __init__(self, targets: list[Target], lexicon: Lexicon, key: bytes = b"") -> None:
        """With the `key` of their index, the tables are cached."""
        self.lexicon = lexicon
        self.texts = [target.text for target in targets]
        self.items = np.array([target.item for target in targets], np.int64)
        self.benchmarks = np.array([target.benchmark for target in targets], np.int64)
        tables = built_once("targets", key, Tables, self._tables) if key else self._tables()
        self.encoded, self.weights, self.postings = tables

    def _tables(self) -> Tables:
        self.encoded = self.lexicon.encoded(self.texts, asking(self.texts))
        owners = np.repeat(np.arange(len(self.texts)), np.diff(self.encoded.bounds))
        keys, places = np.unique(owners * UNITS + self.encoded.units, return_inverse=True)
        holders, units = np.divmod(keys, UNITS)
        weights = weights_of(units, self._shares(holders, units))
        return Tables(self.encoded, weights[places], self._postings(holders, units, weights))

    def _shares(self, holders: NDArray[np.int64], units: NDArray[np.int64]) -> NDArray[np.float64]:
        """The share of the texts that have each unit: in its benchmark, or in a shipped genre."""
        benchmarks = self.benchmarks[holders]
        _, places, counts = np.unique(
            benchmarks * UNITS + units, return_inverse=True, return_counts=True
        )
        sizes = np.bincount(self.benchmarks)[benchmarks] + PRIOR_TARGETS
        # An item has up to two targets, which do not make a word common.
        return np.maximum((counts[places] - 2) / sizes, self.lexicon.shares[units])

    def _postings(
        self,
        holders: NDArray[np.int64],
        units: NDArray[np.int64],
        weights: NDArray[np.float32],
    ) -> Postings:
        order = np.lexsort((-weights, holders))
        is_posted = np.arange(len(holders)) - np.searchsorted(holders, holders) < POSTED
        is_posted &= np.diff(self.encoded.bounds)[holders] >= FEWEST_UNITS
        posted = order[is_posted & (weights[order] > LEAST_WEIGHT)]
        posted = posted[np.argsort(units[posted], kind="stable")]
        holders, weights = holders[posted], weights[posted]
        totals = np.bincount(holders, weights, len(self.texts)) + PRIOR_WEIGHT
        return Postings(
            np.searchsorted(units[posted], np.arange(UNITS + 1)).astype(np.int32),
            holders.astype(np.uint32),
            (weights / np.sqrt(totals[holders])).astype(np.float32),
        )
