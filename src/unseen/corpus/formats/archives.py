"""Tar and zip archives, as a series of members that are each read like any other file."""

import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from unseen.corpus import limits
from unseen.corpus.storage.shard import Shard, printable
from unseen.corpus.storage.streams import ZIP_ERRORS, DamagedError, zipfile

# Other hidden members are read, since a cleaned archive keeps them.
_NO_DOCUMENT = re.compile(r"(^|/)((__MACOSX|__pycache__|\.git)/|(\._[^/]*|\.DS_Store)$)")
_UTF8_NAME = 0x800


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    file: IO[bytes] | None  # None for a folder or a link
    entry: Any  # its TarInfo or ZipInfo

    @property
    def is_read(self) -> bool:
        return self.file is not None and not _NO_DOCUMENT.search(self.name)


class _CheckedHeader(tarfile.TarInfo):
    """`tarfile` takes a damaged header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(str(error)) from None


def tar_members(file: IO[bytes]) -> Iterator[Member]:
    # Archives that were joined end to end have zeros between them.
    with tarfile.open(mode="r|", fileobj=file, tarinfo=_CheckedHeader, ignore_zeros=True) as tar:
        while entry := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with the archive
            content = tar.extractfile(entry) if entry.isfile() else None
            yield Member(printable(entry.name), entry.size, content, entry)


def zip_members(file: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                raise DamagedError(f"{entry.filename} in the archive is encrypted")
            with archive.open(entry) as content:
                if not entry.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so
                    with suppress(UnicodeError):
                        entry.filename = entry.filename.encode("cp437").decode()
                held = None if entry.is_dir() else content
                yield Member(entry.filename, entry.file_size, held, entry)


@contextmanager
def unpacking() -> Iterator[Path]:
    """Gives a folder for one member at a time, and names an archive's damage."""
    try:
        with tempfile.TemporaryDirectory(prefix="unseen-") as folder:
            yield Path(folder)
    except (tarfile.TarError, *ZIP_ERRORS) as error:
        raise DamagedError(f"the archive is truncated or damaged ({error})") from None


@contextmanager
def unpacked(member: Member, archive: str, folder: Path) -> Iterator[Shard]:
    """Only the extensions of its name reach the disk."""
    assert member.file
    if member.size > limits.MAX_MEMBER_BYTES:
        raise DamagedError(f"{member.name}: {limits.MEMBER_TOO_LARGE}")
    extensions = re.search(r"(\.[A-Za-z0-9]{1,12}){0,3}$", member.name)
    path = folder / f"member{extensions[0] if extensions else ''}"
    with path.open("wb") as copy:
        shutil.copyfileobj(member.file, copy)
    yield Shard(path, member.size, folder, f"{archive}/{member.name}")
    path.unlink()
