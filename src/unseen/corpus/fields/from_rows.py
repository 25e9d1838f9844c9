"""Python rows to a batch of text: the path that takes anything. `from_columns` is the fast one."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from unseen.corpus import limits
from unseen.corpus.batch import Documents, Reading, TextBatch, no_text_field
from unseen.corpus.fields.choosing import (
    NOTHING,
    PROSE_BYTES,
    ROLE_NAMES,
    SPELLED_IDS,
    TASK,
    UNPARSED,
    CorpusFields,
    Field,
    is_prose,
    size_of,
)
from unseen.corpus.records.chunk import Record, Skipped, Unparsed
from unseen.corpus.storage.encoding import (
    OTHER_ENCODING,
    decode,
    encoding_of,
    is_garbled,
    text_of,
    without_surrogates,
)

_SCALARS = frozenset({str, int, float, bool, type(None)})
_MIN_PROSE_CHARS = PROSE_BYTES // 4
_NO_CONTROLS = re.compile(rb"[^\0-\x08\x0e-\x1f]{33,}")  # unlike a picture, and longer than a hash


class _Collector:
    def __init__(self) -> None:
        self.reading = Reading()
        self.texts: list[str] = []
        self.names: list[str] = []
        self.roles: list[str | None] = []
        self.scope = NOTHING  # of the current row's text fields, like `prose`
        self.prose: list[str] = []
        self.tokens: list[Field] = []

    def visit(self, value: Any, field: Field, name: str, role: str | None, depth: int = 0) -> None:
        if isinstance(value, str):
            self._leaf(value, field, name, role)
        elif depth > limits.MAX_NESTING:
            raise ValueError(limits.TOO_DEEP)
        elif isinstance(value, dict):
            for key in ROLE_NAMES if depth else ():
                if isinstance(value.get(key), str):
                    role = value[key]
                    break
            prefix = f"{name}." if depth else ""
            for key, child in field.children(tuple(value)):
                each = value[key]
                if child.is_prose_key and each is not None:
                    self.read(str(key), f"{field.path}(key)", f"{prefix}(key)", role)
                if child.is_text or type(each) not in _SCALARS:
                    self.visit(each, child, f"{prefix}{key}", role, depth + 1)
                elif type(each) is str and len(each) >= _MIN_PROSE_CHARS:
                    self._leaf(each, child, f"{prefix}{key}", role)
        elif isinstance(value, list | tuple | np.ndarray):
            if field.may_hold_tokens and not field.reads_numbers and _are_integers(value):
                self.tokens.append(field)
                return
            if field.may_hold_words and len(value) and all(type(each) is str for each in value):
                self._leaf(" ".join(value), field, name, role)
                return
            for index, each in enumerate(value):
                if field.reads_numbers or not isinstance(each, int | float):  # token ids, vectors
                    self.visit(each, field, f"{name}[{index}]", role, depth + 1)
        elif isinstance(value, bytes):
            if not is_garbled(value):
                self._leaf(decode(value), field, name, role)
            elif _NO_CONTROLS.fullmatch(value) and encoding_of(value)[1] != "utf-8":
                self._leaf(text_of(value), field, name, role)
            elif field.is_text:
                raise ValueError(OTHER_ENCODING)
        elif field.reads_numbers and type(value) in (int, float) and value == value:
            self._leaf(_scalar_text(value) or "", field, name, role)

    def _leaf(self, text: str, field: Field, name: str, role: str | None) -> None:
        self.scope = max(self.scope, field.scope)
        if field.may_hold_tokens and not field.is_text and re.match(SPELLED_IDS, text):
            self.tokens.append(field)
            return
        if not text or not (field.is_text or is_prose(text)):
            return
        if field.is_text or field.reads_prose:
            self.read(text, field.path, name, role)
        else:
            self.prose.append(field.path)
            self.reading.unread_bytes += size_of(text)

    def read(self, text: str, path: str, name: str, role: str | None) -> None:
        self.texts.append(text)
        self.names.append(name)
        self.roles.append(role)
        self.reading.fields_read[path] += 1

    def take(self, record: Record, field: Field) -> str | None:
        """Why the record cannot be read, if so."""
        self.scope, self.prose, self.tokens = NOTHING, [], []
        before = len(self.texts)
        try:
            self.visit(record.value, field, "", None)
        except ValueError as error:
            reason = str(error)
        else:
            tokens = [each.path for each in self.tokens if each.needs > self.scope]
            self.reading.fields_not_read.update(self.prose + tokens * (self.scope == TASK))
            is_unread = self.scope == NOTHING and self.prose and len(self.texts) == before
            if self.scope >= TASK or not (tokens or is_unread):
                return None
            reason = no_text_field(self.prose, tokens)
        for pieces in (self.texts, self.names, self.roles):
            del pieces[before:]
        return reason


def _are_integers(values: Any) -> bool:
    return len(values) > 0 and isinstance(values[0], int | np.integer)


def from_rows(file: str, records: Iterable[Record | Skipped], named: CorpusFields) -> Documents:
    root, found = Field(named), _Collector()
    plain = root if named.is_text("text") else Field(CorpusFields())
    reading = found.reading
    skipped: list[Skipped] = []
    first_piece, rows, ids = [0], [], list[str | None]()
    sources: dict[int | None, str | None] = {}
    id_paths: dict[tuple[str, ...], list[list[str]]] = {}
    for record in records:
        if isinstance(record, Unparsed) and named.any_prose:
            found.read(record.text, UNPARSED, UNPARSED, None)
            reading.note_unparsed([f"{record.place}: {record.reason}"])
            first_piece.append(len(found.texts))
            rows.append(record.row)
            ids.append(None)
        elif isinstance(record, Skipped):
            skipped.append(
                Skipped(record.file, record.line, record.row, record.reason, record.bytes)
            )
        elif reason := found.take(record, plain if record.is_plain else root):
            skipped.append(Skipped(file, record.line, record.row, reason))
        elif len(found.texts) > first_piece[-1]:
            first_piece.append(len(found.texts))
            rows.append(record.row)
            if (names := tuple(record.value)) not in id_paths:
                id_paths[names] = named.id_paths(list(map(str, names)))
            ids.append(_label(record.value, id_paths[names]) or record.name)
            sources[record.row] = _label(record.value, named.source_paths)
        else:
            reading.empty += 1
    numbers: dict[str, int] = {}
    fields = [numbers.setdefault(name, len(numbers)) for name in found.names]
    batch = TextBatch(
        file=file,
        pieces=_strings(found.texts),
        piece_fields=np.array(fields, np.int32),
        field_names=list(numbers),
        first_piece=np.array(first_piece, np.int64),
        rows=np.array(rows, np.int64),
        ids=_strings(ids),
        roles=_strings(found.roles),
        sources=_strings([sources.get(row) for row in rows]) if named.source else None,
    )
    reading.note_fields(root)
    reading.documents, reading.text_bytes = len(rows), int(batch.utf8()[1][-1])
    return Documents(batch, reading, skipped)


def _strings(texts: list[Any]) -> pa.LargeStringArray:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:
        return pa.array([text and without_surrogates(text) for text in texts], pa.large_string())


def _label(row: dict[str, Any], paths: list[list[str]]) -> str | None:
    for path in paths:
        value: Any = row
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str) and value:
            return value
        if isinstance(value, dict):
            value = value.get("$oid")  # as MongoDB exports it
        if text := _scalar_text(value):
            return text
    return None


def _scalar_text(value: Any) -> str | None:
    if value is None or isinstance(value, list) or (isinstance(value, float) and value != value):
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
