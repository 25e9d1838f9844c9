"""Labels and predictions by id, in one spelling: from a table, or from a harness's logs."""

import ast
import json
import math
import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from unseen.common.messages import UnseenError
from unseen.corpus.records.tables import python_values
from unseen.corpus.storage.listing import list_shards
from unseen.eval_logs.joining import Joiner, as_tokens
from unseen.eval_logs.logs import harness_logs
from unseen.eval_logs.samples import Log, Sample, as_id
from unseen.guard.tables.layout import plain
from unseen.guard.tables.numbers import as_numbers, decimal_mark, mark_for
from unseen.guard.tables.sources import Cells, as_strings, as_text, read_cells
from unseen.guard.vault.metrics import Metric
from unseen.items.final_answers import choice_in, without_reasoning
from unseen.items.reading import ItemFields, read_benchmark

Answer = str | float | list[str]

_NAMES = ("prediction", "predictions", "predicted", "pred", "ypred")
_OTHER_NAMES = ("answer", "output", "response", "completion", "label", "score")
_NUMBER = re.compile(r"[-+]?(\d{1,99}|[1-9]\d{0,2}(,\d{3})+|(?=\.\d))(\.\d{0,99})?(e[-+]?\d{1,3})?")
_LIST_OF_NUMBERS = re.compile(r"\[[-\d\s.,]+\]")
_LARGEST = 1e100  # squares must not overflow
# Labels are classes if so few of them, with so many rows each, cover this share of the rows.
_FEW_CLASSES, _ROWS_A_CLASS, _CLASSES_SHARE = 20, 4, 0.8


def _filled(cells: Cells, column: str, what: str) -> pa.ChunkedArray:
    strings = pc.utf8_trim_whitespace(as_strings(cells.data[column]))
    is_blank = pc.is_in(strings.fill_null(""), pa.array(["", "nan", "NaN"]))
    if (row := pc.index(is_blank, True).as_py()) >= 0:
        raise UnseenError(f"{cells.name}, row {row}: no {what} in {column}")
    return strings


def ids_of(cells: Cells, column: str) -> list[str]:
    ids = pc.replace_substring_regex(_filled(cells, column, "id"), r"^(\d+)\.0$", r"\1").to_pylist()
    repeated, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise UnseenError(f"{cells.name} has the {column} {repeated[:80]!r} {count:,} times")
    return ids


def answers_of(cells: Cells, column: str, as_floats: bool, what: str) -> list[Answer]:
    strings = _filled(cells, column, what)
    if not as_floats:
        # Each cell alone, so that what a label means does not hang on the others.
        is_comma = cells.delimiter == ";" and mark_for(strings, ";") == ","
        spelled = {each: _spelled(each, is_comma) for each in pc.unique(strings).to_pylist()}
        return [spelled[each] for each in strings.to_pylist()]
    for word, digit in (("true|yes", "1"), ("false|no", "0")):
        strings = pc.replace_substring_regex(strings, f"^(?i:{word})$", digit)
    usual = decimal_mark(cells.data, cells.delimiter)
    numbers = as_numbers(strings, mark_for(strings, usual) or ".")
    values = numbers.values.tolist() if numbers else [math.nan]
    if not all(abs(each) < _LARGEST for each in values):
        row = next(n for n, each in enumerate(values) if not abs(each) < _LARGEST)
        place = f"{cells.name}, row {row}" if numbers else cells.name
        raise UnseenError(f"{place}: this metric needs a finite number as each {what} in {column}")
    return list(values)


def accepted_answers(cells: Cells, column: str, metric: str) -> list[list[str]]:
    labels = []
    for row, value in enumerate(python_values(cells.data[column])):
        answers = [
            text.strip() for text in map(as_text, _listed(value, metric)) if text and text.strip()
        ]
        if not answers:
            raise UnseenError(f"{cells.name}, row {row}: no label in {column}")
        if metric == "choice":
            letters = [choice_in(each, is_label=True) for each in answers]
            if not all(each and (each.isalpha() or int(each) < 26) for each in letters):
                cause = f"{cells.name}, row {row}: {answers[0][:40]!r} in {column} is not a letter"
                raise UnseenError(cause, fix="--metric exact_match, for answers in words")
            answers = list(filter(None, letters))
        labels.append(answers)
    lists = (a for each in labels for a in each if _LIST_OF_NUMBERS.fullmatch(a))
    if metric != "math" and (listed := next(lists, None)):
        cells.notes.append(
            f"{listed[:40]} in {column} is taken as one answer; to accept each number, quote it"
        )
    if metric == "choice" and (numbers := {a for each in labels for a in each if a.isdecimal()}):
        first = 0 if "0" in numbers else 1
        cells.notes.append(f"numbers in {column} are taken for letters: {first} is A")
        for answers in labels:
            answers += [ascii_uppercase[int(a) - first] for a in answers if a.isdecimal()]
    return labels


def _listed(value: Any, metric: str) -> list[Any]:
    """A list may be spelled out in a cell, or lie in a record as in SQuAD and TriviaQA."""
    if isinstance(value, str) and isinstance(inner := parsed(value), list | dict):
        # In mathematics, [1, 2] is one answer, and so is [] as a program's output.
        is_texts = all(isinstance(each, str) for each in inner) and any(map(str.strip, inner))
        value = inner if is_texts or (isinstance(inner, list) and metric == "choice") else value
    if isinstance(value, dict):
        keys = [key for key in ("text", "value", "aliases") if key in value]
        return [each for key in keys for each in _listed(value[key], metric)] if keys else [value]
    return value if isinstance(value, list) else [value]


def _spelled(text: str, is_comma: bool) -> str:
    lower = text.lower().replace(",", ".") if is_comma else text.lower()
    lower = {"true": "1", "false": "0"}.get(lower, lower)
    if lower.isascii() and _NUMBER.fullmatch(lower):
        return str(Fraction(lower.replace(",", "")))
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def is_fraction(answer: Answer) -> bool:
    return bool(re.fullmatch(r"-?\d+/\d+", str(answer)))


def misses_the_classes(labels: Collection[Answer], guesses: Collection[Answer]) -> bool:
    """A label that occurs once may be a free answer, so it never sways the result."""
    sizes = {label: count for label, count in Counter(labels).items() if count > 1}
    least = max(len(sizes) * min(len(sizes), _ROWS_A_CLASS), _CLASSES_SHARE * len(labels))
    are_classes = len(sizes) <= _FEW_CLASSES and sum(sizes.values()) >= least
    folded, others = {str(label).casefold() for label in sizes}, {*guesses} - sizes.keys()
    is_miscased = any(str(guess).casefold() in folded for guess in others)
    return are_classes and (is_miscased or sizes.keys().isdisjoint(guesses))


def read_table(source: Any, id_field: str, label_field: str) -> Cells:
    if isinstance(source, Mapping) and id_field not in source:
        source = {id_field: list(source), _NAMES[0]: list(source.values())}
    return read_cells(source, "the predictions", [id_field, label_field, "id", *_NAMES], True)


def predictions_in(
    cells: Cells,
    id_field: str,
    label_field: str,
    ids: Collection[str],
    metric: Metric,
    sealed_ids: Collection[str] = (),
) -> list[Answer]:
    """In the order of `ids`. What is refused depends on the questions, and never on the labels.

    `sealed_ids` may stand in for `ids`, but only all at once, so that none can be guessed alone.
    """
    names = {plain(name): name for name in cells.data.column_names}
    if not (key := names.pop(plain(id_field), None) or names.pop("id", None)):
        cause = f"no column {id_field!r} in {cells.name}"
        raise UnseenError(cause, f"columns: {', '.join(cells.data.column_names[:40])}")
    wanted = (*_NAMES, plain(label_field), *(names if len(names) == 1 else _OTHER_NAMES))
    if not (column := next((names[name] for name in wanted if name in names), None)):
        raise UnseenError(f"no predictions in {cells.name}", fix="a column named prediction")
    guesses: list[Answer]
    if metric.takes_text:
        replies = as_strings(cells.data[column]).fill_null("").to_pylist()
        guesses = list(map(without_reasoning, replies))
    else:
        guesses = answers_of(cells, column, metric.takes_numbers, "prediction")
    given = dict(zip(ids_of(cells, key), guesses, strict=True))
    if given.keys() == set(sealed_ids):
        return [given[each] for each in sealed_ids]
    sides = ("missing", [n for n in ids if n not in given]), ("unknown", sorted(given.keys() - ids))
    if details := [f"{len(some):,} {how}, such as {some[0][:80]!r}" for how, some in sides if some]:
        fix = "all the published ids, or all the original ones" if sealed_ids else None
        cause = f"{cells.name} must have each of the vault's ids once"
        raise UnseenError(cause, *details, fix=fix)
    return [given[each] for each in ids]


def replies_in(source: Any, questions: Path, id_field: str, as_letters: bool) -> Cells | None:
    """A table of ids and predictions, or None if `source` is not a harness's."""
    if not isinstance(source, str | os.PathLike) or not (logs := harness_logs(os.fspath(source))):
        return None
    asked = read_cells(questions, "", with_records=True)
    replies, files, notes = dict[str, str | None](), dict[str, str](), list[str]()
    for log in logs:
        tries = Counter(sample.key for sample in log.samples)
        if max(tries.values()) > 1:
            notes.append(f"{log.file}: of several replies to a question, the first is scored")
        first = {sample.key: sample for sample in sorted(log.samples, key=lambda s: -s.epoch)}
        for key, sample in _joined(log, list(first.values()), asked, id_field):
            if key in replies:
                cause = f"{files[key]} and {sample.place} both answer {key[:80]!r}"
                raise UnseenError(cause, fix="the logs of one run of one model")
            is_ranked = as_letters and sample.option is not None and len(sample.reply or "") != 1
            replies[key] = ascii_uppercase[(sample.option or 0) % 26] if is_ranked else sample.reply
            files[key] = sample.place
        notes += log.warnings
        if log.filters[1:]:
            notes.append(f"{log.file}: the replies are those of its first filter, {log.filters[0]}")
    data = pa.table({id_field: list(replies), "prediction": list(replies.values())})
    return Cells(os.fspath(source), data, notes=notes)


def _joined(
    log: Log, samples: list[Sample], asked: Cells, id_field: str
) -> Iterator[tuple[str, Sample]]:
    """A harness may number samples itself, and such a number counts only if the text agrees."""
    ids = ids_of(asked, id_field)
    texts = dict(zip(ids, map(as_tokens, _question_texts(asked, id_field)), strict=True))
    own = {sample.id for sample in samples}
    is_counted = any(own == set(map(str, range(n, n + len(own)))) for n in (0, 1))
    rest, taken = [], set()
    for sample in samples:
        key = as_id(sample.fields.get(id_field))
        if key is None and not is_counted and sample.id in texts:
            key = sample.id
        if key is None:
            prompt, row = as_tokens(" ".join(sample.texts)), sample.row
            guesses = [sample.id, *([] if row is None else ids[row : row + 1])]
            held = [each for each in guesses if each and texts.get(each, "").strip()]
            key = next((each for each in held if texts[each] in prompt), None)
        if key is None:
            rest.append(sample)
        else:
            taken.add(key)
            yield key, sample
    if not rest:
        return
    benchmark = read_benchmark(list_shards([asked.name]).shards, ItemFields(id=id_field))
    found = Joiner(benchmark).join(rest, trusts_numbers=False).by_text
    for n, sample in enumerate(rest):
        keys = (as_id(benchmark.items[each].id) for each in found.get(n, ()))
        if not (key := next((each for each in keys if each not in taken), None)):
            cause = f"{sample.place} is not a reply to any of the vault's questions"
            fix = f"a run on {asked.name}, with {id_field} as each sample's id"
            raise UnseenError(cause, fix=fix)
        taken.add(key)
        yield key, sample


def _question_texts(asked: Cells, id_field: str) -> list[str]:
    """The field that best tells the questions apart."""
    columns = [asked.data[name].to_pylist() for name in asked.data.column_names if name != id_field]
    texts = [[each if isinstance(each, str) else "" for each in column] for column in columns]
    return max(texts, key=lambda column: (len(set(column)), sum(map(len, column))))


def parsed(text: str) -> Any:
    """The list or record that a cell spells out, or else the text."""
    for parse in (json.loads, ast.literal_eval) if text.lstrip()[:1] in ("[", "{") else ():
        with (
            warnings.catch_warnings(action="ignore"),  # of Python's parser, about mere text
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        ):
            return parse(text.strip())
    return text
