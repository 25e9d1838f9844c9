"""Which files of a Hub data set are its data, by the `configs` in the header of its README.

The rules are those of the `datasets` library: a configuration has `data_files`, which are globs,
perhaps for each split, that start from its `data_dir`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from unseen.corpus.storage.remote import fixed_steps, is_under
from unseen.errors import UnseenError

# Smaller copies of the data, such as FineWeb's `sample-10BT`.
_SAMPLE = re.compile(r"sample([-_]?\d\w*)?", re.IGNORECASE)
_NOT_DATA = re.compile(r"eval\.yaml|README\.md|\..*")  # the first tells the Hub how to score


def data_globs(configs: Any, repo: str) -> list[str]:
    """Of every configuration but the samples. Other text left unread would pass for clean."""
    named = [(name, glob) for name, _, glob in _globs(configs, repo, "**")]
    whole = [glob for name, glob in named if not _SAMPLE.fullmatch(name)]
    return whole or [glob for _, glob in named] or ["**"]


def split_globs(configs: Any, repo: str, config: str, split: str) -> list[str]:
    """`config` and `split` may be "*"."""
    declared = [
        glob
        for name, own, glob in _globs(configs, repo, None)
        if fnmatchcase(name, config) and fnmatchcase(own, split)
    ]
    # Without a word in the README, a file is named after its split.
    loose = [f"data/{split}[-.]*", f"{split}[-.]*"] if config == "*" and split != "*" else []
    return declared or [f"{config}/{split}-*.parquet", *loose]


def _globs(configs: Any, repo: str, unnamed: str | None) -> Iterator[tuple[str, str, str]]:
    """A configuration, a split and a glob. `unnamed` stands in where no files are given."""
    try:
        for config in configs or []:
            for entry in _listed(config.get("data_files") or unnamed or []):
                part = {"split": "train", "path": entry} if isinstance(entry, str) else entry
                for path in _listed(part["path"]):
                    glob = "/".join([config.get("data_dir") or "", path])
                    steps = re.sub(r"\*\*(?=[^/])", "**/*", glob).split("/")
                    glob = "/".join(step for step in steps if step not in ("", "."))
                    yield str(config.get("config_name", "default")), str(part["split"]), glob
    except (AttributeError, KeyError, TypeError):
        raise UnseenError(
            f"cannot follow the `configs` in the README of {repo}",
            "expected: a list of configurations, whose data_files are paths or splits with a path",
            fix=f"name the files: hf://datasets/{repo}/PATH",
        ) from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def matching(names: Iterable[str], globs: Iterable[str]) -> Iterator[str]:
    """Unlike an address, such a glob names files and never a folder."""
    by_folder = defaultdict(list)  # a README may have thousands of globs
    for glob in set(globs):
        steps = glob.split("/")
        by_folder[tuple(steps[: fixed_steps(steps)])].append(steps)
    for name in names:
        own = name.split("/")
        near = (steps for n in range(len(own) + 1) for steps in by_folder.get(tuple(own[:n]), ()))
        if not _NOT_DATA.fullmatch(own[-1]) and any(_is_file_of(own, steps) for steps in near):
            yield name


def _is_file_of(name: list[str], steps: list[str]) -> bool:
    is_as_deep = "**" in steps or len(name) == len(steps)
    return is_as_deep and is_under(name[-1:], steps[-1:]) and is_under(name, steps)
