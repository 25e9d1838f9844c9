"""What a user can get wrong. The command line maps these to exit codes."""

from collections.abc import Iterator
from contextlib import contextmanager


class UnseenError(Exception):
    """Bad usage or input: the cause, then lines of detail, then what to try."""

    def __init__(self, cause: str, *details: str, fix: str | None = None) -> None:
        lines = [cause, *details, *([f"try: {fix}"] if fix else [])]
        super().__init__("\n  ".join(lines))


@contextmanager
def writing_to(out: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnseenError(f"cannot write to {out}: {error.strerror or error}") from None
