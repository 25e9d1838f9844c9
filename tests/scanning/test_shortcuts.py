"""What is done for speed gives the result of the plain way."""

from dataclasses import replace

import pyarrow as pa
import pytest

import unseen
from tests.scanning.test_scan import QUIZ
from tests.support import jsonl, write
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.inference.runtime import has_gpu
from unseen.items.forms import Role
from unseen.items.item import Item
from unseen.items.reading import read_benchmarks
from unseen.kernels.tokens import EDGE
from unseen.scanning.index import tables
from unseen.scanning.matching import twins
from unseen.scanning.matching.hits import Hit, Tier
from unseen.scanning.matching.ignored_texts import Ignored
from unseen.scanning.matching.text import Text
from unseen.scanning.running import stream

QUESTIONS = [
    "A beekeeper fills 48 jars with honey and sells each for 7 coins. How much does she earn?",
    "A lighthouse keeper climbs 212 steps twice a night. How many steps does he climb in a week?",
]
TEXTS = [
    f"Today's puzzle. {QUESTIONS[0]}",
    "The ferry leaves at noon.",
    "Twice each night, the keeper of a lighthouse goes up 212 steps. How many is that in a week?",
    "Eine Imkerin füllt 48 Gläser mit Honig und verkauft jedes für 7 Münzen. Was verdient sie?",
]


@pytest.fixture
def quiz(tmp_path):
    (tmp_path / "quiz.jsonl").write_bytes(jsonl({"question": each} for each in QUESTIONS))
    return tmp_path / "quiz.jsonl"


@pytest.mark.slow
def test_cached_tables_find_what_new_ones_do(quiz, own_cache, monkeypatch):
    plain = list(unseen.scan(TEXTS, quiz).iter_matches())
    assert [match.row for match in plain] == [0, 2, 3]
    monkeypatch.setattr(tables, "CACHED_ITEMS", 1)
    assert list(unseen.scan(TEXTS, quiz).iter_matches()) == plain
    assert len(list((own_cache / "tables").iterdir())) == 1
    with monkeypatch.context() as patch:
        patch.delattr(tables, "_built")
        assert list(unseen.scan(TEXTS, quiz).iter_matches()) == plain
    quiz.write_bytes(jsonl([{"question": QUESTIONS[1]}]))
    assert [match.row for match in unseen.scan(TEXTS, quiz).iter_matches()] == [2]


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_small_files_give_together_what_each_gives_alone(quiz, tmp_path, workers):
    (corpus := tmp_path / "corpus").mkdir()
    for n in range(6):
        rows = [{"id": f"{n}-{row}", "text": text} for row, text in enumerate(TEXTS[n % 3 :])]
        (corpus / f"{n}.jsonl").write_bytes(jsonl(rows))
        (corpus / f"{n}.txt").write_text(TEXTS[n % 3])
    together = list(unseen.scan(corpus, quiz, workers=workers).iter_matches())
    assert len(together) == 18
    one_by_one = [
        m for path in sorted(corpus.iterdir()) for m in unseen.scan(path, quiz).iter_matches()
    ]
    assert together == one_by_one


@pytest.mark.slow
def test_forked_workers_give_what_one_process_does(quiz, tmp_path, small_chunks, monkeypatch):
    monkeypatch.setattr(stream, "_BYTES_A_PROCESS", 1)
    in_doubt = "Wie viele Stufen steigt der Wärter des Leuchtturms in einer Woche?"
    corpus = write(
        tmp_path / "corpus.jsonl", jsonl({"text": text} for text in [*TEXTS, in_doubt] * 20)
    )
    one, three = (unseen.scan(corpus, quiz, workers=workers) for workers in (1, 3))
    assert list(one.iter_matches()) == list(three.iter_matches()) != []
    assert one.summary.models == three.summary.models and len(one.summary.models) == 3


def test_a_device_that_is_not_there_is_an_error(quiz):
    with pytest.raises(UnseenError, match="unknown device 'tpu'"):
        unseen.scan(TEXTS, quiz, device="tpu")
    if not has_gpu():
        with pytest.raises(UnseenError, match="finds no CUDA device"):
            unseen.scan(TEXTS, quiz, device="cuda")


def test_joined_batches_keep_their_roles():
    chat = replace(TextBatch.of_texts(["a", "b"]), roles=pa.array(["user", None]))
    joined = TextBatch.joined([TextBatch.of_texts(["c"]), chat])
    assert joined.roles.to_pylist() == [None, "user", None]


def test_a_field_that_loses_ignored_text_still_ends_where_it_did():
    ignored, index = "all rights are reserved by us", tables.build_index(read_benchmarks([QUIZ]))
    batch = TextBatch.of_texts([f"one day {ignored}", f"{ignored}. next day {ignored}", ignored])
    tokens = Ignored([ignored], index.vocabulary).cut_from_text(Text.of(batch, index)).tokens
    assert (tokens.flags & EDGE > 0).tolist() == [False, True, False, True]


def test_a_long_list_of_digits_is_no_number_if_a_word_follows():
    assert not twins._NUMERIC.search("0, " * 200 + "None") and twins._NUMERIC.search("0, " * 200)


def test_an_edit_with_the_same_options_in_another_order_is_no_twin():
    hit = Hit(0, 0, Role.QUESTION, 0, 0, 60, "near", 0.99, Tier.VERDICT)
    item = Item("0", "Which costs most?", "", ("peaches", "apples"), "peaches", 0)
    copied = Item("1", "Which is dearest?", "", ("apples", "peaches"), "peaches", 1)
    assert not twins.may_be_twin(hit, item, copied)
    assert twins.may_be_twin(replace(hit, kind="paraphrase"), item, copied)
