"""What a command gives back. Text from users' files is only ever printed as text."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from unseen.common.messages import counted as counted

if TYPE_CHECKING:
    from rich.console import Console


# Exit codes. 0 is done. A failed gate wins over input that went unchecked.
GATE_FAILED = 1
BAD_INPUT = 2
UNCHECKED = 3
INTERRUPTED = 130

# Control characters, which start escape sequences, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_lines(lines: Iterable[str]) -> None:
    console().print("\n".join(map(safe, lines)), soft_wrap=True)


def print_errors(lines: Iterable[str]) -> None:
    for line in lines:
        console(stderr=True).print(safe(line), soft_wrap=True)


def show(result: Any, json: bool, lines: Iterable[str]) -> None:
    """The result as JSON, or else these lines about it."""
    print_json(result) if json else print_lines(lines)


def print_json(value: Any) -> None:
    import json

    import orjson

    # By way of `json`, whose output is ASCII: safe for any terminal and any encoding.
    plain = orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
    print(json.dumps(plain, indent=2))
