import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from unseen.common.messages import UnseenError
from unseen.engine.processes import in_processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


def test_calls_run_in_other_processes_which_then_end():
    with in_processes(lambda n: (n * n, os.getpid()), 3) as call, ThreadPoolExecutor(3) as pool:
        squares, pids = zip(*pool.map(call, range(30)), strict=True)
    assert squares == tuple(n * n for n in range(30))
    assert len({*pids} - {os.getpid()}) == 3 and not any(map(psutil.pid_exists, pids))


def test_an_error_is_raised_in_the_caller():
    def refuse(name):
        raise UnseenError(f"no {name}", fix="another")

    with in_processes(refuse, 2) as call, pytest.raises(UnseenError, match="no model") as error:
        call("model")
    assert "try: another" in str(error.value)


def test_a_killed_worker_is_an_error_and_no_hang():
    with in_processes(signal.raise_signal, 2) as call:
        for _ in range(3):
            with pytest.raises(UnseenError, match="a worker was killed"):
                call(signal.SIGKILL)


@pytest.mark.slow
def test_workers_end_with_a_parent_that_is_killed():
    program = """
import signal
from unseen.engine.processes import in_processes
with in_processes(abs, 2) as call:
    print(call(-1), call(-2), flush=True)
    signal.raise_signal(signal.SIGKILL)
"""
    # The pipe closes only when every worker that inherited it has ended.
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ran.returncode, ran.stdout) == (-signal.SIGKILL, b"1 2\n")
