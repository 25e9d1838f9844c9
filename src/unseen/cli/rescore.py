"""unseen rescore"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import unseen
from unseen.cli import options
from unseen.cli.options import Seen, passed_on, valued
from unseen.cli.terminal import console, print_errors, print_json, print_lines, safe
from unseen.common.messages import counted
from unseen.results.rescoring import Estimate, Gap, ModelScore, RescoreResult

if TYPE_CHECKING:
    from rich.table import Table


_WARNINGS_SHOWN = 12


def command(
    *,
    scan: Annotated[Path, typer.Argument(metavar="DIR", help="From scan, or from lab detect.")],
    logs: Annotated[
        list[str],
        typer.Argument(metavar="LOG", help="From lm-eval, Inspect or lighteval, or any table."),
    ],
    id_field: Annotated[str | None, valued("NAME", "A table's column of item ids.")] = None,
    score_field: Annotated[
        list[str] | None, valued("NAME", "A table's column, or a log's metric; repeatable.")
    ] = None,
    benchmark: Annotated[
        str | None, valued("NAME", "The benchmark that the logs are of, if ids do not tell.")
    ] = None,
    seen: Seen,
    json: options.Json = False,
) -> None:
    """Score models on the items that a scan saw, and on the rest."""
    result = unseen.rescore(**passed_on(locals(), "seen", "json"), **seen)
    if json:
        print_json(result)
    else:
        screen = console()
        for score in result.results:
            metric = f" ({score.metric})" if score.metric not in score.model else ""
            screen.print(safe(f"{score.model} on {score.benchmark}{metric}"), style="bold")
            screen.print(_table(score, result.evidence == "weak"), "")
        print_lines(_lines(result))
        screen.print(result.note)
    warnings = result.warnings[:_WARNINGS_SHOWN]
    if more := len(result.warnings) - len(warnings):
        warnings.append(f"and {more:,} more, which --json lists")
    print_errors(f"warning: {each}" for each in warnings)


def _table(score: ModelScore, is_weak: bool) -> "Table":
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column("items")
    for name in ("n", "score", "95% interval", "p"):
        table.add_column(name, justify="right")
    table.add_row("all", *_estimate(score.all))
    if is_weak:
        table.add_row("ranked high", *_estimate(score.seen))
        table.add_row("ranked low", *_estimate(score.unseen))
        table.add_row("gap", *_gap(score.gap))
        return table
    table.add_row("same problem", *_estimate(score.same.seen))
    table.add_row("variant only", *_estimate(score.variant))
    table.add_row("seen", *_estimate(score.seen))
    for kind, each in score.by_kind.items():
        table.add_row(f"  {kind}", *_estimate(each))
    table.add_row("unseen", *_estimate(score.unseen))
    if score.variant.n:
        table.add_row("gap, same", *_gap(score.same.gap))
    table.add_row("gap", *_gap(score.gap))
    table.add_row("seen, certain", *_estimate(score.certain.seen))
    if score.certain.seen.n != score.seen.n:
        table.add_row("the rest", *_estimate(score.certain.unseen))
        table.add_row("gap, certain", *_gap(score.certain.gap))
    return table


def _estimate(each: Estimate) -> tuple[str, ...]:
    if each.low is None or each.high is None:
        return "0", "-"
    return f"{each.n:,}", f"{each.score:.1%}", f"{100 * each.low:.1f} to {100 * each.high:.1f}"


def _gap(gap: Gap | None) -> tuple[str, ...]:
    if gap is None:
        return "", "-"
    interval = f"{100 * gap.low:+.1f} to {100 * gap.high:+.1f}"
    p_value = f"{gap.p_value:.3f}" if gap.p_value >= 0.001 else "<0.001"
    return "", f"{100 * gap.difference:+.1f}", interval, p_value


def _lines(result: RescoreResult) -> Iterator[str]:
    for order in result.orders:
        verb = "changes" if order.changed else "holds"
        yield f"{order.benchmark}: the order {verb} on unseen items: {', '.join(order.unseen)}"
        for swap in order.swaps:
            yield f"  {swap.ahead} falls behind {swap.behind} (p = {swap.p_value:.3f})"
    by_text = sum(log.joined_by_text for log in result.logs)
    by_id = sum(log.joined_by_id for log in result.logs)
    samples = counted(sum(log.samples for log in result.logs), "sample")
    joined = f"{by_text:,} joined by text, {by_id:,} by id"
    yield f"{samples}: {joined}, {result.unjoined:,} did not join."
    if others := dict.fromkeys(name for log in result.logs for name in log.other_metrics):
        yield f"Also there, for --score-field: {'; '.join(others)}"
