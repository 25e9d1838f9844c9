import json

import pytest

from tests.support import FORMATS, NESTED_FORMATS, delimited, jsonl, write
from unseen.common.messages import UnseenError
from unseen.items import reading
from unseen.items.item import Item
from unseen.items.reading import ItemFields, read_benchmarks

Q, P, XY = "Which is ripe?", "Two pears hang on a tree.", ("x", "y")
SECOND = {"choices": XY, "answer": "y", "answer_index": 1}
LAYOUTS = {
    "gsm8k": ({"question": Q, "answer": "So 2.\n#### 2"}, Item("0", Q, answer="So 2.\n#### 2")),
    "math": (
        {"problem": Q, "solution": "It is 2.", "answer": "2", "level": 3, "unique_id": "t/1.json"},
        Item("t/1.json", Q, answer="It is 2.", metadata={"answer": "2", "level": 3}),
    ),
    "mmlu": (
        {"question": Q, "subject": "fruit", "choices": XY, "answer": 1},
        Item("0", Q, **SECOND, metadata={"subject": "fruit"}),
    ),
    "columns": ({"Question": Q, "A": "x", "B": "y", "Answer": "B"}, Item("0", Q, **SECOND)),
    "humaneval": (
        {"task_id": "H/0", "prompt": "def f():", "canonical_solution": " pass", "test": "f()"},
        Item("H/0", "def f():", answer=" pass", tests="f()"),
    ),
    "mbpp": (
        {"task_id": 11, "text": Q, "code": "pass", "test_list": ["a", "b"]},
        Item("11", Q, answer="pass", tests="a\nb"),
    ),
    "arc": (
        {"id": "a", "question": Q, "choices": {"text": XY, "label": ["1", "2"]}, "answerKey": "2"},
        Item("a", Q, **SECOND),
    ),
    "arc as released": (
        {
            "question": {"stem": Q, "choices": [{"text": t, "label": t.upper()} for t in XY]},
            "answerKey": "Y",
        },
        Item("0", Q, **SECOND),
    ),
    "hellaswag": ({"ctx": Q, "endings": XY, "label": "1"}, Item("0", Q, **SECOND)),
    "unlabelled": ({"ctx": Q, "endings": XY, "label": ""}, Item("0", Q, choices=XY)),
    "boolq": ({"question": Q, "passage": P, "answer": False}, Item("0", Q, P, answer="False")),
    "piqa": ({"goal": Q, "sol1": "x", "sol2": "y", "label": 1}, Item("0", Q, **SECOND)),
    "winogrande": (
        {"sentence": Q, "option1": "x", "option2": "y", "answer": "2"},
        Item("0", Q, **SECOND),
    ),
    "musr": (
        {"narrative": P, "question": Q, "choices": "['x', 'y']", "answer_index": 1},
        Item("0", Q, P, **SECOND),
    ),
    "printed by numpy": (
        {"question": Q, "choices": "['x'\n 'y']", "answer": "y"},
        Item("0", Q, **SECOND),
    ),
    "zebra grid": (
        {"id": "z", "puzzle": P, "solution": {"header": ["House"], "rows": [["1"]]}},
        Item("z", P, answer='{"header": ["House"], "rows": [["1"]]}'),
    ),
    "zebra choice": (
        {"puzzle": P, "question": Q, "choices": XY, "answer": "y"},
        Item("0", Q, P, **SECOND),
    ),
    "codeforces": (
        {
            "id": "1/A",
            "description": P,
            "input_format": "n",
            "output_format": "m",
            "editorial": "e",
        },
        Item("1/A", f"{P}\n\nn\n\nm", answer="e"),
    ),
}


def read_one(path, data, fields=None):
    (benchmark,) = read_benchmarks([write(path, data)], fields)
    return benchmark


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_well_known_layouts_need_no_flags(tmp_path, name, layout):
    row, item = LAYOUTS[layout]
    assert read_one(tmp_path / name, NESTED_FORMATS[name]([row])).items == (item,)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_items(tmp_path, name):
    rows = [{"id": n, "question": Q, "choices": list(XY), "answer": 1} for n in (7, 8)]
    benchmark = read_one(tmp_path / name, FORMATS[name](rows))
    assert benchmark.items == (Item("7", Q, **SECOND), Item("8", Q, **SECOND))
    assert benchmark.name == name.split(".")[0]
    assert benchmark.fields == {role: role for role in rows[0]}


def test_mmlu_without_a_header_keeps_its_first_row(tmp_path):
    data = b"2 + 2 =,3,4,5,6,B\nWhich word names a query?,text,question,id,answer,B\n"
    items = read_one(tmp_path / "a.csv", data).items
    assert [(item.question, item.answer) for item in items] == [
        ("2 + 2 =", "4"),
        ("Which word names a query?", "question"),
    ]


def test_numeric_choices_in_a_csv_are_told_from_indices_by_the_whole_file(tmp_path):
    def answers(*given):
        rows = [{"question": Q, "choices": ["2", "0", "7"], "answer": each} for each in given]
        return [item.answer for item in read_one(tmp_path / "a.csv", delimited(rows)).items]

    assert answers(0, 1) == ["2", "0"]
    assert answers(0, 7) == ["0", "7"]
    assert answers(1, 3) == ["2", "7"]


def test_a_text_file_has_one_item_a_line(tmp_path):
    items = read_one(tmp_path / "a.txt", f"{Q}\r\n\r\n{P}\r\n".encode()).items
    assert items == (Item("0", Q), Item("1", P))


def test_items_in_a_wrapping_object_are_found(tmp_path):
    data = json.dumps({"description": P, "examples": [{"input": Q, "target": "y"}]}, indent=1)
    assert read_one(tmp_path / "a.json", data.encode()).items == (Item("0", Q, answer="y"),)


def test_fields_can_be_named(tmp_path):
    row = {"text": "no", "a": {"ask": Q}, "bg": P, "l": "x", "r": "y", "key": "B", "n": 5}
    fields = ItemFields(question="a.ask", passage="bg", choices="l,r", answer="key", id="n")
    (item,) = read_one(tmp_path / "a.jsonl", jsonl([row]), fields).items
    assert item == Item("5", Q, P, **SECOND, metadata={"text": "no"})


def test_repeated_ids_are_numbered(tmp_path):
    rows = [{"id": each, "question": Q} for each in ("a", "a", "a#2", "a")]
    items = read_one(tmp_path / "a.jsonl", jsonl(rows)).items
    assert [item.id for item in items] == ["a", "a#3", "a#2", "a#4"]


def test_benchmarks_that_share_a_name_take_their_folders(tmp_path):
    for name in ("arc/test.jsonl", "piqa/test.jsonl", "v1.5.jsonl", "x.json", "x.jsonl"):
        write(tmp_path / name, jsonl([{"question": Q}]))
    names = [benchmark.name for benchmark in read_benchmarks([tmp_path])]
    assert names == ["arc/test", "piqa/test", "v1.5", "x.json", "x.jsonl"]


@pytest.mark.parametrize(
    ("data", "fields", "message"),
    [
        (b"\n", None, "no items in benchmark .*a.jsonl"),
        (b'{"ask": "x", "meta": {"n": 1}}', None, "no question field.*\n.*ask, meta.n"),
        (b'{"question": "", "id": 1}', None, "the question is empty in every row"),
        (b'{"question": "x"}\n{"ask": "x"}', None, "no question field .*line 2"),
        (b'{"question": "x"}\n{"question": ', None, "line 2: invalid JSON"),
        (b'{"question": "x"}', ItemFields(answer="key"), "no answer field 'key'.*\n.*question"),
        (b'{"question": "x", "choices": "one"}', None, "line 1: the choices are not a list"),
    ],
)
def test_bad_benchmarks_are_refused_with_place_and_cause(tmp_path, data, fields, message):
    with pytest.raises(UnseenError, match=message):
        read_one(tmp_path / "a.jsonl", data, fields)


def test_a_benchmark_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ITEMS", 2)
    with pytest.raises(UnseenError, match="over the limit"):
        read_one(tmp_path / "a.jsonl", jsonl([{"question": Q}] * 3))


@pytest.mark.slow
def test_the_public_benchmarks_are_read_whole(shared_data):
    found = {each.name: each.items for each in read_benchmarks([shared_data / "benchmarks"])}
    sizes = {name: len(items) for name, items in found.items()}
    assert sizes == {"gsm8k": 1319, "humaneval": 164, "mbpp": 500, "mmlu": 14042}
    assert all(item.answer == item.choices[item.answer_index] for item in found["mmlu"])
    assert all(item.tests and item.answer for item in found["humaneval"] + found["mbpp"])
