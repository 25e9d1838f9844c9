"""`hf://datasets/OWNER/NAME[@REVISION][/PATH]`: its files, to stream or to keep in the cache.

The `configs` in the header of its README say which files are its data. The rules are those of the
`datasets` library: a configuration has `data_files`, which are globs, perhaps for each split, that
start from its `data_dir`.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from unseen.common.messages import UnseenError, cause_of
from unseen.corpus.storage import remote
from unseen.corpus.storage.remote import fixed_steps, is_under

_ADDRESS = re.compile(
    r"(?P<top>hf://datasets/(?P<repo>[\w.-]+/[\w.-]+)"
    r"(?:@(?P<revision>refs/convert/\w+|refs/pr/\d+|[^/]+))?)(?:/(?P<pattern>.*))?"
)
_PARQUET = "refs/convert/parquet"
# Up to this many folders are listed one by one. More would spare few names for many requests.
_MOST_FOLDERS = 64
_Globs = Callable[[Any], list[str]]  # what to list, given the README's `configs`

# Smaller copies of the data, such as FineWeb's `sample-10BT`.
_SAMPLE = re.compile(r"sample([-_]?\d\w*)?", re.IGNORECASE)
_NOT_DATA = re.compile(r"eval\.yaml|README\.md|\..*")  # the first tells the Hub how to score


class NotOnHubError(UnseenError):
    """The repository answered, and has no such revision or file."""


@dataclass(frozen=True)
class HubFile:
    address: str
    repo: str
    commit: str
    name: str
    size: int
    blob: str  # the same in every commit that leaves the file alone

    def describe(self) -> tuple[int, str]:
        return self.size, f"blob:{self.blob}"

    def read(self, start: int, size: int) -> bytes:
        """The request that `HfFileSystem` makes, but without asking first for every file's name."""
        from huggingface_hub import constants, hf_hub_url, utils

        where: Any = {"revision": self.commit, "endpoint": os.environ.get("HF_ENDPOINT")}
        url = hf_hub_url(self.repo, self.name, repo_type="dataset", **where)
        if (end := min(start + size, self.size)) <= start:
            return b""
        headers = utils.build_hf_headers() | {"range": f"bytes={start}-{end - 1}"}
        try:
            timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
            reply = utils.http_backoff("GET", url, headers=headers, timeout=timeout)
            utils.hf_raise_for_status(reply)
            return reply.content
        except Exception as error:
            if _is_refusal(error):  # the caller tries any other failure again
                raise _failed(self.address, self.repo, error) from None
            raise

    def download(self) -> Path:
        from huggingface_hub import hf_hub_download

        where = {"revision": self.commit, "endpoint": os.environ.get("HF_ENDPOINT")}
        try:
            return Path(hf_hub_download(self.repo, self.name, repo_type="dataset", **where))  # type: ignore[call-overload]
        except Exception as error:
            raise _failed(self.address, self.repo, error) from None


@dataclass(frozen=True)
class _Listing:
    """Some files of one commit. It has no commit if the revision does not exist."""

    commit: str
    rows: list[tuple[str, int, str]]  # name, size and blob
    configs: Any = None  # from the README

    def files(self, top: str, repo: str) -> dict[str, HubFile]:
        return {row[0]: HubFile(f"{top}/{row[0]}", repo, self.commit, *row) for row in self.rows}


def files_of(address: str, may_be_offline: bool) -> tuple[str, str, dict[str, HubFile]]:
    """The repository's address, the rest of `address`, and the files that it may name."""
    parts = _ADDRESS.fullmatch(address)
    if not parts:
        raise UnseenError(f"{address} names no data set", fix="hf://datasets/OWNER/NAME/PATH")
    top, repo, pattern = parts["top"], parts["repo"], parts["pattern"] or ""
    revision = unquote(parts["revision"] or "main").replace("~parquet", _PARQUET)
    listing = _listing(address, repo, revision, lambda _: [pattern], may_be_offline)
    if not listing.commit:
        raise NotOnHubError(f"{address}: {repo} has no revision {revision}")
    files = listing.files(top, repo)
    if not pattern.strip("/") and revision != _PARQUET:  # the README describes the originals
        globs = _data_globs(listing.configs, repo)
        files = {name: files[name] for name in _matching(files, globs)}
        if listing.configs and not files:
            cause = f"no file matches the `configs` in the README of {top}"
            raise NotOnHubError(cause, fix=f"name the files: {top}/PATH")
    return top, pattern, files


def split_files(repo: str, config: str, split: str) -> list[HubFile]:
    """From the Hub's Parquet copy, whose layout is fixed, or else as the README has them."""
    top = f"hf://datasets/{repo}"
    in_copy = f"{config}/{split}/*.parquet"
    in_original = partial(_split_globs, repo=repo, config=config, split=split)
    places: list[tuple[str, str, _Globs]] = [
        (f"{top}@~parquet", _PARQUET, lambda _: [in_copy]),
        (top, "main", in_original),
    ]
    for place, revision, globs in places:
        what = f"{place} (configuration {config}, split {split})"
        listing = _listing(what, repo, revision, globs, may_be_offline=True)
        files = listing.files(place, repo)
        if names := list(_matching(files, globs(listing.configs))):
            return [files[name] for name in sorted(names, key=lambda name: name.split("/"))]
    raise NotOnHubError(f"no file matches {what}", fix=f"name the files: {top}/PATH")


def _ask(address: str, repo: str, revision: str, globs: _Globs) -> _Listing:
    from huggingface_hub import HfApi, errors
    from huggingface_hub.hf_api import RepoFile

    api = HfApi(endpoint=os.environ.get("HF_ENDPOINT"))

    @cache
    def tree(folder: str, recursive: bool) -> list[Any]:
        where: Any = {"revision": commit, "repo_type": "dataset", "recursive": recursive}
        try:
            return list(api.list_repo_tree(repo, folder or None, **where))
        except errors.EntryNotFoundError:
            return []

    def walk(folder: str, steps: list[str]) -> list[Any]:
        """Opens only the folders that the glob can lead into."""
        if not steps or steps[0] == "**":
            return tree(folder, True)
        if len(steps) > 1 and fixed_steps(steps):
            return walk(f"{folder}/{steps[0]}".lstrip("/"), steps[1:])
        met = [e for e in tree(folder, False) if is_under(e.path.split("/")[-1:], steps[:1])]
        folders = [each.path for each in met if not isinstance(each, RepoFile)]
        if len(folders) > _MOST_FOLDERS:
            return tree(folder, True)
        return met + [each for inner in folders for each in walk(inner, steps[1:])]

    try:
        # Without `expand`, the answer names every file in the repository.
        info = api.dataset_info(repo, revision=revision, expand=["sha", "cardData"])
        commit, configs = info.sha or revision, info.card_data and info.card_data.get("configs")
        found = [e for glob in globs(configs) for e in walk("", [*filter(None, glob.split("/"))])]
    except errors.RevisionNotFoundError:
        return _Listing("", [])  # kept too, so that offline the answer is the same
    except Exception as error:
        is_final = isinstance(error, errors.RepositoryNotFoundError | errors.OfflineModeIsEnabled)
        if is_final or _is_refusal(error):
            raise _failed(address, repo, error) from None
        raise
    rows = [(each.path, each.size, each.blob_id) for each in found if isinstance(each, RepoFile)]
    return _Listing(commit, rows, configs)


def _listing(
    address: str, repo: str, revision: str, globs: _Globs, may_be_offline: bool
) -> _Listing:
    """Kept, so that offline the cache is known to hold all of a folder and not just some."""
    from huggingface_hub import constants

    key = hashlib.sha256(os.fsencode(address)).hexdigest()[:16]
    kept = Path(constants.HF_ASSETS_CACHE, "unseen", quote(f"{repo}@{revision}.{key}", safe=""))
    try:
        ask = partial(_ask, address, repo, revision, globs)
        listing = remote.retried(ask, f"get {address}", remote.FIRST_PATIENCE_SECONDS)
    except UnseenError:
        # A corpus may have grown since, so it is never listed from memory.
        if may_be_offline:
            with suppress(OSError, ValueError, TypeError):
                return _Listing(*json.loads(kept.read_bytes()))
        raise
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        draft = kept.with_name(f"{kept.name}.{os.getpid()}")
        draft.write_text(json.dumps([listing.commit, listing.rows, listing.configs]))
        draft.replace(kept)
    return listing


def _is_refusal(error: BaseException | None) -> bool:
    """The library wraps some refusals in errors of other kinds."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return error is not None and (status in (401, 403) or _is_refusal(error.__cause__))


def _failed(address: str, repo: str, error: Exception) -> UnseenError:
    from huggingface_hub.errors import GatedRepoError

    cause = cause_of(error)
    fix = "check the name and the network, or give a local copy"
    if _is_refusal(error):
        # To a stranger, the Hub answers alike for a private data set and for none.
        is_gated = isinstance(error, GatedRepoError)
        cause = f"cause: {repo} is {'gated' if is_gated else 'private, gated or misspelt'}"
        fix = (
            f"ask for access at https://huggingface.co/datasets/{repo}, then set HF_TOKEN to a"
            " token of that account that may read gated repositories"
        )
    return UnseenError(f"cannot get {address}", cause, fix=fix)


def _data_globs(configs: Any, repo: str) -> list[str]:
    """Of every configuration but the samples. Other text left unread would pass for clean."""
    named = [(name, glob) for name, _, glob in _globs(configs, repo, "**")]
    whole = [glob for name, glob in named if not _SAMPLE.fullmatch(name)]
    return whole or [glob for _, glob in named] or ["**"]


def _split_globs(configs: Any, repo: str, config: str, split: str) -> list[str]:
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


def _matching(names: Iterable[str], globs: Iterable[str]) -> Iterator[str]:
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
