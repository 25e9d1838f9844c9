"""Run a command on a given number of cores, and measure what it used."""

import os
import resource
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float
    # Wall and CPU seconds used by the time that each phrase was logged.
    marks: dict[str, tuple[float, float]]


def measure(
    command: list[str | Path],
    cores: int,
    log: Path,
    phrases: Sequence[str] = (),
    folder: Path = ROOT,
    exits: Sequence[int] = (0,),
) -> Usage:
    """Needs Linux: cores are set by affinity, and memory is read from /proc."""
    cpu, started, peak = _children_cpu(), time.perf_counter(), 0.0
    marks: dict[str, tuple[float, float]] = {}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=output, preexec_fn=lambda: _confine(cores)
        ) as process,
    ):
        while process.poll() is None:
            polled = time.process_time()
            # Not ru_maxrss: a child inherits that from this process, which holds whole corpora.
            peak = max(peak, _tree_megabytes(process.pid))
            for phrase in phrases:
                if phrase not in marks and phrase.encode() in log.read_bytes():
                    marks[phrase] = (time.perf_counter() - started, _cpu_so_far(process.pid))
            # Ray has hundreds of threads. Polling them often would take a core from it.
            pause = max(POLL_SECONDS, 100 * (time.process_time() - polled))
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS if phrases else pause)
    if process.returncode not in exits:
        tail = log.read_text(errors="replace")[-2000:]
        raise SystemExit(f"error: {command[0]} exited with {process.returncode}\n{tail}")
    return Usage(time.perf_counter() - started, _children_cpu() - cpu, peak, marks)


def _confine(cores: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _cpu_so_far(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _tree_megabytes(pid: int) -> float:
    """The sum of the resident high-water marks of a process and its descendants."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        own = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        listings = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except (OSError, IndexError):  # it has just exited
        return 0.0
    return own + sum(_tree_megabytes(int(child)) for child in " ".join(listings).split())
