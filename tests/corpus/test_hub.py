import json
from contextlib import ExitStack
from pathlib import Path

import pytest
from huggingface_hub import DatasetCardData, constants

import unseen
from tests.hub import hub
from tests.support import jsonl, parquet, write
from unseen.corpus.storage import hub as hub_files
from unseen.corpus.storage.listing import list_shards
from unseen.items.catalogue import ALIASES, CATALOGUE, known_name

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


@pytest.fixture
def serve(monkeypatch):
    """Serves one repository in place of the others, and returns the server's log."""

    def serve(repo, files, configs=None, branch="main", gated=()):
        card = f"---\n{DatasetCardData(configs=configs).to_yaml()}\n---\n" if configs else "Data."
        log, files = [], files | {"README.md": card.encode()}
        monkeypatch.setenv(
            "HF_ENDPOINT", servers.enter_context(hub({(repo, branch): files}, gated, log))
        )
        return log

    with ExitStack() as servers:
        yield serve


def config(name, **splits):
    files = [{"split": split, "path": path} for split, path in splits.items()]
    return {"config_name": name, "data_files": files}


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
    list_shards(["hf://datasets/openai/gsm8k"])  # listed, and not all downloaded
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


FILES = dict.fromkeys(
    ["eval.yaml", "root.jsonl", "data/a/0.jsonl", "data/b/0.jsonl", "sample/10BT/0.jsonl"],
    jsonl(ROWS),
)
DATA = ["data/a/0.jsonl", "data/b/0.jsonl"]


@pytest.mark.parametrize(
    ("configs", "found"),
    [
        ([config("default", train="data/*/*"), config("sample-10BT", train="sample/10BT/*")], DATA),
        ([config("default", train="data/**"), config("a", train="data/a/*")], DATA),
        (
            [config("default", train=["data/a/*"]), config("more", test="./root.jsonl")],
            [DATA[0], "root.jsonl"],
        ),
        (
            [config("a", train="data/*/*"), config("code_samples", train="sample/*/*")],
            [*DATA, "sample/10BT/0.jsonl"],
        ),
        ([config("sample", train="sample/**.jsonl")], ["sample/10BT/0.jsonl"]),
        ([{"config_name": "default", "data_files": "*"}], ["root.jsonl"]),
        ([{"config_name": "default", "data_files": DATA}], DATA),
        ([{"config_name": "default", "data_dir": "data"}], DATA),
        ([{"config_name": "default", "data_dir": "data", "data_files": "b/*"}], DATA[1:]),
        (None, [*DATA, "root.jsonl", "sample/10BT/0.jsonl"]),
    ],
)
def test_a_data_set_is_the_files_that_its_readme_names(serve, configs, found):
    serve("lab/set", FILES, configs)
    assert names("hf://datasets/lab/set") == found


def test_a_path_wins_over_the_readme(serve):
    serve("lab/set", FILES, [config("default", train="data/*/*")])
    assert names("hf://datasets/lab/set/sample") == ["sample/10BT/0.jsonl"]
    assert names("hf://datasets/lab/set/**") == sorted(FILES)


@pytest.mark.parametrize(
    ("configs", "cause"),
    [
        (["default"], "cannot follow the `configs` in the README of lab/set"),
        ([{"data_files": [{"split": "test"}]}], "cannot follow the `configs`"),
        ([config("default", train="gone/*")], "no file matches the `configs`"),
    ],
)
def test_a_readme_that_leads_nowhere_is_explained(serve, configs, cause):
    serve("lab/set", FILES, configs)
    with pytest.raises(unseen.UnseenError, match=cause):
        names("hf://datasets/lab/set")
    assert names("hf://datasets/lab/set/data") == DATA


@pytest.mark.parametrize(
    ("name", "file", "configs"),
    [
        ("aime26", "aime2026.jsonl", [config("default", test="aime2026.jsonl", train="x.jsonl")]),
        ("aime25", "test.jsonl", None),
        ("hle", "data/test-00000-of-00001.jsonl", None),
        (
            "gpqa_diamond",
            "diamond.jsonl",
            [
                {"config_name": "gpqa_main", "data_files": "x.jsonl"},
                {"config_name": "gpqa_diamond", "data_files": "diamond.jsonl"},
            ],
        ),
    ],
)
def test_a_name_without_a_parquet_copy_finds_its_split(serve, name, file, configs):
    others = dict.fromkeys(["eval.yaml", "x.jsonl", "sample/test.jsonl"], jsonl(ROWS[:1]))
    serve(CATALOGUE[name].repo, {file: jsonl(ROWS)} | others, configs)
    assert [(b.name, b.items) for b in unseen.index(name, "i").benchmarks] == [(name, 10)]


def test_a_missing_split_is_named(serve):
    serve("cais/hle", {"data/train-0.jsonl": jsonl(ROWS)})
    with pytest.raises(unseen.UnseenError, match=r"no file matches .*cais/hle.*split test"):
        unseen.index("hle", "i")


@pytest.mark.parametrize(
    "given", ["gsm8k", "math", "hf://datasets/openai/gsm8k@~parquet/main/test"]
)
def test_one_split_does_not_list_the_others(serve, given):
    files = {"main/test/0000.parquet": parquet(ROWS), "main/train/0000.parquet": b""}
    repo = CATALOGUE.get(given, CATALOGUE["gsm8k"]).repo
    log = serve(repo, files, branch="refs/convert/parquet")
    assert unseen.index(given, "i").benchmarks[0].items == 10
    assert "main/test/0000.parquet" in log
    assert "main/train/0000.parquet" not in log


def test_many_folders_are_listed_at_once(serve, monkeypatch):
    monkeypatch.setattr(hub_files, "_MOST_FOLDERS", 3)
    log = serve("lab/set", {f"data/{n}/0.jsonl": b"" for n in range(9)})
    assert len(names("hf://datasets/lab/set/data/*/*.jsonl")) == 9
    assert sum("/tree/" in each for each in log) == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ("index", "hle", "--out", "i"),
        ("scan", "hf://datasets/cais/hle", "--against", QUIZ, "--depth", "lexical", "--out", "o"),
    ],
)
def test_a_gated_data_set_is_asked_for_once_and_says_how_to_get_access(serve, run, arguments):
    log = serve("cais/hle", {"data/test-0.jsonl": jsonl(ROWS)}, gated=["cais/hle"])
    code, _, error = run(*arguments)
    assert code == 2
    assert "cais/hle is gated" in error
    assert "https://huggingface.co/datasets/cais/hle, then set HF_TOKEN" in error
    assert sum("/resolve/" in each for each in log) == 1


def test_a_refused_listing_is_not_retried(serve):
    log = serve("lab/set", FILES)
    with pytest.raises(unseen.UnseenError, match="lab/secret is private, gated or misspelt"):
        names("hf://datasets/lab/secret")
    assert len(log) == 1


@pytest.mark.parametrize(
    ("given", "name", "repo", "split"),
    [
        ("Humanity's Last Exam", "hle", "cais/hle", "test"),
        ("SWE-bench Verified", "swe_bench_verified", "princeton-nlp/SWE-bench_Verified", "test"),
        ("swe_bench", "swe_bench_verified", "princeton-nlp/SWE-bench_Verified", "test"),
        (
            "LiveCodeBench-Pro",
            "livecodebench_pro",
            "QAQAQAQAQ/LiveCodeBench-Pro",
            "quater_2025_4_6",
        ),
        ("aime2026", "aime26", "math-ai/aime26", "test"),
        ("SimpleQA", "simpleqa", "lighteval/SimpleQA", "test"),
        ("BigCodeBench", "bigcodebench", "bigcode/bigcodebench", "v0.1.4"),
        ("DROP", "drop", "EleutherAI/drop", "validation"),
        ("mgsm_direct", "mgsm", "juletxara/mgsm", "test"),
        ("BBEH", "bbeh", "BBEH/bbeh", "train"),
    ],
)
def test_names_and_aliases_lead_to_their_splits(serve, given, name, repo, split):
    serve(repo, {f"default/{split}/0000.parquet": parquet(ROWS)}, branch="refs/convert/parquet")
    assert [(b.name, b.items) for b in unseen.index(given, "i").benchmarks] == [(name, 10)]


def test_every_alias_is_of_a_known_name():
    assert set(ALIASES.values()) <= CATALOGUE.keys()


def test_a_problem_in_two_splits_of_livecodebench_pro_counts_once(serve):
    rows = [{"problem_id": f"{n}A", "problem_statement": r["question"]} for n, r in enumerate(ROWS)]
    files = {
        "default/biannual_2025_1_6/0000.parquet": parquet(rows[:6]),
        "default/quater_2025_4_6/0000.parquet": parquet(rows[3:6]),
        "default/quater_2025_7_9/0000.parquet": parquet(rows[6:]),
    }
    serve("QAQAQAQAQ/LiveCodeBench-Pro", files, branch="refs/convert/parquet")
    assert unseen.index("livecodebench_pro", "i").benchmarks[0].items == 10


def test_streaming_one_folder_does_not_list_the_others(serve):
    log = serve("lab/set", FILES)
    (shard,) = list_shards(["hf://datasets/lab/set/data/a"]).shards
    with shard.open() as file:
        assert file.read() == FILES[DATA[0]]
    assert DATA[1] not in log
