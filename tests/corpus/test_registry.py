"""A new format needs only a file, like the top of this one, and a line in the registry."""

import gzip
import json

import pytest

import unseen
from tests.cleaning.test_real_corpora import PAGE, PROSE, QUESTION
from tests.support import jsonl, write
from unseen.corpus.fields.choosing import UNPARSED
from unseen.corpus.formats import registry
from unseen.corpus.formats.format import Format
from unseen.corpus.records.chunk import Record, broken, record_chunks
from unseen.corpus.rewriting.copies import as_text
from unseen.corpus.storage.encoding import decode, encoded_like
from unseen.corpus.storage.streams import as_file


def tell(opened):
    return "numbered" if opened.extension == ".numbered" else None


def row_of(line):
    """Two digits, then a JSON object. `decode` also takes Windows-1252."""
    return {"id": decode(line[:2]), **json.loads(decode(line[2:]))}


def records(opened):
    for row, line in enumerate(opened.file()):
        try:
            yield Record(row=row, line=row + 1, value=row_of(line))
        except ValueError as error:  # it is then searched as plain text
            yield broken(opened.reader.name, line=row + 1, row=row, reason=str(error), data=line)


def read(opened):
    return record_chunks(records(opened), opened.chunk_bytes)


def changed(row, line, changes):
    """`decide` gives the fields to set, of which a tag is a new one, or None to drop the row."""
    try:
        value = row_of(line)
    except ValueError:
        return b"" if changes.decide(row, {UNPARSED: decode(line)}, line, False) is None else line
    if (fields := changes.decide(row, value, line, False)) is None:
        return b""
    return line[:2] + encoded_like(line, jsonl([json.loads(decode(line[2:])) | fields]))


def rewrite(reader, changes, out):
    with as_text(reader, out) as (blocks, write):
        for row, line in enumerate(as_file(blocks)):
            write(changed(row, line, changes) if row in changes.rows else line)


LINES = [b"%02d" % n + jsonl([{"text": text}]) for n, text in enumerate([PROSE, PAGE, PROSE])]


def scanned(tmp_path, monkeypatch, added, lines=LINES):
    monkeypatch.setattr(registry, "OF_TEXT", (added, *registry.OF_TEXT))
    write(tmp_path / "corpus/a.numbered.gz", gzip.compress(b"".join(lines)))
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


def test_a_broken_row_is_cleaned_and_an_old_encoding_is_kept(tmp_path, monkeypatch):
    lines = [b'00{"text": "The caf\xe9 opens at nine."}\n', f'01{{"text": "{QUESTION}\n'.encode()]
    result = scanned(tmp_path, monkeypatch, Format(("numbered",), tell, read, rewrite), lines)
    unseen.clean(result, tmp_path / "cleaned")
    assert gzip.decompress((tmp_path / "cleaned/a.numbered.gz").read_bytes()) == lines[0]


def test_a_format_with_no_writer_is_never_copied_with_its_matches(tmp_path, monkeypatch):
    result = scanned(tmp_path, monkeypatch, Format(("numbered",), tell, read))
    with pytest.raises(unseen.UnseenError, match="numbered has no writer"):
        unseen.clean(result, tmp_path / "cleaned")
    assert not (tmp_path / "cleaned").exists()
