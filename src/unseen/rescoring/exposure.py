"""Which items count as seen: by a scan's matches, or by the guesses of `lab detect`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unseen.common.messages import UnseenError
from unseen.items.item import Benchmark
from unseen.results.detection import is_detection, read_detection
from unseen.results.folder import ScanResult, result_of
from unseen.results.gaps import check_had_its_models
from unseen.results.seen import Seen
from unseen.results.tally import KINDS, Tally

NOT_SEEN, _GUESSED = len(KINDS), -1


@dataclass(frozen=True)
class Status:
    """For each item of a benchmark."""

    kinds: NDArray[np.int64]  # the strongest, as a position in KINDS
    is_same: NDArray[np.bool_]
    is_certain: NDArray[np.bool_]
    is_unscannable: NDArray[np.bool_]
    left_out: frozenset[int] = frozenset()  # of every score, as neither seen nor unseen


@dataclass(frozen=True)
class Exposure:
    benchmarks: list[Benchmark]
    status: dict[str, Status]
    warnings: list[str]
    is_weak: bool = False


def read_exposure(source: str | Path | ScanResult, counted: Seen) -> Exposure:
    if not isinstance(source, ScanResult) and is_detection(Path(source).expanduser()):
        return _guessed(Path(source).expanduser(), counted)
    result = result_of(source)
    check_had_its_models(result.summary, result.folder)
    return Exposure(result.benchmarks, _status(result, counted), list(_warnings(result)))


def _guessed(folder: Path, counted: Seen) -> Exposure:
    if counted != Seen(min_score=counted.min_score):
        raise UnseenError(f"{folder} is from `lab detect`, so only --min-score applies to it")
    result, benchmark, rows = read_detection(folder)
    least = 0.5 if counted.min_score is None else counted.min_score
    given = {row.item_id: row.score for row in rows}
    scores = np.array([given.get(item.id) for item in benchmark.items], float)
    is_seen = scores >= least
    kinds = np.where(is_seen, _GUESSED, NOT_SEEN)
    never, unranked = np.zeros_like(is_seen), frozenset(np.flatnonzero(np.isnan(scores)).tolist())
    status = Status(kinds, is_seen, never, never, unranked)
    said = [f"the split is a guess about {result.model}, of which detect said: {result.conclusion}"]
    if unranked:
        said.append(f"items that detect did not rank, and that are left out: {len(unranked):,}")
    return Exposure([benchmark], {benchmark.name: status}, said, is_weak=True)


def _status(result: ScanResult, counted: Seen) -> dict[str, Status]:
    tally, status = Tally(counted.matches(result)), {}
    for benchmark, summary in zip(result.benchmarks, result.summary.benchmarks, strict=True):
        seen, ids = tally.all[benchmark.name], [item.id for item in benchmark.items]
        kinds = [KINDS.index(seen.kinds[each]) if each in seen.kinds else NOT_SEEN for each in ids]
        unscannable = {each.item_id for each in summary.unscannable}
        sets = seen.same, tally.certain[benchmark.name].kinds, unscannable
        same, certain, lost = (np.array([each in some for each in ids]) for some in sets)
        status[benchmark.name] = Status(np.array(kinds), same, certain, lost)
    return status


def _warnings(result: ScanResult) -> Iterator[str]:
    if sample := result.summary.sample:
        yield f"the scan read {sample.share * 100:g}% of the corpus, and the rest may hold items"
    if skipped := result.summary.skipped_count:
        yield f"the scan skipped {skipped:,} places, which may hold items counted as unseen"
