"""The diff job: what is new, gone or changed from one scan to another."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from unseen.common.messages import warn, writing_to
from unseen.corpus.storage.staging import starts_with, whole_file
from unseen.engine.journal import differences
from unseen.reporting.notes import flags_of
from unseen.results import gaps
from unseen.results.folder import ScanResult, result_of
from unseen.results.match import Match
from unseen.results.pairing import Side, paired
from unseen.results.records import to_lines
from unseen.results.seen import Seen, SeenOptions
from unseen.results.summary import Summary

MOST_LISTED = 1000  # of each change, in the result; a file takes all
_CHANGES = ("new", "gone", "changed")


@dataclass(frozen=True)
class Counts:
    new: int
    gone: int
    changed: int


@dataclass(frozen=True)
class SourceChanges:
    name: str
    matches: Counts
    items: Counts  # that have such a match in this source


@dataclass(frozen=True)
class BenchmarkChanges:
    name: str
    seen_before: int | None  # None if it was not in that scan
    seen_now: int | None
    new_items: list[str]  # by id: seen now, and not before
    gone_items: list[str]
    changed_items: list[str]  # between variant and same problem, or likely and certain
    matches: Counts
    sources: list[SourceChanges]  # the most new matches first


@dataclass(frozen=True)
class DiffResult:
    settings: list[str]  # each that differs, in words
    unchecked: list[str]  # what either scan left out, where a match may only seem new or gone
    benchmarks: list[BenchmarkChanges]
    new: list[Match]  # the first ones
    gone: list[Match]
    changed: list[Match]  # as they are now


def diff(
    old: str | Path | ScanResult,
    new: str | Path | ScanResult,
    out: str | Path | None = None,
    **seen: Unpack[SeenOptions],
) -> DiffResult:
    """Compares two scans. A match is known by its content, so one that has only moved is no change.

    The file `out` gets every match that differs, as JSON Lines with a field `change`.
    """
    scans, definition = (result_of(old), result_of(new)), Seen.of(seen)
    before, now = (Side(each, definition) for each in scans)
    pairs = paired(before, now)
    listed: dict[str, list[Match]] = {change: [] for change in _CHANGES}
    # By benchmark, source and change: the matches of each item.
    cells: Any = defaultdict(lambda: defaultdict(lambda: defaultdict(Counter)))
    with ExitStack() as stack:
        file = None
        if out is not None:
            path, is_ours = Path(out).expanduser(), partial(starts_with, mark='{"change":')
            draft = stack.enter_context(whole_file(path, "a list of differences", is_ours))
            stack.enter_context(writing_to(path))
            file = stack.enter_context(draft.open("wb"))
        for change, side in zip(_CHANGES, (now, before, now), strict=True):
            for match in side.matches(getattr(pairs, change)):
                cells[match.benchmark][side.sources.name_of(match)][change][match.item_id] += 1
                if len(listed[change]) < MOST_LISTED:
                    listed[change].append(match)
                if file:
                    file.write(to_lines([{"change": change, **vars(match)}]))
    names = [[each.name for each in scan.summary.benchmarks] for scan in scans]
    benchmarks = [
        _benchmark(
            name,
            before.items[name] if name in names[0] else None,
            now.items[name] if name in names[1] else None,
            cells[name],
        )
        for name in dict.fromkeys(names[1] + names[0])
    ]
    unchecked = [
        f"the {age} scan: {gap}"
        for age, scan in zip(("old", "new"), scans, strict=True)
        for gap in gaps.unchecked(scan.summary)
    ]
    warn(unchecked)
    changed = differences(*(_settings(scan.summary) for scan in scans))
    return DiffResult(changed, unchecked, benchmarks, **listed)


def _benchmark(
    name: str,
    before: dict[str, tuple[str, Any]] | None,
    now: dict[str, tuple[str, Any]] | None,
    cells: dict[str, dict[str, Counter[str]]],
) -> BenchmarkChanges:
    old, new = before or {}, now or {}
    was, stays = dict(old.values()), dict(new.values())
    sources = [
        SourceChanges(
            source,
            Counts(*(found[change].total() for change in _CHANGES)),
            Counts(*(len(found[change]) for change in _CHANGES)),
        )
        for source, found in cells.items()
    ]
    return BenchmarkChanges(
        name,
        seen_before=None if before is None else len(old),
        seen_now=None if now is None else len(new),
        new_items=[item for item, (key, _) in new.items() if key not in was],
        gone_items=[item for item, (key, _) in old.items() if key not in stays],
        changed_items=[
            item for item, (key, _) in new.items() if was.get(key) not in (None, stays[key])
        ],
        matches=Counts(*(sum(getattr(s.matches, change) for s in sources) for change in _CHANGES)),
        sources=sorted(sources, key=lambda s: (-s.matches.new, -s.matches.gone, s.name)),
    )


def _settings(summary: Summary) -> dict[str, Any]:
    flags = flags_of(summary)
    del flags["--against"]  # the benchmarks count by content
    values = {"corpus": summary.settings.corpus, **flags}
    values = {
        k: " ".join(map(str, v)) or None if isinstance(v, list) else v for k, v in values.items()
    }
    values |= {"threshold": summary.settings.threshold, "unseen": summary.unseen_version}
    values |= {f"model {name}": revision for name, revision in summary.models.items()}
    for each in summary.benchmarks:
        read = ", ".join(each.fields.values())
        values[f"benchmark {each.name}"] = f"{each.items:,} items ({each.fingerprint[:19]}; {read})"
    return values
