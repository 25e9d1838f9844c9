import html
import re
import unicodedata
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen.corpus.batch import TextBatch
from unseen.kernels import tokens as t
from unseen.kernels.alphabet import word_key, word_keys
from unseen.scanning.index.vocabulary import english, in_english


def tokenise(*texts):
    return english().tokenise(TextBatch.of_texts(texts))


def keys(text):
    return tokenise(text).keys.tolist()


def plain_keys(text):
    """The tokeniser, for text with no capitals, markup or number words."""
    decomposed = unicodedata.normalize("NFKD", text)
    bare = "".join(c for c in decomposed if not unicodedata.combining(c)).casefold()
    found = []
    for token in re.findall(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|[^\W\d_]+", bare):
        if token[0].isdigit():
            whole, _, fraction = token.replace(",", "").partition(".")
            fraction = "".join(str(int(digit)) for digit in fraction).rstrip("0")
            digits = np.uint64(int(whole + fraction) % 2**64)
            found.append(t.number_key(digits, len(fraction)))
        else:
            found.append(word_key(token))
    return found


@given(st.text("abcdéñßяж0019٣ \n\t.,-_?(*'’", max_size=60))
def test_agrees_with_a_plain_tokeniser(text):
    assert keys(text) == plain_keys(text)


@given(st.lists(st.text(max_size=30) | st.text("&#;x<>/\\amp3.,b ", max_size=30), max_size=5))
def test_tokens_stay_in_order_inside_their_piece(texts):
    _, offsets = TextBatch.of_texts(texts).utf8()
    tokens = tokenise(*texts)
    for n, text in enumerate(texts):
        own = slice(*tokens.piece_bounds[n : n + 2])
        assert tokens.keys[own].tolist() == keys(text)
        assert all(offsets[n] <= tokens.starts[own]) and all(tokens.ends[own] <= offsets[n + 1])
    assert all(tokens.starts < tokens.ends) and all(np.diff(tokens.starts) >= 0)


@given(st.text("abé ’\"'<&12", max_size=40).filter(lambda text: "<" not in text or ">" not in text))
def test_html_escaping_changes_nothing(text):
    escaped = html.escape(text).encode("ascii", "xmlcharrefreplace").decode()
    assert keys(escaped) == keys(html.escape(escaped)) == keys(text)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Twelve EGGS", "12 eggs"),
        ("twenty-five", "25"),
        ("two hundred and fifty thousand", "250,000"),
        ("three thousand four hundred six", "3406"),
        ("one, two and three", "1 2 and 3"),
        ("twenty, five", "20 5"),
        ("$1,000.50", "1000.5"),
        ("[1,2,3]", "1 2 3"),
        ("ＦＵＬＬ　ｗｉｄｔｈ １２", "full width 12"),
        ("ﬁne cafe\u0301 caf&eacute;", "fine café cafe"),
        ("ap\u200bple or\xadange", "apple orange"),
        ("<p>a <b>bold</b><br/>move</p>", "a bold move"),
        ("3*4 = <<3*4=12>>12", "3 4 12"),
        ("½ of x²", "1/2 of x^2"),
        (r"\frac{1}{2} \cdot \sqrt{n}", r"1/2 * \sqrt n"),
        ("countVowels count_vowels", "count vowels count vowels"),
        ("McDonald iPhone mOnEy", "mcdonald iphone money"),
        ("১২ ๑๒ ١٢", "12 12 12"),
        ("水箱17英尺", "水 箱 17 英 尺"),
        ("汽車的動能與時間", "汽车的动能与时间"),
        ("the cop@@ per baf@@ fle", "the copper baffle"),
        ("the cop ##per baf ##fle", "the copper baffle"),
        ("▁the ▁cop per ▁baf fle", "the copper baffle"),
        ("▁which ▁falla cies ?" + " Go on." * 9, "which fallacies" + " go on" * 9),
        ("the effi-\nciency of it", "the efficiency of it"),
        ("the effi\u2010\nciency of it", "the efficiency of it"),
        ("the effi¬\nciency of it", "the efficiency of it"),
        ("it signi(cid:12)cantly rose", "it significantly rose"),
        ("Se an Ġhas Ġ 5 4 Ġl ines", "Sean has 54 lines"),
        ("['▁the', '▁cop', 'per', '▁3', '.', '5']", "the copper 3.5"),
        ('["Em", "il", "Ġbaf", "fles"]', "Emil baffles"),
        ("['red', 'den', 'car', 'pet']", "red den car pet"),
        ("[INST] who won [/INST] Ann<|eot_id|><｜end▁of▁sentence｜>", "who won Ann"),
        ("if 1<|x|>0 or a<|xy+z|>b", "if 1 x 0 or a xy z b"),
        ("it signi fi cantly rose", "it significantly rose"),
        ("it signi cantly rose", "it significantly rose"),
    ],
)
def test_spelling_does_not_matter(written, plain):
    assert keys(written) == keys(plain)


def test_different_numbers_and_words_stay_different():
    assert len(set(keys("15 1.5 150 0.15 51 fifty cat cats act"))) == 9


def test_a_greek_letter_is_its_name():
    assert tokenise("2π √n").terms.tolist() == tokenise(r"2\pi \sqrt{n}").terms.tolist()


def test_punctuation_is_kept_on_the_token_before():
    flags = tokenise("x+2 is big. Why?\n\nmath.sqrt").flags
    assert flags[0] & t.PLUS and flags[3] & t.STOP and flags[4] & t.QUESTION
    assert flags[4] & t.PARAGRAPH and not flags[5] & t.STOP


def test_keys_of_many_words_are_those_of_each():
    words = ["a", "zebra", "internationalisation", "水", "ж", "√"]
    assert word_keys(words).tolist() == keys(" ".join(words))


def gloss(*texts):
    batch = TextBatch.of_texts(texts)
    return english().gloss(batch, english().tokenise(batch))


@given(st.lists(st.text("der und 1,5.0é'l水箱万жук?\n", max_size=40), max_size=4))
def test_a_gloss_keeps_its_order_and_owes_nothing_to_the_batch(texts):
    _, offsets = TextBatch.of_texts(texts).utf8()
    tokens = gloss(*texts)
    for n, text in enumerate(texts):
        own, alone = slice(*tokens.piece_bounds[n : n + 2]), gloss(text)
        assert tokens.terms[own].tolist() == alone.terms.tolist()
        assert (tokens.starts[own] - offsets[n]).tolist() == sorted(alone.starts.tolist())
        assert all(tokens.ends[own] <= offsets[n + 1])


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Sie zahlt 80.000 $ und dann noch 2,50 $ für das Wasser.", "80,000 2.5 water"),
        ("Elle paie 80\u202f000 pour les trois maisons de la ville.", "80,000 3 house"),
        ("8万、二十五或两个数组", "80,000 25 2 array"),
        ("Она купила вдвое больше: 48 яблок.", "2 48 apple"),
    ],
)
def test_a_gloss_has_the_words_and_numbers_of_a_translation(written, words):
    lemmas = english().lemmas
    assert {*lemmas[tokenise(words).terms]} <= {*lemmas[gloss(written).terms]}


def test_a_name_that_opens_a_sentence_is_in_no_language():
    assert in_english("Da Vinci's Mona Lisa is_____.") == "Da Vinci's Mona Lisa is_____."


def test_no_foreign_word_is_mended_into_an_english_one():
    words = ["".join(each) for each in product("жзиклмнпрстя", repeat=3)]
    assert keys(" ".join(words)) == word_keys(words).tolist()
