"""`init`: a preset as a commented TOML file."""

import json
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any

from unseen.corpus.storage.staging import whole_file
from unseen.lab.config.presets import PURPOSES, SECTIONS, preset_names
from unseen.lab.config.presets import preset as find_preset
from unseen.lab.config.reading import allowed_values
from unseen.lab.config.sections import FORMAT_VERSION, Config

# Longer lists of allowed values are left to the docs, and to the error for a wrong one.
_MAX_LISTED = 8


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
    allowed = allowed_values(key)
    listed = f": {', '.join(allowed)}" if 0 < len(allowed) <= _MAX_LISTED else ""
    return f"{f'{key.name} = {json.dumps(value)}':<30}  # {key.metadata['doc']}{listed}"
