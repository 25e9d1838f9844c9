"""The libraries of the `lab` extra: whether they are there, and which versions."""

import os
import platform
from importlib.metadata import version
from importlib.util import find_spec

from unseen.common.messages import UnseenError, install_command

_LIBRARIES = ("torch", "transformers", "accelerate", "peft", "trl", "datasets", "matplotlib")


def require_extra() -> None:
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        raise UnseenError(
            f"the lab needs the `lab` extra; not installed: {', '.join(missing)}",
            fix=install_command("lab"),
        )
    # TRL reports every trainer that is made to the Hub, unless this is set.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # For a model without safetensors, Transformers would ask a bot on the Hub to convert it.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    from huggingface_hub import constants
    from transformers.utils import logging

    constants.HF_HUB_DISABLE_TELEMETRY = os.environ["HF_HUB_DISABLE_TELEMETRY"] != "0"
    logging.disable_progress_bar()
    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        logging.set_verbosity_error()


def versions() -> dict[str, str]:
    names = ("unseen", *_LIBRARIES[:-1], "tokenizers")  # those that results depend on
    present = filter(find_spec, names)  # `detect` needs none of them for a server
    return {"python": platform.python_version()} | {name: version(name) for name in present}
