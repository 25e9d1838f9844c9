"""The matcher's kernels, each against a plain version."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from unseen.corpus.batch import TextBatch
from unseen.items.item import Benchmark, Item
from unseen.kernels import network
from unseen.kernels.scan import alignment, bags, copies, sieve, spans, tables
from unseen.kernels.tokens import NUMBER, TERMS
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.copies import find_copies
from unseen.scanning.matching.matcher import GATES
from unseen.scanning.matching.pairs import Column, aligned, measured, retrieved
from unseen.scanning.matching.text import Text

QUESTIONS = [
    "A beekeeper fills 48 jars with honey and sells each jar at the harbour market for 7 coins.",
    "The lighthouse keeper climbs 212 steps twice a night to polish the brass lantern up there.",
    "Which glacier carved the deep fjord beside the harbour?",
]
INDEX = build_index([Benchmark("b", tuple(Item(str(n), q) for n, q in enumerate(QUESTIONS)))])
EFFORT = GATES["semantic"].effort
NOWHERE = np.zeros((0, 4), np.int64)
LEMMA_OF_ENTRY = np.repeat(np.arange(TERMS), np.diff(INDEX.bags.bounds[:: tables.LISTS]))
WORDS = sorted({word for question in QUESTIONS for word in question.strip(".?").lower().split()})
phrases = st.sampled_from(WORDS + ["zebra"] * 20 + [q.strip(".?").lower() for q in QUESTIONS])
corpora = st.lists(st.lists(phrases, max_size=50).map(" ".join), min_size=1, max_size=4)


def text_of(documents):
    return Text.of(TextBatch.of_texts(documents), INDEX)


def pairs_in(documents, index=INDEX):
    text = Text.of(TextBatch.of_texts(documents), index)
    windows = aligned(text, index, index.forms, retrieved(text, index, EFFORT), NOWHERE, 0)
    return measured(text, index, index.forms, windows, NOWHERE)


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
    owners, weights = np.divmod(INDEX.bags.entries[:-1], 1 << tables.WEIGHT_BITS)
    products = vector[LEMMA_OF_ENTRY] * weights / tables.WEIGHT_MASK
    return np.bincount(owners, products, len(INDEX.bags.forms)) / np.linalg.norm(vector)


questions = st.lists(st.sampled_from([*WORDS, "zebra"]), min_size=1, max_size=8).map(" ".join)


@given(questions, st.integers(1, 3))
def test_a_question_retrieves_the_forms_that_a_plain_product_puts_nearest(question, nearest):
    text = text_of([f"honey {question}?"])
    cosines = plain_cosines(text.tokens.terms, text.tokens.flags)[: len(QUESTIONS)]
    assume(np.diff(np.sort([*cosines[cosines > 0], 0.1]), append=9).min() > 0.01)
    effort = bags.Effort(least_posed=-99.0, least_cosine=0.1, nearest=nearest, least_merit=-1.0)
    found, known = bags.retrieve(text.tokens, text.documents, INDEX.words, INDEX.bags, effort)
    np.testing.assert_allclose(known[:, 0], cosines[found[:, 0]], atol=0.01)
    assert set(found[:, 0]) == {n for n in np.argsort(-cosines)[:nearest] if cosines[n] > 0.1}


def test_a_statement_inside_prose_is_not_looked_up():
    opening, fact = (
        "State officials met on Monday. " * 80,
        "But then the glacier had carved a deep fjord",
    )
    text = text_of([f"{opening}{fact}. {opening}", f"{opening}{fact}? {opening}"])
    found, _ = bags.retrieve(text.tokens, text.documents, INDEX.words, INDEX.bags, EFFORT)
    assert found[:, [0, 3]].tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("sentence", "poses"),
    [
        ("Sort the array in ascending order.", True),
        ("Differentiate y = x^3 + 2x.", True),
        ("Bestimme den größten Wert von x.", True),
        ("返回数组中的最小值。", True),
        ("State officials met on Monday.", False),
        ("Die Regierung traf sich am Montag in Berlin.", False),
    ],
)
def test_an_order_poses_a_problem_and_a_report_does_not(sentence, poses):
    around = "It rained all day." if sentence.isascii() else "Es hat den ganzen Tag nur geregnet."
    tokens = text_of([f"{around} {sentence} {around}"]).gloss.tokens
    start, room = spans.sentence_end(tokens.flags, 0), np.empty(spans.MOST_FEATURES, np.int32)
    odds = spans.posed(
        tokens, start, spans.sentence_end(tokens.flags, start), INDEX.words.posing, room
    )
    assert (max(odds) >= EFFORT.least_posed) == poses


@given(questions, st.integers(0, 2))
def test_neighbourhoods_agree_with_plain_products(question, form):
    def neighbours(terms, flags):
        cosines = np.maximum(plain_cosines(terms, flags), bags.FAINTEST)
        others, far = np.delete(cosines[:3], form), np.sort(cosines[3:])[::-1][1:6]
        return others.max(), np.sort([*others, *far])[-5:].mean(), far.mean()

    tokens, forms = text_of([f"honey {question}"]).tokens, INDEX.forms
    own = slice(*forms.bounds[form : form + 2])
    expected = (
        *neighbours(tokens.terms, tokens.flags),
        neighbours(forms.terms[own], forms.flags[own])[1],
    )
    window = np.array([[form, 0, len(tokens.terms), -1]])
    (row,) = bags.neighbourhoods(tokens, INDEX.words, forms, INDEX.bags, window)
    np.testing.assert_allclose(row, expected, atol=0.01)


@given(corpora)
def test_a_document_gives_the_same_signals_alone_as_in_a_batch(documents):
    def rows(texts):
        places, rows = pairs_in([f"{text}?" for text in texts])
        return rows[places[:, 3] == len(texts) - 1]

    np.testing.assert_array_equal(rows(documents), rows(documents[-1:]))


@given(*[st.text("abcd", min_size=1, max_size=12)] * 2)
def test_alignment_agrees_with_the_textbook_table(ours, theirs):
    best = np.zeros((len(ours) + 1, len(theirs) + 1))
    for i, j in np.ndindex(len(ours), len(theirs)):
        best[i + 1, j + 1] = max(
            best[i, j + 1], best[i + 1, j], best[i, j] + (ours[i] == theirs[j])
        )
    runs = [(i, j) for i, j in np.ndindex(len(ours), len(ours) + 1) if ours[i:j] in theirs]
    paired = {n for i, j in runs if j - i > 1 for n in range(i, j)}
    a, b = (np.array(list(text.encode()), np.int32) for text in (ours, theirs))
    expected = best[-1, -1], max(j - i for i, j in runs), len(paired)
    assert alignment.align(a, b, alignment.room_to_align()) == expected


def test_signals_of_a_known_pair():
    asked = "A beekeeper fills 50 bottles with honey and sells each for 7 coins?"
    ((_, start, end, _),), (row,) = pairs_in([f"Nothing here. {asked}"])
    assert (start, end) == (2, 15)
    assert row[Column.numbers_missing] == row[Column.numbers_extra] == row[Column.questions] == 1
    assert row[Column.aligned] == pytest.approx(11 / 18) and row[Column.longest_run] == 5
    assert row[Column.covered] < row[Column.soft_covered] < 1  # a bottle is somewhat like a jar


@pytest.mark.parametrize(
    ("answer", "reply", "is_evidence"),
    [
        ("the Jostedal ice cap", "It was the Jostedal ice cap.", True),
        ("the Jostedal ice cap", "It was a river.", False),
        ("B", "B", False),
        ("yes", "yes", False),
    ],
)
def test_an_answer_counts_by_how_unlikely_it_is(answer, reply, is_evidence):
    index = build_index([Benchmark("b", (Item("0", QUESTIONS[2], answer=answer),))])
    _, (row,) = pairs_in([f"Which glacier dug the fjord?\n{reply}"], index)
    assert (row[Column.answered] > 0.5) == (row[Column.answer_found] > 2) == is_evidence


def test_the_network_agrees_with_matrix_products():
    rng = np.random.default_rng(0)
    shapes = [(7, 9), (9,), (9,), (1,), (20, 7)]
    *parts, rows = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    hidden = np.maximum(np.sign(rows) * np.log1p(abs(rows)) @ parts[0] + parts[1], 0)
    no_trees = np.zeros((0, 0), np.uint8), np.zeros((0, 0), np.float32)
    odds = network.log_odds(network.Model(*parts, *no_trees), rows)
    np.testing.assert_allclose(odds, hidden @ parts[2] + parts[3], atol=1e-4)


def test_the_trees_agree_with_a_plain_descent():
    rng, nodes = np.random.default_rng(0), 1 << network.DEPTH
    columns = rng.integers(7, size=(5, nodes), dtype=np.uint8)
    values, rows = (rng.normal(size=s).astype(np.float32) for s in ((5, 2 * nodes), (20, 7)))

    def leaf(tree, row, node=1):
        if node >= nodes:
            return values[tree, node]
        return leaf(tree, row, 2 * node + (row[columns[tree, node]] > values[tree, node]))

    silent = (np.zeros(shape, np.float32) for shape in [(7, 1), 1, 1, 1])
    odds = network.log_odds(network.Model(*silent, columns, values), rows)
    expected = [sum(leaf(tree, row) for tree in range(5)) / 2 for row in rows]
    np.testing.assert_allclose(odds, expected, atol=1e-4)


def test_products_agree_with_numpy():
    ours, theirs = (np.random.default_rng(n).normal(size=(n, 37)).astype("f") for n in (3, 5))
    np.testing.assert_allclose(network.products(ours, theirs), ours @ theirs.T, atol=1e-4)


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
    grades = find_copies(Text.of(TextBatch.of_texts([text]), index), index).grades
    assert grades.tolist() == [copies.RENAMED] * is_renamed
