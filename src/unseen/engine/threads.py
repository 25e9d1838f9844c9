"""Runs a function over the chunks of many shards on threads, and gives the results in order.

There is no reading thread: a free worker takes the next chunk of the earliest shard that no other
is reading. So one large file keeps every worker busy, and many compressed ones are decompressed
side by side. Work that holds Python's lock goes on from a thread to `processes`.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
Source = Generator[T, None, None]

# Bytes of results that may wait for their turn. More lets workers get further past a slow shard.
MAX_WAITING_BYTES = 32 << 20
_RESULT_OVERHEAD_BYTES = 4096


def map_in_order(
    function: Callable[[T], R],
    sources: Sequence[Source[T]],
    workers: int,
    size: Callable[[R], int] = lambda result: 0,
) -> Generator[R, None, None]:
    """What one loop over the sources would give, errors included, with any number of workers."""
    if workers == 1:
        for source in sources:
            with closing(source):
                yield from map(function, source)
        return
    pool = _Pool(function, iter(sources), size, workers)
    threads = [threading.Thread(target=pool.work, daemon=True) for _ in range(workers)]
    try:
        for thread in threads:
            thread.start()
        yield from pool.results()
    finally:
        pool.stop()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
        pool.close()


@dataclass
class _Lane(Generic[T, R]):
    source: Source[T]
    results: deque[Future[R]] = field(default_factory=deque)


class _Pool(Generic[T, R]):
    def __init__(
        self,
        function: Callable[[T], R],
        sources: Iterator[Source[T]],
        size: Callable[[R], int],
        workers: int,
    ) -> None:
        self._function, self._sources, self._size, self._workers = function, sources, size, workers
        self._changed = threading.Condition()
        self._lanes: deque[_Lane[T, R]] = deque()  # with results still to give, in order
        self._open: dict[int, _Lane[T, R]] = {}  # with chunks still to read, in order
        self._busy: set[int] = set()  # being read right now
        self._waiting_bytes = 0
        self._all_opened = self._stopped = False

    def work(self) -> None:
        while lane := self._claim():
            future: Future[R] = Future()
            try:
                chunk = next(lane.source)
            except StopIteration:
                self._release(lane, None, finished=True)
                continue
            except BaseException as error:
                future.set_exception(error)
                self._release(lane, future, finished=True)
                continue
            self._release(lane, future, finished=False)
            try:
                result = self._function(chunk)
                with self._changed:
                    self._waiting_bytes += self._size(result) + _RESULT_OVERHEAD_BYTES
                future.set_result(result)
            except BaseException as error:
                future.set_exception(error)
            del chunk

    def _claim(self) -> _Lane[T, R] | None:
        with self._changed:
            while not self._stopped and (self._open or not self._all_opened):
                has_room = self._waiting_bytes < MAX_WAITING_BYTES
                for key, lane in self._open.items():
                    # The first lane must go on even when memory is full: only it can empty it.
                    is_due = lane is self._lanes[0] and len(lane.results) <= self._workers
                    if key not in self._busy and (has_room or is_due):
                        self._busy.add(key)
                        return lane
                if self._all_opened or not has_room:
                    self._changed.wait()
                elif (source := next(self._sources, None)) is None:
                    self._all_opened = True
                    self._changed.notify_all()
                else:
                    self._lanes.append(_Lane(source))
                    self._open[id(self._lanes[-1])] = self._lanes[-1]
            return None

    def _release(self, lane: _Lane[T, R], future: Future[R] | None, finished: bool) -> None:
        with self._changed:
            self._busy.remove(id(lane))
            if future:
                lane.results.append(future)
            if finished:
                del self._open[id(lane)]
            self._changed.notify_all()

    def results(self) -> Iterator[R]:
        while future := self._next_future():
            result = future.result()
            with self._changed:
                self._waiting_bytes -= self._size(result) + _RESULT_OVERHEAD_BYTES
                self._changed.notify_all()
            yield result

    def _next_future(self) -> Future[R] | None:
        with self._changed:
            while self._lanes or not self._all_opened:
                if self._lanes and self._lanes[0].results:
                    return self._lanes[0].results.popleft()
                if self._lanes and id(self._lanes[0]) not in self._open:
                    self._lanes.popleft()
                    self._changed.notify_all()
                else:
                    self._changed.wait()
            return None

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def close(self) -> None:
        for lane in self._open.values():
            lane.source.close()
