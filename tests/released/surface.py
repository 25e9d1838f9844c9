"""python -m tests.released.surface: adds to surface.json the names that the manual shows."""

import dataclasses
import inspect
import json
import re
import runpy
import typing
from importlib import import_module
from pathlib import Path

import typer

from unseen.cli.app import app
from unseen.lab.config.presets import SECTIONS, preset_names
from unseen.lab.config.sections import Config

RELEASED = Path(__file__).with_name("surface.json")
ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "docs/reference.py"))
_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)
_PACKAGES = ("unseen", "unseen.boundary", "unseen.lab", "unseen.datatrove")


def surface():
    """Each name with its parts. An argument that has a position is given with it."""
    found = dict(_commands(typer.main.get_command(app), "unseen"))
    for recipe, sections in SECTIONS.items():
        found[f"recipe {recipe}"] = [*sections, *(f"--preset={p}" for p in preset_names(recipe))]
        for name in sections:
            found[f"section {name}"] = list(vars(getattr(Config(recipe), name)))
    for package in map(import_module, _PACKAGES):
        for name in (name for name in package.__all__ if not name.endswith("Warning")):
            _describe(getattr(package, name), f"{package.__name__}.{name}", found)
    return found


def _commands(command, name):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    flags = [each for each in command.params if each not in arguments]
    parts = [flag for each in flags for flag in (*each.opts, *each.secondary_opts)]
    yield f"$ {name}", [*map(str, range(len(arguments))), *parts]
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{name} {word}")


def _describe(thing, name, found):
    if dataclasses.is_dataclass(thing):
        _fields(thing, found)
    found[name] = list(_arguments(thing))
    if not inspect.isclass(thing):
        _fields(typing.get_type_hints(thing).get("return"), found)
        return
    for member in (each for each in vars(thing) if not each.startswith("_")):
        if callable(method := getattr(thing, member)):
            _describe(method, f"{name}.{member}", found)
        else:
            found[name].append(f".{member}")


def _arguments(thing):
    for place, each in enumerate(inspect.signature(thing).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield from REFERENCE["keywords_of"](thing, each.name)
        elif each.name != "self":
            yield each.name if each.kind is each.KEYWORD_ONLY else f"{place}:{each.name}"


def _fields(kind, found):
    """Of a result, and of the records in it."""
    for inner in typing.get_args(kind):
        _fields(inner, found)
    if dataclasses.is_dataclass(kind):  # two packages may each have a record of one name
        found.setdefault(f"result {kind.__name__}", []).extend(kind.__dataclass_fields__)
        for hint in typing.get_type_hints(kind).values():
            _fields(hint, found)


def shown():
    """What the manual and the README show. A result's fields count under the result's name."""
    pages = [p.read_text("utf-8") for p in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))]
    pages += REFERENCE["pages"]().values()
    code = (span for page in pages for span in _CODE.findall(page))
    words = set(re.findall(r"-{0,2}\w[\w-]*", " ".join(code)))
    words |= {word.lstrip("-").replace("-", "_") for word in words}  # flags are keywords too

    def is_shown(part):
        return part.isdigit() or re.split(r"[:.=]", part)[-1] in words

    return {
        name: parts
        for name, every in surface().items()
        if name.startswith("result") or is_shown(name.split()[-1])
        if (parts := list(filter(is_shown, every))) or not name.startswith("result")
    }


def released():
    return {name: parts.split() for name, parts in json.loads(RELEASED.read_text()).items()}


if __name__ == "__main__":
    old, new = released(), shown()
    both = {n: dict.fromkeys([*old.get(n, ()), *new.get(n, ())]) for n in sorted(old | new)}
    RELEASED.write_text(json.dumps({n: " ".join(p) for n, p in both.items()}, indent=1) + "\n")
