"""A chunk to a batch of text. This is the part of reading that workers do side by side."""

from contextlib import closing

from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.fields.documents import TOKEN_IDS, Documents, Reading
from unseen.corpus.fields.from_columns import from_columns
from unseen.corpus.fields.from_rows import from_rows
from unseen.corpus.formats.plain import LineChunk, Section
from unseen.corpus.reader import ShardReader
from unseen.corpus.records.chunk import Chunk, Skipped
from unseen.corpus.storage.shard import Shard
from unseen.errors import UnseenError

# A shard is checked for a text field in small steps, since nearly all show one at once.
_CHECK_STEP_BYTES = 1 << 16
_CHECK_STEPS = 512
# Arrow's fixed cost for a chunk is that of reading about this many rows in Python.
_FEW_ROWS = 16


def parse(file: str, chunk: Chunk | Skipped, named: CorpusFields) -> Documents:
    if isinstance(chunk, Skipped):
        return from_rows(file, [chunk], named)
    if isinstance(chunk, Section | LineChunk):
        named = CorpusFields()  # plain text has no fields to choose from
    is_small = chunk.lines is not None and len(chunk.lines) < _FEW_ROWS
    table = None if is_small or named.decoder else chunk.table()
    documents = None if table is None else from_columns(file, table, chunk, named)
    if documents is None:
        records = chunk.records()
        if named.decoder:
            records = named.decoder.records(file, records, named.text)
        documents = from_rows(file, records, named)
    if isinstance(chunk, Section) and chunk.repeated_bytes:
        documents.reading.documents = 0
        documents.reading.text_bytes -= chunk.repeated_bytes
        documents.reading.fields_read.clear()
    return documents


def check_text_field(shard: Shard, named: CorpusFields, reader: ShardReader | None = None) -> None:
    """Refuses, before a long scan starts, a shard whose text is all in fields that are not read."""
    reading = Reading()
    reader = reader or ShardReader(shard, named.is_known)
    with closing(reader.chunks(_CHECK_STEP_BYTES)) as chunks:
        for _, chunk in zip(range(_CHECK_STEPS), chunks, strict=False):
            parsed = parse(shard.name, chunk, named)
            reading.add(parsed.reading)
            if reading.documents:
                return
            for each in (each for each in parsed.skipped[:1] if TOKEN_IDS in each.reason):
                raise UnseenError(f"cannot scan {each.place}: {each.reason}")
    if reading.fields_not_read:
        raise missing_text_field(shard.name, reading, named.text)


def missing_text_field(place: str, reading: Reading, names: tuple[str, ...]) -> UnseenError:
    likely = reading.fields_not_read.most_common(1)
    wanted = " or ".join(map(repr, names))
    return UnseenError(
        f"no text field {wanted} in {place}" if names else f"no text field in {place}",
        f"fields present: {', '.join(sorted(reading.fields_present)[:40])}",
        fix=f"--text-field {_quoted(likely[0][0]) if likely else 'NAME'}",
    )


def _quoted(name: str) -> str:
    return repr(name) if " " in name else name
