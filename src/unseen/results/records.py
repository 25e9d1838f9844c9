"""Dataclasses to JSON and back. Stored records and config files are checked here, by msgspec."""

import difflib
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

import msgspec
import orjson

from unseen.common.messages import UnseenError

T = TypeVar("T")


def to_lines(records: Iterable[Any]) -> bytes:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    lines = b"".join([orjson.dumps(record, option=options) for record in records])
    if lines.isascii():
        return lines
    # JSON allows these bare, but `str.splitlines` and some editors take them for line ends.
    for character in "\x85\u2028\u2029":
        lines = lines.replace(character.encode(), b"\\u%04x" % ord(character))
    return lines


def to_document(record: Any) -> bytes:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_INDENT_2
    return orjson.dumps(record, option=options)


def from_json(kind: type[T], value: Any) -> T:
    """Ignores fields that it does not know. Raises ValueError if others are missing or mistyped."""
    return msgspec.convert(value, kind)


def setting_of(kind: Any, value: Any, name: str) -> Any:
    """The value of a config file's key, as the type `kind`."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise UnseenError(f"{name} cannot be {value!r}", str(error)) from None


def refuse_unknown(given: Iterable[str], known: Collection[str], prefix: str = "") -> None:
    for name in (each for each in given if each not in known):
        close = difflib.get_close_matches(name, known, 1)
        fix = prefix + close[0] if close else None
        raise UnseenError(f"unknown key {prefix + name!r}", f"keys: {', '.join(known)}", fix=fix)
