import json
import os
from dataclasses import replace

import pytest

import unseen.boundary
from tests.boundary.texts import COLLEGE, HARD_FICTION, LESSON, STORY, decisions, topical
from tests.support import jsonl
from unseen.boundary.model import read_boundary, to_bytes
from unseen.common.messages import UnseenError


@pytest.fixture
def filtered(tmp_path):
    """Two shards, under a boundary whose sides overlap."""
    (tmp_path / "l.jsonl").write_bytes(jsonl(topical(300, noise=0.3)))
    unseen.boundary.fit(tmp_path / "l.jsonl", tmp_path / "b", max_leak=0.2, transformer=None)
    for seed, name in enumerate(["a.jsonl", "deep/b.jsonl"], 1):
        (path := tmp_path / "corpus" / name).parent.mkdir(exist_ok=True)
        rows = [{"text": f"{r['text']}\n{r['text']}"} for r in topical(60, seed, noise=0.3)]
        path.write_bytes(jsonl([{"text": ""}, *rows]))
    return unseen.boundary.filter(tmp_path / "corpus", tmp_path / "o", boundary=tmp_path / "b")


@pytest.mark.parametrize("skip", [(), "transformer", "classifier"])
def test_a_score_is_at_most_zero_for_just_what_is_kept(tmp_path, skip):
    lines = [line for text in (STORY, LESSON, HARD_FICTION, COLLEGE) for line in text.split(". ")]
    texts = [*lines, *(f"{STORY}\n{line}\n{STORY}" for line in lines)]
    (path := tmp_path / "c.jsonl").write_bytes(jsonl({"text": text} for text in texts))
    unseen.boundary.filter(path, tmp_path / "o", skip=skip)
    found = decisions(tmp_path / "o")
    for each in found:
        assert (each["score"] is None) == (each["stage"] not in (None, "classifier", "transformer"))
    assert {(d["kept"], d["score"] <= 0) for d in found if d["score"] is not None} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize("threshold", [-1, 1.5])
def test_a_threshold_keeps_what_a_boundary_with_that_limit_would(
    run, filtered, tmp_path, threshold
):
    boundary = read_boundary(tmp_path / "b")
    old = boundary.levels[0].linear
    limits = {name: getattr(old, name) + threshold for name in ("thresholds", "part_threshold")}
    level = replace(boundary.levels[0], linear=replace(old, **limits))
    (tmp_path / "moved").write_bytes(to_bytes(replace(boundary, levels=(level,))))
    anew = unseen.boundary.filter(tmp_path / "corpus", tmp_path / "a", boundary=tmp_path / "moved")
    options = "--threshold", threshold, "--out", tmp_path / "d", "--json"
    code, printed, _ = run("boundary", "dial", tmp_path / "o", *options)
    result, [notch] = json.loads(printed), [n for n in filtered.dial if n.threshold == threshold]
    assert code == 0 and result["kept"] == notch.documents == anew.kept != filtered.kept
    assert result["kept_tokens"] == notch.tokens == anew.kept_tokens
    assert filtered.dial[0].leak <= result["leak"] == notch.leak < filtered.dial[-1].leak
    for name in ("kept/a.jsonl", "kept/deep/b.jsonl"):
        assert (tmp_path / "d" / name).read_bytes() == (tmp_path / "a" / name).read_bytes()
    assert all(each["kept"] == (each["stage"] is None) for each in decisions(tmp_path / "d"))
    assert (tmp_path / "o/report.html").read_text("utf-8").count("<polyline") == 2


def test_counting_needs_no_corpus_and_copying_needs_the_same_one(filtered, tmp_path):
    shard = tmp_path / "corpus/a.jsonl"
    shard.write_bytes(b"".join(reversed(shard.read_bytes().splitlines(True))))
    with pytest.raises(UnseenError, match="has changed since"):
        unseen.boundary.dial(tmp_path / "o", 0, tmp_path / "d")
    shard.unlink()
    with pytest.raises(UnseenError, match="cannot read the corpus"):
        unseen.boundary.dial(tmp_path / "o", 0, tmp_path / "d")
    assert unseen.boundary.dial(tmp_path / "o", 0).kept == filtered.kept
    assert not (tmp_path / "d").exists()
    (tmp_path / "o/decisions.jsonl").write_bytes(b"")
    with pytest.raises(UnseenError, match="0 decisions of 122"):
        unseen.boundary.dial(tmp_path / "o", 0)


def test_a_long_text_has_the_score_of_its_hardest_section(tmp_path, small_chunks):
    (folder := tmp_path / "books").mkdir()
    (folder / "easy.txt").write_text(f"{STORY}\n" * 20)
    (folder / "late.txt").write_text(f"{STORY}\n" * 20 + f"{HARD_FICTION}\n" * 9 + COLLEGE * 9)
    (folder / "mixed.txt").write_text(f"{STORY}\n" * 20 + f"{LESSON}\n" * 9)
    result = unseen.boundary.filter(folder, tmp_path / "o")
    easy, late, mixed = decisions(tmp_path / "o")
    assert easy["score"] < mixed["score"] and late["score"] is None
    assert result.dial[8].tokens == result.kept_tokens


@pytest.mark.parametrize(
    "options", [{"passages": True}, {"token_budget": 99}, {"skip": "classifier,transformer"}]
)
def test_a_run_that_scores_do_not_decide_has_no_dial(corpus, tmp_path, options):
    unseen.boundary.filter(corpus, tmp_path / "o", **options)
    with pytest.raises(UnseenError, match="no scores"):
        unseen.boundary.dial(tmp_path / "o", -1)


def test_a_leak_is_given_only_for_the_stages_that_it_was_measured_with(corpus, tmp_path):
    leaks = [each.leak for each in unseen.boundary.filter(corpus, tmp_path / "a").dial]
    assert leaks == sorted(leaks) and leaks[0] < leaks[-1]
    assert unseen.boundary.filter(corpus, tmp_path / "b", skip="frequency").dial[8].leak is None


def test_a_name_that_is_not_utf8_is_filtered_and_dialled(tmp_path):
    name = os.fsdecode(b"caf\xe9.jsonl")
    (tmp_path / "c").mkdir()
    (tmp_path / "c" / name).write_bytes(jsonl([{"text": STORY}]))
    assert unseen.boundary.filter(tmp_path / "c", tmp_path / "o").kept == 1
    unseen.boundary.dial(tmp_path / "o", 0, tmp_path / "d")
    assert (tmp_path / "d/kept" / name).read_bytes() == jsonl([{"text": STORY}])


def test_prose_in_another_field_is_judged_or_named(tmp_path):
    rows = [{"text": STORY, field: COLLEGE} for field in ("summary", "analysis", "credit")]
    (tmp_path / "c.jsonl").write_bytes(jsonl(rows))
    result = unseen.boundary.filter(tmp_path / "c.jsonl", tmp_path / "o")
    assert result.kept == 1 and result.notes[-1].endswith("(see --text-field): credit")
