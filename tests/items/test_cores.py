"""Core and dressing. The items are model-written."""

import pytest

import unseen
from tests.support import jsonl, write
from unseen.items.cores import cores_of
from unseen.items.item import Item

ASKED = "A ladder 13 metres long leans on a wall with its foot 5 metres away. How high is its top?"
TASK = "You are given a row of n lamps. Find the fewest switches that turn all of them off."
DRAWING = '[asy]\ndraw((0,0)--(5,0)--(0,12)--cycle); label("$5$",(2.5,0),S);\n[/asy]'
DRESSED = {
    "asymptote": (ASKED, f"{ASKED}\n{DRAWING}"),
    "tikz": (ASKED, f"\\begin{{tikzpicture}}\\draw (0,0) -- (5,0);\\end{{tikzpicture}}\n{ASKED}"),
    "lettered": (ASKED, f"{ASKED}\nA. 8 metres\nB. 12 metres\nC. 18 metres"),
    "on one line": (ASKED, f"{ASKED} (A) 8 (B) 12 (C) 18 (D) 65"),
    "in LaTeX": (
        ASKED,
        f"{ASKED}\n$\\textbf{{(A)}}\\ 8 \\qquad\\textbf{{(B)}}\\ 12 \\qquad\\textbf{{(C)}}\\ 18$",
    ),
    "bulleted": (ASKED, f"{ASKED}\nOptions:\n- high\n- low"),
    "closing instruction": (ASKED, f"{ASKED} Round your answer to the nearest hundredth."),
    "opening instruction": (ASKED, f"Answer the following question step by step.\n{ASKED}"),
    "sections": (
        TASK,
        f"{TASK}\n\n-----Input-----\nThe first line has n.\n\n-----Output-----\nOne number.",
    ),
    "example": (TASK, f"{TASK}\n\n**Example 1:**\nInput: lamps = [1,0]\nOutput: 1"),
    "constraints": (TASK, f"{TASK}\nConstraints: 1 <= n <= 100"),
    "closing note": (TASK, f"{TASK}\n\nNote\n\nAt step 11, lamps 5 and 6 go dark."),
    "stub": (TASK, f"{TASK}\n```python\nclass Solution:\n    def fewest(self, lamps):\n```"),
}


def cores(*questions):
    return [item.question for item in cores_of([Item("", question) for question in questions])]


@pytest.mark.parametrize("name", DRESSED)
def test_a_core_is_found_as_the_same_problem_and_dressing_is_not(tmp_path, name):
    core, question = DRESSED[name]
    assert cores(question) == [core]
    other = question.replace(core, "Which port did the herring fleet sail from in that winter?")
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": question}]))
    found = unseen.Scanner(quiz, depth="lexical").match([core, question, other])
    described = [[(match.kind, match.problem) for match in each] for each in found]
    assert described == [[("exact", "same")], [("exact", "same")], []]


@pytest.mark.parametrize(
    "question",
    [
        "Two claims follow.\nA. Every square is a rhombus.\nB. Some kites fly.\n"
        "Which is about shapes?",
        "What does this print?\n```python\nfor n in range(3):\n    print(n)\n```",
        "Translate this sentence into French for me.\nInput: The ferry left at dawn.",
        "Let $x + y = 9$ and $x - y = 1$. Find $x$.",
    ],
)
def test_what_holds_the_problem_stays(question):
    assert cores(question) == [question]


def test_a_sentence_that_many_items_share_is_dressing_unless_it_tells_items_apart():
    opening, sums = (
        "Imagine that you are the village miller.\n",
        [f"What is {n} times 7?" for n in range(4)],
    )
    assert cores(*(opening + each for each in sums)) == sums
    twins = [f"{ASKED} Give your answer in {unit}." for unit in ("simplest form", "decimal form")]
    assert cores(*twins) == twins


def test_two_versions_of_a_problem_do_not_make_its_closing_note_the_question():
    statement = f"{'The cats sit in a circle and wait to be fed in turn. ' * 8}Find the last cat."
    notes = [f"\nAt step {n}, cats 5 and 6 will be fed." for n in (11, 12)]
    assert [item.passage for item in cores_of([Item("", statement + n) for n in notes])] == ["", ""]


def test_options_that_alone_tell_items_apart_are_needed(tmp_path):
    animals = [("otter", "newt"), ("heron", "vole"), ("stoat", "pike")]
    questions = [
        f"Which statement is sarcastic?\n(A) What a graceful {a} you are\n(B) That {b} swims well"
        for a, b in animals
    ]
    quiz = write(tmp_path / "quiz.jsonl", jsonl({"question": each} for each in questions))
    found = unseen.Scanner(quiz, depth="lexical").match(
        ["Which statement is sarcastic?", *questions]
    )
    assert [[match.item_id for match in each] for each in found] == [[], ["0"], ["1"], ["2"]]


def test_an_inline_option_can_be_the_answer():
    (item,) = cores_of([Item("", DRESSED["lettered"][1], answer="(B)")])
    assert (item.answer, item.answer_index) == ("12 metres", 1)


REEF = "The light was built in 1874 on a granite reef. It burned whale oil until 1891."
OIL = "Did the lamp still burn whale oil in the twentieth century?"


@pytest.mark.parametrize(
    "prompt",
    [
        f"Passage: {REEF}\nQuestion: {OIL}\nAnswer yes or no.",
        f"Context: {REEF}\n{OIL}\nThink step by step.",
        f"Read the following passage and answer.\nQuestion: {OIL}\nPassage: {REEF}",
    ],
)
def test_a_passage_is_parted_from_its_question_wherever_that_stands(prompt):
    (core,) = cores_of([Item("0", prompt)])
    assert core.question.endswith(OIL) and core.passage.endswith(REEF)


@pytest.mark.parametrize(
    "question",
    [
        "A joiner has the following tools: a saw and a plane. Each takes 9 minutes a board.\n"
        "Question: How long do 7 boards take him?",
        'def find(books, query):\n    """Rank.\n\n    Args:\n        query: the words to seek"""',
        'Given {"type": "object", "properties": {"sku": {"type": "string"}}} write an instance.',
    ],
)
def test_only_a_list_of_tools_is_taken_for_one(question):
    assert cores_of([Item("0", question)])[0].passage == ""
