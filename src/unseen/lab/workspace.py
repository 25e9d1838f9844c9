"""A run's folder. Each step is done once, by the first process, and appears whole or not at all."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import orjson
from accelerate import PartialState

from unseen.common.messages import UnseenError, writing_to
from unseen.corpus.storage.staging import (
    locked,
    refuse_file,
    refuse_others,
    starts_with,
    whole_folder,
    write_whole,
)
from unseen.lab.config.presets import preset
from unseen.lab.config.sections import Config
from unseen.lab.inputs import digest
from unseen.lab.progress import OnProgress, Progress
from unseen.reporting.lab_page import PLOTS
from unseen.results.folder import REPORT
from unseen.results.lab import FORMAT_VERSION, RESULTS, RUN_FORMAT, Filtering, Overlap, Training
from unseen.results.records import from_json, to_document, to_lines

T = TypeVar("T")

RECORD = "run.json"
_CONTENTS = (RESULTS, REPORT, PLOTS, "data", "models", "scores", "work", RECORD)
# These change no result beyond rounding, so a run may resume with others.
_FREE_KEYS = (
    ".threads",
    ".micro_batch",
    ".save_every",
    ".activation_checkpointing",
    "scoring.batch_size",
)
# With others of these, the models are scored again. The method is also GRPO's reward.
_SCORING_KEYS = ("scoring.max_new_tokens", "scoring.run_tests")
_METHOD = "scoring.method"


@dataclass
class Workspace:
    config: Config
    out: Path
    progress: OnProgress
    data: dict[str, str]
    notes: list[str] = field(default_factory=list)
    overlap: list[Overlap] = field(default_factory=list)
    trainings: list[Training] = field(default_factory=list)
    filtering: Filtering | None = None
    skipped: int = 0

    @property
    def is_first(self) -> bool:
        return PartialState().is_main_process

    def wait(self) -> None:
        PartialState().wait_for_everyone()

    def say(
        self,
        activity: str,
        done: int = 0,
        total: int = 0,
        loss: float | None = None,
        rate: float | None = None,
    ) -> None:
        if self.is_first:
            self.progress(Progress(activity, done, total, loss, tokens_per_second=rate))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            if self.is_first:
                self.progress(Progress(text, is_note=True))

    def folder(self, name: str, fill: Callable[[Path], object]) -> Path:
        path = self.out / name
        if self.is_first and not path.exists():
            for left in path.parent.glob(".unseen-*"):  # by a run that was killed
                shutil.rmtree(left, ignore_errors=True)
            with whole_folder(path) as draft:
                fill(draft)
        self.wait()
        return path

    def file(self, name: str, make: Callable[[], bytes]) -> Path:
        path = self.out / name
        if self.is_first and not path.exists():
            write_whole(path, make())
        self.wait()
        return path

    def value(
        self,
        name: str,
        kind: type[T],
        compute: Callable[[], T],
        is_stale: Callable[[T], bool] | None = None,
    ) -> T:
        path = self.out / f"{name}.json"
        if is_stale and self.is_first and path.exists() and is_stale(self.read(path, kind)):
            with writing_to(path):
                path.unlink()
        return self.read(self.file(f"{name}.json", lambda: to_document(compute())), kind)

    def read(self, path: Path, kind: type[T]) -> T:
        try:
            return from_json(kind, orjson.loads(path.read_bytes()))
        except (OSError, ValueError) as error:
            raise UnseenError(f"{path} is damaged: {error}", fix="--restart") from None

    def rows(self, name: str, rows: Iterable[Any]) -> Path:
        """Saves data that the run has made, and records its hash."""
        lines = to_lines(rows)
        path = self.file(f"data/{name}.jsonl", lambda: lines)
        if path.read_bytes() != lines:
            raise UnseenError(f"{path} is not what this config makes", fix="--restart")
        self.data[f"data/{name}.jsonl"] = digest(path)
        return path


@contextmanager
def claimed(
    out: Path, file: Path, record: dict[str, Any], restart: bool
) -> Iterator[dict[str, Any]]:
    """Holds `out`, which may have the config `file` in it. Gives the record of its first start."""
    with ExitStack() as stack:
        if PartialState().is_main_process:
            with writing_to(out):
                _check_is_ours(out, file)
                out.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(out))
                _claim(out, record, restart)
        PartialState().wait_for_everyone()
        yield orjson.loads((out / RECORD).read_bytes())


def _check_is_ours(out: Path, file: Path) -> None:
    refuse_file(out)
    if not starts_with(out / RECORD, RUN_FORMAT):
        others = (path.name for path in out.glob("[!.]*") if path.resolve() != file.resolve())
        refuse_others(out, others, "a run to resume")


def _claim(out: Path, record: dict[str, Any], restart: bool) -> None:
    document = to_document({"format": RUN_FORMAT, "format_version": FORMAT_VERSION, **record})
    if restart:
        for path in (out / name for name in _CONTENTS):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    if not (out / RECORD).exists():
        write_whole(out / RECORD, document)
        return
    try:
        before, now = (_identity(text) for text in ((out / RECORD).read_bytes(), document))
    except (ValueError, KeyError, AttributeError, TypeError):
        raise UnseenError(f"{out / RECORD} is damaged", fix="--restart") from None
    if changed := [name for name in before | now if before.get(name) != now.get(name)]:
        raise UnseenError(
            f"{out} holds a run with another config or other data",
            *(f"{name}: was {before.get(name)}, is {now.get(name)}" for name in changed[:8]),
            fix="another --out, or --restart to delete that run",
        )


def _identity(document: bytes) -> dict[str, Any]:
    record = orjson.loads(document)
    found = {"format_version": record["format_version"]}
    free = (*_FREE_KEYS, *_SCORING_KEYS, *(() if "grpo" in record["config"] else (_METHOD,)))
    # For keys that an earlier release did not have.
    defaults = orjson.loads(to_document(preset(record["config"]["recipe"])))
    for name, value in record["config"].items():
        if isinstance(value, dict):
            keys = {f"{name}.{key}": each for key, each in (defaults[name] | value).items()}
            found |= {key: each for key, each in keys.items() if not key.endswith(free)}
        else:
            found[name] = value
    return found | record["data"]  # a path counts by the hash of what is there, so it may move
