"""One writer at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unseen.errors import UnseenError


@contextmanager
def locked(path: Path, shared: bool = False, name: object = None) -> Iterator[None]:
    """The system drops this lock when the process dies, so none is ever stale."""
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
