"""Opens a shard in any format as a series of chunks."""

import mimetypes
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace

from unseen.corpus import limits
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats import registry
from unseen.corpus.formats.archives import TAR_MARKS
from unseen.corpus.formats.delimited import dialect_of
from unseen.corpus.formats.format import Format, Opened, is_binary, is_media
from unseen.corpus.formats.inspect_logs import InspectLog
from unseen.corpus.formats.json_records import by_content
from unseen.corpus.formats.plain import Section
from unseen.corpus.records.chunk import BINARY, Chunk, Record, Skipped
from unseen.corpus.records.headers import Dialect
from unseen.corpus.storage.encoding import as_utf8
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import DamagedError, RawFile, peek, read_blocks
from unseen.errors import UnseenError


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
        self.log: InspectLog | None = None  # if the shard is one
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
                    yield self._skipped(str(error))
                self.fingerprint = (self.shard if self.shard.remote else raw).fingerprint()
        except OSError as error:
            yield self._skipped(f"cannot be read: {error.strerror or error}")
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

    def _skipped(self, reason: str) -> Skipped:
        return self._sized(Skipped(self.name, None, None, reason))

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
