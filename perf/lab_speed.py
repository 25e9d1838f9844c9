"""`python -m perf.lab_speed`: the lab's loops beside plain ones, in one run and on one thread."""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch

from perf.data import path_of
from perf.exposure.inputs import write_inputs
from perf.exposure.training import config_of
from perf.tables import machine, markdown
from unseen import lab
from unseen.engine.control import silent
from unseen.items.layout import ItemFields
from unseen.lab.detection import job as detection
from unseen.lab.examples import example_of
from unseen.lab.extra import require_extra
from unseen.lab.inputs import read_items, sample
from unseen.lab.models import use_threads
from unseen.lab.probes import tested_model
from unseen.lab.probes.scoring_methods import mark
from unseen.lab.training import tuning
from unseen.lab.workspace import Workspace

CONFIG = config_of("contaminate", 0)
MODEL, CPU, BATCH = CONFIG.model.name, torch.device("cpu"), 8


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


@torch.inference_mode()
def forward_passes(texts: Sequence[str]) -> None:
    """Sorted by length, so that little is padding, and with nothing made of the logits."""
    tested = tested_model.TestedModel.of(MODEL, False, CPU, BATCH)
    tokens = sorted(map(tested.encoder.tokens, texts), key=len)
    for first in range(0, len(tokens), BATCH):
        rows = {"input_ids": tokens[first : first + BATCH]}
        tested.model(**tested.encoder.tokenizer.pad(rows, return_tensors="pt"), use_cache=False)


def detect_row(benchmark: str, items: int, folder: Path) -> list[str]:
    with patch.object(detection, "scores_of", wraps=detection.scores_of) as asked:
        own = seconds(lambda: lab.detect(MODEL, path_of(benchmark), folder, limit=items, threads=1))
    texts = sorted({text for call in asked.call_args_list for text in call.args[1] if text})
    # A text that starts another needs no pass of its own.
    whole = [a for a, b in zip(texts, [*texts[1:], ""], strict=True) if not b.startswith(a)]
    return row(f"detect, {items} items", own, seconds(lambda: forward_passes(whole)))


def loop_rows(name: str, folder: Path) -> list[list[str]]:
    """The plain loops pad each batch, and write with Transformers' `generate`."""
    write_inputs(name, folder)
    items = sample(read_items(folder / "benchmark.jsonl", ItemFields()).items, 32)

    def tune(label: str) -> None:
        config = replace(CONFIG, tuning=replace(CONFIG.tuning, steps=6))
        space = Workspace(config, folder, silent, {})
        tuning.tune(space, label, MODEL, list(map(example_of, items)), 0)

    def score() -> None:
        tested = tested_model.TestedModel.of(folder / "models" / "packed", True, CPU, 64)
        mark(tested, items, CONFIG.scoring)

    own = seconds(lambda: tune("packed")), seconds(score)
    with (
        patch.object(tuning, "room_of", return_value=0),
        patch.object(tested_model, "room_of", return_value=0),
    ):
        plain = seconds(lambda: tune("padded")), seconds(score)
    return [
        row(f"{job}, {name}", *pair)
        for job, *pair in zip(("tuning", "scoring"), own, plain, strict=True)
    ]


def row(job: str, own: float, plain: float) -> list[str]:
    return [job, f"{own:.0f}", f"{plain:.0f}", f"{own / plain:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmark", default="wide/benchmarks/nq_open")
    parser.add_argument("--items", type=int, default=500)
    given = parser.parse_args()
    require_extra()
    use_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        rows = [each for name in ("mmlu", "gsm8k") for each in loop_rows(name, Path(folder, name))]
        rows.append(detect_row(given.benchmark, given.items, Path(folder, "detect")))
    print(machine(), markdown(["", "CPU seconds", "Plain", "Ratio"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
