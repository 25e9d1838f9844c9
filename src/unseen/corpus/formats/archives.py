"""Tar and zip archives, as a series of members that are each read like any other file."""

import re
import shutil
import tarfile
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO

from unseen.corpus import limits
from unseen.corpus.formats.format import Format, Opened, Reader
from unseen.corpus.formats.plain import Section
from unseen.corpus.records.chunk import Chunk, Record, Skipped, record_chunks
from unseen.corpus.rewriting.copies import Changes, Row, opened_copy, rewrite
from unseen.corpus.storage.shard import Shard, printable
from unseen.corpus.storage.streams import (
    ZIP_ERRORS,
    DamagedError,
    RawFile,
    peek,
    read_blocks,
    zipfile,
)

# Spreadsheets and other documents that are zip archives inside.
_OFFICE = re.compile(rb"\[Content_Types\]\.xml|mimetypeapplication/|docProps/|xl/work")
TAR_MARKS = (b"ustar\0", b"ustar  \0")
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


def _tar_members(file: IO[bytes]) -> Iterator[Member]:
    # Archives that were joined end to end have zeros between them.
    with tarfile.open(mode="r|", fileobj=file, tarinfo=_CheckedHeader, ignore_zeros=True) as tar:
        while entry := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with the archive
            content = tar.extractfile(entry) if entry.isfile() else None
            yield Member(printable(entry.name), entry.size, content, entry)


def _zip_members(opened: Opened) -> Iterator[Member]:
    with opened.seekable() as file, zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            opened.reader.position = min(entry.header_offset, opened.reader.shard.size)
            if entry.flag_bits & 1:
                raise DamagedError(f"{entry.filename} in the archive is encrypted")
            with archive.open(entry) as content:
                if not entry.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so
                    with suppress(UnicodeError):
                        entry.filename = entry.filename.encode("cp437").decode()
                held = None if entry.is_dir() else content
                yield Member(entry.filename, entry.file_size, held, entry)


@contextmanager
def _unpacking() -> Iterator[Path]:
    """Gives a folder for one member at a time, and names an archive's damage."""
    try:
        with tempfile.TemporaryDirectory(prefix="unseen-") as folder:
            yield Path(folder)
    except (tarfile.TarError, *ZIP_ERRORS) as error:
        raise DamagedError(f"the archive is truncated or damaged ({error})") from None


@contextmanager
def _unpacked(member: Member, archive: str, folder: Path) -> Iterator[Shard]:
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


def _tell(opened: Opened) -> str | None:
    head = opened.head
    is_emptied = head and not head.strip(b"\0") and opened.extension in (".tar", ".tgz")
    if head.startswith(TAR_MARKS, 257) or (is_emptied and len(head) <= tarfile.RECORDSIZE):
        return "tar"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None if _OFFICE.search(head[:300]) else "zip"
    return None


def _members(opened: Opened) -> Iterator[Member]:
    return _tar_members(opened.file()) if opened.reader.format == "tar" else _zip_members(opened)


def _read(opened: Opened) -> Iterator[Chunk]:
    return record_chunks(_archive_records(opened), opened.chunk_bytes)


def _archive_records(opened: Opened) -> Iterator[Record | Skipped]:
    """Rows are numbered on from one member to the next."""
    if opened.reader.depth == limits.MAX_ARCHIVE_DEPTH:
        raise DamagedError(limits.ARCHIVES_TOO_DEEP)
    first = end = 0
    with _unpacking() as folder:
        for member in (each for each in _members(opened) if each.is_read):
            with _unpacked(member, opened.reader.name, folder) as shard:
                reader = opened.reader.of_member(shard)
                for record in _records(reader):
                    row = record.row
                    end = end if row is None else first + row + 1
                    if isinstance(record, Skipped):
                        yield record if row is None else replace(record, row=end - 1)
                        continue
                    is_whole = reader.format in ("text", "notebook")
                    name = member.name if is_whole else f"{member.name}#{row}"
                    is_plain = record.is_plain or reader.format in ("text", "lines")
                    yield Record(end - 1, None, record.value, is_plain, record.name or name)
            first = end


def _records(reader: Reader) -> Iterator[Record | Skipped]:
    """With a plain text as one record."""
    parts, length = list[str](), 0
    with closing(reader.chunks()) as chunks:
        for chunk in chunks:
            if not isinstance(chunk, Section):
                yield from [chunk] if isinstance(chunk, Skipped) else chunk.records()
                continue
            parts.append(chunk.text[0].as_py()[length - chunk.offset :])
            if (length := length + len(parts[-1])) > limits.MAX_RECORD_BYTES:
                yield Skipped(reader.name, None, 0, limits.TOO_LARGE, reader.shard.size)
                return
    if parts:
        yield Record(0, None, {"text": "".join(parts)})


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    with opened_copy(reader, out) as (source, _, sink), _unpacking() as folder:
        members = _members(Opened(reader, *peek(read_blocks(RawFile(source))), limits.CHUNK_BYTES))
        with closing(_changed_members(reader, members, changes, folder)) as changed:
            (_write_zip if reader.format == "zip" else _write_tar)(changed, sink)


def _changed_members(
    reader: Reader, members: Iterator[Member], changes: Changes, folder: Path
) -> Generator[Member, None, None]:
    first, gone, new = 0, set[str](), folder / "new"

    def decide(first: int, row: int, *given: Any) -> Row | None:
        return changes.decide(first + row, *given)

    for member in members:
        if not member.is_read:
            # A hard link to a member that is gone would fail to unpack.
            is_link = reader.format == "tar" and member.entry.islnk()
            if not (is_link and member.entry.linkname in gone):
                yield member
            continue
        with _unpacked(member, reader.name, folder) as shard:
            count, unread = 0, list[Skipped]()
            for each in _records(reader.of_member(shard)):
                count = count if each.row is None else max(count, each.row + 1)
                if changes.has_unread and type(each) is Skipped and each.may_hold_text:
                    unread.append(each)
            own = {row for row in range(count) if first + row in changes.rows}
            own |= {each.row for each in unread if each.row is not None}
            within = replace(
                changes, rows=own, decide=partial(decide, first), has_unread=bool(unread)
            )
            if count or not unread:
                rewrite(reader.of_member(shard), within, new)
        first += count
        if not new.exists():
            gone.add(member.name)
            continue
        with new.open("rb") as file:
            yield replace(member, size=new.stat().st_size, file=file)
        new.unlink()


def _write_tar(members: Iterator[Member], sink: BinaryIO) -> None:
    with tarfile.open(mode="w|", fileobj=sink) as archive:
        for member in members:
            entry = copy(member.entry)
            if member.file:
                entry.size, entry.type = member.size, tarfile.REGTYPE
                own = ("size", "GNU.sparse")  # these describe the old content
                entry.pax_headers = {
                    name: value
                    for name, value in entry.pax_headers.items()
                    if not name.startswith(own)
                }
            archive.addfile(entry, member.file)
            archive.members.clear()  # type: ignore[attr-defined]


def _write_zip(members: Iterator[Member], sink: BinaryIO) -> None:
    with zipfile.ZipFile(sink, "w") as archive:
        for member in members:
            entry = copy(member.entry)
            entry.file_size = member.size
            with archive.open(entry, "w") as file:
                if member.file:
                    shutil.copyfileobj(member.file, file)


FORMAT = Format(("tar", "zip"), _tell, _read, _rewrite, only_in_corpus=True)
