"""The items of a benchmark that a corpus does not hold."""

from pathlib import Path
from typing import Any

from unseen.cleaning.sources import scan_folder
from unseen.corpus.chunk import Record, Skipped
from unseen.corpus.reader import ShardReader
from unseen.corpus.shards import Shard
from unseen.errors import UnseenError
from unseen.items.item import Benchmark
from unseen.items.layout import is_item_field
from unseen.results.clusters import Clusters
from unseen.results.reading import ScanResult
from unseen.results.seen import Seen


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


def unseen_rows(result: ScanResult, definition: Seen) -> dict[str, list[dict[str, Any]]]:
    """The benchmarks' own rows, or the items as they were read where a file has since changed.
    An item that could not be scanned is not known to be unseen, and is left out."""
    remaining, seen = {}, _not_new(result, definition)
    for benchmark, summary in zip(result.benchmarks, result.summary.benchmarks, strict=True):
        unscannable = {each.item_id for each in summary.unscannable}
        rows = _original_rows(benchmark, scan_folder(result))
        remaining[benchmark.name] = [
            rows[n]
            if rows
            else {name: value for name, value in vars(item).items() if value or value == 0}
            for n, item in enumerate(benchmark.items)
            if (benchmark.name, item.id) not in seen and item.id not in unscannable
        ]
    return remaining
