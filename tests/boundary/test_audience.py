import pytest

import unseen.boundary
from tests.boundary.texts import ADULT, LESSON, STORY, topical
from tests.support import jsonl
from unseen.boundary import explain
from unseen.boundary.stages.word_counts import cues
from unseen.boundary.text.lexicon import english
from unseen.boundary.text.tokens import Text


@pytest.mark.parametrize("kind", ADULT)
@pytest.mark.parametrize("grade", [5, 8])
def test_easy_text_for_adults_is_dropped_with_a_reason(kind, grade):
    found = explain(ADULT[kind], grade=grade)
    assert found.stage == "audience" and kind in found.reason


@pytest.mark.parametrize("options", [{"skip": "audience"}, {"preset": "paper"}])
def test_the_stage_can_be_left_out(options):
    found = explain(ADULT["drink"], **options)
    assert found.kept and "audience" not in [each.stage for each in found.findings]


def test_a_fitted_boundary_has_no_audience_stage(tmp_path):
    (labelled := tmp_path / "l.jsonl").write_bytes(jsonl(topical(60)))
    result = unseen.boundary.fit(labelled, tmp_path / "b", transformer=None)
    text = "The king was next to the casino. We looked at a horse and wrote about the castle."
    assert "audience" not in result.stages and explain(text, boundary=tmp_path / "b").kept


def test_one_everyday_word_is_no_adult_theme():
    assert explain(f'{STORY} "I bet you are hungry," said Mina. Pip was a lucky dog.').kept


def test_a_lesson_may_use_the_terms_that_it_teaches():
    assert explain(LESSON).kept
    terms = "Herbivores, omnivores and invertebrates live here."
    assert explain(terms, skip="classifier,transformer").kept
    assert explain(terms, skip="classifier,transformer", preset="paper").stage == "vocabulary"


@pytest.mark.parametrize("file", ["audience.toml", "topics.toml"])
def test_every_strong_cue_finds_its_own_list(file):
    lists = cues(file).lists
    strong = [(cue, name) for name, own in lists.items() for cue in own["strong"].split(",")]
    text = Text.of([cue for cue, _ in strong], english())
    found = cues(file).best(text, text.documents)
    assert [(cue, found[n][0]) for n, (cue, _) in enumerate(strong)] == strong
