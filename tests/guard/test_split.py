import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen
from perf.leaks import LABEL, table
from tests.scanning.test_scan import QUESTIONS
from tests.support import jsonl, write
from unseen.guard.clusters import at_random, by_time
from unseen.guard.splitting import PARTS


def parts_of(result):
    return {part: pd.read_parquet(f"{result.folder}/{name}") for part, name in result.files.items()}


def check_passes(parts, **keywords):
    for known, new in combinations(PARTS, 2):
        assert unseen.audit(parts[known], parts[new], LABEL, **keywords).passed, (known, new)


@pytest.mark.slow
def test_groups_copies_and_near_copies_stay_together_and_classes_are_even(tmp_path):
    frame = table("breast_cancer").sort_values(LABEL).assign(source=range(569))
    frame = frame.assign(patient_id=frame.source // 3)
    jittered = frame[200:260].assign(**{"mean area": lambda f: f["mean area"] + 0.01})
    frame = pd.concat([frame, frame[:60], jittered])
    frame = frame.assign(patient_id=np.r_[frame.patient_id[:569], 1000:1120]).drop(columns="source")
    parts = parts_of(unseen.split(frame, tmp_path / "out", target=LABEL))
    check_passes(parts)
    whole = pd.concat(parts, names=["part"]).reset_index()
    assert len(whole) == len(frame) and whole.groupby("patient_id").part.nunique().max() == 1
    assert whole.groupby(["worst area", "worst texture"]).part.nunique().max() == 1
    assert whole.part.value_counts(normalize=True)[list(PARTS)].tolist() == pytest.approx(
        [0.7, 0.1, 0.1, 0.1], abs=0.03
    )
    assert whole.groupby("part")[LABEL].mean().tolist() == pytest.approx(
        [frame[LABEL].mean()] * 4, abs=0.08
    )


def test_time_runs_forward_and_rows_that_cannot_are_set_aside(tmp_path):
    rng = np.random.default_rng(0)
    user = rng.integers(0, 200, 1000)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(user + rng.integers(0, 9, 1000), "D")
    frame = pd.DataFrame({"user": user, "day": day, "x": rng.random(1000), LABEL: rng.random(1000)})
    result = unseen.split(frame, tmp_path / "both", group="user", time="day")
    check_passes(parts_of(result), group="user", time="day")
    assert 0 < result.rows["left_out"] < 60 and sum(result.rows.values()) == 1000
    guessed = unseen.split(frame.drop(columns="user"), tmp_path / "time")
    assert guessed.time == "day" and tuple(guessed.rows) == PARTS
    assert "--time day" in unseen.split(frame, tmp_path / "user").notes[0]


def test_cells_keep_their_spelling_and_a_seed_its_parts(tmp_path, run):
    lines = [f"00{n};{n},50;=A{n}" for n in range(40)]
    source = write(tmp_path / "a.csv", "\n".join(["Prices", "code;price;note", *lines]).encode())
    for out in ("a", "b"):
        code, printed, _ = run(
            "split", source, "--out", tmp_path / out, "--shares", "2,0,1,1", "--json"
        )
    assert (code, json.loads(printed)["rows"]) == (0, {"train": 20, "test": 10, "holdout": 10})
    first, second = ([p.read_text() for p in sorted((tmp_path / n).glob("*.csv"))] for n in "ab")
    assert first == second
    assert sorted(line for text in first for line in text.splitlines()[1:]) == sorted(lines)
    assert "not empty" in run("split", source, "--out", tmp_path / "a")[2]


def test_edited_texts_stay_with_their_originals(tmp_path):
    texts = [*QUESTIONS, *(f"Here is one for you. {text.upper()}" for text in QUESTIONS)]
    source = write(tmp_path / "a.jsonl", jsonl({"id": n, "text": t} for n, t in enumerate(texts)))
    result = unseen.split(source, tmp_path / "out", shares=(1, 1, 1, 1))
    for name in result.files.values():
        ids = pd.read_json(tmp_path / "out" / name, lines=True).id
        assert set((ids % 10).value_counts()) == {2}


def test_too_few_groups_leave_nothing_behind(tmp_path):
    with pytest.raises(unseen.UnseenError, match="2 rows or clusters"):
        unseen.split({"site": [1, 1, 2, 2], "x": [1, 2, 3, 4]}, tmp_path / "out", group="site")
    assert not list(tmp_path.iterdir())


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 20)), min_size=1, max_size=60))
def test_assigning_never_parts_a_cluster_or_turns_time_back(rows):
    clusters, times = (
        np.unique([r[0] for r in rows], return_inverse=True)[1],
        np.array(rows, float)[:, 1],
    )
    shares, rng = np.array([0.7, 0.1, 0.1, 0.1]), np.random.default_rng(0)
    drawn = at_random(clusters, times % 2, shares, rng)
    assert len(set(drawn)) == min(4, clusters.max() + 1)
    for parts in (drawn, timed := by_time(clusters, times, shares, rng)):
        assert all(len({*parts[clusters == cluster]} - {-1}) == 1 for cluster in clusters)
    kept = sorted(zip(times[timed >= 0], -timed[timed >= 0], strict=True))
    assert (np.diff([-part for _, part in kept]) >= 0).all()


def test_neighbours_in_a_trend_are_no_copies(tmp_path):
    rng = np.random.default_rng(0)
    close = 100 + rng.normal(0.1, 1, 800).cumsum()
    frame = pd.DataFrame(
        {name: close + rng.normal(0, 0.5, 800) for name in ("open", "high", "low", "close")}
    )
    result = unseen.split(
        frame.assign(date=pd.date_range("2020-01-01", periods=800)), tmp_path / "out"
    )
    assert result.time == "date"
    assert [result.rows[part] for part in PARTS] == pytest.approx([560, 80, 80, 80], abs=5)


def test_a_closing_row_is_set_aside_and_not_lost(tmp_path):
    lines = ["name,a,b", *(f"n{n},{n * n},{n % 3}" for n in range(20)), "Total,2470,19"]
    unseen.split(write(tmp_path / "a.csv", "\n".join(lines).encode()), tmp_path / "out")
    assert (tmp_path / "out/left_out.csv").read_text().split() == [lines[0], lines[-1]]


@pytest.mark.parametrize(
    ("closing", "left_out"),
    [
        (["Total;184,5;97;FR"], 0),  # a company
        (["Total;;;FR"], 0),
        (["Total;10,0;0;FR"], 0),  # which is the mean of one column, and the sum of none
        (["Total;200,0;2.470;"], 1),
        ([";200,0;2.470;Total"], 1),
        (["TOTAL:;200,1;123,5;"], 1),  # a rounded sum and a mean
        (["Total;184,5;97;FR", "Total;384,5;2.567;"], 1),
        (["Total;200,0;2.470;", "Grand total;200,0;2.470;", "Source: the register;;;"], 3),
    ],
)
def test_a_row_is_a_total_only_if_its_numbers_add_up(tmp_path, closing, left_out):
    lines = ["firm;sales;staff;land", *(f"f{n};{n},5;{n * n};L{n % 3}" for n in range(20))]
    source = write(tmp_path / "a.csv", "\n".join(lines + closing).encode())
    rows = unseen.split(source, tmp_path / "out").rows
    assert rows.get("left_out", 0) == left_out and sum(rows.values()) == 20 + len(closing)


def test_a_long_chain_of_similar_rows_does_not_part_the_copies_beside_it(tmp_path):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 8))
    crowd = rng.normal(0, 0.001, (60, 8))
    frame = pd.DataFrame(np.r_[rows, rows[:40] + rng.normal(0, 0.001, (40, 8)), crowd])
    frame = frame.assign(row_id=range(400))
    whole = pd.concat(parts_of(unseen.split(frame, tmp_path / "out")), names=["part"])
    parts = whole.reset_index().sort_values("row_id").part.tolist()
    assert parts[:40] == parts[300:340]


def test_a_frames_bands_are_written_as_text(tmp_path):
    frame = pd.DataFrame({"age": np.arange(200.0), "y": np.arange(200) % 2})
    unseen.split(frame.assign(band=pd.cut(frame.age, [-1, 99, 199])), tmp_path / "p", target="y")
    assert {*pd.read_parquet(tmp_path / "p/train.parquet").band} == {"(-1, 99]", "(99, 199]"}
