"""What the terminal says of how far a scan can be trusted."""

from collections.abc import Iterator

from rich import box
from rich.table import Table

from unseen.cli.terminal import counted
from unseen.results.checks import SelfTest
from unseen.results.summary import BenchmarkSummary, Summary


def lines(summary: Summary) -> Iterator[str]:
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


def recall_table(test: SelfTest) -> Table:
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
