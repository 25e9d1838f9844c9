"""The clean job: each shard rewritten, and a list of all that was removed."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack, get_args

from unseen.cleaning import sources, unseen_items
from unseen.cleaning.shard import REMOVED, REMOVED_TEXT, Cleaner, Mode, as_line
from unseen.cleaning.sources import Scanned, by_shard
from unseen.common.messages import UnseenError, counted, warn, writing_to
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.storage.buckets import writable
from unseen.corpus.storage.remote import as_path
from unseen.corpus.storage.shard import Shard, name_of
from unseen.corpus.storage.staging import whole_file
from unseen.engine.control import Engine, OnProgress, Workers, silent
from unseen.engine.copying import digest
from unseen.engine.passes import Plan, is_unfinished, layout, open_work
from unseen.engine.stores import store_at
from unseen.inference.downloads import cache_folder
from unseen.results.folder import ScanResult, result_of
from unseen.results.seen import Seen, SeenOptions
from unseen.results.sources import SourceTally, row_name
from unseen.scanning.running.scanner import scanner_like


@dataclass(frozen=True)
class Loss:
    source: str
    documents: int
    dropped: int
    cut: int
    tagged: int


@dataclass(frozen=True)
class CleanResult:
    mode: str
    dry_run: bool
    out: str | None
    removed: str | None  # the list of what was removed, without its text
    shards: int
    documents: int
    kept: int  # cut and tagged ones included
    dropped: int
    cut: int
    tagged: int
    unscanned: int  # places that the scan skipped; only `tag` copies those that may hold text
    unseen_items: dict[str, int]  # by benchmark
    dropped_certain: int  # of the dropped documents, those with a certain match
    cut_again: int  # each cut document is scanned again; these still had a match, and lost more
    removed_text: str | None
    sources: list[Loss]


def clean(
    scan: str | Path | ScanResult,
    out: str | Path | None = None,
    *,
    mode: Mode = "drop",
    dry_run: bool = False,
    benchmark_out: str | Path | None = None,
    removed_text: str | Path | None = None,
    workers: int | None = None,
    engine: Engine = "local",
    ray_address: str | None = None,
    restart: bool = False,
    progress: OnProgress | None = None,
    **seen: Unpack[SeenOptions],
) -> CleanResult:
    """Writes the scanned corpus to the new folder `out`, without the matches.

    What was removed is listed in `out` + ".removed.jsonl", and its text is written only to the
    file `removed_text`. The corpus itself is never changed. A run that was stopped goes on where
    it was, unless `restart` is set.
    """
    if mode not in get_args(Mode):
        raise UnseenError(f"unknown mode {mode!r}", fix=", ".join(get_args(Mode)))
    if out is None and not dry_run and benchmark_out is None:
        raise UnseenError("nowhere to write", fix="--out DIR, --benchmark-out PATH or --dry-run")
    where = Workers(workers) if dry_run else Workers(workers, engine, ray_address)
    result = result_of(scan)
    sources.check_is_whole(result)
    folder = None if out is None else _checked_out(Path(out).expanduser(), result)
    files = (
        unseen_items.destinations(result, Path(benchmark_out).expanduser()) if benchmark_out else {}
    )
    texts = Path(removed_text).expanduser() if removed_text and folder and not dry_run else None
    for path in filter(None, [texts, *files.values()]):
        _check_place_of_items(path, folder, result)
    if texts and texts.exists():
        raise UnseenError(f"--removed-text would replace {texts}", fix="a new name")
    definition = Seen.of(seen)
    scanned = by_shard(result, definition)
    remaining = unseen_items.unseen_places(result, definition)
    rows = {name: unseen_items.rows_of(result, name) for name in files}

    counts: Counter[str] = Counter()
    shards, described = sources.scanned_shards(result) if folder or dry_run else ([], [])
    if shards:
        used, report = result.summary.settings, progress or silent
        by_line = bool(used.options.get("lines"))
        fields = CorpusFields(tuple(used.text_fields), used.doc_id_field, True, by_line)
        items = {(each.name, item.id): item for each in result.benchmarks for item in each.items}
        scanner = scanner_like(result, sources.ignored_texts(result))
        is_tokenised = "tokenizer" in used.options
        cleaner = Cleaner(
            fields, mode, dry_run, bool(texts), items, scanner, definition, is_tokenised
        )
        given: list[Scanned | str] = [*scanned]
        if not dry_run and described:
            given += [digest(mode, given)] * len(described)
        copied = shards if dry_run else shards + described
        with TemporaryDirectory(prefix="unseen-") as scratch:
            target = folder if folder and not dry_run else Path(scratch, "counted")
            plan = Plan(
                target.parent,
                target.name,
                {"--mode": mode, "--removed-text": bool(texts)},
                where,
                cache_folder(),
                restart,
                name=_work_name(target),
            )
            counts = _carry_out(plan, cleaner, copied, given, texts, report)
    for name, file in files.items() if not dry_run else ():
        with whole_file(file, "to be replaced", lambda path: False) as draft:
            draft.write_bytes(b"".join(as_line(rows[name][n]) for n in remaining[name]))

    written = name_of(folder) if folder and not dry_run else None
    cleaned = CleanResult(
        mode=mode,
        dry_run=dry_run,
        out=written,
        removed=written and f"{written}.{REMOVED}",
        shards=len(shards),
        documents=result.summary.documents,
        kept=result.summary.documents - counts["drop"],
        dropped=counts["drop"],
        cut=counts["cut"],
        tagged=counts["tag"],
        unscanned=result.summary.skipped_count,
        unseen_items={name: len(places) for name, places in remaining.items()},
        dropped_certain=counts["certain"],
        cut_again=counts["again"],
        removed_text=name_of(texts) if texts else None,
        sources=_losses(result, counts) if shards else [],
    )
    warn(warnings_of(cleaned))
    return cleaned


def _losses(result: ScanResult, counts: Counter[str]) -> list[Loss]:
    table = result.summary.sources or SourceTally.of(result.summary).table([])
    lost: Counter[tuple[str, str]] = Counter()
    for key, count in counts.items():
        action, _, source = key.partition("/")
        lost[action, source and row_name(table, source)] += count
    return [
        Loss(row.name, row.documents, *(lost[action, row.name] for action in get_args(Mode)))
        for row in table
    ]


def warnings_of(result: CleanResult) -> list[str]:
    fate = "are kept unchecked" if result.mode == "tag" else "are left out if they may hold text"
    said = f"the scan skipped {counted(result.unscanned, 'place')}; such places {fate}"
    return [said] * bool(result.unscanned)


def _check_place_of_items(path: Path, out: Path | None, result: ScanResult) -> None:
    """A file of test items must not land where a model will be trained on it."""
    for folder in [*sources.corpus_paths(result), *filter(None, [out])]:
        if as_path(path).resolve().is_relative_to(as_path(folder).resolve()):
            cause = f"{name_of(path)} would hold test items, and is inside {name_of(folder)}"
            raise UnseenError(cause, fix="a place away from the training data")


def _carry_out(
    plan: Plan,
    cleaner: Cleaner,
    shards: list[Shard],
    given: Sequence[Scanned | str],
    texts: Path | None,
    progress: OnProgress,
) -> Counter[str]:
    with open_work(plan, progress) as work:
        places = None if cleaner.dry_run else layout(shards)
        done = work.run("cleaning", cleaner, shards, given, places)
        work.join(done, REMOVED, work.draft(f"{plan.copies}.{REMOVED}"))
        with ExitStack() as stack:
            if texts:
                draft = stack.enter_context(whole_file(texts, "to be replaced", lambda path: False))
                work.join(done, REMOVED_TEXT, draft)
            work.publish(done)
        work.forget()
    return sum((Counter(each.facts) for each in done), Counter())


def _work_name(folder: Path) -> str:
    return f".{folder.name}.unseen-work"


def _checked_out(out: Path, result: ScanResult) -> Path:
    if own := [file for each in result.summary.benchmarks for file in each.own_files]:
        cause = f"{own[0]} was scanned against itself, so a cleaned corpus would hold its items"
        raise UnseenError(cause, fix="--benchmark-out PATH, or a scan of the corpus without it")
    folder = out.resolve() if out.name in ("", "..") or out.is_symlink() else out
    location = writable(folder)
    if location and location.address.count("/") < 3:
        raise UnseenError(f"--out {location.address} is a whole bucket", fix="a folder in it")
    store, name = store_at(folder.parent), name_of(folder if location else out)
    with writing_to(name):
        # What a run of this command left, it may replace.
        is_begun = is_unfinished(store, _work_name(folder))
        if not is_begun and store.holds(folder.name):
            raise UnseenError(f"--out {name} exists and is not empty", fix="a new or empty folder")
        for path in [*sources.corpus_paths(result), as_path(result.address or result.folder)]:
            if as_path(folder).resolve().is_relative_to(path.resolve()):
                cause = f"--out {name} is inside {name_of(path)}"
                raise UnseenError(cause, fix="a folder beside it")
        if not is_begun and store.stamp(f"{folder.name}.{REMOVED}"):
            cause = f"{name}.{REMOVED} exists, from an earlier run"
            raise UnseenError(cause, fix="move it, or another --out")
    return folder
