"""Cuts shards into units of work, and tells whether a finished unit still fits its file."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from unseen.common.messages import UnseenError
from unseen.corpus.formats.plain import Section
from unseen.corpus.memory import MemoryReader
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Chunk, Skipped
from unseen.corpus.storage.shard import Shard

Reader = ShardReader | MemoryReader
Turn = tuple[int, int]  # (i, n) is every nth unit from the ith, where n workers share a shard

# Fewer lose less to a kill, and store more: a unit keeps its own nearest windows and hosts.
CHUNKS_A_UNIT = 64


@dataclass(frozen=True)
class Unit:
    """A run of chunks of one shard."""

    shard: str
    number: int  # among the shard's units
    is_last: bool
    position: int  # stored bytes read by its end
    stamp: str  # of the file when it was opened; empty if that proves nothing
    fingerprint: str = ""  # of the whole file, in the last unit, if it could be read


@dataclass(frozen=True)
class Pending:
    """What is left of a shard."""

    reader: Any  # what the job reads it with. It has the shard's `name`, and the `shard`.
    place: int  # among the corpus's shards
    after: Unit | None = None  # the last that an earlier run finished
    turn: Turn = (0, 1)

    def __str__(self) -> str:
        return self.reader.name


def cut(
    reader: Reader, after: Unit | None = None, chunk_bytes: int | None = None, turn: Turn = (0, 1)
) -> Generator[Chunk | Skipped | Unit, None, None]:
    """The chunks that follow the unit `after`, each unit's followed by the unit.

    Earlier chunks are read and dropped. That is far faster than any work on them, suits every
    format, and still gives row numbers and the file's fingerprint.
    """
    if isinstance(reader, MemoryReader):
        yield from reader.chunks()
        yield Unit(reader.name, 0, True, 0, "")
        return
    opened, is_settled = reader.shard.stamp()
    if after and after.stamp != opened:
        raise changed(reader.shard)
    first = after.number + 1 if after else 0
    stamp, number, held = opened if is_settled else "", 0, 0

    def is_wanted(number: int) -> bool:
        return number >= first and number % turn[1] == turn[0]

    with closing(reader.chunks(chunk_bytes)) as chunks:
        for chunk in chunks:
            # A text file is one document, and a failure to read may not happen again.
            if held >= CHUNKS_A_UNIT and not isinstance(chunk, Section | Skipped):
                if is_wanted(number):
                    yield Unit(reader.name, number, False, reader.position, stamp)
                number, held = number + 1, 0
            held += 1
            if is_wanted(number):
                yield chunk
    if number < first or reader.shard.stamp()[0] != opened:
        raise changed(reader.shard)
    if is_wanted(number):
        yield Unit(reader.name, number, True, reader.position, stamp, reader.fingerprint)


def changed(shard: Shard | str) -> UnseenError:
    cause = f"{shard} changed or became unreadable during the run"
    return UnseenError(cause, fix="the same command again")


def still_fit(units: Sequence[Unit], shard: Shard) -> bool:
    """Whether the file is as these units of it found it."""
    last = units[-1]
    if last.is_last and not last.fingerprint:
        return False
    return shard.is_unchanged(last.stamp, last.position, last.fingerprint)
