"""The N-gram rule, canaries, ignored texts, roles and samples."""

import json
import random

import pytest

import unseen
from tests.scanning.test_scan import FILLER, PLANTED, QUESTIONS, QUIZ, ROWS, pairs, scan
from tests.support import FORMATS, jsonl, parquet, write
from unseen.corpus.formats import plain
from unseen.scanning.checks.canaries import BIG_BENCH

pytestmark = pytest.mark.usefixtures("small_chunks")
NOTICE = "Solve the café puzzle below step by step, and put your final answer in a box at the end."


@pytest.mark.parametrize("n", [1, 4, 6, 40])
def test_the_ngram_rule_agrees_with_sets_of_words(tmp_path, n):
    rng, words = random.Random(n), "fig plum pear lime kiwi".split()
    items, documents = ([rng.choices(words, k=9) for _ in range(40)] for _ in range(2))
    quiz = write(tmp_path / "q.jsonl", jsonl({"question": " ".join(each)} for each in items))
    result = scan([", ".join(each).upper() for each in documents], against=quiz, ngram=n)

    def ngrams(text):
        return {tuple(text[at : at + n]) for at in range(len(text) - n + 1)}

    met = set().union(*map(ngrams, documents))
    expected = [str(row) for row, item in enumerate(items) if ngrams(item) & met]
    assert result.summary.benchmarks[0].ngram.item_ids == expected


def test_the_ngram_rule_is_set_beside_the_scan(run, tmp_path):
    fragment = " ".join(QUESTIONS[1].split()[:14])
    words = QUESTIONS[0].split()
    edited = " ".join(word + " so" * (n % 10 == 9) for n, word in enumerate(words))
    corpus = write(tmp_path / "a.jsonl", jsonl({"text": text} for text in (edited, fragment)))
    _, out, _ = run("scan", corpus, "--against", QUIZ, "--ngram", 13)
    assert "13-gram rule finds 1 item (1 not counted here) and would have missed 1." in out


@pytest.mark.parametrize("workers", [1, 3])
def test_canaries_are_listed_with_file_and_row(tmp_path, workers):
    rows = [dict(row) for row in ROWS]
    rows[7]["text"] += f"{BIG_BENCH} {BIG_BENCH.upper()}"
    rows[61]["text"] += f"canary GUID {BIG_BENCH.upper()} mine-é"
    rows[70]["text"], rows[71]["text"] = "half of mi", "ne-é is in each"
    shard = write(tmp_path / "a.jsonl", jsonl(rows))
    usual, own, absent = scan(shard, canaries=["mine-é", "zq"], workers=workers).summary.canaries
    assert [(at.file, at.row) for at in usual.places] == [(str(shard), 7), (str(shard), 61)]
    assert (usual.documents, own.documents, absent.documents) == (2, 1, 0)
    assert own.places[0].doc_id == "d61"


def test_a_long_text_file_holds_a_canary_once(run, tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "OVERLAP_BYTES", 400)
    book = write(tmp_path / "book.txt", f"{FILLER * 9} chirp ".encode() * 9)
    _, out, _ = run("scan", book, "--against", QUIZ, "--canary", "chirp", "--depth", "lexical")
    assert f"Canary chirp is in 1 document, first in {book}, row 0." in out


def test_an_ignored_text_never_counts_however_it_is_cased(tmp_path):
    ignore = write(tmp_path / "ignore.txt", f"{QUESTIONS[0].upper()}\n\n{FILLER}\n".encode())
    result = scan(ROWS, ignore=ignore, ngram=13)
    assert pairs(result) == PLANTED[1:]
    assert "quiz-1" not in result.summary.benchmarks[0].ngram.item_ids
    assert [each.item_id for each in result.summary.benchmarks[0].unscannable] == ["quiz-1"]
    assert all(ROWS[m.row]["text"][m.start : m.end] == m.excerpt for m in result.matches)


def test_an_item_that_holds_an_ignored_text_is_still_a_copy_of_itself(tmp_path):
    quiz = write(tmp_path / "q.jsonl", jsonl([{"question": f"{NOTICE} {QUESTIONS[0]}"}]))
    ignore = write(tmp_path / "ignore.jsonl", jsonl([{"text": NOTICE}]))
    result = scan([NOTICE, f"{NOTICE} {QUESTIONS[0]}", QUESTIONS[0]], against=quiz, ignore=ignore)
    assert [(match.row, match.kind) for match in result.matches] == [(1, "exact"), (2, "exact")]
    assert result.benchmarks[0].items[0].question.startswith(NOTICE)


@pytest.mark.parametrize("save", [jsonl, parquet])
@pytest.mark.parametrize(
    ("roles", "found"), [("assistant", [2, 4]), ("human", [1, 4]), ("gpt, System", [2, 3, 4])]
)
def test_roles_limit_the_turns_and_leave_other_rows_alone(tmp_path, save, roles, found):
    said = zip(("user", "gpt", "system"), QUESTIONS, strict=False)
    chat = {"messages": [{"role": role, "content": text} for role, text in said], "text": None}
    shard = write(tmp_path / "a", save([chat, {"messages": None, "text": QUESTIONS[3]}]))
    assert [m.item_id for m in scan(shard, roles=roles).matches] == [f"quiz-{n}" for n in found]


def test_a_role_that_no_turn_has_is_an_error():
    with pytest.raises(unseen.UnseenError, match=r"role asistant\n.*present: user"):
        scan([{"messages": [{"role": "user", "content": FILLER}]}], roles="asistant")


def test_a_sample_depends_on_its_seed_and_not_on_format_or_workers(tmp_path):
    rows = [{"text": QUESTIONS[n % 10]} for n in range(200)]
    results = [
        scan(write(tmp_path / name, FORMATS[name](rows)), sample=0.25, workers=workers)
        for name, workers in (("a.jsonl", 1), ("a.parquet", 3))
    ]
    drawn, summary = pairs(results[0]), results[0].summary
    assert drawn == pairs(results[1]) != pairs(scan(rows, sample=0.25, seed=1))
    assert 30 < summary.documents == len(drawn) < 70
    assert summary.bytes == sum(len(rows[row]["text"].encode()) for _, row in drawn)
    assert summary.sample.of_documents == 200


def test_a_sample_is_called_one(run, tmp_path):
    corpus = write(tmp_path / "a.jsonl", jsonl(ROWS))
    flags = "--sample", 0.5, "--seed", 4, "--depth", "lexical", "--out", tmp_path / "out"
    _, out, _ = run("scan", corpus, "--against", QUIZ, *flags)
    assert "In a 50% sample" in out
    assert "of 100 documents (seed 4)" in out
    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert summary["settings"]["options"] == {"sample": 0.5, "seed": 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 5}, "--sample must be over 0 and at most 1"),
        ({"sample": 1e-9}, "none of the 100 documents"),
        ({"ngram": 0}, "--ngram must be at least 1"),
        ({"canaries": " "}, "canary is empty"),
        ({"top_k": 3}, "--top-k needs --depth deep"),
        ({"judge": "localhost", "judge_model": "m"}, "not an http or https URL"),
        ({"judge_model": "m"}, "needs --judge URL"),
        ({"ignore": "nothing.txt"}, "no such file"),
        ({"forms": QUIZ}, r"quiz\.jsonl, line 1: no text"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(unseen.UnseenError, match=message):
        scan(ROWS, **options)
