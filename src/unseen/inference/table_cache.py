"""A cache for tables that take seconds to build. Their arrays are mapped, so processes share them.

A file is JSON with its arrays apart, and then a checksum, so opening one runs no code. It holds the
items, so only its owner can read it. One that is missing, stale or damaged is built again.
"""

import math
import mmap
import os
import struct
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from unseen.common.release import release
from unseen.inference.cache import key_of
from unseen.inference.downloads import cache_folder

T = TypeVar("T")

# Files of each name. The one that was used longest ago makes room.
FILES_KEPT = 8
_ALIGNMENT = 64
_ENDING = struct.Struct("<QI")  # where the JSON starts; the checksum of all before this


def built_once(name: str, content: bytes, kind: type[T], build: Callable[[], T]) -> T:
    """`content` is a hash of all that the result depends on, apart from the package itself.
    `kind` is a dataclass or a named tuple."""
    key = key_of(content.hex(), release(), np.__version__).hex()[:32]
    path = cache_folder() / "tables" / f"{name}-{key}"
    with suppress(OSError, ValueError, struct.error, msgspec.DecodeError):
        return _load(path, kind)
    built = build()
    with suppress(OSError):  # a full or read-only disk only costs time
        _store(built, path)
        for old in sorted(path.parent.glob(f"{name}-*"), key=os.path.getmtime)[:-FILES_KEPT]:
            old.unlink()
    return built


def _store(value: object, path: Path) -> None:
    parts: list[bytes | memoryview] = []

    def placed(array: np.ndarray) -> tuple[str, tuple[int, ...], int]:
        at = sum(map(len, parts))
        parts.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        parts.append(bytes(-array.nbytes % _ALIGNMENT))
        return array.dtype.str, array.shape, at

    described = msgspec.json.encode(value, enc_hook=placed)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (draft := Path(folder, "draft")).touch(0o600)
        with draft.open("wb") as file:
            checksum = 0
            for part in (*parts, described):
                file.write(part)
                checksum = zlib.crc32(part, checksum)
            file.write(_ENDING.pack(sum(map(len, parts)), checksum))
        draft.replace(path)


def _load(path: Path, kind: type[T]) -> T:
    with path.open("rb") as file:
        # Copied on write: a read-only array would make Numba compile every kernel again.
        stored = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    body, (start, checksum) = stored[: -_ENDING.size], _ENDING.unpack(stored[-_ENDING.size :])
    if zlib.crc32(body) != checksum:
        raise ValueError("damaged")
    with suppress(OSError):
        path.touch()

    def mapped(_: type, place: list) -> np.ndarray:
        dtype, shape, at = place
        return np.frombuffer(body, dtype, math.prod(shape), at).reshape(shape)

    return msgspec.json.decode(body[start:], type=kind, dec_hook=mapped)
