"""Reads a scan's folder."""

import shutil
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from unseen.corpus.records.chunk import Skipped
from unseen.corpus.storage.buckets import Location
from unseen.corpus.storage.remote import address_of
from unseen.errors import UnseenError, check_version, reading, writing_to
from unseen.items.item import Benchmark, Item
from unseen.results.match import Match, Neighbour
from unseen.results.records import from_json
from unseen.results.sources import source_names
from unseen.results.summary import FORMAT, FORMAT_VERSION, Found, Summary
from unseen.results.writing import (
    BORDERLINE,
    ITEMS,
    JOURNAL,
    MATCHES,
    NEAREST,
    RESULT_FILES,
    SKIPPED,
    SUMMARY,
)

T = TypeVar("T")


@dataclass(frozen=True)
class _StoredItem(Item):
    benchmark: str = ""


@dataclass(frozen=True, eq=False)
class ScanResult:
    """A finished scan. Matches stay on disk until they are asked for."""

    folder: Path
    summary: Summary
    address: str | None = None  # in S3, where `folder` is a local copy

    def __repr__(self) -> str:
        seen = ", ".join(f"{b.name} {b.seen.items}/{b.items}" for b in self.summary.benchmarks)
        return f"<ScanResult: {self.summary.documents:,} documents; items seen: {seen}>"

    @cached_property
    def matches(self) -> list[Match]:
        return list(self.iter_matches())

    def iter_matches(self) -> Iterator[Match]:
        yield from read_lines(self.folder / MATCHES, Match)

    def iter_borderline(self) -> Iterator[Match]:
        yield from read_lines(self.folder / BORDERLINE, Match)

    def iter_nearest(self) -> Iterator[Neighbour]:
        """Of a scan with `top_k`."""
        yield from read_lines(self.folder / NEAREST, Neighbour)

    def iter_skipped(self) -> Iterator[Skipped]:
        yield from read_lines(self.folder / SKIPPED, Skipped)

    @cached_property
    def benchmarks(self) -> list[Benchmark]:
        items: dict[str, list[Item]] = {}
        for stored in read_lines(self.folder / ITEMS, _StoredItem):
            values = dict(vars(stored))
            items.setdefault(values.pop("benchmark"), []).append(Item(**values))
        return [
            Benchmark(b.name, tuple(items.get(b.name, ())), b.path, b.fingerprint, b.fields)
            for b in self.summary.benchmarks
        ]


def read_result(folder: str | Path) -> ScanResult:
    """The scan that was written to `folder`."""
    if not (address := address_of(folder)):
        return _read(Path(folder).expanduser(), folder)
    local, location = Path(tempfile.mkdtemp(prefix="unseen-")), Location(address)
    with ExitStack() as stack, writing_to(local):
        stack.callback(shutil.rmtree, local, ignore_errors=True)
        before = (location / SUMMARY).entry()
        for name in RESULT_FILES:
            if before and (location / name).entry():
                (location / name).download(local / name)
        if (location / SUMMARY).entry() != before:
            raise UnseenError(f"{address} changed while it was read", fix="the same command again")
        result = replace(_read(local, address), address=address)
        weakref.finalize(result, stack.pop_all().close)
    return result


def result_of(scan: str | Path | ScanResult) -> ScanResult:
    return scan if isinstance(scan, ScanResult) else read_result(Path(scan).expanduser())


def _read(folder: Path, name: str | Path) -> ScanResult:
    path = folder / SUMMARY
    if not path.is_file():
        fix = None
        if any(path.parent.glob(".unseen-part-*")):
            fix = "`unseen merge`, since it holds parts of a job array"
        elif path.with_name(JOURNAL).exists():
            fix = "the scan's command again, to finish it"
        raise UnseenError(f"no finished scan in {name}: it has no {SUMMARY}", fix=fix)
    try:
        value: Any = msgspec.json.decode(path.read_bytes())
        if not isinstance(value, dict) or value.get("format") != FORMAT:
            raise UnseenError(f"{path} is not the summary of a scan")
        check_version(path, value.get("format_version"), FORMAT_VERSION)
        result = ScanResult(folder, _with_sources(from_json(Summary, value)))
        is_older = any("same" not in each["seen"] for each in value["benchmarks"])
        return _with_problems(result) if is_older else result
    except (ValueError, OSError) as error:
        raise UnseenError(f"cannot read {path}: {error}") from None


def _with_sources(summary: Summary) -> Summary:
    """For a summary from before shards had them."""
    if summary.sources:
        return summary
    shards = summary.shards
    names = source_names(summary.settings.corpus, ((s.file, s.path, s.root) for s in shards))
    named = [replace(shard, source=name) for shard, name in zip(shards, names, strict=True)]
    return replace(summary, shards=named)


def _with_problems(result: ScanResult) -> ScanResult:
    """For a summary from before `problem`. Its `by_kind` cannot tell the variants, since an item
    that is counted under `template` may have a paraphrase too."""
    benchmarks = result.summary.benchmarks
    has_variants = any(
        found.by_kind.get("template") for b in benchmarks for found in (b.seen, b.seen_certain)
    )
    same: defaultdict[str, dict[str, bool]] = defaultdict(dict)  # whether each item is certain
    for match in result.iter_matches() if has_variants else ():
        if match.problem == "same":
            items = same[match.benchmark]
            items[match.item_id] = items.get(match.item_id) or match.certainty == "certain"

    def split(found: Found, count: int) -> Found:
        count = count if found.by_kind.get("template") else found.items
        return replace(found, same=count, variant=found.items - count)

    benchmarks = [
        replace(
            b,
            seen=split(b.seen, len(same[b.name])),
            seen_certain=split(b.seen_certain, sum(same[b.name].values())),
        )
        for b in benchmarks
    ]
    return replace(result, summary=replace(result.summary, benchmarks=benchmarks))


def read_lines(path: Path, kind: type[T], chosen: Iterable[bool] | None = None) -> Iterator[T]:
    """`chosen` says of each record whether to parse it."""
    decode = msgspec.json.Decoder(kind).decode
    with reading(path), path.open("rb") as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
        for number, line in lines if chosen is None else compress(lines, chosen):
            try:
                yield decode(line)
            except ValueError as error:
                raise UnseenError(f"cannot read {path}, line {number}: {error}") from None
