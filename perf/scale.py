"""How time and memory grow with the corpus, the items and the workers."""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import psutil

from perf import benchmarks, data, tables
from perf.mixes import mix, shuffled_text
from perf.process import Usage, measure
from perf.tool import write_corpus, write_lines

MEGABYTES_A_SHARD = 64
SHARING_WORKERS = 4  # memory and shares of CPU time need no more cores than one
WORDS_AN_ITEM = 40  # about the mean of the four benchmarks' questions


@dataclass(frozen=True)
class Row:
    name: str
    megabytes: float
    usage: Usage
    timing: dict[str, float]

    @property
    def cpu_rate(self) -> float:
        return self.megabytes / self.timing["streaming_cpu_seconds"]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    megabytes: float

    @classmethod
    def of(cls, folder: Path, megabytes: float) -> "Corpus":
        shards = 2 * max(1, round(megabytes / MEGABYTES_A_SHARD / 2))
        return cls(folder, write_corpus(folder, shuffled_text(megabytes), shards))

    def scan(self, name: str, against: list[Path], depth: str, cores: int, *flags: str) -> Row:
        print(f"{name}, {depth}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "scan")
            command: list[Any] = [sys.executable, "-m", "unseen", "scan", self.folder, "--out", out]
            command += ["--depth", depth, "--workers", str(cores), *flags, "--against", *against]
            usage = measure(command, cores, Path(scratch, "log"))
            timing = orjson.loads((out / "summary.json").read_bytes())["timing"]
        return Row(name, self.megabytes, usage, timing)


def real_benchmarks() -> list[Path]:
    return [benchmarks.file_of(name, Path()) for name in benchmarks.ALL]


def many_items(count: int) -> list[dict[str, Any]]:
    """Real items, evenly drawn. Past all that there are, runs of prose stand in for questions."""
    real = list(benchmarks.items(benchmarks.ALL).values())
    drawn = [real[n * len(real) // count] for n in range(count)] if count < len(real) else real
    rows = [{"question": each.prompt, "answer": each.answer} for each in drawn]
    return rows + [{"question": text} for text in itertools.islice(_prose(), count - len(rows))]


def _prose() -> Iterator[str]:
    for words in map(str.split, data.prose("report", 40)):
        for start in range(0, len(words) - WORDS_AN_ITEM, WORDS_AN_ITEM):
            yield " ".join(words[start : start + WORDS_AN_ITEM])


def by_size(scratch: Path, depths: list[str], sizes: list[float]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {depth: [] for depth in depths}
    for size in sizes:
        corpus = Corpus.of(scratch / str(size), size)
        for depth in depths:
            rows[depth].append(corpus.scan(f"{size / 1000:g} GB", real_benchmarks(), depth, 1))
    return rows


def by_items(scratch: Path, depths: list[str], sizes: list[float]) -> dict[str, list[Row]]:
    """Few windows of the web pose a problem and so reach retrieval. In fine-tuning, most do."""
    posing = write_corpus(scratch / "posing", mix("fine-tuning", sizes[0]), 1)
    corpora = {
        "web": Corpus.of(scratch / "web", sizes[0]),
        "fine-tuning": Corpus(scratch / "posing", posing),
    }
    rows: dict[str, list[Row]] = {f"{depth}, {name}": [] for depth in depths for name in corpora}
    for count in (1000, 10_000, 100_000):
        write_lines(path := scratch / f"{count}.jsonl", items := many_items(count))
        for depth, (name, corpus) in itertools.product(depths, corpora.items()):
            rows[f"{depth}, {name}"].append(corpus.scan(f"{len(items):,} items", [path], depth, 1))
    return rows


def by_workers(scratch: Path, depths: list[str], sizes: list[float]) -> dict[str, list[Row]]:
    corpus = Corpus.of(scratch / "corpus", sizes[0])
    ways = [("one worker", 1, "local"), ("two workers", 2, "local"), ("two on Ray", 2, "ray")]
    return {
        depth: [
            corpus.scan(name, real_benchmarks(), depth, cores, "--engine", engine)
            for name, cores, engine in ways
        ]
        for depth in depths
    }


def by_sharing(scratch: Path, depths: list[str], sizes: list[float]) -> dict[str, list[list[str]]]:
    """The second corpus has translated items throughout, so every worker needs both encoders."""
    translated = [row["text"] for row in data.rows("duplicates/gsm8k") if row["lang"] != "en"]
    mixed = mix("fine-tuning", sizes[0] / 10) + mix("other-languages", 1) + translated[::10]
    random.Random(0).shuffle(mixed)
    corpora = {"web": shuffled_text(sizes[0]), "fine-tuning and translations": mixed}
    for name, texts in corpora.items():
        write_corpus(scratch / name, texts, SHARING_WORKERS)
    return {
        depth: [[name, *_shares(scratch / name, depth)] for name in corpora] for depth in depths
    }


def _shares(corpus: Path, depth: str) -> list[str]:
    """The parent's CPU time while it has workers bounds the time for which it holds Python's lock.
    A worker's own memory is the pages that it shares with no other process."""
    command: list[Any] = [sys.executable, "-m", "unseen", "scan", corpus, "--depth", depth]
    command += ["--workers", str(SHARING_WORKERS), "--against", *real_benchmarks()]
    parents, workers, own = [], {}, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as scan:
        scan.cpu_affinity(scan.cpu_affinity()[-1:])
        while scan.poll() is None:
            with suppress(psutil.Error):
                for child in scan.children():
                    parents.append(sum(scan.cpu_times()[:2]))
                    workers[child.pid] = sum(child.cpu_times()[:2])
                    own = max(own, child.memory_full_info().uss)
            time.sleep(0.1)
    if scan.returncode:
        raise SystemExit(f"error: the scan exited with {scan.returncode}")
    parent = parents[-1] - parents[0]
    whole = parent + sum(workers.values())
    return [f"{whole:.1f}", f"{parent / whole:.1%}", f"{own / 1e6:.0f}"]


def sharing_table(depth: str, rows: list[list[str]]) -> str:
    header = [depth, "Streaming, CPU s", "In the parent", "A worker's own MB, at most"]
    return tables.markdown(header, rows)


def growth_table(depth: str, rows: list[Row]) -> str:
    header = [depth, "Set-up, CPU s", "Streaming, CPU s", "MB a CPU s", "Times the first"]
    cells = [
        [
            row.name,
            f"{row.timing['setup_cpu_seconds']:.0f}",
            f"{row.timing['streaming_cpu_seconds']:,.1f}",
            f"{row.cpu_rate:.3g}",
            f"{row.cpu_rate / rows[0].cpu_rate:.2f}",
            f"{row.usage.peak_megabytes:,.0f}",
            f"{row.usage.peak_megabytes / rows[0].usage.peak_megabytes:.2f}",
        ]
        for row in rows
    ]
    return tables.markdown([*header, "Peak MB", "Times the first"], cells)


def workers_table(depth: str, rows: list[Row]) -> str:
    header = [depth, "Whole command, s", "Gain", "Streaming, s", "Gain", "Peak MB"]
    cells = [
        [
            row.name,
            f"{row.usage.wall_seconds:.0f}",
            f"{rows[0].usage.wall_seconds / row.usage.wall_seconds:.2f}",
            f"{row.timing['streaming_seconds']:.0f}",
            f"{rows[0].timing['streaming_seconds'] / row.timing['streaming_seconds']:.2f}",
            f"{row.usage.peak_megabytes:,.0f}",
        ]
        for row in rows
    ]
    return tables.markdown(header, cells)


PARTS: dict[str, tuple[Callable, Callable, list[float]]] = {
    "size": (by_size, growth_table, [1000, 10_000]),
    "items": (by_items, growth_table, [100]),
    "workers": (by_workers, workers_table, [1000]),
    "sharing": (by_sharing, sharing_table, [100]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--depths", nargs="+", default=["lexical", "semantic"])
    parser.add_argument("--megabytes", nargs="+", type=float, help="of corpus, in TMPDIR")
    arguments = parser.parse_args()
    run, table, sizes = PARTS[arguments.part]
    print(tables.machine(), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        warm_up = Corpus.of(Path(scratch, "warm-up"), 0.1)  # compiles kernels, fetches models
        warm_up.scan("warm-up", real_benchmarks()[:1], arguments.depths[-1], 1)
        results = run(Path(scratch), arguments.depths, arguments.megabytes or sizes)
    for depth, rows in results.items():
        print(table(depth, rows))


if __name__ == "__main__":
    main()
