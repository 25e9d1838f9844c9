"""Text that outlives its row in Arrow: a category that no row has, or the buffers behind views."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from unseen.corpus.fields.choosing import is_prose
from unseen.corpus.storage.encoding import decode


def may_have_remnants(table: pa.Table) -> bool:
    return any(_plain(field.type) != field.type for field in table.schema)


def has_remnants(table: pa.Table) -> bool:
    return any(_has_remnants(chunk) for column in table.columns for chunk in column.chunks)


def without_remnants(table: pa.Table) -> pa.Table:
    """Labels keep their categories and codes, since only prose can be an item."""
    for n, column in enumerate(table.columns):
        if any(map(_has_remnants, column.chunks)):
            whole = column.cast(_plain(column.type)).combine_chunks()
            table = table.set_column(n, table.field(n), whole.cast(column.type))
    return table


def _has_remnants(array: pa.Array) -> bool:
    for leaf in _leaves(array):
        if leaf.type in (pa.string_view(), pa.binary_view()):
            return True
        if pa.types.is_dictionary(leaf.type):
            unused = leaf.dictionary.filter(
                pc.invert(pc.is_in(leaf.dictionary, leaf.unique().dictionary_decode()))
            )
            texts = (decode(each) if type(each) is bytes else each for each in unused.to_pylist())
            if any(isinstance(each, str) and is_prose(each) for each in texts):
                return True
    return False


def _leaves(array: pa.Array) -> Iterator[pa.Array]:
    if pa.types.is_struct(array.type):
        yield from (leaf for child in array.flatten() for leaf in _leaves(child))
    elif pa.types.is_map(array.type):
        yield from _leaves(array.values[array.offsets[0].as_py() : array.offsets[-1].as_py()])
    elif isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        yield from _leaves(array.flatten())
    else:
        yield array


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        make = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return make(kind.value_field.with_type(_plain(kind.value_type)))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(kind.value_field.with_type(_plain(kind.value_type)), kind.list_size)
    if pa.types.is_map(kind):
        fields = (each.with_type(_plain(each.type)) for each in (kind.key_field, kind.item_field))
        return pa.map_(*fields, kind.keys_sorted)
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(
        kind, kind
    )
