"""A target is one parser. It may refuse its input with an UnseenError, and with nothing else."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Run = Callable[[bytes, Path], None]  # the input, and a folder to use


@dataclass(frozen=True)
class Target:
    run: Run
    seeds: list[bytes]


def with_file(files: dict[str, bytes], data: bytes) -> dict[str, bytes]:
    """The input's first byte chooses a file, and the rest replaces it."""
    return files | {list(files)[data[0] % len(files)]: data[1:]} if data else files


def by_file(files: dict[str, bytes]) -> list[bytes]:
    """Seeds for `with_file`."""
    return [bytes([number]) + content for number, content in enumerate(files.values())]


def files_in(archive: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(archive: bytes, run: Run) -> Run:
    """An input is a whole archive, or else one file of this one, which no checksum then stops."""
    files = files_in(archive)

    def packed(data: bytes) -> bytes:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as opened:
            for name, content in with_file(files, data).items():
                opened.writestr(name, content)
        return file.getvalue()

    return lambda data, folder: run(data if data.startswith(b"PK") else packed(data), folder)
