"""A shard's bytes, decompressed. Compression is told from content, since extensions lie."""

import bz2
import hashlib
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from unseen.corpus import limits

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile  # members may be compressed with zstd

HEAD_BYTES = 1 << 16  # enough to tell format, encoding and header
ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, zstd.ZstdError, lzma.LZMAError),
    *(EOFError, RuntimeError, ValueError),
)


class DamagedError(Exception):
    """Nothing more can be read from this file."""

    def __init__(self, reason: str, is_at_end: bool = False) -> None:
        """`is_at_end` if it showed only when all the bytes had been read."""
        super().__init__(reason)
        self.is_at_end = is_at_end


class RawFile:
    """Counts and hashes the stored bytes as they are read, so neither needs a second pass."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._digest = hashlib.sha256()
        self.position, self._came_short = 0, False

    def read(self, size: int) -> bytes:
        # Making room for a large block costs more than reading a small file.
        size = min(size, HEAD_BYTES) if self._came_short else size
        data = self._file.read(size)
        self._came_short = len(data) < size
        self._digest.update(data)
        self.position += len(data)
        return data

    def fingerprint(self) -> str:
        while self.read(limits.CHUNK_BYTES):
            pass
        return f"sha256:{self._digest.hexdigest()}"


class _Gunzip:
    """zlib behind the interface that the other decompressors share."""

    def __init__(self) -> None:
        self._inner = zlib.decompressobj(zlib.MAX_WBITS | 16)
        self.needs_input, self.eof, self.unused_data = True, False, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        out = self._inner.decompress(self._inner.unconsumed_tail + data, max_length)
        self.needs_input = len(out) < max_length
        self.eof, self.unused_data = self._inner.eof, self._inner.unused_data
        return out


def _unzstd() -> Any:
    # Large dumps are often written with `zstd --long=31`, which the default limit refuses.
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


# How each starts, and its decompressor. zstd may open with a frame that is to be skipped.
_CODECS: dict[str, tuple[bytes, Callable[[], Any]]] = {
    "gzip": (rb"\x1f\x8b", _Gunzip),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _unzstd),
    "bzip2": (rb"(?s)BZh.(1AY&SY|\x17rE8P\x90)", bz2.BZ2Decompressor),
    "xz": (rb"\xfd7zXZ\x00", lzma.LZMADecompressor),
}


def compression(head: bytes) -> str | None:
    return next((name for name, (mark, _) in _CODECS.items() if re.match(mark, head)), None)


def read_blocks(raw: RawFile) -> Iterator[bytes]:
    """Blocks of bounded size. Raises DamagedError after the last one that can be read."""
    data = raw.read(HEAD_BYTES)
    if (name := compression(data)) is None:
        while data:
            yield data
            data = raw.read(limits.CHUNK_BYTES)
        return
    while data:  # once for each of several members or frames
        decompressor = _CODECS[name][1]()
        while not decompressor.eof:
            if not data and decompressor.needs_input and not (data := raw.read(HEAD_BYTES * 4)):
                raise DamagedError(f"the {name} stream is truncated")
            try:
                yield decompressor.decompress(data, limits.CHUNK_BYTES)
            except (zlib.error, zstd.ZstdError, lzma.LZMAError, OSError) as error:
                raise DamagedError(f"the {name} stream is damaged ({error})") from None
            data = b""
        data = decompressor.unused_data.lstrip(b"\0")  # tapes and xz pad with zeros
        while not data and (more := raw.read(HEAD_BYTES)):
            data = more.lstrip(b"\0")


def regroup(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Blocks of exactly `size` but for the last, so that chunks do not depend on compression."""
    parts: list[memoryview] = []
    room = size
    try:
        for block in (memoryview(each) for each in blocks):
            while len(block) >= room:
                yield b"".join([*parts, block[:room]])
                parts, block, room = [], block[room:], size
            parts.append(block)
            room -= len(block)
    except DamagedError:
        if room < size:
            yield b"".join(parts)
        raise
    if room < size:
        yield b"".join(parts)


class _BlockFile(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._left = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._left or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(block))
        buffer[:size], self._left = block[:size], block[size:]
        return size


def as_file(blocks: Iterator[bytes]) -> BinaryIO:
    return io.BufferedReader(_BlockFile(blocks))


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first HEAD_BYTES or more, and the blocks after them. Damage is raised by the latter."""
    head = bytearray()
    try:
        while len(head) < HEAD_BYTES and (block := next(blocks, None)) is not None:
            head += block
    except DamagedError as error:
        return bytes(head), _raise(error)
    return bytes(head), blocks


def _raise(error: DamagedError) -> Iterator[bytes]:
    yield b""
    raise error
