"""How kernels are compiled: on first use, without the GIL, and cached on disk."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from numba.core import config, event, types
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

Kernel = Callable[..., Any]


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all of its compiler, which compiled code has no use for."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Unoptimised(Compiler):
    def define_pipelines(self) -> Any:
        """A callee is optimised once it is linked into its caller, so there is no need before."""
        library = self.state.targetctx.codegen().create_library(self.state.func_id.func_qualname)
        library._optimize_final_module, self.state.library = lambda: None, library
        return super().define_pipelines()


class _Callee(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it again for each constant, and for each width of an index."""
        plain = (types.int64 if each == types.int32 else types.unliteral(each) for each in args)
        return super().get_call_template(tuple(plain), kws)


class _Entry(CPUDispatcher):
    """What Python calls. Other kernels call a twin that cannot be called from Python, since the
    code that unpacks tables of arrays takes longer to compile than most kernels do."""

    def __init__(self, function: Kernel, options: dict[str, Any]) -> None:
        super().__init__(function, {}, options)
        with suppress(RuntimeError):  # nowhere to write the cache, as in a read-only container
            self._cache = _Cache(function)

    @cached_property
    def _numba_type_(self) -> types.Dispatcher:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        self._twin = _Callee(self.py_func, {}, options, _Unoptimised)  # its type does not hold it
        return types.Dispatcher(self._twin)


def _compile(function: Kernel, **options: Any) -> Kernel:
    options |= {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    is_off = config.DISABLE_JIT  # type: ignore[attr-defined]
    return function if is_off else _Entry(function, options)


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
