"""Works out what a journal leaves to do, and does those units, here or on Ray.

Either way, this process alone commits them.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Protocol

from unseen.common.messages import UnseenError, some_of
from unseen.corpus import limits
from unseen.corpus.memory import MemoryReader
from unseen.engine import units
from unseen.engine.cluster import check_is_here, connected
from unseen.engine.control import OnProgress, Progress, Workers
from unseen.engine.journal import Commit, differences
from unseen.engine.units import Pending, Unit, still_fit

# Workers that share a shard each read all of it, so more gain little.
_MAX_SHARING = 16


def are_same_settings(
    before: dict[str, Any], now: dict[str, Any], unfinished: object, progress: OnProgress
) -> bool:
    """`unfinished` is the folder, if the work that it holds with the settings `before` is."""
    if not (changed := differences(before, now)):
        return True
    if unfinished:  # a slip in a flag must not cost days of work
        fix = "the earlier settings to go on, or --restart to drop that work"
        cause = f"{unfinished} holds unfinished work with other settings"
        raise UnseenError(cause, *changed, fix=fix)
    note = f"doing all again, since settings have changed: {'; '.join(changed)}"
    progress(Progress("checking", note=note))
    return False


def what_is_left(
    activity: str,
    readers: Mapping[int, Any],
    earlier: Mapping[str, list[Commit]],
    why_not: Callable[[list[Commit], int], str | None],
    progress: OnProgress,
) -> tuple[list[Pending], Progress]:
    """`readers` is by place in the corpus. `why_not` gives the job's own reason, if it has one, to
    do the shard at a place again. Also gives how far earlier runs got."""
    progress(Progress("checking"))
    pending, not_kept, done = [], defaultdict[str, list[str]](list), Progress(activity)
    on_disk = {n: each for n, each in readers.items() if not isinstance(each, MemoryReader)}
    for place, reader in readers.items():
        if commits := earlier.get(reader.name, []) if place in on_disk else []:
            reason = why_not(commits, place)
            if not reason and not still_fit([commit.unit for commit in commits], reader.shard):
                reason = "changed or not read in full"
            if reason:
                not_kept[f"{activity} again, since {reason}"].append(reader.name)
                commits = []
        for commit in commits:
            done = done.plus(commit.unit.position * (commit is commits[-1]), commit.facts)
        if not (commits and commits[-1].unit.is_last):
            pending.append(Pending(reader, place, commits[-1].unit if commits else None))
    names = {reader.name for reader in readers.values()}
    if gone := [name for name in earlier if name not in names]:
        not_kept["left out, since no longer among this run's shards"] = gone
    begun = sum(each.after is not None for each in pending)
    if (whole := len(readers) - len(pending)) or begun:
        kept = f"{whole:,} of {len(readers):,} shards" + f", and the start of {begun}" * (begun > 0)
        progress(Progress("checking", note=f"kept from an earlier run: {kept}"))
    for reason, some in not_kept.items():
        progress(Progress("checking", note=f"{reason}: {some_of(some)}"))
    total = sum(reader.shard.size for reader in on_disk.values())
    return pending, replace(done, bytes_total=total or None, bytes_kept=done.bytes_done)


class Sink(Protocol):
    """A journal, or what collects for one."""

    def add(self, piece: bytes) -> None: ...

    def commit(self, unit: Unit, facts: dict[str, Any]) -> None: ...


class Job(Protocol):
    shares_shards: bool  # whether several workers can each take a turn of one shard's units
    needs_gpu: bool

    def steps(
        self, shards: Sequence[Pending], sink: Sink, done: Progress
    ) -> Generator[Progress, None, None]:
        """Does the work, going on from `done`. A unit's facts count `documents` and `matches`."""

    def for_one_core(self) -> Callable[[], "Job"]:
        """What makes this job on a Ray worker. It must pickle."""


def run_job(
    job: Job,
    shards: Sequence[Pending],
    journal: Sink,
    workers: Workers,
    done: Progress,
    progress: OnProgress,
) -> Progress:
    """`done` is where earlier runs got to, and the result is where this one did."""
    progress(done)
    if shards and workers.uses_ray:
        steps = _on_ray(job, shards, journal, workers, done)
    else:
        steps = job.steps(shards, journal, done)
    with closing(steps):
        for done in steps:
            progress(done)
    return done


@dataclass(frozen=True)
class _Finished:
    unit: Unit
    facts: dict[str, Any]
    pieces: list[bytes]


class _Collector:
    """Stands in for the journal."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self.finished: list[_Finished] = []

    def add(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def commit(self, unit: Unit, facts: dict[str, Any]) -> None:
        self.finished.append(_Finished(unit, facts, self._pieces))
        self._pieces = []


def _work(job: Job, pending: Pending) -> Iterator[_Finished]:
    if not pending.reader.shard.remote:
        check_is_here(pending.reader.shard.path)
    collector = _Collector()
    for _ in job.steps([pending], collector, Progress("")):
        while collector.finished:
            yield collector.finished.pop(0)


def _tasks(shards: Sequence[Pending], cores: int, most_sharing: int) -> list[Pending]:
    """Largest first. A shard is shared only if it would leave other workers idle."""
    if any(isinstance(each.reader, MemoryReader) for each in shards):
        raise UnseenError("a corpus in memory cannot go to Ray", fix="paths, or unseen.Scanner")
    left = [max(1, s.reader.shard.size - (s.after.position if s.after else 0)) for s in shards]
    share, tasks = sum(left) / cores, []
    least = units.CHUNKS_A_UNIT * limits.CHUNK_BYTES / 4  # stored bytes of a compressed unit
    for size, each in sorted(zip(left, shards, strict=True), key=lambda pair: -pair[0]):
        (reader := copy(each.reader)).shard = each.reader.shard.anchored()
        count = max(1, min(round(size / share), math.ceil(size / least), most_sharing))
        tasks += [replace(each, reader=reader, turn=(number, count)) for number in range(count)]
    return tasks


def _on_ray(
    job: Job, shards: Sequence[Pending], journal: Sink, workers: Workers, done: Progress
) -> Generator[Progress, None, None]:
    last = {each.reader.name: each.after for each in shards}
    early: dict[str, dict[int, _Finished]] = defaultdict(dict)  # of a shared shard
    stamps: dict[str, str] = {}
    with connected(workers) as cluster:
        tasks = _tasks(shards, cluster.cores, _MAX_SHARING if job.shares_shards else 1)
        with closing(cluster.stream(job.for_one_core(), _work, tasks, job.needs_gpu)) as results:
            for task, finished in results:
                name, stamp = finished.unit.shard, finished.unit.stamp
                # Workers that share a shard, or retry it, must all have met one file.
                if stamp and stamps.setdefault(name, stamp) != stamp:
                    raise units.changed(task.reader.shard)
                early[name][finished.unit.number] = finished
                while due := early[name].pop(at.number + 1 if (at := last[name]) else 0, None):
                    for piece in due.pieces:
                        journal.add(piece)
                    journal.commit(due.unit, due.facts)
                    last[name] = due.unit
                    done = done.plus(due.unit.position - (at.position if at else 0), due.facts)
                    yield done
    for name, unit in last.items():
        if not (unit and unit.is_last):
            raise UnseenError(f"Ray gave only a part of {name}", fix="the same command again")
