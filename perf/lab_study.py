"""`python -m perf.lab_study DIR`: the twins and a random arm, on real text at grade 5.

It prints the tables of docs/lab.md, and with `--publish` replaces that page's figure. After
a kill, the same command goes on. Each size and number of tokens is a run of its own in DIR.
"""

import argparse
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from perf import data, lab_corpus
from perf.boundary.texts import rows
from perf.tables import machine, markdown
from unseen import lab
from unseen.cli.lab import Lines
from unseen.lab import inputs
from unseen.lab.config.files import to_toml
from unseen.lab.config.presets import preset
from unseen.lab.config.sections import SIZES
from unseen.lab.intervals import over_seeds
from unseen.results.lab import RunResult
from unseen.results.records import to_lines

FIGURE = Path(__file__).parents[1] / "docs/study.svg"
ARMS = "bounded", "random", "twin"
# So small a vocabulary leaves most of a tiny model's time for its layers.
VOCABULARY, CONTEXT, BATCH = 2048, 256, 8


def questions() -> Iterator[data.Row]:
    """ARC-Challenge's questions from state exams, whose ids give the year and then the grade."""
    for row in data.rows("wide/benchmarks/arc_challenge"):
        if found := re.search(r"_(?:19|20)\d\d_(\d)_", row["id"]):
            yield row | {"grade": int(found[1])}


def write_config(folder: Path, name: str, given: argparse.Namespace) -> Path:
    (folder / "questions.jsonl").write_bytes(to_lines(questions()))
    # The filter was fitted on the other side.
    texts = [
        {"text": r["text"], "difficulty": -r["easiness"]} for r in rows("graded/clear", "report")
    ]
    (folder / "clear.jsonl").write_bytes(to_lines(texts))
    config = preset("twins")
    changes = {
        "corpus": {"path": "corpus", "text_field": "text"},
        "boundary": {"random_arm": True},
        "pretraining": {
            "size": given.size,
            "vocabulary": VOCABULARY,
            "context": CONTEXT,
            "batch_size": BATCH,
            "steps": given.tokens // (BATCH * CONTEXT),
        },
        "tests": {"path": "questions.jsonl", "items": 0},
        "texts": {"path": "clear.jsonl", "field": "difficulty"},
        "overlap": {"depth": "lexical"},
        "hardware": {"threads": given.threads, "precision": given.precision},
    }
    sections = {key: replace(getattr(config, key), **own) for key, own in changes.items()}
    (path := folder / f"{name}.toml").write_text(to_toml(replace(config, **sections), "small"))
    return path


def _cell(values: np.ndarray, digits: int) -> str:
    mean, low, high = over_seeds(values.tolist())
    return f"{mean:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"


def table(result: RunResult, metric: str, prefixes: tuple[str, ...], digits: int) -> str:
    """The last row is how much more each gap is on the last test than on the first."""
    by_test: dict[str, dict[str, np.ndarray]] = {}
    for score in result.scores:
        if score.metric == metric and score.test.startswith(prefixes):
            name = f"{score.test.removeprefix('texts difficulty: ')} ({score.items})"
            by_test.setdefault(name, {})[score.arm] = np.array(score.values)
    first, *_, last = by_test.values()
    by_test["The last less the first"] = {arm: last[arm] - first[arm] for arm in ARMS}
    lines = [
        [name, *(f"{own[arm].mean():.{digits}f}" for arm in ARMS)]
        + [_cell(own[arm] - own["twin"], digits) for arm in ARMS[:2]]
        for name, own in by_test.items()
    ]
    return markdown([metric, *map(str.title, ARMS), "Bounded less twin", "Random less twin"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--size", choices=SIZES, default="1M")
    parser.add_argument("--tokens", type=int, default=4_096_000, help="for each of nine models")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--precision", default="auto", help="bfloat16 is faster on some CPUs")
    parser.add_argument("--publish", action="store_true")
    given = parser.parse_args()
    if not (given.folder / "corpus").exists():
        lab_corpus.build(given.folder / "corpus")
    out = given.folder / f"{given.size}-{given.tokens}"
    result = lab.run(write_config(given.folder, out.name, given), out, progress=Lines())
    print(table(result, "bits per byte", ("texts difficulty",), 3))
    print(table(result, "bits of the right answer", ("within", "beyond"), 1))
    print(table(result, "accuracy", ("within", "beyond"), 3))
    kept = Counter[str]()
    for _, row in inputs.rows(out / "data/bounded/kept", ("text", "source")):
        kept[row["source"].replace("_", " ")] += len(row["text"].encode())
    print(markdown(["Kept", "MB"], ([name, f"{n / 1e6:.2f}"] for name, n in kept.most_common())))
    for each in result.trainings[: len(ARMS)]:
        size = f"{each.passes:.2f} passes over {each.tokens / each.passes:,.0f} tokens"
        print(f"{each.model}: {each.parameters:,} parameters, {size}")
    rate = median(each.tokens_per_second for each in result.trainings)
    print(f"{rate:,.0f} tokens a second, {result.cpu_seconds:.0f} s of CPU; {machine()}")
    print(*result.notes, sep="\n")
    if given.publish:
        shutil.copyfile(out / "plots/texts.svg", FIGURE)


if __name__ == "__main__":
    main()
