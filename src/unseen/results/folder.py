"""A scan's folder, which holds a whole result if and only if it holds summary.json."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from unseen.common.messages import UnseenError, check_version, reading, writing_to
from unseen.corpus.records.chunk import Skipped
from unseen.corpus.storage.buckets import Location
from unseen.corpus.storage.listing import DESKTOP_FILES
from unseen.corpus.storage.remote import address_of
from unseen.corpus.storage.staging import locked, refuse_file, refuse_others, starts_with
from unseen.engine.stores import Disk, Store, publish
from unseen.items.item import Benchmark, Item
from unseen.results.match import Match, Neighbour
from unseen.results.records import from_json, to_document, to_lines
from unseen.results.sources import source_names
from unseen.results.summary import FORMAT, FORMAT_VERSION, Found, Summary
from unseen.results.tally import SeenItems, Tally

SUMMARY = "summary.json"
MATCHES, BORDERLINE = "matches.jsonl", "borderline.jsonl"
ITEMS, SKIPPED = "items.jsonl", "skipped.jsonl"
NEAREST = "nearest.jsonl"  # only with --top-k
REPORT, REPORT_SUMMARY = "report.html", "report.md"
_OPTIONAL_FILES = (NEAREST, REPORT, REPORT_SUMMARY)
_LINE_FILES = (MATCHES, BORDERLINE, ITEMS, SKIPPED)
JOURNAL = ".unseen-journal"  # finished units of work, for the next run
RESULT_FILES = (*_LINE_FILES, *_OPTIONAL_FILES, SUMMARY)
_WORK_FILES = (JOURNAL, ".unseen-part")  # how their names start
MARK = f'"{FORMAT}"'  # near the start of a summary
_DRAFTS = ".unseen-partial"

T = TypeVar("T")


class ResultWriter:
    def __init__(self, out: Path, files: dict[str, BinaryIO]) -> None:
        self._out, self._files = out, files
        self.benchmarks: list[Benchmark] = []  # as written, so that the report need not read them

    def append(self, name: str, records: Iterable[Any]) -> None:
        self.write(name, to_lines(records))

    def write(self, name: str, data: bytes) -> None:
        with writing_to(self._out):
            if name not in self._files:
                self._files[name] = (self._out / _DRAFTS / name).open("wb")
            self._files[name].write(data)

    def drafts(self) -> Path:
        """The folder in which all that was written so far can be read, until the commit."""
        with writing_to(self._out):
            for file in self._files.values():
                file.flush()
        return self._out / _DRAFTS

    def take_back(self, name: str) -> Path:
        """Starts a file afresh. What it held can be read at the path returned, until the commit."""
        with writing_to(self._out):
            self._files.pop(name).close()
            path = self._out / _DRAFTS / name
            draft = path.replace(path.with_suffix(".draft"))
            self._files[name] = path.open("wb")
        return draft

    def append_items(self, benchmarks: Sequence[Benchmark]) -> None:
        self.benchmarks += benchmarks
        for benchmark in benchmarks:
            rows = ({"benchmark": benchmark.name, **vars(item)} for item in benchmark.items)
            self.append(ITEMS, rows)

    def commit(self, summary: Summary) -> None:
        with writing_to(self._out):
            self._files[SUMMARY].write(to_document(summary))
            for file in self._files.values():
                file.close()
            publish_result(Disk(self._out), self._out / _DRAFTS)


def publish_result(store: Store, folder: Path, check: Callable[[], None] = lambda: None) -> None:
    drafts = {name: folder / name if (folder / name).exists() else None for name in RESULT_FILES}
    publish(store, drafts, SUMMARY, check)


@contextmanager
def write_results(out: Path, inputs: Iterable[Path] = ()) -> Iterator[ResultWriter]:
    """An earlier result in `out` stays as it is until the new one is committed."""
    with ExitStack() as stack:
        with writing_to(out):
            _check(out, inputs)
            if not out.exists():
                out.mkdir(parents=True, exist_ok=True)
                stack.callback(_remove_if_empty, out)
            stack.enter_context(locked(out))
            drafts = out / _DRAFTS
            drafts.mkdir(exist_ok=True)
            (drafts / JOURNAL).unlink(missing_ok=True)
            stack.callback(shutil.rmtree, drafts, ignore_errors=True)
            files: dict[str, BinaryIO] = {}
            stack.callback(_close, files)
            for name in (*_LINE_FILES, SUMMARY):
                files[name] = (drafts / name).open("wb")
        yield ResultWriter(out, files)


@contextmanager
def write_part(out: Path, name: str, inputs: Iterable[Path]) -> Iterator[Path]:
    """The path of a part's one file. Other parts may share the folder, and nothing else may."""
    with ExitStack() as stack:
        with writing_to(out):
            _check(out, inputs)
            out.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(out, shared=True))
            (out / name).touch()
            stack.enter_context(locked(out / name))
            stack.callback(_remove_if_blank, out / name)
        yield out / name


def _check(out: Path, inputs: Iterable[Path]) -> None:
    refuse_file(out)
    check_names(out, {path.name for path in out.glob("*")}, starts_with(out / SUMMARY, MARK))
    for path in inputs:
        if path.resolve().parent == out.resolve():
            raise UnseenError(f"--out {out} holds an input: {path}", fix="another folder")


def check_names(out: object, names: set[str], has_summary: bool) -> None:
    names = names - set(DESKTOP_FILES)
    if has_summary:
        names -= set(RESULT_FILES)
    elif any(name.startswith(_WORK_FILES) for name in names):  # killed while it moved its files in
        names -= {*_OPTIONAL_FILES, *_LINE_FILES}
    refuse_others(out, (n for n in names if not n.startswith(_WORK_FILES)), "an earlier scan")


def _close(files: dict[str, BinaryIO]) -> None:
    for file in files.values():
        with suppress(OSError):  # a failed write has been reported already
            file.close()


def _remove_if_blank(file: Path) -> None:
    with suppress(OSError):
        if not file.stat().st_size:
            file.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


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
    tally = Tally(result.iter_matches() if has_variants else ())

    def split(found: Found, seen: SeenItems) -> Found:
        count = len(seen.same) if found.by_kind.get("template") else found.items
        return replace(found, same=count, variant=found.items - count)

    benchmarks = [
        replace(
            b,
            seen=split(b.seen, tally.all[b.name]),
            seen_certain=split(b.seen_certain, tally.certain[b.name]),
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
