"""Reads a file of chats, in the layouts of OpenAI, ShareGPT and TRL."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from unseen.errors import UnseenError
from unseen.lab.examples import Example, Turn
from unseen.lab.inputs import rows

_FIELDS = ("messages", "conversations", "conversation")
_HALVES = ("prompt", "completion")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_TOOLS = ("tool", "function")


def read_chats(path: str | Path) -> list[Example]:
    """Each chat up to its last reply, less calls to tools. Empty if the first row is no chat."""
    chats: list[Example] = []
    for place, row in rows(path, (*_FIELDS, *_HALVES)):
        if not (given := _messages(row)) and not chats:
            break
        turns = [turn for turn in map(_turn, given) if turn]
        while turns and turns[-1][0] != "assistant":
            turns.pop()
        if len(turns) < 2:
            cause = f"{place}: not a chat with a reply"
            raise UnseenError(cause, fix="messages, each with a role and text as its content")
        chats.append(Example(tuple(turns[:-1]), turns[-1][1]))
    return chats


def _messages(row: dict[str, Any]) -> list[dict[str, Any]]:
    whole = next(filter(None, (_listed(row.get(name)) for name in _FIELDS)), [])
    prompt, completion = (_listed(row.get(name)) for name in _HALVES)
    return whole or (prompt + completion if prompt and completion else [])


def _listed(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, str):  # a CSV's cell
        with suppress(ValueError):
            value = msgspec.json.decode(value)
    return value if isinstance(value, list) and all(isinstance(v, dict) for v in value) else []


def _turn(given: dict[str, Any]) -> Turn | None:
    role = str(given.get("role") or given.get("from")).strip().lower()
    content = given.get("content") or given.get("value")
    if isinstance(content, list):
        content = "\n".join(str(part["text"]) for part in _listed(content) if part.get("text"))
    if not content or not isinstance(content, str) or role in _TOOLS:
        return None
    return _ROLES.get(role, role), content
