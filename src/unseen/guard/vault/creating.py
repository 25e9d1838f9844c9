"""Parts a labelled table into public questions and sealed labels."""

import re
import secrets
import shlex
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from unseen.common.messages import UnseenError
from unseen.corpus.records.tables import python_values
from unseen.guard.tables.sources import as_strings, read_cells
from unseen.guard.vault import manifest as files
from unseen.guard.vault.answers import Answer, accepted_answers, answers_of, ids_of
from unseen.guard.vault.giveaways import giveaways
from unseen.guard.vault.ledger import open_ledger
from unseen.guard.vault.manifest import Manifest, digest, read_manifest
from unseen.guard.vault.metrics import METRICS, rarity
from unseen.guard.vault.sealing import Seal
from unseen.results.records import to_document

KEY_CHECK = "is this the key?"
_CANARY_FIELD = "canary"
_FEW_ITEMS = 500
_WORKED = re.compile(r"(?s).{40}(?:\n#### |\\boxed)")


@dataclass(frozen=True)
class Holdout:
    id_field: str
    label_field: str
    labels: dict[str, Answer]
    questions: list[dict[str, Any]]
    neutral_ids: list[str]  # in the order of the labels, if the real ones are not published
    notes: list[str]


def read_holdout(
    data: Any,
    id_field: str,
    label_field: str,
    drop: Sequence[str],
    metric: str,
    keep: Sequence[str] = (),
) -> Holdout:
    cells = read_cells(data, "the data", [id_field, label_field], with_records=True)
    key, label = cells.find(id_field, "--id-field"), cells.find(label_field, "--label-field")
    hidden = {label, *(cells.find(name, "--drop-field") for name in drop)}
    if key in hidden:
        raise UnseenError(f"{key} is the id, so it cannot be hidden")
    kept = {cells.find(name, "--keep-field") for name in keep}
    if both := kept & hidden:
        raise UnseenError(f"--keep-field {min(both)} is the label, or is dropped")
    ids, labels = ids_of(cells, key), list[Answer]()
    if METRICS[metric].takes_text:
        labels += accepted_answers(cells, label, metric)
    else:
        labels += answers_of(cells, label, METRICS[metric].takes_numbers, "label")
    if metric == "auc" and len(set(labels)) != 2:
        raise UnseenError(f"auc needs two labels, and {label} has {len(set(labels)):,}")
    shown = [name for name in cells.data.column_names if name not in hidden]
    # A file's order may follow its labels.
    order = secrets.SystemRandom().sample(range(len(ids)), len(ids))
    columns = {name: python_values(cells.data[name]) for name in shown}
    written = as_strings(cells.data[label]).to_pylist()
    solved = (bool(_WORKED.search(each or "")) for each in written)
    if metric in ("accuracy", "exact_match") and sum(solved) > len(written) / 2:
        cells.notes.append(f"{label} holds worked solutions; --metric math compares final answers")
    accepted = [a if isinstance(a, list) else [b] for a, b in zip(labels, written, strict=True)]
    numbers = np.array(labels if METRICS[metric].is_error else [np.nan] * len(labels))
    causes, notes, neutral = giveaways(columns, key, accepted, numbers), cells.notes, []
    if refused := [name for name in causes if name not in (key, *kept)]:
        drops = " ".join(f"--drop-field {shlex.quote(name)}" for name in refused)
        raise UnseenError(
            f"the questions from {cells.name} would give the labels away",
            *(causes[name] for name in refused),
            fix=f"{drops}; or {drops.replace('--drop-', '--keep-')}, if a model is meant to see it",
        )
    questions = [{name: columns[name][n] for name in shown} for n in order]
    if key in causes.keys() - kept:
        neutral = [f"item-{secrets.token_hex(8)}" for _ in order]
        questions = [row | {key: each} for row, each in zip(questions, neutral, strict=True)]
        notes.append(f"{causes[key]}, so the questions have neutral ids; `score` takes either")
    if len(ids) < _FEW_ITEMS:
        notes.append(f"with under {_FEW_ITEMS} items, luck alone can pass the ladder's step")
    return Holdout(key, label, {ids[n]: labels[n] for n in order}, questions, neutral, notes)


def write_vault(
    folder: Path,
    holdout: Holdout,
    metric: str,
    budget: int,
    submitters: list[str],
    key: bytes,
    who: str,
) -> None:
    canary, salt = f"unseen-canary-{uuid.uuid4()}", secrets.token_hex(16)
    # A table that has a canary of its own keeps it.
    field = f"unseen_{_CANARY_FIELD}" if _CANARY_FIELD in holdout.questions[0] else _CANARY_FIELD
    lines = (orjson.dumps(row | {field: canary}, default=str) + b"\n" for row in holdout.questions)
    questions, seal = b"".join(lines), Seal(key, salt)
    # Without a secret in it, a commitment would confirm a guess at the labels.
    secret = {"format_version": files.FORMAT_VERSION, "salt": secrets.token_hex(32)}
    sealed = {"questions_hash": digest(questions), "labels": holdout.labels}
    if holdout.neutral_ids:
        sealed["ids"] = dict(zip(holdout.neutral_ids, holdout.labels, strict=True))
    labels = orjson.dumps(secret | sealed)
    manifest = Manifest(
        format=files.FORMAT,
        format_version=files.FORMAT_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        items=len(holdout.labels),
        id_field=holdout.id_field,
        label_field=holdout.label_field,
        metric=metric,
        takes_whole_numbers=all(str(a).lstrip("-").isdecimal() for a in holdout.labels.values()),
        budget=budget,
        canary=canary,
        commitment=digest(labels),
        questions_hash=digest(questions),
        salt=salt,
        key_check=seal.sign(KEY_CHECK),
        submitters=submitters,
        rarity=rarity(metric, list(holdout.labels.values())),
    )
    (folder / files.MANIFEST).write_bytes(to_document(manifest))
    (folder / files.QUESTIONS).write_bytes(questions)
    _, origin = read_manifest(folder)
    (folder / files.LABELS).write_bytes(seal.close(labels, origin))
    with open_ledger(folder / files.LEDGER, origin, write=True, new=True) as ledger:
        ledger.append(seal, "create", who)
