"""Reads the user's files: corpora, items, texts, and chats as OpenAI, ShareGPT or TRL has them."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import msgspec

from unseen.common.messages import UnseenError, reading
from unseen.corpus.fields.choosing import UNPARSED, CorpusFields
from unseen.corpus.formats.plain import Section
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.shard import Shard
from unseen.items.catalogue import known_name
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.answers import ALSO_RIGHT
from unseen.lab.examples import Example, Turn
from unseen.scanning.index.against import Described, benchmark_files, read_against
from unseen.scanning.index.saved import is_index_file

T = TypeVar("T")

BITS_PER_BYTE = "bits per byte"

# Of chats.
_FIELDS = ("messages", "conversations", "conversation")
_HALVES = ("prompt", "completion")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_TOOLS = ("tool", "function")


def sample(values: Sequence[T], count: int | None) -> list[T]:
    """At most `count`, in their order, and the same ones every time."""
    if not count or count >= len(values):
        return list(values)
    return [values[n] for n in sorted(Random(0).sample(range(len(values)), count))]


def shards_of(path: str | Path) -> list[Shard]:
    if shards := list_shards([path]).shards:
        return shards
    raise UnseenError(f"no files in {path}")


def files_of(path: str | Path) -> Sequence[Shard]:
    """Also of a benchmark that is known by name."""
    is_name = known_name(str(path)) and not Path(path).exists()
    return benchmark_files([path], None)[0].shards if is_name else shards_of(path)


def digest(*paths: str | Path) -> str:
    """Of the content of all the files there, or of a benchmark that is known by name."""
    prints = []
    for shard in (each for path in paths for each in files_of(path)):
        with reading(shard):
            prints.append(shard.fingerprint())
    if len(prints) == 1:
        return prints[0]
    return f"sha256:{hashlib.sha256(' '.join(prints).encode()).hexdigest()}"


def documents(path: str | Path, text_field: str = "") -> Iterator[str]:
    """Streams a corpus. What cannot be read is passed over; the run's scan counts it."""
    for shard in list_shards([path]).shards:
        yield from documents_in(shard, text_field)


def documents_in(shard: Shard, text_field: str = "") -> Iterator[str]:
    named = CorpusFields((text_field,) if text_field else ())
    for chunk in ShardReader(shard, named.is_known).chunks():
        batch = parse(shard.name, chunk, named).batch
        pieces, bounds = batch.pieces.to_pylist(), batch.first_piece.tolist()
        if isinstance(chunk, Section) and pieces:
            pieces[0] = pieces[0].encode()[chunk.repeated_bytes :].decode()
        for n in range(len(batch)):
            fields = batch.piece_fields[bounds[n] : bounds[n + 1]]
            if not any(batch.field_names[field] == UNPARSED for field in fields):
                yield "\n".join(pieces[bounds[n] : bounds[n + 1]])


def read_items(path: str | Path, fields: ItemFields) -> Benchmark:
    """A file, or all the files of a folder or glob, as one benchmark."""
    return read_benchmarks(path, fields)[0]


def read_benchmarks(path: str | Path, fields: ItemFields) -> Sequence[Benchmark]:
    """Only an index holds several."""
    name = Path(path).name.partition(".")[0] or "items"
    return read_against(benchmark_files([Described(str(path), name, fields)], None), None)


def read_questions(path: str | Path, fields: ItemFields, by: Sequence[str] = ()) -> Benchmark:
    """With the fields to group `by`, and every accepted answer."""
    read = with_fields(read_items(path, fields), path, by)
    is_open = not any(item.choices or item.tests for item in read.items)
    if not is_open or "answer" not in read.fields:
        return read
    items = list(read.items)
    for n, row in enumerate(_rows_of_items(read, path, ())):
        given = _at(row, read.fields["answer"])
        if others := [each for each in _alternatives(given) if each != items[n].answer]:
            also = {ALSO_RIGHT: "\n".join(" ".join(each.split()) for each in others)}
            items[n] = replace(items[n], metadata=items[n].metadata | also)
    return replace(read, items=tuple(items))


def _alternatives(given: Any) -> list[str]:
    """A list, as it is or in SQuAD's `text` or TriviaQA's `aliases`."""
    if isinstance(given, dict):
        given = given.get("text", given.get("aliases"))
    return [each for each in given if isinstance(each, str)] if isinstance(given, list) else []


def _rows_of_items(
    benchmark: Benchmark, path: str | Path, names: Sequence[str]
) -> list[dict[str, Any]]:
    """Empty if the file is not a row to an item."""
    if any(map(is_index_file, files_of(path))):
        return []
    read = [row for _, row in rows(path, (*names, *benchmark.fields.values()))]
    read = [row for row in read if any(value not in (None, "") for value in row.values())]
    return read if len(read) == len(benchmark.items) else []


def with_fields(benchmark: Benchmark, path: str | Path, names: Sequence[str]) -> Benchmark:
    """Adds to the items' metadata the named fields that are nested, long, or have a role."""
    known = dict.fromkeys(name for item in benchmark.items for name in item.metadata)
    if not (wanted := [name for name in names if name not in known]):
        return benchmark
    if not (read := _rows_of_items(benchmark, path, wanted)):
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
    for shard in files_of(path):
        for record in ShardReader(shard, names.__contains__).every_record():
            yield record.place(shard.name), record.value


def read_texts(path: str | Path, fields: ItemFields, by: Sequence[str] = ()) -> list[Item]:
    """Each text is an item's question. Empty ones, which have no bits per byte, are left out."""
    if whole := _whole_files(path):
        return whole
    try:
        read = with_fields(_read(path, fields), path, by)
    except UnseenError as error:
        cause = str(error).replace("--question-field", "--text-field")
        raise UnseenError(cause.replace("no question field", "no text field")) from None
    return [item for item in read.items if item.question]


def _whole_files(path: str | Path) -> list[Item]:
    """A plain text file is one text, as in a corpus; a benchmark would have one to a line."""
    items = []
    for shard in files_of(path):
        with closing(ShardReader(shard, CorpusFields().is_known).chunks()) as chunks:
            first = next(chunks, None)
        if first and not isinstance(first, Section):
            return []
        if text := "".join(documents_in(shard)).strip():
            items.append(Item(shard.name, text.replace("\r\n", "\n").replace("\r", "\n")))
    return items


def _read(path: str | Path, fields: ItemFields) -> Benchmark:
    """In a benchmark a `prompt` or `question` would come before `text`."""
    if not fields.question:
        with suppress(UnseenError):
            return read_items(path, replace(fields, question="text"))
    return read_items(path, fields)


def check_fields(items: Sequence[Item], by: Sequence[str]) -> None:
    present = dict.fromkeys(name for item in items for name in item.metadata)
    for name in by:
        if name not in present:
            listed = ", ".join(list(present)[:40]) or "no others"
            raise UnseenError(f"no field {name!r} to group by", f"fields present: {listed}")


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
