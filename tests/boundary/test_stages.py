from dataclasses import replace

import numpy as np
import pytest

from perf.boundary.accuracy import WRITTEN
from perf.boundary.texts import written
from tests.boundary.reference import Reference
from tests.boundary.texts import COLLEGE, HARD_FICTION, STORY
from unseen.boundary import explain
from unseen.boundary.model import Boundary, built_in
from unseen.boundary.rules import STAGES, Rules
from unseen.boundary.stages.cascade import Cascade
from unseen.boundary.stages.notation import NOTATIONS, beyond_grade, find_notation
from unseen.boundary.text.lexicon import english
from unseen.boundary.text.tokens import Text
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch

CHEAP = ("audience", "classifier", "transformer")
SYMBOLS = {
    "multiplication or division": "Find 7 × 8.",
    "fraction": "He ate 3/4 of it.",
    "brackets in a sum": "Work out 2 times (3 + 4).",
    "power": "What is 5^4?",
    "equation": "Solve 3x + 2 = 11.",
    "formula": "We know that E = mc and more.",
    "inequality": "Suppose x > 3 here.",
    "absolute value": "Find |-7| now.",
    "negative number": "What is 4 + (-9)?",
    "percentage of a number": "What is 15% of 80?",
    "pi": "It is about π long.",
    "geometry": "Look at ∠ABC.",
    "probability": "Find P(red).",
    "chemical formula": "Drink some H2O.",
    "root": "Find √49.",
    "scientific notation": "It weighs 6.02e23 of them.",
    "function": "Draw f(x) here.",
    "plus or minus": "It is 4 ± 1.",
    "logarithm": "Take log(8).",
    "trigonometry": "Take sin(30).",
    "sets or logic": "So 3 ∈ A.",
    "Greek symbol": "Measure Δt.",
    "LaTeX": r"Take \frac{1}{2}.",
    "program code": "def area(side): return side",
    "sum or product": "Take ∑ of them.",
    "calculus": "Take dy/dx.",
}


def judged(texts, **rules):
    return Cascade(Rules(**rules)).judge(TextBatch.of_texts(texts))


def notation_in(text, grade):
    found = find_notation(Text.of([text], english()), np.ones(1, bool), beyond_grade(grade))
    return found.get(0, "")


@pytest.mark.parametrize("name", NOTATIONS)
def test_a_notation_is_dropped_until_the_grade_that_introduces_it(name):
    assert notation_in(SYMBOLS[name], NOTATIONS[name].grade - 1).startswith(name)
    assert not notation_in(SYMBOLS[name], NOTATIONS[name].grade)


@pytest.mark.parametrize(
    "text",
    [
        "It costs $3.50, or 2 for $6 + tax. Get 50% off!",
        "We met on 12/25/2020, 2021-03-04 and 4.7.99 at 10:30.",
        "They won 3-2, then lost 101 - 99. I got 9/10 and an A+.",
        "See https://example.com/a?x=2&y=3 and www.example.org/f(x)/2^3.",
        "The rug is 3 x 5 feet, or 2 m². 4 + 5 = 9, and 10 > 8.",
        "An x-ray, a T-shirt, R2-D2, a PS5, vitamin B12 and a sin of pride.",
    ],
)
def test_prices_dates_scores_and_addresses_are_not_algebra(text):
    assert not notation_in(text, 5)


@pytest.mark.parametrize(
    "text", ["So X + 5 = 12.", "So \U0001d465 + 3 = 7.", "So x\xa0+\u20093\xa0=\xa07.", "E = mc2"]
)
def test_algebra_is_found_however_it_is_typeset(text):
    assert notation_in(text, 5) and not notation_in(text, 8)


def test_the_compiled_stages_agree_with_plain_python():
    texts = [each.text for each in written(WRITTEN.parents[2] / "fitting/boundary/written.jsonl")]
    texts += [COLLEGE, STORY * 9 + COLLEGE * 2, "", "Hola, ¿cómo estás?", *SYMBOLS.values()]
    texts += ["You are made of at\xadoms.", "It is a square\u2009root.", "So x\u200b = 3."]
    cascade = Cascade(Rules(grade=2, skip=CHEAP))
    expected = list(map(Reference(cascade.lexicon, cascade.levels).stage_failed, texts))
    assert cascade.judge(TextBatch.of_texts(texts)).stages == expected
    assert set(expected) == {None, "input", "vocabulary", "notation", "frequency"}


def test_inflections_contractions_and_names_are_not_late_words():
    text = "Xiomara's puppies weren't sleeping, so Mr. Przybylski and Nkechi couldn't've left."
    assert judged([text], skip=CHEAP).kept.all()


@pytest.mark.parametrize(
    "text",
    ["El gato está en la casa.", "Le chien mange une pomme.", "Кошка спит.", "猫が好きです。"],
)
def test_other_languages_are_dropped_as_such(text):
    assert judged([text], skip=STAGES).reasons == ["non-English"]


def test_a_reason_names_the_words_at_fault():
    assert "electrochemical" in explain(COLLEGE).reason
    assert "atom" in explain("You are made of atoms.").reason


def test_easy_exposition_is_kept_and_hard_fiction_is_not():
    facts = "Sheep live on farms. They eat grass. Their wool keeps them warm. We use it for socks."
    assert judged([facts, HARD_FICTION]).kept.tolist() == [True, False]


def test_a_hard_passage_cannot_hide_in_a_long_easy_text():
    easy = "\n\n".join([STORY] * 20)
    assert judged([easy, f"{easy}\n\n{HARD_FICTION}\n\n{easy}"]).kept.tolist() == [True, False]


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_works_alone_and_can_be_switched_off(stage):
    text = f"{COLLEGE} The atom has x = 3. Add to cart."
    assert judged([text], skip=tuple(set(STAGES) - {stage})).stages == [stage]
    assert judged([text], skip=STAGES).kept.all()


def test_what_an_earlier_grade_keeps_a_later_one_keeps():
    texts = [each.text for each in written(WRITTEN)]
    second, fifth, eighth = (judged(texts, grade=grade).kept for grade in (2, 5, 8))
    assert (second <= fifth).all() and (fifth <= eighth).all()
    assert 0 < second.sum() < fifth.sum() < eighth.sum() < len(texts)


def test_a_verdict_does_not_depend_on_the_batch():
    texts = [each.text for each in written(WRITTEN)][::3]
    assert judged(texts).reasons == [explain(text).reason for text in texts]


def test_ratings_replace_the_estimates(tmp_path):
    (path := tmp_path / "aoa.csv").write_text("Word;Rating.Mean\ndog;17,5\ntail;16\nzib;NA\n")
    text = "The dogs wag their tails."
    assert "estimates" in explain(text, skip=CHEAP).notes[0] and explain(text, skip=CHEAP).kept
    rated = explain(text, aoa=path, skip=CHEAP)
    assert rated.reason.endswith("dogs, tails") and not rated.notes
    path.write_text("word,age\ndog,3\ncat,young\n")
    with pytest.raises(UnseenError, match="line 3: 'young' is not an age"):
        explain(text, aoa=path)


def test_the_papers_preset_spares_no_word_and_always_asks_the_transformer():
    one_late_word = "The dog ran to the epistemology."
    assert explain(one_late_word, skip=CHEAP).kept
    assert explain(one_late_word, preset="paper").stage == "vocabulary"
    assert explain(STORY).findings[-1].detail == "not needed"
    assert explain(STORY, preset="paper").findings[-1].detail == "minilm puts it within"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_excluded_phrases_match_in_any_case_and_inflection(tmp_path, encoding):
    (path := tmp_path / "phrases.txt").write_text("# carved\r\nbig tree\r\nzörb\r\n", encoding)
    texts = ["We sat by the BIG-TREES.", "I saw two Zörbs.", "It is big. Trees are green."]
    reasons = judged(texts, exclude_phrases=path, skip=STAGES).reasons
    assert reasons == ["excluded phrase: big tree", "excluded phrase: zörb", None]


INVISIBLES = "\xad\u200b\u200c\u200d\u200e\u202c\u2060\ufeff\u034f\ufe0f\u3164\U000e0020\x02\x7f"


@pytest.mark.parametrize(
    ("text", "stage"),
    [
        ("We sat by the old trees.", "phrases"),
        (COLLEGE, "vocabulary"),
        ("Solve 3x + 2 = 11.", "notation"),
        ("You are made of atoms.", "frequency"),
        (HARD_FICTION, "classifier"),
        (STORY, None),
    ],
    ids=["phrases", "vocabulary", "notation", "frequency", "classifier", "kept"],
)
def test_invisible_characters_change_no_verdict(text, stage):
    skip = tuple(set(STAGES) - {stage})
    texts = [text, *(each.join(text) for each in INVISIBLES)]
    verdicts = judged(texts, exclude_phrases=["old tree"], skip=skip if stage else ())
    assert verdicts.stages == [stage] * len(texts)
    assert len(set(verdicts.reasons)) == len(set(verdicts.tokens)) == 1


def test_a_phrase_is_found_however_it_is_typeset():
    spellings = [f"fig{gap}café" for gap in "\u200b\x00\u2009\u202f\u3000\u2028\u2010\u2011"]
    spellings += ["fig ca\xad\nfé", "\ufb01g ca\u200bfé", "fig cafe\u0301s", "ｆｉｇ café"]
    spellings += ["\U0001d41f\U0001d422\U0001d420\u200bca\xadfé"]
    texts = [f"We sat down and had a cake in the {each} with Mom." for each in spellings]
    for phrase in ("fig café", "\ufb01g\u2009ca\xadfe\u0301"):
        found = judged(
            [STORY, *texts, "A \ufb01g\u2009tree."], exclude_phrases=[phrase], skip=STAGES
        )
        assert found.stages == [None, *["phrases"] * len(texts), None]


def test_a_paragraph_that_is_out_of_place_drops_a_story():
    """It is too plain for the loose limit on parts, which is all that a fitted boundary has."""
    lecture = (
        "People in a society learn their roles from family, school and the media. Those who hold "
        "power often shape the rules, and others may come to accept them as fair and natural."
    )
    easy = "\n\n".join([STORY] * 8)
    pages = TextBatch.of_texts([easy, f"{easy}\n\n{lecture}\n\n{easy}"])
    level = built_in(5).levels[0]
    without = replace(level, linear=replace(level.linear, paragraph_threshold=None))
    for own, expected in ((level, [True, False]), (without, [True, True])):
        verdicts = Cascade(Rules(), Boundary("one level", (own,))).judge(pages)
        assert verdicts.kept.tolist() == expected == [score <= 0 for score in verdicts.scores]
