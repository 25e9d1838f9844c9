"""Text columns through the scan: against the other splits, and against a training corpus."""

import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

import unseen
from unseen.common.messages import UnseenError
from unseen.guard.auditing.checks.duplicates import FIX, is_excess
from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.similar_rows import sample_of
from unseen.guard.auditing.splits import EXAMPLES, TEST, Outcomes, Sides, Splits
from unseen.guard.tables.columns import Column, Rows
from unseen.results.audit import Finding, NotChecked, Severity
from unseen.results.records import to_lines

# Each is an item of a scan. More take longer to index, and more memory.
MAX_ITEMS = 100_000
_BASELINE_ITEMS = 2000
# A row that is one item's exact copy matches no other of that benchmark. So where the items are
# among the rows they are spread over this many benchmarks, and one pair in as many is missed.
_BENCHMARKS = 256
_TRIAL_ITEMS, _TRIAL_ROWS = 100, 1000


class TextMatch(NamedTuple):
    item: int  # a row of the table
    row: int  # where its text was found
    kind: str
    certainty: str


def varied_texts(roles: Roles) -> list[Column]:
    """A text that many rows share is a category or a group."""
    texts = [each for each in roles.features if each.kind == "text"]
    return [each for each in texts if each.distinct > np.isfinite(each.values).sum() / 5]


def _scan(
    column: Column, items: Rows, corpus: Any, unchecked: list[str], benchmarks: int = 1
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
            cause = str(error).partition("\n")[0]
            unchecked.append(f"{column.name} was searched for close copies alone: {cause}")
            return result


def matches_of(column: Column, items: Rows, rows: Rows, unchecked: list[str]) -> list[TextMatch]:
    """Where the texts of `items` are found among those of `rows`, copied or reworded."""
    items, rows = (each[np.isfinite(column.values[each])] for each in (items, rows))
    if not len(items) or not len(rows):
        return []
    benchmarks = _BENCHMARKS if np.isin(items, rows).any() else 1
    corpus = pa.table({"text": column.strings(rows)})
    batches = np.array_split(items, -(-len(items) // MAX_ITEMS))
    scans = (_scan(column, some, corpus, unchecked, benchmarks) for some in batches)
    matches = (match for scan in scans for match in scan.iter_matches())
    found = (TextMatch(int(m.item_id), rows[m.row], m.kind, m.certainty) for m in matches)
    return [each for each in found if each.item != each.row]


def is_templated(column: Column, rows: Rows, unchecked: list[str]) -> bool:
    """Then every row would match every other, slowly and to no purpose."""
    if len(rows) <= 3 * _TRIAL_ROWS:
        return False
    some = sample_of(rows, _TRIAL_ROWS)
    items = some[:: _TRIAL_ROWS // _TRIAL_ITEMS]
    return len(matches_of(column, items, some, unchecked)) > 2 * _TRIAL_ITEMS


def check_splits(splits: Splits) -> Outcomes:
    for column in varied_texts(splits.roles):
        for sides in splits.sides():
            if is_templated(column, sides.known_rows, splits.table.unchecked):
                reason = "its texts follow a few templates, so they were only compared whole"
                yield NotChecked("duplicate", f"rewordings in {column.name}: {reason}")
                break
            yield from _check_split(splits, column, sides)


def _check_split(splits: Splits, column: Column, sides: Sides) -> Outcomes:
    known, new = sides.known_rows, sides.new_rows
    baseline, unchecked = sample_of(known, _BASELINE_ITEMS), splits.table.unchecked
    if not (across := matches_of(column, new, known, unchecked)):
        return
    usual = len({each.item for each in matches_of(column, baseline, known, unchecked)})
    usual = usual * len(new) // len(baseline)
    by_item = {each.item: each for each in sorted(across, key=lambda each: each.kind == "exact")}
    copies = sum((each.kind, each.certainty) == ("exact", "certain") for each in by_item.values())
    is_error = copies >= 2 or is_excess(len(by_item), usual)
    kinds = Counter(each.kind for each in by_item.values())
    severity: Severity = "error"
    if is_excess(len(by_item), usual) or (not is_error and len(by_item) > usual + 2 * usual**0.5):
        why = f"at the rate within {sides.known}, only {usual:,} would"
        severity = "error" if is_error else "warning"
    elif is_error:
        why = f"{copies:,} of them are long enough, and equal enough, to be certain copies"
    else:
        severity, why = "info", f"texts are about as alike within {sides.known}"
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    evidence = (
        f"{sides.share(len(by_item))} have their {column.name} in {sides.known}, copied or "
        f"reworded ({counts}); {why}."
    )
    examples = [
        f"{sides.pair(e.item, e.row)}: {_quoted(column, e.item)} and {_quoted(column, e.row)}"
        for e in list(by_item.values())[:EXAMPLES]
    ]
    pairs = np.array([(each.item, each.row) for each in across]).T
    worth = splits.model.of_copies(known, sides.new_rows, *pairs) if is_error else None
    fix = "nothing" if severity == "info" else FIX
    yield Finding("duplicate", severity, [column.name], evidence, fix, examples, worth)


def _quoted(column: Column, row: int) -> str:
    return _start_of(column.shown(column.values[row]) or "")


def _start_of(text: str, most: int = 150) -> str:
    return f"“{text[:most]}{'…' * (len(text) > most)}”"


def check_corpus(splits: Splits) -> Outcomes:
    rows, corpus = splits.table.rows(TEST), splits.corpus
    columns = [c for c in varied_texts(splits.roles) if np.isfinite(c.values[rows]).any()]
    if corpus is None or not columns:
        reason = "no --corpus was given" if corpus is None else "the test set has no column of text"
        yield NotChecked("benchmark", reason)
        return
    for column in columns:
        filled = rows[np.isfinite(column.values[rows])]
        if len(filled) > MAX_ITEMS:
            sought = f"only {MAX_ITEMS:,} of {len(filled):,} texts were sought in the corpus"
            splits.table.unchecked.append(f"{column.name}: {sought}")
        items = sample_of(filled, MAX_ITEMS)
        result = _scan(column, items, corpus, splits.table.unchecked)
        (found,) = result.summary.benchmarks
        if skipped := result.summary.skipped_count:
            splits.table.unchecked.append(f"{skipped:,} places in the corpus could not be read")
        if short := len(found.unscannable):
            reason = f"{short:,} texts of {column.name} are too short to look for"
            yield NotChecked("benchmark", reason)
        if not found.seen.items:
            continue
        evidence = (
            f"{found.seen.items:,} of {len(items):,} test rows have their {column.name} in the "
            f"corpus, {found.seen_certain.items:,} of them for certain."
        )
        examples = [
            f"test row {int(m.item_id) - rows[0]} in {m.file}, row {m.row}: {_start_of(m.excerpt)}"
            for m in islice(result.iter_matches(), EXAMPLES)
        ]
        severity: Severity = "error" if found.seen_certain.items else "warning"
        fix = "`unseen scan` for all the evidence, then `unseen clean` or `unseen rescore`"
        yield Finding("benchmark", severity, [column.name], evidence, fix, examples)
