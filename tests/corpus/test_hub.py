import json
from pathlib import Path

import pytest
from huggingface_hub import constants

import unseen
from tests.hub import hub
from tests.support import jsonl, parquet, write
from unseen.corpus.shards import list_shards
from unseen.items.catalogue import CATALOGUE, known_name

QUIZ = Path(unseen.__file__).parent / "data" / "demo" / "quiz.jsonl"
ROWS = [
    {"question": row["question"], "answer": row["answer"]}
    for row in map(json.loads, QUIZ.read_text().splitlines())
]
REPOSITORIES = {
    ("lab/web", "main"): {
        "README.md": b"A corpus.",
        "data/a.jsonl": jsonl(
            [{"text": "Sourdough needs patience."}, {"text": ROWS[7]["question"]}]
        ),
        "data/more/b.parquet": parquet([{"text": "Plant tulips in late autumn."}]),
    },
    ("lab/web", "v1"): {"old.jsonl": jsonl([{"text": "An older page."}])},
    ("openai/gsm8k", "main"): {
        "main/test-00000-of-00001.parquet": parquet(ROWS),
        "main/train-00000-of-00001.parquet": parquet(ROWS[:1]),
    },
    ("EleutherAI/hendrycks_math", "refs/convert/parquet"): {
        "algebra/test/0000.parquet": parquet(ROWS[:6]),
        "algebra/train/0000.parquet": parquet(ROWS[:1]),
        "geometry/test/0000.parquet": parquet(ROWS[6:]),
    },
}


@pytest.fixture(autouse=True)
def served(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    with hub(REPOSITORIES) as address:
        monkeypatch.setenv("HF_ENDPOINT", address)
        yield


def names(address):
    return [shard.name.split("/", 5)[5] for shard in list_shards([address]).shards]


@pytest.mark.parametrize(
    ("tail", "found"),
    [
        ("", ["data/a.jsonl", "data/more/b.parquet"]),
        ("/data/more/", ["data/more/b.parquet"]),
        ("/data/*.jsonl", ["data/a.jsonl"]),
        ("/**/*.parquet", ["data/more/b.parquet"]),
        ("/README.md", ["README.md"]),
        ("@v1", ["old.jsonl"]),
    ],
)
def test_an_address_is_a_file_folder_or_glob(tail, found):
    assert names(f"hf://datasets/lab/web{tail}") == found


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("hf://datasets/lab/web/*.csv", "no file matches"),
        ("hf://datasets/lab/web@v2", "has no revision v2"),
        ("hf://datasets/lab/other", "cannot get hf://datasets/lab/other"),
        ("hf://lab/web", "names no data set"),
    ],
)
def test_a_wrong_address_is_explained(address, cause):
    with pytest.raises(unseen.UnseenError, match=cause):
        names(address)


def test_what_was_downloaded_is_read_offline(monkeypatch):
    indexed = unseen.index("gsm8k", "i")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert unseen.index("gsm8k", "i") == indexed
    with pytest.raises(unseen.UnseenError, match=r"cannot get .*train"):
        unseen.index("hf://datasets/openai/gsm8k", "i")


def test_a_hub_corpus_is_scanned_against_known_names_and_cleaned(run):
    command = "scan hf://datasets/lab/web --against GSM8K math --depth lexical --no-decoys --out o"
    assert run(*command.split())[0] == 0
    result = unseen.read_result("o")
    assert result.summary.settings.corpus == ["hf://datasets/lab/web"]
    assert [(b.name, b.items) for b in result.summary.benchmarks] == [("gsm8k", 10), ("math", 10)]
    assert {(m.benchmark, m.item_id, m.file) for m in result.matches} == {
        (name, "7", "hf://datasets/lab/web/data/a.jsonl") for name in ("gsm8k", "math")
    }
    assert unseen.clean("o", "cleaned").dropped == 1
    assert Path("cleaned/data/a.jsonl").read_text().count("\n") == 1
    assert not list(Path("hub").glob("*lab--web*")), "a corpus is streamed, not kept"


def test_a_local_folder_wins_over_a_known_name():
    write(Path("gsm8k/mine.jsonl"), jsonl(ROWS[:2]))
    assert [(b.name, b.items) for b in unseen.index("gsm8k", "i").benchmarks] == [("mine", 2)]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(unseen.UnseenError, match=r"known by name: .*gsm8k"):
        unseen.index("gsm9k", "i")
    assert [known_name(name.upper().replace("_", "-")) for name in CATALOGUE] == list(CATALOGUE)


def test_local_paths_beside_a_hub_corpus_start_where_the_scan_ran():
    write(Path("local/c.jsonl"), jsonl([{"text": ROWS[2]["question"]}]))
    write(Path("quiz.jsonl"), jsonl([row | {"note": {"own": True}} for row in ROWS]))
    corpus = [Path("hf://datasets/lab/web"), Path("local")]
    unseen.scan(corpus, "quiz.jsonl", "o", depth="lexical", decoys=False)
    assert unseen.clean("o", "cleaned", benchmark_out="rest.jsonl").dropped == 2
    assert json.loads(Path("rest.jsonl").read_text().splitlines()[0])["note"] == {"own": True}
