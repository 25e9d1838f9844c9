"""A new format needs only a file, like the top of this one, and a line in the registry."""

import gzip
import json

import pytest

import unseen
from tests.cleaning.test_real_corpora import PAGE, PROSE, QUESTION
from tests.support import jsonl, write
from unseen.corpus.formats import registry
from unseen.corpus.formats.format import Format
from unseen.corpus.records.chunk import Record, record_chunks
from unseen.corpus.rewriting.copies import as_text
from unseen.corpus.storage.streams import as_file


def tell(opened):
    return "numbered" if opened.extension == ".numbered" else None


def row_of(line):
    return {"id": line[:2].decode(), **json.loads(line[2:])}


def read(opened):
    records = (Record(row, row + 1, row_of(line)) for row, line in enumerate(opened.file()))
    return record_chunks(records, opened.chunk_bytes)


def rewrite(reader, changes, out):
    with as_text(reader, out) as (blocks, write):
        for row, line in enumerate(as_file(blocks)):
            if row not in changes.rows:
                write(line)
            elif (fields := changes.decide(row, row_of(line), line, False)) is not None:
                write(line[:2] + jsonl([json.loads(line[2:]) | fields]))


LINES = [b"%02d" % n + jsonl([{"text": text}]) for n, text in enumerate([PROSE, PAGE, PROSE])]


def scanned(tmp_path, monkeypatch, added):
    monkeypatch.setattr(registry, "OF_TEXT", (added, *registry.OF_TEXT))
    write(tmp_path / "corpus/a.numbered.gz", gzip.compress(b"".join(LINES)))
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": QUESTION}]))
    return unseen.scan(tmp_path / "corpus", quiz, depth="lexical", workers=1)


@pytest.mark.parametrize(("mode", "rows"), [("drop", 2), ("cut", 3), ("tag", 3)])
def test_a_listed_format_is_scanned_and_cleaned(tmp_path, monkeypatch, mode, rows):
    result = scanned(tmp_path, monkeypatch, Format(("numbered",), tell, read, rewrite))
    assert [(match.row, match.doc_id) for match in result.matches] == [(1, "01")]
    unseen.clean(result, tmp_path / "cleaned", mode=mode)
    lines = gzip.decompress((tmp_path / "cleaned/a.numbered.gz").read_bytes()).splitlines(True)
    assert (len(lines), lines[0], lines[-1]) == (rows, LINES[0], LINES[2])
    assert (QUESTION.encode() in lines[1]) == (b"unseen_matches" in lines[1]) == (mode == "tag")


def test_a_format_with_no_writer_is_never_copied_with_its_matches(tmp_path, monkeypatch):
    result = scanned(tmp_path, monkeypatch, Format(("numbered",), tell, read))
    with pytest.raises(unseen.UnseenError, match="numbered has no writer"):
        unseen.clean(result, tmp_path / "cleaned")
    assert not (tmp_path / "cleaned").exists()
