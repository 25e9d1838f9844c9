"""Finished units of work, kept in one file that is only appended to.

The file is a line that gives its version, then frames with checksums: the job's settings; for each
unit its pieces, then its commit; at last an ending. Notes, and settings that replace the
first, may come between units. A unit exists once its commit is whole, so a
kill or a failed write loses only the unit in hand. One file, not one for each unit, keeps thousands
of tiny shards cheap. What a piece holds is the job's business.
"""

import json
import os
import struct
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from unseen.common.messages import UnseenError, reading, writing_to
from unseen.engine.stores import Backup
from unseen.engine.units import Unit

_VERSION = b"unseen-journal 1\n"
_FRAME = struct.Struct("<cQI")  # kind, length, checksum
_SETTINGS, _PIECE, _COMMIT, _ENDING, _NOTES = b"S", b"P", b"C", b"E", b"N"
# The most work that a power cut can cost. Less would make tiny shards wait for the disk.
_SYNC_SECONDS = 5


@dataclass(frozen=True)
class Commit:
    unit: Unit
    facts: dict[str, Any]  # what the job needs to know without reading the pieces
    start: int
    end: int


class Journal:
    """Reads what is there. Nothing is written before `writing`, and the caller holds the lock."""

    def __init__(self, path: Path, afresh: bool = False, backup: Backup | None = None) -> None:
        self.path, self._backup = path, backup
        self.settings: dict[str, Any] = {}
        self.shards: dict[str, list[Commit]] = {}  # each one's units, from its first
        self.notes: dict[str, Any] = {}  # what holds for many units
        self.ending: dict[str, Any] | None = None  # None unless the job finished
        self._end = self._commits = 0  # the end of the last commit, and how many there were
        self._file: BinaryIO
        self._synced = time.monotonic()
        if path.exists() and not afresh:
            with reading(path), path.open("rb") as file:
                self._load(file)

    @property
    def folder(self) -> object:
        return self._backup.bucket if self._backup else self.path.parent

    def _load(self, file: BinaryIO) -> None:
        if not _VERSION.startswith(file.read(len(_VERSION))):
            cause = f"{self.path} is damaged, or was written by another release of unseen"
            raise UnseenError(cause, fix="--restart, to scan it all again")
        for kind, data in _frames(file, os.fstat(file.fileno()).st_size):
            if kind == _SETTINGS:
                self.settings, self._end = json.loads(data), file.tell()
            elif kind == _NOTES:
                self.notes, self._end = self.notes | json.loads(data), file.tell()
            elif kind == _COMMIT:
                unit, facts = json.loads(data)
                self._note(Unit(**unit), facts, file.tell())
            elif kind == _ENDING:
                self.ending = json.loads(data)

    def _note(self, unit: Unit, facts: dict[str, Any], end: int) -> None:
        commits = self.shards.setdefault(unit.shard, [])
        commits[unit.number :] = [Commit(unit, facts, self._end, end)]
        self._end, self._commits = end, self._commits + 1

    def forget(self) -> None:
        """All that it holds. The file stays as it is until `writing`."""
        self.shards, self.notes, self.ending = {}, {}, None
        self._end = self._commits = 0

    @contextmanager
    def writing(self, settings: dict[str, Any], keeps: bool = False) -> Iterator[None]:
        """Units that were made with other settings are dropped, unless the job `keeps` them."""
        if settings != self.settings and not keeps:
            self.forget()
        with writing_to(self.path):
            self._file = self.path.open("r+b" if self._end else "wb")
        self._changed_from(self._end)
        try:
            with writing_to(self.path):
                self._file.truncate(self._end)
                self._file.seek(self._end)
                self._began = self._end, self._commits, self.ending
                if settings != self.settings or not self._end:
                    self._file.write(
                        _VERSION * (not self._end) + _frame(_SETTINGS, _json(settings))
                    )
                    self.settings, self._end = settings, self._file.tell()
            self.ending = None
            yield
        finally:
            with suppress(OSError):  # a failed write has been reported already
                self._file.close()
            if not self._commits and self.ending is None:
                self.path.unlink(missing_ok=True)
            if self._backup:
                self._backup.save()

    def _changed_from(self, offset: int) -> None:
        if self._backup:
            self._backup.changed_from(offset)

    def note(self, notes: dict[str, Any]) -> None:
        """Between units."""
        if new := {name: value for name, value in notes.items() if name not in self.notes}:
            with writing_to(self.path):
                self._file.write(_frame(_NOTES, _json(new)))
            self.notes, self._end = self.notes | new, self._file.tell()

    def add(self, piece: bytes) -> None:
        with writing_to(self.path):
            self._file.write(_frame(_PIECE, piece))

    def commit(self, unit: Unit, facts: dict[str, Any]) -> None:
        """The pieces since the last commit become this unit. It replaces the shard's later ones."""
        with writing_to(self.path):
            self._file.write(_frame(_COMMIT, _json([vars(unit), facts])))
            self._file.flush()
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        self._note(unit, facts, self._file.tell())
        if self._backup:
            self._backup.save_if_due()

    def pieces(self, commit: Commit) -> Iterator[bytes]:
        with reading(self.path), self.path.open("rb") as file:
            file.seek(commit.start)
            for kind, data in _frames(file, commit.end):
                if kind == _COMMIT:
                    return
                yield data
        raise UnseenError(f"{self.path} changed while it was read", fix="the same command again")

    def undo(self) -> None:
        """Takes back all that was committed since `writing`, which must then be left."""
        end, self._commits, self.ending = self._began
        self._changed_from(end)
        with writing_to(self.path):
            self._file.seek(end)
            self._file.truncate()
            if self.ending is not None:
                self._file.write(_frame(_ENDING, _json(self.ending)))

    def finish(self, shards: Collection[str], ending: dict[str, Any]) -> None:
        """Keeps the units of these shards alone. `writing` must then be left."""
        live = [commit for name in shards for commit in self.shards[name]]
        with writing_to(self.path):
            if len(live) == self._commits:
                _end(self._file, ending)
            else:
                self._rewrite(live, ending)
        self.ending = ending

    def _rewrite(self, live: list[Commit], ending: dict[str, Any]) -> None:
        draft = self.path.with_name(f"{self.path.name}.draft")
        try:
            with draft.open("wb") as file:
                file.write(_VERSION + _frame(_SETTINGS, _json(self.settings)))
                file.write(_frame(_NOTES, _json(self.notes)))
                for commit in live:
                    file.writelines(_frame(_PIECE, piece) for piece in self.pieces(commit))
                    file.write(_frame(_COMMIT, _json([vars(commit.unit), commit.facts])))
                _end(file, ending)
            self._file.close()
            self._changed_from(0)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """Each setting that has changed, in words."""
    return [
        f"{name}: {_shown(before.get(name))}, then {_shown(now.get(name))}"
        for name in before | now
        if before.get(name) != now.get(name)
    ]


def _shown(value: Any) -> str:
    return "none" if value in (None, []) else str(value)[:100]


def _json(value: Any) -> bytes:
    return json.dumps(value).encode()


def _frame(kind: bytes, data: bytes) -> bytes:
    return _FRAME.pack(kind, len(data), zlib.crc32(data, kind[0] + 1)) + data


def _frames(file: BinaryIO, end: int) -> Iterator[tuple[bytes, bytes]]:
    """Up to the first that is torn or damaged."""
    while len(head := file.read(_FRAME.size)) == _FRAME.size:
        kind, length, checksum = _FRAME.unpack(head)
        if length > end - file.tell():
            return
        data = file.read(length)
        if zlib.crc32(data, kind[0] + 1) != checksum:
            return
        yield kind, data


def _end(file: BinaryIO, ending: dict[str, Any]) -> None:
    file.write(_frame(_ENDING, _json(ending)))
    file.flush()
    os.fsync(file.fileno())
