"""A corpus as a list of shards, with all that the summary says of it before it is read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.memory import MemoryReader
from unseen.corpus.reader import corpus_reader
from unseen.corpus.storage.listing import list_corpus
from unseen.corpus.storage.remote import address_of
from unseen.corpus.storage.shard import name_of, printable
from unseen.engine.units import Reader
from unseen.results.sources import source_names
from unseen.scanning.running.phases import Phases


@dataclass(frozen=True)
class Listed:
    """The fields are those of a shard's summary."""

    file: str
    path: str = ""  # empty for a corpus in memory
    root: str = ""
    bytes: int = 0
    stage: str | None = None
    source: str = ""


@dataclass(frozen=True)
class Corpus:
    given: list[str]
    ignored: list[str]
    stages: dict[str, list[str]]
    shards: list[Listed]


def open_corpus(
    corpus: Any, phase_paths: Mapping[str, Paths] | None, named: CorpusFields, out: Path | None
) -> tuple[Corpus, list[Reader]]:
    phases = Phases(phase_paths or {}, out)
    source = phases.with_corpus(corpus)
    if isinstance(source, MemoryReader):
        return Corpus([source.name], [], {}, [Listed(source.name, source=source.name)]), [source]
    given = [name_of(path) for path in source]
    listing = list_corpus(source, out)
    if not listing.shards:
        ignored = [f"ignored: {', '.join(listing.ignored[:10])}"] if listing.ignored else []
        raise UnseenError(f"no files to scan in {', '.join(given)}", *ignored)
    shards = [
        Listed(
            shard.name,
            shard.name if shard.remote else printable(shard.path.absolute()),
            (shard.remote and address_of(shard.root)) or printable(shard.root.absolute()),
            shard.size,
            phases.of(shard),
        )
        for shard in listing.shards
    ]
    names = source_names(given, ((each.file, each.path, each.root) for each in shards))
    shards = [replace(each, source=name) for each, name in zip(shards, names, strict=True)]
    readers: list[Reader] = [corpus_reader(shard, named) for shard in listing.shards]
    return Corpus(given, listing.ignored, phases.given, shards), readers
