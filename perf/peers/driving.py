"""The protocol of a peer written in Python, which runs as a process of its own.

It is called with the items file, the corpus folder, a result file and any options of its own. This
module uses only the standard library, since it is also imported in the peers' environments.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Finder = Callable[[str], Iterable[Record]]
BatchFinder = Callable[[list[str]], Iterable[Iterable[Record]]]
BATCH = 2048  # documents


def serve(prepare: Callable[[list[Record]], Finder]) -> None:
    serve_batches(lambda items: partial(map, prepare(items)))


def serve_batches(prepare: Callable[[list[Record]], BatchFinder]) -> None:
    """Time `prepare(items)`, then the finder that it returns over every document, on one core."""
    items, corpus, result = map(Path, sys.argv[1:4])
    started = time.perf_counter()
    find = prepare(list(_records(items)))
    ready, ready_cpu = time.perf_counter(), time.process_time()
    documents = (each for shard in sorted(corpus.iterdir()) for each in _records(shard))
    hits = []
    while batch := list(islice(documents, BATCH)):
        for document, found in zip(batch, find([each["text"] for each in batch]), strict=True):
            hits += [{"document": int(document["id"]), **hit} for hit in found]
    streaming = [time.perf_counter() - ready, time.process_time() - ready_cpu]
    timing = [ready - started, ready_cpu, *streaming]
    result.write_text(json.dumps({"hits": hits, "timing": timing}))


def _records(path: Path) -> Iterable[Record]:
    with path.open("rb") as lines:
        yield from map(json.loads, lines)
