"""A benchmark's author: other benchmarks as the corpus, and a benchmark against itself."""

import json
from pathlib import Path

import pytest

import unseen
from tests.hub import hub
from tests.scanning.test_scan import QUESTIONS, scan
from tests.support import FORMATS, jsonl, parquet, write

ASKED = [0, 1, 2, 0, 3, 1, 0, 4]
MINE = [{"task_id": f"m{n}", "question": QUESTIONS[q]} for n, q in enumerate(ASKED)]
CLUSTERS = [["m0", "m3", "m6"], ["m1", "m5"]]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("mine.jsonl"), jsonl(MINE))


def new_ids(folder, **options):
    unseen.clean(folder, benchmark_out="new.jsonl", **options)
    return [json.loads(line)["task_id"] for line in Path("new.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet", "a.json"])
def test_a_benchmark_against_itself_gives_its_clusters_and_one_of_each(name):
    blank = dict.fromkeys(MINE[0])
    write(Path("set", name), FORMATS[name]([*MINE[:2], blank, *MINE[2:]]))
    result = scan("set/", "scan", Path("set", name).absolute())
    assert result.summary.benchmarks[0].clusters == CLUSTERS
    assert len(result.matches) == 8 and all(m.item_id != m.doc_id for m in result.matches)
    assert "(m0, m3, m6), (m1, m5)" in Path("scan/report.md").read_text()
    with pytest.raises(unseen.UnseenError, match="a cleaned corpus would hold its items"):
        unseen.clean("scan", "cleaned")
    unseen.clean("scan", benchmark_out="new")
    assert [len(file.read_bytes().splitlines()) for file in Path("new").iterdir()] == [5]


def test_names_are_a_corpus_and_only_new_questions_are_kept(run, monkeypatch):
    from huggingface_hub import constants

    branch = "refs/convert/parquet"
    known = {
        ("openai/gsm8k", branch): {"main/test/0.parquet": parquet([{"question": QUESTIONS[1]}])},
        ("cais/mmlu", branch): {"all/test/0.parquet": parquet([{"question": QUESTIONS[2]}])},
    }
    with hub(known) as address:
        monkeypatch.setenv("HF_ENDPOINT", address)
        for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
            monkeypatch.setattr(constants, name, str(Path(name).absolute()))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        corpus, rest = ("gsm8k", "MMLU", "mine.jsonl"), ("--depth", "lexical", "--out", "scan")
        code, out, err = run("scan", *corpus, "--against", "mine.jsonl", *rest, "--fail-above", 1)
        assert scan(["gsm8k", "mmlu"], against="mine.jsonl").summary.matches == 3
        assert scan("gsm8k", against="gsm8k").matches == []
    assert "2 clusters of duplicates, with 5 items" in out
    assert code == 3 and "own rows in mine.jsonl, which is in the corpus too" in err
    rows = unseen.read_result("scan").summary.sources
    assert [(row.name, row.items["mine"]) for row in rows] == [
        *(("mine.jsonl", 5), ("openai/gsm8k", 2), ("cais/mmlu", 1))
    ]
    assert new_ids("scan") == ["m0", "m4", "m7"]


def test_a_test_file_among_training_data_is_a_leak_like_any_other():
    write(Path("data/train.jsonl"), jsonl([{"text": "Plant tulips in late autumn."}]))
    test = write(Path("data/test.jsonl"), jsonl(MINE))
    for corpus, against in (("data/", test), ("mine.jsonl", test)):
        assert scan(corpus, against=against).summary.benchmarks[0].seen.share == 1


def test_a_job_array_finds_the_same_clusters():
    write(Path("other.jsonl"), jsonl([{"text": QUESTIONS[4]}]))
    for part in ("0/2", "1/2"):
        unseen.scan_part(["other.jsonl", "mine.jsonl"], "mine.jsonl", "out", part, depth="lexical")
    assert unseen.merge("out").summary.benchmarks[0].clusters == CLUSTERS
    assert new_ids("out") == ["m0", "m1", "m2", "m4"]


def test_a_file_whose_rows_are_not_its_items_is_refused():
    write(Path("mine.txt"), "\n".join(QUESTIONS).encode())
    with pytest.raises(unseen.UnseenError, match="its rows are not its items"):
        scan("mine.txt", against="mine.txt")
