"""Cuts a stream of bytes into runs of whole records, for every format that is text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from unseen.corpus import limits
from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.records.ends import Positions, leading, positions
from unseen.corpus.storage.streams import DamagedError

# Given each block in turn, says which of its bytes end a record. It keeps its own state.
EndFinder = Callable[[bytes, Positions], Positions]


@dataclass(frozen=True)
class Run:
    """Records that are not blank. Record i is data[starts[i] : ends[i]]."""

    file: str
    data: bytes
    starts: Positions
    ends: Positions
    lines: Positions
    first_row: int
    is_cut_off: bool = False  # a file's last record, with nothing to mark its end

    def __iter__(self) -> Iterator[tuple[int, int, bytes]]:
        bounds = zip(self.lines.tolist(), self.starts.tolist(), self.ends.tolist(), strict=True)
        for row, (line, start, end) in enumerate(bounds, self.first_row):
            yield row, line, self.data[start:end]


@dataclass(frozen=True)
class RunChunk(ABC):
    run: Run

    @property
    def first_row(self) -> int:
        return self.run.first_row

    @property
    def lines(self) -> Positions:
        return self.run.lines

    def table(self) -> pa.Table | None:
        return None

    @abstractmethod
    def records(self) -> Iterator[Record | Skipped]: ...

    @abstractmethod
    def spliced(self, data: bytes, value: dict[str, Any], fields: dict[str, Any]) -> bytes:
        """The record `data`, which was read as `value`, in UTF-8 and with these fields set."""


def cut(
    file: str, blocks: Iterator[bytes], find_ends: EndFinder, blank: bytes, first_line: int = 1
) -> Iterator[Run | Skipped]:
    """Records made only of the bytes in `blank` are dropped, and take no row number."""
    row, line = 0, first_line  # where the pending record starts
    pending: list[bytes] = []  # a record that has not ended yet
    pending_size = pending_lines = 0
    try:
        for block in blocks:
            newlines = positions(block, ord("\n"))
            ends = find_ends(block, newlines)
            if len(ends):
                before = np.searchsorted(newlines, ends, "right") + line + pending_lines
                lines = np.concatenate(([line], before[:-1]))
                first = 0
                if pending_size + ends[0] > limits.MAX_RECORD_BYTES:
                    yield Skipped(file, line, row, limits.TOO_LARGE, pending_size)
                    first, pending, pending_size = int(ends[0]) + 1, [], 0
                    row, lines = row + 1, lines[1:]
                last = int(ends[-1]) + 1
                data = b"".join([*pending, memoryview(block)[first:last]])
                run = _run(
                    file, data, ends[ends >= first] + pending_size - first, lines, row, blank
                )
                block, newlines = block[last:], newlines[newlines >= last]
                row, line = row + len(run.starts), int(before[-1])
                pending, pending_size, pending_lines = [], 0, 0
                if len(run.starts):
                    yield run
            pending_size, pending_lines = pending_size + len(block), pending_lines + len(newlines)
            if pending_size > limits.MAX_RECORD_BYTES:
                pending.clear()
            else:
                pending.append(block)
    except DamagedError as error:
        reason = f"{error}; nothing from here on was read"
        yield Skipped(file, line, row, reason, pending_size if error.is_at_end else None)
        return
    if pending_size > limits.MAX_RECORD_BYTES:
        yield Skipped(file, line, row, limits.TOO_LARGE, pending_size)
        return
    data = b"".join([*pending, b"\n"])
    run = _run(file, data, np.array([pending_size]), np.array([line]), row, blank)
    if len(run.starts):
        yield replace(run, is_cut_off=True)


def _run(file: str, data: bytes, ends: Positions, lines: Positions, row: int, blank: bytes) -> Run:
    starts = np.concatenate(([0], ends + 1))[:-1]
    is_blank = np.zeros(256, bool)
    is_blank[list(blank)] = True
    first = leading(np.frombuffer(data, np.uint8), starts, ends, is_blank)
    keep = first < ends
    if (first > starts)[keep].any():
        newlines = positions(data, ord("\n"))
        lines = lines + np.searchsorted(newlines, first) - np.searchsorted(newlines, starts)
    return Run(file, data, starts[keep], ends[keep], lines[keep], row)
