"""A journal's copy in S3, so that another machine can go on from it.

Objects cannot be appended to, so the copy is a folder of segments, each named for its offset.
"""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from unseen.engine.stores import Bucket
from unseen.errors import writing_to

# The most work that a lost machine costs, beyond the units in hand. Less makes more objects.
SECONDS_A_SEGMENT = 30.0
_SEGMENT_BYTES = 64 << 20  # at most, since one is held in memory


class Backup:
    """Making one brings the file at `path` to what the bucket holds under its name."""

    def __init__(
        self, bucket: Bucket, path: Path, before_write: Callable[[], None] = lambda: None
    ) -> None:
        self.bucket, self._path, self._before_write = bucket, path, before_write
        names = bucket.names(path.name)
        self._starts = sorted(int(name) for name in names if name.isdecimal())
        self._saved_at, self._saved = time.monotonic(), 0  # up to where the two are the same
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                for start in self._starts:
                    if start != self._saved:
                        break
                    with bucket.open(self._name(start)) as segment:
                        shutil.copyfileobj(segment, file)
                    self._saved = file.tell()
            if not self._saved:
                path.unlink()

    def _name(self, start: int) -> str:
        return f"{self._path.name}/{start:016}"

    def changed_from(self, offset: int) -> None:
        if offset < self._saved:
            self._saved = max(start for start in self._starts if start <= offset)

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SECONDS_A_SEGMENT:
            self.save()

    def save(self) -> None:
        self._before_write()
        size = self._path.stat().st_size if self._path.exists() else 0
        self.changed_from(size)
        # From the last, and the first of them is replaced whole: any stop leaves a true start.
        while self._starts and self._starts[-1] >= self._saved:
            if (start := self._starts[-1]) > self._saved or size == self._saved:
                (self.bucket.folder / self._name(start)).delete()
            self._starts.pop()
        for start in range(self._saved, size, _SEGMENT_BYTES):
            self._starts.append(start)
            with self._path.open("rb") as file:
                file.seek(start)
                (self.bucket.folder / self._name(start)).write(file.read(_SEGMENT_BYTES))
        self._saved_at, self._saved = time.monotonic(), size
