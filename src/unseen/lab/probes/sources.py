"""Reads what a probe is given."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats.plain import Section
from unseen.corpus.reader import ShardReader
from unseen.errors import UnseenError
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.inputs import documents_in, files_of, read_items, with_fields

BITS_PER_BYTE = "bits per byte"


def read_texts(path: str | Path, fields: ItemFields, by: Sequence[str] = ()) -> list[Item]:
    """Each text is an item's question. Empty ones, which have no bits per byte, are left out."""
    if whole := _whole_files(path):
        return whole
    try:
        read = with_fields(_read(path, fields), path, by)
    except UnseenError as error:
        cause = str(error).replace("--question-field", "--text-field")
        raise UnseenError(cause.replace("no question field", "no text field")) from None
    return [item for item in read.items if item.question]


def _whole_files(path: str | Path) -> list[Item]:
    """A plain text file is one text, as in a corpus; a benchmark would have one to a line."""
    items = []
    for shard in files_of(path):
        with closing(ShardReader(shard, CorpusFields().is_known).chunks()) as chunks:
            first = next(chunks, None)
        if first and not isinstance(first, Section):
            return []
        if text := "".join(documents_in(shard)).strip():
            items.append(Item(shard.name, text.replace("\r\n", "\n").replace("\r", "\n")))
    return items


def _read(path: str | Path, fields: ItemFields) -> Benchmark:
    """In a benchmark a `prompt` or `question` would come before `text`."""
    if not fields.question:
        with suppress(UnseenError):
            return read_items(path, replace(fields, question="text"))
    return read_items(path, fields)


def check_fields(items: Sequence[Item], by: Sequence[str]) -> None:
    present = dict.fromkeys(name for item in items for name in item.metadata)
    for name in by:
        if name not in present:
            listed = ", ".join(list(present)[:40]) or "no others"
            raise UnseenError(f"no field {name!r} to group by", f"fields present: {listed}")
