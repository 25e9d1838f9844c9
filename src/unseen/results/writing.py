"""Writes a scan's folder, which holds a whole result if and only if it holds summary.json."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from unseen.corpus.storage.listing import DESKTOP_FILES
from unseen.corpus.storage.staging import locked, refuse_file, refuse_others, starts_with
from unseen.engine.stores import Disk, Store, publish
from unseen.errors import UnseenError, writing_to
from unseen.items.item import Benchmark
from unseen.results.records import to_document, to_lines
from unseen.results.summary import FORMAT, Summary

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
