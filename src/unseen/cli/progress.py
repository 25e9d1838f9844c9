"""A long job on stderr: its notes, a bar or log lines, and what to do after Ctrl-C."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from unseen.cli.terminal import INTERRUPTED, console, safe
from unseen.common.messages import counted as counted

if TYPE_CHECKING:
    from unseen.engine.control import OnProgress, Progress


SECONDS_A_LINE = 10


@contextmanager
def watching(as_lines: bool, how_to_go_on: str) -> Iterator["OnProgress"]:
    try:
        with nullcontext(LogLines()) if as_lines else progress_bar() as show:

            def report(now: "Progress") -> None:
                if now.note:
                    print("note:", safe(now.note), file=sys.stderr, flush=True)
                elif show:
                    show(now)

            yield report
    except KeyboardInterrupt:
        print("Interrupted.", safe(how_to_go_on), file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


def how_to_go_on(out: str | Path, restart: bool) -> str:
    from unseen.corpus.storage.shard import name_of

    again = "it again without --restart" if restart else "the same command again"
    return f"Finished work is kept in {name_of(out)}: run {again} to go on."


class LogLines:
    """One for each activity, one now and then within it, and one when the last byte is read."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._last: Progress | None = None
        self._began = self._printed = 0.0

    def __call__(self, now: "Progress") -> None:
        at, last = self._clock(), self._last
        if last is None or last.stage != now.stage:
            self._began = at
        elif now == last or (
            at - self._printed < SECONDS_A_LINE and now.bytes_done != now.bytes_total
        ):
            return
        self._last, self._printed = now, at
        print(f"{time.strftime('%F %T')} {self._line(now, at)}", file=sys.stderr, flush=True)

    def _line(self, now: "Progress", at: float) -> str:
        from rich.filesize import decimal

        if now.stage != "scanning" and not now.bytes_total:
            return now.stage
        parts, total = [decimal(now.bytes_done)], now.bytes_total
        if total:
            parts[0] += f" of {decimal(total)} ({100 * now.bytes_done // total}%)"
        if now.bytes_done > now.bytes_kept and at > self._began:
            rate = (now.bytes_done - now.bytes_kept) / (at - self._began)
            parts.append(f"{decimal(round(rate))}/s")
            if total:
                left = round(max(0, total - now.bytes_done) / rate)
                parts.append(f"{timedelta(seconds=left)} left")
        if now.stage == "scanning":
            parts.append(counted(now.matches, "match", "matches"))
        return f"{now.stage}: {', '.join(parts)}"


@contextmanager
def progress_bar() -> Iterator["OnProgress | None"]:
    """On stderr, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as rp

    from unseen.kernels.compiling import on_compiling

    columns = (
        rp.TextColumn("{task.description}"),
        rp.BarColumn(),
        rp.DownloadColumn(),
        rp.TransferSpeedColumn(),
        rp.TimeRemainingColumn(),
        rp.TextColumn("{task.fields[matches]}"),
    )
    with rp.Progress(
        *columns, console=console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task("Starting", total=None, matches="")

        def show(now: "Progress") -> None:
            bar.update(
                task,
                description=now.stage.capitalize(),
                completed=now.bytes_done,
                total=now.bytes_total,
                matches=f"{now.matches:,} matches" * (now.matches > 0 or now.stage == "scanning"),
            )

        def show_compiling(done: int) -> None:
            bar.update(task, description=f"Compiling, for the first run only: {done} functions")

        with on_compiling(show_compiling):
            yield show
