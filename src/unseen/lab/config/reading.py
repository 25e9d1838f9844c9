"""Reads a config file, and refuses a bad one by the key at fault."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import Field, fields, replace
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import Meta

from unseen.corpus.storage.encoding import text_of
from unseen.errors import UnseenError
from unseen.items.catalogue import known_name
from unseen.lab.config.consistency import check_consistency
from unseen.lab.config.presets import SECTIONS, preset
from unseen.lab.config.sections import FORMAT_VERSION, Config
from unseen.results.records import refuse_unknown, setting_of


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
        check_consistency(config)
    return config


@contextmanager
def under(place: str) -> Iterator[None]:
    """Errors name this file or key, and advise its section's keys in place of flags."""
    try:
        yield
    except UnseenError as error:
        text = re.sub(r"--(\w+)-field", r"\1_field =", str(error))
        raise UnseenError(f"{place}: {text}") from None


def allowed_values(key: Field) -> tuple[str, ...]:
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
    config = preset(recipe)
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
    if allowed := allowed_values(key):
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
