"""Text columns through the scan: against the other splits, and against a training corpus."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import unseen
from unseen.errors import UnseenError
from unseen.guard.auditing.case import EXAMPLES, TEST, Case, Sides
from unseen.guard.auditing.duplicates import FIX, is_excess
from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.twins import sample_of
from unseen.guard.tables.columns import Column, Rows
from unseen.results.audit import Finding, Severity
from unseen.results.records import to_lines

# Each is an item of a scan. More take longer to index, and more memory.
MAX_ITEMS = 100_000
_BASELINE_ITEMS = 2000
# A row that is one item's exact copy matches no other of that benchmark. So where the items are
# among the rows they are dealt to this many benchmarks, and one pair in as many is missed.
_BENCHMARKS = 256
_TRIAL_ITEMS, _TRIAL_ROWS = 100, 1000


@dataclass(frozen=True)
class Echo:
    item: int  # a row of the table
    row: int
    kind: str
    is_certain: bool


def varied_texts(roles: Roles) -> list[Column]:
    """A text that many rows share is a category or a group."""
    texts = [each for each in roles.features if each.kind == "text"]
    return [each for each in texts if each.distinct > np.isfinite(each.values).sum() / 5]


def _scan(
    column: Column, items: Rows, corpus: Any, notes: list[str], benchmarks: int = 1
) -> "unseen.ScanResult":
    shuffled = np.random.default_rng(0).permutation(items)
    with tempfile.TemporaryDirectory(prefix="unseen-") as path:
        for number, rows in enumerate(np.array_split(shuffled, min(benchmarks, len(items)))):
            texts = zip(rows.tolist(), column.strings(rows).to_pylist(), strict=True)
            lines = to_lines({"id": row, "question": text} for row, text in texts)
            Path(path, f"rows-{number}.jsonl").write_bytes(lines)
        try:
            return unseen.scan(corpus, path, decoys=False)
        except UnseenError as error:  # such as no network for the model; any other comes again
            result = unseen.scan(corpus, path, depth="lexical", decoys=False)
            notes.append(
                f"{column.name} was searched for close copies alone: {error}".split("\n")[0]
            )
            return result


def echoes(column: Column, items: Rows, rows: Rows, notes: list[str]) -> list[Echo]:
    """Where the texts of `items` are found among those of `rows`, copied or reworded."""
    items, rows = (each[np.isfinite(column.values[each])] for each in (items, rows))
    if not len(items) or not len(rows):
        return []
    benchmarks = _BENCHMARKS if np.isin(items, rows).any() else 1
    result = _scan(column, items, pa.table({"text": column.strings(rows)}), notes, benchmarks)
    found = (
        Echo(int(match.item_id), int(rows[match.row]), match.kind, match.certainty == "certain")
        for match in result.iter_matches()
    )
    return [each for each in found if each.item != each.row]


def is_templated(column: Column, rows: Rows, notes: list[str]) -> bool:
    """Then every row would match every other, slowly and to no purpose."""
    if len(rows) <= 3 * _TRIAL_ROWS:
        return False
    some = sample_of(rows, _TRIAL_ROWS)
    return len(echoes(column, some[:: _TRIAL_ROWS // _TRIAL_ITEMS], some, notes)) > 2 * _TRIAL_ITEMS


def check_splits(case: Case) -> None:
    for column in varied_texts(case.roles):
        for sides in case.sides():
            if is_templated(column, sides.known_rows, case.table.notes):
                reason = "its texts follow a few templates, so they were only compared whole"
                case.skip("duplicate", f"rewordings in {column.name}: {reason}")
                break
            _check_split(case, column, sides)


def _items(case: Case, rows: Rows, pattern: Any, column: Column) -> Rows:
    if len(rows) > MAX_ITEMS:
        case.skip(pattern, f"{column.name}: only {MAX_ITEMS:,} of {len(rows):,} texts were sought")
    return sample_of(rows, MAX_ITEMS)


def _check_split(case: Case, column: Column, sides: Sides) -> None:
    known, new = sides.known_rows, _items(case, sides.new_rows, "duplicate", column)
    baseline, notes = sample_of(known, _BASELINE_ITEMS), case.table.notes
    if not (across := echoes(column, new, known, notes)):
        return
    usual = len({each.item for each in echoes(column, baseline, known, notes)})
    usual = usual * len(new) // len(baseline)
    by_item = {each.item: each for each in sorted(across, key=lambda each: each.kind == "exact")}
    copies = sum(each.kind == "exact" and each.is_certain for each in by_item.values())
    is_error = copies >= 2 or is_excess(len(by_item), usual)
    kinds = Counter(each.kind for each in by_item.values())
    evidence = (
        f"{sides.share(len(by_item))} have their {column.name} in {sides.known}, copied or "
        f"reworded ({', '.join(f'{count:,} {kind}' for kind, count in kinds.most_common())}); "
        f"at the rate within {sides.known}, {usual:,} would."
    )
    examples = [
        f"{sides.pair(e.item, e.row)}: {_quoted(column, e.item)} and {_quoted(column, e.row)}"
        for e in list(by_item.values())[:EXAMPLES]
    ]
    pairs = np.array([(each.item, each.row) for each in across]).T
    worth = case.model.of_twins(known, sides.new_rows, (pairs[0], pairs[1])) if is_error else None
    severity: Severity = "error" if is_error else "warning"
    case.findings.append(
        Finding("duplicate", severity, [column.name], evidence, FIX, examples, worth)
    )


def _quoted(column: Column, row: int) -> str:
    return _start_of(column.shown(column.values[row]) or "")


def _start_of(text: str, most: int = 150) -> str:
    return f"“{text[:most]}{'…' * (len(text) > most)}”"


def check_corpus(case: Case, corpus: Any) -> None:
    rows = case.table.rows(TEST)
    columns = [c for c in varied_texts(case.roles) if np.isfinite(c.values[rows]).any()]
    if corpus is None or not columns:
        reason = "no --corpus was given" if corpus is None else "the test set has no column of text"
        case.skip("benchmark", reason)
        return
    for column in columns:
        items = _items(case, rows[np.isfinite(column.values[rows])], "benchmark", column)
        result = _scan(column, items, corpus, case.table.notes)
        (found,) = result.summary.benchmarks
        if skipped := result.summary.skipped_count:
            case.skip("benchmark", f"{skipped:,} places in the corpus could not be read")
        if short := len(found.unscannable):
            case.skip("benchmark", f"{short:,} texts of {column.name} are too short to look for")
        if not found.seen.items:
            continue
        evidence = (
            f"{found.seen.items:,} of {len(items):,} test rows have their {column.name} in the "
            f"corpus, {found.seen_certain.items:,} of them for certain."
        )
        examples = [
            f"test row {int(m.item_id) - rows[0]} in {m.file}, row {m.row}: {_start_of(m.excerpt)}"
            for m, _ in zip(result.iter_matches(), range(EXAMPLES), strict=False)
        ]
        severity: Severity = "error" if found.seen_certain.items else "warning"
        fix = "`unseen scan` for all the evidence, then `unseen clean` or `unseen rescore`"
        case.findings.append(Finding("benchmark", severity, [column.name], evidence, fix, examples))
