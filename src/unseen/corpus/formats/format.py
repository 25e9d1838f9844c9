"""What a format declares, and the open file that it is shown."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from unseen.corpus import limits
from unseen.corpus.records.chunk import Chunk, Skipped
from unseen.corpus.rewriting.copies import Changes, Mask
from unseen.corpus.storage.encoding import with_line_feeds
from unseen.corpus.storage.listing import COMPRESSED
from unseen.corpus.storage.streams import DamagedError, as_file, regroup

if TYPE_CHECKING:
    from unseen.corpus.reader import ShardReader

Reader: TypeAlias = "ShardReader"  # which imports every format


@dataclass(frozen=True)
class Opened:
    """A shard's bytes, decompressed. Those of a text are for `encoding.decode` to read."""

    reader: Reader
    head: bytes  # the first 64 kB or more
    rest: Iterator[bytes]
    chunk_bytes: int

    @property
    def extension(self) -> str:
        return extension(self.reader.shard.path)

    def blocks(self) -> Iterator[bytes]:
        return regroup(chain([self.head], self.rest), self.chunk_bytes)

    def file(self) -> BinaryIO:
        return as_file(chain([self.head], self.rest))

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """A file that was compressed as a whole goes to disk first."""
        with self.reader.shard.open() as file:
            if file.read(4) == self.head[:4]:
                yield file
                return
        with tempfile.TemporaryFile() as file:
            file.writelines(chain([self.head], self.rest))
            yield file

    def with_line_feeds(self, is_table: bool = False) -> "Opened":
        head, rest = with_line_feeds(self.head, self.rest, is_table)
        return replace(self, head=head, rest=rest)


@dataclass(frozen=True)
class Format:
    names: tuple[str, ...]  # of its variants. A scan stores them, so they never change.
    tell: Callable[[Opened], str | None]  # which of those a file is, by `head` or `extension`
    read: Callable[[Opened], Iterator[Chunk | Skipped]]
    # Writes a changed copy to the path. Without it, a file that has a match is refused.
    rewrite: Callable[[Reader, Changes, Path], None] | None = None
    # A quicker `rewrite`, for when rows are only kept or left out.
    keep: Callable[[Reader, Mask, Path], None] | None = None
    # Whether a file must be written again though none of its rows changes.
    is_affected: Callable[[Reader, Changes], bool] = lambda reader, changes: False
    only_in_corpus: bool = False  # it is no table, so only `scan` and `clean` read it


def extension(path: Path) -> str:
    """In lower case, and not that of its compression: ".csv" for A.CSV.gz."""
    suffixes = map(str.lower, reversed(path.suffixes))
    return next((each for each in suffixes if each not in COMPRESSED), "")


def whole(blocks: Iterable[bytes], advice: str = "") -> bytes:
    """For a file that is one record."""
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > limits.MAX_RECORD_BYTES:
            raise DamagedError(limits.TOO_LARGE + advice)
    return bytes(data)


def is_binary(head: bytes) -> bool:
    sample = head[:4096]
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", sample))
    return head.startswith(b"%PDF-") or (controls > 4 and controls > len(sample) // 50)


def is_media(mime_type: str) -> bool:
    return mime_type.startswith(("image/", "audio/", "video/", "font/"))
