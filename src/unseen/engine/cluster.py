"""Runs a function over tasks on Ray, one process a core, and passes on what it yields."""

import logging
import math
import os
import pickle
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

from unseen.common.messages import UnseenError, cause_of, install_command
from unseen.common.release import release
from unseen.engine.control import Workers

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

# For each task. More outlasts more pre-emptions, and is slower to report a shard that kills.
RETRIES = 5
WORKERS_A_GPU = 16  # at most, since each takes some of its memory
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or the working folder, corpus and all, is uploaded
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # whatever its name says, on Linux too
_prepared: dict[str, Any] = {}  # in a worker: what the job in hand shares


def import_ray() -> Any:
    try:
        with mock.patch.dict(os.environ, _QUIET):
            import ray
    except ImportError:
        cause = "--engine ray needs Ray, from the `ray` extra"
        raise UnseenError(cause, fix=install_command("ray")) from None
    return ray


@contextmanager
def private_ray(loopback: bool = True) -> Iterator[None]:
    """A Ray that is started within this binds to loopback alone, and calls nobody."""
    settings = _QUIET | (_LOOPBACK if loopback else {})
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, settings))
        import_ray()
        try:
            # Its API server asks three clouds' metadata addresses where it is, even with the
            # dashboard and usage statistics off. No setting stops that, and tasks need no server.
            patches = {
                "ray._private.node.Node.start_api_server": lambda *_, **__: None,
                "ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,
                **({"ray._private.ray_constants.ENABLE_RAY_CLUSTER": False} if loopback else {}),
            }
            for name, value in patches.items():
                stack.enter_context(mock.patch(name, value))
        except AttributeError as error:
            fix = "Ray 2.61, or `ray.init()` in your own program before the job"
            raise UnseenError(f"cannot start this release of Ray: {error}", fix=fix) from None
        yield


@contextmanager
def connected(workers: Workers) -> Iterator["Cluster"]:
    """A connection that the caller's program already has is used, and left open."""
    ray = import_ray()
    if ray.is_initialized():
        yield Cluster(ray, workers.count)
        return
    address, options = workers.ray_address, {}
    if address and address.startswith("ray://"):
        raise UnseenError("Ray Client is not supported", fix="a node of the cluster, and `auto`")
    if not address:  # looking for TPUs can ask for metadata too
        options = {"num_cpus": workers.cores, "resources": {"TPU": 0}, "include_dashboard": False}
    is_here = not address or address.startswith(("127.", "localhost:"))
    try:
        with private_ray(is_here):
            try:
                ray.init(address or "local", logging_level=logging.ERROR, **options)
            except Exception as error:  # which is all that Ray raises for a time-out
                cause = f"cannot reach Ray at {address}" if address else "cannot start Ray"
                raise UnseenError(cause, cause_of(error)) from None
            yield Cluster(ray, workers.count)
    finally:
        ray.shutdown()


class Cluster:
    def __init__(self, ray: Any, limit: int | None) -> None:
        self._ray, self._limit = ray, limit

    @property
    def cores(self) -> int:
        return self._limit or max(1, int(self._ray.cluster_resources().get("CPU", 1)))

    def _share_of_a_gpu(self) -> float:
        """What spreads the workers evenly over the cards."""
        if not (cards := self._ray.cluster_resources().get("GPU", 0)):
            raise UnseenError("the Ray cluster has no GPU", fix="--device cpu")
        return 1 / min(math.ceil(self.cores / cards), WORKERS_A_GPU)

    def stream(
        self,
        prepare: Callable[[], S],
        function: Callable[[S, T], Iterator[R]],
        tasks: Sequence[T],
        needs_gpu: bool = False,
    ) -> Generator[tuple[T, R], None, None]:
        """Each task's results in their order, and tasks in any.

        `prepare` goes to each node once, and each process calls it once. A task that is lost with
        its worker runs again, so it must yield the same again: Ray passes on only what is new.
        """
        ray, waiting = self._ray, list(reversed(tasks))
        # As bytes: arrays mapped from Ray's store are read-only, and kernels would compile anew.
        shared = uuid.uuid4().hex, release(), [ray.put(pickle.dumps((prepare, function)))]
        # Without `max_calls`, Ray ends a worker after each task that had a GPU.
        share = {"num_gpus": self._share_of_a_gpu(), "max_calls": 0} if needs_gpu else {}
        remote = ray.remote(num_cpus=1, max_retries=RETRIES, **share)(_run)
        running: dict[Any, T] = {}
        try:
            while waiting or running:
                # Tasks that wait for a core are what makes a cluster grow.
                room = self._limit or 2 * self.cores
                while waiting and len(running) < room:
                    task = waiting.pop()
                    running[remote.remote(*shared, pickle.dumps(task))] = task
                for results in ray.wait(list(running), timeout=1)[0]:
                    if (result := next(results, None)) is None:
                        del running[results]
                    else:
                        yield running[results], self._value(result, running[results])
        finally:
            for results in running:
                with suppress(ray.exceptions.RayError, ValueError):
                    ray.cancel(results, force=True)

    def _value(self, result: Any, task: object) -> Any:
        errors = self._ray.exceptions
        try:
            return pickle.loads(self._ray.get(result))
        except errors.RayTaskError as error:
            if isinstance(error.cause, UnseenError | OSError):
                raise error.cause from None
            if isinstance(error.cause, ImportError):
                cause = f"a Ray worker cannot run unseen: {error.cause}"
                raise UnseenError(cause, fix="the same install on every node") from None
            raise
        except errors.RayError as error:
            raise UnseenError(
                f"Ray could not finish {task}",
                cause_of(error),
                fix="the same command again; with fewer --workers if memory ran out",
            ) from None


def _run(key: str, wanted: str, shared: list[Any], task: bytes) -> Iterator[bytes]:
    if key not in _prepared:
        from threadpoolctl import threadpool_limits

        if release() != wanted:
            cause = f"a Ray worker has unseen {release()}, and this machine has {wanted}"
            raise UnseenError(cause, fix="the same install on every node")
        _prepared.clear()
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        prepare, function = pickle.loads(import_ray().get(shared[0]))
        _prepared[key] = prepare(), function
        threadpool_limits(1)
    state, function = _prepared[key]
    for result in function(state, pickle.loads(task)):
        yield pickle.dumps(result)


def check_is_here(path: Path) -> None:
    if not path.exists():
        cause = f"a Ray worker has no file {path}"
        raise UnseenError(cause, fix="a file system that all nodes share, or object storage")
