"""One file of a corpus, here or in object storage."""

import io
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Literal

from unseen.corpus.storage.remote import Remote, RemoteFile, address_of, retried
from unseen.corpus.storage.streams import RawFile

# File systems' clocks are coarse, so an edit this soon after the last may leave the same times.
_TICK_NS, _WHOLE_SECONDS_TICK_NS = 50_000_000, 2_000_000_000


@dataclass(frozen=True)
class Shard:
    path: Path  # of a remote shard, only good for its name and place: use `open`
    size: int
    root: Path  # the folder it was found under, which gives its place in the corpus
    address: str | None = None  # its name, where that is not its path
    remote: Remote | None = None
    # Told the position after each read. It may raise, to stop the reader.
    on_read: Callable[[int], None] | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.address or printable(self.path)

    def __str__(self) -> str:
        return self.name

    def open(self, mode: Literal["rb"] = "rb") -> BinaryIO:
        raw = RemoteFile(self.remote) if self.remote else io.FileIO(self.path)
        return _Watched(raw, self.on_read) if self.on_read else io.BufferedReader(raw)

    def anchored(self) -> "Shard":
        """For a process that works in another folder."""
        return replace(self, path=self.path.absolute(), address=self.name)

    def fingerprint(self) -> str:
        """Of the content. A server's own costs no second download."""
        if self.remote:
            return self.stamp()[0]
        with self.open() as file:
            return RawFile(file).fingerprint()

    def stamp(self) -> tuple[str, bool]:
        """What any edit changes (no program can set ctime back), and whether the next one must."""
        if self.remote:
            return retried(self.remote.describe, f"read {self.name}")[1], True
        try:
            stat = self.path.stat()
        except OSError:
            return "", False
        tick = _TICK_NS if stat.st_ctime_ns % 10**9 else _WHOLE_SECONDS_TICK_NS
        stamp = f"{stat.st_size} {stat.st_ino} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        return stamp, time.time_ns() - stat.st_ctime_ns > tick

    def is_unchanged(self, stamp: str, size: int, fingerprint: str) -> bool:
        """It is read only if its stamp is new. An empty stamp or fingerprint proves nothing."""
        if stamp and stamp == self.stamp()[0]:
            return True
        try:
            return bool(fingerprint) and size == self.size and fingerprint == self.fingerprint()
        except OSError:
            return False


class _Watched(io.BufferedReader):
    def __init__(self, raw: Any, on_read: Callable[[int], None]) -> None:
        super().__init__(raw)
        self._on_read = on_read

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self._on_read(self.tell())
        return data


def printable(path: str | Path) -> str:
    """A path as results give it: valid Unicode, even where the file's name is not."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def unprintable(name: str) -> Path:
    """The local path that `printable` gave this name."""
    raw = re.sub(rb"\\x([89a-f][0-9a-f])", lambda m: bytes.fromhex(m[1].decode()), name.encode())
    return Path(name if os.path.lexists(name) else os.fsdecode(raw))


def name_of(path: str | Path) -> str:
    """The same for a path that may be an address."""
    return address_of(path) or printable(path)
