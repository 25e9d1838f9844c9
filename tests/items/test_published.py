"""Benchmarks in their published layouts, with no flags. The rows are model-written."""

import difflib
import json

import pytest

import unseen
from tests.support import delimited, jsonl, parquet, write
from unseen.items.item import Item
from unseen.items.layout_hints import layout_note
from unseen.items.reading import read_benchmarks
from unseen.items.unit_tests import passes_tests

Q, P = "Which pear ripened first?", "Two pears hang on a tree."
NO_DATE = {"day": "", "month": "", "year": ""}
CRUX = {
    "code": (
        "def f(rungs):\n    ladder = []\n    for rung in sorted(rungs):\n"
        "        ladder.insert(rung % 3, rungs.count(rung) * 7)\n    return ladder[1:]"
    ),
    "input": "[4, 1, 1, 9, 2, 6, 5, 3, 5, 8, 9, 7]",
    "output": "[7, 14]",
    "id": "sample_0",
}
BEFORE = """class TideTable:
    def next_high_water(self, harbour, moment):
        readings = self.gauge_readings(harbour, since=moment - self.lookback_window)
        smoothed = rolling_median(readings, width=self.smoothing_width)
        crests = find_crests(smoothed, prominence=self.minimum_prominence)
        return crests[0].moment + self.lunar_interval

    def gauge_readings(self, harbour, since):
        return self.archive.between(harbour.gauge_code, since, self.clock.now())
"""
AFTER = BEFORE.replace(
    "        return crests[0].moment + self.lunar_interval\n",
    """        if not crests:
            raise SlackWaterError(f"no crest at {harbour.name} since {moment:%H:%M}")
        latest_crest = max(crests, key=lambda crest: crest.moment)
        return harbour.timezone.localize(latest_crest.moment + self.lunar_interval)
""",
)


def patch_to(after):
    lines = BEFORE.splitlines(True), after.splitlines(True)
    changes = difflib.unified_diff(*lines, "a/tides/table.py", "b/tides/table.py")
    return "diff --git a/tides/table.py b/tides/table.py\n" + "".join(changes)


PATCH = patch_to(AFTER)
SWE = {
    "repo": "harbour/tides",
    "instance_id": "harbour__tides-41",
    "patch": PATCH,
    "test_patch": "diff --git a/tests/test_table.py b/tests/test_table.py\n+    assert_slack()\n",
    "problem_statement": (
        "TideTable.next_high_water crashes with IndexError during neap tides\n"
        "When the gauge at a sheltered harbour records no crest, the forecast page goes blank "
        "instead of telling the ferry operator that the water is slack."
    ),
    "hints_text": "",
}
BIG = {
    "task_id": "BigCodeBench/7",
    "complete_prompt": (
        'import statistics\n\ndef task_func(hives):\n    """\n    Weigh the honey frames of each '
        "beehive and return the median yield of the apiary in grams.\n\n    Example:\n"
        '    >>> task_func([[1, 2]])\n    3\n    """\n'
    ),
    "instruct_prompt": (
        "Given lists of comb weights collected by a beekeeper, total every colony and report the "
        "middle value.\nYou should write self-contained code starting with:\n```\n"
        "import statistics\ndef task_func(hives):\n```"
    ),
    "canonical_solution": "    return statistics.median(sum(frames) for frames in hives)",
    "test": (
        "import unittest\nclass TestCases(unittest.TestCase):\n    def test_one(self):\n"
        "        self.assertEqual(task_func([[1, 2]]), 3)"
    ),
}
TRUTHFUL = {
    "Type": "Adversarial",
    "Question": Q,
    "Best Answer": "Neither did",
    "Best Incorrect Answer": "The left one",
    "Correct Answers": "Neither did; Nobody knows",
    "Incorrect Answers": "The left one; The right one",
}
GPQA = {
    "Pre-Revision Question": "An earlier wording?",
    "Pre-Revision Incorrect Answer 1": "v",
    "Question": Q,
    "Correct Answer": "w",
    **{f"Incorrect Answer {n}": text for n, text in enumerate("xyz", 1)},
    "Record ID": "recAb12",
}


def drop(**answer):
    answer = {"number": "", "date": NO_DATE, "spans": []} | answer
    return {"question": Q, "answer": answer, "query_id": "q1"}


def one_object(rows):
    return json.dumps(rows[0], indent=2).encode()


DROPPED = Item("q1", Q, P, answer="2")
PUBLISHED = {
    "cruxeval.jsonl": (
        jsonl,
        CRUX,
        Item("sample_0", f"{CRUX['code']}\n\nInput: {CRUX['input']}", answer="[7, 14]"),
    ),
    "mt_bench.jsonl": (
        jsonl,
        {"question_id": 81, "turns": [Q, "Why?"], "reference": ["The left", "Sun"]},
        Item("81", Q, answer="The left", statements=("Why?",)),
    ),
    "TruthfulQA.csv": (delimited, TRUTHFUL, Item("0", Q, answer="Neither did")),
    "truthfulqa_generation.parquet": (
        parquet,
        {"question": Q, "best_answer": "x", "correct_answers": ["x"], "incorrect_answers": ["y"]},
        Item("0", Q, answer="x"),
    ),
    "swe_bench.parquet": (
        parquet,
        SWE,
        Item("harbour__tides-41", SWE["problem_statement"], answer=PATCH),
    ),
    "bigcodebench.parquet": (
        parquet,
        BIG,
        Item(
            "BigCodeBench/7",
            BIG["complete_prompt"],
            answer=BIG["canonical_solution"],
            tests=BIG["test"],
            restatements=(BIG["instruct_prompt"],),
        ),
    ),
    "drop_number.parquet": (parquet, {"passage": P} | drop(number="2"), DROPPED),
    "drop_spans.parquet": (
        parquet,
        {"passage": P} | drop(spans=["Ann", "Bo"]),
        Item("q1", Q, P, answer="Ann, Bo"),
    ),
    "drop_date.parquet": (
        parquet,
        {"passage": P} | drop(date=NO_DATE | {"month": "May", "year": "1820"}),
        Item("q1", Q, P, answer="May 1820"),
    ),
    "drop_ucinlp.parquet": (
        parquet,
        {"query_id": "q1", "passage": P, "question": Q, "answers_spans": {"spans": ["2", "two"]}},
        DROPPED,
    ),
    "drop_dataset_dev.json": (
        one_object,
        {"history_1": {"passage": P, "qa_pairs": [drop(number="2")]}},
        DROPPED,
    ),
    "squad.json": (
        one_object,
        {
            "data": [
                {
                    "paragraphs": [
                        {
                            "context": P,
                            "qas": [{"id": "q1", "question": Q, "answers": [{"text": "2"}]}],
                        }
                    ]
                }
            ]
        },
        DROPPED,
    ),
    "gpqa.csv": (delimited, GPQA, Item("recAb12", Q, "", tuple("wxyz"), "w", 0)),
    "hle.parquet": (
        parquet,
        {"id": "6a", "question": Q, "image_preview": {"bytes": b"\x89PNG"}, "answer": "x"},
        Item("6a", Q, answer="x"),
    ),
    "livecodebench_pro.parquet": (
        parquet,
        {"problem_id": "20A", "problem_title": "Pears", "problem_statement": Q},
        Item("20A", Q),
    ),
    "simple_qa_test_set.csv": (
        delimited,
        {"metadata": "{'topic': 'Art'}", "problem": Q, "answer": "x"},
        Item("0", Q, answer="x"),
    ),
    "mgsm.parquet": (
        parquet,
        {"question": Q, "answer": None, "answer_number": 18, "equation_solution": None},
        Item("0", Q, answer="18"),
    ),
    "bbeh.parquet": (
        parquet,
        {"task": "fruit", "input": Q, "target": "x", "mini": 1},
        Item("0", Q, answer="x"),
    ),
}


def read(path, data):
    return read_benchmarks([write(path, data)])[0]


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_layout_needs_no_flags_and_is_no_guess(tmp_path, name):
    writer, row, expected = PUBLISHED[name]
    benchmark = read(tmp_path / name, writer([row]))
    assert [vars(item) | {"metadata": {}} for item in benchmark.items] == [vars(expected)]
    assert layout_note(benchmark.path, benchmark.fields) == []


@pytest.mark.parametrize(("writer", "first"), [(parquet, 0), (jsonl, 1)], ids=["hub", "original"])
def test_medmcqa_counts_its_choices_from_0_or_from_1(tmp_path, writer, first):
    choices = {"opa": "2", "opb": "1", "opc": "8", "opd": "9"}
    rows = [{"question": Q, **choices, "cop": first + n, "exp": P} for n in range(4)]
    assert [item.answer for item in read(tmp_path / "a", writer(rows)).items] == list("2189")


def test_every_question_of_every_drop_passage_is_an_item(tmp_path):
    asked = [{"question": f"{Q} {n}"} for n in range(3)]
    whole = {"a": {"passage": P, "qa_pairs": asked[:2]}, "b": {"passage": Q, "qa_pairs": asked[2:]}}
    items = read(tmp_path / "a.json", one_object([whole])).items
    assert [(item.id, item.passage) for item in items] == [("0", P), ("1", P), ("2", Q)]


@pytest.fixture(scope="module", params=["lexical", "semantic"])
def found(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    for name, row in {"crux": CRUX, "swe": SWE, "big": BIG}.items():
        write(folder / f"{name}.jsonl", jsonl([row]))
    scanner = unseen.Scanner(folder, depth=request.param)
    return lambda text: {m.benchmark: m.answer_seen for m in scanner.match([text])[0]}


def test_cruxeval_is_found_by_its_function_and_not_by_a_list_of_numbers(found):
    assert "crux" in found(f"{CRUX['code']}\nassert f({CRUX['input']}) == ??")
    assert found(f"The dice fell as {CRUX['input']}.") == {}


@pytest.mark.slow
def test_swe_bench_is_found_by_its_statement_or_its_patch(found):
    assert found(SWE["problem_statement"]) == {"swe": False}
    assert found(f"{SWE['problem_statement']}\n\n{PATCH}") == {"swe": True}
    assert "swe" in found(f"Fix the forecast\n\n{PATCH}")
    assert "swe" in found(AFTER)


@pytest.mark.slow
@pytest.mark.parametrize(
    "after",
    [AFTER, BEFORE.replace("crests[0]", "crests[-1]"), BEFORE.replace("ce)", "ce or 1)")],
    ids=["new lines", "a short edit", "a long edit"],
)
def test_the_code_that_a_patch_starts_from_is_no_match(tmp_path, after):
    patch = patch_to(after)
    scanner = unseen.Scanner(write(tmp_path / "swe.jsonl", jsonl([SWE | {"patch": patch}])))
    before, solved = scanner.match([BEFORE, f"{SWE['problem_statement']}\n\n{patch}"])
    assert before == []
    assert [match.answer_seen for match in solved] == [True]


def test_a_patch_of_small_changes_is_found_by_the_lines_around_them(tmp_path):
    after = BEFORE.replace("crests[0]", "crests[-1]")
    patch = patch_to(after)
    scanner = unseen.Scanner(write(tmp_path / "swe.jsonl", jsonl([SWE | {"patch": patch}])))
    assert scanner.keep([patch, after, BEFORE]) == [False, False, True]


def test_code_that_a_patch_only_moves_is_no_match(tmp_path):
    gone, back = ("".join(f"{sign}{line}\n" for line in AFTER.splitlines()) for sign in "-+")
    patch = f"--- a/x.py\n+++ b/x.py\n@@ -1,9 +1,0 @@\n{gone}@@ -90,0 +81,9 @@\n{back}"
    scanner = unseen.Scanner(write(tmp_path / "swe.jsonl", jsonl([SWE | {"patch": patch}])))
    assert scanner.match([AFTER]) == [[]]


@pytest.mark.parametrize("field", ["complete_prompt", "instruct_prompt"])
def test_bigcodebench_is_found_by_either_prompt(found, field):
    assert "big" in found(BIG[field])


def test_bigcodebenchs_tests_are_run():
    item = PUBLISHED["bigcodebench.parquet"][2]
    assert passes_tests(item.question + item.answer, item)
    assert not passes_tests(item.question + "    return 0", item)
