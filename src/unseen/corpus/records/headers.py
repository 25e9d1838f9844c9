"""Finds the delimiter and the header of a CSV, under any titles and notes."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any

from unseen.corpus import limits

DELIMITERS = ",\t;|"
HEADER_SEARCH_ROWS = 30  # how far down a header may sit
_MAX_NAME_WORDS = 4  # in a corpus, a longer cell is content, not the name of a column
_CUT_NUMBER = re.compile(r"^\d+[;\t]|[;\t]-?[\d.]+$")

IsKnown = Callable[[str], bool]  # whether a name is one that the caller looks for


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: tuple[str, ...]  # "0", "1", ... if there is no header
    lines_before_data: int
    is_quoted: bool = True  # or a quote is a character like any other, as in most TSV files
    title: str = ""  # prose above the header, if it is to be read with the first row


def find_dialect(text: str, is_known: IsKnown, order: str, is_prose: bool = True) -> Dialect:
    """Tries each delimiter in `order`. Rows of prose can pass for a header, so must fit better."""
    found = []
    if declared := re.match(rf'"?sep=([{DELIMITERS}])"?\s*\n', text):  # Excel's hint
        order = declared[1]
    for delimiter in dict.fromkeys(order):
        if not (rows := first_rows(text, delimiter)[bool(declared) :]):
            continue
        number, fit = header_row([cells for cells, _ in rows], is_known, is_prose)
        cells, line = rows[number]
        widths = [len(each) for each, _ in rows[number:]]
        # Cut at its decimal commas, a table with semicolons is as regular as it is when cut right.
        is_cut_right = len(cells) > 1 and not any(map(_CUT_NUMBER.search, cells))
        regularity = widths.count(len(cells)) / len(widths)
        rank = (fit, -line, len(cells)) if fit else (0, is_cut_right, regularity)
        is_content = not _are_names(cells) or re.fullmatch(r"[\d.]+|[A-E]", cells[-1])
        if is_prose and is_content and not fit:
            cells, line = [""] * len(cells), 0
        found.append((rank, Dialect(delimiter, column_names(cells), line)))
    return max(found, key=lambda pair: pair[0])[1] if found else Dialect(",", (), 0)


def header_row(
    rows: Sequence[Sequence[str]], is_known: IsKnown, is_prose: bool = False
) -> tuple[int, int]:
    """The header's place, and how well its known names fit a header: 0 if it has none."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual, fits = mode(reversed(filled)), [0] * len(rows)
    for number, cells in enumerate(rows):
        names = [cell.strip() for cell in cells if is_known(cell.strip())]
        is_under_data = max(filled[:number], default=0) >= max(len(cells), 3)
        if names and not (is_prose and (is_under_data or not _are_names(cells))):
            # A title may hold a known word too, but it is narrow, or has more words in that cell.
            is_wide = len(cells) > 1 and filled[number] >= usual - 1
            fits[number] = 1 + 2 * is_wide + (not is_prose or any(" " not in n for n in names))
    if best := max(fits):
        return fits.index(best), best
    if is_prose:
        widths = list(map(len, rows))
        return widths.index(mode(reversed(widths))), 0
    least = usual - 1 if usual > 2 else usual  # an index column has no name
    return next(number for number, count in enumerate(filled) if count >= least), 0


def first_rows(
    text: str, delimiter: str, most: int = HEADER_SEARCH_ROWS
) -> list[tuple[list[str], int]]:
    """Rows that are not empty, each with its last line."""
    reader, rows = row_reader(text, delimiter), []
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((cells, reader.line_num))
            if len(rows) == most:
                break
    except csv.Error:
        pass  # a wrong delimiter; the rows so far are enough to rank it
    return rows


def row_reader(text: str, delimiter: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_BYTES))
    if delimiter == " ":  # which stands for any run of blanks
        text = re.sub("[\t\xa0]", " ", text).replace('\\"', '""')  # as R escapes a quote
        lines = map(str.strip, io.StringIO(text, newline="\n"))
        return csv.reader(lines, delimiter=" ", skipinitialspace=True)
    return csv.reader(io.StringIO(text, newline="\n"), delimiter=delimiter)


def _are_names(cells: Sequence[str]) -> bool:
    return all(len(cell.split()) <= _MAX_NAME_WORDS for cell in cells)


def column_names(cells: Sequence[str]) -> tuple[str, ...]:
    """A column with no name is called by its place, and a repeated name gets its place added."""
    names: list[str] = []
    for column, cell in enumerate(cells):
        name = cell.strip().strip('"') or str(column)
        names.append(f"{name}_{column}" if name in names else name)
    return tuple(names)
