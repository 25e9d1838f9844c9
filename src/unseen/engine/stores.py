"""An output folder, on disk or in S3, that one run writes at a time."""

import hashlib
import io
import os
import shutil
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from unseen.common.messages import UnseenError, writing_to
from unseen.corpus.storage.buckets import Location, writable
from unseen.corpus.storage.remote import RemoteFile
from unseen.corpus.storage.staging import locked

# A machine that was lost holds its folder this long. Less would take it from one in an outage.
LEASE_SECONDS = 180.0
LEASES = ".unseen-locks"
_WHOLE = "all"

# The most work that a lost machine costs, beyond the units in hand. Less makes more objects.
SECONDS_A_SEGMENT = 30.0
_SEGMENT_BYTES = 64 << 20  # at most, since one is held in memory


class Disk:
    """Names are relative, with slashes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __str__(self) -> str:
        return str(self.folder)

    def open(self, name: str) -> BinaryIO:
        return (self.folder / name).open("rb")

    def put(self, name: str, file: Path) -> None:
        """Takes the file, which must be on the same disk."""
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.replace(self.folder / name)

    def stamp(self, name: str) -> str | None:
        """None if there is no such file. It outlives a move, and not an edit."""
        if not (path := self.folder / name).is_file():
            return None
        return f"{path.stat().st_size} {path.stat().st_mtime_ns}"

    def holds(self, name: str) -> bool:
        """A file, or a folder that is not empty."""
        return any(path.iterdir()) if (path := self.folder / name).is_dir() else path.exists()

    def names(self, folder: str) -> list[str]:
        top = self.folder / folder
        return [path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file()]

    def delete(self, name: str) -> None:
        if (path := self.folder / name).is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)


class Bucket:
    """The same for a folder in S3."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder

    def __str__(self) -> str:
        return self.folder.address

    def open(self, name: str) -> BinaryIO:
        return io.BufferedReader(RemoteFile(self.folder / name))

    def put(self, name: str, file: Path) -> None:
        (self.folder / name).upload(file)

    def stamp(self, name: str) -> str | None:
        entry = (self.folder / name).entry()
        return f"{entry.size} {entry.written}" if entry else None

    def holds(self, name: str) -> bool:
        return bool(self.stamp(name) or self.names(name))

    def names(self, folder: str) -> list[str]:
        return list((self.folder / folder).entries())

    def delete(self, name: str) -> None:
        for inner in self.names(name):
            (self.folder / name / inner).delete()
        if (self.folder / name).entry():
            (self.folder / name).delete()


Store = Disk | Bucket


def store_at(out: str | Path) -> Store:
    location = writable(out)
    return Bucket(location) if location else Disk(Path(out).expanduser().absolute())


def publish(
    store: Store,
    drafts: Mapping[str, Path | None],
    marker: str | None,
    before_marker: Callable[[], None] = lambda: None,
) -> None:
    """Moves each draft in under its name, and deletes the names that have none.

    The file `marker` goes first and comes last, so a folder that has it holds a whole result.
    """
    if marker:
        store.delete(marker)
    for name, draft in drafts.items():
        if name != marker:
            store.put(name, draft) if draft else store.delete(name)
    before_marker()
    if marker and (last := drafts[marker]):
        store.put(marker, last)


class Lease:
    """S3 has no locks. Each run leaves an object and then looks for others, so two never miss
    each other. One that has not been renewed is of a run that died."""

    def __init__(self, folder: Location, local: Path, part: str | None) -> None:
        self.local, self._folder, self._part = local, folder, part or _WHOLE
        # The local folder is locked, so an object of this name is of a run that is over.
        if not (file := local / "name").exists() or not file.stat().st_size:
            file.write_text(uuid.uuid4().hex)
        host = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
        self._name = f"{self._part}.{host}-{file.read_text()}"
        self._renewed = time.time()
        self.stopped = threading.Event()

    def renew(self) -> None:
        began = time.time()
        (self._folder / LEASES / self._name).write(b"held\n")
        held = (self._folder / LEASES).entries()
        for name, entry in held.items():
            part = name.rpartition(".")[0]
            if name == self._name or (part != self._part and _WHOLE not in (part, self._part)):
                continue
            if self._name not in held or held[self._name].written - entry.written < LEASE_SECONDS:
                fix = f"if it has died, again in {LEASE_SECONDS:.0f} seconds"
                raise UnseenError(f"another run is writing to {self._folder.address}", fix=fix)
            (self._folder / LEASES / name).delete()
        self._renewed = began

    def keep(self) -> None:
        while not self.stopped.wait(LEASE_SECONDS / 6):
            with suppress(UnseenError):  # `check` reports it, if it lasts
                self.renew()

    def check(self) -> None:
        """Before a write: after a long outage, another run may have taken the folder."""
        if time.time() - self._renewed > LEASE_SECONDS / 2:
            self.renew()

    def release(self) -> None:
        self.stopped.set()
        with suppress(UnseenError):  # it runs out by itself
            (self._folder / LEASES / self._name).delete(patience=0)


@contextmanager
def leased(folder: Location, cache: Path, part: str | None = None) -> Iterator[Lease]:
    """Different parts may hold the folder together. `cache` is for its local working folder."""
    key = hashlib.sha256(f"{folder.address} {part}".encode()).hexdigest()[:16]
    with ExitStack() as stack:
        with writing_to(local := cache / "work" / key):
            local.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(local, name=folder.address))
            lease = Lease(folder, local, part)
        stack.callback(lease.release)
        lease.renew()
        threading.Thread(target=lease.keep, daemon=True).start()
        yield lease


class Backup:
    """A journal's copy in S3, so that another machine can go on from it.

    Objects cannot be appended to, so the copy is a folder of segments, each named for its offset.
    Making one brings the file at `path` to what the bucket holds under its name.
    """

    def __init__(
        self, bucket: Bucket, path: Path, before_write: Callable[[], None] = lambda: None
    ) -> None:
        self.bucket, self._path, self._before_write = bucket, path, before_write
        names = bucket.names(path.name)
        self._starts = sorted(int(name) for name in names if name.isdecimal())
        self._saved_at, self._saved = time.monotonic(), 0  # up to where the two are the same
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                for start in self._starts:
                    if start != self._saved:
                        break
                    with bucket.open(self._name(start)) as segment:
                        shutil.copyfileobj(segment, file)
                    self._saved = file.tell()
            if not self._saved:
                path.unlink()

    def _name(self, start: int) -> str:
        return f"{self._path.name}/{start:016}"

    def changed_from(self, offset: int) -> None:
        if offset < self._saved:
            self._saved = max(start for start in self._starts if start <= offset)

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SECONDS_A_SEGMENT:
            self.save()

    def save(self) -> None:
        self._before_write()
        size = self._path.stat().st_size if self._path.exists() else 0
        self.changed_from(size)
        # From the last, and the first of them is replaced whole: any stop leaves a true start.
        while self._starts and self._starts[-1] >= self._saved:
            if (start := self._starts[-1]) > self._saved or size == self._saved:
                (self.bucket.folder / self._name(start)).delete()
            self._starts.pop()
        for start in range(self._saved, size, _SEGMENT_BYTES):
            self._starts.append(start)
            with self._path.open("rb") as file:
                file.seek(start)
                (self.bucket.folder / self._name(start)).write(file.read(_SEGMENT_BYTES))
        self._saved_at, self._saved = time.monotonic(), size
