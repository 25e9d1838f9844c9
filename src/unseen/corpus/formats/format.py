"""Tells a shard's format, by content first and extension second."""

import mimetypes
import re
import tarfile
from pathlib import Path
from typing import Literal

from unseen.corpus.records.chunk import BINARY
from unseen.corpus.storage.listing import COMPRESSED
from unseen.corpus.storage.streams import HEAD_BYTES

Format = Literal[
    "jsonl",
    "json-array",
    "json-objects",
    "csv",
    "tsv",
    "tsv-unquoted",
    "text",
    "lines",
    "parquet",
    "arrow",
    "arrow-stream",
    "inspect",
    "tar",
    "zip",
    "warc",
    "notebook",
]
JSON_EXTENSIONS = (".jsonl", ".json", ".ndjson", ".jsonlines", ".jl")
_PROSE_EXTENSIONS = (".md", ".rst", ".html", ".htm", ".xml", ".tex", ".py", ".js", ".c", ".java")
_MAYBE_PROSE = (".txt", ".text", ".log")
_OBJECT = rb'\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:|\})'
# Spreadsheets and other documents that are zip archives inside.
_OFFICE = re.compile(rb"\[Content_Types\]\.xml|mimetypeapplication/|docProps/|xl/work")
_TAR = (b"ustar\0", b"ustar  \0")
_NOTEBOOK = re.compile(rb'\s*\{\s*"cells"\s*:\s*\[\s*\{[^\0]{0,300}"cell_type"')


def extension(path: Path) -> str:
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() not in COMPRESSED]
    return suffixes[-1] if suffixes else ""


def binary_format(head: bytes) -> Format | None:
    if head.startswith(b"PAR1") and (len(head) < 5 or not head[4:64].isascii() or head[4] < 32):
        return "parquet"
    if head.startswith(b"ARROW1\0"):
        return "arrow"
    return "arrow-stream" if head.startswith(b"\xff\xff\xff\xff") else None


def container_format(head: bytes, path: Path) -> Format | None:
    """The formats that hold documents but are no table. Only `scan` and `clean` read them."""
    is_emptied = head and not head.strip(b"\0") and extension(path) in (".tar", ".tgz")
    if head.startswith(_TAR, 257) or (is_emptied and len(head) <= tarfile.RECORDSIZE):
        return "tar"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None if _OFFICE.search(head[:300]) else "zip"
    if re.match(rb"\s*WARC/\d\.\d+\r?\n", head):
        return "warc"
    is_named = extension(path) == ".ipynb" and b"{" in head[:16]
    # A data set of notebooks has one on each line.
    is_alone = _NOTEBOOK.match(head) and re.match(rb"\s*\{[ \r]*\n", head)
    return "notebook" if is_named or is_alone else None


def is_binary(head: bytes) -> bool:
    sample = head[:4096]
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", sample))
    return head.startswith(b"%PDF-") or (controls > 4 and controls > len(sample) // 50)


def is_media(mime_type: str) -> bool:
    return mime_type.startswith(("image/", "audio/", "video/", "font/"))


def unread_bytes(head: bytes, path: Path, size: int) -> int:
    """How much text may lie in a file that is not read."""
    if pointed := re.match(rb"version https://git-lfs[^\0]*\nsize (\d{1,18})", head):
        size = int(pointed[1])
    return 0 if is_media(mimetypes.guess_type(path.name)[0] or "") else size


def why_not_text(head: bytes, path: Path) -> str | None:
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not the data: run `git lfs pull`"
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "a zip archive or a spreadsheet: unpack it, or save it as CSV"
    if head.startswith(_TAR, 257):
        return "a tar archive: unpack it"
    if is_binary(head):
        return BINARY
    if extension(path) in (".parquet", ".arrow", ".feather") and not _json_format(head):
        return f"named {extension(path)}, but its content is not in that format"
    return None


def text_format(head: bytes, path: Path) -> Format:
    suffix = extension(path)
    if suffix in _PROSE_EXTENSIONS:
        return "text"
    if (found := _json_format(head)) and (suffix not in _MAYBE_PROSE or _is_all_json(head, found)):
        return found
    if suffix in JSON_EXTENSIONS:
        return "json-array" if head.lstrip().startswith(b"[") else "jsonl"
    if suffix == ".csv":
        return "csv"
    return "tsv" if suffix in (".tsv", ".tab") else "text"


def _is_all_json(head: bytes, found: Format) -> bool:
    """A text may open with a line of JSON. In a file of records, few lines are broken."""
    if found != "jsonl":
        return len(head) >= HEAD_BYTES or head.rstrip().endswith((b"}", b"]"))
    starts = re.findall(rb"^\s*(\S)", head, re.MULTILINE)
    return starts.count(b"{") > 0.9 * len(starts)


def _json_format(head: bytes) -> Format | None:
    head = head.lstrip()
    if re.match(rb"\[\s*(?:" + _OBJECT + rb'|\[\s*\{|"[^\n]*"\s*[,\]])', head):
        return "json-array"
    if not re.match(_OBJECT, head):
        return None
    first, *others = head.split(b"\n", 20)
    if first.rstrip(b", \t\r").endswith(b"}") or (
        all(line.startswith(b"{") for line in others[:1] if line.strip()) and first.strip() != b"{"
    ):
        return "jsonl"  # also where the first line is broken
    return "json-objects"
