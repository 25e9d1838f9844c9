"""Runs an item's tests on a Python program. The limits guard against accidents, not attacks."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from unseen.items.item import Item

TIME_LIMIT_SECONDS = 10.0
# Not 0, which a program that exits before its tests have run would also give.
_PASSED = 86


def passes_tests(program: str, item: Item) -> bool:
    parts = [program, item.tests]
    if "def check(" in item.tests:  # HumanEval's tests are a function that nothing calls
        parts.append(f"check({item.metadata.get('entry_point')})")
    if "unittest.TestCase" in item.tests:  # and BigCodeBench's are a class that nothing runs
        parts.append("import unittest\nassert unittest.main(exit=False).result.wasSuccessful()")
    parts.append(f"raise SystemExit({_PASSED})")
    with tempfile.TemporaryDirectory(prefix="unseen-", ignore_cleanup_errors=True) as folder:
        Path(folder, "program.py").write_text("\n\n".join(parts), "utf-8")
        process = subprocess.Popen(
            [sys.executable, "-I", "program.py"],
            cwd=folder,
            env={"PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            return process.wait(TIME_LIMIT_SECONDS) == _PASSED
        except subprocess.TimeoutExpired:
            return False
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)  # with anything that it started
            process.wait()
