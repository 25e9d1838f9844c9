"""Nothing that a vault publishes gives a label away. The made-up rows are model-written."""

import gzip
import json

import numpy as np
import pytest

import unseen
from perf.guard import KEY, PUBLISHED, published
from perf.leaks import table
from tests.support import jsonl, write
from unseen.guard.vault.creating import read_holdout

BIRDS = "heron egret crane stork ibis rail coot grebe loon tern skua auk".split()
# Rows, and how many of them are of the rarer class.
SIZES = [(5, 1), (6, 3), (8, 1), (12, 5), (19, 2), (100, 1), (300, 150), (400, 8), (9000, 3)]


def seal(rows, folder, metric="accuracy", **options):
    fields = {"id_field": "id", "label_field": "answer", "budget": 3, "key": KEY}
    return unseen.Vault.create(rows, folder / "v", metric=metric, **fields | options)


def asked(vault):
    return list(map(json.loads, (vault.folder / "questions.jsonl").read_text().splitlines()))


def check_refused(rows, metric="accuracy"):
    """Only `extra` is named, and the rest is published without it."""
    with pytest.raises(unseen.UnseenError, match="try: --drop-field extra; or --keep-field extra,"):
        read_holdout(rows, "id", "answer", (), metric)
    assert "extra" not in read_holdout(rows, "id", "answer", ["extra"], metric).questions[0]


def flags(count, rare):
    return np.random.default_rng(count).permutation(np.arange(count) < rare).tolist()


def pets(count, rare, extra=lambda n, is_cat: None):
    return [
        {"id": f"q{n}", "text": f"Pet {n}", "answer": "cat" if y else "dog", "extra": extra(n, y)}
        for n, y in enumerate(flags(count, rare))
    ]


@pytest.mark.parametrize(("count", "rare"), SIZES)
@pytest.mark.parametrize(
    "extra",
    [
        lambda n, y: "cat" if y else "dog",
        lambda n, y: " CAT." if y else "Dog",
        lambda n, y: int(y),
        lambda n, y: [int(y), int(not y)],
        lambda n, y: {"seen": n, "notes": [{"gold": "feline" if y else "canine"}]},
        lambda n, y: json.dumps({"seen": n, "gold": y}),
        lambda n, y: f"images/{'cats/cat' if y else 'dogs/dog'}{n}.jpg",
        lambda n, y: f"{n * 7919:x}_{'n0212' if y else 'n0208'}_{n}.png",
        lambda n, y: f"Cat or dog? It has {n} whiskers, so it is a {'cat' if y else 'dog'}.",
        lambda n, y: f"purrs at {n} Hz" if y else None,
    ],
)
def test_the_label_in_any_form_is_refused_at_any_size_and_balance(count, rare, extra):
    check_refused(pets(count, rare, extra))


@pytest.mark.parametrize(
    "extra",
    [
        lambda n, y: None if n % 4 else "cat" if y else "dog",
        lambda n, y: "unsure" if n % 2 else "cat" if y else "dog",
        lambda n, y: y != (n % 50 == 0),
        lambda n, y: 0.6 * y + n / 1000,
        lambda n, y: [0.6 * y + n / 1000, 0.5],
        lambda n, y: BIRDS[n % 6 + 6 * y],
        lambda n, y: f"note {n}" if y and n % 2 else None,
    ],
)
def test_so_is_a_partial_a_noisy_or_a_finer_copy(extra):
    check_refused(pets(300, 150, extra))


@pytest.mark.parametrize(("count", "classes"), [(20, 2), (600, 3), (3000, 300)])
@pytest.mark.parametrize("form", ["{}", "scans/img{}.png", "2024-03-01T10:00:00.{:04}Z"])
def test_so_is_any_field_in_the_order_of_the_labels(count, classes, form):
    labels = np.arange(count) * classes // count
    rows = {"id": range(count), "answer": labels, "extra": list(map(form.format, range(count)))}
    check_refused(rows)
    rows["answer"] = np.random.default_rng(0).permutation(labels)
    assert "extra" in read_holdout(rows, "id", "answer", (), "accuracy").questions[0]


def test_so_is_a_flag_for_the_commonest_class():
    labels = ["ok"] * 54 + ["fraud", "error"] * 3
    check_refused({"id": range(60), "answer": labels, "extra": [each == "ok" for each in labels]})


def quiz(count):
    rng = np.random.default_rng(count)
    for n in range(count):
        options = [f"{bird} of lake {n}" for bird in rng.permutation(BIRDS)[:4]]
        yield {"id": f"q{n}", "question": f"Who nests at lake {n}?"}, options, int(rng.integers(4))


LAYOUTS = [
    lambda options: {"choices": options},
    lambda options: {"choices": str(options)},
    lambda options: {"choices": {"text": options, "label": list("ABCD")}},
    lambda options: {"choices": [{"text": each} for each in options]},
    lambda options: dict(zip("ABCD", options, strict=True)),
    lambda options: {f"option_{n + 1}": each for n, each in enumerate(options)},
    lambda options: {"question": "Who?\n(A) {}\n(B) {}\n(C) {}\n(D) {}".format(*options)},
]
FORMS = {
    "index": lambda options, n: n,
    "from 1": lambda options, n: n + 1,
    "letter": lambda options, n: "ABCD"[n],
    "text": lambda options, n: options[n],
    "reason": lambda options, n: f"It is not {options[n - 1]}, so it must be {options[n]}.",
    "distractors": lambda options, n: [*options[:n], *options[n + 1 :]],
}


@pytest.mark.parametrize("count", [8, 120])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("label", list(FORMS)[:4])
def test_the_right_choice_is_refused_however_it_and_the_label_are_written(count, layout, label):
    for extra in FORMS.values():
        rows = [
            row | layout(options) | {"answer": FORMS[label](options, n), "extra": extra(options, n)}
            for row, options, n in quiz(count)
        ]
        check_refused(rows)


@pytest.mark.parametrize(
    "options_of",
    [
        lambda options, n: [options[n], *options[:n], *options[n + 1 :]],
        lambda options, n: [{"text": a, "right": a == options[n]} for a in options],
        lambda options, n: {a: int(a == options[n]) for a in options},
    ],
)
def test_options_that_mark_the_right_one_are_refused(options_of):
    rows = [row | {"answer": a[n], "extra": options_of(a, n)} for row, a, n in quiz(60)]
    check_refused(rows, "exact_match")


@pytest.mark.parametrize("count", [12, 120])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("label", ["letter", "text"])
@pytest.mark.parametrize("tick", ["*{}", "{} ✓"])
def test_so_are_options_with_a_tick(count, layout, label, tick):
    def rows(ticked):
        return [
            row
            | layout([tick.format(a) if ticked(m, n) else a for m, a in enumerate(options)])
            | {"answer": FORMS[label](options, n)}
            for row, options, n in quiz(count)
        ]

    with pytest.raises(unseen.UnseenError, match="decides the label"):
        read_holdout(rows(lambda m, n: m == n), "id", "answer", (), "accuracy")
    assert read_holdout(rows(lambda m, n: True), "id", "answer", (), "accuracy").questions


@pytest.mark.parametrize("count", [5, 200])
@pytest.mark.parametrize(
    "solution",
    [
        "Add {a} and {b}.\n#### {sum:,}",
        "Adding {a} to {b} gives $\\boxed{{{sum}}}$, which is what we had to find out here.",
        "She has {a} + {b} = {sum}.00 dollars left.",
        "The total is {sum}, since one pile has {a} and the other one has {b} of them in it.",
        "{a}加{b}，所以答案是{sum}。",
    ],
)
def test_a_worked_solution_and_its_final_answer_give_each_other_away(count, solution):
    pairs = np.random.default_rng(0).integers(1, 2000, (count, 2)).tolist()
    rows = [
        {"id": n, "question": f"What is {a} + {b}?", "answer": a + b}
        | {"extra": solution.format(a=a, b=b, sum=a + b)}
        for n, (a, b) in enumerate(pairs)
    ]
    check_refused(rows, "math")
    if "####" in solution or "boxed" in solution:
        check_refused(
            [row | {"answer": row["extra"], "extra": row["answer"]} for row in rows], "math"
        )


def test_a_quantity_on_another_scale_is_refused():
    prices = np.random.default_rng(0).lognormal(5, 1, 50)
    for extra in (np.log(prices), prices.round(), -3 * prices):
        check_refused({"id": range(50), "answer": prices, "extra": extra}, "rmse")


def test_a_passage_may_hold_its_answer_and_a_patient_may_keep_a_label():
    rows = [
        {
            "id": n,
            "question": "Who came?",
            "context": f"At {n} a {bird} came down to the cold lake.",
        }
        | {"answer": bird, "patient_id": BIRDS.index(bird) + 12 * (n % 5)}
        for n, bird in enumerate(np.random.default_rng(0).choice(BIRDS, 400).tolist())
    ]
    assert not read_holdout(rows, "id", "answer", (), "exact_match").neutral_ids


def test_the_command_names_both_flags_and_writes_nothing(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", jsonl(pets(12, 5, lambda n, y: y)))
    create = "vault create a.jsonl --id-field id --label-field answer --metric accuracy --budget 1"
    create = *create.split(), "--out", "v", "--key-file", "key"
    code, _, error = run(*create)
    assert code == 2 and "--drop-field extra" in error and "--keep-field extra" in error
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]
    assert run(*create, "--keep-field", "answer")[0] == 2
    assert run(*create, "--keep-field", "extra")[0] == 0
    assert "extra" in asked(unseen.Vault("v"))[0]


@pytest.mark.parametrize(("count", "rare"), SIZES)
@pytest.mark.parametrize(
    "id_of",
    [
        lambda n, y, rank: f"{'cat' if y else 'dog'}.{n}.jpg",
        lambda n, y, rank: f"{n * 7919:x}-{'P' if y else 'N'}-{n}",
        lambda n, y, rank: rank,
        lambda n, y, rank: f"{n * 7919 % 997:x}x/row{rank}",
    ],
)
def test_telling_ids_are_replaced(count, rare, id_of):
    labels = flags(count, rare)
    ranks = np.argsort(np.argsort(labels, kind="stable")).tolist()
    ids = [id_of(n, y, ranks[n]) for n, y in enumerate(labels)]
    rows = {"id": ids, "answer": ["cat" if y else "dog" for y in labels]}
    shown = {row["id"] for row in read_holdout(rows, "id", "answer", (), "accuracy").questions}
    assert len(shown) == count and shown.isdisjoint(ids)


@pytest.mark.parametrize(
    ("labels", "metric"),
    [
        (np.arange(90) % 3, "accuracy"),
        (np.arange(900) // 20 % 3, "accuracy"),
        (np.arange(90) ** 2 + np.random.default_rng(0).normal(0, 900, 90), "mae"),
    ],
)
def test_so_are_ids_whose_labels_come_by_turns_in_runs_or_rising(labels, metric):
    rows = {"id": range(len(labels)), "answer": labels}
    assert read_holdout(rows, "id", "answer", (), metric).neutral_ids
    assert not read_holdout(rows, "id", "answer", (), metric, keep=["id"]).neutral_ids
    rows["answer"] = np.random.default_rng(1).permutation(labels)
    assert not read_holdout(rows, "id", "answer", (), metric).neutral_ids


def test_either_kind_of_id_is_scored_and_no_message_links_them(tmp_path):
    rows = [row | {"id": f"{row['answer']}.{n}.jpg"} for n, row in enumerate(pets(40, 10))]
    vault, by_text = seal(rows, tmp_path), {row["text"]: row for row in rows}
    real = {row["id"]: by_text[row["text"]] for row in asked(vault)}
    assert not any(b".jpg" in path.read_bytes() for path in vault.folder.iterdir())
    assert vault.score({key: row["answer"] for key, row in real.items()}).score == 1
    assert vault.score({row["id"]: row["answer"] for row in rows}).repeated
    first, *others = real
    for guess in (real[first]["id"], "cat.999.jpg"):
        with pytest.raises(unseen.UnseenError, match=f"1 missing, such as '{first}'\n  1 unknown"):
            vault.score(dict.fromkeys([guess, *others], "cat"))
    vault.retire(reveal=tmp_path / "labels.json")
    revealed = json.loads((tmp_path / "labels.json").read_text())
    assert revealed["ids"] == {key: row["id"] for key, row in real.items()}


@pytest.mark.slow
def test_public_benchmarks_and_tables_are_sealed_whole(shared_data):
    for path in shared_data.glob("**/benchmarks/*.jsonl.gz"):
        first = json.loads(gzip.decompress(path.read_bytes()).splitlines()[0])
        for label in first.keys() & {"answer", "output"}:
            holdout = read_holdout(path, "id", label, (), "exact_match")
            # MuSR has each story twice in a row, with one answer and then the other.
            assert bool(holdout.neutral_ids) == path.name.startswith("musr"), path
    for frame, label in (*map(published, PUBLISHED), (table("iris"), "label")):
        frame = frame.rename(columns=str).dropna(subset=label)
        frame = frame.assign(row=range(len(frame)))
        assert len(read_holdout(frame, "row", label, (), "accuracy").questions) == len(frame)
