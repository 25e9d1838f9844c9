"""The scan around the matcher: what goes in, what is stored, and what is refused."""

import gc
import json

import pandas as pd
import pytest

import unseen
from tests.support import FORMATS, jsonl, write
from unseen.corpus.formats import plain
from unseen.scanning.running.demo import EXAMPLE

QUIZ = EXAMPLE / "quiz.jsonl"
QUESTIONS = [json.loads(line)["question"] for line in QUIZ.read_text("utf-8").splitlines()]
FILLER = "The café by the river opens late, and the road beyond it floods each spring. "
# Every tenth document holds an item.
ROWS = [
    {"id": f"d{n}", "text": FILLER + (QUESTIONS[n // 10] if n % 10 == 3 else "") + " " + FILLER}
    for n in range(100)
]
PLANTED = [(f"quiz-{n + 1}", 10 * n + 3) for n in range(10)]


def scan(corpus, out=None, against=QUIZ, **options):
    return unseen.scan(corpus, against=against, out=out, depth="lexical", **options)


def pairs(result):
    return [(match.item_id, match.row) for match in result.matches]


@pytest.mark.slow
@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("name", FORMATS)
def test_items_are_found_and_located_in_every_format(tmp_path, name):
    result = scan(write(tmp_path / name, FORMATS[name](ROWS)))
    assert pairs(result) == PLANTED
    for match, question in zip(result.matches, QUESTIONS, strict=True):
        assert (match.file, match.doc_id) == (str(tmp_path / name), f"d{match.row}")
        assert question.rstrip("?") in ROWS[match.row][match.field][match.start : match.end]


@pytest.mark.parametrize("wrap", [pd.DataFrame, lambda rows: (row["text"] for row in rows)])
def test_a_corpus_in_memory_gives_the_same_matches(wrap):
    assert pairs(scan(wrap(ROWS))) == PLANTED


@pytest.mark.usefixtures("small_chunks")
def test_the_number_of_workers_changes_no_byte_of_the_matches(tmp_path):
    for name in ("a.jsonl.gz", "a.parquet", "a.csv"):
        write(tmp_path / "corpus" / name, FORMATS[name](ROWS))
    results = [scan(tmp_path / "corpus", tmp_path / str(n), workers=n) for n in (1, 4)]
    one, four = ((result.folder / "matches.jsonl").read_bytes() for result in results)
    assert one == four
    assert pairs(results[1]) == PLANTED * 3


def test_the_summary_accounts_for_everything_that_was_given(tmp_path):
    rows = [*ROWS, {"text": None}, {"text": "a", "notes": "Checked by the night shift"}]
    shard = write(tmp_path / "corpus" / "a.jsonl", jsonl([*rows, {"input_ids": [7, 8]}]))
    write(tmp_path / "corpus" / "README.md", QUESTIONS[0].encode())
    result = scan(tmp_path / "corpus", tmp_path / "out")
    summary = result.summary
    assert (summary.documents, summary.empty_documents, summary.matches) == (101, 1, 10)
    assert summary.bytes == sum(len(row["text"].encode()) for row in ROWS) + 1 + 26
    assert (summary.fields_read, summary.fields_not_read) == ({"text": 101, "notes": 1}, {})
    assert [(each.file, each.line) for each in summary.skipped] == [(str(shard), 103)]
    assert summary.ignored_files == [str(tmp_path / "corpus" / "README.md")]
    assert summary.benchmarks[0].seen.by_kind["exact"] == 10
    stored = unseen.read_result(tmp_path / "out")
    assert (stored.summary, list(stored.iter_skipped())) == (summary, summary.skipped)
    assert [item.question for item in stored.benchmarks[0].items] == QUESTIONS


def test_an_item_in_a_chat_names_its_turn():
    turns = [{"role": "user", "content": text} for text in (FILLER, FILLER, QUESTIONS[4])]
    assert [match.field for match in scan([{"messages": turns}]).matches] == ["messages[2].content"]


@pytest.mark.usefixtures("small_chunks")
def test_a_long_text_file_is_one_document_wherever_its_sections_end(tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "OVERLAP_BYTES", 400)
    text = "".join(FILLER * (n + 3) + QUESTIONS[n % 10] + "\n" for n in range(20))
    result = scan(write(tmp_path / "book.txt", text.encode()))
    assert pairs(result) == [(item, 0) for item, _ in PLANTED]
    assert (result.summary.documents, result.summary.bytes) == (1, len(text.encode()))
    for match, question in zip(result.matches, QUESTIONS, strict=True):
        found = [text[span.start : span.end].rstrip("?") for span in match.spans]
        assert found == [question.rstrip("?")] * 2


def test_a_saved_index_gives_the_same_matches_alone_or_among_benchmarks(tmp_path):
    other = write(tmp_path / "other.jsonl", jsonl([{"question": QUESTIONS[0]}]))
    saved = unseen.index(QUIZ, tmp_path / "quiz.index")
    assert [(each.name, each.items) for each in saved.benchmarks] == [("quiz", 10)]
    assert scan(ROWS, against=saved.path).matches == scan(ROWS).matches
    mixed = scan(ROWS, against=[saved.path, other, QUIZ])
    assert mixed.matches == scan(ROWS, against=[QUIZ, other]).matches


def test_an_index_never_replaces_another_kind_of_file(tmp_path):
    path = write(tmp_path / "quiz.jsonl", QUIZ.read_bytes())
    with pytest.raises(unseen.UnseenError, match="is not an index"):
        unseen.index(path, path)
    assert path.read_bytes() == QUIZ.read_bytes()


def test_a_result_inside_the_corpus_is_not_scanned_the_next_time(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(ROWS))
    scan(tmp_path, tmp_path / "out")
    assert pairs(scan(tmp_path, tmp_path / "out")) == PLANTED


@pytest.mark.slow
def test_a_result_without_a_folder_cleans_up_after_itself():
    result = scan(ROWS)
    folder = result.folder
    assert folder.is_dir()
    del result
    gc.collect()
    assert not folder.exists()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "no text was read"),
        (b'{"text": ""}\n{"text": null}', {}, "no text was read"),
        (b'{"input_ids": [7, 8]}', {}, "no text was read.*\n.*line 1: .*token ids"),
        (b'{"n": 1, "word": "a"}', {}, "no text field.*\n.*n, word"),
        (
            jsonl([{"body": "Too short to hold an item"}]),
            {"text_fields": "text"},
            "no text field(.*\n)*.*--text-field body",
        ),
        (jsonl(ROWS[:2]), {"text_fields": "txet"}, "no text field 'txet'.*\n.*id, text"),
        (jsonl(ROWS[:2]), {"text_fields": ["text", "txet"]}, "no text field 'txet'"),
        (jsonl(ROWS[:2]), {"doc_id_field": "key"}, "no id field 'key'.*\n.*id, text"),
        (jsonl(ROWS[:2]), {"workers": 0}, "at least 1"),
    ],
    ids=range(9),
)
def test_a_scan_that_missed_its_input_fails_and_stores_nothing(tmp_path, data, options, message):
    with pytest.raises(unseen.UnseenError, match=message):
        scan(write(tmp_path / "a.jsonl", data), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_shard_without_text_among_others_is_reported(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(ROWS))
    write(tmp_path / "counts.jsonl", b'{"rows": 100}')
    (skipped,) = scan(tmp_path).summary.skipped
    assert (skipped.file, skipped.reason) == (
        str(tmp_path / "counts.jsonl"),
        "no text field among: rows",
    )


@pytest.mark.usefixtures("small_chunks")
def test_progress_only_moves_forward_and_reaches_the_end(tmp_path):
    updates = []
    size = write(tmp_path / "a.jsonl", jsonl(ROWS)).stat().st_size
    scan(tmp_path, workers=2, progress=updates.append)
    done = [update.bytes_done for update in updates]
    assert done == sorted(done)
    assert (done[-1], updates[-1].bytes_total, updates[-1].matches) == (size, size, 10)
