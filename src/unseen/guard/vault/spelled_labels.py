"""Whether a field spells out its row's label: as a copy, a file's name or a worked solution."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean
from string import ascii_lowercase
from typing import Literal, NamedTuple

from unseen.items.final_answers import stated

Words = tuple[str, ...]

# How much more often a field must hold the right answer than a wrong one. Honest columns of 0 and 1
# come nearer to a label of 0 and 1 than honest texts do to their answer.
_LIFT, _LIFT_OF_NUMBERS = 0.75, 0.9
# Rows outside the commonest class that must give their label away, unless nearly all rows do.
_WITNESSES, _NEARLY_ALL = 4, 0.95
_FEW_CLASSES = 10  # each is weighed against every other; of more, against one
_SLACK = 4  # words between an answer and its place, as in "18 eggs a day"
_CUES = {"answer", "boxed", "####", "correct", "label"}
_WORD = re.compile(r"####|\d+(?:\.\d+(?!\.\d))?|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")


class Spelling(NamedTuple):
    """One way to write a row's label, beside answers that would be wrong."""

    right: list[Words]
    wrong: list[Words]


class View(NamedTuple):
    """Where to look for an answer in each row's words."""

    words: dict[int, Words]
    where: Literal["anywhere", "start", "end"]
    slack: int = 0

    def holds(self, row: int, answer: Words) -> bool:
        words, reach = self.words[row], len(answer) + self.slack
        if self.where != "anywhere":
            words = words[:reach] if self.where == "start" else words[-reach:]
        is_near = bool(answer) and answer[0] in words
        return is_near and f" {' '.join(answer)} " in f" {' '.join(words)} "


@lru_cache(maxsize=1 << 14)
def words_of(text: str) -> Words:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).casefold()
    text = re.sub(r"(?<=\d)(,(?=\d{3}\b)|\.0+\b)", "", text)
    return tuple(_WORD.findall(text) or text.split())


def places_in(options: dict[int, list[str]], labels: list[list[str]]) -> dict[int, int]:
    """Of each label among its row's options. Empty unless most labels are an option's text."""
    places = {}
    for row, some in options.items():
        if (label := words_of(labels[row][0])) in (listed := list(map(words_of, some))):
            places[row] = listed.index(label)
    return places if len(places) > len(labels) / 2 else {}


def spellings(
    labels: list[list[str]], lists: Sequence[dict[int, list[str]]]
) -> Iterator[dict[int, Spelling]]:
    """Each by row. `labels` has each row's accepted answers, and `lists` its options."""
    placed = [(each, places) for each in lists if (places := places_in(each, labels))]
    if not placed:
        yield _beside_others(labels)
    finals = [[a for way in stated(each[0]) for a in way[-1:]] for each in labels]
    if any(finals):  # the label is itself a worked solution
        yield _beside_others(finals)
    for first in (0, 1):
        numbered = {row: n for row, each in enumerate(labels) if (n := _place(each[0], first)) >= 0}
        placed += [(each, numbered) for each in lists if len(numbered) > len(labels) / 2]
    letters = {row: list(ascii_lowercase) for row in range(len(labels))}
    for options, places in placed:
        rows = [row for row, n in places.items() if n < len(options.get(row, ()))]
        for names in (options, letters):
            way = {}
            for row in rows:
                listed = list(map(words_of, names[row][: len(options[row])]))
                way[row] = Spelling([listed.pop(places[row])], listed)
            yield way


def _place(label: str, first: int) -> int:
    """The option that B, (b), 2 or option2 names, or -1."""
    if not (found := re.fullmatch(r"(?:option|choice)?[ _(]*([a-z]|\d\d?)\)?", label.lower())):
        return -1
    return int(found[1]) - first if found[1].isdecimal() else ascii_lowercase.index(found[1])


def _beside_others(labels: list[list[str]]) -> dict[int, Spelling]:
    right = {row: list(map(words_of, each)) for row, each in enumerate(labels) if each}
    distinct = list(dict.fromkeys(each[0] for each in right.values()))
    count = len(distinct) - 1 if len(distinct) <= _FEW_CLASSES else 1
    others = {
        each: [distinct[n - back] for back in range(1, count + 1)]
        for n, each in enumerate(distinct)
    }
    return {row: Spelling(each, others[each[0]]) for row, each in right.items()}


def spells(
    texts: dict[int, str], ways: Sequence[dict[int, Spelling]], classes: list[int], is_input: bool
) -> bool:
    """A passage that the model is to read may hold the answer, but not in one telling place."""
    worded = {row: words_of(text) for row, text in texts.items()}
    is_short = max(map(len, worded.values()), default=0) < 2
    views = [View(worded, "anywhere")] * (is_short or not is_input)
    if not is_short:
        cued = {row: after for row, each in worded.items() if (after := _after_cue(each))}
        views += [View(worded, "start"), View(worded, "end"), View(worded, "end", _SLACK)]
        views += [View(cued, "start", 1), View(cued, "start", _SLACK)]
    is_numbers = is_short and all(each[0][0].isdigit() for each in worded.values() if each)
    if not is_numbers and max(classes) < min(_FEW_CLASSES, len(classes) / _WITNESSES):
        # A copy in some rows, and something else in the others.
        names = {each for row in ways[0].values() for each in (*row.right, *row.wrong)}
        views.append(View({row: each for row, each in worded.items() if each in names}, "start"))
    least = _LIFT_OF_NUMBERS if is_numbers else _LIFT
    if not is_input and any(_leaves_out(View(worded, "anywhere"), way) for way in ways):
        return True
    return any(_lifts(view, way, classes, least) for way in ways for view in views)


def _leaves_out(view: View, way: dict[int, Spelling]) -> bool:
    """Whether the view lists the wrong answers and not the right one, as distractors do."""
    rows = [row for row in view.words.keys() & way.keys() if len(way[row].wrong) > 1]
    listing = (row for row in rows if all(view.holds(row, each) for each in way[row].wrong))
    hits = sum(not any(view.holds(row, each) for each in way[row].right) for row in listing)
    return hits >= max(_LIFT * len(rows), min(_WITNESSES, len(way)), 1)


def _lifts(view: View, way: dict[int, Spelling], classes: list[int], least: float) -> bool:
    """Whether the view holds the right answer far more often than any wrong one, class by class."""
    members, hits = defaultdict[int, list[int]](list), Counter[int]()
    for row in view.words.keys() & way.keys():
        members[classes[row]].append(row)
        hits[classes[row]] += any(view.holds(row, each) for each in way[row].right)
    witnesses = hits.total() - max(hits.values(), default=0)
    if witnesses < _WITNESSES and hits.total() < _NEARLY_ALL * len(classes):
        return False
    if (lift := fmean(hits[label] / len(rows) for label, rows in members.items())) < least:
        return False
    for rows in members.values():
        wrong = Counter(n for r in rows for n, a in enumerate(way[r].wrong) if view.holds(r, a))
        lift -= max(wrong.values(), default=0) / len(rows) / len(members)
    return lift >= least


def _after_cue(words: Words) -> Words:
    return words[max((n + 1 for n, w in enumerate(words) if w in _CUES), default=len(words)) :]
