"""NFS is played by a stand-in that keeps the rules in flock(2)."""

import errno
import fcntl
import os

from unseen.common.messages import UnseenError
from unseen.corpus.storage.staging import locked


def is_free(path, shared=False):
    try:
        with locked(path, shared):
            return True
    except UnseenError:
        return False


def test_on_nfs_a_file_is_locked(monkeypatch, tmp_path):
    flock = fcntl.flock

    def nfs(descriptor, how):
        is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        if how & fcntl.LOCK_EX and is_read_only:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", nfs)
    (part := tmp_path / "part").touch()
    with locked(part):
        assert not is_free(part)


def test_runs_share_a_folder_or_one_has_it_alone(tmp_path):
    (out := tmp_path / "out").mkdir()
    with locked(out, shared=True):
        assert (is_free(out, shared=True), is_free(out)) == (True, False)
    with locked(out / ".." / "out"):
        assert (is_free(out, shared=True), is_free(out), is_free(tmp_path)) == (False, False, True)
    assert is_free(out)
    assert not any(out.iterdir())
