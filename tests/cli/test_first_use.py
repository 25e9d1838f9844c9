"""What a new user meets: the dry run, the gate, the help, the table and the card."""

import json
import re
import shlex

import numpy as np
import pytest

import unseen
from tests.support import jsonl, write
from unseen.cli import scan
from unseen.cli.app import app
from unseen.scanning.running.demo import EXAMPLE
from unseen.scanning.running.scan import timing_of

QUIZ, CORPUS = EXAMPLE / "quiz.jsonl", EXAMPLE / "corpus.jsonl"
QUESTIONS = [json.loads(line)["question"] for line in QUIZ.read_text("utf-8").splitlines()]
PROSE = "The harbour wall was rebuilt after the storm, with stone from the old quarry."
LEXICAL = ("--depth", "lexical")


def test_a_dry_run_shows_what_would_be_read_and_writes_nothing(run, tmp_path):
    core = "A triangle has sides of 13, 14 and 15 centimetres. What is the radius of its incircle?"
    items = [{"problem": p, "solution": "4"} for p in (f"{core} [asy]draw(A--B);[/asy]", "Why?")]
    maths = write(tmp_path / "maths.jsonl", jsonl(items))
    rows = [{"text": PROSE, "meta": {"note": PROSE}}] * 50
    corpus = write(tmp_path / "corpus" / "a.jsonl", jsonl(rows)).parent
    arguments = "scan", corpus, "--against", maths, "--dry-run", "--out", tmp_path / "out"
    arguments += "--text-field", "text"
    code, out, _ = run(*arguments)
    assert code == 0 and not (tmp_path / "out").exists()
    for line in (
        "Benchmark maths: 2 items; 1 cannot be checked\n  question: problem\n  choices: (none)\n",
        f"[[{core}]] [asy]draw(A--B);[/asy]\n",
        "formats: jsonl (1)\n  fields read: text\n  fields with text that are not read: meta.note",
        f"row 0:\n    text: {PROSE}\n",
        "Estimated time",
    ):
        assert line in out
    assert json.loads(run(*arguments, "--json")[1])["corpus"]["text_bytes"] == 50 * len(PROSE)


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_guessed_layout_comes_with_the_lines_that_settle_it(run, tmp_path, flags):
    quiz = write(tmp_path / "q.jsonl", jsonl([{"text": PROSE, "riddle": QUESTIONS[0]}]))
    _, out, err = run("scan", CORPUS, "--against", quiz, *LEXICAL, *flags)
    assert "[[against]]\n" in out + err and 'question_field = "text"\n' in out + err


def test_the_gate_fails_if_most_items_cannot_be_checked(run, tmp_path):
    items = [{"question": text} for text in ("Why?", "Which?", QUESTIONS[0])]
    quiz, corpus = write(tmp_path / "q.jsonl", jsonl(items)), write(tmp_path / "a.txt", b"Nothing.")
    code, _, err = run("scan", corpus, "--against", quiz, "--fail-above", "0.5", *LEXICAL)
    assert code == 1 and "gate failed: q: 2 of 3 items are unscannable" in err


LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 900000\n"


@pytest.mark.parametrize(
    ("name", "data", "flags", "cause"),
    [
        ("b.csv", b'text\nabc\n"' + PROSE.encode() * 9, (), "input was skipped"),
        ("b.parquet", LFS, (), "input was skipped"),
        ("b.jsonl", jsonl([{"text": PROSE}] * 99), ("--sample", "0.2"), "outside the sample"),
        ("b.png", b"\x89PNG" + bytes(range(9)) * 99, (), "input was skipped"),
    ],
)
def test_the_gate_is_undecided_if_anything_went_unchecked(run, tmp_path, name, data, flags, cause):
    write(tmp_path / "a.txt", PROSE.encode())
    write(tmp_path / name, data)
    code, _, err = run("scan", tmp_path, "--against", QUIZ, "--fail-above", "0", *LEXICAL, *flags)
    assert code == 3 and "gate passed" not in err
    assert cause in err.partition("gate undecided")[2]


def test_help_has_every_flag_in_a_group_and_the_common_ones_first(run):
    import typer

    names = {each.name for each in typer.main.get_command(app).commands["scan"].params}
    assert names | {"help"} == {"corpus", *" ".join(scan.GROUPS.values()).split()}
    out = run("scan", "--help")[1]
    assert re.findall(r"^(\w.*):$", out, re.MULTILINE) == ["Arguments", *scan.GROUPS]
    assert out.index("--against") < out.index("--dry-run") < out.index("--judge-model")


def test_a_dozen_benchmarks_fit_80_columns_and_a_few_notes(run, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    rows = [{"question": text} for text in (*QUESTIONS, "Why?")]
    for n in range(12):
        write(tmp_path / f"sets/arithmetic_problems_{n}.jsonl", jsonl(rows))
    out = run("scan", CORPUS, "--against", tmp_path / "sets", *LEXICAL)[1]
    table = [
        line for line in out.splitlines() if re.match(r" ?arithmetic_problems_\d+ +11 +10 ", line)
    ]
    assert len(table) == 12 and max(map(len, table)) <= 80
    assert len(out.rpartition("\n \n" if "\n \n" in out else " \n")[2].strip().splitlines()) <= 6
    assert "(unscannable): 12 items of arithmetic_problems_0," in out


def test_set_up_that_workers_did_at_once_makes_no_time_negative():
    timing = timing_of(np.array([1.0, 1.0]), np.array([4.0, 9.0]), late=(7.4, 7.0))
    assert (timing.setup_seconds, timing.streaming_seconds) == (5, 0)
    assert (timing.setup_cpu_seconds, timing.streaming_cpu_seconds) == (8, 2)


NOT_LOADED = OSError("Could not find/load shared object file")
NOT_LOADED.__cause__ = OSError("libllvmlite.so: failed to map segment from shared object")


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("Failed to allocate memory"), NOT_LOADED]
)
def test_running_out_of_memory_is_a_message_and_exit_2(run, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("unseen.scanning.running.stream.parse", fail)
    code, _, err = run("scan", CORPUS, "--against", QUIZ, "--workers", "2", *LEXICAL)
    assert code == 2 and err.startswith("error: out of memory\n  try: fewer --workers")


def test_the_card_rolls_up_subtasks_and_its_command_makes_the_scan_again(run, tmp_path):
    subjects = ["bees", "bees", "boats", "cakes", "cakes"]
    questions = [*QUESTIONS[:4], "Why?"]
    items = [{"question": q, "subject": s} for q, s in zip(questions, subjects, strict=True)]
    quiz = write(tmp_path / "my quiz.jsonl", jsonl(items))
    texts = [QUESTIONS[0], QUESTIONS[0].replace("14", "19"), PROSE]
    corpus = write(tmp_path / "a.jsonl", jsonl({"text": text} for text in texts))
    first = unseen.scan(corpus, quiz, tmp_path / "first", depth="lexical", ngram=8, decoys=False)
    assert "| not scanned |" in (tmp_path / "first/report.md").read_text()
    unseen.clean(first, tmp_path / "cleaned")
    unseen.scan(tmp_path / "cleaned", quiz, tmp_path / "second", depth="lexical")
    assert run("report", tmp_path / "first", "--after", tmp_path / "second")[0] == 0
    card = (tmp_path / "first/report.md").read_text()
    assert [line for line in card.splitlines() if line.startswith("|")][2:] == [
        "| my quiz | 5 | 4 | 1 (20.0%) | 0 (0.0%) | 1 (20.0%) | 1 (20.0%) | 0 (0.0%) | 3 |",
        "| &emsp;bees | 2 | 2 | 1 (50.0%) | 0 (0.0%) | 1 (50.0%) | 1 (50.0%) | 0 (0.0%) | 1 |",
        "| &emsp;2 other subtasks | 3 | 2 | 0 (0.0%) | 0 (0.0%) | 0 (0.0%) | 0 (0.0%) | 0 (0.0%) | 2 |",  # noqa: E501
    ]
    again = json.loads(run(*shlex.split(card.splitlines()[-1])[1:], "--json")[1])
    assert again["settings"] == json.loads((first.folder / "summary.json").read_bytes())["settings"]
    other = unseen.scan(corpus, QUIZ, depth="lexical")
    with pytest.raises(unseen.UnseenError, match="not against the same my quiz"):
        unseen.report(first, after=other)
