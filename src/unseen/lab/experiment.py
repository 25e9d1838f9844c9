"""What every recipe's run has in common: processes, the record of inputs, and the result."""

import time
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from unseen.boundary.model import read_boundary
from unseen.common.messages import UnseenError
from unseen.lab.config.files import under
from unseen.lab.config.presets import SECTIONS
from unseen.lab.config.sections import Config, Hardware, Steps
from unseen.lab.extra import versions
from unseen.lab.inputs import digest
from unseen.lab.models import Encoder, count_parameters, fingerprint, open_config, use_threads
from unseen.lab.progress import OnProgress
from unseen.lab.training.pretraining import architecture
from unseen.lab.training.trainer import batch_parts
from unseen.lab.workspace import Workspace, claimed
from unseen.reporting.lab_page import write_report
from unseen.results.lab import FORMAT_VERSION, RUN_FORMAT, Plan, RunResult

# The other processes wait while the first one filters, tokenises and scores, which can take days.
_PATIENCE = timedelta(days=14)


def conduct(
    config: Config, file: Path, out: Path, restart: bool, progress: OnProgress
) -> RunResult:
    began, cpu_began = time.monotonic(), time.process_time()
    _start_processes(config.hardware)
    for name, section in _sections(config).items():
        if isinstance(section, Steps):
            batch_parts(section, name)
    _check_apart(config, out)
    _check_boundary(config)
    recipe = import_module(f"unseen.lab.recipes.{config.recipe}")
    inputs = recipe.prepare(config)
    space = Workspace(config, out, progress, {})
    space.say("hashing the inputs")
    if space.is_first:
        space.data |= _hashes(config)
    described: dict[str, Any] = {"recipe": config.recipe, "seeds": config.seeds}
    described |= {name: asdict(section) for name, section in _sections(config).items()}
    record = {"config": described, "data": space.data, "versions": versions()}
    with claimed(out, file, record, restart) as first:
        space.data |= first["data"]
        if changed := [name for name, old in first["versions"].items() if versions()[name] != old]:
            space.note(f"This run began under another version of {', '.join(changed)}.")
        findings = recipe.conduct(space, inputs)
        result = RunResult(
            format=RUN_FORMAT,
            format_version=FORMAT_VERSION,
            recipe=config.recipe,
            config=described,
            seeds=config.seeds,
            data=space.data,
            versions=versions(),
            scores=findings.scores,
            differences=findings.differences,
            paper=findings.paper,
            overlap=space.overlap,
            filtering=space.filtering,
            trainings=space.trainings,
            plots=list(filter(None, findings.plots)),
            notes=space.notes,
            skipped=space.skipped,
            seconds=round(time.monotonic() - began, 1),
            cpu_seconds=round(time.process_time() - cpu_began, 1),
        )
        if space.is_first:
            write_report(result, out)
        space.wait()
    return result


def make_plan(config: Config) -> Plan:
    _check_boundary(config)
    import_module(f"unseen.lab.recipes.{config.recipe}").prepare(config)
    if name := config.model.name:
        with under("model.name"):
            return Plan(config.recipe, config.seeds, {name: count_parameters(open_config(name))}, 0)
    first = config.pretraining
    sizes = (first.size, *(config.intervene.sizes if config.recipe == "intervene" else ()))
    counts = {size: count_parameters(architecture(replace(first, size=size))) for size in sizes}
    return Plan(config.recipe, config.seeds, counts, first.steps * first.batch_size * first.context)


def _start_processes(hardware: Hardware) -> None:
    on_cpu = hardware.device == "cpu" or not torch.accelerator.is_available()
    state = PartialState(cpu=on_cpu, timeout=_PATIENCE)
    if state.device.type == "cuda" and state.num_processes == 1 and torch.cuda.device_count() > 1:
        # The trainer would use them all through DataParallel, and multiply the batch size.
        raise UnseenError(
            f"there are {torch.cuda.device_count()} GPUs and one process",
            fix="torchrun --nproc-per-node gpu -m unseen lab run ..., or CUDA_VISIBLE_DEVICES=0",
        )
    use_threads(hardware.threads)


def _sections(config: Config) -> dict[str, Any]:
    unused = ("corpus", "pretraining") if config.model.name else ()
    return {name: getattr(config, name) for name in SECTIONS[config.recipe] if name not in unused}


def _paths(config: Config) -> Iterator[tuple[str, str]]:
    for name, section in _sections(config).items():
        for key in fields(section):
            if key.metadata["is_path"] and (path := getattr(section, key.name)):
                yield f"{name}.{key.name}", path


def _check_apart(config: Config, out: Path) -> None:
    """A run would read its own files as input, and --restart would delete an input."""
    own = out.resolve()
    for key, given in (*_paths(config), ("model.name", config.model.name)):
        path = Path(given.partition("**")[0]).resolve()  # such a glob reaches every folder below
        if given and (path.is_relative_to(own) or own.is_relative_to(path)):
            raise UnseenError(
                f"--out {out} and {key} lie one inside the other", fix="another --out"
            )


def _check_boundary(config: Config) -> None:
    """The filter would find a bad file only after the corpus has been scanned."""
    if config.boundary.path:
        with under("boundary.path"):
            grade = read_boundary(config.boundary.path).grade
        if grade not in (None, config.boundary.grade):  # the tests would be split elsewhere
            cause = f"boundary.grade is {config.boundary.grade}, and boundary.path is for {grade}"
            raise UnseenError(cause, fix=f"boundary.grade = {grade}")


def _hashes(config: Config) -> dict[str, str]:
    hashes = {}
    for key, path in _paths(config):
        with under(key):
            hashes[key] = digest(path)
    if config.model.name:
        with under("model.name"):
            Encoder.of(config.model.name, config.model.chat_template)
            hashes["model.name"] = fingerprint(config.model.name)
    return hashes
