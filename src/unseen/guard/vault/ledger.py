"""Every query, in SQLite. Each entry holds the hash of the one before, and is signed with the key.

The hashes let anyone check the chain, and the signatures stop anyone without the key from forging
a new one. The head is signed too, so that cutting off the last entries shows.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from unseen.common.messages import UnseenError
from unseen.guard.vault.sealing import Seal

_SCHEMA = """
CREATE TABLE ledger (
    number INTEGER PRIMARY KEY, time TEXT, event TEXT, who TEXT, tuning TEXT, submission TEXT,
    score REAL, improved INTEGER, previous TEXT, hash TEXT, signature TEXT
);
CREATE TABLE head (signature TEXT);
INSERT INTO head VALUES ('');
"""
_WAIT_SECONDS = 120


class Entry(NamedTuple):
    number: int = 0
    time: str = ""
    event: str = ""  # create, score or retire
    who: str = ""
    tuning: str = ""  # what was being tuned; or why the vault was retired
    submission: str = ""  # a hash of the predictions
    score: float | None = None  # as released
    improved: int = 0
    previous: str = ""
    hash: str = ""
    signature: str = ""

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self[:-2], default=repr).encode()).hexdigest()


@lru_cache(maxsize=1 << 14)  # each query checks the whole ledger again
def _is_intact(entry: Entry, seal: Seal | None) -> bool:
    return entry.hash == entry.digest() and (not seal or entry.signature == seal.sign(entry.hash))


class Ledger:
    """As it stands within one transaction."""

    def __init__(self, database: sqlite3.Connection, origin: str) -> None:
        self._database, self._origin = database, origin
        rows = database.execute(f"SELECT {', '.join(Entry._fields)} FROM ledger ORDER BY number")
        self.entries = list(map(Entry._make, rows))
        self._heads = [row[0] for row in database.execute("SELECT signature FROM head")]

    @property
    def head(self) -> str:
        return str(self.entries[-1].hash) if self.entries else self._origin

    @property
    def is_retired(self) -> bool:
        return self.entries[-1].event == "retire"

    def queries(self, who: str | None = None) -> list[Entry]:
        return [each for each in self.entries if each.event == "score" and who in (None, each.who)]

    def problem(self, seal: Seal | None) -> str | None:
        """Without the key, a chain that was made again from an edit on cannot be told."""
        previous = self._origin
        for number, entry in enumerate(self.entries):
            if entry.number != number:
                return f"entry {number} of the ledger is missing"
            if entry.previous != previous and not number:
                return "the ledger is of another vault, or vault.json has been changed"
            if entry.previous != previous or not _is_intact(entry, seal):
                return f"entry {number} of the ledger has been changed"
            previous = entry.hash
        if not self.entries or (seal and self._heads != [seal.sign(f"head {previous}")]):
            return "the ledger's last entries have been removed"
        return None

    def append(self, seal: Seal, event: str, *details: Any) -> None:
        """`details` are the fields of an Entry from `who` on."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        entry = Entry(len(self.entries), now, event, *details)._replace(previous=self.head)
        entry = entry._replace(hash=entry.digest(), signature=seal.sign(entry.digest()))
        slots = ", ".join("?" * len(entry))
        self._database.execute(f"INSERT INTO ledger VALUES ({slots})", entry)
        self._heads = [seal.sign(f"head {entry.hash}")]
        self._database.execute("UPDATE head SET signature = ?", self._heads)
        self.entries.append(entry)


class BrokenLedgerError(UnseenError):
    pass


@contextmanager
def open_ledger(
    path: Path, origin: str, write: bool = False, new: bool = False
) -> Iterator[Ledger]:
    """A writer has it alone, and what it appended is on disk before the block is left."""
    if not new and not path.is_file():
        raise BrokenLedgerError(f"the ledger {path} is missing")
    address = f"{path.absolute().as_uri()}?mode={'rwc' if new else 'rw'}"
    try:
        database = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(database):
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("PRAGMA trusted_schema = OFF")
            if new:
                database.executescript(_SCHEMA)
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            # A trigger could drop each new entry, and so give queries for nothing.
            added = "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')"
            if database.execute(added).fetchone():
                raise BrokenLedgerError(f"the tables of the ledger {path} have been changed")
            yield Ledger(database, origin)
            database.execute("COMMIT")
    except UnicodeDecodeError:  # SQLite's own message quotes the damage
        raise BrokenLedgerError(f"the ledger {path} is damaged: its schema is not text") from None
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(("SQLITE_ERROR", "SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise BrokenLedgerError(f"the ledger {path} is damaged: {error}") from None
        raise UnseenError(f"cannot use the ledger {path}: {error}") from None
