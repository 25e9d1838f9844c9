"""Files, folders and globs to a list of shards, in a fixed order."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from unseen.common.messages import UnseenError
from unseen.corpus.storage import hub
from unseen.corpus.storage.buckets import Location
from unseen.corpus.storage.remote import Remote, address_of, as_path, fixed_steps, is_under
from unseen.corpus.storage.shard import Shard, printable

UNFINISHED = "_UNFINISHED"  # in a folder of copies that are still being written
DESKTOP_FILES = (".DS_Store", "Thumbs.db")  # left by looking at a folder, and nobody's work
COMPRESSED = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")

# What publishers and tools leave beside shards. Such a file is still read if it is named.
_SIDE_FOLDER = re.compile(r"__macosx|__pycache__|\.(git|hg|svn|unseen-.*|.*\.unseen-work)", re.I)
_SIDE_FILE = re.compile(
    r"""(readme|licen[cs]e|copying|notice|citation|changelog)(\.(md|txt|rst|cff))?
      | (md5|sha\d*|check)sums?(\.\w+)?
      | .*\.(md5|sha\d*|crc|sig|asc|lock|pyc)
      | dataset_(infos?|dict)\.json | state\.json | _success | _(common_)?metadata
      | thumbs\.db | desktop\.ini | __macosx | __pycache__ | \.ds_store | \._.* | \.unseen-.*
      | \.git(attributes|ignore|keep|modules)? | cachedir\.tag | .*\.(metadata|incomplete)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_NOTE = re.compile(r"(readme|licen[cs]e|copying|notice|citation|changelog)(\.\w+)?|.*\.asc", re.I)
_SAVED_DATA_SET = ("state.json", "dataset_info.json", "dataset_dict.json")
_SHARD = re.compile(r"\.(jsonl?|ndjson|parquet|arrow|feather|[ct]sv|warc|wet|tar|tgz|zip)\b", re.I)


@dataclass
class Listing:
    shards: list[Shard] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    side_files: list[Shard] = field(default_factory=list)  # those that are READMEs or descriptions
    reads_hidden: bool = False

    def passes_over(self, name: str, is_folder: bool) -> bool:
        is_hidden = name.startswith(".") and name != ".." and not self.reads_hidden
        return is_hidden or bool((_SIDE_FOLDER if is_folder else _SIDE_FILE).fullmatch(name))

    def with_notes(self) -> "Listing":
        """A README among a data set's shards describes them. In any other tree it is a document."""
        notes = {s.path.resolve(): s for s in self.side_files if _NOTE.fullmatch(s.path.name)}
        paths = [shard.path for shard in self.shards] if notes else []
        paths = [path for path in paths if not path.name.startswith(".")]
        others = (p for p in paths if not _SHARD.search(p.name) or p.name == "package.json")
        trees = {folder for path in others for folder in path.parents}
        data_sets = {folder for path in paths for folder in path.parents} - trees
        named = {path.resolve() for path in paths if _NOTE.fullmatch(path.name)}
        added = [s for at, s in notes.items() if at not in named and s.path.parent not in data_sets]
        read = {each.name for each in added}
        ignored = [name for name in self.ignored if name not in read]
        return Listing(self.shards + added, ignored, self.side_files)

    def descriptions(self) -> list[Shard]:
        """What `datasets` needs beside a folder's Arrow files, to load it."""
        arrow = (each.path for each in self.shards if each.path.suffix == ".arrow")
        folders = {folder for path in arrow for folder in path.parents[:2]}
        named = (each for each in self.side_files if each.path.name in _SAVED_DATA_SET)
        return [each for each in named if each.path.parent in folders]


def _is_of_use(name: str) -> bool:
    return name in _SAVED_DATA_SET or bool(_NOTE.fullmatch(name))


def list_corpus(paths: Sequence[str | Path], exclude: Path | None) -> Listing:
    """What a scan reads, which is all that a model may be trained on."""
    return list_shards(paths, exclude, hidden=True).with_notes()


def list_shards(
    paths: Sequence[str | Path],
    exclude: Path | None = None,
    download: bool = False,
    hidden: bool = False,
) -> Listing:
    """Each file once, however many names or links lead to it. `exclude` counts only if named.

    `download` keeps the Hub's files in its cache, for use offline. Otherwise they are streamed.
    """
    listing = Listing(reads_hidden=hidden)
    visited = {as_path(exclude).resolve()} if exclude else set()
    visited -= {Path(os.path.realpath(as_path(given))) for given in paths}
    for given in paths:
        path = Path(os.path.expanduser(given))  # noqa: PTH111  this one tolerates "~nobody"
        try:
            if str(given) and path.exists():
                _add(path, path if path.is_dir() else path.parent, listing, visited)
                continue
            if address := address_of(given):
                _add_remote(address, listing, visited, download)
                continue
            found = sorted(_glob(path, listing)) if _is_pattern(str(path)) else []
            if not found:
                raise _missing(str(given))
            root = next(parent for parent in path.parents if not _is_pattern(str(parent)))
            for each in found:
                _visit(each, root, listing, visited)
        except OSError as error:
            raise UnseenError(f"cannot read {error.filename or given}: {error.strerror}") from None
    return listing


def _add_remote(address: str, listing: Listing, visited: set[Path], download: bool) -> None:
    top, pattern, files = _remote_files(address, download)
    steps = [step for step in pattern.split("/") if step]
    fixed = fixed_steps(steps)
    names = sorted(name.split("/") for name in files if is_under(name.split("/"), steps))
    if not names:
        raise (hub.NotOnHubError if top[:2] == "hf" else UnseenError)(f"no file matches {address}")
    for name in names:
        size, file = files["/".join(name)]
        path, below = as_path(file.address), name[fixed:]
        if ".." in name:
            raise UnseenError(f"{file.address} has '..' in its name", fix="rename it")
        if path in visited or not visited.isdisjoint(path.parents):
            continue
        if name[-1] == UNFINISHED:
            raise _unfinished(file.address.rpartition("/")[0])
        visited.add(path)
        is_aside = any(listing.passes_over(step, is_folder=True) for step in below[:-1])
        if is_aside or (below and listing.passes_over(below[-1], is_folder=False)):
            listing.ignored.append(file.address)
            if not is_aside and _is_of_use(below[-1]):
                root = path.parents[len(below) - 1]
                listing.side_files.append(Shard(path, size, root, file.address, file))
            continue
        if download and isinstance(file, hub.HubFile):
            shard = Shard(path := file.download(), size, path, file.address)
        else:
            shard = Shard(path, size, path, file.address, file)
        listing.shards.append(replace(shard, root=path.parents[max(len(below), 1) - 1]))


def _remote_files(address: str, download: bool) -> tuple[str, str, dict[str, tuple[int, Remote]]]:
    """The bucket or repository, the rest of the address, and the files that it may name."""
    if address.startswith("hf://"):
        top, pattern, files = hub.files_of(address, download)
        return top, pattern, {name: (file.size, file) for name, file in files.items()}
    scheme, _, bucket, *steps = address.split("/")
    if not bucket or _is_pattern(bucket):
        raise UnseenError(f"{address} names no bucket", fix=f"{scheme}//BUCKET/PATH")
    root, fixed = Location(f"{scheme}//{bucket}"), "/".join(steps[: fixed_steps(steps)]).strip("/")
    if fixed and (entry := (root / fixed).entry()):
        sizes = {fixed: entry.size}
    else:
        entries = (root / fixed).entries()
        sizes = {f"{fixed}/{name}".lstrip("/"): each.size for name, each in entries.items()}
    return root.address, "/".join(steps), {n: (size, root / n) for n, size in sizes.items()}


def _unfinished(folder: object) -> UnseenError:
    cause = f"{folder} is the output of a run that did not finish"
    return UnseenError(cause, fix="that run's command again")


def _visit(path: Path, root: Path, listing: Listing, visited: set[Path]) -> None:
    if path.name == UNFINISHED:
        raise _unfinished(path.parent)
    if listing.passes_over(path.name, path.is_dir()):
        listing.ignored.append(printable(path))
        if _is_of_use(path.name) and path.is_file():
            listing.side_files.append(Shard(path, path.stat().st_size, root))
    elif path.exists():
        _add(path, root, listing, visited)
    elif _links_to_itself(path) or path.name.startswith(".#"):  # the second is an editor's lock
        listing.ignored.append(printable(path))
    else:
        raise UnseenError(f"{path} is a link to nothing", fix="restore its target or remove it")


def _add(path: Path, root: Path, listing: Listing, visited: set[Path]) -> None:
    real = path.resolve()
    if real in visited:
        return
    visited.add(real)
    if path.is_dir():
        for child in sorted(path.iterdir()):
            _visit(child, root, listing, visited)
    elif path.is_file():
        listing.shards.append(Shard(path, path.stat().st_size, root))
    else:
        raise UnseenError(f"{path} is a pipe or device, not a file", fix="save it to a file first")


def _links_to_itself(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def _is_pattern(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def _glob(pattern: Path, listing: Listing) -> Iterator[Path]:
    """Like `glob.glob`, whose `**` goes round and round in a loop of links."""
    if not _is_pattern(str(pattern)) or pattern.exists():
        yield from [pattern] if pattern.exists() else []
        return
    for folder in filter(Path.is_dir, _glob(pattern.parent, listing)):
        if pattern.name == "**":
            yield from _folders_under(folder, listing, set())
        else:
            names = fnmatch.filter((child.name for child in folder.iterdir()), pattern.name)
            yield from (folder / name for name in names)


def _folders_under(folder: Path, listing: Listing, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() not in visited:
        visited.add(folder.resolve())
        yield folder
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not listing.passes_over(child.name, is_folder=True):
                yield from _folders_under(child, listing, visited)


def _missing(given: str) -> UnseenError:
    if "://" in given:
        return UnseenError(f"{given} is not a path, s3://, gs:// or hf://", fix="download it first")
    if _is_pattern(given):
        return UnseenError(f"no file matches {given}")
    return UnseenError(f"no such file or folder: {given}")
