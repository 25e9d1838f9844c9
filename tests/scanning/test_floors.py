"""Floors for recall and ceilings for the controls, a few cases from what the shipped models do.

They use nothing that a published figure is measured on, so passing them tunes to no such figure.
"""

import numpy as np
import pytest

import unseen
from perf import data, maths
from tests.support import jsonl
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.inference.fitted import fitted_arrays
from unseen.items.reading import read_benchmarks
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching import verdict
from unseen.scanning.matching.matcher import Matcher

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def benchmarks(shared_data):
    names = ("arc_challenge", "math", "bbh", "codeforces", "cruxeval")
    paths = [data.path_of(f"wide/benchmarks/{name}") for name in names]
    paths += [data.path_of(f"benchmarks/{name}") for name in ("gsm8k", "mbpp")]
    return {each.name: each for each in read_benchmarks(paths)}


@pytest.fixture(scope="module")
def matcher(benchmarks):
    return Matcher(build_index(list(benchmarks.values())), "semantic")


def matches(matcher, texts):
    return matcher.match(TextBatch.of_texts(texts)).matches


def test_a_copy_with_typos_is_near_and_code_that_is_no_function_solves_no_task(matcher, benchmarks):
    item = next(
        each for each in benchmarks["arc_challenge"].items if "temperature" in each.question
    )
    found = matches(matcher, [item.question.replace("temperature", "temperatrue")])
    assert [(each.item_id, each.kind, each.problem) for each in found] == [
        (item.id, "near", "same")
    ]
    assert not matches(
        matcher, ['allowed = re.compile(r"[^a-zA-Z0-9.]")\nfound = allowed.search(s)']
    )


def duplicates(name, *sources):
    rows = [row for row in data.rows(f"wide/duplicates/{name}") if row["source"] in sources]
    rows = [row for row in rows if data.side_of(row["item_id"]) == "fit"]
    return [(row["item_id"], row["text"].partition("\nA. ")[0]) for row in rows[:120]]


@pytest.mark.parametrize(
    ("name", "sources", "least", "most"),
    [
        ("arc_challenge", ("bdc/synonyms", "bdc/syntactic", "bdc/clean_eval"), 0.89, 1),
        ("arc_challenge", ("bdc/typo", "bdc/relevant_context"), 0.91, 1),
        ("gsm8k", ("bdc/synonyms", "bdc/clean_eval"), 0.89, 1),
        ("gsm8k", ("gsm-plus/adding", "gsm-plus/reversing"), 0, 0.24),
        ("mbpp", ("soft-text/paraphrase",), 0.39, 1),
        ("mbpp", ("soft-code",), 0.74, 1),
    ],
)
def test_the_share_that_is_called_the_same_problem(matcher, name, sources, least, most):
    cases = duplicates(name, *sources)
    found = matches(matcher, [text for _, text in cases])
    same = {m.row for m in found if m.item_id == cases[m.row][0] and m.problem == "same"}
    assert least <= len(same) / len(cases) <= most


def test_a_copy_of_a_generated_item_is_that_item_alone(matcher, benchmarks):
    items = benchmarks["bbh"].items[::20]
    questions = {item.id: item.question for item in benchmarks["bbh"].items}
    found = [m for m in matches(matcher, [i.question for i in items]) if m.benchmark == "bbh"]
    own = {m.row for m in found if m.item_id == items[m.row].id and m.kind == "exact"}
    assert len(own) >= 0.99 * len(items)
    assert sum(questions[m.item_id] != items[m.row].question for m in found) <= 4


def test_a_program_is_its_item_without_its_input(matcher, benchmarks):
    items = benchmarks["cruxeval"].items[::8]
    found = matches(matcher, [item.question.partition("\n\nInput: ")[0] for item in items])
    assert len({m.row for m in found if m.item_id == items[m.row].id}) >= 0.95 * len(items)


def test_a_solution_with_other_numbers_is_a_variant_and_shows_no_answer(matcher, benchmarks):
    item = next(item for item in benchmarks["math"].items if item.id == "math-445")
    (copied, changed) = matches(matcher, [item.answer, item.answer.replace("17", "47")])
    assert (copied.problem, copied.answer_seen) == ("same", True)
    assert (changed.problem, changed.answer_seen) == ("variant", False)


def test_other_contest_problems_mark_next_to_no_item(matcher):
    found = matches(matcher, [row["text"] for row in data.rows("pools/codenet_statements")])
    assert len({m.item_id for m in found if m.benchmark == "codeforces"}) <= 4


def test_a_training_split_marks_few_items_and_the_estimate_notices(shared_data, tmp_path):
    held = [row for row in data.rows("wide/benchmarks/math") if data.side_of(row["id"]) == "fit"]
    quiz = tmp_path / "math.jsonl"
    quiz.write_bytes(jsonl(held[:500]))
    (summary,) = unseen.scan(data.path_of("wide/corpus/math_train"), quiz).summary.benchmarks
    assert summary.seen.items <= 73 and summary.seen.same <= 8
    assert summary.false_matches.expected >= summary.false_matches.likely / 3 > 0


def test_a_benchmarks_result_does_not_depend_on_what_else_is_indexed(matcher, benchmarks):
    texts = [row["text"] for row in data.rows("wide/corpus/math_train")[::15]]
    texts += [text for _, text in duplicates("aime24", "mmath")[:10]]
    index = build_index([benchmarks["math"]])
    alone, together = (
        each.match(TextBatch.of_texts(texts)) for each in (Matcher(index, "semantic"), matcher)
    )
    assert len(alone.matches) > 10
    for ours, all_pairs in (
        (alone.matches, together.matches),
        (alone.borderline, together.borderline),
    ):
        assert ours == [pair for pair in all_pairs if pair.benchmark == "math"]
    assert index.unscannable == [each for each in matcher._index.unscannable if each[0] == "math"]


def test_weights_for_other_signals_fail_at_load(tmp_path, monkeypatch):
    stored = fitted_arrays("verdict.npz")
    stored["inputs"] = np.array(["shoe_size", *stored["inputs"][1:]])
    np.savez(tmp_path / "verdict.npz", **stored)
    monkeypatch.setenv("UNSEEN_MODELS", str(tmp_path))
    with pytest.raises(UnseenError, match="other signals: retrieved, shoe_size"):
        verdict.models.__wrapped__()


def test_the_verdict_was_fitted_with_the_encoder_that_ships():
    assert verdict.models().encoder_revision == fitted_arrays("encoder.npz")["revision"]


def test_a_short_sum_with_other_numbers_is_a_template():
    counts = maths.outcomes()
    assert counts["template"]["template"] >= 11
    assert counts["other"] == {"no match": 16}
