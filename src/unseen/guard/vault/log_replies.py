"""A model's replies by id, from the logs of lm-evaluation-harness, Inspect or lighteval."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import pyarrow as pa

from unseen.corpus.storage.listing import list_shards
from unseen.errors import UnseenError
from unseen.eval_logs.joining import Joiner, as_tokens
from unseen.eval_logs.logs import harness_logs
from unseen.eval_logs.samples import Log, Sample, as_id
from unseen.guard.tables.sources import Cells, read_cells
from unseen.guard.vault.answers import ids_of
from unseen.items.reading import ItemFields, read_benchmark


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
