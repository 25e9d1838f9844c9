"""Runs a trainer to its end, from the last whole checkpoint, and saves an ordinary model folder."""

import json  # not orjson, which makes a float of a tokenizer's 31-digit model_max_length
import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from transformers import PrinterCallback, TrainerCallback, set_seed

from unseen.common.messages import UnseenError, writing_to
from unseen.lab.config.sections import Hardware, Steps
from unseen.lab.training.memory import Load, layout_for, memory_of
from unseen.lab.workspace import Workspace
from unseen.results.lab import Training
from unseen.results.records import to_document

_TRAINING = "training.json"
_WHOLE = ".whole"  # in a checkpoint that every process has finished writing
_CURVE_POINTS = 50
_RATE = "train_tokens_per_second"  # over all processes, since training last started
_UNSHARDED = {"cpu"}  # devices on which Accelerate has no FSDP
_STATE_FILES = ("optimizer*", "scheduler*", "rng_state*", "trainer_state*", "*_fsdp*", _WHOLE)

Arguments = dict[str, Any]

Settings = dict[str, Any]


def batch_parts(steps: Steps, section: str, room: int = 0) -> tuple[int, int]:
    """Sequences on a device at once, and how many such batches make a step."""
    processes = PartialState().num_processes
    share, rest = divmod(steps.batch_size, processes)
    if rest:
        cause = (
            f"{section}.batch_size is {steps.batch_size}, which {processes} processes cannot share"
        )
        raise UnseenError(cause, fix=f"a multiple of {processes}")
    size = max(
        n for n in range(1, min(steps.micro_batch or room or share, share) + 1) if not share % n
    )
    return size, share // size


def fit(
    space: Workspace,
    name: str,
    steps: Steps,
    load: Load,
    seed: int,
    make_trainer: Callable[[Arguments], Any],
    *,
    tokens: int | None = None,
    passes: float | None = None,
    finish: Callable[[Path], None] | None = None,
    keep_checkpoints: bool = False,
) -> Path:
    """`finish` may rewrite the saved folder. Kept checkpoints become its folders `step-N`."""
    folder, work = space.out / "models" / name, space.out / "work" / "checkpoints" / name
    if not folder.exists():
        if space.is_first:
            _remove_unfinished(work)
        space.wait()
        last = max(work.glob("checkpoint-*"), key=_step, default=None)
        set_seed(seed)
        arguments = _arguments(space.config.hardware, steps, load, seed, work)
        if last:
            _check_sharded_alike(last, "fsdp" in arguments)
        trainer = make_trainer(arguments | {"save_total_limit": None if keep_checkpoints else 2})
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(_Watcher(space, name))
        parameters = sum(each.numel() for each in trainer.model.parameters())
        with writing_to(work), _without_denormals():
            # A kill after the last checkpoint leaves no step to take; `train` then only loads it.
            trainer.train(resume_from_checkpoint=last and str(last))
            trainer.save_model(str(work / "final"))
        losses, rewards = (_logged(trainer, key) for key in ("loss", "reward"))
        training = Training(
            f"models/{name}",
            seed,
            parameters,
            steps.steps,
            tokens,
            passes,
            losses[-1],
            _curve(losses),
            _curve(rewards),
            _step(last) if last else 0,
            PartialState().num_processes,
            next(reversed(_logged(trainer, _RATE)), None),
        )
        if trainer.args.device.type != "cpu":  # the next model needs the room
            trainer.accelerator.free_memory()
        del trainer
        space.wait()

        def fill(partial: Path) -> None:
            for path in (work / "final").iterdir():
                path.rename(partial / path.name)
            if finish:
                finish(partial)
            for each in work.glob("checkpoint-*") if keep_checkpoints else ():
                kept = partial / f"step-{_step(each)}"
                shutil.copytree(each, kept, ignore=shutil.ignore_patterns(*_STATE_FILES))
            for model in (partial, *partial.glob("step-*")):
                (model / "training_args.bin").unlink(missing_ok=True)  # a pickle, of use to no one
                make_portable(model)
            (partial / _TRAINING).write_bytes(to_document(training))

        space.folder(f"models/{name}", fill)
    if space.is_first:
        shutil.rmtree(work, ignore_errors=True)
    space.trainings.append(space.read(folder / _TRAINING, Training))
    return folder


def _arguments(hardware: Hardware, steps: Steps, load: Load, seed: int, work: Path) -> Arguments:
    state = PartialState()
    on_cpu = state.device.type == "cpu"
    # A T4 or V100 only emulates bfloat16, which is slower than float32.
    is_quick = state.device.type == "cuda" and torch.cuda.is_bf16_supported(
        including_emulation=False
    )
    is_bfloat16 = hardware.precision == "bfloat16" or (hardware.precision == "auto" and is_quick)
    layout = layout_for(load, hardware, memory_of(state.device), state.num_processes, is_bfloat16)
    size, accumulation = batch_parts(steps, "", layout.sequences)
    arguments = {
        "output_dir": str(work),
        "seed": seed,
        "max_steps": steps.steps,
        "per_device_train_batch_size": size,
        "gradient_accumulation_steps": accumulation,
        "learning_rate": steps.learning_rate,
        "lr_scheduler_type": "warmup_stable_decay",
        "lr_scheduler_kwargs": {"num_decay_steps": steps.steps * 2 // 5, "decay_type": "linear"},
        "warmup_steps": steps.steps // 20,
        "adam_beta2": 0.95,
        "weight_decay": 0.01,
        "save_steps": steps.save_every,
        "logging_steps": 1,  # a mean over several steps would differ across a resume
        "logging_nan_inf_filter": False,
        "log_level_replica": "passive",
        "report_to": "none",
        "disable_tqdm": True,
        "use_cpu": on_cpu,
        "bf16": is_bfloat16,
        "dataloader_pin_memory": state.device.type == "cuda",
        "ddp_find_unused_parameters": False,
        "activation_checkpointing": layout.is_checkpointed,
        "include_num_input_tokens_seen": "all",  # for the rate
    }
    if layout.is_sharded and state.device.type not in _UNSHARDED:
        own = {"version": 2, "activation_checkpointing": layout.is_checkpointed}
        arguments |= {"fsdp": True, "fsdp_config": own, "activation_checkpointing": False}
    return arguments


class _Watcher(TrainerCallback):
    def __init__(self, space: Workspace, name: str) -> None:
        self._space, self._name = space, name

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if (loss := given["logs"].get("loss")) is None:
            return
        if not math.isfinite(loss):
            cause = f"training {self._name} diverged at step {state.global_step}"
            raise UnseenError(cause, fix="a lower learning_rate, and --restart")
        rate = given["logs"].get(_RATE)
        self._space.say(f"training {self._name}", state.global_step, state.max_steps, loss, rate)

    def on_save(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        self._space.wait()
        if self._space.is_first:
            Path(args.output_dir, f"checkpoint-{state.global_step}", _WHOLE).touch()


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Near a loss of 0, gradients get so small that a CPU computes with them more slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _check_sharded_alike(checkpoint: Path, is_sharded: bool) -> None:
    """FSDP stores the optimiser's state in a form of its own."""
    if any(checkpoint.glob("*_fsdp*")) != is_sharded:
        how = "on one device" if is_sharded else "sharded over several GPUs"
        raise UnseenError(
            f"{checkpoint} is of a model {how}, and can only go on that way",
            fix=f"the earlier command, or delete {checkpoint.parent} to begin this model again",
        )


def _remove_unfinished(work: Path) -> None:
    for each in work.glob("*"):
        if each.is_dir() and not (each / _WHOLE).exists():
            shutil.rmtree(each)


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


def _logged(trainer: Any, key: str) -> list[float]:
    return [float(entry[key]) for entry in trainer.state.log_history if {key, "loss"} <= {*entry}]


def _curve(values: list[float]) -> list[float]:
    parts = np.array_split(values, min(len(values), _CURVE_POINTS)) if values else []
    return [float(part.mean()) for part in parts]


def make_portable(folder: Path) -> None:
    """So that it opens in Transformers 4 too, which evaluation and serving tools often pin.

    Each change is another spelling of the same setting, and Transformers 5 reads both.
    """
    _edit(folder / "config.json", _model)
    _edit(folder / "tokenizer_config.json", _tokenizer)


def _edit(path: Path, change: Callable[[Settings], None]) -> None:
    settings = json.loads(path.read_bytes())
    change(settings)
    path.write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n", "utf-8")


def _model(settings: Settings) -> None:
    if "use_cache" in settings:  # the trainer turns it off, which would slow generation
        settings["use_cache"] = True
    # Version 4 passes over `rope_parameters` in silence, and runs with the wrong positions.
    rope = settings.get("rope_parameters") or {}
    if "rope_theta" in rope:
        settings["rope_theta"] = rope["rope_theta"]
        if rope.get("rope_type", "default") != "default":
            settings["rope_scaling"] = rope


def _tokenizer(settings: Settings) -> None:
    if settings.get("tokenizer_class") == "TokenizersBackend":
        settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    if isinstance(settings.get("extra_special_tokens"), list):
        settings["additional_special_tokens"] = settings.pop("extra_special_tokens")
