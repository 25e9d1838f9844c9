"""Corpora that are already in memory, and telling them from paths."""

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any

import pyarrow as pa

from unseen.common.messages import UnseenError
from unseen.corpus import limits
from unseen.corpus.fields.choosing import ROLE_NAMES
from unseen.corpus.records.chunk import Chunk, Record, Skipped, record_chunks
from unseen.corpus.records.tables import table_chunks

_DATA_FILE = re.compile(r".*\.(jsonl?|ndjson|parquet|arrow|[ct]sv|txt|gz|zst)", re.IGNORECASE)
_STRINGS_EXAMINED = 100


class MemoryReader:
    """Gives chunks as a ShardReader does."""

    name = "<memory>"
    format = "memory"
    fingerprint = ""
    position = 0

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._chunks = chunks

    def chunks(self) -> Generator[Chunk | Skipped, None, None]:
        yield from self._chunks


def paths_or_reader(
    corpus: Any, is_name: Callable[[Any], object] = lambda value: False
) -> list[str | Path] | MemoryReader:
    """Strings in a collection are texts, unless every one looks like a path or `is_name`."""
    if isinstance(corpus, str | os.PathLike):
        return [os.fspath(corpus)]
    if (chunks := _frame_chunks(corpus)) is not None:
        return MemoryReader(chunks)
    if isinstance(corpus, bytes | Mapping) or not isinstance(corpus, Iterable):
        raise UnseenError(
            f"cannot scan a {type(corpus).__name__}",
            fix="pass paths, an Arrow table, a data frame, or an iterable of strings or dicts",
        )
    values = iter(corpus)
    head = list(islice(values, _STRINGS_EXAMINED))
    paths = [value for value in head if _looks_like_path(value)]
    if head and all(_looks_like_path(value) or is_name(value) for value in head):
        return list(chain(head, values))
    if doubtful := [p for p in paths if not isinstance(p, str) or _is_data(p)]:
        raise UnseenError(
            f"the corpus mixes paths and texts: {str(doubtful[0])!r} is a path, and others are not",
            fix="give paths as pathlib.Path objects, or texts as pyarrow.array(texts)",
        )
    return MemoryReader(row_chunks(chain(head, values)))


def memory_reader(texts: Any) -> MemoryReader:
    """Where no string is a path, and a mapping is a batch of columns, as `datasets` passes one."""
    if isinstance(texts, Mapping):
        return MemoryReader(row_chunks(_rows_of(texts)))
    chunks = _frame_chunks(texts)
    return MemoryReader(row_chunks(texts) if chunks is None else chunks)


def _rows_of(batch: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    columns = {name: _plain(batch[name]) for name in batch}
    are_lists = all(isinstance(each, list | tuple) for each in columns.values())
    # One chat is a mapping of lists too, but of turns. Taken for a batch, it would pass a filter.
    if (
        not are_lists
        or len({len(each) for each in columns.values()}) != 1
        or all(len(each) and _is_turn(each[0]) for each in columns.values())
    ):
        cause = "a batch of columns has lists of one length, and this looks like one row"
        raise UnseenError(cause, fix="[row], or batched=True")
    rows = zip(*columns.values(), strict=True)
    return (dict(zip(columns, map(_plain, row), strict=True)) for row in rows)


def _plain(value: Any) -> Any:
    """A data set may be formatted as arrays or tensors."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_turn(value: Any) -> bool:
    return isinstance(value, Mapping) and any(name in value for name in ROLE_NAMES)


def _looks_like_path(value: Any) -> bool:
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    if len(value) > 4096 or "\n" in value:
        return False
    if os.path.exists(value):  # noqa: PTH110  this one takes any string without raising
        return True
    return " " not in value and bool(_DATA_FILE.fullmatch(value) or "/" in value or "*" in value)


def _is_data(path: str) -> bool:
    is_folder = os.path.isdir(path) and any(map(str.isalnum, path))  # noqa: PTH112
    return is_folder or (bool(_DATA_FILE.fullmatch(path)) and os.path.exists(path))  # noqa: PTH110


def _frame_chunks(corpus: Any) -> Iterable[Chunk] | None:
    library, kind = type(corpus).__module__.split(".")[0], type(corpus).__name__
    if library == "pandas" and kind in ("Series", "DataFrame"):
        frame = corpus.to_frame("text") if kind == "Series" else corpus
        try:
            corpus = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        except (pa.ArrowException, UnicodeEncodeError, OverflowError):  # a column of mixed types
            rows = frame.itertuples(index=False, name=None)
            return row_chunks(dict(zip(frame.columns, row, strict=True)) for row in rows)
    elif library == "polars" and kind in ("Series", "DataFrame"):
        corpus = corpus.to_arrow()
    if isinstance(corpus, pa.Array | pa.ChunkedArray):
        corpus = pa.table({"text": corpus})
    if isinstance(corpus, pa.RecordBatch):
        return table_chunks([corpus])
    if isinstance(corpus, pa.Table):
        return table_chunks(corpus.to_batches())
    if hasattr(corpus, "__arrow_c_stream__"):
        return table_chunks(pa.RecordBatchReader.from_stream(corpus))
    return None


def row_chunks(values: Iterable[Any]) -> Iterator[Chunk]:
    def record(number: int, value: Any) -> Record:
        if not isinstance(value, Mapping | str | bytes | list | None):
            raise UnseenError(f"row {number} of the corpus is a {type(value).__name__}, not text")
        return Record(number, None, dict(value) if isinstance(value, Mapping) else {"text": value})

    return record_chunks(starmap(record, enumerate(values)), limits.CHUNK_BYTES)
