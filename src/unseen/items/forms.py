"""The texts under which an item is indexed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from unseen.items import final_answers
from unseen.items.cores import is_program, is_programming_task
from unseen.items.item import Item


class Role(IntEnum):
    """To find a form up to WHOLE is to find the item. Those before it may be reworded."""

    QUESTION = 0  # its core
    RESTATEMENT = 1  # the question in another shape, or a program that solves it
    WHOLE = 2  # the question as it was given, if that is more than the core
    PASSAGE = 3
    ANSWER = 4
    CHOICE = 5
    TESTS = 6
    RESULT = 7  # the right choice, or the final answer


@dataclass(frozen=True, slots=True)
class Form:
    item: int
    role: Role
    text: str
    is_literal: bool = False  # only an exact copy of it counts


_DOCSTRING = re.compile(r'"""(.*?)"""|\'\'\'(.*?)\'\'\'|/\*(.*?)\*/', re.DOTALL)
_SIGNATURE = re.compile(r"^(?:def|function|func|fn) .*", re.MULTILINE)
_HUNK = re.compile(r"^@@ -\d.* @@", re.MULTILINE)
_WHOLE_HUNK = re.compile(r"^@@ -\d.* @@.*\n(?:(?!--- )(?:[-+ ].*\n?|\n))*", re.MULTILINE)
_CHANGE = re.compile(r"((?:^-.*\n)*+)((?:^\+(?!\+\+ ).*\n?)*+)", re.MULTILINE)
# Added lines count alone if this share of their words is new. Lower finds smaller fixes in a
# repository's files, and mistakes more unfixed files for them.
NEW_WORDS = 0.5
_EXAMPLES = re.compile(r">>>|^[ \t]*(?:for )?examples?\b|^[ \t]*\w+\(.*\)", re.I | re.MULTILINE)


def _is_patch(answer: str) -> bool:
    return answer.startswith(("diff --git ", "--- ")) and _HUNK.search(answer) is not None


def _lines(change: str) -> set[str]:
    return {line[1:].strip() for line in change.splitlines()} - {""}


def _answers(answer: str) -> Iterator[str]:
    """Of a patch, each change. The lines around them are the repository before the fix, which a
    corpus of code may well hold."""
    if not _is_patch(answer):
        yield answer
        return
    changes = _CHANGE.findall(answer)
    old_lines = {line for removed, _ in changes for line in _lines(removed)}
    for removed, added in changes:
        words = set(re.findall(r"\w+", added))
        if len(words - set(re.findall(r"\w+", removed))) > NEW_WORDS * len(words):
            if 2 * len(_lines(added) - old_lines) > len(_lines(added)):  # or it was only moved
                yield added
        elif added:  # an edited line is told from the old one only by standing next to it
            yield removed + added


def _hunks(answer: str) -> Iterator[str]:
    """Each as a diff has it, and as the fixed file does. However small a change is, the lines
    around it then identify it. The file before the fix is a near copy of both."""
    for hunk in _WHOLE_HUNK.findall(answer) if _is_patch(answer) else ():
        yield hunk
        lines = hunk.splitlines()[1:]
        before, after = ("\n".join(n[1:] for n in lines if n[:1] != sign) for sign in "+-")
        is_placed = any(line[:1] == " " and line.strip() for line in lines)
        if is_placed and re.sub(r"\W", "", after) not in re.sub(r"\W", "", before):
            yield after


def _description(prompt: str) -> str:
    """What a function is asked to do: its docstring, up to the examples."""
    docstrings = _DOCSTRING.findall(prompt)
    return _EXAMPLES.split("".join(docstrings[-1]), maxsplit=1)[0].strip() if docstrings else ""


def _restatements(item: Item) -> Iterator[str]:
    yield from item.statements
    yield from item.restatements
    # A docstring in a bug report is quoted from the repository, and a patch completes nothing.
    if not is_programming_task(item) or _is_patch(item.answer or ""):
        return
    if description := _description(item.question):
        yield description
    if item.answer and is_program(item.answer) and not is_program(item.question):
        yield from (f"{item.question}\n{item.answer}", item.answer)
        # Another solution keeps the function's name, since the tests call it.
        yield from (f"{item.question}\n{line}" for line in _SIGNATURE.findall(item.answer)[-1:])
    elif item.answer and (description or item.tests):  # the answer completes the question
        yield f"{item.question}\n{item.answer}"
        if description:
            yield f"{_DOCSTRING.sub('', item.question).rstrip()}\n{item.answer}"


def forms_of(number: int, item: Item, given: Item) -> Iterator[Form]:
    """`item` is the core of `given`. The question comes first, and the choices stay together."""
    yield Form(number, Role.QUESTION, item.question)
    for choice in item.choices:
        yield Form(number, Role.CHOICE, choice)
    if item.passage:
        yield Form(number, Role.PASSAGE, item.passage)
    if item.answer and not item.choices:
        yield from (Form(number, Role.ANSWER, text) for text in _answers(item.answer))
        yield from (Form(number, Role.ANSWER, text, True) for text in _hunks(item.answer))
    if item.tests:
        yield Form(number, Role.TESTS, item.tests)
    if result := final_answers.telling(item):
        yield Form(number, Role.RESULT, result)
    is_only_parted = item.passage != given.passage and item.choices == given.choices
    if given.question.strip() != item.question.strip() and not is_only_parted:
        yield Form(number, Role.WHOLE, given.question)
    for text in _restatements(item):
        yield Form(number, Role.RESTATEMENT, text)
