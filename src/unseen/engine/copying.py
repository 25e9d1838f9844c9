"""The engine's job that makes files from each shard. A whole shard is one unit of work."""

import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from unseen.common.messages import writing_to
from unseen.corpus.storage.shard import Shard
from unseen.engine.cluster import check_is_here
from unseen.engine.control import Progress
from unseen.engine.running import Sink
from unseen.engine.stores import Store
from unseen.engine.units import Pending, Unit, changed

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
ShardJob = Callable[[Task], dict[str, Any]]


@dataclass(frozen=True)
class Done:
    """What the journal keeps of a finished shard."""

    inputs: str  # a digest of the settings, `given` and the place
    facts: dict[str, Any]
    folder: str  # in the store, of the job's other files
    files: dict[str, str | None]  # their names and stamps
    place: str | None  # of the copy; None if none was written
    copy_stamp: str | None


@dataclass
class Copier:
    """One shard's work, for a worker anywhere."""

    name: str
    shard: Shard
    given: Any
    inputs: str
    store: Store
    folder: str
    copies: str  # their folder in the store
    place: str | None
    scratch: Path | None  # on the store's disk, if it has one

    def run(self, job: ShardJob, threads: int, on_read: Callable[[int], None]) -> tuple[Unit, Done]:
        shard, store = self.shard, self.store
        stamp, is_settled = shard.stamp()
        if self.scratch:
            check_is_here(self.scratch)
        with writing_to(store), tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
            store.delete(self.folder)
            (folder := Path(scratch, "files")).mkdir()
            copy, fingerprint, files = Path(scratch, "copy"), "", {}
            with suppress(OSError):  # the job's reader says why
                # Hashing can be stopped too, but is no progress.
                fingerprint = replace(shard, on_read=lambda at: on_read(0)).fingerprint()
            watched = replace(shard, on_read=on_read)
            facts = job(Task(watched, fingerprint, self.given, copy, folder, threads))
            if shard.stamp()[0] != stamp:
                raise changed(shard)
            for path in sorted(folder.iterdir()):
                store.put(f"{self.folder}/{path.name}", path)
                files[path.name] = store.stamp(f"{self.folder}/{path.name}")
            place = copy_stamp = None
            if self.place and copy.exists():
                store.put(f"{self.copies}/{self.place}", copy)
                place, copy_stamp = self.place, store.stamp(f"{self.copies}/{self.place}")
        # By way of JSON, so that a fresh record is what a stored one would be.
        facts = json.loads(json.dumps(facts, default=lambda number: number.item()))
        unit = Unit(self.name, 0, True, shard.size, stamp if is_settled else "", fingerprint)
        return unit, Done(self.inputs, facts, self.folder, files, place, copy_stamp)


def digest(*values: Any) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def layout(shards: Sequence[Shard]) -> list[Path]:
    """Each shard's place under the folder that holds all that was read."""
    top = os.path.commonpath([os.path.abspath(shard.root) for shard in shards])  # noqa: PTH100
    return [Path(os.path.abspath(shard.path)).relative_to(top) for shard in shards]  # noqa: PTH100


class _StoppedError(BaseException):
    """Not an Exception, so that no reader takes it for damage."""


@dataclass
class Copying:
    job: ShardJob
    cores: int
    needs_gpu: bool = False
    shares_shards = False

    def for_one_core(self) -> Callable[[], "Copying"]:
        return partial(Copying, self.job, 1)

    def steps(
        self, shards: Sequence[Pending], sink: Sink, done: Progress
    ) -> Generator[Progress, None, None]:
        stopped, positions = threading.Event(), dict[int, int]()
        total = sum(each.reader.shard.size for each in shards) or 1

        def work(each: Pending) -> tuple[Unit, Done]:
            def on_read(position: int) -> None:
                if stopped.is_set():
                    raise _StoppedError
                positions[each.place] = position

            try:  # a shard has cores by its size, so that a large one does not end up alone on one
                threads = max(1, round(self.cores * each.reader.shard.size / total))
                return each.reader.run(self.job, threads, on_read)
            finally:
                positions.pop(each.place, None)

        waiting, running = list(reversed(shards)), set[Future[tuple[Unit, Done]]]()
        with ThreadPoolExecutor(self.cores) as pool:
            try:
                while waiting or running:
                    while waiting and len(running) < self.cores:
                        running.add(pool.submit(work, waiting.pop()))
                    finished, running = wait(running, _SECONDS_A_REPORT, FIRST_COMPLETED)
                    for future in sorted(finished, key=lambda each: bool(each.exception())):
                        unit, made = future.result()
                        facts = {name: made.facts.get(name, 0) for name in ("documents", "matches")}
                        sink.commit(unit, facts | {"done": vars(made)})
                        done = done.plus(unit.position, facts)
                    yield replace(done, bytes_done=done.bytes_done + sum(positions.copy().values()))
            finally:
                stopped.set()
