"""Lets threads call a function in forked processes, so that its Python runs on every core.

A fork shares the tables and the compiled kernels, so it starts at once and takes little memory.
"""

import ctypes
import gc
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import NoReturn, TypeVar

from unseen.common.messages import UnseenError

T = TypeVar("T")
R = TypeVar("R")

_SIGNAL_ON_PARENTS_DEATH = 1  # PR_SET_PDEATHSIG


@contextmanager
def in_processes(function: Callable[[T], R], count: int) -> Iterator[Callable[[T], R]]:
    """Gives the same function, for `count` threads. Its argument and result must pickle."""
    if count < 2 or sys.platform != "linux":  # elsewhere the system's libraries break on a fork
        yield function
        return
    workers: dict[int, Connection] = {}
    idle: SimpleQueue[Connection] = SimpleQueue()

    def call(argument: T) -> R:
        connection = idle.get()
        try:
            connection.send(argument)
            result, error = connection.recv()
        except (EOFError, OSError):
            fix = "the same command again; with fewer --workers if memory ran out"
            raise UnseenError("a worker was killed", fix=fix) from None
        finally:
            idle.put(connection)
        if error is not None:
            raise error
        return result

    try:
        for _ in range(count):
            ours, theirs = Pipe()
            # Python warns of other threads, but a worker takes none of their locks.
            with warnings.catch_warnings(action="ignore"), theirs:
                workers[os.fork() or _serve(function, theirs)] = ours
            idle.put(ours)
        yield call
    finally:
        for pid, connection in workers.items():
            connection.close()
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _serve(function: Callable[[T], R], connection: Connection) -> NoReturn:
    try:
        # An orphan would keep the lock on the output.
        ctypes.CDLL(None).prctl(_SIGNAL_ON_PARENTS_DEATH, signal.SIGKILL)
        for each in (signal.SIGINT, signal.SIGTERM):  # the parent ends the run in good order
            signal.signal(each, signal.SIG_IGN)
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # not the progress bar's
        gc.freeze()  # a collection would write to every shared object, and so copy it
        while True:
            argument = connection.recv()
            try:
                connection.send((function(argument), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                connection.send((None, error))
    finally:
        os._exit(0)
