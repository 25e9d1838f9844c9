"""How a text file lays out a table: parted by spaces, with row names, or with no header."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import mode

from unseen.corpus.formats.delimited import with_quoting
from unseen.corpus.formats.format import Opened
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.headers import (
    DELIMITERS,
    Dialect,
    column_names,
    find_dialect,
    first_rows,
)
from unseen.corpus.storage.encoding import decode
from unseen.corpus.storage.shard import Shard

_HEAD_BYTES = 1 << 20  # enough for some rows of thousands of columns
_SAMPLE_ROWS = 500  # beside which the first row is judged
_MOSTLY = 0.9
_FIGURES = re.compile(r"[-+$€£]?[.,]?\d[-+\d.,:/ eET%Z]*")  # a number, a date or a time
_SPACED_CELL = r'(?:"(?:[^"\\]|\\.|"")*"|[^\s,;|"]+|-?\d+,\d+)'
_SPACED_ROW = re.compile(rf"\s*{_SPACED_CELL}(?:\s+{_SPACED_CELL})+\s*")
_GAPS = ("", "?", "-", ".", "na", "n/a", "nan", "null", "inf", "#n/a", "#div/0!")


def plain(name: str) -> str:
    """Names that differ only in case, spaces or punctuation are one name."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def numbered(width: int) -> tuple[str, ...]:
    return tuple(str(place + 1) for place in range(width))


def is_wanted(name: str, wanted: Collection[str]) -> bool:
    """A number is no sign of a header: it may be a column's place, and is often a cell."""
    return plain(name) in wanted and not plain(name).isdecimal()


class TableReader(ShardReader):
    """Reads any text that is laid out as a table, whatever its extension."""

    def __init__(self, shard: Shard, wanted: Collection[str]) -> None:
        super().__init__(shard, lambda name: is_wanted(name, wanted))
        self._wanted, self.delimiter, self.has_header = wanted, ",", True

    def text_format(self, opened: Opened) -> str:
        if (found := super().text_format(opened)) != "text":
            return found
        head = opened.head if b"\n" in opened.head else opened.head.replace(b"\r", b"\n")
        dialect = self.dialect(head)
        rows = first_rows(decode(head[:_HEAD_BYTES]), dialect.delimiter, _SAMPLE_ROWS)
        widths = [len(cells) for cells, line in rows if line > dialect.lines_before_data]
        if len(dialect.names) < 2 or widths.count(len(dialect.names)) < max(
            2, _MOSTLY * len(widths)
        ):
            return "text"
        return "tsv" if dialect.delimiter == "\t" else "csv"

    def dialect(self, head: bytes) -> Dialect:
        text = decode(head[:_HEAD_BYTES])
        delimiters = "\t" * (self.format == "tsv") + DELIMITERS
        if _is_spaced(text):  # where a comment would pass for a row
            text, delimiters = re.sub(r"(?m)^#.*", "", text), " "
        found = find_dialect(text, self.is_known, delimiters, is_prose=False)
        rows, width = first_rows(text, found.delimiter, _SAMPLE_ROWS), len(found.names)
        first = next((cells for cells, line in rows if line == found.lines_before_data), [])
        below = [cells for cells, line in rows if line > found.lines_before_data]
        self.delimiter = found.delimiter
        self.has_header = is_header(first, below, self._wanted)
        if not self.has_header:
            # The data may open with rows that are mostly empty, and were taken for titles.
            start = next(n for n, (cells, _) in enumerate(rows) if _is_row(cells, first))
            skipped = rows[start][1] - 1 - "".join(rows[start][0]).count("\n")
            found = Dialect(found.delimiter, numbered(width), skipped)
        elif _has_row_names(width, below):
            found = replace(found, names=column_names(["", *first]))
        return with_quoting(found, head)


def _is_row(cells: list[str], like: list[str]) -> bool:
    return cells is like or (len(cells) == len(like) and any(cells[1:]))


def _has_row_names(width: int, rows: list[list[str]]) -> bool:
    """R writes a name before each row, and nothing above them in the header."""
    names = [cells[0] for cells in rows if len(cells) == width + 1 and cells[-1]]
    return len(set(names)) == len(names) > max(1, len(rows) / 2)


def _is_spaced(text: str) -> bool:
    """Whether spaces part the cells. Words alone are sentences, so it takes figures or quotes."""
    lines = [line for line in text.split("\n", 40)[:40] if line.strip() and line[0] != "#"][:20]
    if len(lines) < 3 or ("\t" in lines[-1] and not re.search(r"\d  +-?\d", lines[-1])):
        return False
    header, *rows = (re.findall(r'"(?:[^"\\]|\\.|"")*"|\S+', line) for line in lines)
    width = mode(map(len, rows))
    # A few broken rows do not make it prose. They are named when they are read.
    whole = sum(len(c) == width and bool(_SPACED_ROW.fullmatch(" ".join(c))) for c in rows)
    is_regular = whole >= _MOSTLY * len(rows) and width - len(header) in (0, 1)
    return is_regular and any(cell[0] == '"' or _FIGURES.fullmatch(cell) for cell in rows[-1])


def is_header(
    first: Sequence[str], below: Sequence[Sequence[str]], wanted: Collection[str]
) -> bool:
    """A row is data if it is like the rows below it. In doubt it is a header, as most are."""
    first = [cell.strip() for cell in first]
    rows = [[cell.strip() for cell in cells] for cells in below if len(cells) == len(first)]
    rows = [cells for cells in rows if cells != first]
    if any(is_wanted(cell, wanted) for cell in first) or not rows or _is_series(first):
        return True
    alike = 0
    for cell, column in zip(first, zip(*rows, strict=True), strict=True):
        values = [each for each in column if each.lower() not in _GAPS]
        if cell.lower() in _GAPS or not values:
            continue
        if sum(bool(_FIGURES.fullmatch(each)) for each in values) > _MOSTLY * len(values):
            if not _FIGURES.fullmatch(cell):
                return True
            alike += 1
        elif sum(each.count(" ") > 3 for each in values) > len(values) / 2:  # prose
            alike += 1 if " " in cell else -1
        elif cell in values:
            alike += 1
        elif len(set(values)) < len(values) / 5:  # a few classes, and it is none of them
            alike -= 1
    return alike <= 0


def _is_series(cells: list[str]) -> bool:
    """Names such as 0, 1, 2; or 2019, 2020; or many rising measures, such as wavelengths."""
    figures = [float(cell) for cell in cells if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell)]
    if len(figures) > 8 and all(before < after for before, after in pairwise(figures)):
        return True
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = {after - before for before, after in pairwise(numbers)}
    if len(steps) != 1 or min(steps) < 1 or len(numbers) < len(figures):
        return False
    is_from_zero = numbers == list(range(sum(map(bool, cells))))
    return is_from_zero or len(numbers) > 3 or 1800 < numbers[0] < numbers[-1] < 2200
