"""Which source is to blame, and how badly."""

import json

import pytest

import unseen
from tests.scanning.test_scan import FILLER, QUESTIONS, QUIZ, ROWS, scan
from tests.support import FORMATS, NESTED_FORMATS, jsonl, write
from unseen.results import sources
from unseen.results.sources import source_names


def table(rows):
    return [(row.name, row.documents, row.matched, row.items["quiz"]) for row in rows]


@pytest.fixture
def mix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "mix/web/2024/a.jsonl", jsonl(ROWS[:30]))
    write(tmp_path / "mix/web/b.jsonl", jsonl([*ROWS[:10], {"text": " ".join(QUESTIONS[3:5])}]))
    write(tmp_path / "mix/books/a.jsonl", jsonl(ROWS[:3]))
    write(tmp_path / "mix/chats.jsonl", jsonl(ROWS[:4]))


@pytest.mark.usefixtures("mix")
@pytest.mark.parametrize(
    "corpus", ["mix/", "mix/**/*.jsonl", ["./mix/web/", "mix/books", "mix/chats.jsonl"]]
)
def test_a_source_is_a_top_folder_or_file(corpus):
    rows = scan(corpus).summary.sources
    assert table(rows) == [("web", 41, 5, 5), ("chats.jsonl", 4, 1, 1), ("books", 3, 0, 0)]
    assert rows[1].share == 0.25


def test_sources_of_one_name_are_told_apart_and_a_hub_data_set_is_one():
    files = ["a/data/1", "b/data/1", "hf://datasets/own/set@v1/x/1", "s3://bucket/web/x/1"]
    given = ["a/data", "b/data", "hf://datasets/own/set@v1", "s3://bucket/web/"]
    names = source_names(given, [(file, file, "") for file in files])
    assert names == ["a/data", "b/data", "own/set", "web"]


@pytest.mark.usefixtures("mix")
def test_the_terminal_the_card_and_clean_give_each_source(run, tmp_path):
    _, out, _ = run("scan", "mix", "--against", QUIZ, "--depth", "lexical", "--out", "scan")
    assert "web 41 5 (12.2%) quiz 5" in " ".join(out.split())
    assert "| web | 41 | 5 (12.2%) | 5 |" in (tmp_path / "scan/report.md").read_text()
    assert table(unseen.report("scan", kinds="code").sources)[0] == ("web", 41, 0, 0)
    _, out, _ = run("clean", "scan", "--out", "cleaned")
    assert "web: 41 documents: 5 dropped." in out and "books: 3 documents: none has" in out


@pytest.mark.usefixtures("mix")
def test_a_scan_from_before_sources_has_them_in_its_report(tmp_path):
    expected = scan("mix", "scan").summary.sources
    stored = json.loads((path := tmp_path / "scan/summary.json").read_bytes())
    for each in (stored, *stored["shards"]):
        each.pop("sources", None), each.pop("source", None)
    path.write_text(json.dumps(stored))
    assert unseen.report("scan").sources == expected


@pytest.mark.usefixtures("small_units")
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
@pytest.mark.parametrize("rows", [100, 12])
def test_a_field_names_the_sources_of_a_mixed_file(tmp_path, name, rows):
    values = [["forum", " " * (n % 2 == 0) + "wiki", None][n // 10 % 3] for n in range(rows)]
    is_nested = name in NESTED_FORMATS
    mixed = [
        row | ({"meta": {"set": value}} if is_nested else {"meta.set": value})
        for row, value in zip(ROWS, values, strict=False)
    ]
    result = scan(write(tmp_path / name, FORMATS[name](mixed)), source_field="meta.set")
    few = [("forum", 10, 1, 1), ("wiki", 2, 0, 0)]
    many = [("forum", 40, 4, 4), (name, 30, 3, 3), ("wiki", 30, 3, 3)]
    assert table(result.summary.sources) == (many if rows == 100 else few)
    assert [match.source for match in result.matches] == values[3::10]


def test_a_source_field_that_no_document_has_is_refused():
    with pytest.raises(unseen.UnseenError, match=r"no source field 'set'.*\n  fields present: id"):
        scan(ROWS, source_field="set")


@pytest.mark.parametrize("room", [sources.MOST_COUNTED, 1000])
def test_thousands_of_sources_roll_up(tmp_path, monkeypatch, room):
    monkeypatch.setattr(sources, "MOST_COUNTED", room)
    rows = [{"site": n, "text": FILLER if n % 50 else QUESTIONS[n % 3]} for n in range(3000)]
    result = scan(write(tmp_path / "a.jsonl", jsonl(rows)), tmp_path / "scan", source_field="site")
    *named, rest = result.summary.sources
    assert len(named) == 40 and sum(row.matched for row in named) + rest.matched == 60
    assert (rest.documents, rest.items) == (2960, {"quiz": 3})
    assert rest.name == f"{min(room, 3000) - 40:,} other sources"
    assert unseen.report(result).sources == result.summary.sources
    assert unseen.clean(result, dry_run=True).sources[-1].dropped == rest.matched
