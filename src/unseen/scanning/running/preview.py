"""A dry run: what a scan would read, from the benchmarks and the start of a few shards."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths
from unseen.corpus.batch import Documents, Reading, TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats.format import extension
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.records.chunk import Skipped
from unseen.items.cores import cores_of
from unseen.items.item import Benchmark
from unseen.scanning.index.against import benchmark_files, read_against, unscannable_in
from unseen.scanning.index.tables import build_index
from unseen.scanning.running.settings import ScanSettings
from unseen.scanning.running.shard_list import open_corpus

# Of each extension, this many shards are opened, and this much of each is read.
SHARDS_OPENED, EXTENSIONS_OPENED, CHUNKS_READ = 4, 30, 4
SHOWN_CHARACTERS = 600
# The megabytes that a core scans in a second, of web pages and of fine-tuning data, as in
# docs/figures.md. A deep scan embeds all text alike.
RATES = {"lexical": (51, 14), "semantic": (13, 0.9), "deep": (0.01, 0.005)}


@dataclass(frozen=True)
class ShownItem:
    id: str
    question: str
    core: str  # what the scan looks for
    choices: tuple[str, ...]
    answer: str | None


@dataclass(frozen=True)
class BenchmarkPreview:
    name: str
    path: str
    items: int
    unscannable: int
    fields: dict[str, str]
    examples: list[ShownItem]


@dataclass(frozen=True)
class CorpusPreview:
    files: int
    stored_bytes: int
    text_bytes: int  # estimated
    formats: dict[str, int]  # files, taking each extension to be like those of it that were opened
    fields_read: list[str]
    fields_not_read: list[str]
    sample_place: str
    sample: dict[str, str]  # a document, by field
    skipped: list[Skipped]


@dataclass(frozen=True)
class Preview:
    benchmarks: list[BenchmarkPreview]
    corpus: CorpusPreview
    workers: int
    seconds: tuple[float, float]  # if it is web pages, and if it is fine-tuning data


def preview(
    corpus: Any, stages: Mapping[str, Paths], settings: ScanSettings, out: Path | None
) -> Preview:
    named = settings.open_fields()
    _, readers = open_corpus(corpus, stages, named, out)
    benchmarks = read_against(benchmark_files(settings.against, out), settings.item_fields)
    index = build_index(benchmarks)
    shown = [_benchmark(each, len(unscannable_in(index, each.name))) for each in benchmarks]
    read = _corpus([r for r in readers if isinstance(r, ShardReader)], named)
    megabytes = read.text_bytes / 1e6 * (settings.sample or 1) / settings.cores
    fast, slow = RATES[settings.depth]
    return Preview(shown, read, settings.cores, (megabytes / fast, megabytes / slow))


def _benchmark(benchmark: Benchmark, unscannable: int) -> BenchmarkPreview:
    """Shows the first item, and the next whose core is not all of it, if there is one."""
    pairs = list(zip(benchmark.items, cores_of(benchmark.items), strict=True))
    others = sorted(pairs[1:], key=lambda pair: pair[0].question == pair[1].question)
    examples = [
        ShownItem(item.id, item.question, core.question, core.choices, item.answer)
        for item, core in [pairs[0], *others[:1]]
    ]
    name, path, fields = benchmark.name, benchmark.path, benchmark.fields
    return BenchmarkPreview(name, path, len(pairs), unscannable, fields, examples)


def _corpus(readers: list[ShardReader], named: CorpusFields) -> CorpusPreview:
    groups: dict[str, list[ShardReader]] = {}
    for reader in readers:
        groups.setdefault(extension(reader.shard.path), []).append(reader)
    reading, formats, text_bytes = Reading(), Counter[str](), 0.0
    skipped, place, sample = list[Skipped](), "", dict[str, str]()
    for rank, group in enumerate(sorted(groups.values(), key=lambda group: -_stored(group))):
        step = math.ceil(len(group) / SHARDS_OPENED)
        opened, before = group[::step] if rank < EXTENSIONS_OPENED else [], reading.text_bytes
        for parsed in (each for reader in opened for each in _start_of(reader, named)):
            reading.add(parsed.reading)
            skipped += parsed.skipped[:1]
            if len(parsed.batch) and not sample:
                place = f"{parsed.batch.file}, row {parsed.batch.rows[0]}"
                sample = _first_document(parsed.batch)
        for kind, count in Counter(reader.format or "unreadable" for reader in opened).items():
            formats[kind] += round(len(group) * count / len(opened))
        stored = sum(reader.position for reader in opened)
        text_bytes += _stored(group) * ((reading.text_bytes - before) / stored if stored else 1)
    return CorpusPreview(
        files=len(readers),
        stored_bytes=_stored(readers),
        text_bytes=round(text_bytes),
        formats=dict(formats),
        fields_read=sorted(reading.fields_read),
        fields_not_read=sorted(reading.fields_not_read),
        sample_place=place,
        sample=sample,
        skipped=skipped,
    )


def _start_of(reader: ShardReader, named: CorpusFields) -> Iterator[Documents]:
    with closing(reader.chunks()) as chunks:
        yield from (parse(reader.name, chunk, named) for chunk in islice(chunks, CHUNKS_READ))


def _first_document(batch: TextBatch) -> dict[str, str]:
    return {
        batch.field_names[batch.piece_fields[n]]: batch.pieces[n].as_py()[:SHOWN_CHARACTERS]
        for n in range(batch.first_piece[1])
    }


def _stored(readers: list[ShardReader]) -> int:
    return sum(reader.shard.size for reader in readers)
