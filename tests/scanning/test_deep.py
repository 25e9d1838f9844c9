"""The search over every window. The items are model-written."""

import json
import zlib

import numpy as np
import pytest

import unseen
from tests.scanning.test_scan import FILLER, QUESTIONS, QUIZ
from tests.serving import asked, opinion, serving
from tests.support import jsonl, write
from unseen.corpus.batch import TextBatch
from unseen.inference.embedders import cached_vectors, open_embedder
from unseen.inference.minilm import MiniLM
from unseen.items.reading import read_benchmarks
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.nearest import NearestForms
from unseen.scanning.matching.text import Text
from unseen.scanning.running.demo import EXAMPLE

pytestmark = [pytest.mark.usefixtures("own_cache"), pytest.mark.slow]
CORPUS = EXAMPLE / "corpus.jsonl"
TEXTS = [json.loads(line)["text"] for line in CORPUS.read_text("utf-8").splitlines()]


def bags_of_words(request):
    if "messages" in request:
        item, text = asked(request).split("<corpus")
        return opinion("equivalent" if "Ingrid" in item and "tulips" in text else "unrelated")
    hashed = ([zlib.crc32(word.encode()) % 256 for word in t.split()] for t in request["input"])
    bags = [np.bincount(words, minlength=256).tolist() for words in hashed]
    return {"data": [{"index": n, "embedding": bag} for n, bag in enumerate(bags)][::-1]}


def test_an_item_among_other_sentences_is_a_window_whatever_the_batch():
    index = build_index(read_benchmarks([QUIZ]))
    nearest = NearestForms(index, open_embedder())
    documents = ["", TEXTS[2], FILLER * 125 + QUESTIONS[4] + " " + FILLER * 20]
    text = Text.of(TextBatch.of_texts(documents), index)
    places, cosines = nearest.search(text)
    form, start, end, document = places[cosines.argmax()]
    assert (index.form_list[form].text, document) == (QUESTIONS[4], 2)
    assert QUESTIONS[4].endswith(text.quote(start, end)) and end - start > 20
    alone = nearest.search(Text.of(TextBatch.of_texts(documents[1:2]), index))
    assert np.array_equal(alone[0][:, :3], places[places[:, 3] == 1, :3])
    assert np.array_equal(alone[1], cosines[places[:, 3] == 1])


def test_a_deep_scan_finds_what_the_default_does_and_lists_the_nearest(run, tmp_path):
    flags = "--depth", "deep", "--top-k", 2, "--out", tmp_path / "out"
    assert run("scan", CORPUS, "--against", QUIZ, *flags)[0] == 0
    deep = unseen.read_result(tmp_path / "out")
    found, nearest = {(m.item_id, m.row) for m in deep.matches}, list(deep.iter_nearest())
    assert [(n.item_id, n.rank) for n in nearest] == [
        (f"quiz-{item}", rank) for item in range(1, 11) for rank in (1, 2)
    ]
    assert all(TEXTS[each.row][each.start : each.end] == each.excerpt for each in nearest)
    usual = {(m.item_id, m.row) for m in unseen.scan(CORPUS, QUIZ, tmp_path / "out").matches}
    assert usual <= found & {(each.item_id, each.row) for each in nearest if each.rank == 1}
    assert not (tmp_path / "out" / "nearest.jsonl").exists()


def test_a_duplicate_with_no_word_in_common_reaches_the_judge(tmp_path):
    question = "A farmer has 12 cows and buys 6 more. How many cows does he own?"
    retold = (
        "Some rancher keeps cattle, one dozen, then purchases half that again. What herd results?"
    )
    benchmark = write(tmp_path / "cows.jsonl", jsonl([{"question": question}]))
    assert not list(unseen.scan([retold], benchmark).iter_borderline())
    (pair,) = unseen.scan([FILLER, retold], benchmark, depth="deep").iter_borderline()
    assert (pair.row, pair.signals["tier"]) == (1, "nearest")
    with serving(lambda request: opinion("equivalent")) as server:
        judged = unseen.scan([retold], benchmark, depth="deep", judge=server.url, judge_model="m")
    assert [match.certainty for match in judged.matches] == ["certain"]


@pytest.mark.usefixtures("small_chunks")
def test_the_nearest_windows_can_be_served_and_judged_by_any_number_of_workers():
    corpus = [*[FILLER * 9] * 4, "Ingrid plants tulips in rows, with bulbs in each row."]
    with serving(bags_of_words) as server:
        options = {"embedder": "e", "embedder_url": server.url, "depth": "deep", "top_k": 2}
        options |= {"judge": server.url, "judge_model": "m", "judge_all": True}
        one, four = (unseen.scan(corpus, QUIZ, workers=n, **options) for n in (1, 4))
    nearest = list(one.iter_nearest())
    assert nearest == list(four.iter_nearest())
    assert [each.judge.verdict for each in nearest].count("rejected") == 19
    assert [(m.item_id, m.row, m.certainty) for m in one.matches] == [("quiz-9", 4, "certain")]


def test_an_item_is_embedded_once_for_each_model():
    with serving(bags_of_words) as server:
        first = cached_vectors(open_embedder("e", server.url), ["a b", "c", "a b"])
        again = cached_vectors(open_embedder("e", server.url), ["c", "d"])
        cached_vectors(open_embedder("other", server.url), ["c"])
    asked = [request["input"] for request in server.requests[1::2]]  # between probes of the model
    assert asked == [["a b", "c"], ["d"], ["c"]]
    assert np.array_equal(first[1], again[0])
    assert np.count_nonzero(first, axis=1).tolist() == [2, 1, 2]


@pytest.mark.parametrize("answer", [404, {"data": []}, b"<html>"])
def test_an_embedder_that_fails_stops_the_scan(answer):
    with serving(lambda _: answer) as server, pytest.raises(unseen.UnseenError, match="no vectors"):
        unseen.scan(CORPUS, QUIZ, depth="deep", embedder="e", embedder_url=server.url)


def test_a_sentence_transformers_model_agrees_with_its_copy_for_onnx():
    pytest.importorskip("sentence_transformers")
    named = open_embedder("sentence-transformers/all-MiniLM-L6-v2")
    assert (named.embed(QUESTIONS) * MiniLM().embed(QUESTIONS)).sum(axis=1).min() > 0.95
    assert len(named.revision) == 40


@pytest.mark.parametrize(
    "row",
    [
        {
            "narrative": " ".join(QUESTIONS[:3]),
            "question": "Who is the most likely murderer?",
            "choices": "['Odile', 'Tobias']",
            "answer_index": 1,
            "answer_choice": "Tobias",
        },
        {"id": "lgp-2x2-0", "size": "2*2", "puzzle": QUESTIONS[3], "solution": {"rows": [["1"]]}},
        {"description": QUESTIONS[5], "input_format": "One line.", "output_format": "A number."},
    ],
    ids=["MuSR", "ZebraLogic", "CodeForces"],
)
def test_the_papers_layouts_need_no_flag(tmp_path, row):
    parts = "narrative", "question", "puzzle", "description", "input_format", "output_format"
    copy = "\n\n".join(row[name] for name in parts if name in row)
    result = unseen.scan([FILLER, copy], write(tmp_path / "b.jsonl", jsonl([row])), depth="deep")
    assert [(match.row, match.kind) for match in result.matches] == [(1, "exact")]
