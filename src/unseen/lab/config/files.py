"""Reads a config file, refusing a bad one by the key at fault, and writes a preset as one."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import Field, dataclass, fields, replace
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import Meta

from unseen.common.messages import UnseenError
from unseen.corpus.storage.encoding import text_of
from unseen.corpus.storage.staging import whole_file
from unseen.items.catalogue import known_name
from unseen.lab.config.presets import PURPOSES, SECTIONS, preset_names
from unseen.lab.config.presets import preset as find_preset
from unseen.lab.config.sections import FORMAT_VERSION, Config, Problems, Steps
from unseen.results.records import refuse_unknown, setting_of

_BUILT_IN_GRADES = (2, 5, 8)

# Longer lists of allowed values are left to the docs, and to the error for a wrong one.
_MAX_LISTED = 8


def read_config(path: str | Path) -> Config:
    path = Path(path).expanduser()
    try:
        table = tomllib.loads(text_of(path.read_bytes()))
    except OSError as error:
        cause = f"cannot read {path}: {error.strerror}"
        raise UnseenError(cause, fix=f"unseen lab init RECIPE --out {path}") from None
    except tomllib.TOMLDecodeError as error:
        raise UnseenError(f"{path} is not valid TOML: {error}") from None
    with under(str(path)):
        config = _config(table, path.absolute().parent)
        _check_consistency(config)
    return config


@contextmanager
def under(place: str) -> Iterator[None]:
    """Errors name this file or key, and advise its section's keys in place of flags."""
    try:
        yield
    except UnseenError as error:
        text = re.sub(r"--(\w+)-field", r"\1_field =", str(error))
        raise UnseenError(f"{place}: {text}") from None


def _allowed_values(key: Field) -> tuple[str, ...]:
    kind = _element(key)
    return get_args(kind) if get_origin(kind) is Literal else tuple(key.metadata["among"])


def _element(key: Field) -> Any:
    return get_args(key.type)[0] if get_origin(key.type) is tuple else key.type


def _config(table: dict[str, Any], folder: Path) -> Config:
    version, recipe = table.pop("format_version", FORMAT_VERSION), table.pop("recipe", None)
    if version != FORMAT_VERSION:
        raise UnseenError(f"format_version is {version!r}, and this release reads {FORMAT_VERSION}")
    if not isinstance(recipe, str) or recipe not in SECTIONS:
        found = "missing" if recipe is None else repr(recipe)
        raise UnseenError(f"recipe is {found}", f"recipes: {', '.join(SECTIONS)}")
    config = find_preset(recipe)
    refuse_unknown(table, ("seeds", *SECTIONS[recipe]))
    if "seeds" in table:
        key = next(each for each in fields(config) if each.name == "seeds")
        config = replace(config, seeds=_value("seeds", key, table.pop("seeds"), folder))
    for name, given in table.items():
        if not isinstance(given, dict):
            raise UnseenError(f"{name} must be a section", fix=f"[{name}], with keys below it")
        section = getattr(config, name)
        keys = {key.name: key for key in fields(section)}
        refuse_unknown(given, keys, f"{name}.")
        values = {k: _value(f"{name}.{k}", keys[k], value, folder) for k, value in given.items()}
        config = replace(config, **{name: replace(section, **values)})
    model = _anchored(config.model.name, folder)
    if config.model.name and Path(model).exists():
        config = replace(config, model=replace(config.model, name=model))
    return config


def _value(name: str, key: Field, value: Any, folder: Path) -> Any:
    kind, limits = _element(key), key.metadata
    if allowed := _allowed_values(key):
        kind, name = Literal[allowed], f"{name}, one of {', '.join(allowed)},"
    elif kind in (int, float):
        kind = Annotated[kind, Meta(ge=limits["least"], le=limits["most"])]
    elif kind is str:
        kind = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
    if get_origin(key.type) is not tuple:
        value = setting_of(kind, value, name)
        return _anchored(value, folder) if limits["is_path"] else value
    values = setting_of(GenericAlias(tuple, (kind, ...)), value, name)
    if len(set(values)) < len(values):
        raise UnseenError(f"{name} holds a value twice: {value!r}")
    return values


def _anchored(path: str, folder: Path) -> str:
    """Addresses, and the names of well-known benchmarks, stay as they are."""
    local = folder / os.path.expanduser(path)  # noqa: PTH111  this one tolerates "~nobody"
    if not path or "://" in path or (known_name(path) and not local.exists()):
        return path
    return str(local)


def _check_consistency(config: Config) -> None:
    for is_wrong, cause, fix in _rules(config):
        if is_wrong:
            raise UnseenError(cause, fix=fix)


def _rules(config: Config) -> Iterator[tuple[object, str, str]]:
    used = {name: getattr(config, name) for name in SECTIONS[config.recipe]}
    yield not config.seeds, "seeds is empty", "seeds = [0, 1, 2]"
    yield (
        config.scoring.method == "tests" and not config.scoring.run_tests,
        "scoring.method is `tests`, which runs the model's code on this machine, with no sandbox",
        "scoring.run_tests = true, in a container",
    )
    for name, section in used.items():
        if isinstance(section, Problems):
            is_empty = not section.path and not section.items
            yield is_empty, f"{name}.items is 0, and {name}.path is empty", "set either"
    if "boundary" in used:
        yield from _bounded_rules(config)
    if "benchmark" in used:
        yield from _tuned_rules(config)


def _bounded_rules(config: Config) -> Iterator[tuple[object, str, str]]:
    for name in {"tests", "problems"}.intersection(SECTIONS[config.recipe]):
        source = getattr(config, name)
        is_ungraded = source.task == "puzzles" and not source.path
        yield is_ungraded, f"{name}.task is puzzles, which have no grade", "arithmetic"
    yield (
        not config.boundary.path and config.boundary.grade not in _BUILT_IN_GRADES,
        f"boundary.grade is {config.boundary.grade}, for which there is no built-in filter",
        "2, 5 or 8, or boundary.path",
    )
    is_idle = config.boundary.random_arm and config.recipe != "twins"
    yield is_idle, "boundary.random_arm is only for twins", "boundary.random_arm = false"
    if config.recipe == "intervene":
        yield (
            config.grpo.batch_size % config.grpo.generations,
            "grpo.batch_size is not a multiple of grpo.generations",
            f"grpo.batch_size = {4 * config.grpo.generations}",
        )
        yield (
            config.pretraining.size in config.intervene.sizes,
            "intervene.sizes holds pretraining.size, which is trained anyway",
            "only other sizes",
        )
    if config.recipe == "inject":
        concept = config.concept
        yield not concept.doses, "concept.doses is empty", "concept.doses = [0, 100]"
        yield (
            bool(concept.path) != bool(concept.questions),
            "concept.path and concept.questions go together",
            "set both, or neither",
        )
        yield not concept.path and not concept.items, "concept.items is 0", "concept.items = 100"
        for key in ("steps", "steps_after"):
            is_uneven = getattr(concept, key) % concept.score_every
            yield (
                is_uneven,
                f"concept.{key} is not a multiple of concept.score_every",
                "one that is",
            )


def _tuned_rules(config: Config) -> Iterator[tuple[object, str, str]]:
    is_dose = config.recipe == "dose"
    kinds = (config.dose.kind,) if is_dose else config.contaminate.arms
    yield config.benchmark.items == 1, "benchmark.items is 1, which has no halves", "2 or more"
    yield (
        config.benchmark.path
        and not config.duplicates.path
        and {"semantic", "template"} & {*kinds},
        "duplicates.path is empty, and only a generated benchmark makes its own duplicates",
        "unseen expand BENCHMARK --out FILE; rewordings take --endpoint URL --model NAME too",
    )
    yield (
        config.duplicates.path and not config.benchmark.path,
        "duplicates.path is set, and benchmark.path is not",
        "the benchmark that they duplicate",
    )
    if not is_dose:
        yield "clean" not in kinds, "contaminate.arms lacks clean, the baseline", "add it"
        yield (
            bool(config.contaminate.genre) != ("same-genre" in kinds),
            "contaminate.genre and the arm same-genre go together",
            "set both, or neither",
        )
        return
    yield 0 not in config.dose.rates, "dose.rates lacks 0, the baseline", "add it"
    examples = examples_trained(config.tuning)
    for rate in filter(None, config.dose.rates):
        yield (
            round(rate * examples) < 1,
            f"dose.rates: {rate:g} of {examples:,} examples is less than one duplicate",
            f"raise tuning.steps times tuning.batch_size to {round(1 / rate):,} or more",
        )


def examples_trained(steps: Steps) -> int:
    return steps.steps * steps.batch_size


@dataclass(frozen=True)
class InitResult:
    path: str
    recipe: str
    preset: str
    presets: list[str]  # all that the recipe has


def init(recipe: str, out: str | Path, *, preset: str = "small") -> InitResult:
    """Writes a config file for `run`. A file that is there with other contents is not replaced."""
    out = Path(out).expanduser()
    text = to_toml(find_preset(recipe, preset), preset).encode()
    with whole_file(out, "this preset, unedited", lambda old: old.read_bytes() == text) as partial:
        partial.write_bytes(text)
    return InitResult(str(out), recipe, preset, preset_names(recipe))


def to_toml(config: Config, preset: str) -> str:
    parts = {each.name: each for each in fields(config)}
    lines = [
        f"# {PURPOSES[config.recipe]}",
        f"# The preset `{preset}`. Run it with: unseen lab run FILE --out DIR",
        "# Paths count from this file's folder. A key left out has its value in `small`.",
    ]
    if config.hardware.fsdp:
        lines.append("# Untrained and untuned. Set corpus.path: generated problems are too few.")
    lines += [
        "",
        f"format_version = {FORMAT_VERSION}",
        f'recipe = "{config.recipe}"',
        _line(parts["seeds"], config.seeds),
    ]
    for name in SECTIONS[config.recipe]:
        section = getattr(config, name)
        lines += ["", f"# {parts[name].metadata['doc']}", f"[{name}]"]
        keys = sorted(fields(section), key=lambda key: key.name.endswith("_field"))
        lines += [_line(key, getattr(section, key.name)) for key in keys]
    return "\n".join(lines) + "\n"


def _line(key: Field, value: Any) -> str:
    allowed = _allowed_values(key)
    listed = f": {', '.join(allowed)}" if 0 < len(allowed) <= _MAX_LISTED else ""
    return f"{f'{key.name} = {json.dumps(value)}':<30}  # {key.metadata['doc']}{listed}"
