import zipfile
from pathlib import Path

import numpy as np
import pytest

import unseen
from tests.scanning.test_scan import QUIZ
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.items.item import Benchmark, Item
from unseen.scanning.index.saved import MANIFEST, is_index_file, load_benchmarks, save_index
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.matcher import Matcher

JARS = "A beekeeper fills 48 jars with honey and sells each jar at the harbour market for 7 coins."
CHOICES = ("rises in a recession", "is zero at full employment", "includes job seekers", "is fixed")
ITEMS = (
    Item("jars", f"{JARS} How many coins does she get?", answer="336", metadata={"level": 2}),
    Item("generic", "Which of the following is true?"),
    Item("empty", "?!"),
    Item("title", "The natural rate of unemployment", choices=CHOICES, answer_index=2),
    Item("formula", "−4 + (−3) =", choices=("−7", "−1", "1", "7")),
    Item(
        "chinese", "一个养蜂人装了四十八罐蜂蜜，在港口的集市上每罐卖七个硬币，她一共得到多少硬币？"
    ),
    Item("forms", "Name the author.", restatements=("Who penned the Saga of the Nine Ferrymen?",)),
)
BENCHMARK = Benchmark("b", ITEMS, "b.jsonl", "abc", {"question": "q"})


def found(*texts, index=None, depth="semantic"):
    matcher = Matcher(index or build_index([BENCHMARK]), depth)
    return [(m.row, m.item_id, m.kind) for m in matcher.match(TextBatch.of_texts(texts)).matches]


def test_items_that_nothing_could_identify_are_listed_and_never_matched():
    assert [item for _, item, _ in build_index([BENCHMARK]).unscannable] == [
        "generic",
        "empty",
        "forms",
    ]
    assert not found("Which of the following is true?", "?!", "")


def test_a_bare_term_is_a_heading_unless_its_choices_follow():
    question = ITEMS[3].question
    texts = (f"{question}\n\nEconomists differ on it.", "\n".join([question, *CHOICES]))
    assert found(*texts) == [(1, "title", "exact")]


def test_a_bare_formula_needs_its_operators():
    texts = ("four three, then 7 1 and 1 7", "4 3 7 1 1 7", "-4 + (-3) =\nA. -7\nB. -1\nC. 1\nD. 7")
    assert found(*texts) == [(2, "formula", "exact")]


@pytest.mark.parametrize("depth", ["lexical", "semantic"])
def test_typos_and_new_numbers_are_named_as_such(depth):
    question = ITEMS[0].question
    edited = question.replace("honey", "hony").replace("the harbour", "the busy harbour")
    renumbered = question.replace("48", "65").replace("7", "9")
    assert found(edited, renumbered, depth=depth) == [(0, "jars", "near"), (1, "jars", "template")]


@pytest.mark.parametrize("depth", ["lexical", "semantic"])
def test_a_statement_of_the_fact_is_not_the_question(depth):
    fact = "painted the ceiling of the Scrovegni Chapel in Padua"
    index = build_index([Benchmark("b", (Item("who", f"Who {fact}?", answer="Giotto"),))])
    texts = (f"Giotto {fact}.", f"Who once {fact}?")
    assert {row for row, _, _ in found(*texts, index=index, depth=depth)} == {1}


def test_a_script_without_spaces_is_matched_inside_a_sentence():
    assert found(f"老师问{ITEMS[5].question}请回答", depth="lexical") == [(0, "chinese", "exact")]


def test_a_restatement_finds_its_item():
    assert found(ITEMS[6].restatements[0]) == [(0, "forms", "paraphrase")]


def test_an_item_may_straddle_two_fields():
    batch = TextBatch.of_texts([JARS, "How many coins does she get?"])
    fields = {"piece_fields": np.arange(2), "field_names": ["instruction", "input"]}
    row = TextBatch("f", batch.pieces, first_piece=np.array([0, 2]), rows=np.zeros(1), **fields)
    matcher = Matcher(build_index([BENCHMARK]), "lexical")
    (match,) = matcher.match(row).matches
    assert [span.field for span in match.spans] == ["instruction", "input"]
    assert match.kind == "exact"
    assert all(match.kind != "exact" for match in matcher.match(batch).matches)


def test_decoys_leave_the_real_items_as_they_were():
    decoys = Benchmark("decoys", tuple(Item(str(n), f"{JARS} And {n} more?") for n in range(9)))
    plain, mixed = build_index([BENCHMARK]), build_index([BENCHMARK], decoys)
    for name in ("weights", "traits"):
        ours = getattr(plain.forms, name)
        np.testing.assert_array_equal(getattr(mixed.forms, name)[: len(ours)], ours)


def test_a_saved_index_opens_as_it_was(tmp_path):
    save_index(build_index([BENCHMARK]), path := tmp_path / "index")
    assert is_index_file(path) and tuple(load_benchmarks(path)) == (BENCHMARK,)


def test_a_damaged_or_newer_index_is_named(tmp_path):
    save_index(build_index([BENCHMARK]), path := tmp_path / "index")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UnseenError, match="is damaged"):
        load_benchmarks(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(MANIFEST, '{"format_version": 99}')
    with pytest.raises(UnseenError, match="format version 99"):
        load_benchmarks(path)


def test_an_index_in_a_kind_of_zip_that_cannot_be_read_is_called_damaged(tmp_path):
    data = bytearray(Path(unseen.index(QUIZ, tmp_path / "a").path).read_bytes())
    data[data.index(b"PK\x01\x02") + 6] = 235  # the version needed to read it
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(unseen.UnseenError, match="is damaged"):
        unseen.index(tmp_path / "a", tmp_path / "b")
