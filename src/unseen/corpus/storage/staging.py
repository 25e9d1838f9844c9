"""Outputs that appear whole or not at all: each is written as a draft, and then moved in.

A new file or folder is renamed into place. A folder that must outlive the run, since it holds work
to resume from, is filled by `engine.stores.publish`.
"""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unseen.common.messages import UnseenError, some_of, writing_to
from unseen.corpus.storage.buckets import writable


@contextmanager
def whole_file(out: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> Iterator[Path]:
    """A path to write to, which becomes `out` at the end. No other kind of file is replaced."""
    if location := writable(out):
        with writing_to(location.address), tempfile.TemporaryDirectory() as folder:
            local = Path(folder, out.name)
            if location.entry():
                location.download(local)
                if not is_of_kind(local):
                    cause = f"--out {location.address} exists and is not {kind}"
                    raise UnseenError(cause, fix="a new file name")
                local.unlink()
            yield local
            location.upload(local)
        return
    with writing_to(out):
        if out.exists() and not (out.is_file() and (not out.stat().st_size or is_of_kind(out))):
            raise UnseenError(f"--out {out} exists and is not {kind}", fix="a new file name")
        out.parent.mkdir(parents=True, exist_ok=True)
        partial = out.with_name(f".{out.name}.{os.getpid()}.partial")
        try:
            yield partial
            partial.replace(out)
        finally:
            partial.unlink(missing_ok=True)


def write_whole(out: Path, data: bytes) -> None:
    """For a file in a folder that the caller holds: whatever has that name is replaced."""
    with whole_file(out, "a file", Path.is_file) as draft:
        draft.write_bytes(data)


@contextmanager
def whole_folder(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` at the end. Only an empty one is replaced."""
    if location := writable(out):
        raise UnseenError(f"this cannot be written to {location.address}", fix="a local folder")
    with writing_to(out):
        target = out.resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise UnseenError(f"--out {out} exists and is not empty", fix="a new or empty folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unseen-", dir=target.parent) as scratch:
            (folder := Path(scratch, "draft")).mkdir()
            yield folder
            for path in filter(Path.is_file, folder.rglob("*")):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            if target.exists():
                target.rmdir()
            folder.replace(target)


def refuse_others(out: object, names: Iterable[str], earlier: str) -> None:
    """`names` are the files in `out` that no `earlier` job of this kind can have written."""
    if others := sorted(names):
        fix = f"a new or empty folder, or one that holds only {earlier}"
        raise UnseenError(f"--out {out} holds other files: {some_of(others)}", fix=fix)


def refuse_file(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UnseenError(f"--out {out} is a file, not a folder", fix="a new or empty folder")


def starts_with(path: Path, mark: str) -> bool:
    """Whether the file is there, with this mark of its kind near its start."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return mark.encode() in file.read(500)


@contextmanager
def locked(path: Path, shared: bool = False, name: object = None) -> Iterator[None]:
    """One writer at a time. The system drops the lock when the process dies, so none is stale."""
    # NFS gives an exclusive lock only on a file that is open for writing. No folder can be.
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnseenError(f"another run is writing to {name or path}") from None
        except OSError:
            pass  # some network file systems have no locks
        yield
    finally:
        os.close(descriptor)
