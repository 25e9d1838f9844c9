"""Opens a shard in any format as a series of chunks."""

import re
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

from unseen.corpus import limits
from unseen.corpus.formats import inspect_logs
from unseen.corpus.formats.columnar import arrow_chunks, parquet_chunks
from unseen.corpus.formats.delimited import delimited_chunks, with_quoting
from unseen.corpus.formats.format import (
    Format,
    binary_format,
    text_format,
    unread_bytes,
    why_not_text,
)
from unseen.corpus.formats.json_records import line_chunks, value_chunks
from unseen.corpus.formats.plain import Section, sections, text_lines
from unseen.corpus.records.chunk import Chunk, Record, Skipped
from unseen.corpus.records.headers import DELIMITERS, Dialect, find_dialect
from unseen.corpus.storage.encoding import as_utf8, decode, with_line_feeds
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import (
    HEAD_BYTES,
    DamagedError,
    RawFile,
    peek,
    read_blocks,
    regroup,
)
from unseen.errors import UnseenError


class ShardReader:
    """One pass over a shard. `chunks` yields what cannot be read as Skipped."""

    def __init__(self, shard: Shard, is_known: Callable[[str], bool]) -> None:
        """`is_known` says whether a name is one we look for, which finds the header of a CSV."""
        self.shard = shard
        self.name = shard.name
        self._is_known = is_known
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
                        chunk = self._sized(chunk) if isinstance(chunk, Skipped) else chunk
                        self.position = max(self.position, raw.position)
                        yield chunk
                except DamagedError as error:
                    yield self._skipped(str(error))
                self.fingerprint = (self.shard if self.shard.remote else raw).fingerprint()
        except OSError as error:
            yield self._skipped(f"cannot be read: {error.strerror or error}")
        self.position = self.shard.size

    def every_record(self, kind: str = "") -> Iterator[Record]:
        """For small files in which every row counts, so damage is an error. A plain text gives a
        record for each line. `kind` is what the error calls the file."""
        text = ""
        for chunk in self.chunks():
            for record in [chunk] if isinstance(chunk, Skipped) else chunk.records():
                if isinstance(record, Skipped):
                    what = f"{kind} {record.place}".lstrip()
                    raise UnseenError(f"cannot read {what}: {record.reason}")
                if isinstance(chunk, Section):
                    text = text[: chunk.offset] + record.value["text"]
                else:
                    yield record
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        for row, (number, line) in enumerate(pair for pair in lines if pair[1].strip()):
            yield Record(row, number, {"text": line.strip()})

    def _skipped(self, reason: str) -> Skipped:
        return self._sized(Skipped(self.name, None, None, reason))

    def _sized(self, skipped: Skipped) -> Skipped:
        left = max(0, self.shard.size - self.position)
        return replace(skipped, bytes=left) if skipped.bytes is None else skipped

    def _read(self, raw: RawFile, size: int) -> Iterator[Chunk | Skipped]:
        head, rest = peek(read_blocks(raw))
        self.format = binary_format(head)
        if self.format:
            with self._seekable(head, rest) as file:
                yield from self._columns(file)
            return
        if inspect_logs.is_archive(head, self.shard.path):
            self.format = "inspect"
            self.log = inspect_logs.from_archive(self.shard)
            yield from self.log.chunks()
            return
        yield from self._read_rest(head, rest, size)

    def _read_rest(
        self, head: bytes, rest: Iterator[bytes], size: int
    ) -> Iterator[Chunk | Skipped]:
        name, path = self.name, self.shard.path
        head, rest = peek(as_utf8(head, rest))
        if inspect_logs.is_object(head):
            self.format = "inspect"
            self.log = inspect_logs.from_object(chain([head], rest))
            yield from self.log.chunks()
            return
        if reason := why_not_text(head, path):
            yield Skipped(name, None, None, reason, unread_bytes(head, path, self.shard.size))
            return
        self.format = self._text_format(head)
        if self.format != "text":
            head, rest = with_line_feeds(head, rest, is_table=self.format in ("csv", "tsv"))
        blocks = regroup(chain([head], rest), size)
        if self.format == "text":
            yield from sections(name, blocks)
        elif self.format == "lines":
            yield from text_lines(name, blocks)
        elif self.format == "jsonl":
            yield from line_chunks(name, blocks)
        elif self.format in ("csv", "tsv"):
            yield from delimited_chunks(name, blocks, self._dialect(head))
        else:
            yield from value_chunks(name, blocks, in_array=self.format == "json-array")

    def _text_format(self, head: bytes) -> Format:
        return text_format(head, self.shard.path)

    def _dialect(self, head: bytes) -> Dialect:
        order = "\t" * (self.format == "tsv") + DELIMITERS
        return with_quoting(find_dialect(decode(head[:HEAD_BYTES]), self._is_known, order), head)

    @contextmanager
    def _seekable(self, head: bytes, rest: Iterator[bytes]) -> Iterator[BinaryIO]:
        """A file that was compressed as a whole goes to disk first."""
        with self.shard.open() as file:
            if file.read(4) == head[:4]:
                yield file
                return
        with tempfile.TemporaryFile() as file:
            file.writelines(chain([head], rest))
            yield file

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
