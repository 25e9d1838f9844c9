import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen.boundary
from tests.boundary.texts import COLLEGE, STORY, topical
from tests.support import delimited, jsonl
from unseen.boundary import leak_bounds
from unseen.boundary.labels import read_labelled
from unseen.boundary.training.stage_fits import solve
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import CorpusFields


def saved(path, rows):
    path.write_bytes(jsonl(rows))
    return path


def test_a_boundary_need_not_be_a_grade(run, tmp_path):
    labelled, out = saved(tmp_path / "l.jsonl", topical(120)), tmp_path / "no-chemistry"
    (phrases := tmp_path / "p.txt").write_text("black swan\n")
    options = "--max-leak", 0.2, "--exclude-phrases", phrases, "--json"
    code, printed, _ = run("boundary", "fit", labelled, "--out", out, *options)
    result = json.loads(printed)
    assert code == 0 and result["is_bound_met"] and "notation" not in result["stages"]
    fresh = unseen.boundary.validate(saved(tmp_path / "f.jsonl", topical(100, 1)), boundary=out)
    assert fresh.leak.share <= 0.05 and fresh.retention.share >= 0.9
    carved = unseen.boundary.explain("The king was next to the black swans.", boundary=out)
    assert carved.stage == "phrases"


def test_the_leak_stays_under_its_bound_when_the_sides_overlap(tmp_path):
    labelled = saved(tmp_path / "l.jsonl", topical(1200, noise=0.3))
    fresh, kept = saved(tmp_path / "f.jsonl", topical(3000, 1, noise=0.3)), []
    for max_leak in (0.05, 0.3):
        result = unseen.boundary.fit(labelled, tmp_path / "b", max_leak=max_leak, transformer=None)
        found = unseen.boundary.validate(fresh, boundary=tmp_path / "b")
        assert 0 < found.leak.low <= result.leak_bound <= max_leak
        kept.append(found.retention.share)
    assert kept[0] < kept[1]


def test_too_few_texts_for_the_bound_are_said_to_be(tmp_path):
    labelled = saved(tmp_path / "l.jsonl", topical(40))
    result = unseen.boundary.fit(labelled, tmp_path / "b", transformer=None)
    assert not result.is_bound_met and not result.leak.hits and "897" in result.notes[-1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (topical(10), "too few texts to fit: 5 within and 5 beyond"),
        ([row | {"group": "one book"} for row in topical(60)], "too few texts"),
        ([{"text": STORY}], "line 1 has no label"),
        ([{"text": STORY, "label": "easy"}], "'easy' names no side"),
        ([{"text": STORY, "label": 1}, {"text": COLLEGE, "label": 0}], "'1' names no side"),
        ([{"text": STORY, "label": -1}], "--beyond LABEL"),
        ([{"text": STORY, "grade": 3}], "--grade N"),
    ],
)
def test_unusable_labels_get_a_message(tmp_path, rows, message):
    with pytest.raises(UnseenError, match=message):
        unseen.boundary.fit(saved(tmp_path / "l.jsonl", rows), tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_the_labels_are_not_overwritten(tmp_path):
    labelled = saved(tmp_path / "l.jsonl", topical(40))
    with pytest.raises(UnseenError, match="is not a boundary"):
        unseen.boundary.fit(labelled, labelled)


def test_labels_may_be_sides_truths_grades_or_ranges(tmp_path):
    labels = [("label", " Within"), ("within", False), ("beyond", "no"), ("grade", "K")]
    labels += [("grade", 6.0), ("label", "K-5"), ("grade", "4-8")]
    path = saved(tmp_path / "l.jsonl", [{"text": STORY, name: value} for name, value in labels])
    sides = [each.side(5) for each in read_labelled([path], CorpusFields(), None)]
    assert sides == ["within", "beyond", "within", "within", "beyond", "within", None]


@pytest.mark.parametrize(
    ("field", "within", "beyond"),
    [
        ("label", "keep", "Drop"),
        ("label", "in-scope", "out of scope"),
        ("label", "within_boundary", "beyond the boundary"),
        ("is_within", True, False),
        ("grade", "Kindergarten", "9+"),
        ("grade_level", "3rd grade", "G6"),
        ("label", "grade_5", "6th to 8th"),
        ("grade", "elementary", "high school"),
    ],
)
def test_labels_are_read_as_people_spell_them(tmp_path, field, within, beyond):
    path = saved(tmp_path / "l.jsonl", [{"text": STORY, field: each} for each in (within, beyond)])
    sides = [each.side(5) for each in read_labelled([path], CorpusFields(), None)]
    assert sides == ["within", "beyond"]


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("history", "Chemistry")])
def test_any_labels_will_do_once_those_beyond_are_named(run, tmp_path, labels):
    rows = [row | {"label": labels[row["label"] == "beyond"]} for row in topical(60)]
    path, out = saved(tmp_path / "l.jsonl", rows), tmp_path / "b"
    fit = "boundary", "fit", path, "--out", out, "--skip", "transformer"
    assert "--beyond LABEL" in run(*fit)[2] and "labels present" in run(*fit, "--beyond", "x")[2]
    assert run(*fit, "--beyond", labels[1])[0] == 0
    assert "name no side" in unseen.boundary.validate(path, boundary=out).notes[-1]
    found = unseen.boundary.validate(path, boundary=out, beyond=str(labels[1]))
    assert found.leak.share < 0.2 < 0.7 < found.retention.share


@pytest.mark.parametrize("field", ["target", "meta.side"])
def test_a_label_is_no_part_of_its_text(tmp_path, field):
    label = {"target": "within"} if field == "target" else {"meta": {"side": "within"}}
    path = saved(tmp_path / "l.jsonl", [{"text": STORY} | label])
    (found,) = read_labelled([path], CorpusFields(), field)
    assert (found.text, found.label) == (STORY, "within")


def test_sides_drawn_at_one_grade_are_redrawn_for_another(tmp_path):
    row = {"text": STORY, "last_grade_within": 5}
    sides = {"K-5": "within", "6-8": "beyond", "beyond": "beyond"}
    path = saved(tmp_path / "l.jsonl", [row | {"grade": g, "label": s} for g, s in sides.items()])
    found = {
        grade: [(r.label, r.side) for r in unseen.boundary.validate(path, grade=grade).by_label]
        for grade in (2, 5, 8)
    }
    assert found[5] == [("k-5", "within"), ("6-8", "beyond"), ("beyond", "beyond")]
    assert found[2][0] == ("k-5", None) and found[8][1] == ("6-8", "within")


def test_validate_takes_a_filters_folder_for_a_kept_corpus(corpus, tmp_path):
    unseen.boundary.filter(corpus, tmp_path / "o")
    assert unseen.boundary.validate(tmp_path / "o").phrase_hits.documents.count == 1


def test_validate_gives_retention_gains_and_phrases(run, tmp_path):
    rows = [{"text": STORY, "grade": 1}] * 3 + [{"text": COLLEGE, "grade": 13}] * 2
    rows += [{"text": "Solve 3x + 2 = 11.", "grade": 7}, {"text": STORY, "grade": 7}]
    (path := tmp_path / "graded.csv").write_bytes(delimited(rows, ";"))
    result = unseen.boundary.validate(path, phrases=["little dog", "marginal cost"])
    assert [(r.label, r.kept.share) for r in result.by_label] == [("1", 1), ("7", 0.5), ("13", 0)]
    assert result.by_label[0].kept.low == pytest.approx(0.025 ** (1 / 3))
    assert [(g.stage, g.leak_after) for g in result.gains[1:3]] == [
        ("vocabulary", 0.5),
        ("notation", 0.25),
    ]
    assert result.phrase_hits.commonest == {"little dog": 4}
    kept = saved(tmp_path / "k.jsonl", [{"text": STORY}, {"text": "Draw Punnett squares."}])
    code, printed, _ = run("boundary", "validate", path, "--kept", kept)
    assert code == 0 and "50.00% (1 of 2" in printed and "1  punnett square" in printed


@given(st.integers(1, 300), st.floats(0.01, 0.5))
def test_the_most_hits_is_the_last_within_the_limit(count, limit):
    hits = leak_bounds.most_hits(count, limit)
    assert hits < 0 or leak_bounds.upper_bound(hits, count) <= limit
    assert leak_bounds.upper_bound(hits + 1, count) > limit


def test_intervals_match_the_published_tables():
    found = leak_bounds.share_of(5, 20)
    assert (found.low, found.high) == pytest.approx((0.0866, 0.4910), abs=1e-4)


def test_the_solver_agrees_with_newtons_method():
    draw = np.random.default_rng(0)
    inputs = draw.normal(size=(400, 3)).astype(np.float32)
    labels = (inputs @ [2, -1, 0] + draw.logistic(size=400) > 0).astype(np.float32)
    problem = inputs, np.zeros(400, np.int64), labels, np.ones(400, np.float32)
    expected = np.zeros(3)
    for _ in range(20):  # a form's own weights and the shared ones each take half of the penalty
        chance = 1 / (1 + np.exp(-inputs @ expected))
        curvature = (inputs.T * chance * (1 - chance)) @ inputs + np.eye(3)
        expected -= np.linalg.solve(curvature, (chance - labels) @ inputs + expected)
    assert solve(*problem, 2.0)[0][0] == pytest.approx(expected, abs=0.01)
