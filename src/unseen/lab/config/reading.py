"""Reads a config file, and refuses a bad one by the key at fault."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from unseen.corpus.encoding import as_utf8, decode
from unseen.errors import UnseenError
from unseen.items.catalogue import known_name
from unseen.lab.config.consistency import check_consistency
from unseen.lab.config.presets import SECTIONS, preset
from unseen.lab.config.sections import FORMAT_VERSION, Config

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string in quotes",
}


def read_config(path: str | Path) -> Config:
    path = Path(path).expanduser()
    try:
        table = tomllib.loads(decode(b"".join(as_utf8(path.read_bytes(), iter(())))))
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
def under(place: str, as_keys: bool = True) -> Iterator[None]:
    """Errors name this file or key, and advise its section's keys in place of flags."""
    try:
        yield
    except UnseenError as error:
        text = re.sub(r"--(\w+)-field", r"\1_field =", str(error)) if as_keys else error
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
    _refuse_unknown(table, ("seeds", *SECTIONS[recipe]), "")
    if "seeds" in table:
        key = next(each for each in fields(config) if each.name == "seeds")
        config = replace(config, seeds=_value("seeds", key, table.pop("seeds"), folder))
    for name, given in table.items():
        if not isinstance(given, dict):
            raise UnseenError(f"{name} must be a section", fix=f"[{name}], with keys below it")
        section = getattr(config, name)
        keys = {key.name: key for key in fields(section)}
        _refuse_unknown(given, keys, f"{name}.")
        values = {k: _value(f"{name}.{k}", keys[k], value, folder) for k, value in given.items()}
        config = replace(config, **{name: replace(section, **values)})
    model = _anchored(config.model.name, folder)
    if config.model.name and Path(model).exists():
        config = replace(config, model=replace(config.model, name=model))
    return config


def _refuse_unknown(given: Collection[str], known: Collection[str], prefix: str) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            raise UnseenError(
                f"unknown key {prefix}{name}",
                f"keys here: {', '.join(known)}",
                fix=prefix + close[0] if close else None,
            )


def _value(name: str, key: Field, value: Any, folder: Path) -> Any:
    if get_origin(key.type) is not tuple:
        value = _single(name, key, value)
        return _anchored(value, folder) if key.metadata["is_path"] else value
    if not isinstance(value, list):
        raise UnseenError(f"{name} must be a list in brackets, not {value!r}")
    values = tuple(_single(name, key, each) for each in value)
    if len(set(values)) < len(values):
        raise UnseenError(f"{name} holds a value twice: {value!r}")
    return values


def _single(name: str, key: Field, value: Any) -> Any:
    if allowed := allowed_values(key):
        if value not in allowed:
            raise UnseenError(f"{name} cannot be {value!r}", f"values: {', '.join(allowed)}")
        return value
    kind, least, most = _element(key), key.metadata["least"], key.metadata["most"]
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise UnseenError(f"{name} must be {_KINDS[kind]}, not {value!r}")
    if kind in (int, float) and not least <= value <= most:
        limit = f"at most {most:,}" if value > most else f"at least {least}"
        raise UnseenError(f"{name} must be {limit}, not {value!r}")
    if kind is str and "\0" in value:
        raise UnseenError(f"{name} holds a null character")
    return kind(value)


def _anchored(path: str, folder: Path) -> str:
    """Addresses, and the names of well-known benchmarks, stay as they are."""
    local = folder / os.path.expanduser(path)  # noqa: PTH111  this one tolerates "~nobody"
    if not path or "://" in path or (known_name(path) and not local.exists()):
        return path
    return str(local)
