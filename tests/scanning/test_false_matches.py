import pytest

import unseen
from perf import data
from tests.scanning.test_scan import QUESTIONS, QUIZ
from tests.support import a_match, jsonl, write
from unseen.items.reading import read_benchmarks
from unseen.scanning.checks.false_matches import HIDDEN, FalseMatchCounter
from unseen.scanning.running.demo import EXAMPLE

CORPUS = EXAMPLE / "corpus.jsonl"


def likely(score, row, **changes):
    return a_match(score=score, row=row, certainty="likely", **changes)


def counter_of(scores, decoys=True):
    counter = FalseMatchCounter(read_benchmarks([QUIZ]), decoys, unseen.ItemFields())
    counter.count([likely(score, row) for row, score in enumerate(scores)])
    return counter


def test_pairs_under_the_threshold_raise_the_estimate_and_true_matches_do_not():
    assert counter_of([0.3] * 40 + [0.99] * 5).estimate("quiz", 0.5, 5).expected == 5
    assert counter_of([0.99] * 500).estimate("quiz", 0.5, 500).expected == 0


@pytest.mark.slow
def test_the_estimate_is_near_the_count_where_matches_come_by_chance(shared_data, tmp_path):
    """Each corpus is of its benchmark's genre, by other authors."""
    mintaka = dict.fromkeys(row["a"] for row in data.rows("pairs/mintaka"))
    trivia = write(tmp_path / "mintaka.jsonl", jsonl({"question": each} for each in mintaka))
    estimates = [
        unseen.scan(data.path_of(corpus), benchmark).summary.benchmarks[0].false_matches
        for corpus, benchmark in (
            ("pools/codenet_statements", data.path_of("wide/benchmarks/codeforces")),
            ("pools/openbookqa", data.path_of("wide/benchmarks/arc_challenge")),
            ("wide/corpus/trivia", trivia),
        )
    ]
    count = sum(each.likely for each in estimates)
    assert 0 < count <= sum(each.by_score["0.5"] for each in estimates) <= 3 * count


@pytest.mark.slow
def test_the_estimate_changes_no_pair_and_true_duplicates_do_not_count_as_false():
    result, every, without = (unseen.scan(CORPUS, QUIZ, decoys=d) for d in (True, "all", False))
    assert result.matches == every.matches == without.matches
    false = result.summary.benchmarks[0].false_matches
    assert false.likely > 2 and not false.decoys and false.expected < 1
    assert every.summary.benchmarks[0].false_matches == false
    assert without.summary.benchmarks[0].false_matches is None


@pytest.mark.slow
def test_own_decoys_that_fire_raise_the_estimate_and_the_threshold(run, tmp_path):
    # Decoys that are in truth reworded in the corpus stand in for chance matches.
    quiz, decoys = (
        write(tmp_path / name, jsonl({"question": text} for text in texts))
        for name, texts in (("q.jsonl", QUESTIONS[:4]), ("d.jsonl", QUESTIONS[4:]))
    )
    false = unseen.scan(CORPUS, quiz, decoys=decoys).summary.benchmarks[0].false_matches
    assert (false.likely, false.decoy_matches, false.expected) == (3, 2, round(2 * 4 / 6, 1))
    # The other way round, the decoys' matches outscore the items'.
    flags = "--decoys", quiz, "--max-false-share", 0.01, "--out", tmp_path / "out"
    _, out, _ = run("scan", CORPUS, "--against", decoys, *flags)
    result = unseen.read_result(tmp_path / "out")
    threshold = result.summary.settings.threshold
    assert "For a false share of 0.01" in out
    assert result.summary.benchmarks[0].false_matches.expected == 0
    assert all(m.certainty == "certain" or m.score >= threshold for m in result.matches)
    assert any(pair.score > 0.9 for pair in result.iter_borderline())


@pytest.mark.parametrize(("share", "threshold"), [(0.01, 0.9), (0.1, 0.6), (0.15, 0.3)])
def test_the_threshold_is_the_lowest_that_keeps_the_share(share, threshold):
    decoys = FalseMatchCounter(read_benchmarks([QUIZ]), QUIZ, unseen.ItemFields())
    scores = [0.9] * 10 + [0.6] * 10 + [0.3] * 10
    decoys.count([likely(score, row) for row, score in enumerate(scores)])
    decoys.count([likely(score, 99, benchmark=HIDDEN) for score in (0.7, 0.55, 0.55)])
    assert decoys.threshold(share, usual=0.5) == threshold
