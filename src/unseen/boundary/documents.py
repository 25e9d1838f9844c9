"""Plain reading of a corpus, for the jobs that write no copy of it and need no workers."""

from collections.abc import Iterator

from unseen.arguments import Paths, as_tuple
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields, Field
from unseen.corpus.parsing import check_text_field, parse
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.storage.listing import list_shards


def read_batches(paths: Paths, named: CorpusFields, skipped: list[Skipped]) -> Iterator[TextBatch]:
    """What cannot be read is added to `skipped`."""
    for number, shard in enumerate(list_shards(as_tuple(paths)).shards):
        if not number:
            check_text_field(shard, named)
        for chunk in ShardReader(shard, named.is_known).chunks():
            documents = parse(shard.name, chunk, named)
            skipped += documents.skipped
            yield documents.batch


def text_of(batch: TextBatch, document: int) -> str:
    """Its fields or turns, a paragraph each."""
    first, end = batch.first_piece[document : document + 2].tolist()
    return "\n\n".join(batch.pieces[first:end].to_pylist())


def has_null_text(record: Record, named: CorpusFields) -> bool:
    nulls = (str(name) for name, value in record.value.items() if value is None)
    return any(Field(named).child(name).is_text for name in nulls)
