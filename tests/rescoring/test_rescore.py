"""The logs under tests/logs come from real runs, by make.py. Those made here are model-written."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import unseen
from tests.support import FORMATS, jsonl, parquet, write
from unseen.corpus.storage.streams import zipfile
from unseen.eval_logs.joining import Joiner
from unseen.eval_logs.samples import Sample
from unseen.items.item import Benchmark, Item

LOGS = Path(__file__).parents[1] / "logs"
ITEMS = list(map(json.loads, (LOGS / "trivia.jsonl").read_text().splitlines()))
TOTALS = json.loads(next(LOGS.glob("lm_eval/*/results_*")).read_text())["results"]
SEEN = (0, 1, 4)


def scan_of(against, texts):
    return unseen.scan([{"text": t} for t in texts], against, depth="lexical", decoys=False)


@pytest.fixture(scope="module")
def scan():
    return scan_of(LOGS / "trivia.jsonl", [ITEMS[n]["question"] for n in SEEN])


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """Two benchmarks whose ids are their rows."""
    folder = tmp_path_factory.mktemp("numbered")
    for name, items in (("a", ITEMS[:4]), ("b", ITEMS[4:])):
        write(folder / f"{name}.jsonl", jsonl([{"question": item["question"]} for item in items]))
    return scan_of(folder, [ITEMS[n]["question"] for n in SEEN])


def test_subjects_whose_doc_ids_restart_add_up(scan):
    files = [next(LOGS.glob(f"lm_eval/*/samples_trivia_{s}*")) for s in ("nature", "craft")]
    right = [json.loads(line)["acc_norm"] for f in files for line in f.read_text().splitlines()]
    result = unseen.rescore(scan, files[::-1], score_field="acc_norm")
    (score,) = result.results
    assert (score.model, score.all.n, score.seen.n, score.unseen.n) == ("dummy", 8, 3, 5)
    assert score.seen.score == pytest.approx(sum(right[n] for n in SEEN) / 3)
    totals = [TOTALS[f"trivia_{s}"]["acc_norm,none"] for s in ("nature", "craft")]
    assert score.all.score == sum(totals) / 2
    assert score.by_kind == {"exact": score.seen}
    assert any("too small" in warning for warning in result.warnings)


def test_a_folder_gives_each_task_its_first_metric(scan):
    result = unseen.rescore(scan, LOGS / "lm_eval")
    found = [(score.metric, score.all.n) for score in result.results]
    assert found == [("acc", 8), ("exact_match,strict-match", 4)]
    assert (result.unjoined, result.orders) == (0, [])


@pytest.mark.parametrize("name", ["strict-match", "flexible-extract"])
def test_filters_are_kept_apart(scan, name):
    (score,) = unseen.rescore(scan, LOGS / "lm_eval", score_field=name).results
    assert (score.all.n, score.all.score) == (4, TOTALS["trivia_open"][f"exact_match,{name}"])


@pytest.mark.parametrize("extension", ["eval", "json"])
def test_inspect_epochs_are_averaged_to_its_own_total(scan, extension):
    with zipfile.ZipFile(next(LOGS.glob("inspect/*.eval"))) as archive:
        header = json.loads(archive.read("header.json"))
    total = header["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    result = unseen.rescore(scan, LOGS / "inspect" / f"*.{extension}")
    (score,) = result.results
    assert (score.model, score.metric, score.all.n, score.missing) == (
        "mockllm/model",
        "match",
        6,
        2,
    )
    assert (score.all.score, score.seen.score) == (pytest.approx(total), 0.5)
    assert result.logs[0].other_metrics == ["includes"]


def test_two_runs_of_one_model_are_not_mixed(scan):
    first, second = unseen.rescore(scan, LOGS / "inspect").results
    assert (first.model != second.model, first.all) == (True, second.all)


def test_lighteval_details(scan, tmp_path):
    rows = [
        {
            "doc": {"query": f"Question: {item['question']}\nAnswer:", "id": "0", "choices": ["A"]},
            "metric": {"em": int(n in SEEN)},
            "model_response": {"text": ["A"]},
        }
        for n, item in enumerate(ITEMS)
    ]
    date = "2026-01-02T03-04-05.678"
    write(tmp_path / f"details/lab/small/{date}/details_trivia|0_{date}.parquet", parquet(rows))
    (score,) = unseen.rescore(scan, tmp_path).results
    assert (score.model, score.seen.score, score.unseen.score) == ("lab/small", 1, 0)


@pytest.mark.parametrize("name", FORMATS)
def test_a_change_of_order_is_found_in_any_table(scan, tmp_path, name):
    rows = [{"id": f"t{n}", "parrot": n in SEEN, "solver": n in (2, 3)} for n in range(9)]
    result = unseen.rescore(scan, write(tmp_path / name, FORMATS[name](rows)))
    (order,) = result.orders
    assert (order.all, order.unseen) == (["parrot", "solver"], ["solver", "parrot"])
    assert (order.changed, [log.unjoined for log in result.logs]) == (True, [1, 1])


def test_a_long_table_with_repeats_blanks_and_spreadsheet_numbers(scan, tmp_path):
    text = "Run 3\n\nModel;ID;Score\nx;t0;0,5\nx;t0;100%\nx;t2;N/A\ny;t0;FALSE\n"
    result = unseen.rescore(scan, write(tmp_path / "a.csv", text.encode()))
    assert [(s.model, s.all.n, s.all.score) for s in result.results] == [
        ("x", 1, 0.75),
        ("y", 1, 0),
    ]
    assert result.logs[0].unscored == 1


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,score\nt0,1\nt1,85\n", {}, "line 3: score is '85'"),
        ("id,score\nt0,1\n", {"score_field": "em"}, "no score field 'em'"),
        ("key,score\nt0,1\n", {}, "no id or question"),
        ("id,score\nz,1\n", {}, "no sample in the logs joins"),
        ('{"id": "t0", "score": 1}\n{"id": \n', {}, "line 2: invalid JSON"),
        ("", {}, "it is empty"),
    ],
)
def test_a_bad_table_is_explained(scan, tmp_path, text, options, cause):
    with pytest.raises(unseen.UnseenError, match=cause):
        unseen.rescore(scan, write(tmp_path / "a.csv", text.encode()), **options)


def test_bare_numbers_join_only_where_they_cannot_mislead(numbered, tmp_path):
    def rescore(ids, **options):
        table = write(tmp_path / "t.jsonl", jsonl([{"id": n, "score": n == 0} for n in ids]))
        return unseen.rescore(numbered, table, **options)

    for ids, options, cause in [
        (range(4), {}, "fit several benchmarks"),
        (range(3), {}, "bare numbers for a part"),
        (range(1, 5), {"benchmark": "a"}, "count from 1"),
    ]:
        with pytest.raises(unseen.UnseenError, match=cause):
            rescore(ids, **options)
    assert rescore(range(3), benchmark="b").results[0].seen.score == 1


def test_a_doc_id_never_joins_against_the_text(numbered, tmp_path):
    log = shutil.copy(next(LOGS.glob("lm_eval/*/samples_trivia_craft*")), tmp_path)
    assert [score.benchmark for score in unseen.rescore(numbered, log).results] == ["b"]
    with pytest.raises(unseen.UnseenError, match="no sample in the logs joins"):
        unseen.rescore(numbered, log, benchmark="a")


def joins(items, *texts):
    samples = [Sample("", str(n), None, each, {}) for n, each in enumerate(texts)]
    return Joiner(Benchmark("b", tuple(items))).join(samples, False).items


def test_choices_tell_equal_questions_apart():
    items = [Item(c[0], "Which is a bird?", choices=c) for c in [("wren", "eel"), ("owl", "ant")]]
    texts = ("Which is a bird?", "ant", "owl"), ("Which is a bird?\nA. wren\nB. eel",)
    assert joins(items, *texts, ("Which is a bird?",)) == {0: (1,), 1: (0,)}


def test_a_choice_is_not_taken_for_another_items_question():
    items = [
        Item("a", "Owls", choices=("hunt", "graze")),
        Item("b", "Who?", choices=("Owls", "Eels")),
    ]
    assert joins(items, ("Q: Who?", "Owls", "Eels"), ("Q: Which?", "Owls", "Ants")) == {0: (1,)}


def test_a_worked_example_is_not_taken_for_the_question():
    items = [Item(item["id"], item["question"]) for item in ITEMS[:2]]
    example = f"Q: {items[0].question}\nA: nine\nQ: "
    prompts = [(example + item["question"],) for item in ITEMS[1:4]]
    assert joins(items, *prompts) == {0: (1,)}


def test_the_command_prints_json_and_keeps_names_as_text(scan, tmp_path, run):
    rows = [{"id": f"t{n}", "[red]\x1b[2J": n % 2} for n in range(8)]
    table = write(tmp_path / "t.jsonl", jsonl(rows))
    code, out, _ = run("rescore", scan.folder, table)
    assert (code, "[red]\\x1b[2J on trivia" in out, "0 did not join" in out) == (0, True, True)
    (entry,) = json.loads(run("rescore", scan.folder, table, "--json", "--kinds=near")[1])[
        "results"
    ]
    assert entry["seen"] == {"n": 0, "score": None, "low": None, "high": None}
    wilson = {"n": 8, "score": 0.5, "low": 0.2152, "high": 0.7848}
    assert entry["all"] == entry["unseen"] == pytest.approx(wilson, abs=1e-4)


@pytest.mark.slow
def test_four_models_on_gsm8k(shared_data):
    def rows(name):
        return list(
            map(json.loads, gzip.decompress((shared_data / name).read_bytes()).splitlines())
        )

    items, results = rows("benchmarks/gsm8k.jsonl.gz"), rows("results/gsm8k_gpt3.jsonl.gz")
    scan = scan_of(shared_data / "benchmarks/gsm8k.jsonl.gz", [i["question"] for i in items[::9]])
    seen = {match.item_id for match in scan.matches}
    result = unseen.rescore(scan, shared_data / "results")
    assert (len(result.results), result.unjoined, len(seen) >= 147) == (4, 0, True)
    for score in result.results:
        right = [row[score.model] for row in results if row["id"] in seen]
        assert (score.all.n, score.seen.n) == (1319, len(right))
        assert score.seen.score == pytest.approx(sum(right) / len(right))


def rows_of(joined, unjoined=0, blank=0, **more):
    rows = [{"id": f"t{n}", "score": 1} for n in range(joined)]
    rows += [{"id": f"z{n}", "score": 0} for n in range(unjoined)]
    rows += [{"id": f"t{joined + n}", "score": None} for n in range(blank)]
    return [row | more for row in rows]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (rows_of(2, unjoined=18), "only 2 of 20 samples\n  18 did not join"),
        (rows_of(5, blank=15), "only 5 of 20 samples\n  0 did not join, and 15 have no score"),
        (rows_of(2) + [{"id": "unknown", "score": 0}] * 18, "only 2 of 20"),
        (rows_of(4, unjoined=3, blank=3), "only 4 of 10"),
        (rows_of(8, model="a") + rows_of(2, blank=6, model="b"), "b on trivia would come from"),
        (rows_of(2, task="birds") + rows_of(0, unjoined=18, task="fish"), "only 2 of 20"),
    ],
)
def test_no_figure_comes_from_a_minority_of_the_log(scan, tmp_path, run, rows, cause):
    code, out, error = run("rescore", scan.folder, write(tmp_path / "t.jsonl", jsonl(rows)))
    assert (code, out) == (2, "") and cause in error and "t.jsonl" in error


@pytest.mark.parametrize(
    ("rows", "scored"),
    [
        (rows_of(2), 2),
        (rows_of(4, unjoined=2, blank=2), 4),
        (rows_of(8, unjoined=40), 8),  # the scan was of a subset
        (rows_of(3, benchmark="trivia") + rows_of(0, unjoined=18, benchmark="other"), 3),
    ],
)
def test_a_short_log_or_one_with_other_benchmarks_is_scored(scan, tmp_path, rows, scored):
    write(tmp_path / "t.jsonl", jsonl(rows))
    write(tmp_path / "other.jsonl", jsonl(rows_of(0, unjoined=30, model="t")))
    assert [each.all.n for each in unseen.rescore(scan, tmp_path).results] == [scored]


def test_row_numbers_join_only_if_the_benchmarks_order_is_known(scan, tmp_path):
    log = write(tmp_path / "t.jsonl", jsonl({"id": n, "score": n in SEEN} for n in range(8)))
    rescored = unseen.rescore(scan, log)
    assert rescored.results[0].seen.score == 1 and "only in one order" in str(rescored.warnings)
    shuffled = write(tmp_path / "b.jsonl", jsonl(ITEMS[3:] + ITEMS[:3]))
    other = scan_of(shuffled, [ITEMS[3]["question"]])
    with pytest.raises(unseen.UnseenError, match="may have in another order"):
        unseen.rescore(other, log)
    assert unseen.rescore(other, log, id_field="id").results[0].seen.score == 1
