"""Files on other machines: their addresses, and reading them as a stream, with retries."""

import io
import os
import random
import re
import time
from collections.abc import Callable
from errno import EINVAL
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol, TypeVar

from unseen.common.messages import UnseenError, cause_of

T = TypeVar("T")

# Longer outlasts more outages, and is slower to report one that will not end.
PATIENCE_SECONDS = 120.0
# Before the first answer, a wrong address is likelier than an outage.
FIRST_PATIENCE_SECONDS = 5.0
# A look at a file's head stays cheap, and a long read pays for few requests.
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 17, 1 << 24
# pathlib makes one slash of two, and may have put a folder in front.
_SCHEME = re.compile(r"(?:^|/)(hf|s3|gs):/+")
# How the Hub's client, gcsfs and the clouds' own libraries say that asking again will not help.
_REFUSED = re.compile(
    r"Client error '?40[0134]|^Forbidden|, 40[01]$|locate credentials|credentials were not found"
)
_WAYS_IN = {
    "s3://": "a public bucket needs AWS_NO_SIGN_REQUEST=yes, "
    "and one that bills its readers AWS_REQUEST_PAYER=requester",
    "gs://": "a public bucket needs GS_NO_SIGN_REQUEST=yes, "
    "and one that bills its readers GS_USER_PROJECT=PROJECT",
}


def address_of(given: str | os.PathLike[str]) -> str | None:
    found = _SCHEME.search(text := os.fspath(given))
    return f"{found[1]}://{text[found.end() :]}" if found else None


def as_path(given: str | os.PathLike[str]) -> Path:
    """An address gets a path that sorts and nests like any other, and that nobody opens."""
    address = address_of(given)
    return Path(f"/{address}" if address else os.path.expanduser(given))  # noqa: PTH111


def is_under(name: list[str], steps: list[str]) -> bool:
    """Whether the file is, or lies in, what a glob names. Both are split at slashes."""
    if not steps:
        return True
    if steps[0] == "**":
        return any(is_under(name[n:], steps[1:]) for n in range(len(name)))
    is_met = bool(name) and (name[0] == steps[0] or fnmatchcase(name[0], steps[0]))
    return is_met and is_under(name[1:], steps[1:])


def fixed_steps(steps: list[str]) -> int:
    return next((n for n, step in enumerate(steps) if re.search(r"[*?\[]", step)), len(steps))


def _is_refused(error: Exception) -> bool:
    is_final = isinstance(error, FileNotFoundError | PermissionError | ValueError)
    return is_final or getattr(error, "errno", 0) == EINVAL or bool(_REFUSED.search(str(error)))


def retried(action: Callable[[], T], what: str, patience: float | None = None) -> T:
    """Fails with an UnseenError, so that an outage is never recorded as a damaged file."""
    patience = PATIENCE_SECONDS if patience is None else patience
    pause, deadline = 0.1, 0.0
    while True:
        try:
            return action()
        except UnseenError:
            raise
        except Exception as error:  # each client has its own kinds
            ways = [way for scheme, way in _WAYS_IN.items() if scheme in what]
            if _is_refused(error):
                fix = "check the address and the credentials"
                raise UnseenError(f"cannot {what}", cause_of(error), *ways, fix=fix) from None
            deadline = deadline or time.monotonic() + patience  # an upload may fail after hours
            if time.monotonic() + pause > deadline:
                fix = "check the connection, then the same command again"
                raise UnseenError(f"cannot {what}", cause_of(error), fix=fix) from None
        time.sleep(pause * random.uniform(0.5, 1))
        pause = min(2 * pause, 15)


class Remote(Protocol):
    """Holds no connection, so it can be sent to a worker."""

    @property
    def address(self) -> str: ...

    def describe(self) -> tuple[int, str]:
        """Its size, and a version that any change of content changes."""

    def read(self, start: int, size: int) -> bytes: ...


class RemoteFile(io.RawIOBase):
    """Reads further ahead the longer it is read in order. fsspec's own files fetch a whole block
    for each look at a head or a column, and fail with an OSError, which readers take for damage."""

    def __init__(self, remote: Remote) -> None:
        self._remote, self._what = remote, f"read {remote.address}"
        self._size, _ = retried(remote.describe, self._what)
        self._block, self._start, self._at = b"", 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        end = self._start + len(self._block)
        if not self._start <= self._at < end:
            ahead = min(2 * len(self._block), _LARGEST_BLOCK) if self._at == end else 0
            size = min(max(ahead, len(buffer), _FIRST_BLOCK), self._size - self._at)
            self._block, self._start = retried(lambda: self._fetch(size), self._what), self._at
        part = memoryview(self._block)[self._at - self._start :][: len(buffer)]
        buffer[: len(part)] = part
        self._at += len(part)
        return len(part)

    def _fetch(self, size: int) -> bytes:
        if len(data := self._remote.read(self._at, size)) != size:
            if self._remote.describe()[0] != self._size:
                cause = f"{self._remote.address} changed during the run"
                raise UnseenError(cause, fix="the same command again")
            raise ConnectionError(f"{len(data):,} bytes came, of {size:,}")
        return data
