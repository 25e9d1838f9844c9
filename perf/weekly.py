"""What the second week costs, on one core: a benchmark that is added, `diff`, and the sources.

Each figure is a ratio of whole commands in one run.
"""

import argparse
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import unseen
from perf import benchmarks, data, tables
from perf.mixes import MIXES, shuffled_text
from perf.process import Usage, measure
from perf.tool import write_corpus, write_lines
from unseen.results.sources import SourceTally

ITEMS_ADDED, SOURCES = 500, 3000


def command(scratch: Path, *arguments: object) -> Usage:
    print("unseen", arguments[0], file=sys.stderr)
    return measure([sys.executable, "-m", "unseen", *map(str, arguments)], 1, scratch / "log")


def addition(scratch: Path, megabytes: float) -> list[list[str]]:
    """Web pages and textbooks, with one part in a hundred of fine-tuning data for its matches."""
    corpus, added = scratch / "corpus", scratch / "added.jsonl"
    tuning = data.first(megabytes / 100, MIXES["fine-tuning"]())
    size = write_corpus(corpus, [*shuffled_text(0.99 * megabytes), *tuning], 8)
    write_lines(added, data.rows("pools/openbookqa")[:ITEMS_ADDED])
    sixteen = [benchmarks.file_of(name, scratch) for name in benchmarks.ALL]

    def scan(out: str, *against: Path) -> float:
        return command(
            scratch, "scan", corpus, "--out", scratch / out, "--against", *against
        ).cpu_seconds

    first = scan("sixteen", *sixteen)
    alone, more = [], []
    for _ in range(2):  # in turns, so that a busy spell slows both
        shutil.rmtree(scratch / "alone", ignore_errors=True)
        alone.append(scan("alone", added))
        shutil.copytree(scratch / "sixteen", scratch / "more", dirs_exist_ok=True)
        more.append(scan("more", *sixteen, added))
    seconds = first, min(alone), min(more), scan("more", *sixteen)
    return [[f"{size:,.0f}", *(f"{each:.1f}" for each in seconds), f"{min(more) / min(alone):.2f}"]]


def comparison(scratch: Path, matches: int) -> list[list[str]]:
    """Every document is a copy of an item, at lexical depth: no scan finds matches faster."""
    against = benchmarks.file_of("gsm8k", scratch)
    questions = cycle(row["question"] for row in data.rows("benchmarks/gsm8k"))
    for part in range(100):
        texts = enumerate(islice(questions, matches // 100))
        rows = ({"text": text, "site": f"site-{(part + 7 * n) % SOURCES}"} for n, text in texts)
        (scratch / "corpus").mkdir(exist_ok=True)
        write_lines(scratch / "corpus" / f"{part:02}.jsonl", rows)
    scan = "scan", scratch / "corpus", "--against", against, "--depth", "lexical"
    scan += "--source-field", "site", "--out", scratch / "new"
    scanned = command(scratch, *scan)
    shutil.copytree(scratch / "new", scratch / "old")
    (scratch / "corpus/00.jsonl").unlink()
    write_lines(
        scratch / "corpus/added.jsonl",
        ({"text": t, "site": "added"} for t in islice(questions, matches // 100)),
    )
    command(scratch, *scan)
    compared = command(scratch, "diff", scratch / "old", scratch / "new")
    table = [sys.executable, "-m", "perf.weekly", "--table-of", scratch / "new"]
    tabled = measure(table, 1, scratch / "log")
    found = f"{unseen.read_result(scratch / 'new').summary.matches:,}"
    return [
        [
            *(name, found, f"{used.cpu_seconds:.1f}"),
            *(f"{used.cpu_seconds / scanned.cpu_seconds:.3f}", f"{used.peak_megabytes:,.0f}"),
        ]
        for name, used in (("scan", scanned), ("diff", compared), ("table of sources", tabled))
    ]


def table_of(folder: Path) -> None:
    """A scan makes the table from matches that it has in hand. Here they are read as well."""
    result = unseen.read_result(folder)
    tally = SourceTally.of(result.summary)
    tally.add(result.iter_matches())
    assert tally.table([each.name for each in result.summary.benchmarks]) == result.summary.sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="*", default=[10, 100])
    parser.add_argument("--matches", type=int, nargs="*", default=[1_000_000])
    parser.add_argument("--table-of", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.table_of:
        table_of(options.table_of)
        return
    first = [
        "Corpus, MB",
        "Sixteen, CPU s",
        "One alone",
        "One added",
        "One taken away",
        "Added / alone",
    ]
    second = ["Job", "Matches", "CPU s", "Of the scan's", "Peak MB"]
    print(tables.machine(), end="\n\n")
    for head, part, sizes in (
        (first, addition, options.megabytes),
        (second, comparison, options.matches),
    ):
        rows = []
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                rows += part(Path(scratch), size)
        print(tables.markdown(head, rows))


if __name__ == "__main__":
    main()
