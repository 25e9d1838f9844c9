"""Reads the user's files: texts, items, chats and duplicates."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from unseen.corpus.chunk import Skipped
from unseen.corpus.fields import CorpusFields
from unseen.corpus.parsing import parse
from unseen.corpus.plain import Section
from unseen.corpus.reader import ShardReader
from unseen.corpus.shard import Shard
from unseen.corpus.shards import list_shards
from unseen.errors import UnseenError
from unseen.items.catalogue import known_name
from unseen.items.duplicates import read_duplicates
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.examples import Example
from unseen.scanning.against import Described, benchmark_files, read_against

T = TypeVar("T")

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_LISTED_CHOICE = re.compile(r"\n[A-Z]\. (.*)\Z")
# A duplicate of these kinds has an answer of its own, or holds it in its text.
_OTHER_ANSWER = ("template", "code")


def sample(values: Sequence[T], count: int | None) -> list[T]:
    """At most `count`, in their order, and the same ones every time."""
    if not count or count >= len(values):
        return list(values)
    return [values[n] for n in sorted(Random(0).sample(range(len(values)), count))]


def shards_of(path: str | Path) -> list[Shard]:
    if shards := list_shards([path]).shards:
        return shards
    raise UnseenError(f"no files in {path}")


def digest(*paths: str | Path) -> str:
    """Of the content of all the files there, or of a benchmark that is known by name."""
    prints = []
    for path in paths:
        is_name = known_name(str(path)) and not Path(path).exists()
        for shard in benchmark_files([path], None)[0].shards if is_name else shards_of(path):
            try:
                prints.append(shard.fingerprint())
            except OSError as error:
                raise UnseenError(f"cannot read {shard.name}: {error.strerror}") from None
    if len(prints) == 1:
        return prints[0]
    return f"sha256:{hashlib.sha256(' '.join(prints).encode()).hexdigest()}"


def documents(path: str | Path, text_field: str = "") -> Iterator[str]:
    """Streams a corpus. What cannot be read is passed over; the run's scan counts it."""
    named = CorpusFields((text_field,) if text_field else ())
    for shard in list_shards([path]).shards:
        for chunk in ShardReader(shard, named.is_known).chunks():
            batch = parse(shard.name, chunk, named).batch
            pieces, bounds = batch.pieces.to_pylist(), batch.first_piece.tolist()
            if isinstance(chunk, Section) and pieces:
                pieces[0] = pieces[0].encode()[chunk.repeated_bytes :].decode()
            for n in range(len(batch)):
                yield "\n".join(pieces[bounds[n] : bounds[n + 1]])


def read_items(path: str | Path, fields: ItemFields) -> Benchmark:
    """A file, or all the files of a folder or glob, as one benchmark."""
    name = Path(path).name.partition(".")[0] or "items"
    return read_against(benchmark_files([Described(str(path), name, fields)], None), None)[0]


def with_fields(benchmark: Benchmark, path: str | Path, names: Sequence[str]) -> Benchmark:
    """Adds to the items' metadata the named fields that are nested, long, or have a role."""
    known = dict.fromkeys(name for item in benchmark.items for name in item.metadata)
    if not (wanted := [name for name in names if name not in known]):
        return benchmark
    read = [row for _, row in rows(path, (*wanted, *benchmark.fields.values()))]
    read = [row for row in read if any(value not in (None, "") for value in row.values())]
    if len(read) != len(benchmark.items):
        return benchmark
    items = []
    for item, row in zip(benchmark.items, read, strict=True):
        found = {name: str(v) for name in wanted if (v := _at(row, name)) not in (None, "")}
        items.append(replace(item, metadata=item.metadata | found))
    return replace(benchmark, items=tuple(items))


def _at(row: Any, path: str) -> Any:
    if path in row:
        return row[path]
    for name in path.split("."):
        row = row.get(name) if isinstance(row, dict) else None
    return row


def rows(path: str | Path, names: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row, after its place. Damage is fatal: these files are small, and every row counts."""
    for shard in shards_of(path):
        for chunk in ShardReader(shard, names.__contains__).chunks():
            for each in [chunk] if isinstance(chunk, Skipped) else chunk.records():
                if isinstance(each, Skipped):
                    raise UnseenError(f"cannot read {each.place}: {each.reason}")
                yield Skipped(shard.name, each.line, each.row, "").place, each.value


def read_chats(path: str | Path) -> list[Example]:
    """Each chat up to its last reply. Empty if the first row is not a chat."""
    chats: list[Example] = []
    for place, row in rows(path, ("messages", "conversations")):
        given = row.get("messages") or row.get("conversations")
        if not chats and not isinstance(given, list):
            break
        turns = [_turn(each) for each in given] if isinstance(given, list) else []
        while turns and turns[-1][0] != "assistant":
            turns.pop()
        if len(turns) < 2 or not all(isinstance(text, str) for _, text in turns):
            cause = f"{place}: not a chat with a reply"
            raise UnseenError(cause, fix="messages, each with a role and text as its content")
        chats.append(Example(tuple(turns[:-1]), turns[-1][1]))
    return chats


def _turn(given: Any) -> tuple[str, Any]:
    turn = given if isinstance(given, dict) else {}
    role = str(turn.get("role") or turn.get("from")).lower()
    return _ROLES.get(role, role), turn.get("content", turn.get("value"))


@dataclass(frozen=True)
class Variant:
    kind: str
    item: Item  # with the id of the item that it duplicates; its answer is None if unknown


def read_variants(path: str | Path, benchmark: Benchmark) -> list[Variant]:
    """Rows with `item_id` and `text`, as `unseen expand` writes them."""
    wanted = {(each.item_id, each.text) for each in read_duplicates([path], [benchmark])}
    items = {item.id: item for item in benchmark.items}
    return [
        Variant(str(row.get("kind") or "paraphrase"), _variant(items[str(row["item_id"])], row))
        for _, row in rows(path, ("item_id", "text"))
        if (str(row["item_id"]), str(row["text"])) in wanted
    ]


def _variant(item: Item, row: dict[str, Any]) -> Item:
    text, listed = str(row["text"]), list[str]()
    while len(listed) < len(item.choices) and (last := _LISTED_CHOICE.search(text)):
        text, listed = text[: last.start()], [last[1], *listed]
    choices = tuple(listed) if len(listed) == len(item.choices) else item.choices
    if item.choices and isinstance(row.get("choices"), list) and row["choices"]:
        choices = tuple(map(str, row["choices"]))
    given, keeps_answer = row.get("answer"), row.get("kind") not in _OTHER_ANSWER
    if choices:
        index = _right_choice(given, choices, item if keeps_answer else None)
        answer = None if index is None else choices[index]
    else:  # a table has the column in every row, so an empty answer is a missing one
        inherited = item.answer if keeps_answer else None
        index, answer = None, inherited if given in (None, "") else str(given)
    return replace(
        item,
        question=text,
        passage="",
        choices=choices,
        answer=answer,
        answer_index=index,
        tests="",
    )


def _right_choice(given: Any, choices: tuple[str, ...], same_as: Item | None) -> int | None:
    """By its text or letter, else as in the item. A number may count from 0 or 1, so is no key."""
    letters = [chr(65 + n) for n in range(len(choices))]
    for keys in (choices, letters):
        if given in keys:
            return keys.index(given)
    if same_as is None:
        return None
    if choices != same_as.choices and same_as.answer in choices:  # they have been reordered
        return choices.index(same_as.answer)
    return same_as.answer_index if len(choices) == len(same_as.choices) else None
