"""A cache on disk, for what costs minutes or money to compute."""

import hashlib
import sqlite3
import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import orjson

from unseen.inference.downloads import cache_folder

_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)"


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(orjson.dumps(parts)).digest()


class DiskCache:
    """Safe to share between threads and processes. One that is damaged or read-only just misses."""

    def __init__(self, name: str, *, durable: bool = True, folder: Path | None = None) -> None:
        """One that is not `durable` does not wait for the disk, so a power cut may damage it."""
        self._lock = threading.Lock()
        try:
            (folder := folder or cache_folder()).mkdir(parents=True, exist_ok=True)
            (path := folder / f"{name}.sqlite").touch(0o600)
            path.chmod(0o600)  # it tells of the items, which may be private
            self._database = _open(str(path), durable)
        except (OSError, sqlite3.Error):
            self._database = _open(":memory:", durable)
        weakref.finalize(self, self._database.close)

    def get(self, key: bytes) -> bytes | None:
        with self._lock, suppress(sqlite3.Error):
            for (value,) in self._database.execute("SELECT value FROM entries WHERE key=?", [key]):
                return value
        return None

    def put(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        with self._lock, suppress(sqlite3.Error), self._database:
            self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries)


def _open(path: str, durable: bool) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        database.execute(f"PRAGMA synchronous={'FULL' if durable else 'OFF'}")
        database.execute(_SCHEMA)
    except sqlite3.Error:
        database.close()
        raise
    return database
