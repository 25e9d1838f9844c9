"""Recall and false matches of unseen beside its peers, on items and text never fitted on.

All 16 benchmarks are indexed together, except in the controls and LeetCode's rows. Intervals are
Wilson's, at 95%. Every miss is written out, and every false match, since a few of those are real.
"""

import fnmatch
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

if not __package__:
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from perf import benchmarks, scoring, tables, whole
from perf.options import chosen_tools, parser_for
from perf.process import ROOT
from perf.rows import RECAST, REWORDED, Case, Row
from perf.tool import Hit, Job, Outcome, Tool, write_corpus, write_lines
from perf.wide import CONTROLS, WIDE

SHARDS = 8
GROUPS = {"reworded": REWORDED, "recast": RECAST, "wide": WIDE, "whole": whole.WHOLE}
GROUPS["controls"] = CONTROLS + whole.CONTROLS
ROWS = [row for rows in GROUPS.values() for row in rows]
# Each fit leaves out benchmarks of different genres, so that three fits cover eight.
FOLDS = (("gsm8k", "humaneval", "nq_open"), ("math", "mmlu"), ("mbpp", "arc_challenge", "bbh"))
RESTATED = {"paraphrase": "rewordings", "code": "recoded tasks", "translation": "translations"}


@dataclass(frozen=True)
class Trial:
    """What a tool made of one row's cases."""

    cases: list[Case]
    hits: scoring.Hits
    borderline: scoring.Hits
    expected_false: float | None


def chosen_rows(patterns: list[str]) -> list[Row]:
    chosen: set[Row] = set()
    for pattern in patterns:
        named = GROUPS.get(pattern) or [row for row in ROWS if fnmatch.fnmatch(row.key, pattern)]
        if not named:
            known = ", ".join([*GROUPS, *(row.key for row in ROWS)])
            raise SystemExit(f"error: no row is called {pattern}\n  rows: {known}")
        chosen.update(named)
    return [row for row in ROWS if row in chosen]


def sample(row: Row, cases: list[Case], count: int, megabytes: float) -> list[Case]:
    """A prefix of one fixed order, so that a slow tool's sample is part of a fast one's."""
    cases = random.Random(row.key).sample(cases, len(cases))
    if row.figure not in ("count", "control"):
        return cases[:count]
    size = 0
    for taken, case in enumerate(cases):
        if size >= megabytes * 1e6:
            return cases[:taken]
        size += len(case.document.encode())
    return cases


def try_tool(tool: Tool, cases: dict[Row, list[Case]], workers: int) -> dict[Row, Trial]:
    """One run for each set of benchmarks that the rows ask for."""
    trials = {}
    for against in dict.fromkeys(row.against for row in cases):
        rows = [row for row in cases if row.against == against]
        distinct = list(dict.fromkeys(case for row in rows for case in cases[row]))
        outcome = _run(tool, distinct, against, workers)
        hits = _by_case(outcome.hits if outcome else [], distinct)
        borderline = _by_case(outcome.borderline if outcome else [], distinct)
        for row in rows:
            expected = outcome.expected_false.get(row.benchmark or "") if outcome else None
            trials[row] = Trial(cases[row], hits, borderline, expected)
    return trials


def _run(tool: Tool, cases: list[Case], against: tuple[str, ...], workers: int) -> Outcome | None:
    if not cases:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch) / "corpus"
        size = write_corpus(corpus, (case.document for case in cases), min(SHARDS, len(cases)))
        outcome = tool.run(Job(corpus, Path(scratch), workers, against))
    took = f"{len(cases)} documents, {size:.1f} MB, {outcome.usage.wall_seconds:.0f} s"
    print(f"{tool.name}: {took}", file=sys.stderr)
    return outcome


def _by_case(hits: list[Hit], cases: list[Case]) -> scoring.Hits:
    grouped = defaultdict(list)
    for hit in hits:
        grouped[cases[hit.document]].append(hit)
    return grouped


def rounds(rows: list[Row], left_out: bool) -> Iterator[list[Row]]:
    """All the rows; or each fold's, while `unseen` has models that were fitted without it."""
    if not left_out:
        yield rows
        return
    for fold in FOLDS:
        if not (held := [row for row in rows if row.benchmark in fold]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "fitting.verdict", "--without", *fold, "--out", folder]
            subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)
            with patch.dict(os.environ, UNSEEN_MODELS=folder):
                yield held


def figures(trials: dict[Row, Trial]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for row in filter(trials.__contains__, ROWS):
        trial = trials[row]
        found |= scoring.figures(row, trial.cases, trial.hits, trial.expected_false)
    hits = {case: trial.hits[case] for trial in trials.values() for case in trial.cases}
    for kind, name in RESTATED.items():
        cases = (case for case in hits if case.kind == kind)
        found[f"Found {name} that are called the same"] = scoring.called_same(cases, hits)
    graded = {case: trial for row, trial in trials.items() if row.graded for case in trial.cases}
    borderline = {case: trial.borderline[case] for case, trial in graded.items()}
    found["Right kind, of true matches other than copies"] = scoring.right_kinds(graded, hits)
    error = scoring.calibration_error(graded, hits, borderline)
    found["Calibration error, copies apart"] = None if error is None else round(error, 3)
    return found


def _described(hit: Hit) -> dict[str, Any]:
    return {name: getattr(hit, name) for name in ("kind", "problem", "certainty", "score")}


def false_matches(trials: dict[Row, Trial]) -> Iterator[dict[str, Any]]:
    for row, trial in trials.items():
        for case in trial.cases:
            for hit in scoring.false_hits(row, case, trial.hits):
                yield {
                    "row": row.key,
                    "item_id": hit.item_id,
                    **_described(hit),
                    "item": hit.item_id and benchmarks.item(hit.item_id).prompt,
                    "excerpt": hit.excerpt,
                }


def misses(trials: dict[Row, Trial]) -> Iterator[dict[str, Any]]:
    """Cases that were not found, or only as a variant when they are the same problem."""
    for row, trial in trials.items():
        for case in trial.cases if row.figure in ("recall", "same", "others") else ():
            right = scoring.right_hits(case, trial.hits)
            may_be_variant = case.kind == "template" and row.figure == "recall"
            if any(may_be_variant or scoring.is_same(hit) for hit in right):
                continue
            nearest = right or scoring.right_hits(case, trial.borderline)
            yield {
                "row": row.key,
                "item_id": case.item_id,
                "outcome": "variant" if right else "borderline" if nearest else "missed",
                **(_described(nearest[0]) if nearest else {}),
                "in_host": case.end - case.start < len(case.document),
                "item": case.item_id and benchmarks.item(case.item_id).prompt,
                "text": case.document[case.start : case.end],
            }


def main() -> None:
    parser = parser_for(__doc__, peers=["decon", "datatrove", "13-gram"])
    parser.add_argument(
        "--rows",
        nargs="+",
        default=["*"],
        help=f"globs over: {', '.join(row.key for row in ROWS)}; or {' or '.join(GROUPS)}",
    )
    parser.add_argument("--cases", type=int, help="cases a row, in place of each tool's default")
    parser.add_argument(
        "--megabytes", type=float, help="likewise, text a row of false matches or a control"
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1)
    parser.add_argument(
        "--left-out",
        action="store_true",
        help="measure each benchmark with models fitted without it",
    )
    arguments = parser.parse_args()
    if arguments.left_out:  # the peers fit nothing
        arguments.peers = []
    tools = chosen_tools(arguments)
    trials: dict[str, dict[Row, Trial]] = {tool.name: {} for tool in tools}
    for held in rounds(chosen_rows(arguments.rows), arguments.left_out):
        everything = {row: row.cases() for row in held}
        for tool in tools:
            count, megabytes = arguments.cases or tool.cases, arguments.megabytes or tool.megabytes
            cases = {row: sample(row, each, count, megabytes) for row, each in everything.items()}
            trials[tool.name] |= try_tool(tool, cases, arguments.workers)

    arguments.out.mkdir(parents=True, exist_ok=True)
    suffix = "-left-out" if arguments.left_out else ""
    columns = {name: figures(each) for name, each in trials.items()}
    for name, each in trials.items():
        ending = f"{name.replace(' ', '-')}{suffix}.jsonl"
        write_lines(arguments.out / f"false-matches-{ending}", false_matches(each))
        write_lines(arguments.out / f"misses-{ending}", misses(each))

    rows = [
        [title, *("-" if each[title] is None else str(each[title]) for each in columns.values())]
        for title in next(iter(columns.values()), {})
    ]
    print(tables.markdown(["Figure", *columns], rows))
    tables.save(arguments.out / f"accuracy{suffix}.json", {"tools": columns})


if __name__ == "__main__":
    main()
