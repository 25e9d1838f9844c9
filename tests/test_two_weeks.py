"""An engineer's two weeks, on real data. The marks follow a rule, and are no one's judgement."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import unseen
from tests.reporting.test_page import saved
from tests.scanning.test_resume import outcome
from tests.support import write

pytestmark = pytest.mark.slow


def lines_of(path):
    return gzip.decompress(path.read_bytes()).splitlines(keepends=True)


def test_two_weeks(shared_data, tmp_path, monkeypatch, run, page):
    monkeypatch.chdir(tmp_path)
    humaneval, mbpp, gsm8k = (
        shared_data / f"benchmarks/{name}.jsonl.gz" for name in ("humaneval", "mbpp", "gsm8k")
    )
    for source, name, count in (
        ("code", "corpus/codealpaca", None),
        ("web", "corpus/web", 50),
        ("rewritten", "duplicates/gsm8k", 150),
    ):
        rows = lines_of(shared_data / f"{name}.jsonl.gz")[:count]
        write(Path("mix", source, "0.jsonl"), b"".join(rows))

    def scan(corpus, out, *more):
        return run(
            "scan", corpus, "--workers", 1, "--out", out, "--against", humaneval, gsm8k, *more
        )

    assert scan("mix", "first", "--fail-above", 0)[0] == 1
    sources = {row.name: row for row in unseen.read_result("first").summary.sources}
    assert sources["rewritten"].share > 0.5 > sources["code"].share > sources["web"].share

    page.goto(Path("first/report.html").absolute().as_uri())
    page.get_by_role("button", name="Open the sample").click()
    page.keyboard.press("j")
    for n in range(int(page.inner_text("#count").split()[0])):
        page.keyboard.press("rwv"[n % 3])
    page.locator("#heat button[aria-label^='code holds'][name=humaneval]").click()
    assert "mix/code/0.jsonl" in page.inner_text("#pairs")
    review = "--review", saved(page, Path("review.json"))

    code, out, _ = run("clean", "first", "--out", "cleaned", "--workers", 1, *review)
    assert code == 0 and "web: 50 documents: none has a match" in out
    assert scan("cleaned", "latest", "--fail-above", 0)[0] == 1  # the wrong matches are still there
    assert scan("cleaned", "latest", "--fail-above", 0, *review)[0] == 0
    assert run("report", "first", "--after", "latest", *review)[0] == 0
    assert "95% interval" in Path("first/report.md").read_text()

    shutil.copytree("latest", "last-week")
    exercises = lines_of(shared_data / "wide/corpus/python_exercises.jsonl.gz")
    leak = json.dumps({"text": json.loads(lines_of(gsm8k)[-1])["question"]}).encode()
    write(Path("cleaned/exercises/0.jsonl"), b"".join([*exercises, leak]))
    code, _, err = scan("cleaned", "latest", mbpp, "--fail-above", 0, "--baseline", "last-week")
    assert code == 1 and "looking only for mbpp in 3 shards" in err
    assert "gate failed: gsm8k: 1 of 1,319 items seen in new matches" in err
    scan("cleaned", "fresh", mbpp)
    assert outcome(Path("latest")) == outcome(Path("fresh"))

    changes = unseen.diff("last-week", "latest")
    matches = unseen.read_result("latest").matches
    new = [m for m in matches if m.benchmark == "mbpp" or "exercises" in m.file]
    assert (changes.new, changes.gone, changes.changed) == (new, [], [])
    assert 0 < len(new) < len(matches)

    assert run("clean", "latest", "--out", "release", "--workers", 1, *review)[0] == 0
    assert scan("release", "last", mbpp, "--fail-above", 0, *review)[0] == 0
    assert run("report", "latest", "--after", "last", *review)[0] == 0
    card = Path("latest/report.md").read_text()
    assert "| exercises |" in card and "Items of mbpp" in card and "not scanned" not in card
