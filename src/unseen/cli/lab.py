"""`unseen lab`, with its progress on stderr and its tables on stdout."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from unseen import lab
from unseen.cli import options
from unseen.cli.options import Fields, passed_on, switch, valued, with_groups
from unseen.cli.progress import SECONDS_A_LINE
from unseen.cli.terminal import (
    INTERRUPTED,
    UNCHECKED,
    console,
    print_errors,
    print_json,
    print_lines,
    safe,
)
from unseen.common.messages import UnseenError

if TYPE_CHECKING:
    from unseen.lab.progress import OnProgress, Progress
    from unseen.reporting.lab_page import Table

app = typer.Typer(help="Measure what exposure does to a model.", no_args_is_help=True)

_PRESETS = (
    "small, the default, runs on a laptop. twins also has 10M, 100M, 0.6B, 1.3B and 5B; intervene "
    "and inject have 0.6B; contaminate has puzzles and lora; dose has lora."
)
_MODEL = "A Hugging Face name or folder, or a server such as http://localhost:8000/v1."

Device = Annotated[str | None, valued("NAME", "cpu, cuda:1...; by default the best.")]
Threads = Annotated[int | None, valued("N", "On the CPU; by default all cores.")]


def _command(function: Callable[..., None]) -> object:
    return app.command()(with_groups(function))


@_command
def init(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="twins, intervene, inject, contaminate or dose.")
    ],
    out: Annotated[Path, valued("FILE", "Where to write the config, as TOML.")],
    preset: Annotated[str, valued("NAME", _PRESETS)] = "small",
    json: options.Json = False,
) -> None:
    """Write a commented config file for an experiment."""
    result = lab.init(recipe, out, preset=preset)
    if json:
        print_json(result)
    else:
        print(
            safe(f"Wrote {result.path}. Next: unseen lab run {shlex.quote(result.path)} --out DIR")
        )


@_command
def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A config, as from init.")],
    out: Annotated[Path | None, valued("DIR", "For the models, results and report.")] = None,
    restart: Annotated[bool, switch("--restart", "Delete the run in DIR first.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Check the config; count parameters.")] = False,
    json: options.Json = False,
) -> None:
    """Run an experiment, or go on with one that was stopped."""
    from unseen.reporting.lab_page import overlap_table, score_table

    if dry_run:
        _show_plan(file, json)
        return
    if out is None:
        raise UnseenError("no folder to run in", fix="--out DIR")
    with _resumable():
        result = lab.run(file, out, restart=restart, progress=Lines())
    if os.environ.get("RANK", "0") != "0":  # under torchrun, the first process speaks for all
        return
    if json:
        print_json(result)
    else:
        _print_table(overlap_table(result.overlap))
        _print_table(score_table(result.scores))
        _print_table(score_table(result.differences))
        print(safe(f"In brackets, 95% intervals over seeds. Report: {out / 'report.html'}"))
    if result.skipped:
        raise typer.Exit(UNCHECKED)


def _show_plan(file: Path, json: bool) -> None:
    from unseen.lab.job import plan

    found = plan(file)
    if json:
        print_json(found)
        return
    for name, count in found.parameters.items():
        print(safe(f"{name}: {count:,} parameters"))
    if found.pretraining_tokens:
        print(f"{found.pretraining_tokens:,} tokens of pretraining for each model")


@_command
def probe(
    *,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A Hugging Face name or folder.")],
    texts: Annotated[list[str] | None, valued("FILE", "For bits per byte; repeatable.")] = None,
    questions: Annotated[list[str] | None, valued("FILE", "For accuracy; repeatable.")] = None,
    by: Annotated[list[str] | None, valued("FIELD", "To group by; repeatable.")] = None,
    out: Annotated[Path | None, valued("DIR", "For results.json, a report and each reply.")] = None,
    score: Annotated[
        Literal["auto", "likelihood", "answer", "tests"],
        typer.Option(help="auto is likelihood for choices, tests for code, else answer."),
    ] = "auto",
    letters: Annotated[bool, switch("--letters", "List the choices, and score A, B, C...")] = False,
    run_tests: Annotated[
        bool, switch("--run-tests", "Run the model's code on this machine, with no sandbox.")
    ] = False,
    pass_at: Annotated[list[int] | None, valued("K", "Also pass@K; repeatable.")] = None,
    samples: Annotated[int | None, valued("N", "For pass@K; the largest K by default.")] = None,
    temperature: Annotated[float, valued("T", "Of those samples; 1 by default.")] = 1.0,
    variants: Annotated[
        Path | None, valued("FILE", "From expand: measure the gap between items and these.")
    ] = None,
    expand: Annotated[bool, switch("--expand", "The same, with variants made by rule.")] = False,
    chat_template: Annotated[bool, switch("--chat-template", "Ask through the model's.")] = False,
    max_new_tokens: Annotated[int, valued("N", "Of a reply; 256 by default.")] = 256,
    limit: Annotated[int | None, valued("N", "A fixed random sample of each file.")] = None,
    seed: options.Seed = 0,
    batch_size: Annotated[int, valued("N", "Sequences at once; 16 by default.")] = 16,
    device: Device = None,
    threads: Threads = None,
    text_field: Annotated[str | None, valued("NAME", "The texts' field.")] = None,
    item_fields: Fields,
    json: options.Json = False,
) -> None:
    """Measure what a causal language model knows.

    A reply's answer is what follows its last `####`, box or "the answer is", or else its last
    number. Numbers count by value, and there is no algebra. The prompt asks for no set form, so
    scores are not those of a leaderboard.
    """
    result = lab.probe(**passed_on(locals(), "json"), progress=Lines())
    print_errors(f"note: {note}" for note in result.notes)
    if json:
        print_json(result)
        return
    from unseen.reporting.lab_page import measure_table

    _print_table(measure_table(result.measures))
    if out:
        print(safe(f"Report: {out / 'report.html'}"))


@_command
def detect(
    *,
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL)],
    benchmark: Annotated[str, valued("BENCH", "A file, a folder or a well-known name.")],
    out: Annotated[Path, valued("DIR", "For the report, the results and each item's score.")],
    reference: Annotated[str | None, valued("MODEL", "One known not to have seen it.")] = None,
    variants: Annotated[Path | None, valued("FILE", "Paraphrases, as from expand.")] = None,
    tokenizer: Annotated[str | None, valued("NAME", "Has a server's chat template.")] = None,
    limit: Annotated[int | None, valued("N", "A random sample of the items.")] = None,
    seed: options.Seed = 0,
    batch_size: Annotated[int, valued("N", "Rows or requests at once; 16 by default.")] = 16,
    device: Device = None,
    threads: Threads = None,
    restart: Annotated[bool, switch("--restart", "Score everything again.")] = False,
    item_fields: Fields,
    json: options.Json = False,
) -> None:
    """Look for evidence that a model has seen a benchmark, without its corpus.

    Name one of a server's models as in URL#NAME, and put its key in OPENAI_API_KEY. Give a chat
    model's --tokenizer, or fine-tuning may go unnoticed. llama.cpp takes a request for each token,
    so use --limit. Use --restart if the model behind an address has changed.
    """
    given = passed_on(locals(), "json")
    with _resumable(), _bar_or_lines() as progress:
        result = lab.detect(**given, progress=progress)
    print_errors(f"note: {note}" for note in result.notes)
    if json:
        print_json(result)
        return
    from unseen.reporting.detection import outcome_table, reasons

    _print_table(outcome_table(result))
    verdict = f"{result.conclusion.capitalize()}. {result.reason}"
    print_lines([*reasons(result), verdict, f"Report: {out / 'report.html'}"])


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. The same command, without --restart, goes on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


class Lines:
    """One when an activity begins, and more now and then. Runs are long, and often logged."""

    def __init__(self) -> None:
        self._activity, self._first = ("", 0), 0
        self._began = self._printed = 0.0

    def __call__(self, now: "Progress") -> None:
        at = time.monotonic()
        if now.is_note:
            print("note:", safe(now.stage), file=sys.stderr, flush=True)
            return
        if (now.stage, now.total) != self._activity or now.done < self._first:
            self._activity, self._first, self._began = (now.stage, now.total), now.done, at
        elif at - self._printed < SECONDS_A_LINE:
            return
        self._printed, parts = at, [safe(now.stage)]
        if now.total:
            parts.append(f"{now.done:,} of {now.total:,}")
        if now.loss is not None:
            parts.append(f"loss {now.loss:.3f}")
        if now.tokens_per_second:
            parts.append(f"{now.tokens_per_second:,.0f} tokens a second")
        if now.total and now.done > self._first:
            left = (now.total - now.done) * (at - self._began) / (now.done - self._first)
            parts.append(f"{timedelta(seconds=round(max(left, 0)))} left")
        print(time.strftime("%T"), ", ".join(parts), file=sys.stderr, flush=True)


@contextmanager
def _bar_or_lines() -> Iterator["OnProgress"]:
    if not sys.stderr.isatty():
        yield Lines()
        return
    from rich import progress as rp

    columns = (rp.BarColumn(), rp.TaskProgressColumn(), rp.TimeRemainingColumn())
    name = rp.TextColumn("{task.description}", markup=False)
    with rp.Progress(name, *columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda now: bar.update(
            task, description=safe(now.stage), completed=now.done, total=now.total
        )


def _print_table(table: "Table") -> None:
    if not table.rows:
        return
    rows = [[safe(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()
