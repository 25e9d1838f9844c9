"""The share seen, as a review of a random sample corrects it."""

import random

import pytest

import unseen
from tests.reporting.stored import WIDE, likely, store
from tests.reporting.test_report import embedded
from tests.support import a_match, write_review
from unseen.results.intervals import of_population


@pytest.fixture
def scan(tmp_path):
    """40 items are certain, and 200 have two likely matches each."""
    sure = [a_match(item_id=str(200 + n), file="web/a.jsonl", row=n) for n in range(40)]
    pairs = [likely(n // 2, 40 + n, 0.9 - n % 2 / 10, excerpt=f"Text {n}") for n in range(400)]
    return unseen.read_result(store(tmp_path / "scan", sure + pairs, [], WIDE))


def sample_of(scan, **options):
    evidence = embedded(unseen.report(scan, **options).html)["evidence"]
    return [scan.matches[pair["row"]] for pair in evidence["sample"]]


def estimate(scan, marks, **options):
    review = write_review(scan.folder.parent / "review.json", scan, marks)
    return unseen.report(scan, review=review, **options).benchmarks[0].estimate


def test_an_item_is_seen_if_any_of_its_pairs_is_right(scan):
    sample = sample_of(scan)
    verdicts = ["wrong", "right"] * 10 + ["variant", "wrong"] * 5 + ["wrong"] * 20
    marks = list(zip(sample, verdicts, strict=True))
    found = estimate(scan, marks)
    assert (found.doubtful, found.reviewed, found.right) == (200, 25, 15)
    assert found.low < found.share == (40 + 120) / 400 < found.high
    assert estimate(scan, marks, same_only=True).share == (40 + 80) / 400
    assert sample_of(scan, review=scan.folder.parent / "review.json") == sample


def test_the_pairs_that_clean_spares_do_not_head_the_next_draw(scan, tmp_path):
    spared = {match.item_id for match in sample_of(scan)}
    drawn = []
    for week in range(20):
        items = [*map(int, spared), *range(200, 375 + week)]
        pairs = [likely(item, row, 0.9) for row, item in enumerate(items)]
        later = unseen.read_result(store(tmp_path / str(week), pairs, [], WIDE))
        drawn += [match.item_id in spared for match in sample_of(later)]
    assert sum(drawn) / len(drawn) == pytest.approx(25 / 210, abs=0.04)


def test_marks_that_a_reader_chose_give_no_estimate(scan):
    assert estimate(scan, [(match, "right") for match in scan.matches[:240]]) is None


def test_with_every_pair_marked_the_share_is_exact(scan):
    found = estimate(scan, [(m, "right" if m.row < 100 else "wrong") for m in scan.matches])
    assert found.low == found.share == found.high == 70 / 400


@pytest.mark.parametrize("true", [0, 30, 100, 170, 200])
def test_the_interval_holds_the_truth_19_times_in_20(true):
    rng, intervals = random.Random(0), [of_population(hits, 25, 200) for hits in range(26)]
    draws = (sum(n < true for n in rng.sample(range(200), 25)) for _ in range(2000))
    assert sum(low <= true <= high for low, high in map(intervals.__getitem__, draws)) >= 1900
