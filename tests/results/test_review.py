"""A mark follows its text."""

import json
import pickle
from dataclasses import replace

import pytest

import unseen
from tests.reporting.stored import QUIZ as PEARS
from tests.scanning.test_scan import FILLER, QUESTIONS, QUIZ, ROWS, scan
from tests.support import a_match, jsonl, write, write_review
from unseen.results.match import Span
from unseen.results.review import Keys, read_review


@pytest.fixture
def review(tmp_path):
    first = scan(write(tmp_path / "corpus/a.jsonl", jsonl(ROWS)), tmp_path / "scan")
    marks = zip(first.matches, ("wrong", "variant"), strict=False)
    return write_review(tmp_path / "review.json", first, marks)


def test_the_gate_passes_after_cleaning_resharding_and_renaming(run, tmp_path, review):
    unseen.clean(tmp_path / "scan", tmp_path / "cleaned", review=review)
    lines = (tmp_path / "cleaned/a.jsonl").read_bytes().splitlines(keepends=True)
    write(tmp_path / "new/x.jsonl", b"".join(lines[:1:-1]))
    write(tmp_path / "new/y.jsonl", jsonl([{"text": f"Again.\n\n{QUESTIONS[0]} {FILLER}"}]))
    items = [json.loads(line) for line in QUIZ.read_bytes().splitlines()]
    exam = write(tmp_path / "exam.jsonl", jsonl(i | {"id": f"n{i['id']}"} for i in items[::-1]))
    command = "scan", tmp_path / "new", "--against", exam, "--depth", "lexical", "--fail-above", 0
    assert (run(*command)[0], run(*command, "--review", review)[0]) == (1, 0)


def test_the_card_applies_the_review_after_cleaning_too(tmp_path, review):
    unseen.clean(tmp_path / "scan", tmp_path / "cleaned", review=review)
    unseen.report(tmp_path / "scan", after=scan(tmp_path / "cleaned"), review=review)
    card = (tmp_path / "scan/report.md").read_text()
    assert "| 8 (80.0%) | 1 (10.0%) | 9 (90.0%) | 9 (90.0%) | 0 (0.0%) | 1 |" in card
    assert "2 of 2 marks met a pair of this scan: 0 right, 1 variant, 1 wrong" in card


def test_a_variant_counts_unless_only_the_same_problem_does(tmp_path, review):
    options = {"dry_run": True, "review": review}
    assert unseen.clean(tmp_path / "scan", **options).dropped == 9
    assert unseen.clean(tmp_path / "scan", same_only=True, **options).dropped == 8


def test_a_scanner_and_the_datatrove_filter_take_a_review(review):
    from datatrove.data import Document

    from unseen.datatrove import UnseenFilter

    scanner = pickle.loads(pickle.dumps(unseen.Scanner(QUIZ, depth="lexical", review=review)))
    found = scanner.match(QUESTIONS[:3])
    assert [[match.problem for match in each] for each in found] == [[], ["variant"], ["same"]]
    documents = [Document(text, "id") for text in QUESTIONS[:2]]
    assert UnseenFilter(QUIZ, review=review).filter_batch(documents) == [True, (False, "quiz")]


def test_a_scanner_refuses_marks_that_it_could_never_apply(tmp_path):
    mark = {"benchmark": "quiz", "item_id": 1, "file": "a", "row": 0, "mark": "wrong"}
    stored = {"format": "unseen-review", "format_version": 1, "marks": [mark]}
    with pytest.raises(unseen.UnseenError, match="save it again"):
        unseen.Scanner(QUIZ, review=write(tmp_path / "old.json", jsonl([stored])))
    with pytest.raises(unseen.UnseenError, match="format version 3"):
        read_review(write(tmp_path / "new.json", jsonl([stored | {"format_version": 3}])))


def test_a_key_is_of_the_item_and_the_evidence_and_never_changes():
    keys, match = Keys([PEARS]), a_match()
    assert (
        keys.of(match) == keys.of(replace(match, excerpt="How  many\npears?")) == "cab79b0fcc0479c9"
    )
    with_options = (*match.spans, Span("text", 21, 30, "choices"))
    for change in ({"item_id": "2"}, {"excerpt": "How many plums?"}, {"spans": with_options}):
        assert keys.of(replace(match, **change)) != keys.of(match)


def test_a_mark_lapses_when_the_document_gains_the_answer_or_another_place():
    key, asked = Keys([PEARS]).of, Span("text", 5, 20, "question")
    again, more = replace(asked, start=105, end=120), replace(asked, start=105, end=190)
    assert key(a_match(spans=(asked, again))) == key(a_match())
    assert key(a_match(spans=(asked, more))) != key(a_match()) != key(a_match(answer_seen=True))
