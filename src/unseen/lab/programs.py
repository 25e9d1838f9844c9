"""Whether a reply's program passes an item's tests."""

import ast
import re
import warnings
from contextlib import suppress

from unseen.items.item import Item
from unseen.items.unit_tests import passes_tests
from unseen.lab.examples import is_stub

_FENCED = re.compile(r"```[\w+]*\r?\n(.*?)(?:```|\Z)", re.DOTALL)
_TRYING_IT_OUT = re.compile(r"if __name__\b|assert\b|print\(|unittest\.main\(")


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
