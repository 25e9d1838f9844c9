"""Which of the fields that a vault would publish give its labels away."""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np

from unseen.guard.auditing.roles import names_an_entity
from unseen.guard.tables.columns import Rows
from unseen.guard.tables.layout import words
from unseen.guard.tables.numbers import Floats
from unseen.guard.tables.sources import as_text
from unseen.guard.vault import coded_labels
from unseen.guard.vault.answers import parsed
from unseen.guard.vault.coded_labels import coded
from unseen.guard.vault.spelled_labels import places_in, spellings, spells

_SAMPLE_ROWS = 2000  # more would find a leak in fewer rows, and take longer
_PROSE_WORDS, _PIECES = 5, 6
_TICK = re.compile("[*✓✔☑✅]")  # as an answer key marks the right option
# Fields named so are what the model reads, and in an extractive task they hold the answer.
_INPUTS = set(
    "question prompt query input inputs problem context contexts ctx ctxs passage passages "
    "paragraph paragraphs document documents article story text sentence sentences tokens table "
    "choices options candidates code".split()
)


Field = dict[int, Any]  # by row, where it is filled

_MAX_OPTIONS = 26
_FEW_GROUPS = 3  # of like columns. Among more, only those named as options are worth the time
_LISTED = re.compile(r"(?:^|\s)\(?[A-J][).:]\s+|\s*\|\s*")  # before each option, in one text


def giveaways(
    columns: dict[str, list[Any]], key: str, labels: list[list[str]], numbers: Floats
) -> dict[str, str]:
    """How each telling column tells. `labels` has each row's accepted answers, as written.

    `numbers` has the labels where they are quantities, of which a near guess is worth much.
    """
    # Shuffled alike in every run, so that a table is always sealed or always refused.
    order = np.random.default_rng(0).permutation(len(labels))
    classes = coded([labels[n][0] for n in order])
    rows = order[_sample(classes)]
    sample = {name: [values[n] for n in rows] for name, values in columns.items()}
    search = _Search(sample, [labels[n] for n in rows], numbers[rows])
    causes = {name: search.cause(name, is_sole=len(columns) == 2) for name in columns}
    for ranks in _sortings([_text_of(columns[key][n]) for n in order]):
        if coded_labels.is_in_order(classes[ranks]) or coded_labels.is_smooth(
            numbers[order][ranks]
        ):
            causes[key] = causes[key] or f"{key} follows the order of the labels"
    return {name: cause for name, cause in causes.items() if cause}


def _sortings(ids: list[str]) -> list[list[int]]:
    """By id: as text, with numbers by value, and by its last number alone."""
    padded = [re.sub(r"\d+", lambda found: found[0].zfill(24), each) for each in ids]
    last = [re.findall(r"\d+", f"0 {each}")[-1] for each in padded]
    return [sorted(range(len(ids)), key=keys.__getitem__) for keys in (ids, padded, last)]


def _sample(classes: Rows) -> list[int]:
    """The first of each class, so that a rare one is not lost."""
    if classes.max() > _SAMPLE_ROWS / 10:
        return list(range(min(len(classes), _SAMPLE_ROWS)))
    order = np.argsort(classes, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return sorted(order[np.argsort(ranks)[:_SAMPLE_ROWS]].tolist())


class _Search:
    def __init__(
        self, columns: dict[str, list[Any]], labels: list[list[str]], numbers: Floats
    ) -> None:
        self._columns = {name: _fields_in(name, values) for name, values in columns.items()}
        self._rows, self._numbers = range(len(labels)), numbers
        self._classes = coded([each[0] for each in labels])
        lists = [each for each in _option_lists(self._columns) if len(each) > len(labels) / 2]
        self._lists, self._spellings = lists, list(spellings(labels, lists))
        # Where the label is an option's text, the option's place is as good as the label.
        places = filter(None, (places_in(each, labels) for each in lists))
        self._targets = [self._classes, *(coded(self._by_row(each)) for each in places)]

    def cause(self, name: str, is_sole: bool) -> str | None:
        """`is_sole` says that the column is all that the model has to go by."""
        for path, field in self._columns[name].items():
            if path.endswith("]") and not self._classes.any():
                continue  # if all labels are the same, some option is always the right one
            texts = {row: _text_of(value) for row, value in field.items()}
            is_prose = median(len(each.split()) for each in texts.values()) >= _PROSE_WORDS
            is_named = not _INPUTS.isdisjoint(words(name)[-1:] + words(path)[-1:])
            is_input = is_prose and (is_named or (is_sole and path == name))
            if spells(texts, self._spellings, self._classes.tolist(), is_input):
                return f"{path} holds the label"
            if self._decides(path, field, texts, is_prose):
                return f"{path} decides the label"
        return None

    def _by_row(self, field: Field) -> list[Any]:
        return [field.get(row) for row in self._rows]

    def _decides(self, path: str, field: Field, texts: dict[int, str], is_prose: bool) -> bool:
        is_filled = np.isin(self._rows, list(field))
        numbers = np.array([_number(each) for each in self._by_row(texts)])
        rows = np.isfinite(numbers)
        if coded_labels.follows(numbers, self._numbers):
            return True
        # A question, a patient or a measurement may come several times, with the same label.
        is_case = is_prose or names_an_entity(path) or any(numbers[rows] % 1)
        # A file's name or a time may follow the order of the labels, as a row's number may.
        orders = [] if is_prose or rows.all() else _sortings(list(texts.values()))
        views = [coded(self._by_row(each)) for each in self._views(field, texts, is_prose)]
        for target in self._targets:
            most = 2 * (target.max() + 1) if is_case else len(target)
            if (
                any(coded_labels.decides(each, target) for each in views if each.max() < most)
                or coded_labels.marks_a_class(is_filled, target)
                or coded_labels.separates(numbers[rows], target[rows])
                or any(coded_labels.is_sorted(target[list(texts)][each]) for each in orders)
            ):
                return True
        return False

    def _views(self, field: Field, texts: dict[int, str], is_prose: bool) -> Iterator[Field]:
        """The ways in which the field may be a code for the label."""
        yield texts
        if any(map(_TICK.search, texts.values())):
            for options in (field, *self._lists):
                yield {row: _ticked(options.get(row)) for row in self._rows}
        if all(isinstance(each, list) for each in field.values()):  # a score for each option
            scores = {row: [_number(_text_of(a)) for a in each] for row, each in field.items()}
            yield {row: np.argmax(each) for row, each in scores.items() if each}
        elif not is_prose and any(np.isnan(_number(each)) for each in texts.values()):
            # Such as the folder or the prefix of a file.
            yield {row: re.sub(r"\d+", "", each) for row, each in texts.items()}
            pieces = {row: re.split(r"[\W_]+", each) for row, each in texts.items()}
            for place in range(-_PIECES, _PIECES):
                yield {row: tuple(each[place:][:1]) for row, each in pieces.items()}


def _ticked(value: Any) -> int:
    """Where among its options the first tick is, or -1."""
    text = "|".join(map(_text_of, value)) if isinstance(value, list) else _text_of(value)
    before, *after = _TICK.split(text)
    return len(_LISTED.findall(before)) if after else -1


def _number(text: str | None) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return np.nan


def _fields_in(name: str, values: list[Any]) -> dict[str, Field]:
    """The column itself, and each path into its lists and records."""
    fields = defaultdict[str, Field](dict)
    for row, value in enumerate(values):
        for path, inner in _paths(name, value):
            fields[path][row] = inner
    return {path: field for path, field in fields.items() if path == name or len(field) > 1}


def _paths(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    value = parsed(value) if isinstance(value, str) else value
    if isinstance(value, dict):
        value = {str(key): inner for key, inner in value.items() if inner is not None}
        for key, inner in value.items():
            yield from _paths(f"{path}.{key}", inner)
        yield f"{path} (its keys)", list(value)
        yield path, list(value.values())
    elif isinstance(value, list) and value:
        if all(isinstance(each, dict) for each in value):
            for key in dict.fromkeys(key for each in value for key in each):
                yield from _paths(f"{path}[].{key}", [each.get(key) for each in value])
        elif len(value) <= _MAX_OPTIONS:
            for place in (*range(len(value)), -1):
                yield from _paths(f"{path}[{place}]", value[place])
        yield path, value
    elif _text_of(value):
        yield path, value


def _text_of(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_text_of, value.values() if isinstance(value, dict) else value))
    return (as_text(value) or "").strip()


def _option_lists(columns: dict[str, dict[str, Field]]) -> Iterator[dict[int, list[str]]]:
    """Options lie in a list, in a text, or in columns whose names differ only at the end."""
    siblings = defaultdict[str, list[Field]](list)
    for name, fields in columns.items():
        siblings[re.sub(r"(\d+|.)$", "", name)].append(fields.get(name, {}))
        for field in fields.values():
            if options := {row: some for row, each in field.items() if (some := _options(each))}:
                yield options
    groups = {stem: each for stem, each in siblings.items() if 1 < len(each) <= _MAX_OPTIONS}
    for stem, group in groups.items():
        if len(groups) <= _FEW_GROUPS or re.match(r"(?i)$|op|choice|ending|ans", stem):
            yield {row: [_text_of(each.get(row)) for each in group] for row in group[0]}


def _options(value: Any) -> list[str]:
    if isinstance(value, str):
        value = _LISTED.split(value)[0 if "|" in value else 1 :]
    is_list = isinstance(value, list) and 1 < len(value) <= _MAX_OPTIONS
    return list(map(_text_of, value)) if is_list else []
