import re
from dataclasses import replace
from itertools import permutations, product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unseen import UnseenError
from unseen.lab.answers import final_answer
from unseen.lab.config.sections import Problems
from unseen.lab.sources import draw
from unseen.lab.tasks.arithmetic import SKILLS, WordProblem
from unseen.lab.tasks.puzzles import Puzzle, solve

seeds = st.integers(0, 10**6)

SOLUTIONS = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "compare": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "times": lambda a, b: a * b,
    "unit-fraction": lambda a, b: a * b,
    "percent": lambda a, b: a * b / 100,
    "exponent": lambda a, b: a**b,
    "negative": lambda a, b: -a - b,
    "equation": lambda a, b: (b - 1) / a,
    "slope": lambda a, b: a * 2 + b,
}


@given(seeds, st.sampled_from(list(SKILLS)), st.integers(2, 1000))
def test_a_word_problem_states_the_numbers_that_give_its_answer(seed, skill, largest):
    problem = WordProblem.draw(Random(seed), [skill], largest)
    item, (a, b, _) = problem.item("x"), problem.numbers
    assert {str(a), str(b)} <= set(re.findall(r"\d+", item.question))
    assert problem.name in item.question
    assert int(final_answer(item.answer)) == SOLUTIONS[skill](a, b)


@given(seeds, st.sampled_from(list(SKILLS)))
def test_duplicates_of_a_word_problem_keep_what_their_kind_keeps(seed, skill):
    rng = Random(seed)
    problem = WordProblem.draw(rng, [skill], 2)
    reworded, template = problem.duplicate(True, rng), problem.duplicate(False, rng)
    assert reworded.item("x").question != problem.item("x").question
    assert (reworded.story, reworded.item("x").answer) == (problem.story, problem.item("x").answer)
    assert template.wording == problem.wording and template.meaning != problem.meaning


def answers_by_reading(question):
    """Solves a puzzle from its text alone, by trying every grid."""
    traits = [re.findall("`(.+?)`", line) for line in question.splitlines() if line[0] == "-"]
    relations = {
        "not": lambda a, b: a != b,
        "directly left": lambda a, b: a + 1 == b,
        "directly right": lambda a, b: a - 1 == b,
        "somewhere left": lambda a, b: a < b,
        "somewhere right": lambda a, b: a > b,
        "next to|neighbours": lambda a, b: abs(a - b) == 1,
        "": lambda a, b: a == b,
    }
    asked, found = re.search(r"\d", question.splitlines()[-1])[0], []
    for grid in product(*map(permutations, traits)):
        house = {value: n for row in grid for n, value in enumerate(row, 1)}
        house |= {str(n): n for n in range(1, len(grid[0]) + 1)}
        if all(
            next(holds for words, holds in relations.items() if re.search(words, clue))(
                *(house[word] for word in re.findall(r"\w+", clue) if word in house)
            )
            for clue in re.findall(r"^\d+\. (.+)", question, re.MULTILINE)
        ):
            found.append(grid[0][int(asked) - 1])
    return found


@settings(max_examples=30)
@given(seeds, st.sampled_from([(2, 1), (2, 4), (3, 1), (3, 3), (4, 2)]))
def test_a_puzzle_and_its_duplicates_have_one_solution_which_gives_the_answer(seed, size):
    rng = Random(seed)
    puzzle = Puzzle.draw(rng, *size)
    items = [
        each.item("x") for each in (puzzle, *(puzzle.duplicate(r, rng) for r in (True, False)))
    ]
    assert len({item.question for item in items}) == 3
    for item in items:
        assert answers_by_reading(item.question) == [item.choices[item.answer_index]]
    for spare in puzzle.clues:
        assert len(list(solve([clue for clue in puzzle.clues if clue != spare], *size))) > 1


@pytest.mark.parametrize("key", ["meaning", "story"])
def test_training_problems_avoid_what_is_held_out(key):
    source = Problems(skills=("subtract", "compare"), largest=4)
    held_out = {getattr(each, key) for each in draw(source, "tests", 10, distinct=key)}
    assert len(held_out) == 10
    assert held_out & {getattr(each, key) for each in draw(source, "corpus", 2000)}
    assert not held_out & {getattr(each, key) for each in draw(source, "corpus", 2000, held_out)}


def test_asking_for_more_problems_than_there_are_names_the_key():
    source = replace(Problems(), skills=("add",), largest=2)
    with pytest.raises(UnseenError, match=r"(?s)only 4 of 5.*benchmark\.largest"):
        list(draw(source, "benchmark", 5, distinct="meaning"))
