import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.boundary.reference import Reference
from unseen.boundary.stages.classifier import Features, parts_of
from unseen.boundary.stages.word_counts import Phrases
from unseen.boundary.text.lexicon import english
from unseen.boundary.text.tokens import Text
from unseen.kernels.boundary import grams
from unseen.kernels.boundary import words as w

_PARTS = (
    "the The dog dogs ran Mina Mr. don't Tom’s well-known zorblax Zorblax ATP café Ünd und 7 3.50 "
    '1,200 . ! ? , " “ * + https://a.io/x?y=2 me@site.org. 猫 é × 😀 photosynthesis'
).split()
texts = st.lists(
    st.tuples(st.sampled_from(_PARTS), st.sampled_from([" ", " ", "\n", "\n\n", "\xa0 "])),
    max_size=40,
).map(lambda pairs: "".join(map("".join, pairs)))


@pytest.fixture(scope="module")
def reference():
    return Reference(english())


def spelled(text: Text, first: int, end: int) -> list[tuple]:
    flags = text.tokens.flags.tolist()
    return [
        (text.excerpt(n, n + 1), flags[n] & w.SORT, bool(flags[n] & w.STARTS_SENTENCE))
        for n in range(first, end)
    ]


@given(st.lists(texts, max_size=3))
def test_tokens_agree_with_the_reference(reference, documents):
    text = Text.of(documents, english())
    for document, first, end in zip(
        documents, text.documents.firsts, text.documents.ends, strict=True
    ):
        expected = [(t.text, t.sort, t.starts_sentence) for t in reference.tokens(document)]
        assert spelled(text, first, end) == expected


@given(texts, st.integers(1, 60))
def test_windows_agree_with_the_reference(reference, part, repeats):
    text = Text.of([part * repeats], english())
    expected = reference.windows(reference.tokens(part * repeats))
    assert (text.windows.ends - text.windows.firsts).tolist() == list(map(len, expected))


@given(st.lists(st.text(), max_size=4))
def test_any_text_gives_ordered_tokens_and_finite_measures(documents):
    text = Text.of(documents, english())
    assert (text.tokens.starts < text.tokens.ends).all()
    assert (text.tokens.ends[:-1] <= text.tokens.starts[1:]).all()
    assert np.isfinite(Features.of(text, text.windows).measures).all()


@given(texts)
def test_the_worst_words_are_the_latest_distinct_ones(reference, document):
    text = Text.of([document], english())
    words = [t for t in reference.tokens(document) if t.sort == w.WORD]
    firsts = {reference.bases[t.word]: t for t in reversed(words)}
    ranked = sorted(firsts.values(), key=lambda t: (-reference.ages[t.word], words.index(t)))
    expected = ", ".join(t.text for t in ranked[:5])
    assert text.worst_words(text.documents, english().ages, 0) == [expected]


@given(st.lists(st.sampled_from(["red", "fox", "den", "."]), max_size=12))
def test_phrases_are_found_where_a_substring_search_finds_them(words):
    document, sought = " ".join(words), ["red fox den", "fox fox", "den red"]
    found = Phrases(sought, english()).find(Text.of([document], english()), np.ones(1, bool))
    places = {document.index(phrase): phrase for phrase in sought if phrase in document}
    assert found == ({0: places[min(places)]} if places else {})


def test_a_hard_wrapped_line_does_not_end_a_sentence():
    text = Text.of(["one two three\nfour five six. seven eight nine ten"], english())
    measures = Features.of(text, text.windows).measures
    assert measures[0, 2] == pytest.approx(3 * np.log(5 / 14))


def test_parts_follow_paragraphs():
    paragraph = "The dog ran to the tree. " * 4
    text = Text.of([f"{paragraph}\n\n{paragraph}"], english())
    assert text.excerpts(parts_of(text, text.windows)) == [paragraph.strip()] * 2


def test_grams_ignore_whose_name_and_which_digits():
    frames = ["Tom has 47 hats.", "Zorblax has 83 hats.", "Tom has 4,700 hats."]
    text = Text.of(frames, english())
    hashed = Features.of(text, text.windows).grams
    first, renamed, larger = map(set, np.split(hashed.buckets, hashed.bounds[1:-1]))
    assert first == renamed != larger


@given(st.lists(texts, min_size=1, max_size=4))
def test_sparse_products_agree_with_a_dense_matrix(documents):
    text = Text.of(documents, english())
    hashed, rows = Features.of(text, text.windows).grams, np.arange(len(text.windows))
    used, columns = np.unique(hashed.buckets, return_inverse=True)
    matrix = np.zeros((len(rows), len(used)))
    for row, own in enumerate(np.split(columns, hashed.bounds[1:-1])):
        matrix[row, own] = 1 / np.sqrt(max(len(own), 1))
    weights = np.zeros(1 << grams.BITS, np.float32)
    weights[used] = np.sin(used)
    assert np.allclose(grams.gram_scores(hashed, weights), matrix @ weights[used], atol=1e-4)
