"""Writes an archive, a WARC file or a notebook again, with documents changed or gone."""

import shutil
import tarfile
from collections.abc import Generator, Iterator
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from unseen.corpus.corpus_reader import CorpusReader
from unseen.corpus.formats import archives, notebooks, web_archives
from unseen.corpus.formats.archives import Member
from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.rewriting.copies import (
    COMPRESSORS,
    Changes,
    Row,
    as_text,
    format_of,
    opened,
    rewrite,
)
from unseen.corpus.storage.streams import (
    DamagedError,
    RawFile,
    as_file,
    compression,
    peek,
    read_blocks,
    zipfile,
)
from unseen.errors import UnseenError


def rewrite_shard(reader: CorpusReader, changes: Changes, out: Path) -> None:
    """In any format. A text or a notebook that is left out makes no file."""
    writers = {"tar": _archive, "zip": _archive, "warc": _web_archive, "notebook": _notebook}
    kind = format_of(reader)
    write = writers.get(kind, rewrite) if changes.rows or changes.has_unread else rewrite
    try:
        write(reader, changes, out)
    except DamagedError as error:
        cause = f"cannot rewrite {reader.name}: {error}"
        raise UnseenError(cause, fix="repair or remove the file, and scan again") from None


def _notebook(reader: CorpusReader, changes: Changes, out: Path) -> None:
    with as_text(reader, out) as (blocks, write):
        notebook = notebooks.read_notebook([data := b"".join(blocks)])
        if fields := changes.decide(0, notebooks.as_row(notebook), data, False):
            write(notebooks.changed_notebook(notebook, fields))
    if fields is None:
        out.unlink()


def _web_archive(reader: CorpusReader, changes: Changes, out: Path) -> None:
    """Each record is compressed alone, since readers of the format seek to one."""
    with reader.shard.open() as source, out.open("wb") as file:
        codec, row = compression(source.read(16)), -1
        source.seek(0)
        for entry in web_archives.entries(as_file(read_blocks(RawFile(source)))):
            row += entry.is_page
            if entry.is_page and row in changes.rows:
                page = entry.document(reader.name, row)
                if not isinstance(page, Record):
                    continue
                if (fields := changes.decide(row, page.value, entry.to_bytes(), False)) is None:
                    continue
                if "text" in fields:
                    entry = entry.with_text(fields.pop("text"))
                for name, value in fields.items():
                    entry.headers.replace_header(name, value)
            sink = COMPRESSORS[codec](file)
            sink.write(entry.to_bytes())
            if codec:
                sink.close()


def _archive(reader: CorpusReader, changes: Changes, out: Path) -> None:
    with opened(reader, out) as (source, _, sink), archives.unpacking() as folder:
        members = reader.members(*peek(read_blocks(RawFile(source))))
        with closing(_changed_members(reader, members, changes, folder)) as changed:
            (_write_zip if reader.format == "zip" else _write_tar)(changed, sink)


def _changed_members(
    reader: CorpusReader, members: Iterator[Member], changes: Changes, folder: Path
) -> Generator[Member, None, None]:
    first, gone, new = 0, set[str](), folder / "new"

    def decide(first: int, row: int, *given: Any) -> Row | None:
        return changes.decide(first + row, *given)

    for member in members:
        if not member.is_read:
            # A hard link to a member that is gone would fail to unpack.
            if reader.format == "zip" or not (
                member.entry.islnk() and member.entry.linkname in gone
            ):
                yield member
            continue
        with archives.unpacked(member, reader.name, folder) as shard:
            count, unread = 0, list[Skipped]()
            for each in reader.reader_of(shard).records():
                count = count if each.row is None else max(count, each.row + 1)
                if changes.has_unread and type(each) is Skipped and each.may_hold_text:
                    unread.append(each)
            own = {row for row in range(count) if first + row in changes.rows}
            own |= {each.row for each in unread if each.row is not None}
            within = replace(
                changes, rows=own, decide=partial(decide, first), has_unread=bool(unread)
            )
            if count or not unread:
                rewrite_shard(reader.reader_of(shard), within, new)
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
