"""Writes rows in each format and reads them back. The tests' examples are model-written."""

import bz2
import csv
import gzip
import io
import json
import lzma
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from unseen.corpus.batch import Reading
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.streams import zstd
from unseen.results.match import Match, Span
from unseen.results.review import Keys, Marked, pair_of


def jsonl(rows) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def delimited(rows, delimiter=",") -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def parquet(rows, **options) -> bytes:
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), sink, **options)
    return sink.getvalue()


def arrow(rows, open_writer) -> bytes:
    sink, table = io.BytesIO(), pa.Table.from_pylist(rows)
    with open_writer(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=10)
    return sink.getvalue()


NESTED_FORMATS = {
    "a.jsonl": jsonl,
    "a.jsonl.gz": lambda rows: gzip.compress(jsonl(rows)),
    "a.jsonl.zst": lambda rows: zstd.compress(jsonl(rows)),
    "a.jsonl.bz2": lambda rows: bz2.compress(jsonl(rows)),
    "a.jsonl.xz": lambda rows: lzma.compress(jsonl(rows)),
    "a.json": lambda rows: json.dumps(rows).encode(),
    "indented.json": lambda rows: json.dumps(rows, indent=2).encode(),
    "objects.json": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
    "a.parquet": lambda rows: parquet(rows, row_group_size=25),
    "a.parquet.gz": lambda rows: gzip.compress(parquet(rows)),
    "file.arrow": lambda rows: arrow(rows, pa.ipc.new_file),
    "stream.arrow": lambda rows: arrow(rows, pa.ipc.new_stream),
}
FORMATS = {**NESTED_FORMATS, "a.csv": delimited, "a.tsv": lambda rows: delimited(rows, "\t")}


def write(path, data: bytes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@dataclass
class Read:
    documents: list = field(default_factory=list)  # (row, id, [(field, role, text)])
    skipped: list = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    chunks: int = 0

    @property
    def texts(self):
        return [text for _, _, pieces in self.documents for _, _, text in pieces]

    def add(self, parsed):
        batch = parsed.batch
        batch.pieces.validate(full=True)
        texts = batch.pieces.to_pylist()
        roles = [None] * len(texts) if batch.roles is None else batch.roles.to_pylist()
        ids = [None] * len(batch) if batch.ids is None else batch.ids.to_pylist()
        names = [batch.field_names[number] for number in batch.piece_fields]
        pieces = list(zip(names, roles, texts, strict=True))
        for d, row in enumerate(batch.rows.tolist()):
            self.documents.append(
                (row, ids[d], pieces[batch.first_piece[d] : batch.first_piece[d + 1]])
            )
        self.skipped += parsed.skipped
        self.reading.add(parsed.reading)
        self.chunks += 1
        return self


def open_shard(path, named=None) -> ShardReader:
    return ShardReader(list_shards([path]).shards[0], (named or CorpusFields()).is_known)


def read_all(reader, named=None) -> Read:
    result = Read()
    for chunk in reader.chunks():
        result.add(parse(reader.name, chunk, named or CorpusFields()))
    return result


def read(path, data: bytes, named=None) -> Read:
    return read_all(open_shard(write(path, data), named), named)


def a_match(**changes) -> Match:
    start, end = changes.get("start", 5), changes.get("end", 20)
    values = {
        **{"benchmark": "quiz", "item_id": "1", "file": "a.jsonl", "row": 0, "doc_id": None},
        **{"field": "text", "start": start, "end": end, "kind": "exact", "certainty": "certain"},
        **{"spans": (Span("text", start, end, "question"),), "score": 1.0, "answer_seen": False},
        **{"signals": {"tier": "sieve", "coverage": 1.0}, "excerpt": "How many pears?"},
    }
    return Match(**values | changes)


def write_review(path, result, marks):
    """`marks` is pairs of one of the scan's matches and its mark."""
    keys = Keys(result.benchmarks)
    rows = [vars(Marked(*pair_of(match), mark, keys.of(match))) for match, mark in marks]
    return write(path, jsonl([{"format": "unseen-review", "format_version": 2, "marks": rows}]))
