"""What users call beside the scan, on one core, each beside the plainest code that touches the
same input. A command's time includes its start; a call's is in a process that is warm."""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.csv
from threadpoolctl import threadpool_limits

import unseen
from perf import benchmarks, tables
from perf.guard import large_table
from perf.mixes import mix, shuffled_text
from perf.peers import overlap
from perf.process import measure
from perf.tool import read_lines, write_corpus, write_lines

MODELS, PARTS = 10, 4


class Size(NamedTuple):
    megabytes: float
    against: tuple[str, ...]
    copies: int  # of items, in the corpus
    rows: int  # of the table
    texts: int  # in a batch


SIZES = {
    "small": Size(0.1, ("gsm8k",), 20, 2000, 1),
    "large": Size(50, benchmarks.ALL, 5000, 200_000, 1000),
}


class Task(NamedTuple):
    call: Callable[[], object]
    plain: Callable[[], object]
    command: str = ""


def copy_records(folder: str) -> None:
    for path in Path(folder).glob("*.jsonl"):
        write_lines(Path("out"), read_lines(path))


def prepare(size: Size) -> dict[str, Task]:
    """Writes the inputs in the working folder. Each task writes only `out`."""
    items, rng = list(benchmarks.items(size.against).values()), random.Random(0)
    documents = [
        *shuffled_text(size.megabytes),
        *(e.prompt for e in rng.sample(items, size.copies)),
    ]
    write_corpus(Path("corpus"), rng.sample(documents, len(documents)), PARTS)
    against = [benchmarks.file_of(name, Path()) for name in size.against]
    for part in range(PARTS):
        unseen.scan_part("corpus", against, "parts", f"{part}/{PARTS}", workers=1)
    unseen.merge("parts", "scan")
    scores = (
        {"model": f"m{n}", "benchmark": each.benchmark, "id": each.id, "score": rng.randrange(2)}
        for n in range(MODELS)
        for each in items
    )
    write_lines(Path("log.jsonl"), scores)
    table = large_table(size.rows)
    pyarrow.csv.write_csv(table[: size.rows * 4 // 5], "train.csv")
    pyarrow.csv.write_csv(table[size.rows * 4 // 5 :], "test.csv")
    scanner, texts = unseen.Scanner(against), mix("fine-tuning", 2)[: size.texts]
    scanner.match(texts)
    ngrams = overlap.prepare([{"id": e.id, "prompt": e.prompt, "reply": e.reply} for e in items])
    return {
        **{
            f"clean, {mode}": Task(
                lambda mode=mode: unseen.clean("scan", "out", mode=mode, workers=1),
                lambda: copy_records("corpus"),
                f"clean scan --out out --mode {mode}",
            )
            for mode in ("drop", "cut")
        },
        "rescore": Task(
            lambda: unseen.rescore("scan", "log.jsonl"),
            lambda: (
                pd.read_json("log.jsonl", lines=True).groupby(["model", "benchmark"]).score.mean()
            ),
            "rescore scan log.jsonl",
        ),
        "report": Task(
            lambda: unseen.report("scan", "out.html"),
            lambda: copy_records("scan"),
            "report scan --out out.html",
        ),
        "merge": Task(
            lambda: unseen.merge("parts", "out"),
            lambda: copy_records("scan"),
            "merge parts --out out",
        ),
        "Scanner.match": Task(lambda: scanner.match(texts), lambda: [[*ngrams(t)] for t in texts]),
        "boundary filter": Task(
            lambda: unseen.boundary.filter("corpus", "out", workers=1),
            lambda: copy_records("corpus"),
            "boundary filter corpus --out out",
        ),
        "audit": Task(
            lambda: unseen.audit("train.csv", "test.csv", "label", out="out.html"),
            lambda: pd.concat(map(pd.read_csv, ("train.csv", "test.csv"))).duplicated(),
            "audit train.csv test.csv --target label --out out.html",
        ),
        "split": Task(
            lambda: unseen.split("train.csv", "out", target="label"),
            lambda: pd.read_csv("train.csv").sample(frac=1).to_csv("out"),
            "split train.csv --target label --out out",
        ),
    }


def clear() -> None:
    for path in Path().glob("out*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def seconds(work: Callable[[], object]) -> float:
    """Of CPU, at best: a first run also imports and loads."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and times[-1] < 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
        clear()
    return min(times)


def row_of(task: Task) -> list[str]:
    call, plain, whole = seconds(task.call), seconds(task.plain), np.nan
    if task.command:
        command = [sys.executable, "-m", "unseen", *task.command.split()]
        whole = measure(command, 1, Path("log"), folder=Path(), exits=(0, 1)).cpu_seconds
        clear()
    return [f"{each:.3g}".replace("nan", "-") for each in (whole, call, plain, call / plain)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", nargs="+", default=[""], help="starts of the rows' names")
    arguments = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    warnings.simplefilter("ignore", unseen.UnseenWarning)
    print(tables.machine(), end="\n\n")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch), threadpool_limits(1):
            tasks = prepare(SIZES[size]).items()
            rows = [[n, *row_of(task)] for n, task in tasks if n.startswith((*arguments.only,))]
        header = [f"CPU s, {size}", "Command", "Call", "Plain", "Call, times plain"]
        print(tables.markdown(header, rows), flush=True)


if __name__ == "__main__":
    main()
