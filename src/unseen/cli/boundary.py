"""`unseen boundary`. Each command's flags go to the job of the same name."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import unseen
from unseen.cli import options
from unseen.cli.options import Flags, Keywords, passed_on, switch, valued, with_groups
from unseen.cli.progress import how_to_go_on, watching
from unseen.cli.terminal import (
    UNCHECKED,
    console,
    counted,
    print_errors,
    print_json,
    print_lines,
    safe,
)
from unseen.common.messages import UnseenError
from unseen.results import boundary as results

app = typer.Typer(help="Bound a corpus to a school grade.", no_args_is_help=True)

_PAPER = (
    "paper is LittleCurriculum's rules: one age for the whole document, no later word, no audience "
    "stage, and the transformer on every survivor."
)
_STAGES = "Switch off vocabulary, notation, frequency, audience, classifier or transformer."

Corpus = Annotated[
    list[str], typer.Argument(metavar="CORPUS...", help="Files, folders, globs or addresses.")
]
Aoa = Annotated[str | None, valued("FILE", "Rows of `word` and the `age` at which it is learned.")]
ExcludePhrases = Annotated[str | None, valued("FILE", "Drop texts with these phrases, one a line.")]
TransformerOption = Annotated[
    Literal["auto", "minilm", "modernbert"],
    typer.Option(help="auto is ModernBERT where there is a GPU, else MiniLM."),
]
TextFields = Annotated[
    list[str] | None, valued("NAME", "The text's field; may be repeated.", "--text-field")
]
LabelField = Annotated[str | None, valued("NAME", "The label's field, if not label or grade.")]
Beyond = Annotated[
    list[str] | None,
    valued("LABEL", "A label that is beyond the boundary; may be repeated. Others are within."),
]


def _rules(
    grade: Annotated[int | None, valued("N", "A built-in boundary: 2, 5 or 8; 5 if none.")] = None,
    boundary: Annotated[str | None, valued("PATH", "One from `unseen boundary fit`.")] = None,
    preset: Annotated[Literal["default", "paper"], typer.Option(help=_PAPER)] = "default",
    skip: Annotated[list[str] | None, valued("STAGE", _STAGES)] = None,
    aoa: Aoa = None,
    exclude_phrases: ExcludePhrases = None,
    transformer: TransformerOption = "auto",
) -> Keywords:
    return passed_on(locals())


Rules = Annotated[Keywords, Flags(_rules)]


def _command(function: Callable[..., None]) -> object:
    return app.command()(with_groups(function))


@_command
def filter(
    *,
    corpus: Corpus,
    out: Annotated[Path, valued("DIR", "For the kept corpus, the decisions and the report.")],
    rules: Rules,
    passages: Annotated[
        bool, switch("--passages", "Of a page that fails, keep the paragraphs that pass.")
    ] = False,
    token_budget: Annotated[
        int | None, valued("N", "Sample down to this many words, numbers and marks.")
    ] = None,
    seed: options.Seed = 0,
    text_fields: TextFields = None,
    doc_id_field: Annotated[str | None, valued("NAME", "The documents' id field.")] = None,
    workers: options.Workers = None,
    engine: options.EngineOption = "local",
    ray_address: options.RayAddress = None,
    shard: Annotated[
        str | None, valued("I/N", "Do one part of a job array; then run once without it.")
    ] = None,
    restart: options.Restart = False,
    progress: options.LogProgress = False,
    json: options.Json = False,
) -> None:
    """Keep the documents that are within a school grade, or a boundary of your own.

    Kept shards keep their names and formats. Under a token budget, the documents with the fewest
    words from later grades are kept first, and the corpus is judged twice.
    """
    given = passed_on(locals(), "rules", "progress", "json")
    with watching(progress, how_to_go_on(out, restart)) as report:
        result = unseen.boundary.filter(**given, **rules, progress=report)
    _finish(result, json, _print_funnel, skipped=result.skipped_count > 0)


def _print_funnel(result: results.FilterResult) -> None:
    if result.part:
        print_lines([f"Part {result.part} is done. When all are, run the command without --shard."])
        return
    rows = [
        (s.stage, f"{s.seen:,}", f"{s.dropped:,}", (s.examples and s.examples[0].reason) or "")
        for s in result.funnel
    ]
    _print_table(("Stage", "Seen", "Dropped", "For example"), rows)
    share = result.kept / max(result.documents, 1)
    lines = [
        f"Kept {result.kept:,} of {counted(result.documents, 'document')} ({share:.1%}) "
        f"within {result.boundary}, with {counted(result.kept_tokens, 'token')}.",
    ]
    if result.kept_in_part:
        lines.append(f"Cut down to passages: {result.kept_in_part:,} of those.")
    if result.kept and result.coverage and (absent := result.coverage.nearly_absent):
        more = f"; and {len(absent) - 5} more" * (len(absent) > 5)
        lines.append(f"Topics that are nearly absent: {'; '.join(absent[:5])}{more}.")
    print_lines([*lines, f"Kept corpus: {result.kept_folder}", f"Report: {result.out}/report.html"])


@_command
def dial(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of a filter.")],
    threshold: Annotated[float, valued("X", "The highest score to keep. The filter's is 0.")],
    out: Annotated[Path | None, valued("DIR", "Write the kept corpus; else only count.")] = None,
    json: options.Json = False,
) -> None:
    """Trade leak against yield, from the scores that a filter stored.

    With --out it copies from the corpus, so run it in the folder that the filter ran in. No
    threshold brings back a document that a stage before the classifier dropped.
    """
    result = unseen.boundary.dial(folder, threshold, out)
    if json:
        print_json(result)
        return
    lines = [
        f"A threshold of {threshold:g} keeps {result.kept:,} of "
        f"{counted(result.documents, 'document')}, with {counted(result.kept_tokens, 'token')}."
    ]
    if result.leak is not None:
        lines.append(f"It keeps about {result.leak:.1%} of held-out texts beyond the boundary.")
    print_lines([*lines, *[f"Kept corpus: {result.kept_folder}"] * bool(out)])


@_command
def explain(
    *,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text, or - for standard input.")],
    rules: Rules,
    json: options.Json = False,
) -> None:
    """Show why a text is within the boundary or beyond it."""
    if text == "-":
        from unseen.corpus.storage.encoding import text_of

        text = text_of(sys.stdin.buffer.read())
    _finish(unseen.boundary.explain(text, **rules), json, _print_findings)


def _print_findings(result: results.Explanation) -> None:
    verdict = "Kept: within" if result.kept else f"Dropped by {result.stage}: not within"
    print_lines([f"{verdict} {result.boundary}."])
    rows = ((f.stage, "passes" if f.passed else "fails", f.detail) for f in result.findings)
    _print_table(("Stage", "Verdict", "Why"), rows)


@_command
def label(
    *,
    corpus: Corpus,
    out: Annotated[Path | None, valued("FILE", "The labels, as JSON Lines.")] = None,
    judge: Annotated[str | None, valued("URL", "An OpenAI-compatible server.")] = None,
    judge_model: Annotated[str | None, valued("NAME", "The judge's model.")] = None,
    grade: Annotated[int, typer.Option(metavar="N", help="The last grade within; 0 is K.")] = 5,
    sample: Annotated[int, typer.Option(metavar="N", help="Documents to grade.")] = 1000,
    seed: options.Seed = 0,
    text_fields: TextFields = None,
    dry_run: Annotated[bool, switch("--dry-run", "Show the calls and tokens, and stop.")] = False,
    json: options.Json = False,
) -> None:
    """Have a judge grade a sample three ways, and keep the labels that agree.

    The judge reads the first 4,000 characters of each document. Its answers are cached.
    """
    given = passed_on(locals(), "json")
    with watching(False, "The answers so far are cached: run it again to go on.") as report:
        result = unseen.boundary.label(**given, progress=report)
    _finish(result, json, _print_labels, skipped=bool(result.unanswered or result.skipped_count))


def _print_labels(result: results.LabelResult) -> None:
    lines = [
        f"The three prompts agreed on {result.labelled:,} of {result.sampled:,} texts.",
        *(f"  {band}: {count:,}" for band, count in result.by_grade.items()),
        f"Labels: {result.out}",
    ]
    print_lines(
        lines if result.out else [f"{results.expected_cost(result)}. A dry run: none was made."]
    )


@_command
def fit(
    *,
    labelled: Annotated[
        list[str], typer.Argument(metavar="LABELLED...", help="Texts labelled within or beyond.")
    ],
    out: Annotated[Path, valued("PATH", "The boundary's file.")],
    max_leak: Annotated[
        float, typer.Option(metavar="SHARE", help="The most that may be kept of texts beyond it.")
    ] = 0.01,
    grade: Annotated[
        int | None, valued("N", "The last grade within, if labels are grades.")
    ] = None,
    exclude_phrases: ExcludePhrases = None,
    aoa: Aoa = None,
    transformer: TransformerOption = "auto",
    skip: Annotated[str | None, valued("transformer", "Fit none, and so download none.")] = None,
    text_fields: TextFields = None,
    label_field: LabelField = None,
    beyond: Beyond = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Fit a boundary of your own to labelled texts.

    A row has a `label`, a true or false field such as `within`, or a `grade`. A range of grades
    that lies on both sides is not used. Excluded phrases are stored in the boundary. Ratings from
    --aoa are not, so give them to the filter too.
    """
    if skip not in (None, "transformer"):
        raise UnseenError("only the transformer can be left unfitted", fix=f"filter --skip {skip}")
    given: Keywords = passed_on(locals(), "skip", "json") | ({"transformer": None} if skip else {})
    with watching(False, "Nothing was written.") as report:
        result = unseen.boundary.fit(**given, progress=report)
    _finish(result, json, _print_fit)


def _print_fit(result: results.FitResult) -> None:
    lines = [
        f"Fitted on {result.fitted_within:,} texts within and {result.fitted_beyond:,} beyond. "
        f"Stages: {', '.join(result.stages)}.",
        f"Held out, kept of those within: {_with_interval(result.retention)}",
        f"Held out, kept of those beyond: {result.leak.hits:,} of {result.leak.count:,}. "
        f"With 95% confidence the leak is under {result.leak_bound:.2%}.",
        f"Boundary: {result.out}",
    ]
    print_lines(lines)


@_command
def validate(
    *,
    labelled: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LABELLED]...", help="Texts with grades or labels."),
    ] = None,
    kept: Annotated[
        list[str] | None, valued("DIR", "A kept corpus, to search for later-grade phrases.")
    ] = None,
    phrases: Annotated[str | None, valued("FILE", "Your own phrases to search for.")] = None,
    rules: Rules,
    text_fields: TextFields = None,
    label_field: LabelField = None,
    beyond: Beyond = None,
    json: options.Json = False,
) -> None:
    """Measure a boundary: retention by grade, the gain from each stage, and later phrases kept.

    The built-in phrases are model-written, and the filter already drops some of them. For an
    independent check, give your own.
    """
    result = unseen.boundary.validate(**passed_on(locals(), "rules", "json"), **rules)
    _finish(result, json, _print_validation, skipped=result.skipped_count > 0)


def _print_validation(result: results.Validation) -> None:
    if result.by_label:
        rows = ((r.label, r.side or "", _with_interval(r.kept)) for r in result.by_label)
        _print_table(("Label", "Side", "Kept, with a 95% interval"), rows)
        _print_table(
            ("Stage", "Dropped", "Of them beyond", "Within", "Leak after", "Retention after"),
            (
                [g.stage, *(f"{n:,}" for n in (g.dropped, g.dropped_beyond, g.dropped_within))]
                + ["-" if s is None else f"{s:.2%}" for s in (g.leak_after, g.retention_after)]
                for g in result.gains
            ),
        )
    hits = result.phrase_hits
    lines = [
        f"Kept documents with one of {hits.phrases:,} phrases: " + _with_interval(hits.documents),
        *(f"  {count:,}  {phrase}" for phrase, count in hits.commonest.items()),
    ]
    print_lines(lines)


def _finish(result: Any, json: bool, show: Callable[[Any], None], skipped: bool = False) -> None:
    """Prints the notes and then the result, as JSON or for people; and sets the exit code."""
    notes = [*result.notes, *(f"skipped {each}" for each in vars(result).get("skipped", [])[:5])]
    print_errors(f"note: {note}" for note in notes)
    (print_json if json else show)(result)
    if skipped:
        raise typer.Exit(UNCHECKED)


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(safe, row))
    console().print(table)


def _with_interval(share: results.Share) -> str:
    counts = f"{share.hits:,} of {share.count:,}"
    interval = f"{share.low:.2%} to {share.high:.2%}"
    return f"{share.share:.2%} ({counts}; {interval})" if share.count else "-"
