"""A vault scores a language model's replies, from tables and from harnesses' logs."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen
from perf.guard import KEY
from tests.support import jsonl, parquet, write
from unseen.guard.vault import metrics
from unseen.items.final_answers import choice_in

LOGS = Path(__file__).parents[1] / "logs"
TRIVIA = list(map(json.loads, (LOGS / "trivia.jsonl").read_text().splitlines()))


def vault_of(rows, folder, metric, **options):
    fields = {"id_field": "id", "label_field": "answer", "budget": 9, "key": KEY}
    return unseen.Vault.create(rows, folder / "v", metric=metric, **fields | options)


@pytest.mark.parametrize(
    ("answer", "reply", "exact", "f1"),
    [
        ("The Beatles", " beatles!\n", 1, 1),
        ("St. John’s", "st johns", 1, 1),
        ("1,000", "1000.0", 1, 1),
        ("New York City", "in New York", 0, 2 / 3),
        ("3.5", "35", 0, 0),
        ("-4", "4", 0, 0),
        ("-$5", "$5", 0, 0),
        ("1/2", "12", 0, 0),
        (".5", "5", 0, 0),
        (".5", "0.50", 1, 1),
        ("A", "the", 0, 0),
        ("A", "a.", 1, 1),
    ],
)
def test_text_is_compared_after_the_usual_normalising(answer, reply, exact, f1):
    assert metrics.exact_match(answer, reply) == exact
    assert metrics.token_f1(answer, reply) == pytest.approx(f1)


@given(st.text(min_size=1).filter(str.split), st.text(min_size=1).filter(str.split))
def test_token_f1_is_symmetric_and_at_least_exact_match(a, b):
    assert metrics.exact_match(a, b) <= metrics.token_f1(a, b) == metrics.token_f1(b, a) <= 1
    assert metrics.token_f1(a, a) == 1


@pytest.mark.parametrize(
    "reply",
    [
        *("B", " b\n", "(B)", "b.", "**B**", "[B]", "Ｂ", "Option B", "B) A heron", "B. A heron"),
        *(
            "ANSWER: B",
            "Answer:B",
            "answer: (b)",
            "The answer is **B**, as A is wrong.",
            "I think B",
            "答案是B",
            "The answer is “B”. C is wrong",
            "The answer is B. Answer A is wrong.",
            "B is the correct answer. A is wrong.",
            "Answer: A triangle has three sides, so B",
            "The answer is b because it wades.",
        ),
        *(
            "The correct option is B.",
            "$\\boxed{\\text{B}}$",
            "<answer>B</answer>",
            '{"answer": "B"}',
        ),
        *(
            "A heron wades, so B.",
            "The answer is A. No, wait. Final answer:\nB",
            "B\n\nA is wrong.",
        ),
        *("The answer is a bird: B", "the answer is b", "Answer: B, a heron", "B is correct"),
    ],
)
def test_a_letter_is_read_however_it_is_dressed(reply):
    assert choice_in(reply) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "A or B",
        "The answer is A or B.",
        "(A), (B)",
        "A. egret\nB. heron",
        "I don't know",
        "The answer is not B",
        "A heron",
    ],
)
def test_a_hedge_is_no_letter(reply):
    assert choice_in(reply) is None


@pytest.mark.parametrize(
    ("answer", "reply", "is_right"),
    [
        ("\\frac{1}{2}", "0.5", True),
        ("1/2", "So the result is $\\boxed{\\dfrac{2}{4}}$.", True),
        ("Twice 9 is 18.\n#### 1,800", "She makes 2 * 900 = $1800.", True),
        ("2\\sqrt{2}", "sqrt(8)", True),
        ("(x+1)^2", "x^2 + 2x + 1", True),
        ("[1, 2)", "[1,2)", True),
        ("18", "\\$18", True),
        ("18", "It is 18", True),
        ("18", "**18**", True),
        ("2\\pi x^2", "2*pi*x**2", True),
        ("1000", "1e3", True),
        ("2\\sqrt2", "The answer is 2\\sqrt{2}.", True),
        ("x^2+1", "Answer: 1 + x^2", True),
        ("3\\pi", "The answer is 3π", True),
        ("3", "The answer is 3π", False),
        ("\\text{Evelyn}", "Evelyn", True),
        ("[1, 2)", "[1, 2]", False),
        ("2\\sqrt{2}", "2", False),
        ("18", "17, 18, 19", False),
        ("18", "no idea", False),
    ],
)
def test_equal_values_are_right(answer, reply, is_right):
    assert metrics.same_value(answer, reply) == is_right


def test_math_works_in_a_thread_and_names_its_extra(tmp_path, monkeypatch):
    vault = vault_of({"id": [1, 2], "answer": ["1/4", "[1, 2]"]}, tmp_path, "math")
    with ThreadPoolExecutor() as pool:
        assert pool.submit(vault.score, {1: "0.25", 2: "1"}).result().score == 0.5
    monkeypatch.setitem(sys.modules, "math_verify", None)
    with pytest.raises(unseen.UnseenError, match="`math` extra"):
        vault.score({1: "0.5", 2: "1"})
    assert vault.status().used == 1


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_any_accepted_answer_is_right_and_no_answer_is_wrong_aloud(
    tmp_path, run, monkeypatch, name
):
    rows = [{"id": n, "answer": ["Holland", "the Netherlands"]} for n in range(10)]
    saved = {
        "a.jsonl": jsonl([*rows[:9], {"id": 9, "answer": "Holland"}]),
        "a.parquet": parquet(rows),
    }
    data = saved.get(name) or pd.DataFrame(rows).to_csv(index=False).encode()
    vault = vault_of(write(tmp_path / name, data), tmp_path, "exact_match")
    replies = [None, "", " ", "<think>Holland", "Spain", "<think>Spain?</think>Holland"]
    replies += ["netherlands", "NETHERLANDS.", "holland", "Holland"]
    path = write(
        tmp_path / "p.jsonl", jsonl({"id": n, "prediction": p} for n, p in enumerate(replies))
    )
    monkeypatch.setenv("UNSEEN_VAULT_KEY", KEY)
    code, printed, error = run("vault", "score", vault.folder, path, "--json")
    assert (code, json.loads(printed)["score"], json.loads(printed)["unanswered"]) == (0, 0.5, 3)
    assert "3 predictions are null or empty" in error


def test_a_cell_of_bare_numbers_is_one_answer_aloud(tmp_path):
    vault = vault_of({"id": [1, 2], "answer": ["[1990, 1991]", "x"]}, tmp_path, "exact_match")
    assert any("[1990, 1991] in answer is taken as one answer" in note for note in vault.notes)
    assert vault.score({1: "[1990, 1991]", 2: "x"}).score == 1


def test_a_field_that_holds_one_accepted_answer_is_not_published(tmp_path):
    rows = [{"id": n, "answer": [f"w{n}", "x"], "best": f"w{n}"} for n in range(30)]
    with pytest.raises(unseen.UnseenError, match="--drop-field best"):
        vault_of(rows, tmp_path, "token_f1")
    with pytest.raises(unseen.UnseenError, match="row 0: 'w0' in answer is not a letter"):
        vault_of(rows, tmp_path, "choice")


def test_real_lm_eval_logs_of_two_tasks_score_as_the_harness_scored_them(tmp_path):
    vault = vault_of(TRIVIA, tmp_path, "choice")
    rows = []
    for path in LOGS.glob("lm_eval/dummy/samples_trivia_[nc]*"):
        rows += map(json.loads, write(tmp_path / "run" / path.name, path.read_bytes()).open())
    right = sum(row["acc"] for row in rows) / len(TRIVIA)
    assert 0 < vault.score(tmp_path / "run").score == pytest.approx(right, abs=0.006)
    with pytest.raises(unseen.UnseenError, match="both answer"):
        vault.score(LOGS / "lm_eval")
    with pytest.raises(unseen.UnseenError, match="has totals"):
        vault.score(next(LOGS.glob("lm_eval/dummy/results*")))


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_inspects_own_numbers_are_not_taken_for_ids(tmp_path, suffix):
    rows = [
        {"id": 6 - n, "question": item["question"], "answer": item["choices"][item["answer"]]}
        for n, item in enumerate(TRIVIA[:6])
    ]
    result = vault_of(rows, tmp_path, "exact_match").score(next(LOGS.glob(f"inspect/*.{suffix}")))
    assert result.score == 0.67 and "the first is scored" in result.notes[0]


def lm_eval_row(n, question, reply):
    return {"doc_id": n, "doc": question, "filtered_resps": [reply or "[invalid]"]}


def lighteval_row(n, question, reply):
    doc = {"query": f"Briefly: {question['q']} Go.", "id": str(n), "choices": [""]}
    return {"doc": doc, "metric": {"em": 0}, "model_response": {"text": [reply], "logprobs": []}}


def inspect_row(n, question, reply):
    message = {"content": [{"reasoning": "8?"}, {"type": "text", "text": reply}]}
    return {
        "id": n + 1,
        "input": f"Briefly: {question['q']}",
        "output": {"choices": [{"message": message}]},
    }


@pytest.mark.parametrize("row_of", [lm_eval_row, lighteval_row, inspect_row])
def test_the_exported_questions_come_back_through_each_harness(tmp_path, row_of):
    rows = [{"id": n, "q": f"Twice {n}?", "answer": str(2 * n)} for n in range(1, 21)]
    vault = vault_of(rows, tmp_path, "exact_match")
    asked = map(json.loads, (vault.folder / "questions.jsonl").read_text().splitlines())
    log = [row_of(n, q, str(2 * q["id"]) * (q["id"] > 5)) for n, q in enumerate(asked)][::-1]

    def saved(log):
        if row_of is inspect_row:
            whole = {"version": 2, "status": "success", "eval": {}, "samples": log}
            return write(tmp_path / "log.json", json.dumps(whole).encode())
        return write(tmp_path / "log", (parquet if row_of is lighteval_row else jsonl)(log))

    with pytest.raises(unseen.UnseenError, match="2 missing"):
        vault.score(saved(log[2:]))
    result = vault.score(saved(log))
    assert (result.score, result.unanswered, result.query) == (0.75, 5, 1)


def test_lightevals_likeliest_option_is_its_reply(tmp_path):
    log = [
        {
            "doc": {"query": f"Question: {item['question']}\nAnswer:", "choices": item["choices"]},
            "metric": {"acc": 0},
            "model_response": {"text": [], "logprobs": [-(n != item["answer"]) for n in range(4)]},
        }
        for item in TRIVIA
    ]
    assert (
        vault_of(TRIVIA, tmp_path, "choice")
        .score(write(tmp_path / "d.parquet", parquet(log)))
        .score
        == 1
    )
