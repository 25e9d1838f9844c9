"""Benchmarks to an index: their forms as arrays, and the tables that find those in text."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.inference.cache import key_of
from unseen.inference.table_cache import built_once
from unseen.items.cores import cores_of, is_programming_task
from unseen.items.forms import Form, Role, forms_of
from unseen.items.item import Benchmark, Item
from unseen.kernels import tables as k
from unseen.kernels import tokens as t
from unseen.kernels.tables import Anchors, Bags, Forms, Words
from unseen.scanning.index import arrays, weights
from unseen.scanning.index.anchors import build_anchors
from unseen.scanning.index.background import background
from unseen.scanning.index.bags import build_bags
from unseen.scanning.index.traits import set_traits
from unseen.scanning.index.vocabulary import Vocabulary, english
from unseen.scanning.index.word_lists import CONTRASTS, SOUGHT

# The tables of fewer items are built as fast as they are read.
CACHED_ITEMS = 1000
_RESULT = re.compile(r"(?:\A|####|\\boxed\{)\s*(\d[\d,.]*)\s*(?:\}|\Z)")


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
    anchors: Anchors
    bags: Bags
    unscannable: list[tuple[str, str, str]]  # benchmark, item id, reason
    key: bytes = b""  # a hash of the content, if tables that are made from it are worth caching


def _form_keys(tokens: t.Tokens, form_of: NDArray[np.int64]) -> NDArray[np.uint64]:
    """A hash of each form's tokens."""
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
        vocabulary.keys,
        _codes(vocabulary, contrasts),
        _codes(vocabulary, {words: n for n, words in enumerate(SOUGHT, 1)}),
        np.clip(weights.WEIGHTLESS_CODE_ZIPF - vocabulary.code_zipf, 0, plain),
    )


def _results(items: Sequence[Item]) -> NDArray[np.int32]:
    numbers = [(_RESULT.findall(item.answer or "") or [""])[-1] for item in items]
    tokens = english().tokenise(TextBatch.of_texts(numbers))
    firsts = np.append(tokens.terms, 0)[tokens.piece_bounds[:-1]]
    return np.where(np.diff(tokens.piece_bounds) == 1, firsts, 0).astype(np.int32)


def build_index(benchmarks: Sequence[Benchmark], decoys: Benchmark | None = None) -> Index:
    """Decoys are a benchmark like any other, placed last."""
    indexed = [*benchmarks, *([decoys] if decoys else [])]
    if sum(len(each.items) for each in indexed) < CACHED_ITEMS:
        return replace(_built(indexed, len(benchmarks)), benchmarks=tuple(benchmarks))
    shipped = [zlib.crc32(array.tobytes()) for array in background()]
    key = key_of([(each.name, each.items) for each in indexed], len(benchmarks), shipped)
    built = built_once("index", key, Index, lambda: _built(indexed, len(benchmarks)))
    return replace(built, benchmarks=tuple(benchmarks), key=key)


def _built(indexed: list[Benchmark], real: int) -> Index:
    """The first `real` are not decoys."""
    given = [item for benchmark in indexed for item in benchmark.items]
    items = [item for benchmark in indexed for item in cores_of(benchmark.items)]
    item_groups = np.repeat(np.arange(len(indexed)), [len(each.items) for each in indexed])
    form_list = [form for n, item in enumerate(items) for form in forms_of(n, item, given[n])]
    roles = np.array([form.role for form in form_list], np.int8)
    item_of = np.array([form.item for form in form_list], np.int32)
    groups, vocabulary, words = item_groups[item_of], english(), _words()

    tokens = vocabulary.tokenise(TextBatch.of_texts([form.text for form in form_list]))
    form_of = arrays.owners(tokens.piece_bounds)
    keys = _form_keys(tokens, form_of) + groups.astype(np.uint64)
    questions = keys[roles == Role.QUESTION][item_of]
    counted = ~np.isin(roles, (Role.RESTATEMENT, Role.WHOLE))[form_of]
    rarity, ceilings = weights.in_benchmarks(
        vocabulary, tokens.terms, item_of[form_of], item_groups, counted
    )
    is_code = np.array([is_programming_task(item) for item in items], np.bool_)[item_of]
    own = np.where(is_code[form_of], words.code_weights[tokens.terms], words.weights[tokens.terms])
    own = np.minimum(np.minimum(own, rarity), ceilings)
    stock = background().stock_phrases
    own[weights.in_stock_phrases(tokens, roles <= Role.WHOLE, questions, groups, stock)] *= (
        weights.PHRASE_WEIGHT
    )
    forms = Forms(
        tokens.terms.copy(),
        tokens.flags.copy(),
        own,
        tokens.piece_bounds,
        item_of,
        (is_code * k.CODE).astype(np.uint8),
        _ranges(form_list, roles, Role.CHOICE),
        _ranges(form_list, roles, Role.PASSAGE),
        _ranges(form_list, roles, Role.ANSWER, Role.TESTS),
        _results(items),
    )
    findable = set_traits(forms, form_list, words, keys, rarity)
    anchored = forms.traits & (k.DISTINCTIVE | k.STANDS_ALONE | k.BY_CHOICES) > 0
    anchored |= (roles == Role.QUESTION) & findable[item_of]
    bagged = (forms.traits & k.REWORDABLE > 0) & (roles <= Role.WHOLE)
    _, first, twins = np.unique(questions, return_index=True, return_inverse=True)
    names = [indexed[group].name for group in item_groups]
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
        build_anchors(forms, anchored, groups),
        build_bags(forms, bagged, groups, first[twins], words),
        [(names[n], items[n].id, "too short or generic to identify") for n in lost],
    )
