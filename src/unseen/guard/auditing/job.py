"""The audit: every check, on tables read once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from unseen.common.arguments import as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.storage.shard import name_of
from unseen.corpus.storage.staging import whole_file
from unseen.guard.auditing.checks import (
    dominant,
    duplicates,
    groups,
    interpolated,
    label_words,
    leaderboard,
    partial,
    preprocessing,
    rules,
    swapped,
    targets,
    texts,
    times,
)
from unseen.guard.auditing.roles import assign
from unseen.guard.auditing.splits import TEST, TRAIN, VALIDATION, Splits, rank
from unseen.guard.tables.columns import typed
from unseen.guard.tables.dates import DateOrder
from unseen.guard.tables.sources import read_cells
from unseen.reporting import page
from unseen.results.audit import AuditResult, Finding, NotChecked, Pattern

# The gravest first, since only the first few findings have their worth measured. A check may
# pass over what an earlier one has found.
CHECKS = (
    leaderboard.check,
    texts.check_corpus,
    interpolated.check,
    duplicates.check,
    swapped.check,
    partial.check,
    texts.check_splits,
    targets.check,
    label_words.check,
    rules.check,
    times.check_filled,
    times.check_as_of,
    dominant.check,
    groups.check,
    times.check_order,
    preprocessing.check,
)


def audit(
    train: Any,
    test: Any,
    target: str | None = None,
    *,
    validation: Any = None,
    group: str | Sequence[str] = (),
    time: str | Sequence[str] | None = None,
    as_of: str | None = None,
    corpus: Any = None,
    vault: str | Path | None = None,
    date_order: DateOrder | None = None,
    out: str | Path | None = None,
) -> AuditResult:
    """Looks for leakage between splits, each a file or a pandas, Polars or Arrow table.

    `time` is the column that holds each row's time, or several, such as a year and a month.
    `as_of` is the column that holds each row's prediction time, or one date for all. `corpus` is
    what `scan` takes, to be searched for the test rows' texts. `out` is the HTML report: a file, or
    a folder for report.html.
    """
    named, when = (list(dict.fromkeys(map(str, as_tuple(each or ())))) for each in (group, time))
    target, as_of = (None if each is None else str(each) for each in (target, as_of))
    sources = {TRAIN: train, VALIDATION: validation, TEST: test}
    cells, wanted = {}, [target, as_of, *when, *named]
    for part, source in sources.items():
        if source is not None or part != VALIDATION:
            cells[part] = read_cells(source, part, wanted)
            wanted = cells[TRAIN].data.column_names  # the test set need not have the target
    table = typed(cells, date_order, [*when, as_of or ""])
    for part in table.parts:
        if table.absent[part] | table.absent[TRAIN] == table.columns.keys():
            cause = f"{table.names[TRAIN]} and {table.names[part]} have no column in common"
            raise UnseenError(cause, fix="a header row in each, with the same names")
    readings = []
    for reading in table.readings():
        roles = assign(reading, target, named, when)
        moment = times.prediction_time(reading, as_of, date_order) if as_of else None
        readings.append(Splits(reading, roles, moment, corpus, vault))
    splits = times.gravest_reading(readings)

    not_checked = list[NotChecked]()
    for check in CHECKS:
        outcomes = list(check(splits))
        splits.findings += [each for each in outcomes if isinstance(each, Finding)]
        not_checked += [each for each in outcomes if isinstance(each, NotChecked)]
    not_checked.sort(key=lambda each: get_args(Pattern).index(each.pattern))
    result = AuditResult(
        findings=sorted(splits.findings, key=rank),
        not_checked=list(dict.fromkeys(not_checked)),
        passed=not table.unchecked and all(each.severity != "error" for each in splits.findings),
        target=roles.target.name if roles.target else None,
        files=table.names,
        rows={part: len(table.rows(part)) for part in table.parts},
        notes=list(dict.fromkeys(table.notes)),
        unchecked=list(dict.fromkeys(table.unchecked)),
    )
    if out is None:
        return result
    path = Path(out).expanduser()
    path = path if path.suffix.lower() in (".html", ".htm") else path / "report.html"
    with whole_file(
        path, "an audit's report", lambda file: page.is_page(page.AUDIT_KIND, file)
    ) as draft:
        draft.write_bytes(page.audit_page(result))
    return replace(result, report=name_of(path))
