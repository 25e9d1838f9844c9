"""Opens a shard in any format as a series of chunks."""

import tempfile
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import Any

from unseen.corpus import inspect_logs, limits
from unseen.corpus.chunk import Chunk, Skipped
from unseen.corpus.columnar import arrow_chunks, parquet_chunks
from unseen.corpus.delimited import HeaderFinder, delimited_chunks, find_dialect
from unseen.corpus.encoding import as_utf8
from unseen.corpus.formats import Format, binary_format, text_format, why_not_text
from unseen.corpus.json_records import line_chunks, value_chunks
from unseen.corpus.plain import sections
from unseen.corpus.shards import Shard
from unseen.corpus.streams import DamagedError, RawFile, peek, read_blocks, regroup


class ShardReader:
    """One pass over a shard. What cannot be read is yielded as Skipped, never raised."""

    def __init__(
        self, shard: Shard, is_known: Callable[[str], bool], header: HeaderFinder = find_dialect
    ) -> None:
        """`is_known` says whether a name is one we look for, which finds the header of a CSV."""
        self.shard = shard
        self.name = shard.name
        self._is_known, self._header = is_known, header
        self.format: Format | None = None
        self.log: inspect_logs.InspectLog | None = None  # if the shard is one
        self.position = 0  # stored bytes read so far
        self.fingerprint = ""  # set when the last chunk has been read

    def chunks(self, size: int | None = None) -> Generator[Chunk | Skipped, None, None]:
        try:
            with self.shard.open() as file:
                raw = RawFile(file)
                try:
                    for chunk in self._read(raw, size or limits.CHUNK_BYTES):
                        self.position = max(self.position, raw.position)
                        yield chunk
                except DamagedError as error:
                    yield self._skipped(str(error))
                self.fingerprint = (self.shard if self.shard.remote else raw).fingerprint()
        except OSError as error:
            yield self._skipped(f"cannot be read: {error.strerror or error}")
        self.position = self.shard.size

    def _skipped(self, reason: str) -> Skipped:
        return Skipped(self.name, None, None, reason)

    def _read(self, raw: RawFile, size: int) -> Iterator[Chunk | Skipped]:
        name, path = self.name, self.shard.path
        head, rest = peek(read_blocks(raw))
        self.format = binary_format(head)
        if self.format:
            yield from self._read_columns(head, rest)
            return
        if inspect_logs.is_archive(head, path):
            self.format = "inspect"
            self.log = inspect_logs.from_archive(self.shard)
            yield from self.log.chunks()
            return
        head, rest = peek(as_utf8(head, rest))
        if inspect_logs.is_object(head):
            self.format = "inspect"
            self.log = inspect_logs.from_object(chain([head], rest))
            yield from self.log.chunks()
            return
        if reason := why_not_text(head, path):
            yield self._skipped(reason)
            return
        self.format = text_format(head, path)
        if self.format != "text" and b"\r" in head and b"\n" not in head:  # old Mac line ends
            head, rest = head.replace(b"\r", b"\n"), (each.replace(b"\r", b"\n") for each in rest)
        blocks = regroup(chain([head], rest), size)
        if self.format == "text":
            yield from sections(name, blocks)
        elif self.format == "jsonl":
            yield from line_chunks(name, blocks)
        elif self.format in ("csv", "tsv"):
            dialect = self._header(head, self._is_known, self.format == "tsv")
            yield from delimited_chunks(name, blocks, dialect)
        else:
            yield from value_chunks(name, blocks, in_array=self.format == "json-array")

    def _read_columns(self, head: bytes, rest: Iterator[bytes]) -> Iterator[Chunk | Skipped]:
        with self.shard.open() as file:
            if file.read(4) == head[:4]:
                yield from self._columns(file)
                return
        # These formats need to seek, so one that was compressed as a whole goes to disk first.
        with tempfile.TemporaryFile() as file:
            file.writelines(chain([head], rest))
            yield from self._columns(file)

    def _columns(self, file: Any) -> Iterator[Chunk | Skipped]:
        def advance(share: float) -> None:
            self.position = int(share * self.shard.size)

        file.seek(0)
        if self.format == "parquet":
            yield from parquet_chunks(self.name, file, advance)
            return
        for chunk in arrow_chunks(self.name, file, self.format == "arrow-stream"):
            self.position = min(file.tell(), self.shard.size)
            yield chunk
