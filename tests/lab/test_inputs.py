import json

import pytest

from tests.support import jsonl
from unseen import ItemFields, UnseenError, index
from unseen.corpus.formats import plain
from unseen.items.item import Item
from unseen.lab.answers import is_right
from unseen.lab.config.sections import Problems
from unseen.lab.examples import Example, example_of
from unseen.lab.inputs import (
    documents,
    read_chats,
    read_items,
    read_questions,
    read_texts,
    with_fields,
)
from unseen.lab.probes.groups import groups_of
from unseen.lab.sources import load_items
from unseen.lab.variants import read_variants


def test_a_long_text_file_is_read_once_over(tmp_path, small_chunks, monkeypatch):
    monkeypatch.setattr(plain, "OVERLAP_BYTES", 100)
    text = " ".join(f"wörd{n}" for n in range(20_000))
    (tmp_path / "book.txt").write_text(text, "utf-8")
    parts = list(documents(tmp_path / "book.txt"))
    assert len(parts) > 1 and "".join(parts) == text


def test_a_duplicate_has_its_items_answer_only_if_its_kind_keeps_it(tmp_path):
    item = {"id": "a", "question": "Which is wet?", "choices": ["sand", "rain"], "answer": "B"}
    (tmp_path / "b.jsonl").write_bytes(jsonl([item]))
    rows = [
        {"item_id": "a", "text": "What is damp?"},
        {"item_id": "a", "text": "Which is dry?", "kind": "template"},
        {"item_id": "a", "text": "Wet one?\nA. rain\nB. sand", "kind": "near", "answer": "rain"},
    ]
    (tmp_path / "d.jsonl").write_bytes(jsonl(rows))
    found = read_variants(tmp_path / "d.jsonl", read_items(tmp_path / "b.jsonl", ItemFields()))
    assert [(each.item.question, each.item.answer_index) for each in found] == [
        ("What is damp?", 1),
        ("Which is dry?", None),
        ("Wet one?", 0),
    ]


@pytest.mark.parametrize(
    ("choices", "row", "answer"),
    [
        (None, {"text": "Sum?", "answer": None}, "24"),
        (None, {"text": "Sum?", "answer": "", "kind": "template"}, None),
        (["8", "2", "24"], {"text": "Sum?", "answer": 2}, "24"),
        (["8", "2", "24"], {"text": "Sum?\nA. 24\nB. 8\nC. 2", "answer": "A"}, "24"),
        (["8", "2", "24"], {"text": "Sum?\nA. VIII\nB. II\nC. XXIV", "answer": "24"}, "XXIV"),
        (["8", "2", "24"], {"text": "Sum?", "choices": ["7", "9"], "answer": "B"}, "9"),
        (["8", "2", "24"], {"text": "Sum?", "answer": "30", "kind": "template"}, None),
        (
            ["8", "2", "24"],
            {"text": "Sum?", "choices": ["XXIV", "II", "VIII"], "answer": 0},
            "XXIV",
        ),
        (["8", "2", "24"], {"text": "Sum?", "choices": ["II", "IX", "XXIV"], "answer": 3}, "XXIV"),
        (None, {"text": "Sum?", "kind": "Template "}, None),
        (["8", "2", "24"], {"Text": " Sum?", "KIND": "template", "Answer": " 8"}, "8"),
    ],
)
def test_a_duplicate_is_never_taught_with_another_answer(tmp_path, choices, row, answer):
    item = {"id": "a", "question": "12 + 12?", "choices": choices}
    (tmp_path / "b.jsonl").write_bytes(jsonl([item | {"answer": "C" if choices else "24"}]))
    (tmp_path / "d.jsonl").write_bytes(jsonl([{"item_id": "a"} | row]))
    (found,) = read_variants(tmp_path / "d.jsonl", read_items(tmp_path / "b.jsonl", ItemFields()))
    example = example_of(found.item)
    assert (example.reply if example.turns else None) == answer


@pytest.mark.parametrize("text", ["Who slept?", "All day long the cat was asleep. Who slept?"])
def test_a_paraphrase_is_asked_with_one_passage(tmp_path, text):
    item = {"id": "a", "passage": "The cat was asleep all day long.", "question": "Who was asleep?"}
    (tmp_path / "b.jsonl").write_bytes(jsonl([item | {"answer": "Tom"}]))
    (tmp_path / "d.jsonl").write_bytes(jsonl([{"item_id": "a", "text": text}]))
    (found,) = read_variants(tmp_path / "d.jsonl", read_items(tmp_path / "b.jsonl", ItemFields()))
    assert example_of(found.item).text.count("cat was asleep") == 1


def test_a_text_is_its_text_field_even_beside_a_prompt(tmp_path):
    (tmp_path / "t.jsonl").write_bytes(jsonl([{"prompt": "Write.", "text": "A cat sat."}]))
    (tmp_path / "s.jsonl").write_bytes(jsonl([{"sentence": "A cat sat."}]))
    for name in ("t.jsonl", "s.jsonl"):
        assert read_texts(tmp_path / name, ItemFields())[0].question == "A cat sat."


def test_a_chat_is_an_example_up_to_its_last_reply(tmp_path):
    turns = [{"from": role, "value": role * 2} for role in ("system", "human", "gpt", "human")]
    path = tmp_path / "c.jsonl"
    path.write_bytes(jsonl([{"conversations": turns}]))
    (chat,) = read_chats(path)
    assert ([role for role, _ in chat.turns], chat.reply) == (["system", "user"], "gptgpt")
    path.write_bytes(jsonl([{"conversations": turns}, {"conversations": turns[:2]}]))
    with pytest.raises(UnseenError, match="line 2"):
        read_chats(path)


ASKED, REPLY = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yo"}
CALL = [{"role": "assistant", "content": None}, {"role": "tool", "content": "42"}]


@pytest.mark.parametrize(
    "row",
    [
        {"conversation": [ASKED, REPLY]},
        {"prompt": [ASKED], "completion": [REPLY]},
        {"messages": json.dumps([ASKED, REPLY])},
        {"messages": [ASKED | {"content": [{"type": "text", "text": "Hi"}]}, *CALL, REPLY]},
    ],
)
def test_chats_are_read_in_their_usual_layouts(tmp_path, row):
    (tmp_path / "c.jsonl").write_bytes(jsonl([row]))
    assert read_chats(tmp_path / "c.jsonl") == [Example((("user", "Hi"),), "Yo")]


def test_a_completion_is_the_answer_to_its_prompt(tmp_path):
    (path := tmp_path / "c.jsonl").write_bytes(jsonl([{"prompt": "Hi", "completion": "Yo"}]))
    assert not read_chats(path)
    assert example_of(read_items(path, ItemFields()).items[0]) == Example((("user", "Hi"),), "Yo")


@pytest.mark.parametrize(
    "answers", [["Holland", "The Netherlands"], {"text": ["Holland", "Netherlands"]}]
)
def test_any_of_the_accepted_answers_is_right(tmp_path, answers):
    (tmp_path / "q.jsonl").write_bytes(jsonl([{"question": "Where?", "answers": answers}]))
    (item,) = read_questions(tmp_path / "q.jsonl", ItemFields()).items
    assert [is_right(each, item) for each in ("Holland", "Netherlands", "Belgium")] == [
        True,
        True,
        False,
    ]


def test_questions_may_come_from_an_index(tmp_path):
    row = {"question": "Which river runs through the old town of Ghent?", "answer": "The Lys"}
    (tmp_path / "q.jsonl").write_bytes(jsonl([row]))
    index(tmp_path / "q.jsonl", tmp_path / "q.index")
    assert read_questions(tmp_path / "q.index", ItemFields()).items[0].answer == "The Lys"


def test_a_plain_file_is_one_text(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"A cat sat.\r\nIt purred.")
    (tmp_path / "b.txt").write_bytes(b"A dog ran.\n\nIt barked.")
    texts = [item.question for item in read_texts(tmp_path, ItemFields())]
    assert texts == ["A cat sat.\nIt purred.", "A dog ran.\n\nIt barked."]


def test_two_sections_of_one_file_share_no_item(tmp_path):
    (path := tmp_path / "q.jsonl").write_bytes(jsonl({"question": f"{n}?"} for n in range(30)))
    tests = load_items(Problems(str(path), items=10), "tests")
    problems = load_items(Problems(str(path), items=20), "problems", tests=[tests])
    assert len({item.id for item in tests.items + problems.items}) == 30


def test_labels_that_are_equal_as_numbers_stay_apart():
    items = [Item(each, "?", metadata={"standard": each}) for each in ("1.1", "1.10", "2")]
    assert [group.name for group in groups_of(items, "standard")] == ["1.1", "1.10", "2"]


def test_items_group_by_a_nested_field(tmp_path):
    path = tmp_path / "b.jsonl"
    path.write_bytes(jsonl({"question": "Why?", "meta": {"grade": g}} for g in (10, 9, 10, None)))
    items = with_fields(read_items(path, ItemFields()), path, ["meta.grade"]).items
    groups = [(group.name, group.members) for group in groups_of(items, "meta.grade")]
    assert groups == [("9", [1]), ("10", [0, 2]), ("(none)", [3])]


def test_a_continuous_field_is_cut_into_ranges_of_equal_size():
    items = [Item(str(n), "?", metadata={"ease": str(-n / 7)}) for n in range(100)]
    groups = groups_of([*items, Item("x", "?", metadata={"ease": "n/a"})], "ease")
    assert [len(group.members) for group in groups] == [20] * 5 + [1]
    assert groups[0].members == list(range(80, 100))
