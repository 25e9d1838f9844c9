"""Objects in S3 and Google Cloud Storage, through Arrow."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from unseen.corpus import remote
from unseen.corpus.remote import retried
from unseen.errors import UnseenError

_SETTINGS = (
    *("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION"),
    *("AWS_NO_SIGN_REQUEST", "AWS_ACCESS_KEY_ID", "STORAGE_EMULATOR_HOST"),
)
_TIMEOUT_SECONDS = 30
_answered: set[str] = set()  # buckets


@dataclass(frozen=True)
class Entry:
    size: int
    written: float  # in seconds, by the server's clock


@dataclass(frozen=True)
class Location:
    """An object, or the folder of all objects whose names go on from it."""

    address: str

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.address.rstrip('/')}/{name}".rstrip("/"))

    @property
    def _path(self) -> str:
        return self.address.partition("://")[2].rstrip("/")

    @property
    def _client(self) -> Any:
        settings = tuple(os.environ.get(name) for name in _SETTINGS)
        return _connect(self.address[:2], self._path.partition("/")[0], settings)

    def describe(self) -> tuple[int, str]:
        with self._client.open_input_file(self._path) as file:
            facts = file.metadata()
            version = facts.get("ETag") or facts.get("etag") or facts["generation"]
            return file.size(), "etag:" + version.decode().strip('"')

    def read(self, start: int, size: int) -> bytes:
        with self._client.open_input_file(self._path) as file:
            return file.read_at(size, start)

    def entry(self) -> Entry | None:
        """None for a folder too."""
        found = self._ask(lambda: self._client.get_file_info(self._path), "look up")
        return Entry(found.size, found.mtime_ns / 1e9) if found.is_file else None

    def entries(self, recursive: bool = True) -> dict[str, Entry]:
        """The objects in this folder, by their names within it."""
        from pyarrow.fs import FileSelector

        selector = FileSelector(self._path, allow_not_found=True, recursive=recursive)
        found = self._ask(lambda: self._client.get_file_info(selector), "list")
        return {
            each.path[len(self._path) + 1 :]: Entry(each.size, each.mtime_ns / 1e9)
            for each in found
            if each.is_file
        }

    def download(self, path: Path) -> None:
        with remote.RemoteFile(self) as source, path.open("wb") as file:
            shutil.copyfileobj(source, file)

    def upload(self, source: BinaryIO) -> None:
        """From where `source` stands. Ctrl-C can leave only its start, so write a marker after."""
        start = source.tell()

        def send() -> None:
            source.seek(start)
            with self._client.open_output_stream(self._path, compression=None) as sink:
                shutil.copyfileobj(source, sink, 1 << 22)

        self._ask(send, "write to")

    def delete(self, patience: float | None = None) -> None:
        def send() -> None:
            with suppress(FileNotFoundError):
                self._client.delete_file(self._path)

        retried(send, f"delete {self.address}", patience)

    def _ask(self, action: Callable[[], remote.T], verb: str) -> remote.T:
        bucket = "/".join(self.address.split("/")[:3])
        patience = None if bucket in _answered else remote.FIRST_PATIENCE_SECONDS
        answer = retried(action, f"{verb} {self.address}", patience)
        _answered.add(bucket)
        return answer


def writable(given: str | os.PathLike[str]) -> Location | None:
    """None for a local path."""
    address = remote.address_of(given)
    if address and not address.startswith("s3://"):
        raise UnseenError(f"cannot write to {address}", fix="a local folder, or s3://")
    return Location(address.rstrip("/")) if address else None


@cache
def _connect(scheme: str, bucket: str, settings: tuple[str | None, ...]) -> Any:
    from pyarrow import fs

    own_endpoint, endpoint, region, default_region, unsigned, _, emulator = settings
    if scheme == "gs":
        limit = timedelta(seconds=remote.FIRST_PATIENCE_SECONDS)
        if not emulator:
            return fs.GcsFileSystem(retry_time_limit=limit)
        url = urlsplit(emulator if "://" in emulator else f"http://{emulator}")
        return fs.GcsFileSystem(
            anonymous=True, scheme=url.scheme, endpoint_override=url.netloc, retry_time_limit=limit
        )
    endpoint, region = own_endpoint or endpoint, region or default_region
    return fs.S3FileSystem(
        anonymous=(unsigned or "").lower() in ("1", "yes", "true"),
        endpoint_override=endpoint,
        # Most buckets of public corpora are not in their readers' region.
        region=region or "us-east-1" if endpoint else fs.resolve_s3_region(bucket),
        connect_timeout=_TIMEOUT_SECONDS,
        request_timeout=_TIMEOUT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),  # `retried` does that
    )
