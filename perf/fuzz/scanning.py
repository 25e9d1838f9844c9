"""Targets for the readers of corpora, items, logs and a scan's own files."""

import bz2
import gzip
import json
import lzma
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

import unseen
from perf.fuzz.target import Target
from unseen.common.messages import UnseenError
from unseen.corpus import limits
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats import plain
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.records.chunk import Skipped
from unseen.corpus.rewriting.copies import Changes, keep_rows, rewrite
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import zstd
from unseen.engine.journal import Journal
from unseen.eval_logs.logs import LogFields, read_logs
from unseen.inference.judge import read_opinion
from unseen.items.reading import read_benchmarks
from unseen.results.review import REVIEW_FORMAT, read_review
from unseen.scanning.index.saved import load_benchmarks
from unseen.scanning.index.vocabulary import english

_ROOT = Path(__file__).resolve().parents[2]
_MAX_CHUNKS = 500
_QUIZ = Path(unseen.__file__).parent / "data" / "demo" / "quiz.jsonl"
_ROWS = [
    {"id": 1, "text": 'A café sells 3 pies.\n"Two" are left.'},
    {"id": "b", "messages": [{"role": "user", "content": [{"type": "text", "text": "Why?"}]}]},
    {"instruction": "Add.", "output": None, "meta": {"scores": [1.5, True]}},
]
_LINES = "".join(json.dumps(row) + "\n" for row in _ROWS).encode()
_TABLE = 'Title\r\n\r\nid;text\r\n1;"a ""b""\nc"\r\n2;café\r\n'


def _shard(path: Path, data: bytes) -> ShardReader:
    path.write_bytes(data)
    return ShardReader(Shard(path, len(data), path.parent), CorpusFields().is_known)


def _read_and_rewrite(name: str) -> Callable[[bytes, Path], None]:
    def run(data: bytes, folder: Path) -> None:
        # So that short inputs cross borders. Only a bomb gives many chunks, each like the last.
        limits.CHUNK_BYTES = 64 + len(data) % 200
        plain.OVERLAP_BYTES = 16
        reader, rows, is_whole = _shard(folder / name, data), [], True
        for chunk in islice(reader.chunks(), _MAX_CHUNKS):
            batch = parse(name, chunk, CorpusFields()).batch
            batch.pieces.validate(full=True)
            rows += batch.rows.tolist()
            is_whole &= not isinstance(chunk, Skipped)
        assert rows == sorted(rows)
        if rows and is_whole and reader.fingerprint:
            changes = Changes(rows[:2], lambda row, *_: {"tag": "x"} if row % 2 else None, "tag")
            with suppress(UnseenError):
                rewrite(reader, changes, folder / "copy")
        if rows and reader.fingerprint:
            with suppress(UnseenError):
                keep_rows(reader, np.isin(np.arange(rows[-1] + 1), rows[::2]), folder / "copy")

    return run


def _benchmark(data: bytes, folder: Path) -> None:
    name = "a.jsonl" if data.lstrip()[:1] in b"{[" else "a.csv"
    with suppress(UnseenError):
        read_benchmarks([_shard(folder / name, data).shard.path])


def _logs(data: bytes, folder: Path) -> None:
    name = "a.eval" if data.startswith(b"PK") else "a.csv"
    with suppress(UnseenError):
        read_logs([_shard(folder / name, data).shard.path], LogFields())


def _stored(data: bytes, folder: Path) -> None:
    """The small ones, by turns: a journal, an index, a review, a judge's reply."""
    (path := folder / "file").write_bytes(data)
    for read in (Journal, load_benchmarks, read_review):
        with suppress(UnseenError):
            read(path)
    text = data.decode(errors="replace")
    with suppress(ValueError):  # which asks the judge again
        read_opinion(text)


def _words(data: bytes, folder: Path) -> None:
    text = data.decode(errors="replace")
    batch = TextBatch.of_texts([text])
    assert all(english().gloss(batch, english().tokenise(batch)).ends <= len(text.encode()))
    for match in _scanner().match([text])[0]:
        assert 0 <= match.start < match.end <= len(text)


@cache
def _scanner() -> unseen.Scanner:
    return unseen.Scanner(_QUIZ, depth="lexical")


def targets(folder: Path) -> dict[str, Target]:
    quiz, logs = _QUIZ.read_bytes().splitlines(keepends=True), _ROOT / "tests" / "logs"
    packed = [pack(_LINES) for pack in (gzip.compress, zstd.compress, bz2.compress, lzma.compress)]
    shapes = [json.dumps(_ROWS, indent=1), "\n".join(json.dumps(row, indent=1) for row in _ROWS)]
    unseen.scan(_QUIZ.with_name("corpus.jsonl"), _QUIZ, folder / "scan", depth="lexical")
    stored = [Path(unseen.index(_QUIZ, folder / "index").path), folder / "scan/.unseen-journal"]
    mark = {"benchmark": "quiz", "item_id": "1", "file": "a", "row": 0, "mark": "right"}
    review = {"format": REVIEW_FORMAT, "format_version": 1, "marks": [mark]}
    return {
        "json": Target(_read_and_rewrite("a.json"), [_LINES, *map(str.encode, shapes)]),
        "csv": Target(_read_and_rewrite("a.csv"), [_TABLE.encode(), b"sep=\t\ntext\tid\nb\t1"]),
        "streams": Target(
            _read_and_rewrite("a.txt"),
            [*packed, packed[0] * 2, *(_TABLE.encode(name) for name in ("utf-16", "cp1252"))],
        ),
        "benchmarks": Target(
            _benchmark,
            [
                *quiz,
                b"question,A,B,C,D,answer\nWhy?,a,b,c,d,B\n",
                b'{"examples":[{"input":"Why?","target_scores":{"a":1,"b":0}}]}',
                b'{"question":"Q","choices":{"text":["a"],"label":["A"]},"answerKey":"A"}',
            ],
        ),
        "logs": Target(
            _logs,
            [
                b"id,model,correct\n1,a,true\n2,a,0\n",
                b'{"version":2,"eval":{"task":"t","model":"m"},"samples":[{"id":1,"epoch":1,'
                b'"input":"Why?","target":"a","scores":{"match":{"value":"C"}}}]}',
                *(path.read_bytes().splitlines()[0] for path in logs.glob("*/*/samples_*")),
                *(path.read_bytes() for path in logs.glob("*/*.eval")),
            ],
        ),
        "stored": Target(
            _stored,
            [
                *(path.read_bytes() for path in stored),
                json.dumps(review).encode(),
                '{"relation": "equivalent", "confidence": 0.9, "reason": "三千五百 1,5"}'.encode(),
            ],
        ),
        "words": Target(_words, [*quiz, "ﬁve ½ İ 1,000.5 don’t 三十 $x^2$ <b>&amp;".encode()]),
    }
