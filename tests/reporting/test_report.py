import json
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import unseen
from tests.reporting.stored import FILES, FOUND, HOSTILE, likely, store, store_hostile
from tests.support import jsonl, write
from unseen.common.messages import UnseenError
from unseen.corpus.records.chunk import Skipped
from unseen.results.seen import Seen
from unseen.results.summary import Canary, Place, Recall, Sample, SelfTest
from unseen.scanning.running.demo import EXAMPLE

QUIZ = EXAMPLE / "quiz.jsonl"
QUESTIONS = [json.loads(line)["question"] for line in QUIZ.read_text().splitlines()]


def embedded(path):
    return json.loads(re.search('"application/json">(.*?)</script>', Path(path).read_text())[1])


def review(path, *marks):
    rows = [dict(zip(("item_id", "file", "row", "mark"), m, strict=True)) for m in marks]
    rows = [{"benchmark": "quiz", **row} for row in rows]
    path.write_text(json.dumps({"format": "unseen-review", "format_version": 1, "marks": rows}))
    return path


@pytest.fixture
def folder(tmp_path):
    return store(tmp_path / "scan")


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, numbers in {"data/web/a": (0, 1), "data/sft/b": (1,), "rl/c": (2, 3, 4)}.items():
        write(tmp_path / f"{name}.jsonl", jsonl({"text": QUESTIONS[n]} for n in numbers))


def test_the_figures_are_those_of_the_pairs(folder):
    (quiz,) = unseen.report(folder).benchmarks
    stored = unseen.read_result(folder).summary.benchmarks[0]
    assert (quiz.seen, quiz.seen_certain) == (stored.seen, stored.seen_certain)
    folders = [(o.name, o.matches, o.items, o.certain_items) for o in quiz.by_folder.shown]
    assert folders == [("web", 4, 3, 2), ("chat", 1, 1, 0)]
    subjects = [(g.value, g.items, g.seen, g.seen_certain) for g in quiz.by_field[0].groups]
    assert subjects == [("fruit", 4, 3, 2), ("trees", 6, 1, 0)]
    assert [sum(bins) for bins in vars(quiz.scores).values()] == [2, 3, 2]
    assert (quiz.scores.certain[-1], quiz.scores.likely[29]) == (1, 1)
    judged = zip(quiz.judged.pairs, quiz.judged.duplicates, strict=True)
    assert {n: each for n, each in enumerate(judged) if each[0]} == {8: (1, 1), 16: (1, 0)}


@pytest.mark.parametrize("options", [{}, {"certainty": "certain"}, {"kinds": "near,paraphrase"}])
@pytest.mark.parametrize("marks", [(), (("3", FILES[0], 7, "right"), ("5", FILES[2], 0, "wrong"))])
def test_counts_and_the_threshold_curve_follow_the_definition_of_seen(folder, options, marks):
    options = {**options, "review": review(folder.parent / "marks.json", *marks)}
    scan = unseen.read_result(folder)

    def items(**more):
        return len({match.item_id for match in Seen.of(options | more).matches(scan)})

    (quiz,) = unseen.report(folder, **options).benchmarks
    assert (quiz.seen.items, quiz.seen_certain.items) == (items(), items(certainty="certain"))
    assert quiz.seen_from == [items(min_score=n / 100) for n in range(101)]
    assert quiz.certain_from == [items(min_score=n / 100, certainty="certain") for n in range(101)]
    lower = unseen.report(folder, min_score=0.25, **options)
    assert lower.benchmarks[0].seen.items == items(min_score=0.25)


def test_an_item_with_many_matches_does_not_crowd_out_the_others(tmp_path):
    crowd = [likely(0, row, 0.99 if row == 400 else 0.6) for row in range(500)]
    late = [likely(item, 500 + n, 0.5) for n, item in enumerate((1, 1, 2))]
    result = unseen.report(store(tmp_path, crowd + late, []), max_pairs=6)
    assert (result.pairs_shown, result.pairs, result.benchmarks[0].seen.matches) == (6, 503, 503)
    rows = {pair["row"] for pair in embedded(result.html)["evidence"]["pairs"]}
    assert {400, 500, 501, 502} < rows


def test_what_a_scan_did_not_cover_is_said(tmp_path):
    gaps = {
        "skipped_count": 1,
        "skipped": [Skipped("web/a.jsonl", 3, None, "broken")],
        "unchecked_bytes": 2_500_000,
        "fields_not_read": {"title": 4},
        "sample": Sample(0.1, 7, 300, 30000),
        "canaries": [Canary("GUID-1", 2, [Place("web/b.jsonl", 4, None, "text")])],
        "self_test": SelfTest(30, 0, [Recall("measured", "near", 10, 9, 0.9, 0.6, 0.98)]),
    }
    text = Path(unseen.report(store(tmp_path, **gaps)).markdown).read_text()
    for said in (
        "line 3",
        "ran without",
        "not read: title",
        "30 of 300",
        "near 90% of 10",
    ):
        assert said in text
    assert "Canary 1 is in 2 documents" in text
    assert "GUID-1" not in text and "broken" not in text  # a reason may quote the record
    assert "| quiz | 10 | 10 | 4 (40.0%) | 0 (0.0%) | 2 (20.0%) | 4 (40.0%) |" in text


def test_the_cards_command_makes_the_scan_again_and_holds_no_canary(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(
        Path("mine.jsonl"), jsonl({"x": each, "y": "Some other words here."} for each in QUESTIONS)
    )
    write(Path("a.txt"), f"GUID-1\n\n{QUESTIONS[0]}".encode())
    flags = "--question-field", "x", "--canary", "GUID-1", "--depth", "lexical"
    run("scan", "a.txt", "--against", "mine.jsonl", "--out", "first", *flags)
    card = Path("first/report.md").read_text()
    assert "GUID-1" not in card
    assert run(*shlex.split(card.splitlines()[-1])[1:], "--out", "second")[0] == 0
    assert unseen.read_result("second").matches == unseen.read_result("first").matches != []


def test_a_redacted_report_holds_nothing_of_the_items(run, tmp_path):
    canary = Canary("GUID-1", 1, [Place("web/b.jsonl", 4, None, "text")])
    skipped = [Skipped("web/a.jsonl", 3, None, "cannot parse 'quoted record'")]
    folder = store(tmp_path, canaries=[canary], skipped=skipped, skipped_count=1)
    secrets = ("pears", "grower", "hillside", "eleventy", "twelvety", "harvest", "gist0")
    secrets += ("GUID-1", "quoted record")

    def leaked(*flags):
        code, printed, _ = run("report", folder, "--json", *flags)
        assert code == 0
        everything = printed + "".join(path.read_text() for path in folder.glob("report.*"))
        return {word for word in secrets if word in everything}

    assert leaked() == set(secrets)
    assert leaked("--redact") == leaked("--redact", "--by", "subject") == set()
    page = embedded(folder / "report.html")
    assert [each["field"] for each in page["benchmarks"][0]["by_field"]] == ["subject"]
    assert page["evidence"]["counted"]["shown"] == len(FOUND)


def test_users_text_stays_text_in_markdown(tmp_path):
    text = Path(unseen.report(store_hostile(tmp_path)).markdown).read_text()
    _, *blocks = MarkdownIt("commonmark").enable("table").parse(text)  # after the signature
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} == {"text", "strong_open", "strong_close"}
    assert HOSTILE.replace("\n", " ") in [token.content for token in inline]
    assert "html_block" not in {block.type for block in blocks}


def test_out_names_the_files_and_no_other_file_is_replaced(run, folder, tmp_path):
    assert run("report", folder, "--out", tmp_path / "card" / "a.html")[0] == 0
    assert run("report", folder, "--out", tmp_path / "card" / "b.md")[0] == 0
    readme = write(tmp_path / "card" / "README.md", b"mine")
    code, _, errors = run("report", folder, "--out", readme.with_suffix(".html"))
    assert code == 2 and "README.md exists" in errors and readme.read_text() == "mine"
    assert {p.name for p in readme.parent.iterdir()} == {"a.html", "a.md", "b.md", "README.md"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "level"], "fields present: gist, subject"),
        (["--kinds", "copy"], "unknown kind"),
        (["--out", "."], "is a folder"),
        (["--max-pairs", "-1"], "at least 0"),
    ],
)
def test_bad_flags_are_explained_and_nothing_is_written(run, folder, flags, message):
    code, _, errors = run("report", folder, *flags)
    assert code == 2 and message in errors and not list(folder.glob("*report*"))


def test_a_match_of_an_unknown_item_is_refused(tmp_path):
    with pytest.raises(UnseenError, match="lacks item 99 of quiz"):
        unseen.report(store(tmp_path, [likely(99, 0, 0.9)]))


def test_a_scan_writes_the_report_that_its_results_alone_give(corpus):
    for given in ("rl", "data"):
        unseen.scan(given, QUIZ, "out", depth="lexical", workers=1)
    Path("data").rename("gone")
    again = unseen.report("out", "again.html")
    assert again.benchmarks[0].seen.items == 2
    for suffix in ("html", "md"):
        assert Path(f"out/report.{suffix}").read_bytes() == Path(f"again.{suffix}").read_bytes()


@pytest.mark.parametrize("given", [[], ["data"]])
def test_stages_label_shards_and_add_to_the_corpus(run, corpus, given):
    stages = ["--stage", "pre=data", "--stage", "SFT=./data/sft", "--stage", "RL=rl/*.jsonl"]
    flags = ["--depth", "lexical", "--workers", "1", "--out", "out"]
    assert run("scan", *given, *stages, "--against", QUIZ, *flags)[0] == 0
    assert unseen.read_result("out").summary.settings.corpus == ["data", "rl/*.jsonl"]
    found = [(o.name, o.matches) for o in unseen.report("out").benchmarks[0].by_stage]
    assert found == [("pre", 2), ("SFT", 1), ("RL", 3)]
    assert "| quiz | 2 (20.0%) | 1 (10.0%) | 3 (30.0%) |" in Path("out/report.md").read_text()


@pytest.mark.parametrize(
    ("given", "stages", "message"),
    [
        (None, {}, "no corpus"),
        (None, {"data": ""}, "needs a name and a path"),
        (None, {"a": "rl", "b": "rl/c.jsonl"}, "in two phases: a and b"),
        ("data", {"a": "lost/"}, "no such file"),
        ([{"text": "words"}], {"a": "rl"}, "in memory"),
    ],
)
def test_bad_stages_are_refused(corpus, given, stages, message):
    with pytest.raises(UnseenError, match=message):
        unseen.scan(given, QUIZ, "out", stages=stages, depth="lexical")
    assert not Path("out").exists()
