"""Leaks planted in real tables are found, and honest splits pass."""

import datetime as dt
import decimal
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import unseen
from perf import data, leaks
from perf.leaks import LABEL, at_random, table
from tests.scanning.test_scan import FILLER, QUESTIONS
from tests.support import jsonl, write
from unseen.guard.auditing.checks import texts

SIX = ("iris", "wine", "breast_cancer", "diabetes", "anes96", "star98")  # the small ones


def rng(seed=0):
    return np.random.default_rng(seed)


def found(result, pattern):
    return [each for each in result.findings if each.pattern == pattern]


def errors(result):
    return {
        (each.pattern, *each.columns[:1]) for each in result.findings if each.severity == "error"
    }


@pytest.mark.parametrize("leak", leaks.LEAKS)
@pytest.mark.slow
def test_each_leak_is_found_and_named_in_six_real_tables(leak):
    assert [name for name in SIX if not leaks.is_found(leak, name, seed=0)] == []


@pytest.mark.parametrize("name", SIX)
@pytest.mark.slow
def test_a_random_split_of_a_real_table_has_no_error(name):
    for seed in range(2):
        assert errors(unseen.audit(*at_random(table(name), rng(seed)), LABEL)) == set()


@pytest.mark.parametrize("name", ["iris", "breast_cancer", "diabetes"])
def test_six_copies_of_continuous_rows_are_an_error(name):
    train, test = at_random(table(name), rng())
    result = unseen.audit(train, pd.concat([test, train[:6]]), LABEL)
    (finding,) = found(result, "duplicate")
    assert finding.severity == "error"
    assert {f"test row {len(test) + n} and train row {n}" for n in range(6)} & {*finding.examples}


def test_rows_doubled_before_the_split_are_an_error_and_worth_something():
    frame = pd.concat([table("diabetes")] * 2).assign(id=range(2 * len(table("diabetes"))))
    (finding,) = found(unseen.audit(*at_random(frame, rng()), LABEL), "duplicate")
    assert finding.severity == "error" and "id" not in finding.columns
    assert finding.worth.with_leak > finding.worth.without_leak + 0.2


def test_few_distinct_values_repeat_by_chance_even_with_columns_that_follow_from_them():
    town = rng().integers(0, 40, 2000)
    frame = pd.DataFrame({f"census {n}": rng(n).random(40)[town] for n in range(12)})
    frame = frame.assign(rooms=rng(1).integers(1, 5, 2000), label=rng(2).integers(0, 2, 2000))
    result = unseen.audit(*at_random(frame, rng()), LABEL)
    assert result.passed and [each.severity for each in found(result, "duplicate")] == ["info"]


def test_a_strong_honest_feature_is_no_error():
    x = rng().normal(size=(3, 3000))
    for label in (x[0] + 0.2 * x[1] > 0, x[0] + 0.2 * x[1]):
        frame = pd.DataFrame({"strong": x[0], "noise": x[2], LABEL: label})
        result = unseen.audit(*at_random(frame, rng()), LABEL)
        assert result.passed and found(result, "target")[0].columns == ["strong"]


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.slow
def test_filling_and_scaling_count_only_with_the_test_rows_statistics(statistic):
    frame = table("breast_cancer").assign(
        area=lambda f: f.pop("mean area").mask(rng().random(len(f)) < 0.2)
    )
    train, test = at_random(frame, rng(3))
    for source, expected in ((train, set()), (frame, {("preprocessing", "area")})):
        parts = (each.fillna(source.agg(statistic)) for each in (train, test))
        assert errors(unseen.audit(*parts, LABEL)) == expected
    for source, is_honest in ((train, True), (frame, False)):
        parts = ((each - source.min()) / (source.max() - source.min()) for each in (train, test))
        assert unseen.audit(*parts, LABEL).passed == is_honest


@pytest.mark.slow
def test_likely_groups_and_times_are_found_unflagged():
    count = 600
    frame = pd.DataFrame(
        {
            "x": rng().normal(size=count),
            "when": pd.date_range("2020-01-01", periods=count),
            "UserID": np.arange(count) // 3,
            LABEL: rng(1).integers(0, 2, count),
        }
    )
    early, late = frame[:450], frame[450:]
    assert not unseen.audit(early, late, LABEL).findings
    assert errors(unseen.audit(late, early, LABEL)) == {("temporal", "when")}
    result = unseen.audit(*at_random(frame, rng()), LABEL)
    assert [(f.pattern, f.severity) for f in result.findings] == [
        ("group", "error"),
        ("temporal", "warning"),
    ]
    result = unseen.audit(frame[:300], frame[450:], LABEL, validation=frame[300:460], time="when")
    assert all("validation" in each.evidence for each in result.findings)
    assert {each[0] for each in errors(result)} == {"duplicate", "group", "temporal"}


@pytest.mark.slow
def test_odd_columns_do_not_crash_it():
    count = 120
    columns = {
        "category": pa.array(["a", "b", None] * 40).dictionary_encode(),
        "stamp": pa.array(
            [dt.datetime(2024, 1, 1 + n % 28) for n in range(count)],
            pa.timestamp("ns", "Asia/Tokyo"),
        ),
        "day": [dt.date(9999, 12, 31), dt.date(1, 1, 1)] * 60,
        "clock": [dt.time(n % 24) for n in range(count)],
        "wait": [dt.timedelta(n % 7) for n in range(count)],
        "nothing": pa.nulls(count),
        "list": [[n % 5, n % 3] if n % 4 else None for n in range(count)],
        "record": [{"a": n % 2, "b": ["x"]} for n in range(count)],
        "bytes": [b"\xff\x00", b"a"] * 60,
        "money": [decimal.Decimal(n) / 4 for n in range(count)],
        "extreme": [np.inf, -np.inf, 1e308, np.nan] * 30,
        "huge": pa.array([2**63 + n for n in range(count)], pa.uint64()),
        "constant": [1] * count,
        LABEL: rng().choice(["yes", "no", None], count).tolist(),
    }
    whole = pa.table(columns).take(rng().permutation(count))
    banded = lambda t: t.to_pandas().assign(band=pd.cut(np.arange(len(t)) % 9, 3))  # noqa: E731
    for convert in (lambda t: t, pl.from_arrow, banded):
        result = unseen.audit(convert(whole[:90]), convert(whole[90:].drop_columns(LABEL)), LABEL)
        assert result.rows == {"train": 90, "test": 30} and not found(result, "target")
    for target in ("stamp", "list", "extreme", "huge", "constant"):
        assert unseen.audit(whole[:90], whole[90:], target).target == target
    assert unseen.audit(whole[:1], whole[1:2], "money").not_checked


@pytest.mark.slow
def test_texts_are_found_reworded_across_splits(shared_data):
    problems = [row["text"] for row in data.lookalikes("report")][:400]
    items = {row["id"]: row["question"] for row in data.rows("benchmarks/gsm8k")}
    rows = [row for row in data.rows("duplicates/gsm8k") if row["kind"] == "paraphrase"]
    reworded = dict(list({row["item_id"]: row["text"] for row in rows}.items())[:20])
    train, test = problems[:300] + [items[each] for each in reworded], problems[300:]
    assert unseen.audit({"question": train}, {"question": test}).passed
    result = unseen.audit({"question": train}, {"question": test + list(reworded.values())})
    assert (
        errors(result) == {("duplicate", "question")}
        and "paraphrase" in result.findings[0].evidence
    )


@pytest.mark.slow
def test_the_command_gates_and_reports_with_users_text_as_text(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "<script>alert(1)</script>"
    write(tmp_path / "train.jsonl", jsonl({name: text} for text in QUESTIONS[:6]))
    write(tmp_path / "test.jsonl", jsonl({name: text} for text in QUESTIONS[6:]))
    write(tmp_path / "web.jsonl", jsonl([{"text": FILLER + QUESTIONS[8]}]))
    code, printed, _ = run("audit", "train.jsonl", "test.jsonl")
    assert code == 0 and "not checked: benchmark: no --corpus" in printed
    code, printed, _ = run("audit", "train.jsonl", "test.jsonl", "--corpus", "web.jsonl", "--json")
    (finding,) = json.loads(printed)["findings"]
    assert (code, finding["pattern"], finding["columns"]) == (1, "benchmark", [name])
    assert finding["examples"][0].startswith("test row 2 in web.jsonl, row 0")
    page = (tmp_path / "audit.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page
    write(tmp_path / "mine.html", b"<p>Mine.</p>")
    assert run("audit", "train.jsonl", "test.jsonl", "--out", "mine.html")[0] == 2


@pytest.mark.slow
def test_a_table_saved_another_way_gives_the_same_findings(tmp_path):
    (train, test), keywords, _ = leaks.LEAKS["later training rows"][1](table("wine"), rng())
    train, test = (
        each.assign(copy=each[LABEL] / 4) for each in (train, pd.concat([test, train[:9]]))
    )
    expected = unseen.audit(train, test, LABEL, **keywords).findings
    assert {each.pattern for each in expected} == {"duplicate", "temporal", "target"}
    text = train.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    write(tmp_path / "train.csv", f"Wines of the year;;\n{text}".encode())
    test.rename(columns=str.upper).to_csv(
        tmp_path / "test.csv", index=False, date_format="%d %b %Y"
    )
    paths = tmp_path / "train.csv", tmp_path / "test.csv"
    assert unseen.audit(*paths, "Label", **keywords).findings == expected


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, r: [
            f"{code + 50 * each:03}x"[::-1]
            for each, code in zip(y, r.integers(0, 50, len(y)), strict=True)
        ],
        lambda y, r: np.where(r.random(len(y)) < 0.2, np.nan, y),
        lambda y, r: np.where(r.random(len(y)) < 0.2, np.nan, y + r.normal(0, 0.05, len(y))),
    ],
)
def test_many_codes_or_gaps_do_not_hide_a_leak(leak):
    y = rng().integers(0, 2, 2000)
    frame = pd.DataFrame({"x": rng(1).random(2000), "leak": leak(y, rng(2)), LABEL: y})
    assert errors(unseen.audit(*at_random(frame, rng()), LABEL)) == {("target", "leak")}


def test_copies_with_a_fresh_time_are_found_and_small_sizes_are_no_entities():
    r = rng()
    frame = pd.DataFrame(
        {
            "age": r.integers(18, 80, 600),
            "price": r.random(600).round(2),
            "x": r.random(600).round(3),
        }
    )
    train, test = at_random(
        frame.assign(household=r.integers(1, 12, 600), label=r.integers(0, 2, 600)), r
    )
    assert unseen.audit(train, test, LABEL).passed
    test = pd.concat([train[:120], test[120:]]).assign(loaded=pd.Timestamp("2024-02-01"))
    result = unseen.audit(train.assign(loaded=pd.Timestamp("2024-01-01")), test, LABEL)
    assert {pattern for pattern, *_ in errors(result)} == {"duplicate"}


@pytest.mark.slow
def test_a_search_that_was_cut_short_is_undecided(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "train.jsonl", jsonl({"q": text} for text in QUESTIONS[:6]))
    write(tmp_path / "test.jsonl", jsonl({"q": text} for text in QUESTIONS[6:]))
    write(tmp_path / "web.jsonl", jsonl([{"text": FILLER}]))
    with monkeypatch.context() as patch:
        patch.setattr(texts, "MAX_ITEMS", 2)
        code, printed, _ = run("audit", "train.jsonl", "test.jsonl", "--corpus", "web.jsonl")
        assert code == 3 and "undecided: q: only 2 of 4" in printed
        (finding,) = unseen.audit(
            {"q": QUESTIONS}, {"q": [f"Try: {q}" for q in QUESTIONS[5:]]}
        ).findings
        assert finding.evidence.startswith("5 of 5")
    scan = unseen.scan

    def offline(*given, depth=None, **options):
        if depth != "lexical":
            raise unseen.UnseenError("cannot download the model")
        return scan(*given, depth=depth, **options)

    monkeypatch.setattr(unseen, "scan", offline)
    for command in (["audit", "train.jsonl", "test.jsonl"], ["split", "train.jsonl", "--out", "p"]):
        code, printed, _ = run(*command)
        assert code == 3 and "undecided: q was searched for close copies alone" in printed
    assert "Undecided" in (tmp_path / "audit.html").read_text()
