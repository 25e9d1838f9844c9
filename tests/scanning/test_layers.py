"""A benchmark that is added to a scan, or taken from it."""

import pytest

import unseen
from tests.scanning.test_resume import EVERYTHING, interrupted, mixed_corpus, notes_of, outcome
from tests.scanning.test_scan import QUESTIONS, QUIZ, ROWS, scan
from tests.support import jsonl, write
from unseen.corpus.storage.shard import Shard
from unseen.scanning.index import against as reader
from unseen.scanning.running import run, stream
from unseen.scanning.running.demo import EXAMPLE

pytestmark = [pytest.mark.usefixtures("small_units"), pytest.mark.slow]


def three_benchmarks(folder):
    """They share items, so that their matches interleave within a row."""
    lines = QUIZ.read_bytes().splitlines(keepends=True)
    extra = jsonl([{"id": "short", "question": "Why?"}])
    parts = {"a": [*lines[:6], extra], "b": lines[3:8], "c": lines[::-2]}
    return [write(folder / f"{name}.jsonl", b"".join(some)) for name, some in parts.items()]


@pytest.fixture
def benchmarks(tmp_path):
    return three_benchmarks(tmp_path)


@pytest.fixture
def sought(monkeypatch):
    """Each file that is read, with the benchmarks that are looked for in it."""
    found, steps = set(), stream.Stream.steps

    def spy(self, shards, *rest):
        names = "".join(each.name for each in self.detector.index.benchmarks)
        found.update((each.reader.shard.path.name, names) for each in shards)
        return steps(self, shards, *rest)

    monkeypatch.setattr(stream.Stream, "steps", spy)
    return found


@pytest.mark.parametrize("options", [EVERYTHING, {"sample": 0.5, "source_field": "id"}])
def test_one_more_is_looked_for_alone_and_one_fewer_reads_nothing(
    tmp_path, benchmarks, sought, options
):
    (a, b, c), corpus, out = benchmarks, mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    options = options | {"decoys": write(tmp_path / "d.jsonl", jsonl([{"question": QUESTIONS[9]}]))}
    scan(corpus, out, [a, c], **options)
    for against, wanted in (([a, b, c], {"b"}), ([c, b], set()), ([b, c, a], set())):
        sought.clear()
        scan(corpus, out, against, **options)
        assert {names for _, names in sought} == wanted
        scan(corpus, tmp_path / "fresh", against, restart=True, **options)
        assert outcome(out) == outcome(tmp_path / "fresh")


def test_the_others_are_not_indexed_and_no_shard_is_opened(tmp_path, benchmarks, monkeypatch):
    shard, indexed, build = write(tmp_path / "in/x.jsonl", jsonl(ROWS)), [], run.build_index
    scan(shard, tmp_path / "out", benchmarks[:2])
    monkeypatch.setattr(run, "build_index", lambda some, d: indexed.extend(some) or build(some, d))
    assert "looking only for c in 1 shard" in notes_of(shard, tmp_path / "out", against=benchmarks)
    assert [each.name for each in indexed] == ["c"]
    opened, original = [], Shard.open
    monkeypatch.setattr(Shard, "open", lambda self, *_: opened.append(self.path) or original(self))
    scan(shard, tmp_path / "out", benchmarks[1:])
    assert opened and shard not in opened


def test_a_new_shard_a_changed_one_and_an_edited_benchmark_at_once(tmp_path, benchmarks, sought):
    (a, b, _), corpus, out = benchmarks, tmp_path / "corpus", tmp_path / "out"
    for name in "xy":
        write(corpus / name, jsonl(ROWS))
    scan(corpus, out, [a])
    scan(corpus, out, [a, b])
    for name in "yz":
        write(corpus / name, jsonl(ROWS[::-1]))
    write(a, a.read_bytes().replace(b"beehives", b"anthills"))
    sought.clear()
    scan(corpus, out, benchmarks)
    assert sought == {("x", "ac"), ("y", "abc"), ("z", "abc")}
    scan(corpus, tmp_path / "fresh", benchmarks)
    assert outcome(out) == outcome(tmp_path / "fresh")


@pytest.mark.parametrize("last", [slice(3), slice(1), slice(1, 3)])
def test_an_addition_that_is_stopped_loses_nothing(tmp_path, benchmarks, sought, last):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    scan(corpus, out, benchmarks[:1])
    interrupted(corpus, out, 160, against=benchmarks[:2], workers=1)
    sought.clear()
    scan(corpus, out, benchmarks[last])
    assert not any("a" in names for _, names in sought) and ("a.csv", "bc") not in sought
    scan(corpus, tmp_path / "fresh", benchmarks[last])
    assert outcome(out) == outcome(tmp_path / "fresh")


def test_the_parts_of_a_job_array_add_and_drop_a_benchmark(tmp_path, benchmarks, sought):
    corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
    for against, wanted in ((benchmarks[1:], {"bc"}), (benchmarks, {"a"}), (benchmarks[:2], set())):
        sought.clear()
        parts = [unseen.scan_part(corpus, against, out, f"{n}/2", depth="lexical") for n in (0, 1)]
        assert {names for _, names in sought} == wanted
        merged = unseen.merge(out).summary
        assert sum(each.matches for each in parts) == merged.matches
        assert sum(each.documents for each in parts) == merged.documents
        scan(corpus, tmp_path / "fresh", against, restart=True)
        assert outcome(out) == outcome(tmp_path / "fresh")


def test_rewordings_too_are_as_in_a_fresh_scan(tmp_path, benchmarks):
    corpus = EXAMPLE / "corpus.jsonl"
    for against in (benchmarks[:1], benchmarks, benchmarks[1:]):
        added = unseen.scan(corpus, against, tmp_path / "out", workers=1)
        unseen.scan(corpus, against, tmp_path / "fresh", workers=1, restart=True)
        assert outcome(tmp_path / "out") == outcome(tmp_path / "fresh")
        assert any(match.certainty == "likely" for match in added.matches)


def test_a_large_benchmark_is_read_once_until_it_changes(tmp_path, own_cache, monkeypatch):
    rows = [{"question": f"{q} ({n})", "level": n / 7} for n in range(60) for q in QUESTIONS]
    large, reads, read = write(tmp_path / "large.jsonl", jsonl(rows)), [], reader.read_benchmark
    monkeypatch.setattr(reader, "read_benchmark", lambda *given: reads.append(1) or read(*given))

    def benchmarks():
        return reader.read_against(reader.benchmark_files([large], None), None)

    assert benchmarks() == benchmarks() and len(reads) == 1
    write(large, jsonl(rows[::-1]))
    assert benchmarks()[0].items[0].question == rows[-1]["question"]
