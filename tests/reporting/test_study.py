"""Duplicates among each item's nearest texts, by phase of training."""

from dataclasses import astuple
from pathlib import Path

import pytest

import unseen
from tests.reporting.test_page import saved
from tests.reporting.test_report import embedded
from tests.scanning.test_deep import bags_of_words
from tests.scanning.test_scan import FILLER, QUIZ
from tests.serving import serving
from tests.support import jsonl, write

pytestmark = [pytest.mark.usefixtures("own_cache"), pytest.mark.slow]
RETOLD = "Ingrid plants tulips in rows, with bulbs in each row."


@pytest.fixture
def scanned(run, tmp_path, monkeypatch):
    """Runs the study's one command, with more flags."""
    monkeypatch.chdir(tmp_path)
    write(Path("web.jsonl"), jsonl({"text": FILLER * n, "site": "a"} for n in range(1, 5)))
    write(Path("chats.jsonl"), jsonl([{"text": RETOLD, "site": "forum"}]))
    with serving(bags_of_words) as server:
        command = (
            "scan --stage pretraining=web.jsonl --stage SFT=chats.jsonl --out scan --depth deep "
            f"--top-k 2 --embedder e --embedder-url {server.url} --source-field site"
        )
        yield lambda more="": run(
            *f"{command} {more}".format(server.url).split(), "--against", QUIZ
        )


def test_the_judge_gives_the_share_in_each_phase(scanned):
    code, out, _ = scanned("--judge {} --judge-model m --judge-all")
    assert code == 0 and "quiz SFT 1 (10.0%) 0 10 of 10" in " ".join(out.split())
    assert "| quiz | pretraining | 0 (0.0%) | 0 | 20 of 20 |" in Path("scan/report.md").read_text()
    assert astuple(unseen.report("scan").nearest[-1]) == ("quiz", None, 1, 0.1, 0, 30, 30)
    assert [match.source for match in unseen.read_result("scan").matches] == ["forum"]


def test_a_review_of_the_pairs_gives_it_too_and_clean_follows(scanned, page):
    assert "quiz all unknown 10 0 of 30" in " ".join(scanned()[1].split())
    page.goto(Path("scan/report.html").absolute().as_uri())
    page.get_by_role("button", name="Review these pairs").click()
    assert page.inner_text("#count") == "30 of 30 pairs"
    for search, mark in (("quiz-9 chats", "Right"), ("quiz-2 chats", "Wrong")):
        page.fill("#search", search)
        page.get_by_role("button", name=mark).click()
    review = saved(page, Path("review.json"))
    reviewed = unseen.report("scan", review=review)
    assert astuple(reviewed.nearest[1]) == ("quiz", "SFT", 1, 0.1, 8, 10, 2)
    assert reviewed.benchmarks[0].seen.matches == 1
    page.reload()
    assert "SFT 1 (10.0%) 8 2 of 10" in " ".join(page.inner_text("#study").split())
    assert unseen.clean("scan", dry_run=True, review=review).dropped == 1


def test_marked_pairs_make_room_for_the_next(scanned):
    scanned()

    def shown(**options):
        pairs = embedded(unseen.report("scan", max_pairs=5, **options).html)["evidence"]["nearest"]
        return [pair["key"] for pair in pairs]

    first, place = shown(), {"benchmark": "quiz", "item_id": 0, "file": "web.jsonl", "row": 0}
    marks = [place | {"key": key, "mark": "wrong"} for key in first]
    review = {"format": "unseen-review", "format_version": 2, "marks": marks}
    later = shown(review=write(Path("review.json"), jsonl([review])))
    assert len(later) == 5 and not {*first} & {*later}
