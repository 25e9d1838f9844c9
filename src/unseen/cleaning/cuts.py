"""Takes items out of a document's text, or decides that the document must go."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from unseen.cleaning.solutions import solution_end
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import is_prose, is_prose_key
from unseen.items.item import Item
from unseen.results.match import Span
from unseen.scanning.index.vocabulary import english
from unseen.scanning.matching.runs import RunSet, runs_of

# All in characters. The margin holds an item's lead-in, and what the evidence left out.
MARGIN = 200
# This many times the length of an item's solution goes, even with no sign of one.
SOLUTION_ROOM = 2
SHORTEST_KEPT = 200
# More cuts than this, and than one in so many characters, mark a collection of test items.
MOST_CUTS, CHARACTERS_A_CUT = 10, 100_000
# A run of this many of the item's tokens goes wherever it is, as in a title or a summary.
REMNANT_TOKENS = 6
# What is left is scanned again this far around each cut, and cut again at most this often.
RESCANNED, MOST_ROUNDS = 100_000, 8
JOINT = "\n\n"
_TOO_SHORT = "too short after cutting"

# A row with one of these is a task and its response. With a hole in it, it would teach nonsense.
_TASK_FIELDS = frozenset(
    """messages conversation conversations instruction prompt query problem question answer output
    response completion solution chosen rejected""".split()
)
# A solution in such a field is out of the reach of a cut in another.
_SOLUTION_FIELD = re.compile(
    r"(?i)(answer|solution|response|explanation|rationale|step)s?$|reasoning$|repl(y|ies)$"
)
_IN_CELL = re.compile(r"cells\[\d+\]\.(content|outputs\[\d+\])")
_SPACE, _WORD = re.compile(r"\s"), re.compile(r"[^\W_]+")

Place = tuple[Span, Item]
Range = tuple[int, int]
Rescan = Callable[[str], list[Place]]


@dataclass(frozen=True)
class Cut:
    """What was taken from a field, in the original's code points."""

    field: str
    start: int
    end: int


@dataclass(frozen=True)
class Trimmed:
    fields: dict[str, Any]  # those at the top level that change
    cuts: list[Cut]
    was_cut_again: bool  # the second scan still found something


def cut_out(
    row: dict[str, Any], places: list[Place], rescan: Rescan, is_book: bool
) -> Trimmed | str:
    """Or else why the row is dropped whole. A book is kept however often it is cut."""
    by_field = defaultdict(list)
    for place in places:
        by_field[place[0].field].append(place)
    edited, cuts, rounds = copy.deepcopy(row), list[Cut](), 0
    strings = list(_strings(edited, "", None))
    is_task = any(value and key.lower() in _TASK_FIELDS for key, value in row.items())
    is_task |= any(_SOLUTION_FIELD.search(key) and _holds_prose(row[key]) for key in row)
    if is_task or by_field.keys() - {path for path, *_ in strings}:
        return "a chat, instruction or preference row" if is_task else "the match is in no field"
    remnants, changed = cache(lambda: _runs_of({it.id: it for _, it in places}.values())), {}
    if any(any(_remnants(key, remnants())) for key in _keys(row) if is_prose_key(key)):
        return "a key quotes the item"
    cells = {path: holder[key] for path, holder, key, _ in strings if _IN_CELL.fullmatch(path)}
    run_on = _solutions_in_later(cells, places)
    for path, holder, key, top in strings:
        text, own = holder[key], by_field[path]
        ranges = _merged([*_ranges(text, own, is_book), *run_on[path]])
        if not is_book and len(ranges) > max(MOST_CUTS, len(text) // CHARACTERS_A_CUT):
            return "cut too often"
        if own and "[" not in path and _is_too_short(text, ranges):  # as it would be in the end
            return _TOO_SHORT
        if not (ranges := _merged([*ranges, *_remnants(text, remnants())])):
            continue
        # Of lists, only a notebook's cells are cut. Any other may be the turns of a chat.
        if "[" in path and not _IN_CELL.fullmatch(path):
            return "a chat, instruction or preference row"
        while left := _ranges(text, list(_still_there(text, ranges, rescan)), is_book):
            if (rounds := rounds + 1) > MOST_ROUNDS:
                return "it still holds a match after cutting"
            ranges = _merged([*ranges, *left])
        if own and "[" not in path and _is_too_short(text, ranges):
            return _TOO_SHORT
        holder[key] = JOINT.join(text[start:end] for start, end in _kept(text, ranges))
        changed[top] = edited[top]
        cuts += [Cut(path, start, end) for start, end in ranges]
    return Trimmed(changed, cuts, rounds > 0)


def quotes(name: str, items: Iterable[Item]) -> bool:
    """As the address of a page may quote its question."""
    return len(_WORD.findall(name)) >= REMNANT_TOKENS and any(_remnants(name, _runs_of(items)))


def _holds_prose(value: Any) -> bool:
    return any(is_prose(holder[key]) for _, holder, key, _ in _strings([value], "", None))


def _solutions_in_later(cells: dict[str, str], places: list[Place]) -> dict[str, list[Range]]:
    """In a notebook, a solution runs on from the question's cell into the next ones."""
    whole, ranges = JOINT.join(cells.values()), defaultdict[str, list[Range]](list)
    sizes = (len(text) + len(JOINT) for text in cells.values())
    starts = dict(zip(cells, accumulate(sizes, initial=0), strict=False))
    for span, item in places:
        if span.field in cells and span.part != "answer":
            start = starts[span.field] + span.end
            end = solution_end(whole, start, item, is_book=False)
            for path, at in starts.items():
                if start < at < end and cells[path]:
                    ranges[path].append((0, min(end - at, len(cells[path]))))
    return ranges


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from map(str, value)
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _keys(each)


def _strings(value: Any, path: str, top: Any) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each string's path, such as `cells[2].content`, its holder and key, and its top field."""
    is_object = isinstance(value, dict)
    for key in value if is_object else range(len(value) if isinstance(value, list) else 0):
        inner = (
            (f"{path}.{key}" if top is not None else str(key)) if is_object else f"{path}[{key}]"
        )
        own = key if top is None else top
        if isinstance(value[key], str):
            yield inner, value, key, own
        else:
            yield from _strings(value[key], inner, own)


def _ranges(text: str, places: list[Place], is_book: bool) -> list[Range]:
    ranges = []
    for span, item in places:
        room = SOLUTION_ROOM * (
            len(item.answer or "") + len(item.tests) + sum(map(len, item.choices))
        )
        # A solution that was located may follow a question that was not.
        start = span.start - (room // 2 if span.part != "question" else 0)
        end = span.end + (room if span.part != "answer" else 0)
        later = (
            other for other, its in places if its is item and span.end <= other.start < end + MARGIN
        )
        if span.part != "answer" and not any(other.part != "question" for other in later):
            end = max(end, solution_end(text, span.end, item, is_book))
        ranges.append(_at_spaces(text, start - MARGIN, end + MARGIN))
    return ranges


def _at_spaces(text: str, start: int, end: int) -> Range:
    start, end = max(0, start), min(len(text), end)
    start = max(text.rfind(space, max(0, start - 40), start) for space in " \n") + 1 or start
    return start, space.start() if (space := _SPACE.search(text, end, end + 40)) else end


def _merged(ranges: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def _kept(text: str, ranges: list[Range]) -> list[Range]:
    edges = [0, *(edge for pair in ranges for edge in pair), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _is_too_short(text: str, ranges: list[Range]) -> bool:
    return sum(len(text[start:end].strip()) for start, end in _kept(text, ranges)) < SHORTEST_KEPT


def _runs_of(items: Iterable[Item]) -> RunSet:
    texts = [
        text
        for item in items
        for text in (
            item.question,
            item.passage,
            item.answer or "",
            *item.choices,
            *item.statements,
        )
    ]
    tokens = english().tokenise(TextBatch.of_texts(texts))
    return RunSet(runs_of(tokens.keys, tokens.piece_bounds, REMNANT_TOKENS)[1], REMNANT_TOKENS)


def _remnants(text: str, runs: RunSet) -> Iterator[Range]:
    batch = TextBatch.of_texts([text])
    tokens = english().tokenise(batch)
    if len(runs.hashes) and len(firsts := runs.find(tokens.keys, tokens.piece_bounds)[0]):
        edges = np.column_stack([tokens.starts[firsts], tokens.ends[firsts + runs.n - 1]])
        continuations = np.flatnonzero(batch.utf8()[0] & 0xC0 == 0x80)
        for start, end in _merged((edges - np.searchsorted(continuations, edges)).tolist()):
            yield _at_spaces(text, start, end)


def _still_there(text: str, ranges: list[Range], rescan: Rescan) -> Iterator[Place]:
    """What a scan finds in the text that would be left, at its place in the original."""
    if not (kept := _kept(text, ranges)):
        return
    left = JOINT.join(text[start:end] for start, end in kept)
    starts = np.cumsum([0, *(end - start + len(JOINT) for start, end in kept)])

    def original(at: int) -> int:
        part = int(np.searchsorted(starts, at, "right")) - 1
        return min(kept[part][0] + at - int(starts[part]), kept[part][1])

    around = _merged([(max(0, at - RESCANNED), at + RESCANNED) for at in starts.tolist()])
    for first, end in around:
        for span, item in rescan(left[first:end]):
            yield (
                Span("", original(first + span.start), original(first + span.end), span.part),
                item,
            )
