"""The gate, and unseen.toml."""

import json
from pathlib import Path

import pytest

from tests.support import jsonl, write

TRIVIA = Path(__file__).parents[1] / "logs" / "trivia.jsonl"
QUESTIONS = [json.loads(line)["question"] for line in TRIVIA.read_text().splitlines()]
SCAN = ("scan", "data", "--against", TRIVIA, "--depth", "lexical", "--no-decoys")
SETTINGS = b"""
corpus = "data"
against = [{ path = "tests", name = "private", question_field = "asked" }]
depth = "lexical"
no-decoys = true
fail_above = 0
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "data" / "a.jsonl", jsonl([{"text": text} for text in QUESTIONS[:2]]))
    for name, texts in (("a", QUESTIONS[:4]), ("b", QUESTIONS[4:])):
        write(tmp_path / "tests" / f"{name}.jsonl", jsonl([{"asked": text} for text in texts]))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("flags", "code"),
    [("0.24", 1), ("0.25", 0), ("0 --kinds near", 0), ("5", 2), ("nan", 2), ("0 --kinds x", 2)],
)
def test_the_gate_fails_over_its_share(run, flags, code):
    assert run(*SCAN, "--fail-above", *flags.split())[0] == code


def test_a_failed_gate_wins_over_skipped_input_and_keeps_the_result(run):
    write(Path("data/b.jsonl"), b'{"text": "fine"}\n{"input_ids": [7]}\n')
    assert run(*SCAN, "--fail-above", 0.5)[0] == 3
    code, out, err = run(*SCAN, "--fail-above", 0, "--json", "--out", "out")
    assert (code, json.loads(out)) == (1, json.loads(Path("out/summary.json").read_text()))
    assert "gate failed: trivia: 2 of 8" in err


def test_the_gate_says_what_it_could_not_check(run):
    questions = "Is it true?", "How many barnacles did the ferry carry from Oban to Mull in 1911?"
    vague = write(Path("vague.jsonl"), jsonl({"question": text} for text in questions))
    code, _, err = run(*SCAN, "--against", vague, "--fail-above", 1, "--json")
    assert code == 0 and "1 unscannable, so not checked" in err


def test_the_gate_takes_a_review_with_pairs_that_have_gone(run):
    pair = {"benchmark": "trivia", "file": "data/a.jsonl", "mark": "wrong"}
    marks = [pair | {"item_id": f"t{n}", "row": n} for n in range(3)]
    review = {"format": "unseen-review", "format_version": 1, "marks": marks}
    assert run(*SCAN, "--fail-above", 0, "--review", write(Path("r"), jsonl([review])))[0] == 0


def test_paths_start_from_the_file_and_the_run_names_it(run, monkeypatch):
    write(Path("unseen.toml"), SETTINGS)
    monkeypatch.chdir("tests")
    code, out, err = run("scan", "--json")
    (benchmark,) = json.loads(out)["benchmarks"]
    assert (code, benchmark["name"], benchmark["items"]) == (1, "private", 8)
    assert "Using ../unseen.toml: corpus, against" in err


def test_flags_win_over_the_file(run):
    write(Path("unseen.toml"), SETTINGS)
    code, out, _ = run("scan", "--against", TRIVIA, "--fail-above", 0.5, "--json")
    assert (code, [each["name"] for each in json.loads(out)["benchmarks"]]) == (0, ["trivia"])
    assert run(*SCAN, "--no-config")[0] == 0
    assert run(*SCAN, "--config", write(Path("other.toml"), b"fail_above = 0.9"))[0] == 0


def test_what_counts_as_seen_reaches_the_other_commands(run):
    run(*SCAN, "--out", "out")
    write(Path("unseen.toml"), b'kinds = ["near"]\nout = "elsewhere"')
    assert json.loads(run("clean", "out", "--dry-run", "--json")[1])["dropped"] == 0
    assert (
        json.loads(run("clean", "out", "--dry-run", "--json", "--kinds=exact")[1])["dropped"] == 2
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fail_abov = 0", "unknown key 'fail_abov'"),
        ("against = [{ path = 'a', field = 'q' }]", "unknown key 'field'"),
        ("against = [3]", "is not a path"),
        ("workers = 1.5", "workers cannot be 1.5"),
        ("self_test = 'yes'", "self_test cannot be"),
        ("out = 3", "out"),
        ("depth = 'far'", "depth cannot be 'far'"),
        ("depth = far", "line 1"),
    ],
)
def test_a_wrong_file_is_refused_by_name(run, text, cause):
    write(Path("unseen.toml"), text.encode())
    code, _, err = run(*SCAN)
    assert (code, "unseen.toml" in err, cause in err) == (2, True, True)
