"""A scan's result, for the terminal."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import islice, zip_longest
from pathlib import Path

from rich import box
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from unseen.cli.terminal import console, print_errors, print_lines, safe
from unseen.common.messages import counted, some_of
from unseen.reporting.differences import DiffResult
from unseen.reporting.study import TITLE, Studied, Study, as_table
from unseen.results import gaps
from unseen.results.folder import ScanResult
from unseen.results.match import Match
from unseen.results.review import Keys
from unseen.results.seen import Seen
from unseen.results.sources import MOST_SHOWN, SourceTally
from unseen.results.summary import BenchmarkSummary, SelfTest, Summary
from unseen.results.tally import KINDS, in_words

_EXAMPLES = 4
_EXAMPLE_CHARS = 280
_MATCHES_SAMPLED = 5000  # examples come from the first ones, so that printing stays quick
_ALWAYS_SHOWN = ("exact", "near", "paraphrase")


def print_scan(result: ScanResult, out: str | Path | None, hint: bool = True) -> None:
    summary, screen = result.summary, console()
    if summary.matches:
        screen.print(_examples(result, result.iter_matches()))
    screen.print(_by_problem(summary))
    if summary.matches:
        screen.print(_by_kind(summary))
    if len(summary.sources) > 1:
        screen.print(_by_source(summary))
    if "top_k" in summary.settings.options:
        study = Study(summary)
        for _, pair in Seen().nearest(result, Keys(result.benchmarks)):
            study.add(pair)
        print_study(study.rows())
    if summary.self_test:
        screen.print(_recall_table(summary.self_test))
        if summary.self_test.limit:
            screen.print(summary.self_test.limit, markup=False)
    seconds = summary.timing.streaming_seconds
    lines = [
        *_checks(summary),
        f"Read {counted(summary.documents, 'document')} ({decimal(summary.bytes)} of text) "
        f"in {seconds:.1f} s, after {summary.timing.setup_seconds:.1f} s of set-up.",
        f"Fields read: {some_of(summary.fields_read, 8)}",
    ]
    if lost := {b.name: len(b.unscannable) for b in summary.benchmarks if b.unscannable}:
        lines.append(f"Not checked, since too short or generic (unscannable): {_spread(lost)}.")
    if beyond := {b.name: len(b.copies_only) for b in summary.benchmarks if b.copies_only}:
        lines.append(
            f"Only copies were sought in full, in a language beyond the models: {_spread(beyond)}."
        )
    if alone := {b.name: len(b.passage_only) for b in summary.benchmarks if b.passage_only}:
        lines.append(f"Not counted, since only the passage was found: {_spread(alone)}.")
    lines += [f"{b.name}: {in_words(b.clusters)}" for b in summary.benchmarks if b.own_files]
    if out is not None:
        lines.append(f"{counted(summary.matches, 'match', 'matches')} in {out}/matches.jsonl")
        lines.append(f"Report: {out}/report.html")
    elif hint:
        lines.append("Nothing was saved: add --out DIR to keep the matches.")
    print_lines(lines)


def print_study(studied: list[Studied]) -> None:
    head, *rows = as_table(studied)
    table = plain_table(*map(str.lower, head[1:]))
    table.title, table.title_justify = TITLE, "left"
    for cells in rows:
        table.add_row(*(Text(safe(cell)) for cell in cells))
    if rows:
        console().print(table)


def print_diff(result: DiffResult, later: ScanResult) -> None:
    screen = console()
    if result.new:
        screen.print(_examples(later, result.new))
    table = plain_table("seen before", "seen now", "new items", "gone", "changed")
    for each in result.benchmarks:
        seen = ("-" if n is None else f"{n:,}" for n in (each.seen_before, each.seen_now))
        items = (f"{len(ids):,}" for ids in (each.new_items, each.gone_items, each.changed_items))
        table.add_row(Text(safe(each.name)), *seen, *items)
    screen.print(table)
    cells = [(each.name, source) for each in result.benchmarks for source in each.sources]
    cells.sort(key=lambda cell: -cell[1].matches.new)
    table = plain_table("new matches", "gone", "changed", first="benchmark: source")
    for name, source in cells[:MOST_SHOWN]:
        counts = (f"{count:,}" for count in astuple(source.matches))
        table.add_row(Text(safe(f"{name}: {source.name}")), *counts)
    if len(cells) > MOST_SHOWN:
        columns = zip(*(astuple(source.matches) for _, source in cells[MOST_SHOWN:]), strict=True)
        table.add_row(f"{len(cells) - MOST_SHOWN:,} more", *(f"{sum(c):,}" for c in columns))
    screen.print(table if cells else "No match is new, gone or changed.")
    heading = "Settings that differ:" if result.settings else "The settings are the same."
    print_lines([heading, *(f"  {each}" for each in result.settings)])


def print_warnings(result: ScanResult) -> None:
    said = [f"note: {each}" for each in gaps.notes(result.summary)]
    said += [f"warning: {each}" for each in gaps.failures(result.summary)]
    print_errors(line for each in said for line in each.split("\n"))


def _spread(counts: dict[str, int]) -> str:
    names = sorted(counts, key=lambda name: -counts[name])
    return f"{counted(sum(counts.values()), 'item')} of {some_of(names, 3)}"


def _by_problem(summary: Summary) -> Table:
    """Narrow enough for 80 columns."""
    table = plain_table("items", "checked", "same problem", "variant only", "certain")
    if summary.sample:
        table.title, table.title_justify = f"In a {100 * summary.sample.share:g}% sample", "left"
    for each in summary.benchmarks:
        same, variant = (_share(count, each.items) for count in (each.seen.same, each.seen.variant))
        same.stylize("bold")
        sizes = f"{each.items:,}", f"{each.items - len(each.unscannable):,}"
        table.add_row(Text(safe(each.name)), *sizes, same, variant, f"{each.seen_certain.items:,}")
    return table


def _by_kind(summary: Summary) -> Table:
    benchmarks = [each for each in summary.benchmarks if each.seen.items]
    kinds = [k for k in KINDS if k in _ALWAYS_SHOWN or any(b.seen.by_kind[k] for b in benchmarks)]
    table = plain_table(*kinds)
    for each in benchmarks:
        table.add_row(Text(safe(each.name)), *(f"{each.seen.by_kind[kind]:,}" for kind in kinds))
    return table


def _by_source(summary: Summary) -> Table:
    """With the benchmarks in one column, since twenty would not fit side by side."""
    table = plain_table("documents", "with a match", first="source")
    table.add_column("items held", overflow="fold")
    for row in summary.sources:
        held = sorted((pair for pair in row.items.items() if pair[1]), key=lambda pair: -pair[1])
        items = Text(safe(", ".join(f"{name} {count:,}" for name, count in held)))
        matched = _share(row.matched, row.documents)
        table.add_row(Text(safe(row.name)), f"{row.documents:,}", matched, items)
    return table


def plain_table(*columns: str, first: str = "benchmark") -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for name in columns:
        table.add_column(name, justify="right", no_wrap=True)
    return table


def _share(count: int, total: int) -> Text:
    if not count:
        return Text("0")
    share = count / total
    percent = "<0.1%" if share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
    return Text.assemble(f"{count:,} ", (f"({percent.replace('.0%', '%')})", "dim"))


def _examples(result: ScanResult, matches: Iterable[Match]) -> Table:
    groups: defaultdict[tuple[str, str], dict[str, Match]] = defaultdict(dict)
    for match in islice(matches, _MATCHES_SAMPLED):
        groups[match.benchmark, match.kind].setdefault(match.item_id, match)
    in_turn = zip_longest(*(group.values() for group in groups.values()))
    listed = (match for turn in in_turn for match in turn if match)
    chosen = sorted(listed, key=lambda match: match.problem == "variant")[:_EXAMPLES]
    items = {(each.name, item.id): item for each in result.benchmarks for item in each.items}
    sources = SourceTally.of(result.summary)
    table = Table(box=box.HORIZONTALS, show_lines=True, expand=True, pad_edge=False)
    for name in ("in the benchmark", "in the corpus"):
        table.add_column(name, ratio=1, overflow="fold")
    for match in chosen:
        item = items[match.benchmark, match.item_id]
        only_answer = bool(match.spans) and all(span.part == "answer" for span in match.spans)
        text = (item.answer or "") if only_answer else item.question
        kind = f"{match.kind} (variant)" if match.problem == "variant" else match.kind
        # Shards of different sources often have one name.
        names = [sources.name_of(match)] * (len(result.summary.sources) > 1)
        names += {Path(match.file).name} - {*names}
        place = f"{', '.join(names)}, row {match.row}: {kind}, {match.score:.2f}"
        table.add_row(
            _cell(f"{match.benchmark}: {match.item_id}", text, match.excerpt),
            _cell(place, match.excerpt, text),
        )
    return table


def _cell(heading: str, text: str, other: str) -> Text:
    """With the words that both sides share in colour."""
    text = " ".join(text[: 10 * _EXAMPLE_CHARS].split())
    body = Text(safe(text[:_EXAMPLE_CHARS] + "..." * (len(text) > _EXAMPLE_CHARS)))
    shared = set(re.findall(r"\w+", other.lower()))
    for word in re.finditer(r"\w+", body.plain):
        if word[0].lower() in shared:
            body.stylize("cyan", *word.span())
    return Text.assemble((safe(heading), "bold"), "\n", body)


def _checks(summary: Summary) -> Iterator[str]:
    """How far the scan can be trusted."""
    if sample := summary.sample:
        yield (
            f"This was a sample: {summary.documents:,} of {sample.of_documents:,} documents "
            f"(seed {sample.seed}). The rest was not scanned, and may hold more items."
        )
    yield from _likely(summary.benchmarks)
    if rules := [each.ngram for each in summary.benchmarks if each.ngram]:
        items, extra, missed = (
            sum(getattr(r, n) for r in rules) for n in ("items", "extra", "missed")
        )
        yield (
            f"The {rules[0].n}-gram rule finds {counted(items, 'item')}"
            + (f" ({extra:,} not counted here)" if extra else "")
            + f" and would have missed {missed:,}."
        )
    if share := summary.settings.options.get("max_false_share"):
        threshold = summary.settings.threshold
        chosen = f"the threshold is {threshold:.3f}" if threshold <= 1 else "no likely match counts"
        yield f"For a false share of {share}, {chosen}."
    if judge := summary.judge:
        yield (
            f"The judge confirmed {counted(judge.confirmed, 'pair')}, rejected {judge.rejected:,} "
            f"and left {judge.undecided:,} undecided, in {counted(judge.calls, 'call')}."
        )
    for canary in summary.canaries:
        for first in canary.places[:1]:
            yield (
                f"Canary {canary.text} is in {counted(canary.documents, 'document')}, "
                f"first in {first.file}, row {first.row}."
            )


def _likely(benchmarks: list[BenchmarkSummary]) -> Iterator[str]:
    """One line for all. The report has each benchmark's own."""
    if likely := sum(each.seen.matches - each.seen_certain.matches for each in benchmarks):
        certain = sum(each.seen_certain.items for each in benchmarks)
        only = sum(each.seen.items for each in benchmarks) - certain
        line = f"{counted(certain, 'item')} certain, {only:,} likely."
        if false := [each.false_matches for each in benchmarks if each.false_matches]:
            expected = sum(each.expected for each in false)
            high = sum(each.high for each in false if each.likely)
            line += (
                f" Of {counted(likely, 'likely match', 'likely matches')}, expect "
                f"{expected:,.0f} to be false (up to {high:,.0f})."
            )
        yield line


def _recall_table(test: SelfTest) -> Table:
    title = f"Self-test, in {counted(test.documents, 'document')} of this corpus"
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, title=title, title_justify="left")
    table.add_column("kind")
    for name in ("planted", "found", "recall", "95% interval"):
        table.add_column(name, justify="right")
    for each in test.kinds:
        if each.recall is None:
            table.add_row(each.kind, "0", "", "unmeasured", "")
        else:
            interval = f"{each.low:.0%} to {each.high:.0%}"
            table.add_row(
                each.kind, str(each.probes), str(each.found), f"{each.recall:.0%}", interval
            )
    if test.indexed_probes:
        table.caption = f"{counted(test.indexed_probes, 'duplicate')} left out as indexed forms"
    return table
