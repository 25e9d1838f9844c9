import json

import pytest

from tests.support import a_match, write
from unseen.common.messages import UnseenError
from unseen.corpus.records.chunk import Skipped
from unseen.items.item import Benchmark, Item
from unseen.results.folder import MATCHES, read_result, write_results
from unseen.results.summary import FORMAT, FORMAT_VERSION, Summary, Timing, UsedSettings
from unseen.results.tally import Tally

QUIZ = Benchmark("quiz", (Item("1", "Which?", "P", ("x", "y"), "y", 1, "t", ("w",), {"level": 2}),))
SUMMARY = Summary(
    *(FORMAT, FORMAT_VERSION, "0", UsedSettings(["c"], ["b"], "lexical", 0.5, 1, [], None), {}),
    *(1, 0, 10, {"text": 1}, {}, 1, 0, 1, [Skipped("a.jsonl", 3, None, "broken")], []),
    *([Tally().summary(QUIZ, [])], [], Timing(1.0, 2.0, 1.0, 2.0)),
)


def store(out, matches, inputs=()):
    with write_results(out, inputs) as writer:
        writer.append_items([QUIZ])
        writer.append(MATCHES, matches)
        writer.commit(SUMMARY)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_what_is_written_is_read_back(tmp_path):
    matches = [a_match(), a_match(doc_id="d", answer_seen=None, excerpt="a\u2028b\x85c\n")]
    store(tmp_path / "new" / "out", matches)
    result = read_result(tmp_path / "new" / "out")
    assert (result.summary, result.matches, result.benchmarks) == (SUMMARY, matches, [QUIZ])
    assert len((result.folder / MATCHES).read_text("utf-8").splitlines()) == 2


def test_a_failed_run_leaves_nothing_and_keeps_an_earlier_result(tmp_path):
    store(tmp_path / "old", [a_match()])
    before = contents(tmp_path / "old")
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt), write_results(tmp_path / name) as writer:
            writer.append(MATCHES, [a_match(row=9)])
            raise KeyboardInterrupt
    assert contents(tmp_path / "old") == before
    assert not (tmp_path / "new").exists()


def test_an_earlier_result_or_a_killed_run_is_replaced(tmp_path):
    write(tmp_path / ".unseen-partial" / MATCHES, b"half a li")
    with pytest.raises(UnseenError, match="no finished scan"):
        read_result(tmp_path)
    store(tmp_path, [a_match()])
    store(tmp_path, [a_match(row=2)])
    assert [match.row for match in read_result(tmp_path).matches] == [2]


@pytest.mark.parametrize("name", ["notes.txt", "summary.json", "matches.jsonl"])
def test_a_folder_with_other_files_is_refused_and_untouched(tmp_path, name):
    write(tmp_path / name, b"{}")
    with pytest.raises(UnseenError, match=f"holds other files: {name}"):
        store(tmp_path, [])
    assert contents(tmp_path) == {name: b"{}"}


def test_an_input_is_never_overwritten(tmp_path):
    store(tmp_path, [])
    with pytest.raises(UnseenError, match="holds an input"):
        store(tmp_path, [], [tmp_path / "items.jsonl"])


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(UnseenError, match="cannot write to"):
        store(write(tmp_path / "file", b"") / "out", [])


def test_two_runs_cannot_write_one_folder(tmp_path):
    with write_results(tmp_path) as first:
        with pytest.raises(UnseenError, match="another run"):
            store(tmp_path, [])
        first.commit(SUMMARY)
    assert read_result(tmp_path).summary == SUMMARY


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "version 99"), ({"documents": "x"}, "Expected `int`.*documents")],
)
def test_a_summary_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    store(tmp_path, [])
    path = tmp_path / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UnseenError, match=message):
        read_result(tmp_path)


def test_a_damaged_match_is_named_by_its_line(tmp_path):
    store(tmp_path, [a_match()])
    with (tmp_path / MATCHES).open("a") as file:
        file.write('{"benchmark": "quiz"}\n')
    with pytest.raises(UnseenError, match=r"matches\.jsonl, line 2"):
        list(read_result(tmp_path).iter_matches())
