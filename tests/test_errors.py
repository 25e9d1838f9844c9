import shlex
import sys
import tomllib
from importlib import metadata, util
from pathlib import Path

import pytest

from unseen.common.messages import install_command

ROOT = Path(__file__).parents[1]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize(
    ("has_pip", "tool"),
    [
        (True, [sys.executable, "-m", "pip", "install"]),
        (None, ["uv", "pip", "install", "-p", sys.executable]),
    ],
)
def test_the_command_installs_the_extras_packages_into_this_python(monkeypatch, has_pip, tool):
    monkeypatch.setattr(util, "find_spec", lambda name: has_pip)
    assert shlex.split(install_command("transformer")) == [*tool, *EXTRAS["transformer"]]


def test_without_a_record_of_the_install_the_command_is_for_a_clone(monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda name: metadata.distribution("no-such-thing"))
    assert install_command("lab") == 'pip install ".[lab]" in a clone of unseen'


def test_no_message_sends_the_user_to_pypi_for_this_project():
    assert not [p for p in (ROOT / "src").rglob("*.py") if "install 'unseen[" in p.read_text()]
