"""The compiled probes and signals, each against a plain version."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from unseen.corpus.batch import TextBatch
from unseen.items.item import Benchmark, Item
from unseen.kernels import bags, copies, network, sieve, signals, tables
from unseen.kernels.signals import Signal
from unseen.kernels.tokens import NUMBER, TERMS
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.matcher import EFFORTS
from unseen.scanning.matching.sieve import Text, sift

QUESTIONS = [
    "A beekeeper fills 48 jars with honey and sells each jar at the harbour market for 7 coins.",
    "The lighthouse keeper climbs 212 steps twice a night to polish the brass lantern up there.",
    "Which glacier carved the deep fjord beside the harbour?",
]
INDEX = build_index([Benchmark("b", tuple(Item(str(n), q) for n, q in enumerate(QUESTIONS)))])
EFFORT = EFFORTS["semantic"]
LEMMA_OF_ENTRY = np.repeat(np.arange(TERMS), np.diff(INDEX.bags.bounds[:: tables.SIZES]))
WORDS = sorted({word for question in QUESTIONS for word in question.strip(".?").lower().split()})
phrases = st.sampled_from(WORDS + ["zebra"] * 20 + [q.strip(".?").lower() for q in QUESTIONS])
corpora = st.lists(st.lists(phrases, max_size=50).map(" ".join), min_size=1, max_size=4)


def text_of(documents):
    return Text.of(TextBatch.of_texts(documents), INDEX)


@given(corpora)
def test_finds_the_copies_that_a_plain_search_finds(documents):
    text, forms, expected = text_of(documents), INDEX.forms, set()
    for form in range(len(QUESTIONS)):
        wanted = forms.terms[forms.bounds[form] : forms.bounds[form + 1]].tolist()
        for low, high in zip(text.documents, text.documents[1:], strict=False):
            for at in range(low, high - len(wanted) + 1):
                if text.tokens.terms[at : at + len(wanted)].tolist() == wanted:
                    expected.add((form, at))
    candidates = sieve.by_anchors(text.tokens, text.documents, INDEX.anchors, forms)
    grades = np.empty(len(candidates), np.int8)
    copies.classify(text.tokens, text.documents, forms, candidates, grades)
    assert {(row[0], row[1]) for row in candidates[grades != copies.DIFFERENT]} == expected


def plain_cosines(terms, flags):
    """With every bag, from dense vectors."""
    numbers = terms[flags & NUMBER > 0].astype(np.int64)
    vector = np.zeros(TERMS)
    vector[bags.number_pair.py_func(numbers[:-1], numbers[1:])] = bags.PAIR_WEIGHT
    vector[INDEX.words.lemmas[terms]] = np.minimum(INDEX.words.weights[terms], bags.HEAVIEST)
    owners, weights = np.divmod(INDEX.bags.entries, 1 << tables.WEIGHT_BITS)
    products = vector[LEMMA_OF_ENTRY] * weights / tables.WEIGHT_MASK
    return np.bincount(owners, products, len(INDEX.bags.forms)) / np.linalg.norm(vector)


questions = st.lists(st.sampled_from([*WORDS, "zebra"]), min_size=1, max_size=8).map(" ".join)


@given(questions, st.integers(1, 3))
def test_a_question_retrieves_the_forms_that_a_plain_product_puts_nearest(question, nearest):
    text = text_of([f"honey {question}?"])
    cosines = plain_cosines(text.tokens.terms, text.tokens.flags)[: len(QUESTIONS)]
    assume(
        np.abs(cosines - 0.1).min() > 1e-4
        and len(set(cosines[cosines > 0].round(4))) == sum(cosines > 0)
    )
    effort = bags.Effort(least_cosine=0.1, nearest=nearest, least_lead=1.0, every_sentence=False)
    found = bags.retrieve(text.tokens, text.documents, INDEX.words, INDEX.bags, effort)
    assert set(found[:, 0]) == {n for n in np.argsort(-cosines)[:nearest] if cosines[n] > 0.1}


def test_a_statement_inside_prose_is_not_looked_up():
    opening, fact = "Nothing at all happened on that day. " * 30, "The glacier carved a deep fjord"
    text = text_of([f"{opening}{fact}.", f"{opening}{fact}?"])
    found = bags.retrieve(text.tokens, text.documents, INDEX.words, INDEX.bags, EFFORT)
    assert found[:, [0, 3]].tolist() == [[2, 1]]


@given(questions, st.integers(0, 2))
def test_crowding_agrees_with_plain_products(question, form):
    def neighbours(terms, flags):
        cosines = plain_cosines(terms, flags)
        others, far = np.delete(cosines[:3], form), np.sort(cosines[3:])[::-1][1:6]
        return cosines[form], others.max(), np.sort([*others, *far])[-5:].mean(), far.mean()

    tokens, forms = text_of([f"honey {question}"]).tokens, INDEX.forms
    own = slice(*forms.bounds[form : form + 2])
    expected = [
        *neighbours(tokens.terms, tokens.flags),
        neighbours(forms.terms[own], forms.flags[own])[2],
    ]
    expected.append(expected[0] - (expected[2] + expected[4]) / 2)
    window = np.array([[form, 0, len(tokens.terms), -1]])
    (row,) = bags.crowding(tokens, INDEX.words, forms, INDEX.bags, window)
    np.testing.assert_allclose(row, expected, atol=1e-4)


@given(corpora)
def test_a_document_gives_the_same_signals_alone_as_in_a_batch(documents):
    def rows(texts):
        text = text_of(texts)
        windows = sift(text, INDEX, EFFORT).windows
        windows = windows[windows[:, 3] == len(texts) - 1]
        return signals.measure(text.tokens, text.documents, INDEX.words, INDEX.forms, windows)

    np.testing.assert_array_equal(rows(documents), rows(documents[-1:]))


def plain_alignment(ours, weights, theirs):
    best = np.zeros((len(ours) + 1, len(theirs) + 1))
    for i, j in np.ndindex(len(ours), len(theirs)):
        paired = best[i, j] + weights[i] if ours[i] == theirs[j] else 0
        best[i + 1, j + 1] = max(best[i, j + 1], best[i + 1, j], paired)
    return best[-1, -1]


@given(*[st.text("abcd", min_size=1, max_size=12)] * 2)
def test_alignment_agrees_with_the_textbook_table(ours, theirs):
    a, b = (np.array(list(text.encode()), np.int32) for text in (ours, theirs))
    weights = (a - 96).astype(np.float32)
    runs = [j - i for i, j in np.ndindex(len(a), len(a) + 1) if ours[i:j] in theirs]
    expected = plain_alignment(a, np.ones(len(a)), b), plain_alignment(a, weights, b), max(runs)
    assert signals.align(a, weights, b, np.zeros((3, 20), np.float32)) == expected


def test_signals_of_a_known_pair():
    text = text_of(
        ["Nothing here. A beekeeper fills 50 bottles with honey and sells each for 7 coins?"]
    )
    (window,) = sift(text, INDEX, EFFORT).windows
    assert text.quote(window[1], window[2]).startswith("A beekeeper")
    (row,) = signals.measure(text.tokens, text.documents, INDEX.words, INDEX.forms, window[None])
    assert row[Signal.numbers_missing] == row[Signal.numbers_extra] == row[Signal.has_question] == 1
    assert row[Signal.aligned] == pytest.approx(11 / 18) and row[Signal.longest_run] == 5
    assert row[Signal.covered] < row[Signal.soft_covered] < 1  # a bottle is somewhat like a jar


def test_the_network_agrees_with_matrix_products():
    rng = np.random.default_rng(0)
    shapes = [(7, 9), (9,), (9,), (1,), (20, 7)]
    *parts, rows = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    hidden = np.maximum(np.sign(rows) * np.log1p(abs(rows)) @ parts[0] + parts[1], 0)
    odds = network.log_odds(network.Network(*parts), rows)
    np.testing.assert_allclose(odds, hidden @ parts[2] + parts[3], atol=1e-4)


@pytest.mark.parametrize(
    ("text", "is_renamed"),
    [
        ("Let $g(t) = 2t - 3u + tu$. Find a value of $g(4)$ when $u = t + 5$.", True),
        ("Let $a(y) = 2y - 3x + xy$. Find a value of $a(4)$ when $x = y + 5$.", True),
        ("Let $g(t) = 2t - 3t + tt$. Find a value of $g(4)$ when $t = t + 5$.", False),
        ("Let $g(t) = 2t - 3u + tu$. Find a value of $g(4)$ when $t = u + 5$.", False),
        ("Let $g(t) = 2t + 3u + tu$. Find a value of $g(4)$ when $u = t + 5$.", False),
        ("Let $g(t) = 2t - 3u + sin$. Find a value of $g(4)$ when $u = t + 5$.", False),
        ("Which food holds the most vitamin D for a growing child, by weight?", False),
    ],
)
def test_a_copy_with_other_variables_renames_each_in_one_way(text, is_renamed):
    questions = (
        "Let $f(x) = 2x - 3y + xy$. Find a value of $f(4)$ when $y = x + 5$.",
        "Which food holds the most vitamin C for a growing child, by weight?",
    )
    index = build_index([Benchmark("b", tuple(Item(q, q) for q in questions))])
    grades = sift(Text.of(TextBatch.of_texts([text]), index), index, None).copy_grades
    assert grades.tolist() == [copies.RENAMED] * is_renamed
