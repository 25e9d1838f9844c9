"""A layout that is a guess or is not recognised, and the lines of unseen.toml that settle it."""

import difflib
import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from unseen.common.messages import UnseenError
from unseen.items.layout import ItemFields, is_item_field, plain_name

GUESSED = "guessed"  # a key of `Benchmark.fields`, so that indexes and summaries keep it
# Names that anything may have, and the fields beside which each is a published layout.
_VAGUE = {
    "prompt": {"canonical_solution", "code", "reference"},
    "query": set(),
    "instruction": set(),
    "sentence": {"option1"},
    "text": {"code"},
    "description": {"input_format", "editorial"},
    "input": {"target", "target_scores"},
    "inputs": set(),
}
# How a name shows a byte that is not UTF-8. TOML cannot hold one, but a glob can match it.
_BYTE = re.compile(r"\\x[89a-f][0-9a-f]")


def roles_of(fields: dict[str, str]) -> dict[str, str]:
    return {role: name for role, name in fields.items() if role != GUESSED}


def layout_note(path: str, fields: dict[str, str]) -> list[str]:
    """For a benchmark's `path` and `fields`. Empty if its layout is recognised or was named."""
    if GUESSED not in fields:
        return []
    # Naming the first of "instruction,input" brings the second along.
    question = fields[GUESSED].partition(",")[0]
    return [
        f"The question of {path} is taken from {question!r}, which is a guess.",
        *_settling(path, {"question_field": question}),
    ]


def is_guess(fields: dict[str, str], present: dict[str, Any]) -> bool:
    """Whether the question's field has a vague name, and another field might be the question."""
    read = {name for names in fields.values() for name in names.split(",")}
    question, _, rest = fields["question"].partition(",")
    if rest and (plain_name(question), rest) != ("instruction", "input"):
        return False  # a statement in parts, or rows that differ, which no one name would settle
    beside = _VAGUE.get(plain_name(question))
    if beside is None or not beside.isdisjoint(map(plain_name, read)):
        return False
    texts = {name for name, value in present.items() if isinstance(value, str) and value}
    return bool(texts - {question, fields.get("id")})


def leaves(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each field's dotted path and value."""
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def field_error(
    role: str,
    cause: str,
    present: dict[str, Any],
    files: Sequence[str],
    name: str | None,
    named: ItemFields,
) -> UnseenError:
    """No field fills `role` in the benchmark of these files."""
    fields = vars(named) | {role: _likeliest(role, present, named)}
    keys = {"name": name} | {f"{each}_field": field for each, field in fields.items()}
    # Several files are one benchmark only through a table that the user has already.
    lines = _settling(files[0], keys) if len(files) == 1 else _adding(role, fields[role])
    fix = "\n  ".join([f"--{role}-field NAME, which applies to every benchmark.", *lines])
    return UnseenError(cause, f"fields present: {', '.join(list(present)[:40])}", fix=fix)


def _likeliest(role: str, present: dict[str, Any], named: ItemFields) -> str:
    """A field to start from, or "NAME" if none can fill the role."""
    kinds = {"choices": list, "question": str, "passage": str}.get(role, object)
    free = {
        name: str(value)
        for name, value in present.items()
        if isinstance(value, kinds) and value not in (None, "", [])
        if name not in vars(named).values()
    }
    if near := difflib.get_close_matches(getattr(named, role) or role, free, 1):
        return near[0]

    def promise(name: str) -> tuple[bool, bool, bool, int]:
        is_known = role in ("question", "answer", "id") and is_item_field(name, (role,))
        asks = role == "question" and "?" in free[name]
        return is_known, not is_item_field(name), asks, len(free[name])

    return max(free, key=promise, default="NAME")


def _adding(role: str, field: str) -> list[str]:
    return [
        "To settle it for this benchmark alone, add to its table in unseen.toml:",
        f"  {role}_field = {_quoted(field)}",
    ]


def _settling(path: str, keys: dict[str, Any]) -> list[str]:
    if "://" not in path:  # a relative path would start from the folder of unseen.toml
        path = str(Path(path).absolute())
        if _BYTE.search(path) and not os.path.lexists(path):
            path = _BYTE.sub("?", glob.escape(path))
    pairs = [f"{key} = {_quoted(value)}" for key, value in ({"path": path} | keys).items() if value]
    return [
        "To settle it for this benchmark alone, end unseen.toml with these lines, with the right"
        " field, and scan without --against:",
        "  [[against]]",
        *(f"  {pair}" for pair in pairs),
        f"  # If the file has `against = [...]`, add to that instead: {{ {', '.join(pairs)} }}",
    ]


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too, but for its surrogate pairs. A terminal prints the rest."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08X}" for each in quoted)
