"""Files about a benchmark's items: known duplicates of them, and texts to ignore."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unseen.common.messages import UnseenError, check_version
from unseen.corpus.reader import ShardReader
from unseen.corpus.storage.listing import list_shards
from unseen.items.item import Benchmark
from unseen.items.layout import plain_name

FORMAT_VERSION = 1  # of the rows that `unseen expand` writes
_FIELDS = ("benchmark", "item_id", "kind", "text")


@dataclass(frozen=True)
class Duplicate:
    benchmark: str
    item_id: str
    kind: str
    text: str


def read_duplicates(
    paths: Sequence[str | Path], benchmarks: Sequence[Benchmark], kinds: Sequence[str] = ()
) -> list[Duplicate]:
    """Rows with `item_id` and `text`, and one of `kinds` if any are given."""
    owners = defaultdict(list)
    for benchmark in benchmarks:
        for item in benchmark.items:
            owners[item.id].append(benchmark.name)
    names = {benchmark.name for benchmark in benchmarks}
    rows, duplicates = list(read_rows(paths)), []
    written = {str(row["benchmark"]) for _, row in rows if row.get("benchmark")}
    # A lone name that is not known may be a file since renamed. Beside other names it is another
    # benchmark's, whose ids could well be the same.
    others = written - names if len(written) > 1 else set()
    for place, row in rows:
        if isinstance(version := row.get("format_version"), int):
            check_version(place, max(version, FORMAT_VERSION), FORMAT_VERSION)
        text, item_id = _field(row, "text", place), _field(row, "item_id", place)
        kind = _field(row, "kind", place) if kinds else ""
        if kinds and kind not in kinds:
            raise UnseenError(f"{place}: unknown kind {kind!r}", f"kinds: {', '.join(kinds)}")
        if (named := str(row.get("benchmark"))) in others:
            continue
        fitting = [name for name in owners.get(item_id, ()) if name == named or named not in names]
        if not fitting:
            raise UnseenError(f"{place}: no item {item_id!r} in {', '.join(sorted(names))}")
        if len(fitting) > 1:
            cause = f"{place}: item {item_id!r} is in {' and '.join(fitting)}"
            raise UnseenError(cause, fix="a `benchmark` field that names one")
        duplicates.append(Duplicate(fitting[0], item_id, kind, text))
    if not duplicates:
        cause = f"no row in {', '.join(map(str, paths))} is for {', '.join(sorted(names))}"
        raise UnseenError(cause, f"benchmarks present: {', '.join(sorted(others))}")
    return duplicates


def with_forms(benchmarks: Sequence[Benchmark], paths: Sequence[str | Path]) -> list[Benchmark]:
    """The benchmarks, with the duplicates in these files as restatements of their items."""
    if not paths:
        return list(benchmarks)
    texts = defaultdict(list)
    for each in read_duplicates(paths, benchmarks):
        texts[each.benchmark, each.item_id].append(each.text)
    changed = []
    for benchmark in benchmarks:
        items = []
        for item in benchmark.items:
            forms = dict.fromkeys([*item.restatements, *texts[benchmark.name, item.id]])
            items.append(replace(item, restatements=tuple(forms)))
        changed.append(replace(benchmark, items=tuple(items)))
    return changed


def read_texts(paths: Sequence[str | Path]) -> list[str]:
    """The lines of a text file, or the `text` field of any other."""
    return [_field(row, "text", place) for place, row in read_rows(paths)] if paths else []


def _field(row: dict[str, object], name: str, place: str) -> str:
    value = row.get(name)
    if not isinstance(value, str | int) or not str(value).strip():
        raise UnseenError(f"{place}: no {name}", f"fields present: {', '.join(list(row)[:40])}")
    return str(value)


def read_rows(paths: Sequence[str | Path]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row, after its place. `Item Id` is `item_id`."""
    shards = list_shards(paths).shards
    if not shards:
        raise UnseenError(f"no files in {', '.join(map(str, paths))}")
    for shard in shards:
        records = list(ShardReader(shard, lambda name: plain_name(name) in _FIELDS).every_record())
        if not records:
            raise UnseenError(f"no rows in {shard.name}: it is empty")
        for record in records:
            row = {plain_name(name): value for name, value in record.value.items()}
            yield record.place(shard.name), row
