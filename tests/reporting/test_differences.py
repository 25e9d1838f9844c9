"""Two scans, compared."""

import json
from dataclasses import astuple, replace

import pytest

import unseen
from tests.reporting.stored import FILES, FOUND, likely, store
from tests.scanning.test_scan import QUESTIONS, QUIZ, ROWS, scan
from tests.support import jsonl, write, write_review


def cells(result):
    return {(b.name, s.name): astuple(s.matches) for b in result.benchmarks for s in b.sources}


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "mix/web/a.jsonl", jsonl(ROWS[:50]))
    write(tmp_path / "mix/books/a.jsonl", jsonl(ROWS[50:70]))
    return scan("mix", "old")


def test_matches_that_only_moved_are_no_change(tmp_path, old):
    for n in range(3):
        write(tmp_path / f"other/part-{n}.jsonl", jsonl({"text": r["text"]} for r in ROWS[n:70:3]))
    result = unseen.diff(old, scan("other"))
    assert (cells(result), result.settings) == ({}, ["corpus: mix, then other"])


def test_items_and_matches_are_new_or_gone_by_source(run, tmp_path, old):
    write(tmp_path / "mix/web/a.jsonl", jsonl(ROWS[10:50]))
    write(tmp_path / "mix/added/a.jsonl", jsonl([ROWS[63], ROWS[93]]))
    scan("mix", "new", ngram=8)
    result = unseen.diff("old", "new", "changes.jsonl")
    (quiz,) = result.benchmarks
    assert (quiz.new_items, quiz.gone_items, quiz.changed_items) == (["quiz-10"], ["quiz-1"], [])
    assert cells(result) == {("quiz", "added"): (2, 0, 0), ("quiz", "web"): (0, 1, 0)}
    rows = [json.loads(line) for line in (tmp_path / "changes.jsonl").read_bytes().splitlines()]
    assert [(row["change"], row["doc_id"]) for row in rows] == [
        *(("new", "d63"), ("new", "d93"), ("gone", "d3"))
    ]
    code, out, _ = run("diff", "old", "new")
    for words in ("quiz 7 7 1 1 0", "quiz: added 2 0 0", "--ngram: none, then 8", "quiz: quiz-10"):
        assert words in " ".join(out.split())
    assert "added, a.jsonl, row 0" in out
    assert (code, json.loads(run("diff", "old", "new", "--json")[1])["gone"][0]["row"]) == (0, 3)
    assert run("diff", "old", "new", "--out", "old/matches.jsonl")[0] == 2


def test_another_verdict_or_other_evidence_in_one_place_is_a_change(tmp_path):
    later = [
        *FOUND[:2],
        replace(FOUND[2], problem="variant"),
        FOUND[3],
        likely(5, 0, 0.9, FILES[2]),
    ]
    later[1] = replace(later[1], excerpt="Other words.")
    result = unseen.diff(store(tmp_path / "a"), store(tmp_path / "b", later))
    assert cells(result) == {("quiz", "web"): (0, 0, 2), ("quiz", "chat"): (0, 0, 1)}
    assert result.benchmarks[0].changed_items == ["1"]
    assert unseen.diff(tmp_path / "a", tmp_path / "b", same_only=True).gone == [FOUND[2]]


def test_a_benchmark_that_one_scan_lacks_and_what_went_unchecked_are_said(tmp_path, old):
    exam = write(tmp_path / "exam.jsonl", jsonl([{"question": QUESTIONS[1]}]))
    with pytest.warns(unseen.UnseenWarning, match="the new scan: not checked: .* outside the"):
        result = unseen.diff(old, scan("mix", against=exam, sample=0.99, seed=1))
    assert [(b.name, b.seen_before, b.seen_now) for b in result.benchmarks] == [
        *(("exam", None, 1), ("quiz", 7, None))
    ]
    assert any(each.startswith("benchmark exam: none, then 1 items") for each in result.settings)


def test_the_gate_counts_only_what_is_new_since_the_baseline(run, tmp_path, old):
    command = "scan", "mix", "--against", QUIZ, "--depth", "lexical", "--fail-above", 0
    assert (run(*command)[0], run(*command, "--baseline", "old")[0]) == (1, 0)
    write(tmp_path / "mix/added.jsonl", jsonl([ROWS[3]]))  # a known item, in one more document
    code, _, err = run(*command, "--baseline", "old")
    assert code == 1 and "1 of 10 items seen in new matches" in err
    review = write_review(tmp_path / "r.json", old, [(old.matches[2], "wrong")])
    assert run(*command, "--baseline", "old", "--review", review)[0] == 0
    code, _, err = run(*command, "--baseline", "old", "--out", "old")
    assert code == 2 and "would replace the baseline" in err
    assert "no finished scan in mix" in run(*command, "--baseline", "mix")[2]


def test_a_copy_that_takes_the_row_of_a_known_match_is_new_to_the_gate(run, tmp_path):
    command = "scan", tmp_path / "a.jsonl", "--against", QUIZ, "--depth", "lexical"
    write(tmp_path / "a.jsonl", jsonl([{"text": QUESTIONS[0].upper()}]))
    assert run(*command, "--out", tmp_path / "old", "--fail-above", 0)[0] == 1
    write(tmp_path / "a.jsonl", jsonl([{"text": QUESTIONS[0]}]))
    assert run(*command, "--baseline", tmp_path / "old", "--fail-above", 0)[0] == 1
