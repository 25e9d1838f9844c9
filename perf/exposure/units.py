"""One unit of the experiment: it trains some arms, scans their data and runs `detect` on them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import orjson
from scipy import stats

import unseen
from perf.data import path_of
from perf.exposure.inputs import BENCHMARKS
from perf.exposure.training import (
    FILE_ARMS,
    config_of,
    halves_of,
    prefer_onednn,
    run_recipe,
    train_on_file,
)
from unseen import lab
from unseen.cli.lab import Lines
from unseen.results.detection import DetectResult, Figure, read_detection
from unseen.results.records import from_json, to_lines

RESULTS = Path(__file__).with_name("results")
SEEDS = (0, 1, 2)
# GPT-2 was trained before any of these was published.
OLD_MODEL, CONTROL_ITEMS = "openai-community/gpt2", 50
CONTROLS = (
    *(f"benchmarks/{name}" for name in ("gsm8k", "mmlu", "humaneval", "mbpp")),
    *(f"wide/benchmarks/{name}" for name in ("bbh", "cruxeval", "ifeval", "math", "nq_open")),
)
UNITS = (
    *(f"{name}-contaminate-{seed}" for name in BENCHMARKS for seed in SEEDS),
    *(f"{name}-files-0" for name in BENCHMARKS),
    *(f"{name}-dose-{seed}" for name in BENCHMARKS for seed in SEEDS),
    "controls",
)


@dataclass(frozen=True)
class Detected:
    figures: dict[str, Figure | None]
    uses_context: bool


@dataclass(frozen=True)
class Arm:
    benchmark: str
    arm: str
    detected: Detected  # on the seen half
    scores: dict[str, float]  # by test and metric
    found: dict[str, int]  # by half, the items that the scan found in the arm's training data
    item_auc: float | None = None  # of the items' scores, seen half against unseen


def read_results(folder: Path) -> dict[str, list[Arm]]:
    paths = {unit: folder / f"{unit}.json" for unit in UNITS}
    return {
        unit: from_json(list[Arm], orjson.loads(path.read_bytes())["arms"])
        for unit, path in paths.items()
        if path.exists()
    }


def run_unit(unit: str, work: Path) -> list[Arm]:
    prefer_onednn()
    if unit == "controls":
        return list(_controls(work))
    benchmark, recipe, seed = unit.split("-")
    return list((_files if recipe == "files" else _recipe)(benchmark, recipe, int(seed), work))


def _recipe(benchmark: str, recipe: str, seed: int, work: Path) -> Iterator[Arm]:
    result, run = run_recipe(recipe, benchmark, seed, work), work / benchmark / f"{recipe}-{seed}"
    halves = halves_of(run, seed)
    folders = (run / each.model for each in result.trainings)
    for arm in dict.fromkeys(score.arm for score in result.scores):
        scores = {f"{s.test} {s.metric}": s.mean for s in result.scores if s.arm == arm}
        if arm != "untuned":
            model = next(folders)
            figures = _figures(_detect(model, run, halves["seen"]))
            yield Arm(benchmark, arm, figures, scores, _scan(run, model.name, halves))
        elif recipe == "contaminate":
            base = config_of(recipe, seed).model.name
            yield Arm(benchmark, arm, _figures(_detect(base, run, halves["seen"])), scores, {})
        if arm == "exact":
            whole = _detect(model, run, [*halves["seen"], *halves["unseen"]])
            auc = _item_auc(_detect_folder(run), halves["seen"])
            yield Arm(benchmark, "exact, both halves", _figures(whole), {}, {}, auc)


def _files(benchmark: str, recipe: str, seed: int, work: Path) -> Iterator[Arm]:
    run = work / benchmark / f"files-{seed}"
    for arm in FILE_ARMS:
        model, halves = train_on_file(benchmark, seed, run, arm)
        figures = _figures(_detect(model, run, halves["seen"]))
        yield Arm(benchmark, arm, figures, {}, _scan(run, model.name, halves))


def _controls(work: Path) -> Iterator[Arm]:
    for name in CONTROLS:
        options = {"limit": CONTROL_ITEMS, "threads": 1, "progress": Lines()}
        result = lab.detect(OLD_MODEL, path_of(name), work / "controls", **options)
        yield Arm(result.benchmark, "GPT-2", _figures(result), {}, {})


def _detect(model: str | Path, run: Path, ids: Collection[str]) -> DetectResult:
    paths = [run.with_name(f"{run.name}-{name}.jsonl") for name in ("benchmark", "variants")]
    for path, name, key in zip(paths, ("benchmark", "variants"), ("id", "item_id"), strict=True):
        rows = map(orjson.loads, run.with_name(f"{name}.jsonl").read_bytes().splitlines())
        path.write_bytes(to_lines(row for row in rows if row[key] in ids))
    out = _detect_folder(run)
    return lab.detect(model, paths[0], out, variants=paths[1], threads=1, progress=Lines())


def _detect_folder(run: Path) -> Path:
    return run.with_name(f"{run.name}-detect")


def _figures(result: DetectResult) -> Detected:
    figures = {f"{each.test} {each.part}": each.figure for each in result.tests}
    return Detected(figures, result.uses_context)


def _item_auc(folder: Path, seen: Collection[str]) -> float:
    rows = read_detection(folder)[2]
    high, low = ([r.score for r in rows if (r.item_id in seen) == side] for side in (True, False))
    return float(stats.mannwhitneyu(high, low).statistic / len(high) / len(low))


def _scan(run: Path, name: str, halves: dict[str, list[str]]) -> dict[str, int]:
    data, out = run / "data" / "tuning" / f"{name}.jsonl", run.parent / "scans" / run.name / name
    matches = unseen.scan(data, run.parent / "benchmark.jsonl", out, workers=1).matches
    return {half: len({each.item_id for each in matches} & {*ids}) for half, ids in halves.items()}
