"""The pages, in a real browser."""

import json
from dataclasses import astuple
from pathlib import Path

import pytest

import unseen
from tests.reporting.stored import FILES, HOSTILE, WIDE, likely, store, store_hostile
from tests.reporting.test_report import review
from tests.support import jsonl, write
from unseen.reporting.page import audit_page, funnel_page
from unseen.results.audit import AuditResult, Finding, NotChecked, Worth
from unseen.results.boundary import FilterResult, Sample, Step
from unseen.results.intervals import of_population
from unseen.results.review import read_review
from unseen.scanning.running.demo import EXAMPLE

pytestmark = pytest.mark.slow


def show(page, folder, **options):
    page.goto(Path(unseen.report(folder, **options).html).as_uri())


def listed(page):
    headings = page.locator(".sides > :first-child > p.quiet").all_inner_texts()
    return [text.split()[-1] for text in headings]


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def marks_in(path):
    return {astuple(each)[:5] for each in read_review(path).by_key.values()}


def test_the_shares_plots_and_shared_words_are_shown(page, tmp_path):
    show(page, store(tmp_path))
    first = page.inner_text("#overview")
    shares = "40% same problem", "variant only, 40% seen"
    for words in (*shares, "2 certain, 2 likely", "paraphrase 2 (20%)", "30 documents"):
        assert words in first
    assert page.locator("figure h3").all_inner_texts() == [
        *("Matches by", "Items seen by", "Pairs by score"),
        *("Items seen by threshold", "Duplicates by cosine"),
    ]
    assert "75%, 3 of 4" in page.inner_text("#plots")
    page.get_by_label("Folder or file").select_option("file")
    assert "web/b.jsonl" in page.inner_text("#plots")
    marked = page.locator(".pair").nth(1).locator("mark").all_inner_texts()
    assert marked == ["pears", "grower5", "pears", "grower5"]


def test_a_cell_of_the_heat_map_opens_its_evidence(page, tmp_path):
    crowd = [likely(row % 9, row, 0.9) for row in range(50)]
    show(page, store(tmp_path, [*crowd, likely(1, 0, 0.6, FILES[2])], []), max_pairs=10)
    rows = [row.split() for row in page.locator("#heat tbody tr").all_inner_texts()]
    assert [(row[0], row[1], row[3]) for row in rows] == [("web", "20", "9"), ("chat", "10", "1")]
    page.fill("#search", "nothing has this")
    page.get_by_label("chat holds 1 item of quiz (10%)").click()
    assert listed(page) == ["1"] and FILES[2] in page.inner_text("#pairs")


def test_pairs_are_filtered_searched_and_sorted(page, tmp_path):
    show(page, store(tmp_path))
    assert listed(page) == ["0", "5", "0", "1", "2"]
    page.select_option("#sort", "lowest")
    page.select_option("#kind", "paraphrase")
    assert listed(page) == ["2", "1", "0"]
    page.select_option("#certainty", "not counted")
    assert listed(page) == ["3", "4"]
    page.keyboard.press("/")
    page.keyboard.type("GROWER4 web/")
    assert listed(page) == ["4"] and page.is_disabled("#save")


def test_marks_made_by_keyboard_decide_what_clean_drops(page, tmp_path):
    quiz = EXAMPLE / "quiz.jsonl"
    rows = [{"text": json.loads(line)["question"]} for line in quiz.read_text().splitlines()[:3]]
    corpus = write(tmp_path / "corpus" / "a.jsonl", jsonl(rows))
    unseen.scan(corpus, quiz, tmp_path / "scan", depth="lexical", workers=1)
    page.goto((tmp_path / "scan" / "report.html").as_uri())
    for key in "jwwrkku":  # wrong, wrong, right, then back to unmark the first
        page.keyboard.press(key)
    page.reload()
    assert page.locator('[aria-pressed="true"]').all_inner_texts() == ["Wrong", "Right"]
    marks = saved(page, tmp_path / "review.json")
    unseen.clean(tmp_path / "scan", tmp_path / "cleaned", review=marks)
    assert (tmp_path / "cleaned" / "a.jsonl").read_bytes() == jsonl(rows[1:2])


def test_a_second_review_keeps_the_marks_of_pairs_that_are_not_shown(page, tmp_path):
    folder = store(tmp_path / "scan")
    show(page, folder)
    page.locator(".pair").last.get_by_text("Right").click()
    show(page, folder, review=saved(page, tmp_path / "first.json"), max_pairs=1, redact=True)
    page.locator(".pair").get_by_text("Wrong").click()
    marks = marks_in(saved(page, tmp_path / "second.json"))
    assert marks == {("quiz", "2", FILES[1], 0, "right"), ("quiz", "1", FILES[0], 2, "wrong")}


def test_a_review_of_version_1_is_saved_by_content(page, tmp_path):
    old = review(tmp_path / "old.json", ("1", FILES[0], 2, "wrong"))
    show(page, store(tmp_path / "scan"), review=old, max_pairs=0)
    moved = store(
        tmp_path / "moved", [likely(1, 9, 0.6, FILES[2]), likely(2, 10, 0.6, FILES[2])], []
    )
    (quiz,) = unseen.report(moved, review=saved(page, tmp_path / "new.json")).benchmarks
    assert quiz.seen.items == 1


def test_one_mark_covers_the_repeats_of_a_text(page, tmp_path):
    folder = store(tmp_path / "scan", [likely(1, row, 0.9) for row in range(3)], [])
    show(page, folder)
    for key in "jv":
        page.keyboard.press(key)
    assert page.locator('[aria-pressed="true"]').all_inner_texts() == ["Variant, not the same"] * 3
    (quiz,) = unseen.report(folder, review=saved(page, tmp_path / "r.json")).benchmarks
    assert (quiz.seen.same, quiz.seen.variant, quiz.seen_certain.matches) == (0, 1, 3)


def test_the_marks_of_the_random_sample_give_an_interval(page, tmp_path):
    folder = store(tmp_path / "scan", [likely(n, n, 0.9) for n in range(200)], [], WIDE)
    show(page, folder, max_pairs=5)
    page.get_by_role("button", name="Open the sample of 25 pairs").click()
    for key in "r" * 20 + "w" * 5:
        page.keyboard.press(key)
    show(page, folder, review=saved(page, tmp_path / "r.json"))
    low, high = (count / 400 for count in of_population(20, 25, 200))
    assert "40% seen by the reviewed sample (" in page.inner_text("#overview")
    assert f"| 40.0% (95% interval {low:.1%} to {high:.1%}) |" in (folder / "report.md").read_text()


def test_markup_in_the_data_stays_text(page, tmp_path):
    show(page, store_hostile(tmp_path / "scan"))
    assert page.title() != "ran"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert page.locator(".text").all_text_contents() == [HOSTILE] * 3
    for place in ("#heat", "#benchmarks", "#notes", "#plots", ".reason"):
        assert HOSTILE in page.text_content(place)
    page.get_by_role("button", name="Wrong").click()
    assert marks_in(saved(page, tmp_path / "r.json")) == {(HOSTILE, HOSTILE, HOSTILE, 0, "wrong")}


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, tmp_path):
    path = Path(unseen.report(store(tmp_path)).html)
    path.write_text(path.read_text().replace("<body>", "<body><script>document.title=1</script>"))
    with browser.new_page(offline=True) as page:
        page.goto(path.as_uri())
        assert page.title() != "1" and page.is_visible("#overview")


def test_100_000_matches_make_a_small_page_that_says_what_it_left_out(page, tmp_path):
    show(page, store(tmp_path, [likely(row % 10, row, 0.9) for row in range(100_000)], []))
    assert (tmp_path / "report.html").stat().st_size < 2_000_000
    assert "95,000 of 100,000 matches" in page.inner_text("#left-out")
    assert "100,000 matches" in page.inner_text("#plots")
    page.click("#next")
    assert (page.locator(".pair").count(), page.inner_text("#page")) == (25, "Page 2 of 200")


def test_a_scan_that_found_nothing_has_a_report(page, tmp_path):
    show(page, store(tmp_path, [], []))
    assert "0% seen" in page.inner_text("#overview") and "NaN" not in page.inner_html("main")


def test_it_fits_a_phone_and_follows_the_theme(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    show(page, store_hostile(tmp_path))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light


def show_plain(page, path, html):
    """On a phone. Gives how often the hostile text can be read, whole."""
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(write(path, html).as_uri())
    assert page.locator("script, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    return page.text_content("body").count(HOSTILE)


def test_an_audits_page_keeps_text_as_text_and_links_to_its_findings(page, tmp_path):
    text, worth = HOSTILE, Worth(HOSTILE, 1, 0.5, HOSTILE)
    finding = Finding("group", "error", [text, "W" * 99], text, f"`{text}`", [text], worth)
    skipped = [NotChecked("target", text)]
    result = AuditResult([finding], skipped, False, text, {"train": text}, {"train": 2}, [text])
    assert show_plain(page, tmp_path / "a.html", audit_page(result)) == 10
    page.click(".patterns .error")
    assert page.text_content(":target code") == text


def test_a_filters_page_keeps_text_as_text_and_counts_all_that_was_skipped(page, tmp_path):
    text, samples = HOSTILE, [Sample(HOSTILE, 0, HOSTILE, HOSTILE + "W" * 99)]
    counts = {"shards": 1, "documents": 2, "kept": 1, "dropped": 1, "kept_tokens": 9}
    result = FilterResult(
        *(text, text, text, {"--text-field": text}),
        **counts | {"funnel": [Step("phrases", 2, 1, samples)], "kept_examples": samples},
        **{"skipped_count": 31, "skipped": [text], "notes": [text], "notice": text},
    )
    assert show_plain(page, tmp_path / "a.html", funnel_page(result)) == 11
    assert "Skipped: 30 more" in page.inner_text("body")
