"""Marks a model's answers to items: by likelihood, by extracted answer, or by unit tests."""

import ast
import math
import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from unseen.common.messages import UnseenError
from unseen.engine.control import available_cores
from unseen.items.item import Item
from unseen.items.unit_tests import passes_tests
from unseen.lab.answers import is_right
from unseen.lab.config.sections import Scoring
from unseen.lab.examples import asking, choice_replies, example_of, is_stub

if TYPE_CHECKING:
    from unseen.lab.probes.tested_model import TestedModel

_FENCED = re.compile(r"```[\w+]*\r?\n(.*?)(?:```|\Z)", re.DOTALL)
_TRYING_IT_OUT = re.compile(r"if __name__\b|assert\b|print\(|unittest\.main\(")


@dataclass(frozen=True)
class Mark:
    id: str
    right: bool
    reply: str
    answer_bits: float | None  # of the reference answer, given the question
    right_by_length: bool | None = None  # with each choice's likelihood divided by its length


def method_for(item: Item, scoring: Scoring) -> str:
    if scoring.method != "auto":
        return scoring.method
    return "likelihood" if item.choices else "tests" if item.tests else "answer"


def check_markable(items: Sequence[Item], scoring: Scoring, how_to_run_tests: str) -> None:
    for item in items:
        if not item.question and not item.passage:
            raise UnseenError(f"item {item.id} has no question", fix="remove its row")
        method = method_for(item, scoring)
        if method == "tests" and item.tests and not scoring.run_tests:
            cause = f"item {item.id} is scored by running the model's code, with no sandbox"
            raise UnseenError(cause, fix=f"{how_to_run_tests}, in a container")
        has = {
            "choices, one of them right": item.answer_index is not None,
            "answer": item.answer is not None,
            "tests": bool(item.tests),
        }
        by_choice = method == "likelihood" or (method == "answer" and item.choices)
        if not has[needed := "choices, one of them right" if by_choice else method]:
            raise UnseenError(f"item {item.id} cannot be scored by {method}: it has no {needed}")


def prompts_for(tested: "TestedModel", items: Sequence[Item], scoring: Scoring) -> list[str]:
    letters = scoring.choices == "letters"
    return [tested.encoder.prompt([("user", asking(item, letters))]) for item in items]


def mark(
    tested: "TestedModel", items: Sequence[Item], scoring: Scoring, prompts: Sequence[str] = ()
) -> list[Mark]:
    prompts = prompts or prompts_for(tested, items, scoring)
    letters = scoring.choices == "letters"
    by_choice = [method_for(item, scoring) == "likelihood" for item in items]
    options = [
        choice_replies(item, letters) if chooses else _reference(item, letters)
        for item, chooses in zip(items, by_choice, strict=True)
    ]
    pairs = [
        tested.encoder.pair(p, o) for p, own in zip(prompts, options, strict=True) for o in own
    ]
    likelihoods = iter(tested.log_likelihoods(pairs))
    written = [n for n, chooses in enumerate(by_choice) if not chooses]
    replies = tested.replies([prompts[n] for n in written], scoring.max_new_tokens)
    checked = zip(check([items[n] for n in written], replies, scoring), replies, strict=True)
    marks = []
    for item, chooses, own in zip(items, by_choice, options, strict=True):
        bits = [-next(likelihoods) / math.log(2) for _ in own]
        if chooses:
            marks.append(_choice_mark(item, own, bits))
        else:
            marks.append(Mark(item.id, *next(checked), bits[0] if bits else None))
    return marks


def check(items: Sequence[Item], replies: Sequence[str], scoring: Scoring) -> list[bool]:
    def one(item: Item, reply: str) -> bool:
        return (passes if method_for(item, scoring) == "tests" else is_right)(reply, item)

    if not scoring.run_tests:
        return list(map(one, items, replies))
    with ThreadPoolExecutor(available_cores()) as pool:
        return list(pool.map(one, items, replies))


def _reference(item: Item, letters: bool) -> list[str]:
    return [] if item.answer is None else [example_of(item, letters).reply]


def _choice_mark(item: Item, replies: Sequence[str], bits: Sequence[float]) -> Mark:
    per_character = [b / max(len(reply), 1) for b, reply in zip(bits, replies, strict=True)]
    best, by_length = (values.index(min(values)) for values in (bits, per_character))
    right = item.answer_index or 0
    return Mark(item.id, best == right, replies[best], bits[right], by_length == right)


def passes(reply: str, item: Item) -> bool:
    """Runs the reply's program, in a subprocess with a time limit and no sandbox."""
    fenced = _FENCED.search(reply)
    program = fenced[1] if fenced else re.sub(r"^ (?=\S)", "", reply)
    # A signature with its docstring is a program already: a body continues it, a def replaces it.
    return passes_tests(_trimmed(f"{item.question}\n{program}" if is_stub(item) else program), item)


def _trimmed(program: str) -> str:
    """A base model runs on: into prose, tests of its own, or another function that is cut off."""
    starts = [found.start() for found in re.finditer(r"^\S", program, re.MULTILINE)]
    for end in reversed([*starts[1:], len(program)]):
        with (
            suppress(SyntaxError, ValueError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            code = (ast.unparse(s) for s in ast.parse(program[:end]).body if not _is_prose(s))
            return "\n".join(each for each in code if not _TRYING_IT_OUT.match(each))
    return program


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Call)
