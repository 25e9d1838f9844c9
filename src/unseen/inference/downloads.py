"""Model files, pinned to a revision and cached."""

import os
from dataclasses import dataclass
from pathlib import Path

from unseen.common.messages import UnseenError, cause_of


@dataclass(frozen=True)
class PinnedModel:
    repo: str
    revision: str
    files: tuple[str, ...]


def model_folder(model: PinnedModel, *, without_it: str = "--depth lexical") -> Path:
    """The folder that holds the model's files. The network is used only if they are not cached."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = []
    for name in model.files:
        path = try_to_load_from_cache(model.repo, name, revision=model.revision)
        if not isinstance(path, str):
            try:
                path = hf_hub_download(model.repo, name, revision=model.revision)
            except Exception as error:  # each HTTP client and hub version has its own kinds
                command = f"hf download {model.repo} {' '.join(model.files)}"
                raise UnseenError(
                    f"the model {model.repo} is not cached, and could not be downloaded",
                    cause_of(error),
                    f"to get it, run with a network: {command} --revision {model.revision}",
                    "then copy the Hugging Face cache (HF_HOME) to this machine",
                    fix=f"{without_it}, which does not need it",
                ) from None
        paths.append(Path(path))
    return paths[0].parents[model.files[0].count("/")]


def cache_folder() -> Path:
    """Where results that are dear to compute, and safe to delete, are kept."""
    if chosen := os.environ.get("UNSEEN_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "unseen"
