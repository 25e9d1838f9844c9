"""Input and output in S3. UNSEEN_TEST_DROPS=20 gives the long form of the fault test."""

import json
import os
import random
import shutil
import time

import pytest
from s3fs import S3FileSystem

import unseen
import unseen.boundary
from tests.scanning.test_resume import mixed_corpus, stop_at
from tests.scanning.test_scan import PLANTED, QUIZ, ROWS, pairs, scan
from tests.support import FORMATS, jsonl, write
from unseen.corpus.storage import remote
from unseen.corpus.storage.buckets import Location
from unseen.corpus.storage.listing import list_shards
from unseen.engine import stores

pytestmark = pytest.mark.slow

DROPS = int(os.environ.get("UNSEEN_TEST_DROPS", "3"))


def local_matches(corpus, address):
    """As a scan of the same files at `address` must give them."""
    result = scan(corpus)
    stored = (result.folder / "matches.jsonl").read_bytes()
    return stored.replace(str(corpus).encode(), address.encode())


def notes_of(job, *arguments, **options):
    notes = []
    job(*arguments, progress=lambda now: notes.append(now.note), **options)
    return "\n".join(filter(None, notes))


def test_every_format_reads_as_it_does_on_disk(s3, tmp_path):
    for name, encode in FORMATS.items():
        write(tmp_path / "corpus" / name, encode(ROWS))
    write(tmp_path / "corpus/README.md", b"About.")
    corpus = s3.upload(tmp_path / "corpus")
    s3.write("quiz.jsonl", QUIZ.read_bytes())
    unseen.index(s3 / "quiz.jsonl", s3 / "quiz.index")
    result = scan(corpus, s3 / "out", against=s3 / "quiz.index")
    assert pairs(result) == PLANTED * len(FORMATS)
    assert result.summary.ignored_files == [f"{corpus}/README.md"]
    assert s3.files("out")["matches.jsonl"] == local_matches(tmp_path / "corpus", corpus)
    assert unseen.read_result(s3 / "out").matches == result.matches


def test_an_address_is_an_object_a_folder_or_a_glob(s3):
    for name in ("web/a.jsonl", "web/more/b é.jsonl", "web/c.csv", "web-2/d.jsonl"):
        s3.write(name, b"x")
    for tail, found in {
        "web/a.jsonl": ["web/a.jsonl"],
        "web/": ["web/a.jsonl", "web/c.csv", "web/more/b é.jsonl"],
        "web*/*.jsonl": ["web/a.jsonl", "web-2/d.jsonl"],
        "**/b*": ["web/more/b é.jsonl"],
    }.items():
        assert [each.name for each in list_shards([s3 / tail]).shards] == [s3 / n for n in found]


def test_wrong_addresses_and_keys_are_explained(s3, run, monkeypatch):
    s3.write("a.jsonl", jsonl(ROWS))
    s3.write("taken/notes.txt", b"mine")

    def error_of(corpus, *flags):
        code, _, error = run("scan", corpus, "--against", QUIZ, "--depth", "lexical", *flags)
        assert code == 2
        return error

    assert "no file matches s3://" in error_of(s3 / "b.jsonl")
    assert "s3://no-such-bucket" in error_of("s3://no-such-bucket/a")
    assert "holds other files: notes.txt" in error_of(s3 / "a.jsonl", "--out", s3 / "taken")
    assert "cannot write to gs://a/b" in error_of(s3 / "a.jsonl", "--out", "gs://a/b")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    S3FileSystem.clear_instance_cache()  # a client keeps its key
    assert "check the address and the credentials" in error_of(s3 / "a.jsonl")


@pytest.mark.usefixtures("small_units")
def test_another_machine_goes_on_and_notices_a_changed_object(s3, tmp_path, own_cache, monkeypatch):
    monkeypatch.setattr(stores, "SECONDS_A_SEGMENT", 0)
    corpus, out = s3.upload(mixed_corpus(tmp_path / "corpus")), s3 / "corpus/out"
    with pytest.raises(KeyboardInterrupt):
        scan(corpus, out, progress=stop_at(250))
    with pytest.raises(unseen.UnseenError, match="no finished scan"):
        unseen.read_result(out)
    shutil.rmtree(own_cache)
    assert "2 of 5 shards, and the start of 1" in notes_of(scan, corpus, out)
    assert s3.files("corpus/out")["matches.jsonl"] == local_matches(tmp_path / "corpus", corpus)
    write(tmp_path / "corpus/a.csv", FORMATS["a.csv"](ROWS[::-1]))  # of the same size
    s3.upload(tmp_path / "corpus")
    assert f"changed or not read in full: {corpus}/a.csv\n" in notes_of(scan, corpus, out) + "\n"
    assert s3.files("corpus/out")["matches.jsonl"] == local_matches(tmp_path / "corpus", corpus)
    assert "5 of 5 shards" in notes_of(scan, corpus, out)


def test_a_job_array_is_merged_reported_and_cleaned_in_s3(s3, tmp_path, run):
    corpus = s3.upload(mixed_corpus(tmp_path / "corpus"))
    flags = "--against", QUIZ, "--depth", "lexical", "--out", s3 / "out"
    assert run("scan", corpus, *flags, "--shard", "1/2")[0] == 0
    assert "missing: 0/2" in run("merge", s3 / "out")[2]
    assert run("scan", corpus, *flags, "--shard", "2/2")[0] == 0
    assert f"in {s3 / 'out'}/matches.jsonl" in run("merge", s3 / "out")[1]
    before = s3.files("out")
    assert before["matches.jsonl"] == local_matches(tmp_path / "corpus", corpus)
    assert unseen.report(s3 / "out", redact=True).html == s3 / "out/report.html"
    assert s3.files("out")["report.html"] != before["report.html"]

    code, printed, _ = run("clean", s3 / "out", "--out", s3 / "clean", "--json")
    assert (code, json.loads(printed)["removed"]) == (3, s3 / "clean.removed.jsonl")
    unseen.clean(scan(tmp_path / "corpus"), tmp_path / "clean")
    assert s3.files("clean") == {p.name: p.read_bytes() for p in (tmp_path / "clean").iterdir()}
    assert not s3.files(".clean.unseen-work")
    assert "not empty" in run("clean", s3 / "out", "--out", s3 / "clean")[2]


def test_the_boundary_filter_writes_there_and_forgets_a_shard_that_is_gone(s3):
    easy, hard = "The cat sat on the mat. She was a happy cat.", "Integrate f(x) = x^2 + 3x."
    for name in "ab":
        s3.write(f"corpus/{name}.jsonl", jsonl([{"text": hard}, {"text": easy}]))
    assert unseen.boundary.filter(s3 / "corpus", s3 / "k5", skip=["transformer"]).kept == 2
    s3.client.delete_file(f"{s3.path}/corpus/a.jsonl")
    notes = notes_of(unseen.boundary.filter, s3 / "corpus", s3 / "k5", skip=["transformer"])
    assert "1 of 1 shards" in notes and s3.files("k5/kept") == {"b.jsonl": jsonl([{"text": easy}])}
    assert s3.files("k5")["decisions.jsonl"].count(b"\n") == 2


def test_half_a_cleaned_corpus_is_not_taken_for_a_whole_one(s3, tmp_path):
    result = scan(mixed_corpus(tmp_path / "corpus"))

    def stop(now):
        if now.bytes_done > 30_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        unseen.clean(result, s3 / "clean", workers=1, progress=stop)
    with pytest.raises(unseen.UnseenError, match="did not finish"):
        scan(s3 / "clean")
    assert "kept from an earlier run" in notes_of(unseen.clean, result, s3 / "clean")
    assert not scan(s3 / "clean").matches


def test_one_machine_writes_a_folder_until_its_lease_runs_out(s3, tmp_path, monkeypatch):
    folder = Location(s3 / "out")
    with stores.leased(folder, tmp_path / "a", "part-1"):
        with stores.leased(folder, tmp_path / "b", "part-2"):
            pass
        for cache, part in (("b", "part-1"), ("b", None), ("a", "part-1")):
            with (
                pytest.raises(unseen.UnseenError, match="another run"),
                stores.leased(folder, tmp_path / cache, part),
            ):
                pass
    monkeypatch.setattr(stores, "LEASE_SECONDS", 1)
    with stores.leased(folder, tmp_path / "a") as lost:
        lost.stopped.set()
        time.sleep(2.1)
        with (
            stores.leased(folder, tmp_path / "b"),
            pytest.raises(unseen.UnseenError, match="another run"),
        ):
            monkeypatch.setattr(stores, "LEASE_SECONDS", 4)
            lost.check()


@pytest.mark.usefixtures("small_units")
def test_dropped_connections_change_nothing(s3, tmp_path, monkeypatch):
    corpus, rng = s3.upload(mixed_corpus(tmp_path / "corpus")), random.Random(5)
    expected, inputs = local_matches(tmp_path / "corpus", corpus), s3.files("corpus")
    s3.relay.drops = lambda data: rng.random() < 0.05
    assert (
        scan(corpus, s3 / "flaky").summary.skipped_count == 1
    )  # the corpus's one row of token ids
    assert s3.relay.dropped and s3.files("flaky")["matches.jsonl"] == expected

    for name in ("PATIENCE_SECONDS", "FIRST_PATIENCE_SECONDS"):
        monkeypatch.setattr(remote, name, 0.2)
    monkeypatch.setattr(stores, "SECONDS_A_SEGMENT", 0.05)
    traffic = s3.relay.passed
    for number in range(DROPS):
        end, out = s3.relay.passed + rng.randrange(traffic * 3 // 4), f"out-{number}"
        s3.relay.drops = lambda data, end=end: s3.relay.passed > end
        with pytest.raises(unseen.UnseenError, match="check the connection"):
            scan(corpus, s3 / out)
        assert "summary.json" not in s3.files(out)
        s3.relay.drops = lambda data: False
        scan(corpus, s3 / out)
        assert s3.files(out)["matches.jsonl"] == expected
    assert s3.files("corpus") == inputs
