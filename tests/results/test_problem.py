"""The same problem and its variants are counted apart, wherever matches are counted."""

import json
import subprocess
import sys

import pytest

import unseen
from tests.reporting.stored import FILES, likely, store
from tests.support import a_match, jsonl, write
from unseen.cli.gate import Gate
from unseen.cli.tables import print_scan
from unseen.results.sections import SectionJoiner

FOUND = [
    a_match(item_id="0", file=FILES[0]),
    likely(1, 1, 0.9, kind="template", certainty="certain"),
    likely(1, 2, 0.7),
    likely(2, 3, 0.9, kind="template"),
]


@pytest.fixture
def folder(tmp_path):
    return store(tmp_path / "scan", FOUND)


def test_the_kind_decides_only_if_nothing_else_does():
    assert [match.problem for match in FOUND] == ["same", "variant", "same", "variant"]
    assert a_match(kind="template", problem="same").problem == "same"


def test_an_item_with_both_is_the_same_problem(folder):
    (quiz,) = unseen.read_result(folder).summary.benchmarks
    assert (quiz.seen.same, quiz.seen.variant, quiz.seen.items) == (2, 1, 3)
    assert (quiz.seen_certain.same, quiz.seen_certain.variant) == (1, 1)


def test_an_older_scan_gives_the_same_counts(folder):
    before = unseen.read_result(folder)
    summary = json.loads((folder / "summary.json").read_text())
    for name in ("seen", "seen_certain"):
        del summary["benchmarks"][0][name]["same"], summary["benchmarks"][0][name]["variant"]
    rows = list(map(json.loads, (folder / "matches.jsonl").read_text().splitlines()))
    assert all(row.pop("problem") for row in rows)
    write(folder / "summary.json", json.dumps(summary).encode())
    write(folder / "matches.jsonl", jsonl(rows))
    after = unseen.read_result(folder)
    assert (after.summary, after.matches) == (before.summary, FOUND)


def test_the_same_problem_in_one_section_beats_a_variant_in_another():
    joiner = SectionJoiner()
    joiner.add(0, [a_match(kind="template")], [], [])
    joiner.add(80, [a_match(kind="paraphrase", score=0.6)], [], [])
    (match,), _, _ = joiner.joined({("quiz", "1"): 0})
    assert (match.problem, match.kind) == ("same", "paraphrase")


def test_the_terminal_and_the_report_lead_with_the_same_problem(folder, capsys):
    print_scan(unseen.read_result(folder), None)
    assert "quiz 10 10 2 (20%) 1 (10%)" in " ".join(capsys.readouterr().out.split())
    unseen.report(folder)
    assert "| quiz | 10 | 10 | 2 (20.0%) | 1 (10.0%) |" in (folder / "report.md").read_text()


def test_same_only_leaves_variants_out_of_the_report_and_the_gate(folder):
    (quiz,) = unseen.report(folder, same_only=True).benchmarks
    assert (quiz.seen.items, quiz.seen.variant, quiz.seen_from[50]) == (2, 0, 2)
    result = unseen.read_result(folder)
    assert [Gate(0.25, same_only=only).exit_code(result) for only in (False, True)] == [1, 0]


def test_rescore_scores_variants_apart(folder, tmp_path):
    log = write(tmp_path / "log.jsonl", jsonl({"id": n, "correct": n < 2} for n in range(10)))
    (score,) = unseen.rescore(folder, log).results
    assert (score.same.seen.n, score.variant.n, score.same.unseen.n, score.seen.n) == (2, 1, 7, 3)
    assert (score.same.gap.difference, score.variant.score) == (1, 0)
    (score,) = unseen.rescore(folder, log, same_only=True).results
    assert (score.seen.n, score.variant.n, score.unseen.n) == (2, 0, 8)


@pytest.mark.slow
def test_the_flag_and_the_projects_file_set_same_only(folder, tmp_path):
    config = write(tmp_path / "unseen.toml", b"same_only = true")
    for flags in (["--same-only"], ["--config", config]):
        command = [sys.executable, "-m", "unseen", "report", folder, "--json", *flags]
        printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        assert printed["benchmarks"][0]["seen"]["items"] == 2
