"""Results in any table: a column for each model, or a row for each model and item."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from unseen.corpus.storage.shard import Shard
from unseen.errors import UnseenError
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


def table(shard: Shard, rows: Rows, named: LogFields) -> list[Log]:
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
