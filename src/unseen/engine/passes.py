"""Jobs that make files from each shard, such as a cleaned copy of it: resumed, then published.

    with open_work(Plan(out, "kept", settings, Workers(), cache), progress) as work:
        done = work.run("filtering", job, shards, places=layout(shards))
        work.join(done, "decisions.jsonl", work.draft("decisions.jsonl"))
        work.draft("summary.json").write_text(...)
        work.publish(done, last="summary.json")

A job may have several passes. One that writes no copies gives no `places`. A shard is done once
the journal has its record, which comes after its files.
"""

import fnmatch
import json
import shutil
from collections import ChainMap
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from unseen.common.messages import UnseenError, some_of, writing_to
from unseen.common.release import release
from unseen.corpus.storage.listing import DESKTOP_FILES, UNFINISHED
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.staging import locked
from unseen.engine.control import OnProgress, Progress, Workers
from unseen.engine.copying import Copier, Copying, Done, ShardJob, Task, digest, layout
from unseen.engine.journal import Commit, Journal
from unseen.engine.parts import Part
from unseen.engine.running import are_same_settings, run_job, what_is_left
from unseen.engine.stores import Backup, Bucket, Disk, Lease, Store, leased, publish, store_at

__all__ = ["Done", "Plan", "Task", "Work", "is_unfinished", "layout", "open_work"]

_JOURNALS = "journals"  # one for each pass, and for each part of a job array
_NOT_USERS = (UNFINISHED, *DESKTOP_FILES)
_SETTINGS, _PLACES, _FINISHED = "settings.json", "places.json", "finished"


@dataclass(frozen=True)
class Plan:
    out: str | Path  # a folder, or s3://
    copies: str  # the folder in it for the shards' copies
    settings: dict[str, Any]  # all that the results depend on, under the names that users know
    workers: Workers
    cache: Path  # `inference.downloads.cache_folder()`, for an `out` in S3
    restart: bool = False
    # Of a job array: `run` does that part's shards alone, and the caller must not publish.
    # The same command without a part then does whatever is left, and publishes.
    part: Part | None = None
    name: str = ".unseen-work"  # of the folder in `out` that holds unfinished work
    needs_gpu: bool = False


@contextmanager
def open_work(plan: Plan, progress: OnProgress) -> Iterator["Work"]:
    """Refuses a second run, and unfinished work that had other settings."""
    part = plan.part.file if plan.part else None
    if plan.part and plan.restart:
        raise UnseenError("--restart would drop the other parts' work too", fix="another --out")
    with writing_to(plan.out), ExitStack() as stack:
        store, lease = store_at(plan.out), None
        if isinstance(store, Bucket):
            lease = stack.enter_context(leased(store.folder / plan.name, plan.cache, part))
            scratch = lease.local / "scratch"
        else:
            scratch = stack.enter_context(_held(store.folder / plan.name, part))
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield Work(plan, store, scratch, lease, progress)


def is_unfinished(store: Store, name: str) -> bool:
    """Whether the work folder `name` is there, from a run that did not get to `forget`."""
    return store.stamp(f"{name}/{_SETTINGS}") is not None


@contextmanager
def _held(folder: Path, part: str | None) -> Iterator[Path]:
    """Gives the place for scratch files. A folder that a later run has no use for is not left."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.enter_context(locked(folder, shared=bool(part), name=folder.parent))
        if part:
            (folder / part).touch()
            stack.enter_context(locked(folder / part))
        try:
            yield folder / f"scratch{part or ''}"
        finally:
            # Without its places, the next run would take a published result for the user's files.
            if not (part or (folder / _PLACES).exists() or any(folder.glob(f"{_JOURNALS}/*"))):
                shutil.rmtree(folder, ignore_errors=True)
                for path in made[1:]:
                    with suppress(OSError):
                        path.rmdir()


class Work:
    def __init__(
        self, plan: Plan, store: Store, scratch: Path, lease: Lease | None, progress: OnProgress
    ) -> None:
        self._plan, self._store, self._scratch, self._lease = plan, store, scratch, lease
        self._progress, self._drafts = progress, dict[str, Path]()
        # S3 cannot rename a folder, so there the copies go straight to their place, with a marker.
        self._copy_drafts = plan.copies if lease else f"{plan.name}/copies"
        self._settings = json.loads(json.dumps(plan.settings | {"unseen": release()}))
        stored = self._json(f"{plan.name}/{_SETTINGS}")
        if plan.restart or not (stored and self._can_go_on(stored.get("settings", {}))):
            for name in ("shards", _JOURNALS) if stored else ():
                store.delete(f"{plan.name}/{name}")
            self._write(f"{plan.name}/{_SETTINGS}", {"settings": self._settings})

    def _can_go_on(self, before: dict[str, Any]) -> bool:
        store, name = self._store, self._plan.name
        has_work = not store.stamp(f"{name}/{_FINISHED}") and store.names(f"{name}/{_JOURNALS}")
        unfinished = f"{store}/{name}" if has_work or self._plan.part else None
        return are_same_settings(before, self._settings, unfinished, self._progress)

    def run(
        self,
        activity: str,
        job: ShardJob,
        shards: Sequence[Shard],
        given: Sequence[Any] | None = None,
        places: Sequence[Path] | None = None,
    ) -> list[Done]:
        """In the shards' order. `given` is compared by its repr, which must show all of it."""
        plan, store, copiers = self._plan, self._store, dict[int, Copier]()
        for n in plan.part.places(len(shards)) if plan.part else range(len(shards)):
            own, place = given[n] if given else None, places[n].as_posix() if places else None
            folder = f"{plan.name}/shards/{digest(activity, shards[n].name)}"
            where = store, folder, self._copy_drafts, place, None if self._lease else self._scratch
            inputs = digest(self._settings, own, place)
            copiers[n] = Copier(shards[n].name, shards[n], own, inputs, *where)
        if places and self._lease:
            self._claim([each.as_posix() for each in places])
        elif places:
            self._claimed()

        def why_not(commits: list[Commit], place: int) -> str | None:
            done = Done(**commits[0].facts["done"])
            has_files = all(store.stamp(f"{done.folder}/{n}") == s for n, s in done.files.items())
            if not has_files or (done.place and not self._copy_of(done)):
                return "what was made of it has changed"
            return None if done.inputs == copiers[place].inputs else "its task has changed"

        journal, others = self._journals(activity)
        names = [each.name for each in copiers.values()]
        earlier = {name: others[name] for name in names if name in others} | journal.shards
        left, done = what_is_left(activity, copiers, earlier, why_not, self._progress)
        if left:
            store.delete(f"{plan.name}/{_FINISHED}")
            if places and self._lease:
                self._write(f"{plan.copies}/{UNFINISHED}", "run the same command again")
            with journal.writing(self._settings):
                job_of_engine = Copying(job, plan.workers.cores, plan.needs_gpu)
                run_job(job_of_engine, left, journal, plan.workers, done, self._report)
                journal.finish([name for name in names if name in journal.shards], {})
        return [Done(**(journal.shards.get(n) or earlier[n])[0].facts["done"]) for n in names]

    def _report(self, now: Progress) -> None:
        if self._lease:
            self._lease.check()
        self._progress(now)

    def _journals(self, activity: str) -> tuple[Journal, dict[str, list[Commit]]]:
        """This run's journal of a pass, and what its parts, or a run without parts, finished."""
        store, folder = self._store, f"{self._plan.name}/{_JOURNALS}"
        own = activity + (self._plan.part.file if self._plan.part else "")

        def opened(name: str) -> Journal:
            if isinstance(store, Disk):
                (store.folder / folder).mkdir(exist_ok=True)
                return Journal(store.folder / folder / name)
            path, bucket = self._scratch / name, Bucket(store.folder / folder)
            return Journal(path, backup=Backup(bucket, path))

        names = {name.partition("/")[0] for name in store.names(folder)} - {own}
        wanted = f"{activity}{'' if self._plan.part else '*'}"
        others = (opened(name).shards for name in sorted(fnmatch.filter(names, wanted)))
        return opened(own), dict(ChainMap(*others))

    def _claimed(self) -> set[str]:
        """The copies' folder is replaced whole, so it may hold only earlier copies."""
        plan = self._plan
        present = set(self._store.names(plan.copies))
        claimed = set(self._json(f"{plan.name}/{_PLACES}") or ())
        if others := sorted(n for n in present - claimed if Path(n).name not in _NOT_USERS):
            cause = f"{self._store}/{plan.copies} holds files that this command did not write"
            raise UnseenError(cause, some_of(others), fix="move them, or another --out")
        return claimed

    def _claim(self, places: Collection[str]) -> None:
        """Before anything is put in `out`, even a result that has no copies."""
        claimed, name = self._claimed(), f"{self._plan.name}/{_PLACES}"
        if not claimed or not claimed.issuperset(places):
            self._write(name, sorted(claimed.union(places)))

    def _copy_of(self, done: Done) -> str | None:
        """Where it is: still a draft, or published by an earlier run."""
        names = (f"{folder}/{done.place}" for folder in (self._copy_drafts, self._plan.copies))
        return next((name for name in names if self._store.stamp(name) == done.copy_stamp), None)

    def open(self, done: Done, file: str) -> BinaryIO:
        """One of `done.files`."""
        return self._store.open(f"{done.folder}/{file}")

    def draft(self, name: str) -> Path:
        """A local path, for what `publish` will put in `out` under this name."""
        return self._drafts.setdefault(name, self._scratch / f"draft-{len(self._drafts)}")

    def join(self, shards: Sequence[Done], file: str, out: Path) -> Path:
        """Writes each shard's `file` to `out`, end to end."""
        with out.open("wb") as joined:
            for done in (each for each in shards if file in each.files):
                with self.open(done, file) as part:
                    shutil.copyfileobj(part, joined)
        return out

    def publish(self, shards: Sequence[Done], last: str | None = None) -> None:
        """The drafts, then these shards' copies and no others, then the marker `last`."""
        store, plan = self._store, self._plan
        if self._lease:
            self._lease.check()
        self._claim([each.place for each in shards if each.place])
        publish(store, self._drafts, last, partial(self._publish_copies, shards))
        self._write(f"{plan.name}/{_FINISHED}", True)

    def _publish_copies(self, shards: Sequence[Done]) -> None:
        store, places = self._store, {done.place for done in shards} | {UNFINISHED}
        for name in set(store.names(self._copy_drafts)) - places:
            store.delete(f"{self._copy_drafts}/{name}")
        if isinstance(store, Disk):
            self._swap(store, shards)
        else:
            store.delete(f"{self._plan.copies}/{UNFINISHED}")

    def _swap(self, disk: Disk, shards: Sequence[Done]) -> None:
        drafts, final = disk.folder / self._copy_drafts, disk.folder / self._plan.copies
        drafts.mkdir(exist_ok=True)
        found = [(each.place, self._copy_of(each)) for each in shards if each.place]
        if final.is_dir():
            (final / UNFINISHED).touch()
        for place, name in found:
            if name is None:
                cause = f"the copy of {place} in {disk} changed during the run"
                raise UnseenError(cause, fix="the same command again")
            if name != f"{self._copy_drafts}/{place}":
                disk.put(f"{self._copy_drafts}/{place}", disk.folder / name)
        if final.is_dir():
            final.replace(self._scratch / "replaced")
        drafts.replace(final)

    def forget(self) -> None:
        """After `publish`, for a job that a later run has no reason to go on from."""
        for name in ("shards", _JOURNALS, _FINISHED, _SETTINGS, _PLACES):
            self._store.delete(f"{self._plan.name}/{name}")

    def _json(self, name: str) -> Any:
        if self._store.stamp(name):
            with self._store.open(name) as file, suppress(ValueError):  # as if it were not there
                return json.load(file)
        return None

    def _write(self, name: str, value: Any) -> None:
        (path := self._scratch / "small").write_text(json.dumps(value))
        self._store.put(name, path)
