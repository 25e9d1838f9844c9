"""Objects in S3 and Google Cloud Storage, through s3fs and gcsfs."""

import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unseen.common.messages import UnseenError
from unseen.corpus.storage import remote
from unseen.corpus.storage.remote import T, retried

_TIMEOUT_SECONDS = 30
_answered: set[str] = set()  # buckets


@dataclass(frozen=True)
class Entry:
    size: int
    written: float  # in seconds, by the server's clock

    @staticmethod
    def of(info: dict[str, Any]) -> "Entry":
        return Entry(info["size"], (info.get("LastModified") or info["mtime"]).timestamp())


@dataclass(frozen=True)
class Location:
    """An object, or the folder of all objects whose names go on from it."""

    address: str

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.address.rstrip('/')}/{name}".rstrip("/"))

    @property
    def _path(self) -> str:
        return self.address.partition("://")[2].rstrip("/")

    def _files(self) -> Any:
        """fsspec keeps one for each process and settings. Other runs write to these folders, so
        it must keep no listing."""
        return (_google if self.address.startswith("gs") else _s3)(use_listings_cache=False)

    def describe(self) -> tuple[int, str]:
        info = self._files().info(self._path)
        return info["size"], "etag:" + (info.get("ETag") or info["etag"]).strip('"')

    def read(self, start: int, size: int) -> bytes:
        return self._files().cat_file(self._path, start=start, end=start + size)

    def entry(self) -> Entry | None:
        """None for a folder too."""

        def look_up(files: Any) -> Entry | None:
            with suppress(FileNotFoundError):
                if (info := files.info(self._path))["type"] == "file":
                    return Entry.of(info)
            return None

        return self._ask(look_up, "look up")

    def entries(self) -> dict[str, Entry]:
        """The objects at any depth in this folder, by their names within it."""
        found = self._ask(lambda files: files.find(self._path, detail=True), "list")
        return {
            name.removeprefix(f"{self._path}/"): Entry.of(info)
            for name, info in found.items()
            if name != self._path and not name.endswith("/")
        }

    def download(self, path: Path) -> None:
        with remote.RemoteFile(self) as source, path.open("wb") as file:
            shutil.copyfileobj(source, file)

    def upload(self, path: Path) -> None:
        self._ask(lambda files: files.put_file(str(path), self._path), "write to")

    def write(self, data: bytes) -> None:
        self._ask(lambda files: files.pipe_file(self._path, data), "write to")

    def delete(self, patience: float | None = None) -> None:
        retried(lambda: self._files().rm_file(self._path), f"delete {self.address}", patience)

    def _ask(self, action: Callable[[Any], T], verb: str) -> T:
        bucket = "/".join(self.address.split("/")[:3])
        patience = None if bucket in _answered else remote.FIRST_PATIENCE_SECONDS
        answer = retried(lambda: action(self._files()), f"{verb} {self.address}", patience)
        _answered.add(bucket)
        return answer


def writable(given: str | os.PathLike[str]) -> Location | None:
    """None for a local path."""
    address = remote.address_of(given)
    if address and not address.startswith("s3://"):
        raise UnseenError(f"cannot write to {address}", fix="a local folder, or s3://")
    return Location(address.rstrip("/")) if address else None


def _is_yes(variable: str) -> bool:
    """The variables are those that the clouds' own tools read, and GDAL's where those have none."""
    return os.environ.get(variable, "").lower() in ("1", "yes", "true")


def _s3(**options: Any) -> Any:
    from s3fs import S3FileSystem

    get, is_anonymous = os.environ.get, _is_yes("AWS_NO_SIGN_REQUEST")
    once = {"retries": {"total_max_attempts": 1}}  # `retried` does the rest
    files = S3FileSystem(
        anon=is_anonymous,
        endpoint_url=get("AWS_ENDPOINT_URL_S3") or get("AWS_ENDPOINT_URL"),
        requester_pays=bool(get("AWS_REQUEST_PAYER")) and not is_anonymous,
        max_concurrency=1,  # shards go up side by side, and each part in flight takes 50 MB
        # It goes on by itself to the region that a bucket says it is in.
        client_kwargs={"region_name": get("AWS_REGION") or get("AWS_DEFAULT_REGION")},
        config_kwargs=once | dict.fromkeys(("connect_timeout", "read_timeout"), _TIMEOUT_SECONDS),
        **options,
    )
    files.retries = 1
    return files


def _google(**options: Any) -> Any:
    os.environ.setdefault("GCSFS_NO_TELEMETRY", "1")
    logging.getLogger("gcsfs").setLevel(logging.CRITICAL)  # it logs a traceback for each failure
    from gcsfs.core import GCSFileSystem

    emulator, is_anonymous = os.environ.get("STORAGE_EMULATOR_HOST"), _is_yes("GS_NO_SIGN_REQUEST")
    return GCSFileSystem(
        access="read_only",
        token="anon" if emulator or is_anonymous else "google_default",
        requester_pays=not is_anonymous and os.environ.get("GS_USER_PROJECT"),
        **options,
    )
