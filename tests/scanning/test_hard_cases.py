"""Cases that trip other tools, with GSM8K, MMLU, HumanEval and MBPP indexed together."""

import gzip
import html
import json
import random
import shutil

import pytest

import unseen
from unseen.corpus.batch import TextBatch
from unseen.items.reading import read_benchmarks
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.matcher import Matcher

BEFORE = "The ferry left at dawn and the gulls followed it out past the pier. Nobody waved. "
AFTER = " By noon the fog had lifted, and we could see the far shore quite clearly."


@pytest.fixture(scope="module")
def index(shared_data):
    return build_index(read_benchmarks([shared_data / "benchmarks"]))


@pytest.fixture(scope="module")
def items(index):
    return {item.id: item for benchmark in index.benchmarks for item in benchmark.items}


@pytest.fixture(scope="module", params=["lexical", "semantic"])
def matcher(index, request):
    return Matcher(index, request.param)


def findings(matcher, *texts):
    return matcher.match(TextBatch.of_texts(texts))


def found(matcher, text):
    return {match.item_id: match for match in findings(matcher, f"{BEFORE}{text}{AFTER}").matches}


def lettered(item, choices=None):
    lines = (f"{a}. {c}" for a, c in zip("ABCD", choices or item.choices, strict=True))
    return "\n".join([item.question, *lines])


def rewrapped(text):
    words = text.split()
    return "\n".join(" ".join(words[n : n + 8]) for n in range(0, len(words), 8))


@pytest.mark.slow
@pytest.mark.parametrize(
    "disguise",
    [
        rewrapped,
        str.upper,
        str.swapcase,
        lambda text: text.replace(" ", "\xa0 "),
        lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
        lambda text: text.translate({c: c + 0xFEE0 for c in range(0x30, 0x7B)}),
        lambda text: text.translate(dict.fromkeys(map(ord, ".,?$’'"), " ")),
        lambda text: text.replace("16", "sixteen").replace("three", "3"),
    ],
)
def test_a_copy_is_exact_in_any_disguise(matcher, items, disguise):
    match = found(matcher, disguise(items["gsm8k-0"].question))["gsm8k-0"]
    assert (match.kind, match.certainty, match.start) == ("exact", "certain", len(BEFORE))


@pytest.mark.slow
def test_short_questions_are_found_with_their_choices_in_another_order(matcher, items):
    short = [item for item in items.values() if item.choices and len(item.question.split()) < 13]
    for item in random.Random(0).sample(short, 200):
        assert item.id in found(matcher, lettered(item, item.choices[::-1]))


def test_a_generic_question_needs_its_own_choices(matcher, items):
    item = next(i for i in items.values() if i.question == "Which of the following is true?")
    assert not found(matcher, item.question)
    assert not found(matcher, lettered(item, ["Cats purr", "Dogs fly", "Fish sing", "Owls bark"]))
    same = {other.id for other in items.values() if other.choices == item.choices}
    assert set(found(matcher, lettered(item))) == same


def test_identical_items_are_both_reported(matcher, items):
    assert set(found(matcher, lettered(items["mmlu-488"]))) == {"mmlu-488", "mmlu-1258"}


@pytest.mark.parametrize(
    "argument", ["P ⊃ (Q ∨ R)\n~R / P ⊃ Q", "G ⊃ H\nH / G", "~G ∨ H\nK • ~H / ~G", ""]
)
def test_a_shared_instruction_with_another_argument_is_no_match(matcher, items, argument):
    instruction = items["mmlu-2446"].question.partition("\n")[0]
    assert not found(matcher, f"{instruction}\n{argument}")
    assert list(found(matcher, items["mmlu-2446"].question)) == ["mmlu-2446"]


def test_a_passage_alone_is_noted_and_is_no_match(matcher, items):
    passage = items["mmlu-5717"].question.rpartition("\n")[0]
    for text in (passage, passage.partition("\n")[2], "\n".join(passage.split("\n")[1:-1])):
        result = findings(matcher, BEFORE + text + AFTER)
        assert not result.matches and ("mmlu", "mmlu-5717") in result.passages


@pytest.mark.parametrize("item_id", ["mmlu-5717", "mmlu-5724"])
def test_a_passage_and_question_are_that_item_only(matcher, items, item_id):
    matches = found(matcher, items[item_id].question)
    assert list(matches) == [item_id]
    assert [span.part for span in matches[item_id].spans] == ["passage", "question"]


def test_an_idiom_is_not_a_solution(matcher):
    assert not found(
        matcher, "\ndef total_width(x, y):\n    # padding comes later\n    return x + y\n"
    )


@pytest.mark.slow
def test_a_worked_solution_is_found_without_its_question(matcher, items):
    for item in [items[f"gsm8k-{n}"] for n in range(100)]:
        assert found(matcher, item.answer)[item.id].answer_seen


@pytest.mark.parametrize(
    ("item_id", "following", "is_seen"),
    [
        ("gsm8k-0", "", False),
        ("gsm8k-0", " 18", True),
        ("gsm8k-0", " She has nine left over to sell each day, so the answer is $18.", True),
        ("gsm8k-0", " That was the puzzle which we gave to a class of about 18 pupils.", False),
        ("mmlu-488", "", False),
        ("mmlu-488", "\nAnswer: D\n", True),
        ("mmlu-488", "\nAnswer: B\n", False),
        ("mmlu-488", "\nThe correct answer is stamina.", True),
        ("mmlu-488", "\nA runner told me this.", False),
        ("HumanEval/53", "    return x + y", True),
        ("HumanEval/53", "    pass", False),
    ],
)
def test_says_whether_the_answer_is_there(matcher, items, item_id, following, is_seen):
    item = items[item_id]
    text = lettered(item) if item.choices else item.question
    assert found(matcher, text + following)[item_id].answer_seen is is_seen


def test_the_answers_letter_follows_the_order_of_the_choices(matcher, items):
    text = lettered(items["mmlu-488"], items["mmlu-488"].choices[::-1])
    assert found(matcher, f"{text}\nAnswer: A\n")["mmlu-488"].answer_seen
    assert not found(matcher, f"{text}\nAnswer: D\n")["mmlu-488"].answer_seen


def test_every_occurrence_in_a_long_document_has_a_span(matcher, items):
    question, filler = items["gsm8k-7"].question, "Ça va très bien, 谢谢. " * 20_000
    text = f"{filler}{question} {filler}{question} {filler}"
    (match,) = findings(matcher, text).matches
    assert [text[span.start : span.end] for span in match.spans] == [question, question]
    assert text[match.start : match.end] == match.excerpt


def test_training_problems_are_not_test_problems(matcher, shared_data):
    with gzip.open(shared_data / "lookalikes/gsm8k_train.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines][:1000]
    problems = [match.problem for match in findings(matcher, *texts).matches]
    assert len(problems) <= 3 and problems.count("same") <= 1  # two are real variants


@pytest.mark.slow
def test_a_score_does_not_depend_on_the_batch(index, shared_data):
    with gzip.open(shared_data / "duplicates/gsm8k.jsonl.gz") as lines:
        texts = [row["text"] for row in map(json.loads, lines) if row["kind"] == "paraphrase"][:40]
    matcher = Matcher(index, "semantic")
    together = findings(matcher, *texts).matches
    alone = [match for text in texts for match in findings(matcher, text).matches]
    assert sum("cosine" in match.signals for match in together) > 1
    assert [(m.score, m.signals) for m in together] == [(m.score, m.signals) for m in alone]


def test_one_item_in_300_documents(shared_data, items):
    texts = [f"Page {n}. {items['gsm8k-3'].question}" for n in range(300)]
    result = unseen.scan(texts, against=shared_data / "benchmarks/gsm8k.jsonl.gz")
    assert (result.summary.matches, result.summary.benchmarks[0].seen.items) == (300, 1)


def test_names_the_turn_of_a_chat(shared_data, items):
    turns = ["Hello", "Hi! How can I help?", items["gsm8k-0"].question, "She makes 18 dollars."]
    roles = ["user", "assistant"] * 2
    row = {"messages": [{"role": r, "content": c} for r, c in zip(roles, turns, strict=True)]}
    (match,) = unseen.scan([row], against=shared_data / "benchmarks/gsm8k.jsonl.gz").matches
    assert (match.field, match.start, match.answer_seen) == ("messages[2].content", 0, True)


@pytest.mark.slow
def test_a_copy_of_the_benchmarks_files_holds_every_scannable_item(shared_data, tmp_path):
    folder = shared_data / "benchmarks"
    corpus = shutil.copytree(folder, tmp_path / "corpus")
    for benchmark in unseen.scan(corpus, against=folder, depth="lexical").summary.benchmarks:
        assert benchmark.seen.items == benchmark.items - len(benchmark.unscannable)
