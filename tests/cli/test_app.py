import json
import subprocess
import sys

import pytest

import unseen
from tests.support import jsonl, write
from unseen.cli.scan import spread_against
from unseen.scanning.running.demo import EXAMPLE

QUIZ, CORPUS = EXAMPLE / "quiz.jsonl", EXAMPLE / "corpus.jsonl"
QUESTION = json.loads(QUIZ.read_text("utf-8").splitlines()[0])["question"]
LEXICAL = ("--depth", "lexical")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "unseen", "scan", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "--against" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pyarrow", "numba", "onnxruntime", "huggingface_hub"}


def test_version(run):
    assert run("--version") == (0, f"unseen {unseen.__version__}\n", "")


def test_every_export_resolves():
    assert [getattr(unseen, name).__name__ for name in unseen.__all__] == unseen.__all__


def test_a_scan_shows_shares_and_evidence(run, tmp_path):
    corpus = write(tmp_path / "a.jsonl", jsonl([{"text": QUESTION}]))
    code, out, err = run("scan", corpus, "--against", QUIZ, "--out", tmp_path / "out", *LEXICAL)
    assert (code, err) == (0, "")
    assert out.count("Odile keeps 14 beehives") == 2
    assert "quiz 10 10 1 (10%) 0 1" in " ".join(out.split())
    assert "quiz 1 0 0" in " ".join(out.split())


def test_json_is_the_stored_summary_and_nothing_else(run, tmp_path):
    code, out, _ = run("scan", CORPUS, "--against", QUIZ, "--out", tmp_path, "--json", *LEXICAL)
    assert code == 0
    assert json.loads(out) == json.loads((tmp_path / "summary.json").read_text("utf-8"))


def test_skipped_input_is_exit_3_with_file_and_line(run, tmp_path):
    corpus = write(tmp_path / "a.jsonl", jsonl([{"input_ids": [7]}, {"text": QUESTION}]))
    code, out, err = run("scan", corpus, "--against", QUIZ, "--json", *LEXICAL)
    assert (code, json.loads(out)["matches"]) == (3, 1)
    assert f"{corpus}, line 1: no text field for the token ids" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.jsonl", "--against", QUIZ], "error: no such file or folder: nothing.jsonl"),
        (["", "--against", QUIZ], "empty path"),
        ([CORPUS, "--against", QUIZ, "--question-field", "ask"], "id, question, answer"),
        ([CORPUS, "--against", QUIZ, "--depth", "deeper"], "lexical"),
        ([CORPUS], "--against"),
    ],
)
def test_bad_input_is_exit_2_with_the_cause(run, arguments, message):
    code, out, err = run("scan", *arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_users_text_is_never_markup_or_an_escape(run, tmp_path):
    odd = "[red]:x:\x1b[2J\x9b\u202e"
    quiz = write(tmp_path / "[b]q.jsonl", jsonl([{"id": "[/]" + odd, "question": odd + QUESTION}]))
    row = {"text": odd + QUESTION, "[/]" + odd: "some words in another field"}
    corpus = write(tmp_path / f"{odd}.jsonl", jsonl([row]) + b"oops")
    code, out, err = run("scan", corpus, "--against", quiz, *LEXICAL)
    failure = run("scan", tmp_path / odd, "--against", quiz)[2]
    assert code == 0
    for printed in (out, err, failure):
        assert "[red]:x:\\x1b[2J" in printed
        assert not set(printed) & set("\x1b\x9b\u202e")


def test_an_index_is_saved_and_taken_by_a_scan(run, tmp_path):
    code, out, _ = run("index", QUIZ, "--out", tmp_path / "index", "--json")
    assert (code, json.loads(out)["benchmarks"][0]["items"]) == (0, 10)
    code, out, _ = run("scan", CORPUS, "--against", tmp_path / "index", "--json", *LEXICAL)
    assert (code, json.loads(out)["benchmarks"][0]["seen"]["by_kind"]["exact"]) == (0, 1)


def test_the_demo_compares_with_ngrams(run):
    code, out, _ = run("demo", *LEXICAL)
    assert code == 0
    assert "A 13-gram rule finds 1." in out


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("c --against a b --out o", "c --against a --against b --out o"),
        ("c --against=a b --json d", "c --against=a --against b --json d"),
        ("--out o --against a c d", "--out o --against a c d"),
        ("--self-test c --against a b", "--self-test c --against a --against b"),
        ("c --against a --self-test p", "c --against a --self-test --probes p"),
        ("--against a --self-test c", "--against a --self-test c"),
        ("c --against a -- d", "c --against a -- d"),
    ],
)
def test_several_benchmarks_can_follow_one_against(given, meant):
    assert spread_against(given.split()) == meant.split()
