import json

import pytest

import unseen.boundary
from tests.boundary.texts import topical
from tests.serving import asked, serving
from tests.support import jsonl
from unseen.common.messages import UnseenError
from unseen.inference.grading import bands_for

pytestmark = pytest.mark.usefixtures("own_cache")


def grades(request) -> str:
    is_audit = "audit" in request["messages"][0]["content"]
    if "garbled" in asked(request):
        return "I cannot say."
    is_beyond = "hard" in asked(request) or ("disputed" in asked(request) and is_audit)
    return json.dumps({"reason": "So.", "grades": "9-12" if is_beyond else "K-5"})


def test_only_agreed_labels_are_kept_and_the_cost_comes_first(run, tmp_path):
    texts = ["An easy text.", "A hard text.", "A disputed text.", "A garbled text."]
    (corpus := tmp_path / "c.jsonl").write_bytes(jsonl({"text": text} for text in texts))
    out = tmp_path / "labels.jsonl"
    with serving(grades) as server:
        command = "boundary", "label", corpus, "--judge", server.url, "--judge-model", "m"
        code, printed, _ = run(*command, "--dry-run")
        assert code == 0 and "12 calls" in printed and not server.requests
        code, printed, notes = run(*command, "--out", out, "--json")
        assert code == 3 and notes.startswith("note: 4 texts need 12 calls")
        assert len({json.dumps(each["messages"]) for each in server.requests}) == 12
        assert "need 3 calls" in run(*command, "--out", out)[2]
    assert [json.loads(printed)[n] for n in ("labelled", "disagreed", "unanswered")] == [2, 1, 1]
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert {row["last_grade_within"] for row in rows} == {5}
    assert [(r["row"], r["grade"], r["label"]) for r in rows] == [
        (0, "K-5", "within"),
        (1, "9-12", "beyond"),
    ]


def test_a_sample_of_labels_feeds_fit(tmp_path):
    rows = [{"text": r["text"] + " It is hard." * (r["label"] == "beyond")} for r in topical(80)]
    (corpus := tmp_path / "c.jsonl").write_bytes(jsonl(rows))
    with serving(grades) as server:
        found = unseen.boundary.label(
            corpus, tmp_path / "l.jsonl", judge=server.url, judge_model="m", sample=40
        )
    assert found.labelled == 40 and len(server.requests) == 120
    assert unseen.boundary.fit(found.out, tmp_path / "b", transformer=None).retention.share > 0.5


def test_a_judge_that_answers_nothing_is_an_error(corpus, tmp_path):
    with serving(lambda request: 404) as server, pytest.raises(UnseenError, match="404"):
        unseen.boundary.label(corpus, tmp_path / "l.jsonl", judge=server.url, judge_model="m")
    assert not (tmp_path / "l.jsonl").exists()


def test_a_band_is_split_at_the_grade():
    assert list(bands_for(5)) == ["K-5", "6-8", "9-12", "beyond"]
    assert list(bands_for(2).items())[:2] == [("K-2", True), ("3-5", False)]
