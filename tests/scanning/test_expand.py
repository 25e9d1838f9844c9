"""Duplicates made by rule and by a model, as index forms and as probes. Items are model-written."""

import json
import re

import pytest

import unseen
from tests.scanning.test_scan import FILLER, QUESTIONS, QUIZ, ROWS, pairs, scan
from tests.serving import asked, serving
from tests.support import jsonl, write
from unseen.items import unit_tests

pytestmark = pytest.mark.usefixtures("own_cache")
PUZZLE = """There are 3 houses, numbered 1 to 3 from left to right. Each has a unique attribute:
 - Each person has a unique name: `Peter`, `Alice`, `Eric`
 - People have unique heights: `short`, `very short`, `tall`
 - The people keep unique animals: `horse`, `cat`, `fish`

## Clues:
1. Peter is the person who is very short.
2. The cat lover is in the first house.
3. Alice is directly left of the person who is short.
4. The person who keeps horses is Eric.
"""
TASK = {"text": "Write a function to double a number.", "code": "def double(x):\n  return 2 * x"}
OTHER_WORDS = (
    "Vexing gnomes quietly juggle frozen walnuts beside the amber lighthouse at dusk, why so?"
)


def expanded(tmp_path, items=None, **options):
    quiz = QUIZ if items is None else write(tmp_path / "q.jsonl", jsonl(items))
    result = unseen.expand(quiz, tmp_path / "out.jsonl", **options)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert result.rows == len(rows) == len({row["id"] for row in rows})
    return rows


def recalls(result):
    return {each.kind: each for each in result.summary.self_test.kinds}


def test_number_swaps_change_the_numbers_alone_and_forget_the_answer(tmp_path):
    rows = expanded(tmp_path, methods="numbers")
    for row, question in zip(rows, QUESTIONS, strict=True):
        assert row["text"] != question
        assert re.sub(r"\d[\d,]*", "#", row["text"]) == re.sub(r"\d[\d,]*", "#", question)
        assert (row["kind"], row["answer"], row["model"]) == ("template", None, None)
    assert rows == expanded(tmp_path, methods="numbers")
    assert rows[0]["text"] != expanded(tmp_path, methods="numbers", seed=1)[0]["text"]


def test_name_swaps_change_people_in_question_and_answer(tmp_path):
    question = "Apples cost $2 in Lisbon on Monday. Odile buys 4 apples, and Odile's aunt buys 3."
    (row,) = expanded(tmp_path, [{"question": question, "answer": "Odile pays"}], methods="names")
    name = row["answer"].split()[0]
    assert row["text"] == question.replace("Odile", name) != question


def test_puzzles_get_other_entities_and_another_order_of_clues(tmp_path):
    swapped, shuffled = expanded(tmp_path, [{"puzzle": PUZZLE}], methods=["entities", "clues"])
    before, after = (re.findall(r"`(.+?)`", text) for text in (PUZZLE, swapped["text"]))
    new = dict(zip(before, after, strict=True))
    assert not {"Peter", "Alice", "Eric"} & set(after)
    assert f"1. {new['Peter']} is the person who is short." in swapped["text"]
    assert new["horse"] == "horse"  # the clues say "horses"
    before, after = (re.findall(r"\d\. (.+)", text) for text in (PUZZLE, shuffled["text"]))
    assert before != after
    assert sorted(before) == sorted(after)


def test_a_model_rewrites_each_item_in_the_ways_that_fit_it(tmp_path):
    items = [{"question": QUESTIONS[0]}, {"narrative": FILLER * 9, "question": "Who?"}, TASK]
    with serving(lambda request: request["messages"][0]["content"]) as server:
        options = {"endpoint": server.url, "model": "m", "languages": "German"}
        rows = expanded(tmp_path, items, **options)
        assert expanded(tmp_path, items, **options) == rows
    made = [row for row in rows if row["model"] == "m"]
    assert len(server.requests) == len(made)
    assert [row["item_id"] + row["method"][0] for row in made] == "0p 0t 1p 1s 1t 2t 2i".split()
    assert all(("German" in row["text"]) == (row["lang"] == "German") for row in made)


@pytest.mark.slow
def test_programs_are_run_only_if_asked_and_kept_only_if_they_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(unit_tests, "TIME_LIMIT_SECONDS", 2)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    ran = tmp_path / "ran"
    right = f"import os\nopen({str(ran)!r}, 'w').write(str(os.environ))\ndouble = lambda x: x + x"
    programs = [right, "double = abs", "while True: pass", "raise SystemExit(0)"]
    items = [TASK | {"test_list": [f"assert double(2) == 4  # {n}"]} for n in range(4)]

    def answer(request):
        return f"Here:\n```python\n{programs[int(asked(request).split('# ')[1][0])]}\n```"

    with serving(answer) as server:
        assert len(expanded(tmp_path, items, endpoint=server.url, model="m")) == 4
        assert not ran.exists()
        (row,) = expanded(tmp_path, items, endpoint=server.url, model="m", run_tests=True)
    assert (row["text"], row["tested"]) == (right, True)
    assert "sk-test" not in ran.read_text()


def test_rows_that_the_endpoint_fails_to_make_are_reported(run, tmp_path):
    replies = iter(["How many of them are there, all told?"])
    with serving(lambda request: next(replies, 404)) as server:
        flags = "--endpoint", server.url, "--model", "m"
        code, _, err = run("expand", QUIZ, "--out", tmp_path / "a", *flags)
        assert (code, "9 rows not made: the server answered 404" in err) == (3, True)
        code, _, err = run("expand", QUIZ, "--out", tmp_path / "b", *flags[:3], "other")
    assert (code, "wrote nothing: the server answered 404" in err) == (2, True)
    assert {path.name for path in tmp_path.iterdir()} == {"a", "cache"}


def test_expand_never_replaces_a_benchmark(tmp_path):
    path = write(tmp_path / "quiz.jsonl", QUIZ.read_bytes())
    with pytest.raises(unseen.UnseenError, match="is not an earlier expansion"):
        unseen.expand(path, path)


def test_a_form_finds_its_item_in_a_scan_and_through_an_index(tmp_path):
    forms = write(tmp_path / "f.jsonl", jsonl([{"item_id": "quiz-2", "text": OTHER_WORDS}]))
    corpus = [FILLER + OTHER_WORDS]
    saved = unseen.index(QUIZ, tmp_path / "index", forms=forms).path
    assert pairs(scan(corpus)) == []
    assert pairs(scan(corpus, forms=forms)) == pairs(scan(corpus, against=saved)) == [("quiz-2", 0)]


def test_another_benchmarks_form_is_not_given_to_an_item_with_its_id(tmp_path):
    rows = [
        {"benchmark": "riddles", "item_id": "quiz-2", "text": OTHER_WORDS},
        {"benchmark": "quiz", "item_id": "quiz-3", "text": OTHER_WORDS},
    ]
    forms = write(tmp_path / "f.jsonl", jsonl(rows))
    assert pairs(scan([FILLER + OTHER_WORDS], forms=forms)) == [("quiz-3", 0)]
    write(forms, jsonl([rows[0], rows[1] | {"benchmark": "sums"}]))
    with pytest.raises(unseen.UnseenError, match="benchmarks present: riddles, sums"):
        scan([FILLER], forms=forms)


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(unseen.UnseenError, match="plain JSON Lines"):
        unseen.expand(QUIZ, tmp_path / "rows.jsonl.gz")


def test_items_in_memory_are_refused_with_the_way_out():
    with pytest.raises(unseen.UnseenError, match="a benchmark is a path or a name, not a dict"):
        unseen.expand(ROWS, "unused.jsonl")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"item_id": "quiz-99"}, "line 1: no item 'quiz-99' in quiz"),
        ({"kind": "rhyme"}, "line 1: unknown kind 'rhyme'"),
        ({"format_version": 9}, "format version 9"),
    ],
)
def test_a_bad_probe_is_named_by_its_line(tmp_path, change, message):
    row = {"item_id": "quiz-1", "kind": "near", "text": "a"} | change
    with pytest.raises(unseen.UnseenError, match=message):
        scan(ROWS, self_test=True, probes=write(tmp_path / "p.jsonl", jsonl([row])))


@pytest.mark.slow
@pytest.mark.usefixtures("small_chunks")
def test_the_self_test_measures_what_rules_can_make_and_changes_no_match():
    result = scan(ROWS, self_test=True, workers=1)
    assert result.matches == scan(ROWS).matches
    assert result.summary.self_test == scan(ROWS, self_test=True, workers=3).summary.self_test
    near = recalls(result)["near"]
    assert near.probes == 10
    assert 0.4 < near.low < near.recall <= near.high <= 1
    assert recalls(result)["paraphrase"].status == "unmeasured"


def test_a_probe_is_never_an_indexed_form_nor_found_through_its_host(run, tmp_path):
    rows = [
        {"item_id": "quiz-1", "kind": "paraphrase", "text": OTHER_WORDS},
        {"item_id": "quiz-2", "kind": "near", "text": QUESTIONS[1].upper()},
    ]
    probes = write(tmp_path / "p.jsonl", jsonl(rows))
    corpus = write(
        tmp_path / "a.jsonl",
        jsonl([{"text": f"{QUESTIONS[0]}\n{FILLER.strip()}".replace(". ", "; ")}]),
    )
    found = recalls(scan(corpus, self_test=True, probes=probes))
    assert (found["paraphrase"].probes, found["paraphrase"].found, found["near"].probes) == (
        1,
        0,
        0,
    )
    _, out, _ = run(
        "scan", corpus, "--against", QUIZ, "--self-test", "--probes", probes, "--forms", probes
    )
    assert out.count("unmeasured") == 6
    assert "2 duplicates left out" in out
