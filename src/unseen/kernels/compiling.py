"""How kernels are compiled: on first use, without the GIL, and cached on disk."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba.core import event

Kernel = Callable[..., Any]


def _compile(function: Kernel, **options: Any) -> Kernel:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # nowhere to write the cache, as in a read-only container
        return numba.njit(function, **options)


def kernel(function: Kernel) -> Kernel:
    """For code that makes no array. Counting references would cost more than its work."""
    return _compile(function, _nrt=False)


def inlined(function: Kernel) -> Kernel:
    """For a few lines in a kernel's inner loop."""
    return _compile(function, _nrt=False, forceinline=True)


def allocating(function: Kernel) -> Kernel:
    """For code that makes arrays."""
    return _compile(function)


def summing(function: Kernel) -> Kernel:
    """For code that makes arrays, and whose sums may be taken in any fixed order."""
    return _compile(function, fastmath={"reassoc", "contract"})


@contextmanager
def on_compiling(report: Callable[[int], None]) -> Iterator[None]:
    """Reports how many functions have been compiled so far. A cached one does not count."""

    class Listener(event.Listener):
        count, pid = 0, os.getpid()

        def on_start(self, _: event.Event) -> None:
            if self.pid == os.getpid():  # a forked worker has no terminal of its own
                report(self.count)

        def on_end(self, _: event.Event) -> None:
            self.count += 1

    with event.install_listener("numba:compile", Listener()):
        yield
