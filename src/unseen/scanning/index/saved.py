"""An index on disk: a zip archive of JSON, so that opening one runs no code.

It holds the benchmarks as they were read. The sieve's tables are made from them, and kept in the
user's cache, which lets a file outlive any change to the tokeniser or the lexicon.
"""

from pathlib import Path

import msgspec
import orjson

from unseen.common.messages import UnseenError, check_version
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import ZIP_ERRORS, zipfile
from unseen.items.item import Benchmark
from unseen.results.records import from_json
from unseen.scanning.index.tables import Index

FORMAT_VERSION = 1
MANIFEST, BENCHMARKS = "unseen-index.json", "benchmarks.json"
MAX_BYTES = 4 << 30
_NAME_OFFSET = 30  # of the first member's name in a zip archive


def is_index_file(path: Path | Shard) -> bool:
    """True of a truncated one too, so that it is reported as what it is."""
    try:
        with path.open("rb") as file:
            head = file.read(_NAME_OFFSET + len(MANIFEST))
    except OSError:
        return False
    return head.startswith(b"PK") and head.endswith(MANIFEST.encode())


def save_index(index: Index, path: str | Path) -> None:
    members = {MANIFEST: {"format_version": FORMAT_VERSION}, BENCHMARKS: index.benchmarks}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), orjson.dumps(content), zipfile.ZIP_DEFLATED)


def load_benchmarks(path: Path | Shard) -> list[Benchmark]:
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UnseenError(f"the index {path} unpacks to more than {MAX_BYTES >> 30} GiB")
            version = msgspec.json.decode(archive.read(MANIFEST))["format_version"]
            check_version(f"the index {path}", version, FORMAT_VERSION)
            return from_json(list[Benchmark], msgspec.json.decode(archive.read(BENCHMARKS)))
    except (*ZIP_ERRORS, OSError, LookupError, OverflowError, TypeError) as error:
        fix = "`unseen index` to make it again"
        raise UnseenError(f"the index {path} is damaged: {error}", fix=fix) from None
