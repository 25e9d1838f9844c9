"""Reads benchmarks from files in any corpus format."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from unseen.common.messages import UnseenError
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Record
from unseen.corpus.storage.listing import COMPRESSED, list_shards
from unseen.corpus.storage.shard import Shard
from unseen.items.cores import SHARED_BY
from unseen.items.item import AnswerKey, Benchmark, Item, with_right_choices
from unseen.items.layout import ItemFields, LayoutError, is_item_field, to_item
from unseen.items.layout_hints import GUESSED, field_error, is_guess, leaves

# A benchmark is held in memory and indexed. One past these limits is most likely a corpus.
MAX_ITEMS = 1_000_000
MAX_CHARACTERS = 1 << 30

# The questions on one passage, in DROP and in SQuAD.
_QUESTION_LISTS = ("qa_pairs", "qas")


def read_benchmarks(
    paths: Sequence[str | Path], fields: ItemFields | None = None
) -> list[Benchmark]:
    """One benchmark for each file among the given files, folders and globs."""
    shards = list_shards(paths).shards
    if not shards:
        raise UnseenError(f"no benchmark files in {', '.join(map(str, paths)) or 'an empty list'}")
    return with_distinct_names(
        [read_benchmark([shard], fields or ItemFields()) for shard in shards]
    )


def with_distinct_names(benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """Those that share a name take folders from their paths: `arc/test`, `piqa/test`."""
    result = list(benchmarks)
    for name, count in Counter(benchmark.name for benchmark in benchmarks).items():
        if count == 1:
            continue
        group = [i for i, benchmark in enumerate(benchmarks) if benchmark.name == name]
        paths = [Path(benchmarks[i].path).absolute() for i in group]
        folders = [
            ["/".join([*path.parts[1:-1][-depth:], name]) for path in paths]
            for depth in range(1, max(len(path.parts) for path in paths))
        ]
        options = [*folders, [path.name for path in paths], [path.as_posix() for path in paths]]
        others = {benchmark.name for benchmark in result}
        names = next((each for each in options if len(set(each) - others) == count), None)
        if names is None:
            raise UnseenError(f"benchmark {name} is given twice: {paths[0]}", fix="give it once")
        for i, new in zip(group, names, strict=True):
            result[i] = dataclasses.replace(benchmarks[i], name=new)
    return result


def _name(shard: Shard) -> str:
    path = Path(shard.name)
    if path.suffix.lower() in COMPRESSED:
        path = path.with_suffix("")
    return path.stem if path.suffix[1:].isalpha() else path.name


def read_benchmark(
    shards: Sequence[Shard], named: ItemFields, name: str | None = None, ids_once: bool = False
) -> Benchmark:
    """One benchmark, from one file or several. Rows are counted through all of them.

    With `ids_once`, an item whose id has been read before is left out.
    """
    given = {role: name for role, name in vars(named).items() if name}
    readers = [ShardReader(s, lambda n: is_item_field(n) or n in given.values()) for s in shards]
    shard = shards[0]
    items: list[Item] = []
    keys: list[AnswerKey | None] = []
    used: dict[str, dict[str, None]] = {}
    present: dict[str, Any] = {}  # each field, with a value that it has
    ids: set[str] = set()
    characters = 0
    error_for = partial(field_error, files=[each.name for each in shards], name=name, named=named)
    for file, first_row, record in _numbered(readers, named):
        if not any(value not in (None, "") for value in record.value.values()):
            continue
        place = record.place(file)
        present |= {k: v for k, v in leaves(record.value) if not present.get(k)}
        try:
            item, key, fields = to_item(record.value, first_row + record.row, named)
        except LayoutError as error:
            raise error_for(error.role, f"{place}: {error}", dict(leaves(record.value))) from None
        for role, field in fields.items():
            used.setdefault(role, {}).update(dict.fromkeys(field.split(",")))
        if not item.question and not _has_empty_question(record, used):
            cause = _no_field("question", named.question, place)
            if "question" not in used:
                raise error_for("question", cause, dict(leaves(record.value)))
            earlier = f"earlier rows have it in: {', '.join(used['question'])}"
            raise UnseenError(cause, earlier, fix="a file for each layout")
        if ids_once and item.id in ids:
            continue
        ids.add(item.id)
        items.append(item)
        keys.append(key)
        characters += len(item.question) + len(item.passage) + len(item.answer or "")
        if len(items) > MAX_ITEMS or characters > MAX_CHARACTERS:
            raise UnseenError(
                f"{shard.name} is over the limit of {MAX_ITEMS:,} items or 1 GB for a benchmark",
                fix="check that the corpus and --against are not swapped",
            )
    if not items:
        raise UnseenError(f"no items in benchmark {shard.name}: it is empty")
    for role in ("question", *given):
        if role not in used and given.get(role, role) in present:
            raise UnseenError(f"the {role} is empty in every row of benchmark {shard.name}")
        if role not in used:
            raise error_for(role, _no_field(role, given.get(role), shard.name), present)
    read = {role: ",".join(names) for role, names in used.items()}
    if not named.question and is_guess(read, present):
        read[GUESSED] = read["question"]
    fingerprint = " ".join(reader.fingerprint for reader in readers)
    if len(readers) > 1:
        fingerprint = f"sha256:{hashlib.sha256(fingerprint.encode()).hexdigest()}"
    return Benchmark(
        name=name or _name(shard),
        items=_with_distinct_ids(_with_own_statements(with_right_choices(items, keys))),
        path=shard.name,
        fingerprint=fingerprint,
        fields=read,
    )


def _numbered(readers: list[ShardReader], named: ItemFields) -> Iterator[tuple[str, int, Record]]:
    """Each record, after its file and the number of rows in the files before that."""
    rows = 0
    for reader in readers:
        before = rows
        for record in _unwrapped(reader.every_record("benchmark"), named):
            yield reader.name, before, record
            rows = before + record.row + 1


def _has_empty_question(record: Record, used: dict[str, dict[str, None]]) -> bool:
    """Such an item is kept, to be listed as unscannable. A row in another layout is an error."""
    names = [name for name in record.value if name.lower() == "question"]
    return bool(names) or any(name in record.value for name in used.get("question", ()))


def _no_field(role: str, name: str | None, place: str) -> str:
    return f"no {role} field{f' {name!r}' if name else ''} in benchmark {place}"


def _with_own_statements(items: list[Item]) -> list[Item]:
    """A turn that several items share is a solved example or a stock follow-up, and is no item."""
    several = [(item.question, *item.statements) for item in items if item.statements]
    users = Counter(text for texts in several for text in set(texts))

    def own(item: Item) -> Item:
        texts = [
            t for t in dict.fromkeys((item.question, *item.statements)) if users[t] < SHARED_BY
        ]
        question, *others = texts or [item.question]
        return dataclasses.replace(item, question=question, statements=tuple(others))

    return [own(item) if item.statements else item for item in items]


def _with_distinct_ids(items: list[Item]) -> tuple[Item, ...]:
    """The first item keeps a repeated id, and later ones become `id#2`, `id#3`."""
    taken = {item.id for item in items}
    counts: Counter[str] = Counter()
    result = []
    for item in items:
        counts[item.id] += 1
        if counts[item.id] > 1:
            while f"{item.id}#{counts[item.id]}" in taken:
                counts[item.id] += 1
            item = dataclasses.replace(item, id=f"{item.id}#{counts[item.id]}")
        result.append(item)
    return tuple(result)


def _unwrapped(records: Iterator[Record], named: ItemFields) -> Iterator[Record]:
    """A record for each item, also where the items lie inside a file's records."""
    first, second = next(records, None), next(records, None)
    if first is None:
        return
    every = chain(filter(None, (first, second)), records)
    is_item = any(is_item_field(n, ("question",)) or n == named.question for n in first.value)
    if not is_item and any(_questions(first.value)):
        # A record without questions stays, to be refused as any row in another layout is.
        rows = ((r.line, row) for r in every for row in [*_questions(r.value)] or [r.value])
        yield from (Record(number, line, row) for number, (line, row) in enumerate(rows))
    elif not second and (inner := _wrapped_items(first.value, named)):
        yield from (Record(number, None, row) for number, row in enumerate(inner))
    else:
        yield from every


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _questions(value: Any) -> Iterator[dict[str, Any]]:
    """Each question at any depth, with the fields of its passage."""
    if isinstance(value, dict):
        for name in _QUESTION_LISTS:
            if _are_rows(value.get(name)):
                shared = {key: each for key, each in value.items() if key != name}
                yield from (shared | question for question in value[name])
                return
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _questions(each)


def _wrapped_items(whole: dict[str, Any], named: ItemFields) -> list[dict[str, Any]]:
    """A file that is one object may hold its items in a list, as `{"examples": [...]}` does."""
    lists = [
        value
        for name, value in whole.items()
        if _are_rows(value) and name not in ("choices", "options") and not is_item_field(name)
    ]
    if "question" in whole or not lists:
        return []
    inner: list[dict[str, Any]] = max(lists, key=len)
    has_items = any(is_item_field(name) or name == named.question for name in inner[0])
    # If nothing is known at either level, the error should name the fields of the rows.
    is_unknown = not named.question and not any(map(is_item_field, whole))
    return inner if has_items or is_unknown else []
