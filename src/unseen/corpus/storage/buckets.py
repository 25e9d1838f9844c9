"""Objects in S3 and Google Cloud Storage, through Arrow."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from unseen.corpus.storage import remote
from unseen.corpus.storage.remote import Entry, retried
from unseen.corpus.storage.requester_pays import PaidGcs, PaidS3
from unseen.errors import UnseenError

_TIMEOUT_SECONDS = 30
_answered: set[str] = set()  # buckets


@dataclass(frozen=True)
class _Settings:
    """From the variables that the clouds' own tools read, and GDAL's where those have none."""

    endpoint: str | None
    is_anonymous: bool
    payer: str | None
    region: str | None = None
    key: str | None = None  # so that a new one gets a new client

    @staticmethod
    def of(scheme: str) -> "_Settings":
        get = os.environ.get
        if scheme == "gs":
            host = get("STORAGE_EMULATOR_HOST")
            emulator = f"http://{host}" if host and "://" not in host else host
            return _Settings(emulator, _is_yes("GS_NO_SIGN_REQUEST"), get("GS_USER_PROJECT"))
        return _Settings(
            get("AWS_ENDPOINT_URL_S3") or get("AWS_ENDPOINT_URL"),
            _is_yes("AWS_NO_SIGN_REQUEST"),
            get("AWS_REQUEST_PAYER"),
            get("AWS_REGION") or get("AWS_DEFAULT_REGION"),
            get("AWS_ACCESS_KEY_ID"),
        )


class _ArrowReader:
    def __init__(self, client: Any, bucket: str) -> None:
        self._client, self._top = client, f"{bucket}/"

    def describe(self, key: str) -> tuple[int, str]:
        with self._client.open_input_file(self._top + key) as file:
            facts = file.metadata()
            version = facts.get("ETag") or facts.get("etag") or facts["generation"]
            return file.size(), version.decode()

    def read(self, key: str, start: int, size: int) -> bytes:
        with self._client.open_input_file(self._top + key) as file:
            return file.read_at(size, start)

    def entry(self, key: str) -> Entry | None:
        found = self._client.get_file_info(self._top + key)
        return Entry(found.size, found.mtime_ns / 1e9) if found.is_file else None

    def entries(self, prefix: str, recursive: bool) -> dict[str, Entry]:
        from pyarrow.fs import FileSelector

        folder = (self._top + prefix).rstrip("/")
        found = self._client.get_file_info(FileSelector(folder, True, recursive))
        return {
            each.path.removeprefix(self._top): Entry(each.size, each.mtime_ns / 1e9)
            for each in found
            if each.is_file
        }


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
    def _key(self) -> str:
        return self._path.partition("/")[2]

    @property
    def _bucket(self) -> tuple[str, str, _Settings]:
        scheme = self.address[:2]
        return scheme, self._path.partition("/")[0], _Settings.of(scheme)

    def describe(self) -> tuple[int, str]:
        size, version = _reader(*self._bucket).describe(self._key)
        return size, "etag:" + version.strip('"')

    def read(self, start: int, size: int) -> bytes:
        return _reader(*self._bucket).read(self._key, start, size)

    def entry(self) -> Entry | None:
        """None for a folder too."""
        if not self._key:
            return None
        return self._ask(lambda: _reader(*self._bucket).entry(self._key), "look up")

    def entries(self, recursive: bool = True) -> dict[str, Entry]:
        """The objects in this folder, by their names within it."""
        prefix = self._key and f"{self._key}/"
        found = self._ask(lambda: _reader(*self._bucket).entries(prefix, recursive), "list")
        return {key[len(prefix) :]: each for key, each in found.items() if not key.endswith("/")}

    def download(self, path: Path) -> None:
        with remote.RemoteFile(self) as source, path.open("wb") as file:
            shutil.copyfileobj(source, file)

    def upload(self, source: BinaryIO) -> None:
        """From where `source` stands. Ctrl-C can leave only its start, so write a marker after."""
        start = source.tell()

        def send() -> None:
            source.seek(start)
            with _connect(*self._bucket).open_output_stream(self._path, compression=None) as sink:
                shutil.copyfileobj(source, sink, 1 << 22)

        self._ask(send, "write to")

    def delete(self, patience: float | None = None) -> None:
        def send() -> None:
            with suppress(FileNotFoundError):
                _connect(*self._bucket).delete_file(self._path)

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


def _is_yes(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "yes", "true")


@cache
def _reader(scheme: str, bucket: str, settings: _Settings) -> _ArrowReader | PaidGcs | PaidS3:
    if not settings.payer or settings.is_anonymous:  # nobody can be billed
        return _ArrowReader(_connect(scheme, bucket, settings), bucket)
    if scheme == "gs":
        return PaidGcs(bucket, settings.endpoint, settings.payer, _TIMEOUT_SECONDS)
    return PaidS3(bucket, settings.endpoint, settings.region, _TIMEOUT_SECONDS)


@cache
def _connect(scheme: str, bucket: str, settings: _Settings) -> Any:
    from pyarrow import fs

    if scheme == "gs":
        limit = timedelta(seconds=remote.FIRST_PATIENCE_SECONDS)
        if not settings.endpoint:
            return fs.GcsFileSystem(anonymous=settings.is_anonymous, retry_time_limit=limit)
        url = urlsplit(settings.endpoint)
        return fs.GcsFileSystem(
            anonymous=True, scheme=url.scheme, endpoint_override=url.netloc, retry_time_limit=limit
        )
    in_region = partial(
        fs.S3FileSystem,
        anonymous=settings.is_anonymous,
        endpoint_override=settings.endpoint,
        connect_timeout=_TIMEOUT_SECONDS,
        request_timeout=_TIMEOUT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),  # `retried` does that
    )
    if settings.endpoint:
        return in_region(region=settings.region or "us-east-1")
    if not settings.region:
        return in_region(region=fs.resolve_s3_region(bucket))
    client = in_region(region=settings.region)
    try:
        client.get_file_info(bucket)
    except OSError as error:
        # Most buckets of public corpora are not in their readers' region.
        if elsewhere := re.search(r"is located in '([\w-]+)'", str(error)):
            return in_region(region=elsewhere[1])
        if "ACCESS_DENIED" not in str(error):  # a key may be good for one folder alone
            raise
    return client
