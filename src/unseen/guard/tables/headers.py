"""Finds a table's header under titles and notes. Unlike a corpus, a table always has one."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from unseen.corpus.delimited import DELIMITERS, Dialect, column_names, first_rows
from unseen.corpus.encoding import decode

_HEAD_BYTES = 1 << 20  # enough for some rows of thousands of columns


def plain(name: str) -> str:
    """Names that differ only in case, spaces or punctuation are one name."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def header_of(rows: Sequence[Sequence[str]], is_known: Callable[[str], bool]) -> int:
    """The first row that is as full as any, or full enough and with a name that is asked for."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    for number, cells in enumerate(rows):
        if filled[number] >= usual - 1 and any(is_known(cell.strip()) for cell in cells):
            return number
    # An index column has no name.
    least = usual - 1 if usual > 2 else usual
    return next(number for number, count in enumerate(filled) if count >= least)


def find_header(head: bytes, is_known: Callable[[str], bool], tabs: bool) -> Dialect:
    text, found = decode(head[:_HEAD_BYTES]), []
    for delimiter in dict.fromkeys("\t" * tabs + DELIMITERS):
        rows = [row for row in first_rows(text, delimiter) if not row[0][0].startswith("sep=")]
        if not rows:
            continue
        cells, line = rows[number := header_of([cells for cells, _ in rows], is_known)]
        widths = [len(each) for each, _ in rows[number:]]
        # Cut at its decimal commas, a table with semicolons is as regular, but has no names.
        is_named = sum(not re.search(r"^[-+]?\d|\d;", cell) for cell in cells) > len(cells) / 2
        is_asked = any(is_known(cell.strip()) for cell in cells)
        rank = (
            is_asked,
            len(cells) > 1,
            is_named,
            widths.count(len(cells)) / len(widths),
            len(cells),
        )
        found.append((rank, Dialect(delimiter, column_names(cells), line)))
    return max(found, key=lambda pair: pair[0])[1] if found else Dialect(",", (), 0)
