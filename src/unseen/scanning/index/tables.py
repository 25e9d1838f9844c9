"""Benchmarks to an index: their forms as arrays, and the tables that find those in text."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.inference.cache import key_of
from unseen.inference.fitted import fitted_arrays
from unseen.inference.table_cache import built_once
from unseen.items.cores import cores_of, is_programming_task
from unseen.items.forms import Form, Role, forms_of
from unseen.items.item import Benchmark, Item
from unseen.kernels import tokens as t
from unseen.kernels.scan import tables as k
from unseen.kernels.scan.tables import Anchors, Bags, Forms, Words
from unseen.scanning.index import arrays, weights
from unseen.scanning.index.anchors import build_anchors
from unseen.scanning.index.background import background
from unseen.scanning.index.bags import build_bags
from unseen.scanning.index.languages import are_beyond_the_dictionary, are_in_unknown_languages
from unseen.scanning.index.traits import set_traits
from unseen.scanning.index.vocabulary import Vocabulary, english
from unseen.scanning.index.word_lists import CONTRASTS, SOUGHT

# The tables of fewer items are built as fast as they are read.
CACHED_ITEMS = 1000


@dataclass(frozen=True)
class Index:
    benchmarks: tuple[Benchmark, ...]
    items: list[Item]  # of all benchmarks, end to end, each with its core as its question
    benchmark_names: list[str]  # by item
    form_list: list[Form]
    roles: NDArray[np.int8]  # by form
    vocabulary: Vocabulary
    words: Words
    forms: Forms
    glosses: Forms  # the same forms, with foreign words glossed
    anchors: Anchors
    bags: Bags
    unscannable: list[tuple[str, str, str]]  # benchmark, item id, reason
    copies_only: list[tuple[str, str]]  # benchmark, item id


def _form_keys(tokens: t.Tokens) -> NDArray[np.uint64]:
    """A hash of each form's tokens."""
    form_of = arrays.owners(tokens.piece_bounds)
    mixed = (tokens.keys + arrays.ranks(form_of).astype(np.uint64)) * t.PRIME
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed ^ (mixed >> np.uint64(29)))])
    return np.diff(sums[tokens.piece_bounds])


def _codes(vocabulary: Vocabulary, code_of: dict[str, int]) -> NDArray[np.int32]:
    """By lemma: the code of the list of words that it is in, or 0."""
    tokens = vocabulary.tokenise(TextBatch.of_texts(list(code_of)))
    codes, counts = np.zeros(t.TERMS, np.int32), np.diff(tokens.piece_bounds)
    codes[vocabulary.lemmas[tokens.terms]] = np.repeat([*code_of.values()], counts)
    return codes


def _ranges(forms: Sequence[Form], roles: NDArray, *wanted: Role) -> NDArray[np.int32]:
    """By item, the range of its forms that have these roles."""
    ranges = np.zeros((forms[-1].item + 1 if forms else 0, 2), np.int32)
    for number in np.flatnonzero(np.isin(roles, wanted)).tolist():
        row = ranges[forms[number].item]
        row[:] = row[0] if row[1] else number, number + 1
    return ranges


@cache
def _words() -> Words:
    vocabulary, shipped = english(), background()
    plain = weights.in_english(vocabulary.zipf)
    plain[shipped.common_lemmas] = np.minimum(plain[shipped.common_lemmas], shipped.ceilings)
    plain = plain[vocabulary.lemmas]
    contrasts = {
        " ".join(words): group * k.CONTRAST_SIDES + side
        for group, sides in enumerate(CONTRASTS, 1)
        for side, words in enumerate(sides)
    }
    return Words(
        vocabulary.lemmas,
        plain,
        vocabulary.cues,
        vocabulary.vector_rows,
        vocabulary.vectors,
        vocabulary.spellings.keys,
        _codes(vocabulary, contrasts),
        _codes(vocabulary, {words: n for n, words in enumerate(SOUGHT, 1)}),
        np.clip(weights.WEIGHTLESS_CODE_ZIPF - vocabulary.code_zipf, 0, plain),
        _codes(vocabulary, {f"{letter} {n}": n for n, letter in enumerate("abcdefghij", 1)}),
        fitted_arrays("spans.npz")["weights"],
    )


def build_index(benchmarks: Sequence[Benchmark], decoys: Benchmark | None = None) -> Index:
    """Decoys are a benchmark like any other, placed last."""
    indexed = [*benchmarks, *([decoys] if decoys else [])]
    if sum(len(each.items) for each in indexed) < CACHED_ITEMS:
        return replace(_built(indexed, len(benchmarks)), benchmarks=tuple(benchmarks))
    posing = fitted_arrays("spans.npz")["weights"]
    shipped = [zlib.crc32(array.tobytes()) for array in (*background(), posing)]
    key = key_of([(each.name, each.items) for each in indexed], len(benchmarks), shipped)
    built = built_once("index", key, Index, lambda: _built(indexed, len(benchmarks)))
    return replace(built, benchmarks=tuple(benchmarks))


def _built(indexed: list[Benchmark], real: int) -> Index:
    """The first `real` are not decoys."""
    given = [item for benchmark in indexed for item in benchmark.items]
    items = [item for benchmark in indexed for item in cores_of(benchmark.items)]
    item_groups = np.repeat(np.arange(len(indexed)), [len(each.items) for each in indexed])
    form_list = [form for n, item in enumerate(items) for form in forms_of(n, item, given[n])]
    roles = np.array([form.role for form in form_list], np.int8)
    item_of = np.array([form.item for form in form_list], np.int32)
    groups, vocabulary, words = item_groups[item_of], english(), _words()

    texts = TextBatch.of_texts([form.text for form in form_list])
    tokens = vocabulary.tokenise(texts)
    keys = _form_keys(tokens) + groups.astype(np.uint64)
    questions = keys[roles == Role.QUESTION][item_of]
    is_code = np.array([is_programming_task(item) for item in items], np.bool_)[item_of]
    traits = (is_code * k.CODE).astype(np.uint8)
    parts = ([Role.CHOICE], [Role.PASSAGE], [Role.ANSWER, Role.TESTS], [Role.RESULT])
    ranges = [_ranges(form_list, roles, *each) for each in parts]

    def weighed(tokens: t.Tokens) -> tuple[Forms, NDArray[np.float32]]:
        """Also gives each token's weight, however many questions have it."""
        terms, form_of = tokens.terms.copy(), arrays.owners(tokens.piece_bounds)
        counted = ~np.isin(roles, (Role.RESTATEMENT, Role.WHOLE, Role.RESULT))[form_of]
        rarity, ceilings = weights.in_benchmarks(
            vocabulary, terms, item_of[form_of], item_groups, counted
        )
        own = np.where(is_code[form_of], words.code_weights[terms], words.weights[terms])
        own, stock = np.minimum(np.minimum(own, rarity), ceilings), background().stock_phrases
        is_stock = weights.in_stock_phrases(tokens, roles <= Role.WHOLE, questions, groups, stock)
        own[is_stock] *= weights.PHRASE_WEIGHT
        by_form = tokens.piece_bounds, item_of, traits
        return Forms(terms, tokens.flags.copy(), own, *by_form, *ranges), rarity

    forms, rarity = weighed(tokens)
    glossed = vocabulary.gloss(texts, tokens)
    glosses = forms if glossed is tokens else weighed(glossed)[0]
    traits[are_beyond_the_dictionary(glosses)] |= k.COPIES_ONLY
    findable = set_traits(forms, form_list, words, keys, rarity)
    anchored = forms.traits & (k.DISTINCTIVE | k.STANDS_ALONE | k.BY_CHOICES) > 0
    anchored |= (roles == Role.QUESTION) & findable[item_of]
    bagged = (forms.traits & k.REWORDABLE > 0) & (roles <= Role.WHOLE)
    _, first, twins = np.unique(questions, return_index=True, return_inverse=True)
    names = [indexed[group].name for group in item_groups]
    beyond = (traits & k.COPIES_ONLY > 0) | are_in_unknown_languages(glosses, form_list, roles)
    beyond = beyond[roles == Role.QUESTION]
    lost = np.flatnonzero(~findable & (item_groups < real))
    return Index(
        (),
        items,
        names,
        form_list,
        roles,
        vocabulary,
        words,
        forms,
        glosses,
        build_anchors(forms, anchored, groups),
        build_bags(glosses, bagged, groups, first[twins], words),
        [(names[n], items[n].id, "too short or generic to identify") for n in lost],
        [(names[n], items[n].id) for n in np.flatnonzero(beyond & findable & (item_groups < real))],
    )
