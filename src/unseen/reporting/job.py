"""The report job: one pass over a scan's pairs gives the page and the Markdown summary."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import orjson

from unseen.common.messages import UnseenError
from unseen.corpus.storage.shard import name_of
from unseen.corpus.storage.staging import starts_with, whole_file
from unseen.items.item import Benchmark
from unseen.reporting import markdown, page
from unseen.reporting.after import seen_after
from unseen.reporting.counts import Counts, fields_of
from unseen.reporting.evidence import MAX_PAIRS, Evidence
from unseen.reporting.figures import BenchmarkFigures, Row
from unseen.reporting.notes import REDACTED, Note, benchmark_notes, method, scan_notes
from unseen.reporting.study import TITLE, Studied, Study, as_table
from unseen.results.folder import ITEMS, REPORT, REPORT_SUMMARY, ResultWriter, ScanResult, result_of
from unseen.results.review import REVIEW_FORMAT, REVIEW_VERSION, Keys
from unseen.results.seen import Seen, SeenOptions
from unseen.results.sources import SourceTally
from unseen.results.summary import SourceSummary, Summary
from unseen.results.tally import KINDS


@dataclass(frozen=True)
class ReportSettings:
    seen: Seen = field(default_factory=Seen)
    redact: bool = False
    by: tuple[str, ...] = ()
    max_pairs: int = MAX_PAIRS
    after: ScanResult | None = None


@dataclass(frozen=True)
class ReportResult:
    html: str | None  # the files that were written
    markdown: str
    redacted: bool
    pairs: int  # stored by the scan, whether they count or not
    pairs_shown: int
    notes: list[Note]
    benchmarks: list[BenchmarkFigures]
    sources: list[SourceSummary]
    nearest: list[Studied]  # of a scan with `top_k`


def report(
    scan: str | Path | ScanResult,
    out: str | Path | None = None,
    *,
    redact: bool = False,
    by: str | Sequence[str] = (),
    max_pairs: int | None = None,
    after: str | Path | ScanResult | None = None,
    **seen: Unpack[SeenOptions],
) -> ReportResult:
    """Writes a scan's report to the file `out`, by default report.html in the scan's folder.

    The Markdown summary goes beside it. If `out` ends in ".md", only that is written. `after` is a
    scan of the cleaned corpus, for the summary to show beside this one.
    """
    if max_pairs is not None and max_pairs < 0:
        raise UnseenError(f"--max-pairs must be at least 0, not {max_pairs}")
    result = result_of(scan)
    path = Path(result.address or result.folder, REPORT) if out is None else Path(out).expanduser()
    if path.is_dir() or not path.name:
        raise UnseenError(f"--out {path} is a folder", fix=f"--out {path / REPORT}")
    fields = (by,) if isinstance(by, str) else tuple(by)
    limit = MAX_PAIRS if max_pairs is None else max_pairs
    cleaned = None if after is None else result_of(after)
    settings = ReportSettings(Seen.of(seen), redact, fields, limit, cleaned)
    made, whole, text = _make(result, result.benchmarks, settings)

    html, summary = (
        (None, path) if path.suffix.lower() == ".md" else (path, path.with_suffix(".md"))
    )
    files = (
        (html, whole, partial(page.is_page, page.SCAN_KIND)),
        (summary, text, partial(starts_with, mark=markdown.SIGNATURE)),
    )
    with ExitStack() as stack:
        for file, data, is_report in files:
            if file:
                stack.enter_context(whole_file(file, "a report", is_report)).write_bytes(data)
    return replace(made, html=name_of(html) if html else None, markdown=name_of(summary))


def add_report(writer: ResultWriter, summary: Summary) -> None:
    """To a scan that is about to be committed."""
    _, html, text = _make(ScanResult(writer.drafts(), summary), writer.benchmarks, ReportSettings())
    writer.write(REPORT, html)
    writer.write(REPORT_SUMMARY, text)


def _make(
    result: ScanResult, benchmarks: list[Benchmark], settings: ReportSettings
) -> tuple[ReportResult, bytes, bytes]:
    """The result, with no paths yet; the page; and the Markdown."""
    summary, seen, redact = result.summary, settings.seen, settings.redact
    tally = SourceTally.of(summary)
    evidence = Evidence(settings.max_pairs, tally.name_of)
    figures, card, studied = _count(result, benchmarks, settings, evidence, tally)
    sources = tally.table([each.name for each in benchmarks])
    met, closing = list(evidence.marked.values()), [REDACTED] * redact
    notes = [*scan_notes(summary, seen, redact, met), *closing]
    public = [*scan_notes(summary, seen, True, met), *closing]  # the card is made to be published
    remarks = [list(benchmark_notes(each, seen)) for each in figures]
    text = markdown.to_markdown(summary, figures, card, sources, studied, remarks, public)
    shown = evidence.for_page(benchmarks, sources, redact)
    marks = list({**seen.review.by_key, **evidence.marked}.values())
    # The browser keeps unsaved marks under this name, apart from those of other scans and reviews.
    key = hashlib.sha256(orjson.dumps([summary, marks])).hexdigest()[:16]
    data = {
        "benchmarks": figures,
        "sources": sources,
        "study": {"title": TITLE, "table": as_table(studied)},
        "remarks": remarks,
        "notes": notes,
        "method": method(summary),
        "kinds": KINDS,
        "threshold": summary.settings.threshold if seen.min_score is None else seen.min_score,
        "redacted": redact,
        "evidence": shown,
        "review": {"format": REVIEW_FORMAT, "version": REVIEW_VERSION, "key": key, "marks": marks},
    }
    pairs = evidence.counted.offered + evidence.uncounted.offered
    html = page.scan_page(data, text.removeprefix(markdown.SIGNATURE).lstrip())
    made = ReportResult(
        None, "", redact, pairs, len(shown["pairs"]), notes, figures, sources, studied
    )
    return made, html, text.encode()


def _count(
    result: ScanResult,
    benchmarks: list[Benchmark],
    settings: ReportSettings,
    evidence: Evidence,
    sources: SourceTally,
) -> tuple[list[BenchmarkFigures], list[Row], list[Studied]]:
    summary = result.summary
    for stored, read in zip(summary.benchmarks, benchmarks, strict=True):
        if len(read.items) != stored.items:
            cause = f"{result.folder / ITEMS} has {len(read.items):,} items of {stored.name}"
            raise UnseenError(f"{cause}, not {stored.items:,}", fix="scan again")
    fields = fields_of(benchmarks, settings.by, settings.redact)
    keys = Keys(benchmarks)
    own = {each.name: each.own_files for each in summary.benchmarks}
    counts = {each.name: Counts(each, own[each.name], settings.seen, keys) for each in benchmarks}
    for pair in settings.seen.weigh(result, keys):
        counts[pair.match.benchmark].add(pair)
        evidence.add(pair)
        sources.add([pair.counted] if pair.counted else [])
    study = Study(summary)
    for near, pair in settings.seen.nearest(result, keys):
        counts[near.benchmark].add_judged(pair)
        evidence.add_nearest(near.rank, pair)
        study.add(pair)
    evidence.sample = [pair for each in counts.values() for pair in each.sample.pairs()]
    figures, card = [], []
    after = seen_after(result, settings.after, settings.seen) if settings.after else None
    for stored, read, names in zip(summary.benchmarks, benchmarks, fields, strict=True):
        figures.append(counts[read.name].figures(stored, summary, names))
        card += counts[read.name].rows(stored, after, by_subtask=not settings.redact)
    return figures, card, study.rows()
