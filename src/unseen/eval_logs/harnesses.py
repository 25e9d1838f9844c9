"""The logs of lm-evaluation-harness, Inspect and lighteval."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from unseen.corpus.storage.shard import Shard
from unseen.eval_logs.samples import Log, Sample, as_id, flattened, strings_in

Rows = Iterable[tuple[str, dict[str, Any]]]  # each after its place

_DATED = re.compile(r"(?:samples|details)_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.:-]+)\.\w+.*")
_OWN_IDS = ("id", "task_id", "unique_id", "question_id")
# For any other metric, such as F1, lm-eval's list of two is the right answer and the prediction.
_AVERAGED = re.compile(r"acc|pass|match|correct")


def is_lm_eval(row: dict[str, Any]) -> bool:
    return "doc_id" in row and isinstance(row.get("doc"), dict)


def is_lighteval(row: dict[str, Any]) -> bool:
    return (
        isinstance(row.get("doc"), dict)
        and "query" in row["doc"]
        and bool(row.keys() & {"metric", "model_response"})
    )


def is_totals(row: dict[str, Any]) -> bool:
    """The file of whole-task scores that lm-eval and lighteval write beside their samples."""
    return "results" in row and bool(row.keys() & {"configs", "config", "config_general"})


def lm_eval(shard: Shard, rows: Rows) -> Log:
    """A document has a row for each filter. A metric is named as in the harness's totals."""
    samples: dict[str, Sample] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for place, row in rows:
        key, doc = str(row.get("doc_id")), _mapping(row.get("doc"))
        own = next(filter(None, (as_id(doc.get(name)) for name in _OWN_IDS)), key)
        if key not in samples:
            samples[key] = Sample(place, key, own, strings_in(doc), {}, *_lm_eval_reply(row), doc)
        sample = samples[key]
        name = str(row.get("filter", "none"))
        repeats[key, name] += 1
        if repeats[key, name] > 1:  # older releases do not name a row's filter
            name = f"{name}#{repeats[key, name]}"
        metrics = row.get("metrics")
        if not isinstance(metrics, list):
            numbers = (k for k, v in row.items() if isinstance(v, int | float))
            metrics = [each for each in numbers if each not in ("doc_id", "target")]
        for metric in map(str, metrics):
            value = row.get(metric)
            if isinstance(value, list) and len(value) == 2 and not _AVERAGED.search(metric):
                value = tuple(value)  # which is no score
            sample.values[metric if name == "none" else f"{metric},{name}"] = value
    dated = _DATED.fullmatch(shard.path.name)
    task, date = dated.groups() if dated else (shard.path.stem, "")
    folder = shard.path.absolute().parent
    model = (date and _model_of(date, folder)) or folder.name
    log = Log(shard.name, "lm-eval", model, task, list(samples.values()), "", run=date)
    log.filters = list(dict.fromkeys(name for _, name in repeats))
    return log


def _lm_eval_reply(row: dict[str, Any]) -> tuple[str | None, int | None]:
    """There is a text for a generation, and a log-likelihood and a flag for each option."""
    replies = _list(row.get("filtered_resps"))
    if len(replies) < 2 or isinstance(replies[0], str):
        text = _first_text(replies)
        return None if text == "[invalid]" else text, None  # as its filters mark no answer
    asked = row.get("arguments")
    asked = (
        [list(_mapping(a).values()) for a in asked.values()]
        if isinstance(asked, dict)
        else _list(asked)
    )
    # Options are asked again with no question for the metric acc_mutual_info.
    options = [each[1] for each in map(_list, asked) if len(each) > 1 and each[0]]
    return _likeliest([next(iter(_list(each)), None) for each in replies], options)


def _likeliest(likelihoods: list[Any], options: list[Any]) -> tuple[str | None, int | None]:
    try:
        values = [float(each) for each in likelihoods[: len(options) or None]]
        best = values.index(max(values))
    except (TypeError, ValueError):
        return None, None
    return str(options[best]).strip() if options else None, best


def _first_text(value: Any) -> str | None:
    while isinstance(value, list) and value:
        value = value[0]
    return str(value) if isinstance(value, str | int | float) else None


def _model_of(date: str, folder: Path) -> str | None:
    """The totals are in results_DATE.json, or in x_DATE.json after `--output_path x.json`."""
    for path in sorted(folder.glob(f"*_{date}.json")):
        with suppress(OSError, ValueError, RecursionError):
            # Not orjson, which refuses the NaN that a total may be.
            if isinstance(name := _mapping(json.loads(path.read_bytes())).get("model_name"), str):
                return name
    return None


def inspect(shard: Shard, header: dict[str, Any], rows: Rows) -> Log:
    samples = []
    for place, row in rows:
        given = row.get("input")
        if isinstance(given, list):  # earlier turns are instructions and worked examples
            turns = [turn for turn in map(_mapping, given) if turn.get("role") == "user"]
            given = [turn.get("content") for turn in turns[-1:]]
        texts, key = strings_in([given, row.get("choices")]), as_id(row.get("id"))
        scores, epoch = flattened(row.get("scores") or {}), _count(row.get("epoch")) or 1
        number = _count(key)  # from 1, if the task gave no ids
        about = _mapping(row.get("metadata")), number and number - 1, epoch
        samples.append(
            Sample(place, key or place, key, texts, scores, _completion(row), None, *about)
        )
    run = _mapping(header.get("eval"))
    model, task = str(run.get("model", shard.path.stem)), str(run.get("task", ""))
    log = Log(shard.name, "inspect", model, task, samples, "", run=str(run.get("run_id", "")))
    if (status := header.get("status")) != "success":
        log.warnings.append(f"{shard.name}: the run did not finish (its status is {status})")
    if (reducers := _mapping(run.get("config")).get("epochs_reducer")) not in (None, [], ["mean"]):
        log.warnings.append(f"{shard.name}: epochs are averaged here, and the run used {reducers}")
    return log


def _completion(row: dict[str, Any]) -> str | None:
    output = _mapping(row.get("output"))
    choice = _mapping(next(iter(_list(output.get("choices"))), None))
    content = output.get("completion") or _mapping(choice.get("message")).get("content")
    if isinstance(content, list):  # of which reasoning and images have no `text`
        return "\n".join(strings_in([_mapping(part).get("text") for part in content]))
    return _first_text(content)


def lighteval(shard: Shard, rows: Rows) -> Log:
    """Its files are details/OWNER/MODEL/DATE/details_TASK_DATE.parquet."""
    samples = []
    for place, row in rows:
        doc, values = _mapping(row.get("doc")), flattened(_mapping(row.get("metric")))
        texts = strings_in([doc.get(name) for name in ("query", "original_query", "choices")])
        response = _mapping(row.get("model_response"))
        text = _first_text(response.get("text_post_processed") or response.get("text"))
        ranked = _likeliest(_list(response.get("logprobs")), _list(doc.get("choices")))
        reply, option = ranked if text is None else (text, None)
        fields = {"id": doc.get("id")} if _count(doc.get("id")) is None else {}
        about = fields | _mapping(doc.get("specific")), _count(doc.get("id"))
        samples.append(Sample(place, place, None, texts, values, reply, option, *about))
    dated, folders = _DATED.fullmatch(shard.path.name), shard.path.absolute().parent.parts
    model = folders[-1]
    if dated and folders[-1] == dated["date"]:
        model = "/".join(folders[-3:-1]).removeprefix("details/")
    task, date = dated.groups() if dated else (shard.path.stem, "")
    return Log(shard.name, "lighteval", model, task, samples, "", run=date)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _count(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None
