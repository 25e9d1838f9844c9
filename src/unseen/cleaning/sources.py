"""The files that a scan read, whether they are still as it read them, and what it found there."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from unseen.common.arguments import as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.records.chunk import Skipped
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.remote import address_of, as_path
from unseen.corpus.storage.shard import Shard, printable, unprintable
from unseen.items.duplicates import read_texts
from unseen.results.folder import ScanResult
from unseen.results.gaps import check_had_its_models
from unseen.results.match import Span
from unseen.results.seen import Seen
from unseen.results.sources import SourceTally

Key = tuple[str, str]  # benchmark, item id


def check_is_whole(result: ScanResult) -> None:
    check_had_its_models(result.summary, result.folder)
    if result.summary.settings.options.get("sample", 1) != 1:
        cause = f"the scan in {result.folder} read only a sample of the corpus"
        raise UnseenError(cause, fix="a scan without --sample")


def ignored_texts(result: ScanResult) -> list[str]:
    """Of the scan's --ignore."""
    given = as_tuple(result.summary.settings.options.get("ignore"))
    return read_texts([_path(path, scan_folder(result)) for path in given])


def scanned_shards(result: ScanResult) -> tuple[list[Shard], list[Shard]]:
    """In the summary's order, and then the files that describe them. Their content is compared
    later, by the worker that reads each."""
    summary = result.summary
    if not all(shard.path for shard in summary.shards):
        cause = f"the scan in {result.folder} read a corpus in memory, so there is no file to clean"
        raise UnseenError(cause, fix="`unseen.Scanner` to filter texts in memory")
    paths = corpus_paths(result)
    try:
        listing = list_shards(paths, Path(result.address or result.folder), hidden=True)
    except UnseenError as error:
        raise changed(str(error).partition("\n")[0]) from None
    present = {shard.path.resolve(): shard for shard in listing.shards}
    # Whether a README is read depends on its neighbours and on the release, so the scan decides.
    notes = {shard.path.resolve(): shard for shard in listing.side_files}
    shards = []
    for each in summary.shards:
        path = _path(each.path)
        if not (shard := present.pop(path.resolve(), None) or notes.get(path.resolve())):
            raise changed(f"{each.file} is gone")
        if shard.size != each.bytes:
            raise changed(each.file)
        shards.append(replace(shard, path=path, root=_path(each.root), address=each.file))
    folder = scan_folder(result)
    ignored = {_path(name, folder).resolve() for name in summary.ignored_files}
    for path, shard in present.items():
        if ignored.isdisjoint([path, *path.parents]):
            raise changed(f"{shard.name} is new")
    return shards, listing.descriptions()


def _path(name: str, folder: Path | None = None) -> Path:
    if address_of(name):
        return (folder or Path()) / as_path(name)
    return unprintable(printable((folder or Path()) / as_path(name)))


def changed(what: str) -> UnseenError:
    cause = f"the corpus has changed since the scan: {what}"
    return UnseenError(cause, fix="scan again, then clean")


def corpus_paths(result: ScanResult) -> list[Path]:
    folder = scan_folder(result)
    return [_path(path, folder) for path in result.summary.settings.corpus]


def scan_folder(result: ScanResult) -> Path:
    """Where the scan was run, which is what its relative paths start from."""
    for shard in result.summary.shards:
        if not address_of(shard.file) and not Path(shard.file).is_absolute():
            return _path(shard.path).parents[len(Path(shard.file).parts) - 1]
    return Path.cwd()


@dataclass
class Found:
    """In one document."""

    doc_id: str | None = None
    source: str = ""
    places: dict[Key, tuple[Span, ...]] = field(default_factory=dict)
    is_certain: bool = False
    spared: list[Key] = field(default_factory=list)  # pairs that a review or a judge set aside


@dataclass(frozen=True)
class Scanned:
    """A shard as the scan met it."""

    fingerprint: str
    rows: dict[int, Found]
    format: Any
    unread: list[Skipped]  # what may hold text
    is_all_unread: bool


def by_shard(result: ScanResult, seen: Seen) -> list[Scanned]:
    found: dict[str, dict[int, Found]] = defaultdict(lambda: defaultdict(Found))
    sources = SourceTally.of(result.summary)
    for match in seen.matches(result):
        document = found[match.file][match.row]
        document.doc_id, document.source = match.doc_id, sources.name_of(match)
        document.places[match.benchmark, match.item_id] = match.spans
        document.is_certain |= match.certainty == "certain"
    summary = result.summary
    if seen.review or summary.judge or "max_false_share" in summary.settings.options:
        for pair in chain(result.iter_matches(), result.iter_borderline()):
            key, rows = (pair.benchmark, pair.item_id), found[pair.file]
            if pair.row in rows and key not in rows[pair.row].places:
                rows[pair.row].spared.append(key)
    skipped, shards = result.iter_skipped(), []
    for shard in summary.shards:
        unread = [each for each in islice(skipped, shard.skipped) if each.may_hold_text]
        is_all = not shard.documents and any(s.row is None and s.file == shard.file for s in unread)
        shards.append(
            Scanned(shard.fingerprint, dict(found[shard.file]), shard.format, unread, is_all)
        )
    return shards
