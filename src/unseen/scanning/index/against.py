"""What `--against` names, files, saved indexes or well-known names, as benchmarks."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError, reading
from unseen.corpus.memory import MemoryReader, paths_or_reader
from unseen.corpus.storage.hub import split_files
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.staging import whole_file
from unseen.inference.cache import key_of
from unseen.inference.table_cache import built_once
from unseen.items.catalogue import CATALOGUE, Known, known_name
from unseen.items.duplicates import with_forms
from unseen.items.item import Benchmark
from unseen.items.reading import ItemFields, read_benchmark, with_distinct_names
from unseen.scanning.index.saved import is_index_file, load_benchmarks, save_index
from unseen.scanning.index.tables import Index, build_index

_CACHED_BYTES = 20_000  # as stored; a smaller file is read in a hundredth of a second
_SHELVES = 16  # the cache keeps few files of one name, and a scan may have a hundred benchmarks


@dataclass(frozen=True)
class Described:
    """A path with fields of its own. Given a name, all its files are one benchmark."""

    path: str
    name: str | None = None
    fields: ItemFields = field(default_factory=ItemFields)

    def __fspath__(self) -> str:
        return self.path


@dataclass(frozen=True)
class Source:
    """The files of one benchmark, or a saved index."""

    shards: list[Shard]
    name: str | None
    fields: ItemFields
    ids_once: bool = False  # its files repeat each other's items


@dataclass(frozen=True)
class IndexedBenchmark:
    name: str
    items: int
    fields: dict[str, str]
    unscannable: dict[str, str]  # item id -> reason


@dataclass(frozen=True)
class IndexResult:
    path: str
    benchmarks: list[IndexedBenchmark]


def index(
    benchmarks: Paths, out: str | Path, *, item_fields: ItemFields | None = None, forms: Paths = ()
) -> IndexResult:
    """Saves the index of some benchmarks, for `scan(against=out)` to load instead of building.

    `forms` is files of duplicates, such as `expand` writes, to be looked for beside their items.
    """
    out = Path(out).expanduser()
    with whole_file(out, "an index", is_index_file) as partial:
        files = benchmark_files(as_tuple(benchmarks), exclude=out)
        built = build_index(with_forms(read_against(files, item_fields), as_tuple(forms)))
        save_index(built, partial)
    return IndexResult(
        str(out),
        [
            IndexedBenchmark(b.name, len(b.items), b.fields, unscannable_in(built, b.name))
            for b in built.benchmarks
        ],
    )


def benchmark_files(paths: Sequence[str | Path | Described], exclude: Path | None) -> list[Source]:
    sources: list[Source] = []
    for given in paths:
        if not isinstance(given, str | os.PathLike | Described):
            cause = f"a benchmark is a path or a name, not a {type(given).__name__}"
            raise UnseenError(cause, fix="write the items to a .jsonl file, and give its path")
        described = given if isinstance(given, Described) else Described(os.fspath(given))
        path, name, fields = described.path, described.name, described.fields
        if known := _known(path, exclude):
            entry = CATALOGUE[known]
            shards, fields = _from_hub(entry), _over(fields, entry.fields)
            sources.append(Source(shards, name or known, fields, entry.splits_overlap))
            continue
        if not os.path.lexists(path) and re.fullmatch(r"[\w-]+", path):
            cause = f"no such file or folder: {path}"
            raise UnseenError(cause, f"benchmarks known by name: {', '.join(CATALOGUE)}")
        shards = list_shards([path], exclude, download=True).shards
        groups = [shards] if name and shards else [[shard] for shard in shards]
        sources += [Source(group, name, fields) for group in groups]
    if not sources:
        given_paths = ", ".join(os.fspath(each) for each in paths) or "an empty list"
        raise UnseenError(f"no benchmark files in {given_paths}")
    return _without_settled(sources)


def _known(path: Any, out: Path | None) -> str | None:
    """A file or folder of that name wins, unless it is only where this run writes."""
    if not isinstance(path, str | os.PathLike) or not (known := known_name(os.fspath(path))):
        return None
    is_local = os.path.lexists(path) and not (out and out.resolve() == Path(path).resolve())
    return None if is_local else known


def paths_of(corpus: Any, out: Path | None) -> list[str | Path] | MemoryReader:
    """A corpus's paths, in which a benchmark's name stands for its files on the Hub."""
    given = paths_or_reader(corpus, lambda value: _known(value, out))
    if isinstance(given, MemoryReader):
        return given
    paths: list[str | Path] = []
    for path in given:
        entry = CATALOGUE.get(_known(path, out) or "")
        files = split_files(entry.repo, entry.config, entry.split) if entry else []
        paths += [file.address for file in files] or [path]
    return paths


def _from_hub(known: Known) -> list[Shard]:
    return [
        Shard(path := file.download(), file.size, path.parent, file.address)
        for file in split_files(known.repo, known.config, known.split)
    ]


def _without_settled(sources: list[Source]) -> list[Source]:
    """A file with fields of its own is not also read as one of its folder's."""
    own = [source for source in sources if source.fields != ItemFields()]
    settled = {shard.path.resolve() for source in own for shard in source.shards}
    return [
        source
        for source in sources
        if source.name or source in own or source.shards[0].path.resolve() not in settled
    ]


def _over(first: ItemFields, second: ItemFields) -> ItemFields:
    return replace(second, **{role: name for role, name in vars(first).items() if name})


def read_against(files: Sequence[Source], fields: ItemFields | None) -> list[Benchmark]:
    benchmarks: dict[tuple[str, str], Benchmark] = {}
    for source in files:
        if len(source.shards) == 1 and is_index_file(source.shards[0]):
            found = load_benchmarks(source.shards[0])
        else:
            named = _over(fields or ItemFields(), source.fields)
            found = [_read(source, named)]
        # A benchmark that is given twice, as a file or inside an index, counts once.
        for benchmark in found:
            key = (os.path.realpath(benchmark.path), benchmark.fingerprint)
            benchmarks.setdefault(key, benchmark)
    return with_distinct_names(list(benchmarks.values()))


def _read(source: Source, named: ItemFields) -> Benchmark:
    """Large ones are cached, since reading sixteen again would be most of what adding one costs."""
    read = partial(read_benchmark, source.shards, named, source.name, source.ids_once)
    if sum(shard.size for shard in source.shards) < _CACHED_BYTES:
        return read()
    with reading(source.shards[0]):
        files = [(shard.name, shard.fingerprint()) for shard in source.shards]
    key = key_of(files, named, source.name, source.ids_once)
    return built_once(f"items{key[0] % _SHELVES}", key, Benchmark, read)


def unscannable_in(built: Index, benchmark: str) -> dict[str, str]:
    return {item: reason for name, item, reason in built.unscannable if name == benchmark}
