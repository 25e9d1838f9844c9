import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import NESTED_FORMATS, Read, jsonl, open_shard, read, write
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.fields.from_columns import from_columns
from unseen.corpus.fields.from_rows import from_rows
from unseen.corpus.reader import check_text_field, parse
from unseen.corpus.records.tables import TableChunk
from unseen.corpus.storage.listing import list_shards

PROSE = "a sentence that is long enough to be text"
LAYOUTS = {
    "messages": (
        {"messages": [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}]},
        [("messages[0].content", "user", "q"), ("messages[1].content", "assistant", "a")],
    ),
    "sharegpt": (
        {"conversations": [{"from": "human", "value": "q"}, {"from": "gpt", "value": "a"}]},
        [("conversations[0].value", "human", "q"), ("conversations[1].value", "gpt", "a")],
    ),
    "parts": (
        {"messages": [{"role": "user", "content": [{"type": "text", "text": "q"}]}]},
        [("messages[0].content[0].text", "user", "q")],
    ),
    "tool call": (
        {"messages": [{"role": "ai", "tool_calls": [{"id": "1", "function": {"arguments": "x"}}]}]},
        [("messages[0].tool_calls[0].function.arguments", "ai", "x")],
    ),
    "alpaca": (
        {"output": "a", "input": "", "instruction": "q"},
        [("instruction", None, "q"), ("output", None, "a")],
    ),
    "preference": (
        {"rejected": "r", "chosen": "c", "prompt": "q", "prompt_id": "7"},
        [("prompt", None, "q"), ("chosen", None, "c"), ("rejected", None, "r")],
    ),
    "multiple choice": (
        {"answer": 1, "choices": ["x", "y"], "Question": "q"},
        [
            *[("Question", None, "q"), ("choices[0]", None, "x")],
            *[("choices[1]", None, "y"), ("answer", None, "1")],
        ],
    ),
    "nested": ({"doc": {"rawText": "t", "url": "u"}}, [("doc.rawText", None, "t")]),
}


@pytest.mark.parametrize("name", ["a.jsonl", "indented.json", "a.parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_are_read_unflagged_in_reading_order(tmp_path, name, layout):
    row, pieces = LAYOUTS[layout]
    result = read(tmp_path / name, NESTED_FORMATS[name]([row, row]))
    assert result.documents == [(0, None, pieces), (1, None, pieces)]


@pytest.mark.usefixtures("small_chunks")
def test_layouts_and_types_that_first_appear_late_are_read(tmp_path):
    rows = [{"text": "t", "meta": {"year": 1999}}] * 200
    rows += [{**row, "meta": meta} for row, _ in LAYOUTS.values() for meta in ("x", [1], None)]
    result = read(tmp_path / "a.jsonl", jsonl(rows))
    expected = [pieces for _, pieces in LAYOUTS.values() for _ in range(3)]
    assert [pieces for _, _, pieces in result.documents[200:]] == expected


def test_text_in_an_unknown_field_is_never_missed_silently(tmp_path):
    rows = [{"text": "t", "notes": PROSE}, {"body": PROSE}, {"text": None, "url": "u" * 50}]
    result = read(tmp_path / "a.jsonl", jsonl(rows))
    assert result.reading.fields_not_read == {"notes": 1, "body": 1}
    assert [(each.line, "body" in each.reason) for each in result.skipped] == [(2, True)]
    assert (result.reading.documents, result.reading.empty) == (1, 1)


def test_named_fields_replace_detection(tmp_path):
    row = {"text": "t", "meta": {"body": "b", "key": 7}, "posts": [{"said": "s", "by": "x"}]}
    named = CorpusFields(("meta.body", "posts[].said"), "meta.key")
    assert read(tmp_path / "a.jsonl", jsonl([row]), named).documents == [
        (0, "7", [("meta.body", None, "b"), ("posts[0].said", None, "s")])
    ]


def test_values_keep_their_spelling_whatever_arrow_would_infer(tmp_path):
    rows = [{"id": 2**63 + 1, "text": "2024-01-31"}, {"id": 3, "text": "2024-02-01 10:00"}]
    result = read(tmp_path / "a.jsonl", jsonl(rows))
    assert [each[1] for each in result.documents] == [str(2**63 + 1), "3"]
    assert result.texts == ["2024-01-31", "2024-02-01 10:00"]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["a", None, "b"]).dictionary_encode(),
        pa.array(["a", None, "b"], pa.string_view()),
        pa.array([b"a", None, b"b"]),
        pa.array([["x"], ["a"], None, ["b"]], pa.large_list(pa.string())).slice(1),
        pa.array([["a"], None, ["b"]], pa.list_(pa.string(), 1)),
        pa.array([[("en", "a")], None, [("fr", "b")]], pa.map_(pa.string(), pa.string())),
    ],
    ids=lambda column: str(column.type),
)
def test_arrow_types_that_hold_text_are_read(column):
    result = Read().add(parse("t", TableChunk(pa.table({"text": column}), 10), CorpusFields()))
    assert (result.texts, [row for row, _, _ in result.documents]) == (["a", "b"], [10, 12])


def test_a_shard_without_a_text_field_is_refused_with_its_fields(tmp_path):
    path = write(tmp_path / "a.jsonl", jsonl([{"body": PROSE, "url": "u", "meta": {"lang": "en"}}]))
    with pytest.raises(UnseenError) as caught:
        check_text_field(list_shards([path]).shards[0], CorpusFields())
    assert str(caught.value).splitlines() == [
        f"no text field in {path}",
        "  fields present: body, meta.lang, url",
        "  try: --text-field body",
    ]


TEXT = st.none() | st.sampled_from(["", "a", 'é"\\\n', PROSE, "字" * 12, "2024-01-31"])
TURN = st.fixed_dictionaries(
    {}, optional={"role": TEXT, "from": TEXT, "content": TEXT, "parts": st.lists(TEXT, max_size=2)}
)
ROW = st.fixed_dictionaries(
    {},
    optional={
        "id": st.none() | st.integers(0, 9),
        "uuid": TEXT,
        "text": TEXT,
        "body": TEXT,
        "answer": st.none() | st.integers(-2, 2),
        "messages": st.none() | st.lists(st.none() | TURN, max_size=12),
        "meta": st.none() | TURN,
    },
)


@pytest.mark.slow
@given(st.lists(ROW, min_size=1, max_size=6))
@settings(max_examples=300)
def test_columns_and_rows_give_identical_results(tmp_path, rows):
    (chunk,) = open_shard(write(tmp_path / "a.jsonl", jsonl(rows))).chunks()
    named = CorpusFields()
    slow = Read().add(from_rows("a", chunk.records(), named))
    # Once through Arrow's JSON parser, and once as a typed table such as Parquet gives.
    for table in (
        chunk.table(),
        pa.Table.from_struct_array(pa.array([{**r, "n": 1} for r in rows])),
    ):
        parsed = None if table is None else from_columns("a", table, chunk, named)
        fast = Read().add(parsed or parse("a", chunk, named))
        assert (fast.documents, fast.skipped) == (slow.documents, slow.skipped)
        for total in ("empty", "text_bytes", "fields_read", "fields_not_read"):
            assert getattr(fast.reading, total) == getattr(slow.reading, total)
