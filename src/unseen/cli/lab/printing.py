"""The lab's progress on stderr, and its tables on stdout."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from unseen.cli.progress import SECONDS_A_LINE
from unseen.cli.terminal import console, safe

if TYPE_CHECKING:
    from unseen.lab.progress import OnProgress, Progress
    from unseen.reporting.lab_tables import Table


class Lines:
    """One when an activity begins, and more now and then. Runs are long, and often logged."""

    def __init__(self) -> None:
        self._activity, self._first = ("", 0), 0
        self._began = self._printed = 0.0

    def __call__(self, now: "Progress") -> None:
        at = time.monotonic()
        if now.is_note:
            print("note:", safe(now.stage), file=sys.stderr, flush=True)
            return
        if (now.stage, now.total) != self._activity or now.done < self._first:
            self._activity, self._first, self._began = (now.stage, now.total), now.done, at
        elif at - self._printed < SECONDS_A_LINE:
            return
        self._printed, parts = at, [safe(now.stage)]
        if now.total:
            parts.append(f"{now.done:,} of {now.total:,}")
        if now.loss is not None:
            parts.append(f"loss {now.loss:.3f}")
        if now.tokens_per_second:
            parts.append(f"{now.tokens_per_second:,.0f} tokens a second")
        if now.total and now.done > self._first:
            left = (now.total - now.done) * (at - self._began) / (now.done - self._first)
            parts.append(f"{timedelta(seconds=round(max(left, 0)))} left")
        print(time.strftime("%T"), ", ".join(parts), file=sys.stderr, flush=True)


@contextmanager
def bar_or_lines() -> Iterator["OnProgress"]:
    if not sys.stderr.isatty():
        yield Lines()
        return
    from rich import progress as rp

    columns = (rp.BarColumn(), rp.TaskProgressColumn(), rp.TimeRemainingColumn())
    name = rp.TextColumn("{task.description}", markup=False)
    with rp.Progress(name, *columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda now: bar.update(
            task, description=safe(now.stage), completed=now.done, total=now.total
        )


def print_table(table: "Table") -> None:
    if not table.rows:
        return
    rows = [[safe(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()
