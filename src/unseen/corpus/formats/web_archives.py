"""WARC and WET files, by way of warcio. A record that holds a page is a document."""

import codecs
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import brotli

from unseen.corpus import limits
from unseen.corpus.formats.format import Format, Opened, Reader, is_binary, is_media
from unseen.corpus.records.chunk import Chunk, Record, Skipped, record_chunks
from unseen.corpus.rewriting.copies import COMPRESSORS, Changes
from unseen.corpus.storage.encoding import encoding_of, is_garbled, text_of
from unseen.corpus.storage.streams import DamagedError, RawFile, as_file, compression, read_blocks

_PAGES = ("conversion", "response", "resource", "continuation")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_WIDE = re.compile(r"utf-?(16|32)|ucs-?[24]", re.IGNORECASE)
_OF_THE_OLD_BODY = ("content-length", "content-encoding", "transfer-encoding")
_DIGESTS = ("WARC-Block-Digest", "WARC-Payload-Digest")


@dataclass(frozen=True)
class Entry:
    """One WARC record."""

    headers: Any  # warcio's StatusAndHeaders
    block: bytes

    @property
    def is_page(self) -> bool:
        kind, content = map(self.headers.get_header, ("WARC-Type", "Content-Type"))
        # A crawler's own notes are fields. Other metadata, as in a WAT file, quotes the page.
        return kind in _PAGES or (kind == "metadata" and "warc-fields" not in (content or ""))

    def to_bytes(self) -> bytes:
        return self.headers.to_bytes() + self.block + b"\r\n\r\n"

    def _parsed(self) -> Any:
        from warcio.recordloader import ArcWarcRecordLoader

        loader = ArcWarcRecordLoader(verify_http=False)
        # warcio would take the first paragraph of a bare page for HTTP headers.
        is_http = self.block.startswith(b"HTTP/") and self.headers.get_header("WARC-Target-URI")
        stream = io.BytesIO(self.to_bytes())
        return loader.parse_record_stream(stream, None, "warc", no_record_parse=not is_http)

    def document(self, file: str, row: int) -> Record | Skipped:
        name, record = self.headers.get_header("WARC-Record-ID"), self._parsed()
        value = {"id": name, "url": self.headers.get_header("WARC-Target-URI"), "text": ""}
        kind = (record.http_headers or self.headers).get_header("Content-Type") or ""
        if is_media(kind) and "+xml" not in kind:
            return Record(row, None, value, is_plain=True)
        try:
            body = self._body(record)
        except (DamagedError, brotli.error, zlib.error):
            reason = f"the compressed body of {value['url']} is truncated or damaged"
            return Skipped(file, None, row, reason, len(self.block))
        if len(body) > limits.MAX_RECORD_BYTES:
            return Skipped(file, None, row, limits.TOO_LARGE, len(body))
        # A conversion is in UTF-8, whatever the page that it came from declared. A page whose
        # declaration can be read as ASCII is not in UTF-16, whatever it says.
        start = body[: 1024 * bool(record.http_headers)].decode("latin1")
        declared = _CHARSET.search(f"{kind};{_WIDE.sub('utf-8', start)}")
        text = _decoded(body, declared[1] if declared else "")
        if text is None or is_binary(text[:4096].encode(errors="replace")):
            reason = f"{value['url']} is binary data, or in an encoding that cannot be told"
            return Skipped(file, None, row, reason, len(body))
        return Record(row, None, value | {"text": text}, is_plain=True)

    def _body(self, record: Any) -> bytes:
        """Unpacked, up to a little over the limit. warcio knows no zstd, and hides damage."""
        from warcio.bufferedreaders import ChunkedDataReader

        http = record.http_headers
        is_chunked = http and "chunked" in (http["Transfer-Encoding"] or "").lower()
        body = (ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream).read()
        codings = re.findall(r"[\w-]+", ((http and http["Content-Encoding"]) or "").lower())
        for coding in reversed(codings):
            unpacked = bytearray()
            try:
                for block in _unpacked(body, coding):
                    unpacked += block
                    if len(unpacked) > limits.MAX_RECORD_BYTES:
                        return bytes(unpacked)
            except (DamagedError, brotli.error, zlib.error):
                if not unpacked and not is_binary(body) and not is_garbled(body):
                    continue  # the crawler unpacked it, and kept the header
                if not self.headers.get_header("WARC-Truncated"):
                    raise
            body = bytes(unpacked)
        return body

    def with_text(self, text: str) -> "Entry":
        """Its digests are left out, since they are the old text's."""
        block = text.encode()
        if http := self._parsed().http_headers:
            http.headers = [h for h in http.headers if h[0].lower() not in _OF_THE_OLD_BODY]
            http.add_header("Content-Length", str(len(block)))
            block = _in_utf8(http).to_bytes() + block
        else:
            _in_utf8(self.headers)
        for name in _DIGESTS:
            self.headers.remove_header(name)
        self.headers.replace_header("Content-Length", str(len(block)))
        return Entry(self.headers, block)


def _unpacked(body: bytes, coding: str) -> Iterator[bytes]:
    most = limits.MAX_RECORD_BYTES + 1
    if coding == "br":
        unpacker = brotli.Decompressor()
        yield unpacker.process(body, output_buffer_limit=most)
        is_whole = unpacker.is_finished()
    elif coding == "deflate":  # which servers send with zlib's header or without
        has_header = int.from_bytes(body[:2]) % 31 == 0 and body[:1] in b"\x78\x68\x58\x48"
        unpacker = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        yield unpacker.decompress(body, most)
        is_whole = unpacker.eof
    else:
        yield from read_blocks(RawFile(io.BytesIO(body)))
        return
    if body and not is_whole:
        raise DamagedError("truncated")


def _in_utf8(headers: Any) -> Any:
    kind = (headers.get_header("Content-Type") or "text/plain").partition(";")[0]
    headers.replace_header("Content-Type", f"{kind}; charset=utf-8")
    return headers


def _decoded(body: bytes, charset: str) -> str | None:
    with suppress(LookupError, ValueError):
        if codecs.lookup(charset).name not in ("utf-8", "ascii"):
            return body.decode(charset, "replace")
    is_known = encoding_of(body)[1] != "utf-8" or not is_garbled(body)
    return text_of(body) if is_known else None


def _entries(file: IO[bytes]) -> Iterator[Entry]:
    """`file` is not compressed."""
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.recordloader import ArcWarcRecordLoader

    loader = ArcWarcRecordLoader()
    while line := file.readline(limits.CHUNK_BYTES):
        if not line.strip():
            continue
        try:
            record = loader.parse_record_stream(file, line, "warc", no_record_parse=True)
        except ArchiveLoadFailed:
            raise DamagedError("a WARC record does not end where its length says") from None
        if record.length is None:
            raise DamagedError("a WARC record has no length, or the file is truncated")
        if record.length > limits.MAX_RECORD_BYTES:
            raise DamagedError(limits.TOO_LARGE)
        if len(block := record.raw_stream.read()) < record.length:
            raise DamagedError("the WARC file is truncated")
        yield Entry(record.rec_headers, block)


def _tell(opened: Opened) -> str | None:
    return "warc" if re.match(rb"\s*WARC/\d\.\d+\r?\n", opened.head) else None


def _read(opened: Opened) -> Iterator[Chunk]:
    pages = (entry for entry in _entries(opened.file()) if entry.is_page)
    records = (page.document(opened.reader.name, row) for row, page in enumerate(pages))
    return record_chunks(records, opened.chunk_bytes)


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    """Each record is compressed alone, since readers of the format seek to one."""
    with reader.shard.open() as source, out.open("wb") as file:
        codec, row = compression(source.read(16)), -1
        source.seek(0)
        for entry in _entries(as_file(read_blocks(RawFile(source)))):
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


FORMAT = Format(("warc",), _tell, _read, _rewrite, only_in_corpus=True)
