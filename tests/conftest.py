import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from unseen.cli.app import main
from unseen.corpus import limits
from unseen.corpus.storage import shard
from unseen.engine import units

# The same examples on every run, and no limit on time: a first call may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Both are for the processes that pytest and the tests start. uv installs no bytecode, so where an
# image forbids writing it, each of them would spend seconds on compiling the same libraries.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # the tests already fill every core
    os.environ.setdefault(name, "1")

# One process compiles the scan's kernels while the other runs what needs few of them. Long files
# come next, so that none is left to run alone at the end.
FIRST = ("cleaning/test_clean.py", "guard/", "engine/", "boundary/", "test_manual.py", "lab/")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    def turn(item: pytest.Item) -> int:
        name = item.nodeid.removeprefix("tests/")
        return next((n for n, start in enumerate(FIRST) if name.startswith(start)), len(FIRST))

    items.sort(key=turn)


@pytest.fixture(scope="session")
def shared_data() -> Path:
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return path


@pytest.fixture
def small_chunks(monkeypatch: pytest.MonkeyPatch) -> None:
    """So that a small file has many chunks."""
    monkeypatch.setattr(limits, "CHUNK_BYTES", 1000)


@pytest.fixture
def own_cache(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> Path:
    """An empty cache, and no key but a test's own."""
    monkeypatch.setenv("UNSEEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["unseen", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return run


@pytest.fixture
def small_units(monkeypatch: pytest.MonkeyPatch, small_chunks: None) -> None:
    """So that a small file, however new, has many units that a later run can keep."""
    monkeypatch.setattr(units, "CHUNKS_A_UNIT", 2)
    monkeypatch.setattr(shard, "_TICK_NS", -(10**9))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the policy, or a request for anything."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request))
    yield page
    page.close()
    assert not problems
