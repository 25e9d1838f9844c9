"""A benchmark that is scanned against itself: which row of the corpus is which item."""

import os
from collections import defaultdict
from collections.abc import Sequence

from unseen.common.messages import UnseenError
from unseen.corpus.reader import ShardReader
from unseen.items.item import Benchmark
from unseen.items.layout import is_item_field
from unseen.results.sources import plain_path
from unseen.scanning.index.against import Source
from unseen.scanning.running.shard_list import Corpus

OwnRows = dict[tuple[str, str], dict[int, str]]  # by file and benchmark: each row's item id


def own_rows(corpus: Corpus, files: Sequence[Source], benchmarks: Sequence[Benchmark]) -> OwnRows:
    """Only for a file that the corpus names, or if the corpus is nothing but benchmarks. A test
    file that merely lies among training data is the worst leak there is, and must be found."""
    stored = {s.address or os.path.realpath(s.path): s.name for e in files for s in e.shards}
    arguments, is_few = set(map(plain_path, corpus.given)), len(corpus.shards) <= len(stored)
    looked_at = [each for each in corpus.shards if is_few or plain_path(each.file) in arguments]
    names = {e.file: stored.get(e.file) or stored.get(os.path.realpath(e.path)) for e in looked_at}
    is_all = is_few and all(names.values())
    file_of = {
        n: file for file, n in names.items() if n and (is_all or plain_path(file) in arguments)
    }

    own: OwnRows = defaultdict(dict)
    by_path = {source.shards[0].name: source for source in files}
    for benchmark in benchmarks:
        shards = by_path[benchmark.path].shards if benchmark.path in by_path else []
        if not any(shard.name in file_of for shard in shards):
            continue
        readers = [ShardReader(shard, is_item_field) for shard in shards]
        places = [
            (reader.name, record.row)
            for reader in readers
            for record in reader.every_record("benchmark")
            if any(value not in (None, "") for value in record.value.values())
        ]
        if len(places) != len(benchmark.items) or any(r.format == "text" for r in readers):
            cause = f"{benchmark.path} cannot be scanned against itself: its rows are not its items"
            raise UnseenError(cause, fix="JSON Lines, CSV or Parquet, with one item in each row")
        for (name, row), item in zip(places, benchmark.items, strict=True):
            if name in file_of:
                own[file_of[name], benchmark.name][row] = item.id
    return dict(own)
