"""Opens a shard of a corpus. Beside tables, that may be an archive, a notebook or a source file."""

import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from itertools import chain
from typing import IO

from unseen.corpus import limits
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats import archives, notebooks, web_archives
from unseen.corpus.formats.format import Format, container_format, extension
from unseen.corpus.formats.plain import Section
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Chunk, Record, Skipped, record_chunks
from unseen.corpus.records.headers import Dialect
from unseen.corpus.storage.encoding import as_utf8, decode
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import DamagedError, as_file

_KEY = re.compile(rb'"([^"\\\n]{1,80})"\s*:')
_SECOND_OBJECT = re.compile(rb"\}\s*\n\{")
_STRING, _ESCAPE = re.compile(rb'"(?:[^"\\\n]|\\.)*+"?'), re.compile(rb"\\[nu]")
_COMMENT = re.compile(rb"^[ \t]*/[/*]", re.MULTILINE)
_LONG_STRING = 60  # bytes
_TITLE_WORDS = 8  # a shorter line above the header of a CSV only names the table


class CorpusReader(ShardReader):
    def __init__(
        self, shard: Shard, named: CorpusFields, scanned_as: Format | None = None, depth: int = 0
    ) -> None:
        """`scanned_as` holds it to the format, and so the row numbers, that a stored scan has."""
        super().__init__(shard, named.is_known)
        self._named, self._scanned_as, self._depth = named, scanned_as, depth

    def _read_rest(
        self, head: bytes, rest: Iterator[bytes], size: int
    ) -> Iterator[Chunk | Skipped]:
        """The whole file, once its first block `head` has been read to tell its format."""
        kind = container_format(head, self.shard.path)
        if kind == "notebook" and self._named.text and not self._scanned_as:
            kind = None  # the names are those of its JSON, such as `cells.source`
        if kind is None or self._scanned_as not in (None, kind):
            yield from super()._read_rest(head, rest, size)
            return
        self.format = kind
        if kind == "notebook":
            notebook = notebooks.read_notebook(as_utf8(head, rest))
            records: Iterator[Record | Skipped] = iter(
                [Record(0, None, notebooks.as_row(notebook))]
            )
        elif kind == "warc":
            pages = (e for e in web_archives.entries(as_file(chain([head], rest))) if e.is_page)
            records = (page.document(self.name, row) for row, page in enumerate(pages))
        else:  # tar or zip
            records = self._archive_records(head, rest)
        yield from record_chunks(records, size)

    def _text_format(self, head: bytes) -> Format:
        kind = self._scanned_as or super()._text_format(head)
        if self._scanned_as:
            return "tsv" if kind == "tsv-unquoted" else kind
        if kind == "text" and self._named.by_line:
            return "lines"
        return "text" if kind in ("jsonl", "json-objects") and self._is_settings(head) else kind

    def _is_settings(self, head: bytes) -> bool:
        """One JSON object with no field for text, such as a `package.json`, is just a text. So
        is one with comments, such as a `tsconfig.json`."""
        if self._named.text or extension(self.shard.path) != ".json" or _SECOND_OBJECT.search(head):
            return False
        if _COMMENT.search(head):
            return True
        if any(len(s) > _LONG_STRING and _ESCAPE.search(s) for s in _STRING.findall(head)):
            return False  # it holds a text
        return not any(self._named.is_text(decode(key)) for key in set(_KEY.findall(head)))

    def _dialect(self, head: bytes) -> Dialect:
        dialect = super()._dialect(head)
        above = head.split(b"\n", dialect.lines_before_data)[: dialect.lines_before_data][:-1]
        if any(len(line.split()) >= _TITLE_WORDS for line in above):
            dialect = replace(dialect, title=decode(b"\n".join(above)))
        if self._scanned_as == "tsv":
            return replace(dialect, is_quoted=True)
        if not dialect.is_quoted:
            self.format = "tsv-unquoted"
        return dialect

    def members(self, head: bytes, rest: Iterator[bytes]) -> Iterator[archives.Member]:
        is_zip = self.format == "zip"
        opened: AbstractContextManager[IO[bytes]]
        opened = self._seekable(head, rest) if is_zip else nullcontext(as_file(chain([head], rest)))
        with opened as file:
            for member in (archives.zip_members if is_zip else archives.tar_members)(file):
                if is_zip:
                    self.position = min(member.entry.header_offset, self.shard.size)
                yield member

    def reader_of(self, member: Shard) -> "CorpusReader":
        return CorpusReader(member, self._named, depth=self._depth + 1)

    def _archive_records(self, head: bytes, rest: Iterator[bytes]) -> Iterator[Record | Skipped]:
        """Rows are numbered on from one member to the next."""
        if self._depth == limits.MAX_ARCHIVE_DEPTH:
            raise DamagedError(limits.ARCHIVES_TOO_DEEP)
        first = end = 0
        with archives.unpacking() as folder:
            for member in (each for each in self.members(head, rest) if each.is_read):
                with archives.unpacked(member, self.name, folder) as shard:
                    reader = self.reader_of(shard)
                    for record in reader.records():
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

    def records(self) -> Generator[Record | Skipped, None, None]:
        """With a plain text as one record."""
        parts, length = list[str](), 0
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                if not isinstance(chunk, Section):
                    yield from [chunk] if isinstance(chunk, Skipped) else chunk.records()
                    continue
                parts.append(chunk.text[0].as_py()[length - chunk.offset :])
                if (length := length + len(parts[-1])) > limits.MAX_RECORD_BYTES:
                    yield Skipped(self.name, None, 0, limits.TOO_LARGE, self.shard.size)
                    return
        if parts:
            yield Record(0, None, {"text": "".join(parts)})
