"""Makes a saved model open in Transformers 4 too, which evaluation and serving tools often pin."""

import json  # not orjson, which makes a float of a tokenizer's 31-digit model_max_length
from collections.abc import Callable
from pathlib import Path
from typing import Any

Settings = dict[str, Any]


def make_portable(folder: Path) -> None:
    """Each change is another spelling of the same setting, and Transformers 5 reads both."""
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
