import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen.boundary
from tests.boundary.texts import ADULT, COLLEGE, LESSON, STORY, decisions
from tests.support import NESTED_FORMATS, delimited, jsonl
from unseen.boundary.filtering.passages import find_passages
from unseen.boundary.labels import read_batches
from unseen.boundary.rules import Rules
from unseen.boundary.stages.cascade import Cascade
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields

FORMATS = NESTED_FORMATS | {"csv": delimited, "csv.gz": lambda rows: gzip.compress(delimited(rows))}
MIXED = f"Home 🏠\nShop\n\n{STORY}\n\n{COLLEGE}\n\n{LESSON}\n\nBack to top"
CUT = f"{STORY}\n\n{LESSON}"


def kept_texts(out):
    batches = read_batches(out / "kept", CorpusFields(), [])
    return [text for batch in batches for text in batch.pieces.to_pylist()]


@pytest.mark.parametrize("name", [each for each in FORMATS if each != "objects.json"])
def test_a_page_is_cut_to_its_passages_in_its_own_format(tmp_path, small_chunks, name):
    texts = [COLLEGE, MIXED, "", STORY, MIXED]
    rows = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    (path := tmp_path / f"corpus.{name}").write_bytes(FORMATS[name](rows))
    result = unseen.boundary.filter(path, tmp_path / "o", passages=True)
    assert (result.kept, result.kept_in_part) == (3, 2)
    found = [
        [text[each["start"] : each["end"]] for each in decision["passages"]]
        for text, decision in zip(texts, decisions(tmp_path / "o"), strict=True)
    ]
    assert found == [[], [STORY, LESSON], [], [STORY], [STORY, LESSON]]
    assert kept_texts(tmp_path / "o") == [CUT, STORY, CUT]
    assert (
        unseen.boundary.filter(result.kept_folder, tmp_path / "b").kept_tokens == result.kept_tokens
    )


def test_a_long_plain_text_is_cut_too(run, tmp_path, small_chunks):
    (path := tmp_path / "book.txt").write_text(MIXED)
    code, printed, _ = run("boundary", "filter", path, "--out", tmp_path / "o", "--passages")
    assert code == 0 and "Cut down to passages: 1" in printed
    assert (tmp_path / "o/kept/book.txt").read_text() == CUT


@pytest.mark.parametrize("name", ["page.txt", "page.csv"])
def test_a_cut_page_stays_in_windows_1252(tmp_path, name):
    page = f"{STORY} Then they all went to the café.\n\n{COLLEGE}"
    saved = page if name == "page.txt" else delimited([{"id": "é", "text": page}]).decode()
    (tmp_path / name).write_bytes(saved.encode("cp1252"))
    assert unseen.boundary.filter(tmp_path / name, tmp_path / "o", passages=True).kept_in_part == 1
    assert "the café." in (tmp_path / "o/kept" / name).read_text("cp1252")


def test_a_wrapped_sentence_is_not_cut_at_a_name():
    story = f"One fine morning, when the sun was up over the hill, little\nPeter went out. {STORY}"
    ((_, (start, end), _),) = find_passages(Cascade(Rules()), {0: f"{story}\n\n{COLLEGE}"})
    assert (start, end) == (0, len(story))


def test_other_fields_and_broken_rows_are_handled_as_without_the_flag(tmp_path):
    row = {"id": 7, "page": {"text": MIXED, "lang": "en"}}
    (path := tmp_path / "c.jsonl").write_bytes(b'{"page": "cut\n' + jsonl([row]))
    assert unseen.boundary.filter(path, tmp_path / "o", passages=True).skipped_count == 1
    assert [len(each["passages"]) for each in decisions(tmp_path / "o")] == [0, 2]
    kept = json.loads((tmp_path / "o/kept/c.jsonl").read_text())
    assert kept == {"id": 7, "page": {"text": CUT, "lang": "en"}}


def test_chats_and_pages_on_an_excluded_concept_are_not_cut(tmp_path):
    rows = [{"messages": [{"role": "user", "content": MIXED}]}, {"text": f"{MIXED}\nA fig tree."}]
    (path := tmp_path / "c.jsonl").write_bytes(jsonl(rows))
    result = unseen.boundary.filter(path, tmp_path / "o", passages=True, exclude_phrases=["fig"])
    assert result.kept == 0


def test_in_a_page_for_adults_a_story_is_kept_and_an_easy_aside_is_not():
    aside = (
        "We got to the lake at ten and sat down by the water. The sun was out and it was a nice "
        "day. Then we had some lunch and drove back home."
    )
    assert unseen.boundary.explain(aside).kept
    pages = {n: "\n\n".join([*ADULT.values(), each]) for n, each in enumerate([aside, STORY])}
    found = find_passages(Cascade(Rules()), pages)
    assert [pages[n][start:end] for n, (start, end), _ in found] == [STORY]


def test_the_budget_counts_only_the_passages(tmp_path):
    (path := tmp_path / "c.jsonl").write_bytes(jsonl([{"text": MIXED}] * 4))
    whole = unseen.boundary.filter(path, tmp_path / "a", passages=True)
    half = unseen.boundary.filter(
        path, tmp_path / "b", passages=True, token_budget=whole.kept_tokens // 2
    )
    assert (half.kept, half.kept_in_part) == (2, 2) and kept_texts(tmp_path / "b") == [CUT] * 2
    assert all(bool(each["passages"]) == each["kept"] for each in decisions(tmp_path / "b"))


@given(st.lists(st.sampled_from([STORY, LESSON, COLLEGE, "Menu", "é", "\n", "\r\n\r\n", " "])))
def test_passages_are_in_order_and_each_passes_alone(parts):
    page, cascade = "\n".join(parts), Cascade(Rules(skip="transformer"))
    places = [place for _, place, _ in find_passages(cascade, {0: page})]
    edges = [edge for place in places for edge in place]
    assert edges == sorted(set(edges))
    texts = [page[start:end] for start, end in places]
    assert cascade.judge(TextBatch.of_texts(texts)).kept.all()
    assert not any(COLLEGE in text for text in texts)
