"""Errors and warnings, which the command line maps to exit codes, and how they word a count."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress


class UnseenError(Exception):
    """Bad usage or input: the cause, then lines of detail, then what to try."""

    def __init__(self, cause: str, *details: str, fix: str | None = None) -> None:
        lines = [cause, *details, *([f"try: {fix}"] if fix else [])]
        super().__init__("\n  ".join(lines))


class UnseenWarning(UserWarning):
    """What a command would print on stderr about a result that a function returns."""


def warn(messages: Iterable[str]) -> None:
    """On behalf of a job's function, so that the warning names the line that called it."""
    for message in messages:
        warnings.warn(message, UnseenWarning, stacklevel=3)


def install_command(extra: str) -> str:
    """Names the extra's own packages, since `unseen[...]` would be looked for on PyPI."""
    from importlib import metadata, util

    declared: list[str] = []
    with suppress(metadata.PackageNotFoundError):
        declared = metadata.requires("unseen") or []
    parts = (each.replace('"', "'").partition(";") for each in declared)
    packages = [f'"{name.strip()}"' for name, _, when in parts if f"extra == '{extra}'" in when]
    if not packages:
        return f'pip install ".[{extra}]" in a clone of unseen'
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # The environments that uv makes have no pip.
    tool = f"{python} -m pip install" if util.find_spec("pip") else f"uv pip install -p {python}"
    return " ".join([tool, *packages])


def cause_of(error: BaseException) -> str:
    """A library's error, which may run to pages, as one line of detail."""
    first_line = str(error).strip().partition("\n")[0]
    return f"cause: {type(error).__name__}: {first_line[:300]}"


def check_version(place: object, version: object, known: int) -> None:
    if version != known:
        cause = f"{place} has format version {version}, and this release reads {known}"
        raise UnseenError(cause, fix="a newer release of unseen")


@contextmanager
def writing_to(out: object, verb: str = "write to") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnseenError(f"cannot {verb} {out}: {error.strerror or error}") from None


def reading(path: object) -> AbstractContextManager[None]:
    return writing_to(path, "read")


@contextmanager
def under(place: object) -> Iterator[None]:
    """Errors name this file or key first."""
    try:
        yield
    except UnseenError as error:
        raise UnseenError(f"{place}: {error}") from None


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def some_of(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
