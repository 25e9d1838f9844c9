"""The text that is fitted on and measured on, split once so that the two never meet.

Everything is on the `fit` side or the `report` side. Shipped models see only the first, and
published figures come only from the second.
"""

import gzip
import hashlib
import random
import re
import shutil
import sys
import sysconfig
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import orjson

from perf import nltk_text
from perf.cache import cached

Side = Literal["fit", "report"]
Row = dict[str, Any]

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DOCUMENT_CHARACTERS = 6000
# Large generated files would otherwise be most of the sample.
LARGEST_SOURCE_FILE = 100_000
LARGEST_PACKAGE_SHARE = 3_000_000


def side_of(key: str) -> Side:
    """Three keys in five are on the fit side."""
    return "fit" if _first_byte(key) < 154 else "report"


def path_of(name: str) -> Path:
    path = DATA / f"{name}.jsonl.gz"
    if not path.exists():
        raise SystemExit(f"error: no data at {path}\n  perf/README.md says where it comes from")
    return path


def rows(name: str) -> list[Row]:
    """The rows of a data set, such as `duplicates/gsm8k`."""
    with gzip.open(path_of(name)) as lines:
        return [orjson.loads(line) for line in lines]


def textbooks(side: Side) -> list[str]:
    return [row["text"] for row in rows("corpus/textbooks") if side_of(row["id"]) == side]


def web(side: Side) -> list[str]:
    return [row["text"] for row in rows("corpus/web") if side_of(row["id"]) == side]


def lookalikes(side: Side) -> list[Row]:
    return [row for row in rows("lookalikes/gsm8k_train") if side_of(row["id"]) == side]


def prose(side: Side, megabytes: float) -> list[str]:
    """English news, books, reviews, speeches and talk. Nothing is repeated to reach the size."""
    return first(megabytes, cached("prose-1", lambda: extract(nltk_text.ENGLISH), side))


def foreign(side: Side, megabytes: float) -> list[str]:
    """Text in some 380 languages; the bulk is European languages and Japanese."""
    return first(megabytes, cached("foreign-2", lambda: extract(nltk_text.FOREIGN), side))


def source_code(side: Side, megabytes: float) -> list[str]:
    """Python, C and JavaScript files of the running environment, split by package."""
    name = "code-1-" + hashlib.sha256(sys.prefix.encode()).hexdigest()[:8]
    return first(megabytes, cached(name, installed_source, side))


def size_in_megabytes(documents: Iterable[str]) -> float:
    return sum(len(document.encode()) for document in documents) / 1e6


def _first_byte(key: str) -> int:
    return hashlib.sha256(key.encode()).digest()[0]


def first(megabytes: float, documents: list[str]) -> list[str]:
    size = 0
    for count, document in enumerate(documents):
        if size >= megabytes * 1e6:
            return documents[:count]
        size += len(document.encode())
    return documents


def _shuffled(sides: dict[str, list[str]]) -> dict[str, list[str]]:
    """Any prefix is then a fair sample of its side."""
    for documents in sides.values():
        random.Random(0).shuffle(documents)
    return sides


def extract(sources: list[nltk_text.Source]) -> dict[str, list[str]]:
    root = nltk_text.corpora_folder()
    sides: dict[str, list[str]] = {"fit": [], "report": []}
    met: set[str] = set()
    for source in sources:
        for path in sorted(root.glob(source.glob)):
            if path.name.startswith(("README", "eng.", "sco.")):
                continue
            share = _first_byte(path.relative_to(root).as_posix()) / 256
            paragraphs = _new(source.paragraphs(nltk_text.read(path)), met)
            sides["fit" if share < source.fit_share else "report"] += _documents(paragraphs)
    return _shuffled(sides)


def _new(paragraphs: Iterable[str], met: set[str]) -> Iterator[str]:
    """The corpora overlap, and tokenise differently, so paragraphs are compared by letters."""
    for paragraph in paragraphs:
        key = re.sub(r"\W+", "", paragraph.lower())
        if key and key not in met:
            met.add(key)
            yield paragraph.strip()


def _documents(paragraphs: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for paragraph in paragraphs:
        held.append(paragraph)
        size += len(paragraph)
        if size >= DOCUMENT_CHARACTERS:
            yield "\n".join(held)
            held, size = [], 0
    if held:
        yield "\n".join(held)


def _packages() -> Iterator[tuple[str, Path]]:
    """Each with the name of the project that it is part of."""
    paths = sysconfig.get_paths()
    yield from ((path.name, path) for path in sorted(Path(paths["purelib"]).iterdir()))
    for path in [*sorted(Path(paths["stdlib"]).iterdir()), Path(paths["include"])]:
        yield from [("stdlib", path)] * (path.name != "site-packages")
    # Python packages hold little JavaScript; npm's own dependencies are plain, unminified source.
    if npm := shutil.which("npm"):
        modules = sorted((Path(npm).resolve().parents[1] / "node_modules").glob("*"))
        yield from (("npm", path) for path in modules)


def installed_source(projects: Container[str] | None = None) -> dict[str, list[str]]:
    sides: dict[str, list[str]] = {"fit": [], "report": []}
    met: set[str] = set()
    for package in (path for name, path in _packages() if projects is None or name in projects):
        size = 0
        files = sorted(package.rglob("*")) if package.is_dir() else [package]
        random.Random(0).shuffle(files)
        for path in files:
            if size > LARGEST_PACKAGE_SHARE:
                break
            if path.suffix not in (".py", ".c", ".h", ".js") or not path.is_file():
                continue
            if not 200 < path.stat().st_size < LARGEST_SOURCE_FILE:
                continue
            text = path.read_text(encoding="utf-8", errors="replace")
            if text not in met:
                met.add(text)
                size += len(text)
                sides[side_of(package.name)].append(text)
    return _shuffled(sides)
