"""Which phase of training each shard belongs to, as `--stage` names them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.memory import MemoryReader
from unseen.corpus.storage.listing import list_corpus
from unseen.corpus.storage.shard import Shard, printable
from unseen.scanning.index.against import paths_of


class Phases:
    def __init__(self, phases: Mapping[str, Paths], out: Path | None) -> None:
        self._out = out
        self._paths = {printable(name): as_tuple(paths) for name, paths in phases.items()}
        self._files: dict[str | Path, set[Path]] = {}
        for name, paths in self._paths.items():
            if not name.strip() or not paths or "" in paths:
                raise UnseenError("a stage needs a name and a path", fix="--stage sft=data/sft")
            for path in paths:
                self._files[path] = _real(list_corpus([path], out).shards)
                if not self._files[path]:
                    raise UnseenError(f"no files to scan in {path}, of the stage {name}")
        self._names = self._assign()

    def with_corpus(self, corpus: Any) -> list[str | Path] | MemoryReader:
        """The corpus, and each stage's path that holds files beyond it."""
        if corpus is None and not self._paths:
            raise UnseenError("no corpus to scan", fix="a path, or --stage NAME=PATH")
        source = [] if corpus is None else paths_of(corpus, self._out)
        if not self._paths:
            return source
        if isinstance(source, MemoryReader):
            raise UnseenError("stages are paths, so they cannot go with a corpus in memory")
        known = _real(list_corpus(source, self._out).shards)
        for path, files in self._files.items():
            if not files <= known:
                source.append(path)
                known |= files
        return source

    @property
    def given(self) -> dict[str, list[str]]:
        return {name: list(map(printable, paths)) for name, paths in self._paths.items()}

    def of(self, shard: Shard) -> str | None:
        return self._names.get(shard.path.resolve()) if self._names else None

    def _assign(self) -> dict[Path, str]:
        """Where one path lies inside another, the inner one names the phase."""
        claims = [
            (name, self._files[path]) for name, paths in self._paths.items() for path in paths
        ]
        claims.sort(key=lambda claim: -len(claim[1]))
        for number, (name, files) in enumerate(claims):
            for other, outer in claims[:number]:
                if other != name and not (files < outer or files.isdisjoint(outer)):
                    raise UnseenError(f"{min(files & outer)} is in two phases: {other} and {name}")
        return {file: name for name, files in claims for file in files}


def _real(shards: list[Shard]) -> set[Path]:
    return {shard.path.resolve() for shard in shards}
