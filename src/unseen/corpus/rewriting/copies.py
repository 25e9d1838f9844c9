"""Writes a shard again in its own format, compression and encoding, with rows changed or gone."""

import bz2
import codecs
import gzip
import lzma
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import UNPARSED
from unseen.corpus.records.chunk import Skipped, Unparsed
from unseen.corpus.records.runs import Run, RunChunk
from unseen.corpus.storage.encoding import as_utf8, encoded_like, encoding_of
from unseen.corpus.storage.streams import (
    HEAD_BYTES,
    DamagedError,
    RawFile,
    compression,
    peek,
    read_blocks,
    zstd,
)

if TYPE_CHECKING:
    from unseen.corpus.reader import ShardReader


Row = dict[str, Any]
Write = Callable[[bytes], object]
Mask = NDArray[np.bool_]

COMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    None: lambda file: file,
    "gzip": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    "zstd": lambda file: zstd.ZstdFile(file, "wb"),
    "bzip2": lambda file: bz2.BZ2File(file, "wb"),
    "xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}

Edits = dict[int, bytes | None]  # by place in a run: the new record, or None if it is left out


@dataclass(frozen=True)
class Changes:
    rows: Collection[int]
    # Given a row's number, its value, its bytes in formats that are text, and whether it is a
    # whole plain text: the top-level fields to set, or None to leave the row out.
    decide: Callable[[int, Row, bytes | None, bool], Row | None]
    new_field: str | None = None  # a string field that tables get as a column
    has_unread: bool = False  # what cannot be read is then left out, so the shard is not copied


def rewrite(reader: "ShardReader", changes: Changes, out: Path) -> None:
    """Rows that do not change keep their bytes. A file that is one document, and is left out,
    makes no copy."""
    name, own = format_of(reader), reader.definition
    if not (changes.rows or changes.has_unread or (own and own.is_affected(reader, changes))):
        copy_shard(reader, out)
        return
    if not (own and own.rewrite):
        cause = f"cannot rewrite {reader.name}: {name or 'its format'} has no writer"
        raise UnseenError(cause, fix="convert it, or move it out of the corpus")
    try:
        own.rewrite(reader, changes, out)
    except DamagedError as error:
        raise damaged(reader.name, error) from None


def keep_rows(reader: "ShardReader", kept: Mask, out: Path) -> None:
    """Writes these rows alone. Plain text that is left out makes no file, nor does a shard with
    no rows."""
    if len(kept) and format_of(reader) and (own := reader.definition) and own.keep:
        own.keep(reader, kept, out)
    elif kept.any():
        rewrite(reader, Changes(set(np.flatnonzero(~kept).tolist()), lambda *_: None), out)


def damaged(place: str, reason: object) -> UnseenError:
    cause = f"cannot rewrite {place}: {reason}"
    return UnseenError(cause, fix="repair or remove the file, and scan again")


def format_of(reader: "ShardReader") -> str:
    if reader.format is None:
        with closing(reader.chunks()) as chunks:
            next(chunks, None)
    return reader.format or ""


def copy_shard(reader: "ShardReader", out: Path) -> None:
    with reader.shard.open() as file, out.open("wb") as copy:
        shutil.copyfileobj(file, copy, 1 << 20)


@contextmanager
def opened_copy(
    reader: "ShardReader", out: Path
) -> Iterator[tuple[BinaryIO, str | None, BinaryIO]]:
    """The shard as it is stored, its compression, and a file that compresses in the same way."""
    with reader.shard.open() as source, out.open("wb") as file:
        codec = compression(source.read(HEAD_BYTES))
        source.seek(0)
        with COMPRESSORS[codec](file) as sink:
            yield source, codec, sink


@contextmanager
def as_text(reader: "ShardReader", out: Path) -> Iterator[tuple[Iterator[bytes], Write]]:
    """Both sides in UTF-8."""
    with opened_copy(reader, out) as (source, _, sink):
        head, rest = peek(read_blocks(RawFile(source)))
        yield as_utf8(head, rest), _encoded(head, sink.write)


def _encoded(head: bytes, write: Write) -> Write:
    """Takes UTF-8, and writes the encoding that `head` is in."""
    mark, encoding = encoding_of(head)
    write(mark)
    if encoding == "utf-8":
        return write
    decoder = codecs.getincrementaldecoder("utf-8")()
    return lambda data: write(decoder.decode(data).encode(encoding))


def whole_chunks(reader: "ShardReader") -> Iterator[Any]:
    for chunk in reader.chunks():
        if isinstance(chunk, Skipped):
            raise damaged(chunk.place, chunk.reason)
        yield chunk


def edits_of(chunk: RunChunk, changes: Changes) -> Edits:
    own = ((n, data) for n, (row, _, data) in enumerate(chunk.run) if row in changes.rows)
    return {n: _new_record(chunk, n, data, changes) for n, data in own}


def write_edited(run: Run, edits: Edits, write: Write) -> None:
    """Every byte outside a changed record stays as it is."""
    written = 0
    for n, new in sorted(edits.items()):
        write(run.data[written : run.starts[n]] + (new or b""))
        written = run.ends[n] + (new is None)  # a row's line end goes with it
    write(run.data[written : len(run.data) - run.is_cut_off])


def kept_records(run: Run, kept: Mask) -> list[bytes]:
    """It parses none, so the others may be broken or cut off."""
    own = np.flatnonzero(kept[run.first_row : run.first_row + len(run.starts)])
    bounds = zip(run.starts[own].tolist(), run.ends[own].tolist(), strict=True)
    return [run.data[start:end] for start, end in bounds]


def _new_record(chunk: RunChunk, n: int, data: bytes, changes: Changes) -> bytes | None:
    run, own = chunk.run, slice(n, n + 1)
    one = replace(run, starts=run.starts[own], ends=run.ends[own], lines=run.lines[own])
    record = next(replace(chunk, run=replace(one, first_row=run.first_row + n)).records())
    if isinstance(record, Skipped):
        value = {UNPARSED: record.text if isinstance(record, Unparsed) else ""}
        return None if changes.decide(run.first_row + n, value, data, False) is None else data
    if (fields := changes.decide(record.row, record.value, data, False)) is None:
        return None
    new = chunk.spliced(data, record.value, fields)
    return data if new is data else encoded_like(data, new)
