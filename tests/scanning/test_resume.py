"""A scan that is stopped, or whose corpus changes, and is run again."""

import json
import os

import pytest

import unseen
from tests.scanning.test_deep import bags_of_words
from tests.scanning.test_scan import FILLER, QUESTIONS, QUIZ, ROWS, scan
from tests.serving import serving
from tests.support import FORMATS, jsonl, write
from unseen.cli.progress import LogLines
from unseen.corpus.storage.shard import Shard
from unseen.engine import units
from unseen.engine.control import Progress
from unseen.scanning.running import stream

pytestmark = pytest.mark.usefixtures("small_units")
EVERYTHING = {"ngram": 8, "canaries": "café", "self_test": True, "max_false_share": 0.5}


@pytest.fixture
def parsed(monkeypatch):
    """The name of the file, for each chunk that is scanned."""
    names, parse = [], stream.parse

    def spy(file, *rest):
        names.append(os.path.basename(file))  # noqa: PTH119
        return parse(file, *rest)

    monkeypatch.setattr(stream, "parse", spy)
    return names


def mixed_corpus(folder):
    for name in ("a.jsonl.gz", "a.parquet", "a.csv"):
        write(folder / name, FORMATS[name](ROWS))
    write(folder / "b.jsonl", jsonl(ROWS[:50]) + b'{"input_ids": [7]}\n' + jsonl(ROWS[50:]))
    write(folder / "c.txt", (FILLER * 40 + QUESTIONS[2]).encode())
    return folder


def outcome(folder):
    """All that a scan stores, but for how long it took and with how many workers."""
    files = {path.name: path.read_bytes() for path in folder.glob("*.jsonl")}
    summary = json.loads((folder / "summary.json").read_bytes())
    del summary["timing"], summary["settings"]["workers"]
    return files | {"summary": json.dumps(summary), "report": (folder / "report.md").read_bytes()}


def stop_at(documents):
    def progress(now):
        if now.documents >= documents:
            raise KeyboardInterrupt

    return progress


def interrupted(corpus, out, documents=60, **options):
    with pytest.raises(KeyboardInterrupt):
        scan(corpus, out, progress=stop_at(documents), **options)


def notes_of(corpus, out, **options):
    updates = []
    scan(corpus, out, progress=updates.append, **options)
    return "\n".join(each.note for each in updates if each.note)


@pytest.mark.slow
@pytest.mark.parametrize("options", [EVERYTHING, {"sample": 0.5}], ids=["checks", "sample"])
def test_a_scan_stopped_many_times_gives_the_same_result(tmp_path, options):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    scan(corpus, tmp_path / "whole", workers=1, **options)
    for documents, workers in ((40, 1), (90, 3), (160, 1)):
        interrupted(corpus, out, documents, workers=workers, **options)
    assert "kept from an earlier run" in notes_of(corpus, out, **options)
    assert outcome(out) == outcome(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.zst", "a.csv", "file.arrow"])
def test_one_big_file_is_resumed_in_the_middle(tmp_path, parsed, name):
    shard = write(tmp_path / name, FORMATS[name](ROWS))
    scan(shard, tmp_path / "whole", workers=1)
    chunks = len(parsed)
    interrupted(shard, tmp_path / "out", workers=1)
    parsed.clear()
    assert "0 of 1 shards, and the start of 1" in notes_of(shard, tmp_path / "out")
    assert 0 < len(parsed) < chunks * 0.7
    assert outcome(tmp_path / "out") == outcome(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.usefixtures("own_cache")
def test_the_nearest_windows_of_kept_shards_add_up_to_those_of_one_pass(tmp_path, parsed):
    corpus = tmp_path / "corpus"
    with serving(bags_of_words) as server:
        options = {"depth": "deep", "top_k": 3, "embedder": "e", "embedder_url": server.url}
        write(corpus / "b.jsonl", jsonl(ROWS[:30]))
        unseen.scan(corpus, QUIZ, tmp_path / "out", **options)
        write(corpus / "a.jsonl", jsonl(ROWS[30:50]))
        parsed.clear()
        resumed = unseen.scan(corpus, QUIZ, tmp_path / "out", **options)
        assert set(parsed) == {"a.jsonl"}
        whole = unseen.scan(ROWS[30:50] + ROWS[:30], QUIZ, **options)
    found = [
        [(each.item_id, each.cosine, each.doc_id, each.excerpt) for each in result.iter_nearest()]
        for result in (resumed, whole)
    ]
    assert len(found[0]) == 30
    assert found[0] == found[1]


def test_units_add_up_to_what_one_unit_gives(tmp_path, monkeypatch):
    shard = write(tmp_path / "a.jsonl", jsonl(ROWS * 3))
    scan(shard, tmp_path / "many", **EVERYTHING)
    monkeypatch.setattr(units, "CHUNKS_A_UNIT", 10**6)
    scan(shard, tmp_path / "one", **EVERYTHING)
    assert outcome(tmp_path / "many") == outcome(tmp_path / "one")


def test_only_new_and_changed_shards_are_scanned_and_they_are_named(tmp_path, parsed):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    scan(corpus, out, **EVERYTHING)
    write(corpus / "0.jsonl", jsonl(ROWS[:20]))
    (corpus / "a.csv").unlink()
    (corpus / "a.parquet").touch()
    edited, before = corpus / "b.jsonl", (corpus / "b.jsonl").stat()
    edited.write_bytes(edited.read_bytes().replace(b"beehives", b"anthills"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert edited.stat().st_size == before.st_size
    parsed.clear()
    notes = notes_of(corpus, out, **EVERYTHING)
    assert set(parsed) == {"0.jsonl", "b.jsonl"}
    assert f"changed or not read in full: {edited}" in notes
    assert f"no longer among this run's shards: {corpus / 'a.csv'}" in notes
    scan(corpus, tmp_path / "whole", **EVERYTHING)
    assert outcome(out) == outcome(tmp_path / "whole")


def test_a_half_done_shard_that_changes_starts_again(tmp_path):
    shard = write(tmp_path / "a.jsonl", jsonl(ROWS))
    interrupted(shard, tmp_path / "out")
    write(shard, jsonl(ROWS[::-1]))
    assert "changed" in notes_of(shard, tmp_path / "out")
    assert unseen.read_result(tmp_path / "out").matches == scan(shard).matches


def test_a_file_written_a_moment_ago_is_known_by_content_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(Shard, "stamp", lambda self: ("same", False))
    shard = write(tmp_path / "a.jsonl", jsonl(ROWS))
    scan(shard, tmp_path / "out")
    write(shard, jsonl(ROWS[::-1]))
    assert scan(shard, tmp_path / "out").matches == scan(shard).matches


def test_a_sample_is_drawn_again_for_shards_that_have_moved(tmp_path):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    scan(corpus, out, sample=0.5)
    write(corpus / "az.jsonl", jsonl(ROWS))
    assert "kept from an earlier run: 3 of 6" in notes_of(corpus, out, sample=0.5)
    assert unseen.read_result(out).matches == scan(corpus, sample=0.5).matches


@pytest.mark.slow
def test_other_settings_are_refused_while_unfinished_and_replace_a_finished_scan(tmp_path):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    quiz = write(tmp_path / "quiz.jsonl", QUIZ.read_bytes())
    interrupted(corpus, out, against=quiz)
    write(quiz, QUIZ.read_bytes().replace(b"beehives", b"anthills"))
    with pytest.raises(
        unseen.UnseenError, match=r"none, then 8\n  benchmark quiz(.*\n)+.*--restart"
    ):
        scan(corpus, out, against=quiz, ngram=8)
    assert notes_of(corpus, out, against=quiz, ngram=8, restart=True) == ""
    assert "--ngram: 8, then none" in notes_of(corpus, out)
    scan(corpus, tmp_path / "whole")
    assert outcome(out) == outcome(tmp_path / "whole")


def test_a_scan_that_missed_its_input_spoils_no_earlier_work(tmp_path, parsed):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    scan(corpus, out)
    with pytest.raises(unseen.UnseenError, match="no text was read"):
        scan(write(tmp_path / "empty.jsonl", b""), out)
    scan(ROWS, out)
    parsed.clear()
    assert (scan(corpus, out).summary.matches, parsed) == (41, [])


def test_unfinished_work_is_neither_a_result_nor_a_corpus(run, tmp_path):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "corpus" / "out"
    interrupted(corpus, out)
    for command in (["report"], ["clean", "--out", tmp_path / "clean"], ["rescore"]):
        code, _, err = run(*command, out, *[QUIZ] * (command == ["rescore"]))
        assert (code, "no finished scan" in err, "to finish it" in err) == (2, True, True)
    assert len(scan(corpus).summary.shards) == 5


def test_ctrl_c_says_how_to_go_on(run, tmp_path, monkeypatch):
    corpus = mixed_corpus(tmp_path / "corpus")
    command = "scan", corpus, "--against", QUIZ, "--depth", "lexical", "--out", tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr(LogLines, "__call__", staticmethod(stop_at(150)))
        code, _, err = run(*command, "--progress")
    assert (code, "run the same command again" in err) == (130, True)
    code, _, err = run(*command, "--progress")
    assert (code, "note: kept from an earlier run" in err) == (3, True)
    assert "(100%)" in err


def test_log_lines_give_the_rate_of_this_run_alone(capsys):
    log = LogLines(iter([0, 5, 20, 21]).__next__)
    for done in (400, 450, 600, 1000):
        log(Progress("scanning", done * 10**6, 10**9, matches=done, bytes_kept=400 * 10**6))
    assert [line[20:] for line in capsys.readouterr().err.splitlines()] == [
        "scanning: 400.0 MB of 1.0 GB (40%), 400 matches",
        "scanning: 600.0 MB of 1.0 GB (60%), 10.0 MB/s, 0:00:40 left, 600 matches",
        "scanning: 1.0 GB of 1.0 GB (100%), 28.6 MB/s, 0:00:00 left, 1,000 matches",
    ]
