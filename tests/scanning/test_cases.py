"""Small inputs, each of a kind that a benchmark or corpus of another genre brings."""

import json

import pytest

import unseen
from tests.support import jsonl, write

NAMES = (
    *("diagram-code", "contest-format", "inline-options", "symbols", "code-and-input"),
    *("arabic-spelling", "other-formula", "other-task", "other-question", "short-rewording"),
    *("gold-patch", "tool-schema", "lean-renamed", "clinical-case", "pdf-text", "subword-pieces"),
    *("traditional-script", "escaped-unicode", "shared-stem", "integer-answer"),
)
# (case, document): a problem that is restated with next to none of its words.
MISSED = {("contest-format", 2)}


def outcomes(shared_data, tmp_path, name):
    """For each document: the items found as the same problem, and those that should be."""
    files = (shared_data / file for file in ("cases.jsonl", "more_cases.jsonl"))
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    case = next(each for each in map(json.loads, lines) if each["name"] == name)
    scanner = unseen.Scanner(write(tmp_path / "items.jsonl", jsonl(case["items"])))
    found = scanner.match(document["text"] for document in case["documents"])
    same = [[match.item_id for match in each if match.problem == "same"] for each in found]
    return [*zip(same, (document["same"] for document in case["documents"]), strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_document_holds_just_its_own_items_as_the_same_problem(shared_data, tmp_path, name):
    for n, (found, wanted) in enumerate(outcomes(shared_data, tmp_path, name)):
        assert found == wanted or (name, n) in MISSED


@pytest.mark.xfail(strict=True, reason="a known miss; see docs/figures.md")
@pytest.mark.parametrize(("name", "document"), sorted(MISSED))
def test_a_problem_in_wholly_other_words_is_found(shared_data, tmp_path, name, document):
    found, wanted = outcomes(shared_data, tmp_path, name)[document]
    assert found == wanted
