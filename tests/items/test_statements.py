"""Every turn and statement of an item is looked for. The examples are model-written."""

import gzip
import json
import random

import pytest

import unseen
from tests.cleaning.test_real_corpora import QUESTIONS
from tests.support import jsonl, write

FOLLOW_UPS = [
    f"Now retell your answer as a {form} that a retired lighthouse keeper would recite at supper."
    for form in ("ballad", "limerick", "sonnet", "riddle", "fable")
]
SYSTEM = (
    "You are a careful assistant who works for the harbour office and answers in full sentences."
)
EXAMPLE = (
    "Tamsin owns 31 goats and sells 12 goats at the autumn fair. How many goats are left to her?"
)


def found(tmp_path, rows, texts, depth="lexical"):
    scanner = unseen.Scanner(write(tmp_path / "quiz.jsonl", jsonl(rows)), depth=depth)
    return [[(m.item_id, m.kind, m.certainty) for m in each] for each in scanner.match(texts)]


def turns(keys, roles, first, second):
    said = zip(
        ("system", *roles * 3), (SYSTEM, EXAMPLE, "19", first, "Fine.", second), strict=False
    )
    return [dict(zip(keys, turn, strict=True)) for turn in said]


@pytest.mark.parametrize(
    "layout",
    [
        lambda *asked: {"turns": asked},
        lambda *asked: {"prompt": asked},
        lambda *asked: {"turns": str(list(asked))},
        lambda *asked: {"question": [[{"role": "user", "content": each}] for each in asked]},
        lambda *asked: {"input": json.dumps(turns(("role", "content"), ("user", "gpt"), *asked))},
        lambda *asked: {"messages": turns(("role", "content"), ("user", "assistant"), *asked)},
        lambda *asked: {"conversations": turns(("from", "value"), ("human", "gpt"), *asked)},
        lambda first, second: {"question": first, "follow_up_question": second},
    ],
)
def test_each_turn_is_the_item_but_for_those_that_items_share(tmp_path, layout):
    rows = list(map(layout, QUESTIONS, FOLLOW_UPS))
    texts = [QUESTIONS[1], FOLLOW_UPS[3], SYSTEM, EXAMPLE]
    assert found(tmp_path, rows, texts) == [[(n, "exact", "certain")] for n in "13"] + [[], []]


def test_each_statement_of_a_theorem_is_looked_for(tmp_path):
    row = {
        "name": "algebra_17",
        "informal_prefix": "/-- A ladder of 13 rungs loses 4 and gains 27. Show it has 36. -/",
        "formal_statement": "theorem algebra_17 (r : ℕ) (h₀ : r = 13 - 4 + 27) : r = 36 := by",
        "goal": "r : ℕ\nh₀ : r = 13 - 4 + 27\n⊢ r = 36",
        "header": "import Mathlib\nimport Aesop\nopen BigOperators Real Nat Topology Rat",
    }
    texts = [row["informal_prefix"][4:-3], row["formal_statement"], row["goal"], row["header"]]
    assert [len(each) for each in found(tmp_path, [row], texts)] == [1, 1, 1, 0]


def rows_of(path):
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


@pytest.mark.slow
def test_mt_benchs_second_turns_and_natural_questions_are_certain(shared_data):
    for name, text_of in (
        ("mt_bench", lambda r: r["turns"][1]),
        ("nq_open", lambda r: r["question"]),
    ):
        rows = rows_of(path := shared_data / f"wide/benchmarks/{name}.jsonl.gz")[:99]
        result = unseen.scan(list(map(text_of, rows)), path, depth="lexical")
        own = {m.item_id for m in result.matches if m.item_id == str(rows[m.row]["id"])}
        lost = {each.item_id for each in result.summary.benchmarks[0].unscannable}
        generic = {"mt_bench-95", "mt_bench-121", "mt_bench-145"}  # "Can you parallelize it?"
        assert own | lost | generic >= {str(row["id"]) for row in rows}
        assert all(m.certainty == "certain" for m in result.matches if m.kind == "exact")


@pytest.mark.slow
def test_a_copy_marks_the_item_that_rewords_it_and_no_sibling(tmp_path):
    asked = "Which gas do green plants take in from the air during photosynthesis?"
    rows = [
        {"question": asked, "answer": "carbon dioxide"},
        {"question": "During photosynthesis, what gas is taken in from the air by green plants?",
         "answer": "Carbon dioxide"},
        {"question": asked.replace("take in from", "give off to"), "answer": "oxygen"},
        {"question": QUESTIONS[0], "answer": "112"},
        {"question": QUESTIONS[0].replace("101", "57"), "answer": "68"},
    ]  # fmt: skip
    matches = found(tmp_path, rows, [asked, QUESTIONS[0]], "semantic")
    assert [[item for item, *_ in each] for each in matches] == [["0", "1"], ["3"]]


@pytest.mark.slow
def test_copies_of_bbh_mark_no_other_item(shared_data):
    rows = rows_of(path := shared_data / "wide/benchmarks/bbh.jsonl.gz")
    texts = {str(row["id"]): row["question"] for row in rows}
    copies = [row["question"] for row in random.Random(1).sample(rows, 200)]
    matches = unseen.scan(copies, path).matches
    assert len(matches) >= 200 and all(texts[m.item_id] == copies[m.row] for m in matches)


def test_a_theorems_docstring_is_looked_for_and_its_header_is_not(tmp_path):
    header = (
        "import Mathlib\nimport Aesop\nset_option maxHeartbeats 400000\nopen Real Nat Topology\n"
    )
    informal = "A ladder of 13 rungs loses 4 rungs and gains 27. Show that it then has 36."
    theorem = "theorem algebra_17 (r : ℕ) (h₀ : r = 13 - 4 + 27) : r = 36"
    rows = [{"question": f"{header}/-- {informal} -/\n{theorem}"}]
    texts = [informal, theorem, f"{header}theorem other (n : ℕ) : 3 ∣ n ^ 3 + 2 * n"]
    assert [len(each) for each in found(tmp_path, rows, texts)] == [1, 1, 0]


TOOLS = {
    "tide_times": "Give the times of high and low water at a harbour on a given date.",
    "book_berth": "Reserve a berth in a marina for a boat of a given length and draught.",
}
SCHEMAS = json.dumps([{"name": n, "description": d, "parameters": {}} for n, d in TOOLS.items()])
LISTED = "\n".join(f"{name}: {does}" for name, does in TOOLS.items())
STUBS = "\n".join(f'def {name}(place: str):\n    """{does}"""' for name, does in TOOLS.items())


@pytest.mark.parametrize(
    "prompt",
    [
        f"Questions:%s\nHere are the functions that you can invoke:\n{SCHEMAS}. Should you decide"
        " to return a function call, no other text must be included.",
        f"<tools>{SCHEMAS}</tools>\nFor each function call return an object with its name.\n\n%s",
        f"You have access to the following tools:\n\n{LISTED}\n\nQuestion: %s",
        f"{STUBS}\n\nUser Query: %s",
    ],
    ids=["request first", "tags", "a list", "stubs"],
)
def test_another_request_after_the_same_tools_is_no_match(tmp_path, prompt):
    asked = "Find me a berth in Oban for a ketch of eleven metres."
    texts = [prompt % asked, asked, prompt % "When is low water at Whitby tomorrow?"]
    matches = found(tmp_path, [{"question": texts[0]}], texts)
    assert [len(each) for each in matches] == [1, 1, 0]
