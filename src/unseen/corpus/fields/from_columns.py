"""An Arrow table to a batch of text, with no Python object for each document.

It gives what `from_rows` gives for the same records, or declines.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from unseen.corpus.batch import Documents, Reading, TextBatch
from unseen.corpus.fields import choosing
from unseen.corpus.fields.choosing import SPELLED_IDS, CorpusFields, Field
from unseen.corpus.records.chunk import Chunk

Indices = NDArray[np.int64]
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BINARIES = (pa.binary(), pa.large_binary(), pa.binary_view())


class _DeclinedError(Exception):
    """Arrow's type for a column may have lost how its values were written."""


@dataclass(frozen=True)
class _Place:
    """Where each value of an array sits."""

    rows: Indices
    steps: tuple[tuple[int, str] | Indices, ...]  # a field's order and name, or indices in lists
    roles: pa.Array | None

    def take(self, chosen: Indices) -> "_Place":
        return _Place(
            self.rows[chosen],
            tuple(step if isinstance(step, tuple) else step[chosen] for step in self.steps),
            None if self.roles is None else self.roles.take(chosen),
        )


class _Collector:
    def __init__(self, rows: int) -> None:
        self.reading = Reading()
        self.leaves: list[tuple[pa.LargeStringArray, _Place]] = []
        self.scopes = np.zeros(rows, np.int8)  # of each row's text fields
        # Rows with token ids, or with prose that is not read, and the scope that each needs.
        self.unread: list[tuple[Indices, int]] = []

    def visit(self, array: pa.Array, field: Field, place: _Place) -> None:
        array = _plain(array)
        kind = array.type
        if pa.types.is_struct(kind):
            self.visit_fields(list(zip(kind.names, array.flatten(), strict=True)), field, place)
        elif pa.types.is_map(kind) or pa.types.is_union(kind):
            raise _DeclinedError
        elif pa.types.is_nested(kind):
            self._visit_lists(array, field, place)
        else:
            self._visit_leaf(array, field, place)

    def visit_fields(
        self, columns: list[tuple[str, pa.Array]], field: Field, place: _Place
    ) -> None:
        by_name = dict(columns)
        if len(by_name) < len(columns) or any(field.child(n).is_prose_key for n in by_name):
            raise _DeclinedError
        for name in reversed(choosing.ROLE_NAMES if place.steps else ()):
            role = _plain(by_name[name]) if name in by_name else None
            if role is not None and role.type in _STRINGS:
                role = role.cast(pa.large_string())
                role = role if place.roles is None else pc.coalesce(role, place.roles)
                place = replace(place, roles=role)
        for name, array in columns:
            child = field.child(name)
            self.visit(array, child, replace(place, steps=(*place.steps, child.order)))

    def _visit_lists(self, array: pa.Array, field: Field, place: _Place) -> None:
        inner = array.type.value_type
        lengths = pc.list_value_length(array).fill_null(0).to_numpy().astype(np.int64)
        if (pa.types.is_integer(inner) or pa.types.is_floating(inner)) and not field.reads_numbers:
            if field.may_hold_tokens and pa.types.is_integer(inner):
                self.unread.append((place.rows[lengths > 0], field.needs))
            return
        if field.may_hold_words and inner in _STRINGS:
            raise _DeclinedError
        parents = np.repeat(np.arange(len(array)), lengths)
        indices = np.arange(len(parents)) - (np.cumsum(lengths) - lengths)[parents]
        place = place.take(parents)
        self.visit(array.flatten(), field, replace(place, steps=(*place.steps, indices)))

    def _visit_leaf(self, array: pa.Array, field: Field, place: _Place) -> None:
        kind = array.type
        if not field.is_text:
            if kind in _STRINGS + _BINARIES:
                self._watch(array.cast(pa.large_string()), field, place)
        elif kind in _STRINGS + _BINARIES or (field.reads_numbers and pa.types.is_integer(kind)):
            self._read(array.cast(pa.large_string()), field, place)
        elif pa.types.is_timestamp(kind) or (field.reads_numbers and pa.types.is_floating(kind)):
            raise _DeclinedError

    def _read(self, texts: pa.LargeStringArray, field: Field, place: _Place) -> None:
        sizes = pc.binary_length(texts).fill_null(-1).to_numpy()
        rows = place.rows[sizes >= 0]
        self.scopes[rows] = np.maximum(self.scopes[rows], field.scope)
        filled = np.flatnonzero(sizes > 0)
        if len(filled) < len(texts):
            texts, place = texts.take(filled), place.take(filled)
        if len(filled):
            self.leaves.append((texts, place))
            self.reading.fields_read[field.path] += len(filled)
            self.reading.text_bytes += int(sizes[filled].sum())

    def _watch(self, texts: pa.LargeStringArray, field: Field, place: _Place) -> None:
        if field.may_hold_tokens and pc.any(pc.match_substring_regex(texts, SPELLED_IDS)).as_py():
            raise _DeclinedError
        sizes = pc.binary_length(texts).fill_null(0).to_numpy()
        long = np.flatnonzero(sizes >= choosing.PROSE_BYTES)
        if not len(long):
            return
        some = texts.take(long)
        spaced = pc.match_substring_regex(some, choosing.SPACED).to_numpy(False)
        wide = sizes[long] - pc.utf8_length(some).to_numpy() >= choosing.PROSE_EXTRA_BYTES
        prose = long[spaced | wide | pc.match_substring(some, choosing.ESCAPE).to_numpy(False)]
        if len(prose) and field.reads_prose:
            self._read(texts.take(prose), field, place.take(prose))
        elif len(prose):
            self.unread.append((place.rows[prose], choosing.SYSTEM))
            self.reading.fields_not_read[field.path] += len(prose)
            self.reading.unread_bytes += int(sizes[prose].sum())


def from_columns(file: str, table: pa.Table, chunk: Chunk, named: CorpusFields) -> Documents | None:
    count = table.num_rows
    arrays = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    columns = list(zip(table.column_names, arrays, strict=True))
    root, found = Field(named), _Collector(count)
    try:
        found.visit_fields(columns, root, _Place(np.arange(count), (), None))
        ids = _labels(dict(columns), named.id_paths(table.column_names))
        sources = _labels(dict(columns), named.source_paths)
    except (_DeclinedError, pa.ArrowException):
        return None
    if any((found.scopes[rows] < needs).any() for rows, needs in found.unread):
        return None  # `from_rows` reports what such a row leaves unread
    batch = _assemble(file, found.leaves)
    rows = batch.rows
    batch = replace(batch, rows=rows + chunk.first_row, ids=ids and ids.take(rows))
    batch = replace(batch, sources=sources and sources.take(rows))
    found.reading.documents, found.reading.empty = len(rows), count - len(rows)
    found.reading.note_fields(root)
    return Documents(batch, found.reading, [])


def _plain(array: pa.Array) -> pa.Array:
    if isinstance(array, pa.ExtensionArray):
        return _plain(array.storage)
    if pa.types.is_dictionary(array.type):
        values = array.dictionary
        values = values.cast(pa.large_string()) if values.type in _STRINGS else values
        return values.take(array.indices)
    return array


def _assemble(file: str, leaves: list[tuple[pa.LargeStringArray, _Place]]) -> TextBatch:
    """Interleaves the columns' values into documents."""
    if not leaves:
        return TextBatch.of_texts([], file)
    paths: list[tuple[Any, ...]] = []
    numbers = []
    for _, place in leaves:
        distinct, which = _distinct_paths(place)
        numbers.append(which + len(paths))
        paths += distinct
    in_order = sorted(range(len(paths)), key=paths.__getitem__)
    piece_fields = np.argsort(in_order)[np.concatenate(numbers)]
    rows = np.concatenate([place.rows for _, place in leaves])
    pieces, roles = leaves[0][0], leaves[0][1].roles
    if len(leaves) > 1:
        order = np.argsort(rows * len(paths) + piece_fields, kind="stable")
        rows, piece_fields = rows[order], piece_fields[order]
        pieces = pa.concat_arrays([texts for texts, _ in leaves]).take(order)
        each = [place.roles or pa.nulls(len(texts), pa.large_string()) for texts, place in leaves]
        roles = pa.concat_arrays(each).take(order)
    first_piece = np.flatnonzero(np.diff(rows, prepend=-1, append=-2))
    return TextBatch(
        file=file,
        pieces=pieces,
        piece_fields=piece_fields.astype(np.int32),
        field_names=[_name(paths[number]) for number in in_order],
        first_piece=first_piece,
        rows=rows[first_piece[:-1]],
        roles=roles,
    )


def _distinct_paths(place: _Place) -> tuple[list[tuple[Any, ...]], Indices]:
    """Each path that occurs, such as messages[2].content, and for each value which it has."""
    which = np.zeros(len(place.rows), np.int64)
    firsts = which[:1]
    for step in place.steps:
        if not isinstance(step, tuple):
            codes = which * (step.max() + 1) + step
            _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    steps = [[s] * len(firsts) if isinstance(s, tuple) else s[firsts].tolist() for s in place.steps]
    return list(zip(*steps, strict=True)), which


def _name(path: tuple[Any, ...]) -> str:
    return "".join(f".{step[1]}" if isinstance(step, tuple) else f"[{step}]" for step in path)[1:]


def _labels(columns: dict[str, pa.Array], paths: list[list[str]]) -> pa.Array | None:
    found = []
    for first, *rest in paths:
        array = columns.get(first)
        for key in rest:
            has_key = isinstance(array, pa.StructArray) and key in array.type.names
            array = pc.struct_field(array, [key]) if has_key else None
        if array is None or pa.types.is_null(array.type):
            continue
        array = _plain(array)
        if array.type not in _STRINGS and not pa.types.is_integer(array.type):
            raise _DeclinedError
        array = array.cast(pa.large_string())
        found.append(pc.if_else(pc.equal(pc.binary_length(array), 0), None, array))
    return pc.coalesce(*found) if found else None
