"""Splits a table so that groups and copies stay together, and time runs forward."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from unseen.common.arguments import as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.storage.staging import whole_folder
from unseen.guard.auditing.roles import Roles, as_flags, assign
from unseen.guard.auditing.windows import Windows, windows_in
from unseen.guard.clusters import at_random, by_time, clusters_of, with_gaps, with_series
from unseen.guard.tables.columns import Column, Rows, Table, codes_of, typed
from unseen.guard.tables.dates import DateOrder
from unseen.guard.tables.numbers import Floats
from unseen.guard.tables.sources import Cells, read_cells
from unseen.results.records import to_document

PARTS = ("train", "validation", "test", "holdout")
LEFT_OUT = "left_out"
SHARES = (0.7, 0.1, 0.1, 0.1)
_GUESS_MAY_COST = 0.01  # of the rows

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class SplitResult:
    folder: str
    files: dict[str, str]  # by part, within the folder
    rows: dict[str, int]
    groups: list[str]
    time: str | None
    clusters: int  # of several rows, which were kept together
    seed: int
    notes: list[str]
    format: str = "unseen-split"
    format_version: int = 1
    unchecked: list[str] = field(default_factory=list)  # copies that could not be looked for


def split(
    data: Any,
    out: str | Path,
    *,
    target: str | None = None,
    group: str | Sequence[str] = (),
    time: str | Sequence[str] | None = None,
    shares: Sequence[float] = SHARES,
    seed: int = 0,
    detect: bool = True,
    date_order: DateOrder | None = None,
) -> SplitResult:
    """Writes train, validation, test and holdout parts of a table to the new folder `out`.

    With `target`, its classes are spread evenly. With `detect`, columns that look like an entity
    or a time count as if they were named. A share of 0 leaves a part out.
    """
    if len(shares) != len(PARTS) or not all(0 <= each < np.inf for each in shares) or not shares[0]:
        cause = f"--shares needs a number for each of {', '.join(PARTS)}"
        raise UnseenError(cause, fix="70,10,10,10")
    if seed < 0:
        raise UnseenError(f"--seed must be at least 0, not {seed}")
    wanted = {part: each / sum(shares) for part, each in zip(PARTS, shares, strict=True) if each}
    named, times = (list(dict.fromkeys(map(str, as_tuple(each or ())))) for each in (group, time))
    target = None if target is None else str(target)
    with whole_folder(Path(out).expanduser()) as folder:
        cells = read_cells(data, "the data", [target, *times, *named], with_records=True)
        table = typed({"data": replace(cells)}, date_order, times)
        roles, rng = assign(table, target, named, times), np.random.default_rng(seed)
        groups = [c for c in roles.groups if c in roles.named or (detect and roles.is_subject(c))]
        windows = list(windows_in(roles))
        clusters = clusters_of(table, roles, groups, windows)
        readings = [roles, *(assign(each, target, named, times) for each in table.readings()[1:])]
        when = _agreed_time(table, readings, groups, clusters) if time or detect else None
        sizes = np.array(list(wanted.values()))
        order = rng.permutation(len(table))
        if when:
            parts = with_gaps(clusters, when.values, windows, sizes, rng)
            order = order[np.argsort(when.values[order], kind="stable")]
        else:
            classes = roles.target.values if roles.target and roles.is_classes else None
            clusters, parts = _at_random(clusters, classes, windows, sizes, rng)

        chosen = {part: order[parts[order] == number] for number, part in enumerate(wanted)}
        if empty := [part for part, rows in chosen.items() if not len(rows)]:
            kept = f"{clusters.max() + 1:,} rows or clusters of rows"
            kept += f" at {when.distinct:,} times" if when else ""
            kept += f", in windows of {windows[0].width:,} steps that overlap" if windows else ""
            cause = f"{cells.name} has {kept}, which leaves nothing for {' and '.join(empty)}"
            raise UnseenError(cause, fix="a share of 0 for some parts, or --no-detect")
        if len(left := order[parts[order] < 0]):
            chosen[LEFT_OUT] = left
            why = "their group or their copies are in another period"
            why = "their windows or their copies reach into another part" if windows else why
            table.notes.append(f"{len(left):,} rows are in {LEFT_OUT}, since {why}")
        if closing := len(cells.footer or ()):
            chosen[LEFT_OUT] = np.concatenate([left, len(table) + np.arange(closing)])
        for part, share in wanted.items():
            if _is_off(got := len(chosen[part]) / len(table), share):
                table.notes.append(f"{part} has {got:.1%} of the rows, where {share:.0%} was asked")
        files = {part: part + _suffix_for(cells) for part in chosen}
        for part, rows in chosen.items():
            _write_rows(cells, rows, folder / files[part])
        result = SplitResult(
            folder=str(out),
            files=files,
            rows={part: len(rows) for part, rows in chosen.items()},
            groups=[each.name for each in groups],
            time=when.name if when else None,
            clusters=int((np.bincount(clusters) > 1).sum()),
            seed=seed,
            notes=list(dict.fromkeys(table.notes)),
            unchecked=list(dict.fromkeys(table.unchecked)),
        )
        (folder / "split.json").write_bytes(to_document(result))
    return result


def _is_off(got: float, asked: float) -> bool:
    return not asked / 2 <= got <= 2 * asked


def _at_random(
    clusters: Rows,
    classes: Floats | None,
    windows: list[Windows],
    shares: Floats,
    rng: np.random.Generator,
) -> tuple[Rows, Rows]:
    """Each row's cluster and part. Series stay whole, unless they are too few to fill the parts."""
    whole = with_series(clusters, windows) if windows else clusters
    parts = at_random(whole, classes, shares, rng)
    got = np.bincount(parts, minlength=len(shares)) / len(parts)
    if whole.max() == clusters.max() or not any(map(_is_off, got, shares)):
        return whole, parts
    longest = min(windows, key=lambda each: each.series.max())
    turns = rng.permutation(longest.series.max() + 1)[longest.series]
    times = turns * (longest.starts.max() + 1.0) + longest.starts
    return clusters, with_gaps(clusters, times, windows, shares, rng)


def _agreed_time(
    table: Table, readings: list[Roles], groups: list[Column], clusters: Rows
) -> Column | None:
    """Dates that read in several ways will do if each way puts the rows in the same order."""
    times = [_time_column(table, roles, groups, clusters) for roles in readings]
    if len({each and codes_of(each.values).tobytes() for each in times}) > 1:
        cause = f"{table.doubt}, and the order of the rows hangs on which"
        raise UnseenError(cause, fix="--date-order dmy, mdy or ymd")
    return times[0]


def _time_column(table: Table, roles: Roles, groups: list[Column], clusters: Rows) -> Column | None:
    if not roles.times or roles.times[0] in roles.named:
        return next(iter(roles.times), None)
    first = roles.times[0]
    # A guess must not cost many rows, or leave a part empty.
    if len(roles.times) == 1 and not groups and first.distinct >= 5 * len(PARTS):
        rng = np.random.default_rng(0)
        trial = by_time(clusters, first.values, np.array(SHARES), rng)
        if np.mean(trial < 0) <= _GUESS_MAY_COST:
            return first
    names = " or ".join(map(as_flags, roles.times[:5]))
    table.notes.append(f"time does not run forward: for that, give {names}")
    return None


def _suffix_for(cells: Cells) -> str:
    """A workbook's text becomes Parquet, since in CSV a spreadsheet would run it as formulas."""
    if cells.format in ("csv", "tsv"):
        return f".{cells.format}"
    return ".jsonl" if cells.records else ".parquet"


def _write_rows(cells: Cells, rows: Rows, path: Path) -> None:
    """With their cells as they were stored. The footer's rows are numbered on from the data's."""
    if cells.records:
        with path.open("wb") as file:
            lines = (cells.records[row].strip(b" \t\r\n,\x1a\x1e") for row in rows.tolist())
            file.writelines(line.replace(b"\r", b"").replace(b"\n", b"") + b"\n" for line in lines)
        return
    table = pa.concat_tables(filter(None, [cells.data, cells.footer])).take(rows)
    if path.suffix == ".parquet":
        pq.write_table(table, path)
        return
    with path.open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, delimiter=cells.delimiter.replace(" ", ","))
        names = table.column_names
        has_index = names[0] == "0" and "1" not in names  # which had no name
        if cells.has_header:
            writer.writerow(["", *names[1:]] if has_index else names)
        for batch in table.to_batches(_ROWS_AT_ONCE):
            writer.writerows(zip(*(each.to_pylist() for each in batch.columns), strict=True))
