"""Opens a shard in any format as a series of chunks, which workers then `parse` side by side."""

import mimetypes
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from unseen.common.messages import UnseenError
from unseen.corpus import limits
from unseen.corpus.batch import TOKEN_IDS, Documents, Reading
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.fields.from_columns import from_columns
from unseen.corpus.fields.from_rows import from_rows
from unseen.corpus.formats import registry
from unseen.corpus.formats.archives import TAR_MARKS
from unseen.corpus.formats.delimited import dialect_of
from unseen.corpus.formats.format import Format, Opened, is_binary, is_media
from unseen.corpus.formats.json_records import by_content
from unseen.corpus.formats.plain import LineChunk, Section
from unseen.corpus.records.chunk import BINARY, Chunk, Record, Skipped
from unseen.corpus.records.headers import Dialect
from unseen.corpus.storage.encoding import as_utf8
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import DamagedError, RawFile, peek, read_blocks

# A shard is checked for a text field in small steps, since nearly all show one at once.
_CHECK_STEP_BYTES = 1 << 16
_CHECK_STEPS = 512
# Arrow's fixed cost for a chunk is that of reading about this many rows in Python.
_FEW_ROWS = 16


class ShardReader:
    """One pass over a shard. `chunks` yields what cannot be read as Skipped."""

    def __init__(
        self,
        shard: Shard,
        is_known: Callable[[str], bool],
        corpus: CorpusFields | None = None,
        scanned_as: str | None = None,
        depth: int = 0,
    ) -> None:
        """`is_known` says whether a name is one we look for, which finds the header of a CSV."""
        self.shard, self.name, self.is_known = shard, shard.name, is_known
        self.corpus = corpus  # if it is a shard of one, which may be an archive or a source file
        self.scanned_as = scanned_as  # holds it to the format, and so the rows, of a stored scan
        self.depth = depth  # how many archives it lies in
        self.format: str | None = None
        self.header: dict[str, Any] = {}  # of a log: what was run
        self.position = 0  # stored bytes read so far
        self.fingerprint = ""  # set when the last chunk has been read

    def of_member(self, member: Shard) -> "ShardReader":
        return ShardReader(member, self.is_known, self.corpus, depth=self.depth + 1)

    @property
    def definition(self) -> Format | None:
        return registry.named(self.format)

    def chunks(self, size: int | None = None) -> Generator[Chunk | Skipped, None, None]:
        try:
            with self.shard.open() as file:
                raw = RawFile(file)
                try:
                    for chunk in self._read(raw, size or limits.CHUNK_BYTES):
                        chunk = self._sized(chunk) if isinstance(chunk, Skipped) else chunk
                        self.position = max(self.position, raw.position)
                        yield chunk
                except DamagedError as error:
                    yield self._sized(Skipped(self.name, None, None, str(error)))
                self.fingerprint = (self.shard if self.shard.remote else raw).fingerprint()
        except OSError as error:
            reason = f"cannot be read: {error.strerror or error}"
            yield self._sized(Skipped(self.name, None, None, reason))
        self.position = self.shard.size

    def every_record(self, kind: str = "") -> Iterator[Record]:
        """For small files in which every row counts, so damage is an error. A plain text gives a
        record for each line. `kind` is what the error calls the file."""
        text = ""
        for chunk in self.chunks():
            for record in [chunk] if isinstance(chunk, Skipped) else chunk.records():
                if isinstance(record, Skipped):
                    what = f"{kind} {record.place}".lstrip()
                    raise UnseenError(f"cannot read {what}: {record.reason}")
                if isinstance(chunk, Section):
                    text = text[: chunk.offset] + record.value["text"]
                else:
                    yield record
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        for row, (number, line) in enumerate(pair for pair in lines if pair[1].strip()):
            yield Record(row, number, {"text": line.strip()})

    def _sized(self, skipped: Skipped) -> Skipped:
        left = max(0, self.shard.size - self.position)
        return replace(skipped, bytes=left) if skipped.bytes is None else skipped

    def _read(self, raw: RawFile, size: int) -> Iterator[Chunk | Skipped]:
        opened, self.format = Opened(self, *peek(read_blocks(raw)), size), None
        for each, name in self._told(registry.OF_BYTES, opened):
            if self.scanned_as in (None, name):
                self.format = name
                return each.read(opened)
        opened = Opened(self, *peek(as_utf8(opened.head, opened.rest)), size)
        if skipped := _unreadable(opened):
            return iter([skipped])
        self.format = self.scanned_as or self.text_format(opened)
        if not self.definition:
            cause = f"{self.name} was scanned as {self.format}, which this release cannot read"
            raise UnseenError(cause, fix="scan again")
        return self.definition.read(opened)

    def _told(self, formats: Iterable[Format], opened: Opened) -> Iterator[tuple[Format, str]]:
        for each in formats:
            if (self.corpus or not each.only_in_corpus) and (name := each.tell(opened)):
                yield each, name

    def text_format(self, opened: Opened) -> str:
        return next(self._told(registry.OF_TEXT, opened))[1]

    def dialect(self, head: bytes) -> Dialect:
        """Of a CSV or TSV."""
        return dialect_of(self, head)


def corpus_reader(shard: Shard, named: CorpusFields, scanned_as: str | None = None) -> ShardReader:
    return ShardReader(shard, named.is_known, named, scanned_as)


def _unreadable(opened: Opened) -> Skipped | None:
    """With the reason, and how much text may lie in it."""
    if not (reason := _why_not_text(opened.head, opened.extension)):
        return None
    shard = opened.reader.shard
    pointed = re.match(rb"version https://git-lfs[^\0]*\nsize (\d{1,18})", opened.head)
    size = int(pointed[1]) if pointed else shard.size
    has_no_text = is_media(mimetypes.guess_type(shard.path.name)[0] or "")
    return Skipped(shard.name, None, None, reason, 0 if has_no_text else size)


def _why_not_text(head: bytes, extension: str) -> str | None:
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not the data: run `git lfs pull`"
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "a zip archive or a spreadsheet: unpack it, or save it as CSV"
    if head.startswith(TAR_MARKS, 257):
        return "a tar archive: unpack it"
    if is_binary(head):
        return BINARY
    if extension in (".parquet", ".arrow", ".feather") and not by_content(head):
        return f"named {extension}, but its content is not in that format"
    return None


def parse(file: str, chunk: Chunk | Skipped, named: CorpusFields) -> Documents:
    if isinstance(chunk, Skipped):
        return from_rows(file, [chunk], named)
    if isinstance(chunk, Section | LineChunk):
        named = CorpusFields()  # plain text has no fields to choose from
    is_small = chunk.lines is not None and len(chunk.lines) < _FEW_ROWS
    table = None if is_small or named.decoder else chunk.table()
    documents = None if table is None else from_columns(file, table, chunk, named)
    if documents is None:
        records = chunk.records()
        if named.decoder:
            records = named.decoder.records(file, records, named.text)
        documents = from_rows(file, records, named)
    if isinstance(chunk, Section) and chunk.repeated_bytes:
        documents.reading.documents = 0
        documents.reading.text_bytes -= chunk.repeated_bytes
        documents.reading.fields_read.clear()
    return documents


def check_text_field(shard: Shard, named: CorpusFields, reader: ShardReader | None = None) -> None:
    """Refuses, before a long scan starts, a shard whose text is all in fields that are not read."""
    reading = Reading()
    reader = reader or ShardReader(shard, named.is_known)
    with closing(reader.chunks(_CHECK_STEP_BYTES)) as chunks:
        for _, chunk in zip(range(_CHECK_STEPS), chunks, strict=False):
            parsed = parse(shard.name, chunk, named)
            reading.add(parsed.reading)
            if reading.documents:
                return
            for each in (each for each in parsed.skipped[:1] if TOKEN_IDS in each.reason):
                raise UnseenError(f"cannot scan {each.place}: {each.reason}")
    if reading.fields_not_read:
        raise missing_text_field(shard.name, reading, named.text)


def missing_text_field(place: str, reading: Reading, names: tuple[str, ...]) -> UnseenError:
    likely = next((name for name, _ in reading.fields_not_read.most_common(1)), "NAME")
    wanted = " or ".join(map(repr, names))
    return UnseenError(
        f"no text field {wanted} in {place}" if names else f"no text field in {place}",
        f"fields present: {', '.join(sorted(reading.fields_present)[:40])}",
        fix=f"--text-field {repr(likely) if ' ' in likely else likely}",
    )
