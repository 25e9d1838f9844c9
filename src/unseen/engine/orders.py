"""One shard's work in a pass: done on a thread or on Ray, and stored with a record of it."""

import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from unseen.corpus.shard import Shard
from unseen.engine.cluster import check_is_here, connected
from unseen.engine.stores import Store
from unseen.engine.units import changed
from unseen.engine.workers import Workers
from unseen.errors import writing_to

RECORD = "record.json"
_SECONDS_A_REPORT = 0.25


@dataclass(frozen=True)
class Task:
    """What a job is given for one shard."""

    shard: Shard  # reading it reports progress, and is where Ctrl-C stops the job
    fingerprint: str
    given: Any  # this shard's own argument
    copy: Path  # where to write the shard's copy, if it has one
    folder: Path  # empty, for any other files
    threads: int  # cores that no other shard needs


# It must pickle, and gives facts that JSON can hold. "documents" and "matches" go to the progress.
Job = Callable[[Task], dict[str, Any]]


@dataclass(frozen=True)
class Done:
    """A shard's record."""

    shard: str
    size: int
    stamp: str  # of the shard; empty if that proves nothing
    fingerprint: str
    inputs: str  # a digest of the settings, `given` and the place
    facts: dict[str, Any]
    folder: str  # in the store, of the job's other files
    files: list[str]
    place: str | None  # of the copy; None if none was written
    copy_stamp: str | None


@dataclass(frozen=True)
class Order:
    """One shard's work, for a worker anywhere."""

    shard: Shard
    given: Any
    inputs: str
    store: Store
    folder: str
    copies: str  # their folder in the store
    place: str | None
    scratch: Path | None  # on the store's disk, if it has one

    def __str__(self) -> str:
        return self.shard.name

    def carry_out(
        self, job: Job, threads: int = 1, on_read: Callable[[int], None] = lambda at: None
    ) -> Done:
        shard, store = self.shard, self.store
        stamp, is_settled = shard.stamp()
        with writing_to(store), tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
            store.delete(self.folder)
            (folder := Path(scratch, "files")).mkdir()
            copy, record = Path(scratch, "copy"), Path(scratch, RECORD)
            try:
                # Hashing can be stopped too, but is no progress.
                fingerprint = replace(shard, on_read=lambda at: on_read(0)).fingerprint()
            except OSError:
                fingerprint = ""  # the job's reader says why
            watched = replace(shard, on_read=on_read)
            facts = job(Task(watched, fingerprint, self.given, copy, folder, threads))
            if shard.stamp()[0] != stamp:
                raise changed(shard)
            files = sorted(path.name for path in folder.iterdir())
            for name in files:
                store.put(f"{self.folder}/{name}", folder / name)
            place = copy_stamp = None
            if self.place and copy.exists():
                store.put(f"{self.copies}/{self.place}", copy)
                place, copy_stamp = self.place, store.stamp(f"{self.copies}/{self.place}")
            known = shard.name, shard.size, stamp if is_settled else "", fingerprint, self.inputs
            # By way of JSON, so that a fresh record is what a stored one would be.
            facts = json.loads(json.dumps(facts, default=lambda number: number.item()))
            done = Done(*known, facts, self.folder, files, place, copy_stamp)
            if fingerprint:
                record.write_text(json.dumps(vars(done)))
                store.put(f"{self.folder}/{RECORD}", record)
        return done


def digest(*values: Any) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def layout(shards: Sequence[Shard]) -> list[Path]:
    """Each shard's place under the folder that holds all that was read."""
    top = os.path.commonpath([os.path.abspath(shard.root) for shard in shards])  # noqa: PTH100
    return [Path(os.path.abspath(shard.path)).relative_to(top) for shard in shards]  # noqa: PTH100


def carry_out(
    job: Job, orders: Sequence[Order], workers: Workers
) -> Generator[tuple[list[Done], int], None, None]:
    """Now and then: the shards done since last time, and the bytes read of those in hand."""
    if not orders:
        return
    if not workers.uses_ray:
        yield from _on_threads(job, orders, workers.cores)
        return
    sent = [replace(order, shard=order.shard.anchored()) for order in orders]
    with (
        connected(workers) as cluster,
        closing(cluster.stream(partial(_as_it_is, job), _on_ray, sent)) as results,
    ):
        yield from (([done], 0) for _, done in results)


def _as_it_is(job: Job) -> Job:
    """A job needs no preparing. A lambda would not pickle."""
    return job


def _on_ray(job: Job, order: Order) -> Iterator[Done]:
    if not order.shard.remote:
        check_is_here(order.shard.path)
    if order.scratch:
        check_is_here(order.scratch)
    yield order.carry_out(job)


class _StoppedError(BaseException):
    """Not an Exception, so that no reader takes it for damage."""


def _on_threads(job: Job, orders: Sequence[Order], cores: int) -> Iterator[tuple[list[Done], int]]:
    stopped, positions = threading.Event(), dict[int, int]()
    total = sum(order.shard.size for order in orders) or 1

    def work(number: int) -> Done:
        def on_read(position: int) -> None:
            if stopped.is_set():
                raise _StoppedError
            positions[number] = position

        try:  # a shard has cores by its size, so that a large one does not end up alone on one
            threads = max(1, round(cores * orders[number].shard.size / total))
            return orders[number].carry_out(job, threads, on_read)
        finally:
            positions.pop(number, None)

    waiting, running = list(reversed(range(len(orders)))), set[Future[Done]]()
    with ThreadPoolExecutor(cores) as pool:
        try:
            while waiting or running:
                while waiting and len(running) < cores:
                    running.add(pool.submit(work, waiting.pop()))
                finished, running = wait(running, _SECONDS_A_REPORT, FIRST_COMPLETED)
                yield [each.result() for each in finished], sum(positions.copy().values())
        finally:
            stopped.set()
