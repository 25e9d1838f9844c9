"""Job arrays: which shards a part takes, and whether a set of parts is whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unseen.common.messages import UnseenError, some_of
from unseen.engine.journal import Journal, differences

PART_FILE = re.compile(r"\.unseen-part-(\d+)-of-([1-9]\d*)")
_MAX_NAMED = 50


@dataclass(frozen=True)
class Part:
    number: int  # from 0
    count: int

    @classmethod
    def of(cls, text: str) -> "Part":
        """N/N is 0/N, so an array may count from 0 or from 1."""
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", str(text))
        if not found or not int(found[2]) or int(found[1]) > int(found[2]):
            raise UnseenError(f"--shard must be I/N with I from 0 to N, not {text!r}", fix="0/8")
        return cls(int(found[1]) % int(found[2]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"

    @property
    def file(self) -> str:
        return f".unseen-part-{self.number}-of-{self.count}"

    def places(self, shards: int) -> range:
        return range(self.number, shards, self.count)


def whole_array(folders: Sequence[Path], names: Sequence[str]) -> list[Journal]:
    """The finished journal of every part, in order, from these folders or those just inside."""
    if not (paths := _find(folders)):
        cause = f"no parts in {', '.join(names) or 'an empty list'}"
        raise UnseenError(cause, fix="the --out folders of `unseen scan --shard I/N`")
    if len(counts := {part.count for part in paths}) > 1:
        examples = {part.count: str(path) for part, path in paths.items()}
        cause = f"these are parts of different arrays, of {' and '.join(map(str, sorted(counts)))}"
        raise UnseenError(cause, *examples.values(), fix="a folder for each array")
    (count,) = counts
    parts = [Part(number, count) for number in range(count)]
    journals = {part: Journal(paths[part]) for part in parts if part in paths}
    missing = [part for part in parts if part not in journals]
    unfinished = [part for part, journal in journals.items() if journal.ending is None]
    if missing or unfinished:
        sides = ("missing", missing), ("unfinished", unfinished)
        raise UnseenError(
            f"only {len(journals) - len(unfinished)} of {count} parts can be merged",
            *(f"{state}: {_named(some)}" for state, some in sides if some),
            fix="run each of those with its --shard I/N, then merge again",
        )
    for part, journal in journals.items():
        check_alike(parts[0], journals[parts[0]].settings, part, journal.settings)
    return list(journals.values())


def check_alike(first: Part, settings: dict, other: Part, others: dict) -> None:
    if changed := differences(settings, others):
        cause = f"parts {first} and {other} were made with different settings or input"
        raise UnseenError(cause, *changed, fix="run them with the same command, but for --shard")


def _find(folders: Sequence[Path]) -> dict[Part, Path]:
    paths: dict[Part, Path] = {}
    for folder in folders:
        if folder.is_file():
            raise UnseenError(f"{folder} is a file, not a folder of parts")
        for path in sorted([*folder.glob(".unseen-part-*"), *folder.glob("*/.unseen-part-*")]):
            if found := PART_FILE.fullmatch(path.name):
                part = Part(int(found[1]), int(found[2]))
                if not paths.setdefault(part, path).samefile(path):
                    both = f"{paths[part].parent} and {path.parent}"
                    raise UnseenError(f"part {part} is in both {both}", fix="only one of them")
    return paths


def _named(parts: list[Part]) -> str:
    names = [str(part) + f" (or {part.count}/{part.count})" * (not part.number) for part in parts]
    return some_of(names, _MAX_NAMED)
