"""Builds the inverted index of whole forms, which `kernels.scan.bags` searches."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.scan import tables as k
from unseen.kernels.scan.bags import PAIR_WEIGHT, number_pair
from unseen.kernels.scan.tables import Bags, Forms, Words
from unseen.kernels.tokens import NUMBER, TERMS
from unseen.scanning.index import arrays
from unseen.scanning.index.background import background
from unseen.scanning.index.vocabulary import english

# Lighter words, and those past a bag's heaviest, have long lists and change a cosine little.
LIGHTEST_WORD, MOST_WORDS = 0.65, 64
# A word keeps, of each benchmark's bags of one size, only those in which it weighs most. A search
# then costs little more in 100,000 items than in 10,000, and loses what adds least to a cosine.
LONGEST_LISTS = (48, 32, 24, 16, 48, 48)  # by list; long bags have more words to be found by
LIGHT_ANSWER, LIGHT_OPTIONS = 1.5, 4.0  # of this weight, they count by half
# A short form has few words to be found by, so it is also posted under their near-synonyms.
SYNONYMS_PER_WORD, LIGHTEST_SYNONYM, SYNONYM_SHARE, LARGEST_WITH_SYNONYMS = 4, 1.0, 0.8, 1

Postings = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]  # bag, lemma, weight


def number_pairs(terms: NDArray, flags: NDArray, owners: NDArray) -> tuple[NDArray, NDArray]:
    """Each text's distinct pairs of numbers in a row: whose they are, and their lemmas."""
    numbers, owners = terms[flags & NUMBER > 0].astype(np.int64), owners[flags & NUMBER > 0]
    pairs = owners[1:] * TERMS + number_pair.py_func(numbers[:-1], numbers[1:])  # type: ignore[attr-defined]
    return np.divmod(arrays.distinct(pairs[owners[1:] == owners[:-1]]), TERMS)


def _unit(bags: NDArray[np.int64], lemmas: NDArray[np.int32], weights: NDArray) -> Postings:
    lengths = np.sqrt(np.bincount(bags, weights**2) + 1e-6)
    kept = arrays.heaviest(bags, weights, MOST_WORDS)
    kept = kept[weights[kept] >= LIGHTEST_WORD]
    return bags[kept], lemmas[kept], (weights / lengths[bags])[kept]


def _synonyms(own: Postings, sizes: NDArray[np.uint8], words: Words) -> Postings:
    bags, lemmas, weights = own
    rows = np.where(sizes[bags] <= LARGEST_WITH_SYNONYMS, words.vector_rows[lemmas], -1)
    synonyms = np.where(rows[:, None] >= 0, english().synonyms[rows, :SYNONYMS_PER_WORD], -1)
    source, _ = found = np.nonzero((synonyms >= 0) & (words.weights[synonyms] >= LIGHTEST_SYNONYM))
    stand_ins = synonyms[found]
    a, b = words.vectors[rows[source]], words.vectors[words.vector_rows[stand_ins]]
    shares = SYNONYM_SHARE * np.einsum("ij,ij->i", a, b, dtype=np.int32) / 127**2
    # A word of the form is not also a stand-in, and stands in for one word only.
    pairs = bags[source] * TERMS + stand_ins
    kept = arrays.heaviest(pairs, weights[source] * shares, 1)
    kept = kept[arrays.occurrences(pairs[kept], bags * TERMS + lemmas) == 0]
    kept = kept[shares[kept] > 0]  # a synonym's lemma may mean something else
    return bags[source[kept]], stand_ins[kept], (weights[source] * shares)[kept]


def _answers(forms: Forms, bag_forms: NDArray[np.int64], words: Words) -> Postings:
    """The words of each bag's answer that its form lacks, each with its share of them; and likewise
    those of its options."""
    distinct, form_of = arrays.distinct_lemmas(forms, words), arrays.owners(forms.bounds)
    asked, parts = form_of[distinct] * TERMS + words.lemmas[forms.terms[distinct]], []
    for ranges, light in ((forms.result, LIGHT_ANSWER), (forms.choices, LIGHT_OPTIONS)):
        first, last = (
            np.searchsorted(form_of[distinct], f) for f in ranges[forms.items[bag_forms]].T
        )
        bags = np.repeat(np.arange(len(bag_forms)), last - first)
        at = distinct[first[bags] + arrays.ranks(bags)]
        lemmas, weights = words.lemmas[forms.terms[at]], forms.weights[at]
        weights = weights * (arrays.occurrences(bag_forms[bags] * TERMS + lemmas, asked) == 0)
        shares, kept = (
            weights / (np.bincount(bags, weights) + light)[bags],
            weights >= LIGHTEST_WORD,
        )
        parts.append((bags[kept], lemmas[kept], shares[kept]))
    bags, lemmas, shares = map(np.concatenate, zip(*parts, strict=True))
    kept = arrays.heaviest(bags * TERMS + lemmas, shares, 1)
    return bags[kept], lemmas[kept], shares[kept]


def build_bags(
    forms: Forms, wanted: NDArray[np.bool_], groups: NDArray, problems: NDArray, words: Words
) -> Bags:
    """`wanted`, `groups` and `problems` are by form."""
    bag_forms, form_of = np.flatnonzero(wanted), arrays.owners(forms.bounds)
    sizes = np.searchsorted(k.BAG_SIZES, np.diff(forms.bounds)[bag_forms]).astype(np.uint8)
    at = arrays.distinct_lemmas(forms, words)
    at = at[wanted[form_of[at]]]
    paired, pairs = number_pairs(forms.terms, forms.flags, form_of)
    paired, pairs = np.searchsorted(bag_forms, paired[wanted[paired]]), pairs[wanted[paired]]
    own = _unit(
        np.concatenate([np.searchsorted(bag_forms, form_of[at]), paired]),
        np.concatenate([words.lemmas[forms.terms[at]], pairs]),
        np.concatenate([forms.weights[at], np.full(len(pairs), PAIR_WEIGHT)]),
    )
    shipped = background()
    others = len(shipped.bounds) - 1
    owners = arrays.owners(shipped.bounds) + len(bag_forms)
    answers = _answers(forms, bag_forms, words)
    parts: tuple[tuple[NDArray, ...], ...] = (
        answers,
        own,
        _synonyms(own, sizes, words),
        _unit(owners, shipped.lemmas, shipped.weights.astype(np.float32)),
    )
    bags, lemmas, weights = map(np.concatenate, zip(*parts, strict=True))

    sizes, last = np.pad(sizes, (0, others)), groups.max(initial=-1) + 1
    bag_groups = np.pad(groups[bag_forms], (0, others), constant_values=last).astype(np.int32)
    lists = np.where(bags < len(bag_forms), sizes[bags], k.BACKGROUND)
    lists[: len(answers[0])] = k.ANSWERS
    longest, lists = np.array(LONGEST_LISTS)[lists], lemmas.astype(np.int64) * k.LISTS + lists
    kept = arrays.heaviest(lists * (last + 1) + bag_groups[bags], 100 * weights, longest)
    lists, bags, weights = lists[kept], bags[kept], weights[kept]
    entries = bags << k.WEIGHT_BITS | np.ceil(weights * (k.WEIGHT_MASK - 1)).astype(np.int64)
    return Bags(
        np.cumsum(np.bincount(lists + 1, minlength=TERMS * k.LISTS + 1), dtype=np.int32),
        # One more, since an empty list at the end is fetched too.
        np.append(np.sort(lists << 32 | entries), 0).astype(np.uint32),
        np.pad(bag_forms, (0, others), constant_values=-1).astype(np.int32),
        sizes,
        bag_groups,
        np.concatenate([problems[bag_forms], len(problems) + np.arange(others)]).astype(np.int32),
        np.searchsorted(bag_groups, np.arange(last + 2)).astype(np.int32),
        groups.astype(np.int32),
        problems.astype(np.int32),
        np.full(len(problems), -1, np.float32),
    )
