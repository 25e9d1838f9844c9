"""The commands that give a scan's result: scan, merge and demo."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

import unseen
from unseen.cli import options
from unseen.cli.gate import Baseline, FailAbove, Gate
from unseen.cli.options import Fields, Seen, group_of, switch, valued, with_groups
from unseen.cli.progress import how_to_go_on, progress_bar, watching
from unseen.cli.terminal import print_errors, print_json, show
from unseen.common.messages import counted
from unseen.scanning.matching import Depth
from unseen.scanning.running.settings import ScanSettings

if TYPE_CHECKING:
    from unseen.results.folder import ScanResult


# The sections of --help, by parameter.
GROUPS = {
    "Common options": "against out dry_run depth workers fail_above json config no_config help",
    "Reading the corpus": "text_field doc_id_field source_field lines roles sample seed stage "
    "ignore tokenizer",
    "Reading the benchmarks": "question_field passage_field choices_field answer_field id_field "
    "forms",
    "What counts as seen, for --fail-above": "certainty kinds same_only min_score review baseline",
    "Checking the result": "ngram canary decoys no_decoys max_false_share self_test probes",
    "Deep search and the judge": "embedder embedder_url top_k judge judge_model judge_budget "
    "judge_all",
    "Long runs": "progress restart shard engine ray_address device",
}


def command(
    *,
    against: Annotated[
        list[str], valued("BENCH...", "Files, folders, globs, saved indexes or names: gsm8k.")
    ],
    corpus: Annotated[
        list[str] | None, typer.Argument(metavar="CORPUS", help="Files, folders or globs.")
    ] = None,
    stage: Annotated[
        list[str] | None, valued("NAME=PATH", "A phase of training, and its data; repeatable.")
    ] = None,
    out: Annotated[Path | None, valued("DIR", "Where to keep matches and summary.")] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Only show what would be read.")] = False,
    keywords: Annotated[Any, group_of(ScanSettings)],
    item_fields: Fields,
    decoys: Annotated[
        str | None, valued("FILE", "Items that cannot be in the corpus, to count false matches by.")
    ] = None,
    no_decoys: Annotated[bool, switch("--no-decoys", "Do not estimate false matches.")] = False,
    shard: Annotated[
        str | None, valued("I/N", "Scan one part of a job array; `unseen merge` joins them.")
    ] = None,
    restart: options.Restart = False,
    progress: options.LogProgress = False,
    fail_above: FailAbove = None,
    baseline: Baseline = None,
    seen: Seen,
    json: options.Json = False,
) -> None:
    """Find benchmark items in a corpus, copied or reworded."""
    phases: dict[str, list[str]] = {}
    for name, _, path in (each.partition("=") for each in stage or ()):
        phases.setdefault(name, []).append(path)
    if corpus and "" in corpus:  # an unset shell variable, which Path takes for this folder
        raise typer.BadParameter("an empty path", param_hint="CORPUS")
    if no_decoys and decoys is not None:
        raise typer.BadParameter("cannot go with --no-decoys", param_hint="--decoys")
    if shard is not None and out is None:
        raise typer.BadParameter("needs --out DIR", param_hint="--shard")
    if shard is not None and fail_above is not None:
        print_errors(["note: a part has no gate; --fail-above is for `unseen merge`"])
    gate = Gate(fail_above, baseline, out, **seen)
    paths = [Path(path) for path in corpus] if corpus else None
    keywords |= {"item_fields": item_fields, "decoys": decoys or not no_decoys}
    if dry_run:
        from unseen.cli.preview import print_preview
        from unseen.scanning.running.preview import preview

        with watching(False, "Nothing was written."):
            shown = preview(paths, phases, ScanSettings.of(against, keywords), out)
        (print_json if json else print_preview)(shown)
        return
    keywords |= {"stages": phases, "restart": restart}
    unkept = "Nothing was kept: with --out DIR, a scan can be resumed."
    with watching(progress, how_to_go_on(out, restart) if out else unkept) as report:
        if shard is not None and out is not None:
            part = unseen.scan_part(paths, against, out, shard, progress=report, **keywords)
        else:
            result = unseen.scan(paths, against, out, progress=report, **keywords)
    if shard is None:
        _conclude(result, out, gate, json)
    else:
        found = counted(part.matches, "match", "matches")
        line = (
            f"Part {part.part} is done: {counted(part.shards, 'shard')}, "
            f"{counted(part.documents, 'document')}, {found}. "
            "When all parts are, `unseen merge` gives the result."
        )
        show(part, json, [line])


def _conclude(result: "ScanResult", out: Path | None, gate: Gate, json: bool) -> None:
    from unseen.cli import tables

    if json:
        print_json(result.summary)
    else:
        tables.print_scan(result, result.address or out)
    tables.print_warnings(result)
    raise typer.Exit(gate.exit_code(result))


def spread_against(arguments: list[str]) -> list[str]:
    """`--against a b` as `--against a --against b`.

    The parser gives an option one value, so a glob that the shell has expanded would otherwise put
    all benchmarks but the first into the corpus. Where no corpus comes first, the usual rule holds.
    The same goes for `--self-test FILE`, whose duplicates would be scanned and reported as matches.
    """
    spread: list[str] = []
    kinds = with_groups(command).__annotations__
    switches = {f"--{n.replace('_', '-')}" for n, k in kinds.items() if get_args(k)[0] is bool}
    switches |= {"--help", "-h", "--no-config"}
    option = None  # the last one met
    has_corpus = awaits_value = False
    for position, argument in enumerate(arguments):
        if argument == "--":
            return spread + arguments[position:]
        if argument.startswith("-") and not awaits_value:
            option = argument.partition("=")[0]
            awaits_value = "=" not in argument and option not in switches
            has_corpus |= option == "--stage"
        elif awaits_value:
            awaits_value = False
        elif option == "--against" and has_corpus:
            spread.append("--against")
        elif option == "--self-test" and has_corpus:
            spread.append("--probes")
        elif option != "--against":
            has_corpus = True
        spread.append(argument)
    return spread


def merge(
    *,
    parts: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The --out folders of the parts.")
    ],
    out: Annotated[
        Path | None, options.valued("DIR", "Where to keep the result; by default the one DIR.")
    ] = None,
    fail_above: FailAbove = None,
    baseline: Baseline = None,
    seen: Seen,
    progress: options.LogProgress = False,
    json: options.Json = False,
) -> None:
    """Join the parts of `scan --shard I/N` into one result."""
    gate = Gate(fail_above, baseline, out or parts[0], **seen)
    with watching(progress, "The parts are unchanged: run the same command again.") as report:
        result = unseen.merge(parts, out, progress=report)
    _conclude(result, result.folder, gate, json)


def demo(
    out: Annotated[Path | None, options.valued("DIR", "Where to keep matches and summary.")] = None,
    depth: Annotated[Depth, typer.Option(help="As for scan.")] = "semantic",
    json: options.Json = False,
) -> None:
    """Scan a small built-in example, beside a 13-gram rule."""
    from unseen.cli import tables

    with progress_bar() as progress:
        result = unseen.demo(out, depth=depth, progress=progress)
    summary = result.scan.summary
    if json:
        extra = {"found": result.scan.matches, "ngram_item_ids": result.ngram_item_ids}
        print_json({**vars(summary), **extra})
        return
    print(
        "A model-written example: a quiz, and a corpus with copies, rewordings and look-alikes.\n"
    )
    tables.print_scan(result.scan, out, hint=False)
    quiz = summary.benchmarks[0]
    print(
        f"\nOf {quiz.items} items, unseen found {quiz.seen.items}. "
        f"A 13-gram rule finds {len(result.ngram_item_ids)}."
    )
    print("On your own data: unseen scan CORPUS --against BENCHMARK --out DIR")
