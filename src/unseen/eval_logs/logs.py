"""Files and folders to logs. The tool that wrote a file is told from its content.

Any other is read as a table: a column for each model, or a row for each model and item.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from unseen.common.messages import UnseenError
from unseen.corpus.reader import ShardReader
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.shard import Shard
from unseen.eval_logs import harnesses
from unseen.eval_logs.harnesses import Rows
from unseen.eval_logs.samples import (
    Log,
    Sample,
    are_lists,
    as_fraction,
    as_id,
    flattened,
    is_blank,
    strings_in,
)
from unseen.items.layout import plain_name

# For each role, the columns that can fill it, best first.
_IDS = ("item_id", "id", "task_id", "question_id", "unique_id", "sample_id", "qid", "doc_id")
_QUESTIONS = ("question", "problem", "prompt", "query", "input")
_CONTEXT = ("choices", "options", "passage", "context")
_SCORES = ("score", "correct", "is_correct", "acc", "accuracy", "exact_match", "em", "passed")
_MODELS, _TASKS = ("model", "model_name"), ("benchmark", "task", "dataset")
_NOT_SCORES = ("answer", "label", "target", "gold", "prediction", "epoch", "seed", "index", "run")
# A column with this share of scores is a model's, and its other values are mistakes to report.
_MOSTLY = 0.6


class NoResultsError(UnseenError):
    """A file with no results in it, which a folder of logs may well hold."""


@dataclass(frozen=True)
class LogFields:
    """Named by the user. Those left out are detected."""

    id: str | None = None
    scores: tuple[str, ...] = ()

    def is_known(self, name: str) -> bool:
        return plain_name(name) in (*_IDS, *_QUESTIONS, *map(plain_name, filter(None, [self.id])))


class _TotalsError(NoResultsError):
    """Expected beside a harness's samples, so passed over without a word."""


def read_logs(paths: Sequence[str | Path], named: LogFields) -> tuple[list[Log], list[str]]:
    """The logs, and a warning for each file that was passed over among them."""
    logs: list[Log] = []
    refused: list[NoResultsError] = []
    given = {Path(path).expanduser() for path in paths}
    for shard in list_shards(paths).shards:
        try:
            logs += _read(shard, named)
        except NoResultsError as error:
            if shard.path in given and not isinstance(error, _TotalsError):
                raise
            refused.append(error)
    others = [error for error in refused if not isinstance(error, _TotalsError)]
    if not logs:
        nothing = UnseenError(f"no logs in {', '.join(map(str, paths)) or 'an empty list'}")
        raise next(iter(others or refused), nothing)
    met = {name.lower() for log in logs for name in (log.metric, *log.metric.split(",", 1))}
    for name in named.scores if len(named.scores) > 1 else ():
        if name.lower() not in met and name.lower().removesuffix(",none") not in met:
            raise UnseenError(f"no log has the score field {name!r}")
    return logs, [f"passed over: {str(error).splitlines()[0]}" for error in others]


def harness_logs(path: str) -> list[Log]:
    """Those in a file, a folder or a glob that a harness wrote, whatever their metrics."""
    logs, totals = [], None
    for shard in list_shards([path]).shards:
        reader = ShardReader(shard, LogFields().is_known)
        try:
            log, _ = _from_harness(reader)
        except _TotalsError as error:
            totals = error
        except UnseenError:
            if reader.format in ("inspect", "jsonl"):  # any other is no harness's
                raise
        else:
            logs += [log] if log else []
    if totals and not logs:
        raise totals
    return logs


def _read(shard: Shard, named: LogFields) -> list[Log]:
    log, rows = _from_harness(ShardReader(shard, named.is_known))
    return _by_metric(log, named.scores) if log else _from_table(shard, rows, named)


def _from_harness(reader: ShardReader) -> tuple[Log | None, Rows]:
    """Its log; or None, and the rows of what may be a table."""
    shard, rest = reader.shard, _rows(reader)
    if (first := next(rest, None)) is None:
        raise NoResultsError(f"no results in {shard.name}: it is empty")
    rows = chain([first], rest)
    if reader.format == "inspect":
        return harnesses.inspect(shard, reader.header, rows), ()
    if harnesses.is_lm_eval(first[1]):
        return harnesses.lm_eval(shard, rows), ()
    if harnesses.is_lighteval(first[1]):
        return harnesses.lighteval(shard, rows), ()
    if harnesses.is_totals(first[1]):
        fix = "the samples, from lm-eval's --log_samples or lighteval's --save-details"
        raise _TotalsError(f"{shard.name} has totals, and no result for each item", fix=fix)
    return None, rows


def _rows(reader: ShardReader) -> Iterator[tuple[str, dict[str, Any]]]:
    """A log with a part missing would give wrong scores, so damage is fatal."""
    try:
        for record in reader.every_record("the log"):
            yield record.place(reader.name), record.value
    except UnseenError as error:
        raise (UnseenError if reader.format else NoResultsError)(str(error)) from None


def _by_metric(log: Log, wanted: tuple[str, ...]) -> list[Log]:
    """By default the first that is a fraction, which is the one that a task lists first."""
    is_fraction: dict[str, bool] = {}
    for sample in log.samples:
        for name, value in sample.values.items():
            if not is_blank(value):
                is_fraction[name] = is_fraction.get(name, True) and as_fraction(value) is not None
    usable = [name for name, fits in is_fraction.items() if fits]
    usable.sort(key=lambda name: are_lists(sample.values.get(name) for sample in log.samples))
    chosen = usable[:1]
    if wanted:  # by its whole name, or by its metric or its filter alone
        names = [name.removesuffix(",none") for name in wanted]
        found = [[m for m in is_fraction if name in (m, *m.split(",", 1))][:1] for name in names]
        chosen = list(dict.fromkeys(chain(*found)))
    if not chosen:
        what = f"metric {' or '.join(map(repr, wanted))}" if wanted else "metric from 0 to 1"
        present = f"metrics present: {'; '.join(is_fraction) or 'none'}"
        raise NoResultsError(f"no {what} in {log.file}", present, fix="--score-field NAME")
    others = [name for name in usable if name not in chosen]
    return [replace(log, metric=metric, other_metrics=others) for metric in chosen]


def _from_table(shard: Shard, rows: Rows, named: LogFields) -> list[Log]:
    spelling: dict[str, str] = {}
    flat = []
    for place, row in rows:
        values = {spelling.setdefault(plain_name(k), k): v for k, v in flattened(row).items()}
        if not all(map(is_blank, values.values())):
            flat.append((place, values))

    def column(*names: str) -> str | None:
        return next(
            (spelling[plain_name(name)] for name in names if plain_name(name) in spelling), None
        )

    def missing(what: str, flag: str) -> NoResultsError:
        present = f"fields present: {', '.join(list(spelling.values())[:40])}"
        return NoResultsError(f"no {what} in {shard.name}", present, fix=f"{flag} NAME")

    ids = column(named.id) if named.id else column(*_IDS)
    question = column(*_QUESTIONS)
    if not ids and (named.id or not question):
        raise missing(f"id field {named.id!r}" if named.id else "id or question", "--id-field")
    model, task = column(*_MODELS), column(*_TASKS)
    others = [name for name in spelling.values() if name not in (ids, question, model, task)]
    usable = [name for name in others if _holds_scores(name, [row for _, row in flat])]
    usable = [n for n in usable if not are_lists(row.get(n) for _, row in flat)] or usable
    metrics = list(filter(None, map(column, named.scores or ())))
    if not named.scores:
        metrics = [usual] if (usual := column(*_SCORES)) else usable
    if not metrics:
        wanted = " or ".join(map(repr, named.scores))
        raise missing(f"score field {wanted}" if wanted else "field of scores", "--score-field")

    text_columns = [question, *map(column, _CONTEXT)]
    groups: defaultdict[tuple[str, str], list[Sample]] = defaultdict(list)
    for place, row in flat:
        given = as_id(row.get(ids or ""))
        texts = strings_in([row.get(name or "") for name in text_columns]) if question else ()
        sample = Sample(place, repr((given, texts)) if given or texts else place, given, texts, row)
        groups[as_id(row.get(model or "")) or "", as_id(row.get(task or "")) or ""].append(sample)
    logs = []
    for (name, task_name), samples in groups.items():
        for metric in metrics:
            is_models = plain_name(metric) not in _SCORES
            label = name or (metric if is_models else shard.path.name.partition(".")[0])
            unused = [each for each in usable if each not in metrics]
            logs.append(
                Log(shard.name, "table", label, task_name, samples, metric, unused, bool(named.id))
            )
    return logs


def _holds_scores(name: str, rows: list[dict[str, Any]]) -> bool:
    if plain_name(name) in _NOT_SCORES or re.fullmatch(r"\d*|unnamed.*", plain_name(name)):
        return False
    values = [row[name] for row in rows if not is_blank(row.get(name))]
    return sum(as_fraction(value) is not None for value in values) > _MOSTLY * len(values)
