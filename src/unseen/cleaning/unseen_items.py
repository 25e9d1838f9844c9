"""The items of a benchmark that a corpus does not hold."""

from pathlib import Path
from typing import Any

from unseen.cleaning.sources import scan_folder
from unseen.common.messages import UnseenError
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.storage.shard import Shard
from unseen.items.item import Benchmark
from unseen.items.layout import is_item_field
from unseen.results.folder import ScanResult
from unseen.results.seen import Seen
from unseen.results.tally import Clusters


def destinations(result: ScanResult, path: Path) -> dict[str, Path]:
    """By benchmark. `path` is a folder, or for one benchmark a .jsonl file."""
    names = [benchmark.name for benchmark in result.summary.benchmarks]
    if path.suffix.lower() != ".jsonl":
        files = {name: path / f"{name.replace('/', '_')}.jsonl" for name in names}
    elif len(names) == 1:
        files = {names[0]: path}
    else:
        cause = f"--benchmark-out {path} is one file, and the scan has {len(names)} benchmarks"
        raise UnseenError(cause, fix="a folder")
    for file in files.values():
        if file.exists():
            raise UnseenError(f"--benchmark-out would replace {file}", fix="a new name")
    return files


def _original_rows(benchmark: Benchmark, folder: Path) -> list[dict[str, Any]] | None:
    path = folder / benchmark.path
    if not path.is_file():
        return None
    reader = ShardReader(Shard(path, path.stat().st_size, path.parent), is_item_field)
    chunks = (chunk for chunk in reader.chunks() if not isinstance(chunk, Skipped))
    records = (record for chunk in chunks for record in chunk.records())
    rows = [record.value for record in records if isinstance(record, Record)]
    is_same = reader.fingerprint == benchmark.fingerprint and len(rows) == len(benchmark.items)
    return rows if is_same else None


def _not_new(result: ScanResult, definition: Seen) -> set[tuple[str, str]]:
    """Items that were seen. Of duplicates within a benchmark the first is new, unless any of them
    was seen elsewhere."""
    both = zip(result.benchmarks, result.summary.benchmarks, strict=True)
    clusters = {each.name: Clusters(each, stored.own_files) for each, stored in both}
    matches = (m for m in definition.matches(result) if not clusters[m.benchmark].add(m))
    seen = {(match.benchmark, match.item_id) for match in matches}
    for name, found in clusters.items():
        for keys in ([(name, item) for item in cluster] for cluster in found.ids()):
            seen.update(keys[1:] if seen.isdisjoint(keys) else keys)
    return seen


def unseen_places(result: ScanResult, definition: Seen) -> dict[str, list[int]]:
    """By benchmark. An item that could not be scanned is not known to be unseen, so is not one."""
    left_out = _not_new(result, definition)
    left_out |= {
        (b.name, each.item_id) for b in result.summary.benchmarks for each in b.unscannable
    }
    return {
        each.name: [n for n, item in enumerate(each.items) if (each.name, item.id) not in left_out]
        for each in result.benchmarks
    }


def rows_of(result: ScanResult, name: str) -> list[dict[str, Any]]:
    """A benchmark's own rows, or the items as they were read if its file has since changed."""
    benchmark = next(each for each in result.benchmarks if each.name == name)
    return _original_rows(benchmark, scan_folder(result)) or [
        {field: value for field, value in vars(item).items() if value or value == 0}
        for item in benchmark.items
    ]
