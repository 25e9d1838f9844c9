import json
import multiprocessing
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

import unseen
from tests.support import jsonl, write

DEMO = Path(unseen.__file__).parent / "data" / "demo"
LOGS = Path(__file__).parents[1] / "logs"
TRIVIA = LOGS / "trivia.jsonl"
QUESTIONS = [json.loads(line)["question"] for line in TRIVIA.read_text().splitlines()]
CLEAN = "Sourdough needs little more than flour, water and patience."


@pytest.fixture(scope="module")
def scanner():
    return unseen.Scanner(TRIVIA, depth="lexical")


def ids(found):
    return [[match.item_id for match in matches] for matches in found]


def test_each_text_gets_its_own_matches(scanner, small_chunks):
    chat = {"messages": [{"role": "user", "content": QUESTIONS[2]}]}
    texts = [CLEAN, None, f"{QUESTIONS[0]} {QUESTIONS[1]}", "", chat, "a/b.jsonl"] * 10
    assert ids(scanner.match(iter(texts))) == [[], [], ["t0", "t1"], [], ["t2"], []] * 10
    assert ids(scanner.match(pd.DataFrame({"text": [None, QUESTIONS[3]]}))) == [[], ["t3"]]
    assert scanner.match([]) == []


@pytest.mark.parametrize(
    "batch",
    [
        CLEAN,
        {"text": CLEAN},
        {"a": [CLEAN], "b": []},
        [{"n": 1, "word": "a"}],
        {"n": [1]},
        {"messages": [{"role": "user", "content": CLEAN}]},
    ],
)
def test_a_batch_that_would_pass_unread_is_refused(scanner, batch):
    with pytest.raises(unseen.UnseenError, match=r"batch"):
        scanner.match(batch)


def test_a_scanner_finds_what_a_scan_does():
    rows = list(map(json.loads, (DEMO / "corpus.jsonl").read_text().splitlines()))
    found = unseen.Scanner(DEMO / "quiz.jsonl").match(rows)
    scanned = unseen.scan(rows, DEMO / "quiz.jsonl", decoys=False, workers=1).matches
    assert [match for matches in found for match in matches] == scanned
    assert {match.kind for match in scanned} > {"exact"}


@pytest.mark.slow
def test_a_worker_needs_no_files(tmp_path):
    scanner = unseen.Scanner(copy := shutil.copy(TRIVIA, tmp_path), depth="lexical")
    here = scanner.match(QUESTIONS[:2])
    Path(copy).unlink()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(scanner.match, [QUESTIONS[:2], [CLEAN]]) == [here, [[]]]
    assert len(pickle.dumps(scanner)) < 10_000


def test_the_datasets_recipe(scanner):
    from datasets import Dataset

    texts = [CLEAN, QUESTIONS[4], CLEAN, None]
    chats = [[{"role": "user", "content": text}] for text in (CLEAN, CLEAN, QUESTIONS[1], CLEAN)]
    dataset = Dataset.from_dict({"n": range(4), "text": texts, "messages": chats})
    assert list(dataset.filter(scanner.keep, batched=True, batch_size=3)["n"]) == [0, 3]
    assert list(dataset.filter(scanner.keep, input_columns="text", batched=True)["n"]) == [0, 2, 3]
    assert ids(scanner.match(dataset[:3])) == [[], ["t4"], ["t1"]]
    with pytest.raises(unseen.UnseenError, match="batched=True"):
        dataset.select_columns("messages").filter(scanner.keep)
    with pytest.raises(unseen.UnseenError, match="batched=True"):
        Dataset.from_dict({"turns": [texts[:2]]}).filter(scanner.keep)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_the_step_runs_in_a_datatrove_pipeline(scanner, tmp_path, workers):
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    from unseen.datatrove import UnseenFilter

    for n in (0, 1):
        write(tmp_path / "in" / f"{n}.jsonl", jsonl([{"text": CLEAN}, {"text": QUESTIONS[n]}]))
    kept, dropped = (JsonlWriter(str(tmp_path / name), compression=None) for name in "kd")
    step = UnseenFilter(scanner, counts=lambda m: m.item_id != "t0", exclusion_writer=dropped)
    pipeline = [JsonlReader(str(tmp_path / "in")), step, kept]
    logs = str(tmp_path / "logs")
    LocalPipelineExecutor(pipeline, 2, workers, logging_dir=logs, start_method="spawn").run()

    def rows(name):
        files = sorted((tmp_path / name).iterdir())
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    assert [row["text"] for row in rows("k")] == [CLEAN, QUESTIONS[0], CLEAN]
    assert [row["metadata"]["unseen_matches"] for row in rows("d")] == [["trivia/t1"]]


def scan(corpus, **options):
    return unseen.scan(corpus, TRIVIA, depth="lexical", decoys=False, workers=1, **options)


def test_prompts_stores_and_tool_calls_scan_with_no_flags(tmp_path):
    q = QUESTIONS
    call = {"function": {"name": "search", "arguments": json.dumps({"q": q[5]})}}
    files = {
        "prompts/few_shot.j2": f"{{% if shots %}}\nQ: {q[0]}\n{{% endif %}}".encode(),
        "prompts/grader.json": jsonl([{"name": "grader", "template": f"{q[1]} {{answer}}"}]),
        "store/chunks.jsonl": jsonl([{"chunk": q[2], "embedding": [0.1, 0.2]}]),
        "store/vectors.jsonl": jsonl([{"id": "v", "values": [0.3], "metadata": {"text": q[3]}}]),
        "store/docs.json": jsonl([{"docstore/data": {"n1": {"__data__": {"text": q[4]}}}}]),
        "tools/chat.jsonl": jsonl([{"messages": [{"role": "assistant", "tool_calls": [call]}]}]),
        "tools/trace.jsonl": jsonl([{"tool": "ask", "args": {"q": q[6]}, "result": [{"a": q[7]}]}]),
    }
    for name, data in files.items():
        write(tmp_path / name, data)
    summary = scan(tmp_path).summary
    assert (summary.benchmarks[0].seen.items, summary.skipped_count) == (8, 0)


@pytest.mark.parametrize(
    ("pattern", "items"), [("lm_eval", 8), ("inspect/*.eval", 6), ("inspect/*.json", 6)]
)
def test_evaluation_logs_scan_with_no_flags(pattern, items):
    summary = scan(LOGS / pattern).summary
    assert (summary.benchmarks[0].seen.items, summary.skipped_count) == (items, 0)


def test_a_truncated_log_is_skipped_and_a_whole_one_is_not_rewritten(tmp_path):
    data = next(LOGS.glob("inspect/*.eval")).read_bytes()
    write(tmp_path / "in" / "whole.eval", data)
    write(tmp_path / "in" / "cut.eval", data[:5000])
    result = scan(tmp_path / "in")
    assert [Path(each.file).name for each in result.summary.skipped] == ["cut.eval"]
    with pytest.raises(unseen.UnseenError, match="logs are not rewritten"):
        unseen.clean(result, tmp_path / "out")
