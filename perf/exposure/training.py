"""Trains the arms: the `lora` presets, and four more that read a file as in pretraining."""

import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import orjson
import torch

from perf.exposure.inputs import write_inputs
from unseen import lab
from unseen.cli.lab import Lines
from unseen.corpus.storage.staging import whole_folder, write_whole
from unseen.items.layout import ItemFields
from unseen.items.variant_rules import statement
from unseen.lab.config.files import read_config, to_toml
from unseen.lab.config.presets import preset
from unseen.lab.config.sections import Config
from unseen.lab.examples import Example
from unseen.lab.extra import require_extra
from unseen.lab.inputs import read_items
from unseen.lab.models import use_threads
from unseen.lab.progress import Progress
from unseen.lab.recipes import halves
from unseen.lab.training.tuning import tune
from unseen.lab.variants import read_variants
from unseen.lab.workspace import RECORD, Workspace
from unseen.results.lab import RunResult

ARMS = ("exact", "semantic", "same-genre", "clean")
# The recipes put loss on replies alone. These arms put it on every token, as pretraining does.
# Each has its labels, and the second's are none that `detect` tries.
FILE_ARMS = {
    "file": ("Question", "Answer"),
    "file, other labels": ("Problem", "Solution"),
    "file, reworded": ("Question", "Answer"),
    "file, same genre": ("Question", "Answer"),
}
_ITEMS_A_DOCUMENT, _PASSES = 5, 4


def prefer_onednn() -> None:
    """On AMD's CPUs it is faster than MKL. Allowing bf16 selects it; undo that if it rounds."""
    matrix = torch.rand(256, 256)
    product = matrix @ matrix
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"
    if not torch.allclose(matrix @ matrix, product):
        torch.backends.mkldnn.matmul.fp32_precision = "ieee"


def config_of(recipe: str, seed: int) -> Config:
    """The preset, with files in place of generated problems. One seed, so that runs are short."""
    config = preset(recipe, "lora")
    files = {"benchmark": "benchmark", "duplicates": "taught", "control": "control"}
    for section, file in (files | {"ordinary": "ordinary"}).items():
        own = replace(getattr(config, section), path=f"{file}.jsonl")
        config = replace(config, **{section: own})
    return replace(
        config,
        seeds=(seed,),
        contaminate=replace(config.contaminate, arms=ARMS, genre="genre.jsonl"),
        hardware=replace(config.hardware, threads=1),
    )


def run_recipe(recipe: str, benchmark: str, seed: int, work: Path) -> RunResult:
    folder = work / benchmark
    write_inputs(benchmark, folder)
    out = folder / f"{recipe}-{seed}"
    out.with_suffix(".toml").write_text(to_toml(config_of(recipe, seed), "lora"))
    lines, untuned = Lines(), out / "scores" / "base.json"
    undosed = out / "models" / f"0-in-10000-seed{seed}"  # the same for either benchmark

    def progress(now: Progress) -> None:
        """Once the run holds its folder, it gets what an earlier one has already made."""
        if (out / RECORD).exists() and not untuned.exists():
            for earlier in sorted(folder.glob("*/scores/base.json"))[:1]:
                write_whole(untuned, earlier.read_bytes())
        if (out / RECORD).exists() and not undosed.exists():
            for earlier in sorted(work.glob(f"*/{out.name}/models/{undosed.name}"))[:1]:
                with whole_folder(undosed) as draft:
                    shutil.copytree(earlier, draft, dirs_exist_ok=True)
        lines(now)

    return lab.run(out.with_suffix(".toml"), out, progress=progress)


def halves_of(run: Path, seed: int) -> dict[str, list[str]]:
    return orjson.loads((run / "data" / f"halves-seed{seed}.jsonl").read_bytes())


def train_on_file(
    benchmark: str, seed: int, run: Path, arm: str
) -> tuple[Path, dict[str, list[str]]]:
    """On the seen half in its order, or on as many other problems. Gives the model and halves."""
    require_extra()
    use_threads(1)
    write_inputs(benchmark, run.parent)
    run.with_suffix(".toml").write_text(to_toml(config_of("contaminate", seed), "lora"))
    config = read_config(run.with_suffix(".toml"))
    inputs = halves.load(config, ["semantic"])
    seen, unseen = (
        [inputs.benchmark.items[n] for n in sorted(h)] for h in halves.split(inputs, seed)
    )
    items, fields = seen, ItemFields()
    if "genre" in arm:
        items = Random(seed).sample(read_items(config.contaminate.genre, fields).items, len(seen))
    if "reworded" in arm:  # with no choices or worked solution, so that only the result is a copy
        variants = read_variants(config.duplicates.path, read_items(config.benchmark.path, fields))
        taught = {each.item.id: each.item for each in variants}
        items = [
            replace(taught[item.id], choices=(), answer=str(item.answer).rpartition("#### ")[2])
            for item in seen
        ]
    question, answer = FILE_ARMS[arm]
    texts = [f"{question}: {statement(item)}\n{answer}: {item.answer}" for item in items]
    documents = [
        Example((), "\n\n".join(texts[max(0, start) : start + _ITEMS_A_DOCUMENT]))
        for shift in range(_PASSES)  # each pass is cut at other places
        for start in range(-shift, len(texts), _ITEMS_A_DOCUMENT)
    ]
    config = replace(config, tuning=replace(config.tuning, steps=len(documents), batch_size=1))
    space = Workspace(config, run, Lines(), {})
    name = f"{arm.replace(',', '').replace(' ', '-')}-seed{seed}"
    space.rows(f"tuning/{name}", ({"text": each.reply} for each in documents))
    model = tune(space, name, config.model.name, documents, seed)
    return model, {"seen": [i.id for i in seen], "unseen": [i.id for i in unseen]}
