"""Matches batches in memory, for other people's pipelines."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import orjson

import unseen
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.memory import memory_reader
from unseen.corpus.reader import missing_text_field, parse
from unseen.items.duplicates import read_texts, with_forms
from unseen.items.item import Benchmark
from unseen.items.layout import ItemFields
from unseen.results.folder import ScanResult
from unseen.results.gaps import undecoded
from unseen.results.match import Match
from unseen.results.review import Keys
from unseen.results.seen import Seen
from unseen.scanning.index.against import benchmark_files, read_against
from unseen.scanning.index.tables import build_index
from unseen.scanning.index.vocabulary import english
from unseen.scanning.matching.detector import Detector
from unseen.scanning.matching.evidence import Findings
from unseen.scanning.matching.ignored_texts import Ignored
from unseen.scanning.running.settings import ScanSettings

# A pool sends a new copy of a scanner with each task, and an index takes seconds to build.
_KEPT = 2
_detectors: dict[str, Detector] = {}
_building = threading.Lock()


class _Verdicts(list[bool]):
    def __bool__(self) -> bool:
        """A row of lists looks like a batch, and a filter would keep it whatever it held."""
        raise UnseenError("keep gives a verdict for each row of a batch", fix="batched=True")


class Scanner:
    """Finds the items of the benchmarks `against` in texts. The keywords are those of `scan`.

    Files are read once, here. A pickled scanner carries the items, and each process builds the
    index on first use. Safe to share between threads.
    """

    def __init__(
        self,
        against: Paths,
        *,
        depth: Literal["lexical", "semantic"] = "semantic",
        text_fields: str | Sequence[str] = (),
        item_fields: ItemFields | None = None,
        forms: Paths = (),
        ignore: Paths = (),
        review: str | Path | None = None,
        tokenizer: str | Path | None = None,
    ) -> None:
        if depth not in ("lexical", "semantic"):
            raise UnseenError(f"a scanner has no depth {depth!r}", fix="lexical or semantic")
        read = read_against(benchmark_files(as_tuple(against), exclude=None), item_fields)
        settings = ScanSettings.of(
            (), {"depth": depth, "text_fields": text_fields, "tokenizer": tokenizer}
        )
        self._set(with_forms(read, as_tuple(forms)), settings, read_texts(as_tuple(ignore)))
        self._seen = Seen.of({"review": review})
        if self._seen.review.by_place:
            cause = f"{review} marks files and rows, as version 1 did, and a scanner has none"
            raise UnseenError(cause, fix="save it again from `unseen report DIR --review FILE`")

    def _set(self, benchmarks: list[Benchmark], settings: ScanSettings, ignored: list[str]) -> None:
        self._benchmarks, self._settings, self._ignored = benchmarks, settings, ignored
        state = [unseen.__version__, settings.depth, benchmarks, ignored]
        self._key = hashlib.sha256(orjson.dumps(state)).hexdigest()
        self._detector: Detector | None = None
        self._seen, self._fields = Seen(), settings.open_fields()

    def __repr__(self) -> str:
        names = ", ".join(benchmark.name for benchmark in self._benchmarks)
        return f"<Scanner: {names}; {self._settings.depth}>"

    def __getstate__(self) -> dict[str, Any]:
        """Without what use fills in, so that `datasets` knows the scanner again in its cache."""
        return {k: v for k, v in vars(self).items() if k != "_keys"} | {"_detector": None}

    def match(self, texts: Iterable[Any]) -> list[list[Match]]:
        """For each text, its matches. A text may be a chat or other row, and the batch may be a
        mapping of columns. A match's `row` is its text's position."""
        if isinstance(texts, str | bytes):
            cause = f"match takes a batch of texts, not one {type(texts).__name__}"
            raise UnseenError(cause, fix="match([text])")
        reader, detector = memory_reader(texts), self._ready()
        found: list[list[Match]] = []
        for chunk in reader.chunks():
            parsed = parse(reader.name, chunk, self._fields)
            for skipped in parsed.skipped:  # an empty list would pass it as clean
                cause = f"row {skipped.row} of the batch was not read: {skipped.reason}"
                raise UnseenError(cause)
            for ids in undecoded(parsed.reading.fields_not_read):
                raise UnseenError(f"cannot read {ids}", fix="tokenizer=NAME, or text_fields=NAME")
            if (reading := parsed.reading).fields_present and not (
                reading.documents or reading.text_fields
            ):
                raise missing_text_field("the batch", reading, self._settings.text_fields)
            found += [[] for _ in range(reading.documents + reading.empty)]
            if not len(parsed.batch):
                continue
            for match in self._reviewed(detector.find(detector.read(parsed.batch))):
                found[match.row].append(match)
        return found

    def _reviewed(self, found: Findings) -> list[Match]:
        if not self._seen.review:
            return found.matches
        sides = (found.matches, True), (found.borderline, False)
        pairs = (
            self._seen.weighed(m, is_match, self._keys) for some, is_match in sides for m in some
        )
        return [each.counted for each in pairs if each.counted]

    @cached_property
    def _keys(self) -> Keys:
        return Keys(self._benchmarks)

    def keep(self, texts: Iterable[Any]) -> list[bool]:
        """For each text, whether it has no match: `dataset.filter(scanner.keep, batched=True)`."""
        return _Verdicts(not matches for matches in self.match(texts))

    def _ready(self) -> Detector:
        with _building:
            if self._detector is None:
                self._detector = _detectors.pop(self._key, None) or self._build()
                _detectors[self._key] = self._detector
                for key in list(_detectors)[:-_KEPT]:
                    del _detectors[key]
            return self._detector

    def _build(self) -> Detector:
        benchmarks = self._benchmarks
        if self._ignored:
            benchmarks = list(map(Ignored(self._ignored, english()).cut_from_items, benchmarks))
        return Detector(build_index(benchmarks), self._settings.depth, self._ignored)


def scanner_like(result: ScanResult, ignored: list[str]) -> Scanner:
    """For the items of a stored scan, at its depth."""
    scanner, is_lexical = Scanner.__new__(Scanner), result.summary.settings.depth == "lexical"
    settings = ScanSettings((), "lexical" if is_lexical else "semantic")
    scanner._set(result.benchmarks, settings, ignored)
    return scanner
