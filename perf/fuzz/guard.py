"""Targets for the readers of tables, and of a vault's files and submissions."""

import io
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from perf.fuzz.target import Target, by_file, files_in, with_file, zipped
from unseen.common.messages import UnseenError
from unseen.guard.tables.columns import typed
from unseen.guard.tables.sources import read_cells
from unseen.guard.vault.answers import predictions_in, read_table
from unseen.guard.vault.creating import read_holdout
from unseen.guard.vault.metrics import METRICS
from unseen.guard.vault.vault import Vault

_KEY, _LABELS = "a key that is only for fuzzing", {"1": 1, "2": 0, "c": 1}
_ROWS = [
    {"id": 1, "label": True, "price": 1.5, "when": datetime(2024, 3, 1, 9), "note": "café"},
    {"id": 2, "label": False, "price": None, "when": datetime(2024, 3, 25), "note": "1.234,5"},
]
_TABLES = [
    b"Visits\n\nid;label;price;when\n1;true;1.234,5;01.03.2024\n2;no;(3,5);25.03.24\nTotal;;;\n",
    b'id,label,price,when\n1,a,"$1,234.50","Mar 1, 2024 2:00 PM"\n2,b,12%,2024-03-01T09:00+01:00\n',
    b'{"id":1,"label":[1],"x":{"a":1.5},"when":"2024-03-01"}\n{"id":"2","label":null,"x":1e400}\n',
]
_SUBMISSIONS = [
    b"id,prediction\n1,1.0\n2,false\nc,1e-3\n",
    b"ID;score\n1.0;0,5\n2;12%\nc;1.234,5\n",
    json.dumps([{"id": key, "label": label} for key, label in _LABELS.items()]).encode(),
]


def _saved(data: bytes, folder: Path) -> Path:
    """Every other format is told from its content."""
    (path := folder / "a.csv").write_bytes(data)
    return path


def _table(data: bytes, folder: Path) -> None:
    """As the audit reads it, and as a new vault does."""
    path = _saved(data, folder)
    with suppress(UnseenError):
        table = typed({"train": read_cells(path, "train", ["label"])})
        for column in table.columns.values():
            assert len(column.keys()) == len(column.strings()) == len(table)
        read_holdout(path, "id", "label", (), "accuracy")


def _submission(data: bytes, folder: Path) -> None:
    path = _saved(data, folder)
    for name in ("accuracy", "rmse", "token_f1", "choice"):
        with suppress(UnseenError):
            metric, fields = METRICS[name], ("id", "label")
            guesses = predictions_in(read_table(path, *fields), *fields, _LABELS.keys(), metric)
            labels = [[str(each)] if metric.takes_text else each for each in _LABELS.values()]
            assert metric.score(labels, guesses) >= 0


def _vault(files: dict[str, bytes]) -> Callable[[bytes, Path], None]:
    def run(data: bytes, folder: Path) -> None:
        shutil.rmtree(folder := folder / "vault", ignore_errors=True)
        folder.mkdir()
        for name, content in with_file(files, data).items():
            (folder / name).write_bytes(content)
        for job in (
            lambda: Vault(folder).status(),
            lambda: Vault(folder, key_file=folder / "key").verify(),
            lambda: Vault(folder, key_file=folder / "key").score(_LABELS),
        ):
            with suppress(UnseenError):
                job()

    return run


def _workbook() -> bytes:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Visits"], list(_ROWS[0]), *(list(row.values()) for row in _ROWS), ["Total"]]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def targets(folder: Path) -> dict[str, Target]:
    table, book = pa.Table.from_pylist(_ROWS), _workbook()
    pq.write_table(table, parquet := io.BytesIO())
    rows = {"id": list(_LABELS), "label": list(_LABELS.values())}
    options = {"id_field": "id", "label_field": "label", "metric": "accuracy", "budget": 9}
    Vault.create(rows, folder / "vault", key=_KEY, **options).score(_LABELS)
    vault = {path.name: path.read_bytes() for path in sorted((folder / "vault").iterdir())}
    vault["key"] = _KEY.encode()
    return {
        "tables": Target(_table, [*_TABLES, parquet.getvalue()]),
        "workbooks": Target(zipped(book, _table), [book, *by_file(files_in(book))]),
        "vault": Target(_vault(vault), by_file(vault)),
        "submissions": Target(_submission, _SUBMISSIONS),
    }
