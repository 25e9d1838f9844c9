"""Where a scan writes: its folder, or a local one that stands for a folder in S3."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from unseen.corpus.storage.buckets import writable
from unseen.engine.journal import Journal
from unseen.engine.parts import PART_FILE
from unseen.engine.stores import LEASES, Backup, Bucket, Lease, leased
from unseen.inference.downloads import cache_folder
from unseen.results.folder import MARK, SUMMARY, ScanResult, check_names, publish_result
from unseen.results.summary import Summary


@dataclass(frozen=True)
class Output:
    folder: Path
    bucket: Bucket | None = None
    lease: Lease | None = None

    def journal(self, name: str, afresh: bool) -> Journal:
        path, backup = self.folder / name, None
        if self.bucket and self.lease:
            backup = Backup(self.bucket, path, self.lease.check)
        return Journal(path, afresh, backup)

    def publish(self, summary: Summary) -> ScanResult:
        if not (self.bucket and self.lease):
            return ScanResult(self.folder, summary)
        self.lease.check()
        publish_result(self.bucket, self.folder, self.lease.check)
        return ScanResult(self.folder, summary, str(self.bucket))


@contextmanager
def open_output(out: Path, part: str | None = None) -> Iterator[Output]:
    if not (location := writable(out)):
        yield Output(out)
        return
    bucket = Bucket(location)
    names = {name.partition("/")[0] for name in bucket.names("")} - {LEASES}
    has_summary = False
    if SUMMARY in names:
        with bucket.open(SUMMARY) as file:
            has_summary = MARK.encode() in file.read(200)
    check_names(bucket, names, has_summary)
    with leased(location, cache_folder(), part) as lease:
        yield Output(lease.local / "out", bucket, lease)


def fetch_parts(folder: Path, local: Path) -> Path:
    """A local folder with the parts of a job array that `folder` holds, or those just inside."""
    if not (location := writable(folder)):
        return folder
    parents = {Path(name).parent for name in location.entries()}
    for path in (each for each in parents if PART_FILE.fullmatch(each.name)):
        if len(path.parts) <= 2 and ".." not in path.parts:
            Backup(Bucket(location / "/".join(path.parts[:-1])), local / path)
    return local
