"""`hf://datasets/OWNER/NAME[@REVISION][/PATH]`: its files, to stream or to keep in the cache."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

from unseen.corpus import remote
from unseen.errors import UnseenError

_ADDRESS = re.compile(
    r"(?P<top>hf://datasets/(?P<repo>[\w.-]+/[\w.-]+)"
    r"(?:@(?P<revision>refs/convert/\w+|refs/pr/\d+|[^/]+))?)(?:/(?P<pattern>.*))?"
)
_PARQUET = "refs/convert/parquet"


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
        from huggingface_hub import HfFileSystem

        files = HfFileSystem(endpoint=os.environ.get("HF_ENDPOINT"))
        path = f"datasets/{self.repo}@{self.commit}/{self.name}"
        with files.open(path, "rb", cache_type="none", size=self.size) as file:
            file.seek(start)
            return file.read(size)

    def download(self) -> Path:
        from huggingface_hub import hf_hub_download

        where = {"revision": self.commit, "endpoint": os.environ.get("HF_ENDPOINT")}
        try:
            return Path(hf_hub_download(self.repo, self.name, repo_type="dataset", **where))  # type: ignore[call-overload]
        except Exception as error:
            raise _failed(self.address, error) from None


def files_of(address: str, may_be_offline: bool) -> tuple[str, str, dict[str, HubFile]]:
    """The repository's address, the rest of `address`, and all its files, of one commit."""
    parts = _ADDRESS.fullmatch(address)
    if not parts:
        raise UnseenError(f"{address} names no data set", fix="hf://datasets/OWNER/NAME/PATH")
    top, repo = parts["top"], parts["repo"]
    revision = unquote(parts["revision"] or "main").replace("~parquet", _PARQUET)
    commit, rows = _listing(address, repo, revision, may_be_offline)
    if not commit:
        raise NotOnHubError(f"{address}: {repo} has no revision {revision}")
    files = {row[0]: HubFile(f"{top}/{row[0]}", repo, commit, *row) for row in rows}
    return top, parts["pattern"] or "", files


def _ask(address: str, repo: str, revision: str) -> tuple[str, list[tuple[str, int, str]]]:
    from huggingface_hub import HfApi, errors
    from huggingface_hub.hf_api import RepoFile

    try:
        api = HfApi(endpoint=os.environ.get("HF_ENDPOINT"))
        commit = api.dataset_info(repo, revision=revision).sha or revision
        tree = api.list_repo_tree(repo, recursive=True, revision=commit, repo_type="dataset")
        return commit, [(f.path, f.size, f.blob_id) for f in tree if isinstance(f, RepoFile)]
    except errors.RevisionNotFoundError:
        return "", []  # kept too, so that offline the answer is the same
    except (errors.RepositoryNotFoundError, errors.OfflineModeIsEnabled) as error:
        raise _failed(address, error) from None


def _listing(
    address: str, repo: str, revision: str, may_be_offline: bool
) -> tuple[str, list[tuple[str, int, str]]]:
    """Kept, so that offline the cache is known to hold all of a folder and not just some."""
    from huggingface_hub import constants

    kept = Path(constants.HF_ASSETS_CACHE, "unseen", quote(f"{repo}@{revision}.files", safe=""))
    try:
        ask = partial(_ask, address, repo, revision)
        commit, rows = remote.retried(ask, f"get {address}", remote.FIRST_PATIENCE_SECONDS)
    except UnseenError:
        with suppress(OSError, ValueError):
            if may_be_offline:  # a corpus may have grown since, so it is never listed from memory
                commit, rows = json.loads(kept.read_bytes())
                return commit, rows
        raise
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        draft = kept.with_name(f"{kept.name}.{os.getpid()}")
        draft.write_text(json.dumps([commit, rows]))
        draft.replace(kept)
    return commit, rows


def _failed(address: str, error: Exception) -> UnseenError:
    return UnseenError(
        f"cannot get {address}",
        f"cause: {type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}",
        fix="check the name and the network, set HF_TOKEN if it is gated, or give a local copy",
    )
