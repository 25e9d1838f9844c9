"""Any common encoding to valid UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from unseen.corpus.storage.streams import DamagedError

_UNICODE = ("utf-8", "utf-16", "utf-32", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE)
_LEGACY = (
    *("gb18030", "big5", "cp932", "euc-jp", "iso-2022-jp", "cp949", "cp874", "koi8-r", "cp866"),
    *("iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "mac-roman", "mac-cyrillic", "cp850"),
    *(f"cp{number}" for number in range(1250, 1259)),
)
# A guess that is less sure is more often Windows-1252 than another encoding.
_LEAST_CONFIDENCE = 0.15
_EXAMINED_BYTES = 1 << 16
_LINE_BEYOND_ASCII = re.compile(rb"^.*(?:[\x80-\xff]|\x1b\$).*\n?", re.MULTILINE)
# Western text has an accent here and there. Other scripts have nothing else for whole words.
_UNDECODED_RUN = re.compile("(?:[\udc80-\udcff][^\0-\x7f\udc80-\udcff]?){4,}")
# UTF-16 inside UTF-8: letters between NULs or other low bytes, or the rest of a line's end.
_WIDE = re.compile(rb"(?:[\t-\xff][\0-\x08]){6}|\A\0\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")
OTHER_ENCODING = "it is not UTF-8, and its encoding cannot be told: convert it"


def _as_1252(error: Any) -> tuple[str, int]:
    """Stray bytes in UTF-8 are nearly always Windows-1252, or Latin-1, which that covers."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("unseen-1252", _as_1252)


def encoding_of(head: bytes) -> tuple[bytes, str]:
    """The byte-order mark, if any, and the encoding's name, with its byte order."""
    head = head[:_EXAMINED_BYTES]
    text = head.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    is_utf8 = 2 * text[:-1].count("\ufffd") <= beyond_ascii and "\x1b$" not in text
    is_unicode = is_utf8 or b"\0" in head or head.startswith(_MARKS)
    opens_plainly = re.match(rb"[\t-~]{16}", head)
    if is_unicode and opens_plainly:
        return b"", "utf-8"  # though UTF-16 may have been appended
    import chardet  # which takes longer than reading a small file does

    sample = head[:128] if is_unicode else b"".join(_LINE_BEYOND_ASCII.findall(head))
    among = _UNICODE if is_unicode else _UNICODE + _LEGACY
    found = chardet.detect(sample, include_encodings=among, no_match_encoding="utf-8")
    name = codecs.lookup(found["encoding"] or "utf-8").name.removesuffix("-sig")
    if name not in _UNICODE and (name == "cp1252" or found["confidence"] < _LEAST_CONFIDENCE):
        name = "utf-8"  # whose stray bytes are read as Windows-1252
    if name in _UNICODE and opens_plainly:
        name = "utf-8"
    if name in ("utf-16", "utf-32"):
        name += "-le" if head.startswith(codecs.BOM_LE) else "-be"
    mark = "\ufeff".encode(name, "ignore")
    return mark if head.startswith(mark) else b"", name


def as_utf8(head: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    """Drops a byte-order mark, and converts other encodings. Invalid UTF-8 passes through."""
    mark, encoding = encoding_of(head)
    if encoding == "utf-8":
        yield head[len(mark) :]
        yield from rest
        return
    decoder = codecs.getincrementaldecoder(encoding)(
        "replace" if encoding in _UNICODE else "strict"
    )
    try:
        for block in chain([head[len(mark) :]], rest):
            yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeDecodeError:
        raise DamagedError(f"it starts in {encoding}, and has bytes that are not") from None


def with_line_feeds(
    head: bytes, rest: Iterator[bytes], is_table: bool
) -> tuple[bytes, Iterator[bytes]]:
    """Old Mac programs end a row with CR, though a line inside a table's cell may end with LF."""
    opens_with_cr = is_table and re.match(rb"[^\r\n]*\r+[^\r\n][^\r]*\r", head)
    if not opens_with_cr and (b"\n" in head or b"\r" not in head):
        return head, rest
    return head.replace(b"\r", b"\n"), (block.replace(b"\r", b"\n") for block in rest)


def decode(data: bytes) -> str:
    return data.decode("utf-8", "unseen-1252")


def is_garbled(data: bytes) -> bool:
    """Whether `decode` would make nonsense of it, in which no item could be found."""
    has_nul = b"\0" in data
    try:
        data.decode()
    except UnicodeDecodeError:
        runs = _UNDECODED_RUN.finditer(data.decode(errors="surrogateescape"))
        return has_nul or any(len(set(run[0])) > 3 for run in runs)  # a row of dashes is no word
    return has_nul and bool(_WIDE.search(data))


def encoded_like(original: bytes, changed: bytes) -> bytes:
    """`changed` is UTF-8. It becomes Windows-1252 if `original` was, and if that can hold it."""
    if original.isascii() or decode(original) != original.decode("cp1252", "replace"):
        return changed
    try:
        return decode(changed).encode("cp1252")
    except UnicodeEncodeError:
        return changed


def text_of(data: bytes) -> str:
    """A whole file."""
    mark, encoding = encoding_of(data)
    return data[len(mark) :].decode(encoding, "unseen-1252")


def string_array(data: bytes) -> pa.LargeStringArray:
    """One string, not copied unless it needs repair."""
    bounds = pa.py_buffer(np.array([0, len(data)], np.int64))
    array = pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data))
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return pa.array([decode(data)], pa.large_string())
    return array


def without_surrogates(text: str) -> str:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
