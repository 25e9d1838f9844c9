"""Final answers in their usual notations. The cases are model-written."""

import pytest

import unseen
from tests.support import jsonl, write
from unseen.corpus.batch import TextBatch
from unseen.items.final_answers import agree, plainly_differ
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.answers import other_answer_follows
from unseen.scanning.matching.text import Text

GOATS = "A farmer feeds each of her 14 goats 3 kilograms of hay a day. How much lasts six days?"
DICE = "Two fair dice with eight faces are rolled on a tilted oak table. How likely is a double?"
KITE = "A kite has diagonals that meet at its centre of mass, and one right angle. Find its area."
OTTER = "Which habit keeps sea otters from drifting apart while they sleep among the kelp?"
LENS = "A thin lens of crown glass is lowered into a tank of benzene. What happens to its focus?"
HABITS = ["Humming loudly", "Holding paws", "Paddling in circles", "Biting driftwood"]
ITEMS = [
    {"question": GOATS, "solution": "Multiply the three. " * 6, "final_answer": ["252"]},
    {"question": DICE, "answer": r"Count the pairs: $\boxed{\dfrac{1}{8}}$."},
    {"question": KITE, "answer": r"So it is $\boxed{\frac{\sqrt{3^{5}}}{2}}$."},
    {"question": OTTER, "choices": HABITS, "answer": "B"},
    {"question": LENS, "answer": r"\boxed{\textbf{(A)}}"},
]
LONG = "\n" + "We go on with the next step of the working. " * 100


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    return write(tmp_path_factory.mktemp("answers") / "quiz.jsonl", jsonl(ITEMS))


@pytest.fixture(scope="module")
def scanner(quiz):
    return unseen.Scanner(quiz, depth="lexical")


@pytest.mark.parametrize(
    ("document", "is_seen"),
    [
        (GOATS + LONG + r"$\boxed{252 \text{ kilograms}}$", True),
        (GOATS + LONG + '"final_answer": "252"', True),
        (GOATS + LONG + "答案：252", True),
        (GOATS + LONG + "\nProblem 2: Add them.\n\\boxed{252}", False),
        ({"problem": GOATS, "solution": "Multiply.", "final_answer": 252}, True),
        (DICE + LONG + r"\boxed{\frac18}", True),
        (DICE + LONG + r"\boxed{\frac{1}{80}}", False),
        (KITE + LONG + r"\boxed{ \dfrac{\sqrt{3^5}}{2} }", True),
        (OTTER + LONG + r"$\boxed{\textbf{(B)}}$", True),
        (OTTER + LONG + r"$\boxed{C}$", False),
        (OTTER + r" Reply with \boxed{B}, \boxed{C} or \boxed{D}.", False),
        (OTTER + "\n答案：B", True),
        (OTTER + "\n解析：海獭会互相拉住。故选B。", True),
        (OTTER + "\n答案：A", False),
        (OTTER + LONG + "The answer is holding paws.", True),
        (OTTER + "\nA. Diving\nB. Napping\nC. Singing", False),
        (OTTER + "\nA. Diving\nB. Napping\nC. Singing\nAnswer: B", False),
        (OTTER + "\n\nWho barks?\nB. Dogs", False),
        ({"prompt": OTTER, "response": r"Not holding paws, so \boxed{D}"}, False),
        (LENS + LONG + r"\boxed{A}", True),
        (LENS + "\nAnswer: A", True),
        ({"prompt": LENS, "response": r"It is a longer one: \boxed{C}"}, False),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_final_answer_is_read_however_it_is_written(scanner, document, is_seen):
    ((match,),) = scanner.match([document])
    assert match.answer_seen is is_seen


@pytest.mark.parametrize(
    ("first", "second"),
    [(r"\tfrac{1}{2}", "0.5"), ("1,000", r"\$1000"), ("073", "73"), (r"\textbf{(B) }12", "12")],
)
def test_equal_values_agree(first, second):
    assert agree(first, second) and not plainly_differ(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [("0.25", r"25\%"), ("2", "120 minutes"), ("1/3", "0.33"), ("12", "B"), ("1.5", "1 1/2")],
)
def test_units_rounding_and_letters_are_no_difference(first, second):
    assert not plainly_differ(first, second)


@pytest.mark.parametrize(
    ("following", "is_other"),
    [
        ("\n#### 210", True),
        (LONG + r"\boxed{210}", True),
        (" The answer is 210 kilograms.", True),
        ("", False),
        ("\n#### 252", False),
        ("\nThe answer is 252,000 grams.", False),
        ("\n\\boxed{C}", False),
        ("\n#### 1. Multiply the goats by the days", False),
        ("\nHow many legs have they?\n#### 56", False),
        ("\nThat is 252 in all, or in bales,\n#### 11", False),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_only_a_plainly_different_number_is_another_answer(scanner, following, is_other):
    index = build_index(scanner._benchmarks)
    end = int(Text.of(TextBatch.of_texts([GOATS]), index).documents[1])
    text = Text.of(TextBatch.of_texts([GOATS + following]), index)
    assert other_answer_follows(text, index, 0, end, 0) is is_other


OTHERS = ["Diving for clams", "Napping ashore", "Singing at dusk", "Chasing gulls"]


@pytest.mark.parametrize(
    "document",
    [
        OTTER + "\nOPTIONS:" + "".join(f"\n- {each}" for each in OTHERS),
        f"<p>{OTTER}</p><ol>" + "".join(f"<li>{each}</li>" for each in OTHERS),
        OTTER + "".join(f" {a}、{b}" for a, b in zip("ABCD", OTHERS, strict=True)),
        {"question": OTTER, **dict(zip("ABCD", OTHERS, strict=True))},
        {"question": OTTER, **dict(zip(["opa", "opb", "opc", "opd"], OTHERS, strict=True))},
        {"question": OTTER, "options": dict(zip("ABCD", OTHERS, strict=True))},
    ],
    ids=range(6),
)
def test_other_options_make_a_variant_in_any_layout(scanner, document):
    ((match,),) = scanner.match([document])
    assert (match.problem, match.answer_seen) == ("variant", False)


STEPS = "1. The days get shorter.\n2. The green pigment decays.\n3. Other pigments show."
LATIN = ["Quercus robur", "Fagus sylvatica", "Betula pendula", "Taxus baccata"]


def test_no_other_list_is_taken_for_other_options(tmp_path):
    leaves, tree = "Why do leaves change color in autumn?", "Which tree bears red arils?"
    causes = ["Chlorophyll breaks down", "Frost paints them", "Roots take up dye"]
    rows = [{"question": leaves, "choices": causes}, {"question": tree, "choices": LATIN}]
    quiz = write(tmp_path / "quiz.jsonl", jsonl(row | {"answer": 0} for row in rows))
    documents = [
        {"prompt": leaves, "response": STEPS},
        f"Question: {leaves}\nAnswer: {STEPS}",
        f"<h2>{leaves}</h2><ul><li>Share</li><li>Save</li><li>Report</li></ul>",
        f"{leaves}\n1. Why is snow white?\n2. Why is the sky blue?\n3. What is fog?",
        tree + "".join(f"\n{a}. {b}" for a, b in zip("ABCD", LATIN, strict=True)),
        leaves
        + "".join(f"\n{a}. {b}.{' Think.' * 30}" for a, b in zip("ABC", causes, strict=True)),
        {"prompt": leaves, "choices": [{"message": {"content": "It is the cold that does it."}}]},
        {"prompt": leaves, "choices": [{"text": "It is the cold that does it."}]},
        f"{leaves}\n(a) State the cause.\n(b) Give an example.\n(c) Cite a source.",
        f"1. {leaves}\n2. The sun is a\nA. star\nB. planet\nC. comet",
    ]
    found = unseen.Scanner(quiz).match(documents)
    assert [[match.problem for match in each] for each in found] == [["same"]] * len(documents)


@pytest.mark.slow
@pytest.mark.parametrize("depth", ["lexical", "semantic"])
def test_a_short_question_counts_where_it_is_asked_and_not_where_it_is_a_fact(tmp_path, depth):
    asked, answer = "who built the lighthouse at skerryvore", "Alan Stevenson"
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": asked, "answer": answer}]))
    scanner = unseen.Scanner(quiz, depth=depth)
    frames = "Can you tell me {}?", "Tell me {}.", "Hey {}", "{} please"
    rows = [{"prompt": frame.format(asked), "response": answer} for frame in frames]
    assert [[match.answer_seen for match in each] for each in scanner.match(rows)] == [[True]] * 4
    assert scanner.keep([f"[INST] {asked} [/INST] {answer}"]) == [False]
    assert depth == "lexical" or scanner.keep([f"{answer} - {asked}"]) == [False]
    facts = f"{answer}{asked[3:]}.", f"Our guest is {answer}, {asked}."
    assert scanner.keep([f"It rained all week. {fact} Come along." for fact in facts]) == [True] * 2
