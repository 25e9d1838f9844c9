import gzip
import hashlib
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support import FORMATS, delimited, jsonl, open_shard, parquet, read, read_all, write
from unseen.corpus import limits
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.formats import plain
from unseen.corpus.storage.streams import zstd

pytestmark = pytest.mark.usefixtures("small_chunks")

ROWS = [
    {"id": f"d{n}", "text": f'Café no. {n} sells "tea", {{buns}};\nand [more] \\ at £{n * 7919}.'}
    for n in range(100)
]
CLEAN = [(n, row["id"], [("text", None, row["text"])]) for n, row in enumerate(ROWS)]
LINES, CSV = jsonl(ROWS), delimited(ROWS)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_documents_in_many_chunks(tmp_path, name):
    data = FORMATS[name](ROWS)
    reader = open_shard(write(tmp_path / name, data))
    result = read_all(reader)
    assert (result.documents, result.skipped) == (CLEAN, [])
    assert result.chunks > 3
    assert reader.fingerprint == f"sha256:{hashlib.sha256(data).hexdigest()}"


@pytest.mark.parametrize("name", FORMATS)
def test_clean_files_never_need_python_rows(tmp_path, name, monkeypatch):
    monkeypatch.setattr("unseen.corpus.reader._FEW_ROWS", 0)
    monkeypatch.setattr("unseen.corpus.reader.from_rows", None)
    assert read(tmp_path / name, FORMATS[name](ROWS)).documents == CLEAN


AS_SAVED = {
    "bom.jsonl": b"\xef\xbb\xbf" + LINES,
    "two-boms.jsonl": b"\xef\xbb\xbf" + jsonl(ROWS[:50]) + b"\xef\xbb\xbf" + jsonl(ROWS[50:]),
    "crlf.jsonl": LINES.replace(b"\n", b"\r\n"),
    "cr.jsonl": LINES.replace(b"\n", b"\r"),
    "no-last-newline.jsonl": LINES.rstrip(),
    "blank-lines.jsonl": b"\n" + LINES.replace(b"\n", b"\n \n\n"),
    "utf-16.jsonl": LINES.decode().encode("utf-16"),
    "utf-16-be.jsonl": LINES.decode().encode("utf-16-be"),
    "utf-32.jsonl": LINES.decode().encode("utf-32"),
    "latin-1.jsonl": LINES.decode().encode("latin-1"),
    "members.jsonl.gz": gzip.compress(LINES[:777]) + gzip.compress(LINES[777:]) + b"\0" * 9,
    "frames.jsonl.zst": zstd.compress(LINES[:777]) + zstd.compress(LINES[777:]),
    "UPPER.JSONL.GZ": gzip.compress(LINES),
    "not-really.jsonl.gz": LINES,
    "gzip-really.jsonl": gzip.compress(LINES),
    "lines-really.json": LINES,
    "lines-really.txt": LINES,
    "no-extension": LINES,
    "array-really.jsonl": json.dumps(ROWS).encode(),
    "parquet-really.jsonl": parquet(ROWS),
    "semicolons.csv": delimited(ROWS, ";"),
    "tabs-really.csv": delimited(ROWS, "\t"),
    "title.csv": b"Cafes of the town, by text\r\n\r\n" + CSV,
    "padded-title.csv": b"Cafes,\r\n,\r\n" + CSV + b",\r\n",
    "hint.csv": b"sep=;\r\n" + delimited(ROWS, ";"),
    "windows.csv": CSV.decode().encode("cp1252"),
    "utf-16.tsv": delimited(ROWS, "\t").decode().encode("utf-16"),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, name):
    result = read(tmp_path / name, AS_SAVED[name])
    assert (result.documents, result.skipped) == (CLEAN, [])


@pytest.mark.parametrize("place", [0, 1, 50, 99])
@pytest.mark.parametrize("broken", [b'{"text": "cut sho', b"oops", b"17", b'{"text":"a"}{"b":1}'])
def test_a_broken_line_is_named_and_costs_only_itself(tmp_path, place, broken):
    lines = LINES.splitlines()
    lines[place] = broken
    result = read(tmp_path / "a.jsonl", b"\n" + b"\n".join(lines))
    assert result.documents == CLEAN[:place] + CLEAN[place + 1 :]
    assert [(each.line, each.row) for each in result.skipped] == [(place + 2, place)]


def test_a_broken_element_of_an_array_is_named_by_its_line(tmp_path):
    result = read(tmp_path / "a.json", b'[\n{"text": "a"},\n\n{"text": oops},\n{"text": "c"}\n]')
    assert result.texts == ["a", "c"]
    assert [(each.line, each.row) for each in result.skipped] == [(4, 1)]


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_shard_is_reported_and_gives_only_right_documents(tmp_path, name):
    data = FORMATS[name](ROWS)
    result = read(tmp_path / name, data[: len(data) * 3 // 4 - 20])
    assert result.skipped
    assert result.documents == CLEAN[: len(result.documents)]


def test_what_comes_before_the_end_of_a_truncated_gzip_is_read(tmp_path):
    result = read(tmp_path / "a.jsonl.gz", gzip.compress(LINES)[:-100])
    assert len(result.documents) > 70
    assert result.skipped[0].line == len(result.documents) + 1
    assert "truncated" in result.skipped[0].reason


def test_a_damaged_row_group_costs_only_its_rows(tmp_path):
    data = bytearray(parquet(ROWS, row_group_size=25))
    start = pq.read_metadata(pa.BufferReader(bytes(data))).row_group(1).column(1).data_page_offset
    data[start : start + 20] = b"\xff" * 20
    result = read(tmp_path / "a.parquet", bytes(data))
    assert result.documents == CLEAN[:25] + CLEAN[50:]
    assert "rows 25 to 49" in result.skipped[0].reason


def test_what_strict_parsers_refuse_is_repaired(tmp_path):
    data = b'{"text": "a \\ud83d b"}\n{"text": "\\udc00"}\n{"text": "c\xff\td", "score": NaN}\n'
    assert read(tmp_path / "a.jsonl", data).texts == ["a \ufffd b", "\ufffd", "cÿ\td"]


def test_invalid_utf8_in_parquet_is_repaired(tmp_path):
    column = pa.array([b"caf\xe9", b"tea"]).view(pa.string())
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet")
    assert read_all(open_shard(tmp_path / "a.parquet")).texts == ["café", "tea"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.json", "a.csv"])
@pytest.mark.parametrize("place", [0, 40, 99])
def test_a_record_over_the_limit_is_refused_and_counted(tmp_path, monkeypatch, name, place):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 3000)
    rows = [{**row, "text": "x" * 9000} if n == place else row for n, row in enumerate(ROWS)]
    result = read(tmp_path / name, FORMATS[name](rows))
    assert result.documents == CLEAN[:place] + CLEAN[place + 1 :]
    assert [(each.row, each.reason) for each in result.skipped] == [(place, limits.TOO_LARGE)]


@pytest.mark.parametrize("depth", [limits.MAX_NESTING, 900, 200_000])
def test_nesting_over_the_limit_is_refused_and_counted(tmp_path, depth):
    deep = b'{"text": "a", "meta": ' + b"[" * depth + b"]" * depth + b"}\n"
    result = read(tmp_path / "a.jsonl", deep + b'{"text": "' + b"[" * 500 + b'"}\n')
    assert result.texts == ["[" * 500]
    assert [(each.line, each.reason) for each in result.skipped] == [(1, limits.TOO_DEEP)]


def test_objects_used_as_maps_are_kept_from_arrow(tmp_path):
    rows = [{"text": "a", "meta": {f"key{n}": 1}} for n in range(2000)]
    (chunk,) = open_shard(write(tmp_path / "a.jsonl", jsonl(rows))).chunks(1 << 20)
    assert chunk.table() is None
    assert len(list(chunk.records())) == 2000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "binary"),
        (b"PK\x03\x04....", "zip"),
        (b"version https://git-lfs.example/spec/v1\n", "LFS"),
        (b"<html>Not found</html>", "not in that format"),
    ],
)
def test_a_file_in_no_known_format_is_named(tmp_path, data, cause):
    assert cause in read(tmp_path / "a.parquet", data).skipped[0].reason


def test_a_csv_row_with_too_many_cells_is_named(tmp_path):
    result = read(tmp_path / "a.csv", b'id,text\n1,"two\nlines"\n2,one, two\n3,a 5" nail\n4,end\n')
    assert result.texts == ["two\nlines", 'a 5" nail', "end"]
    assert [(each.line, each.row) for each in result.skipped] == [(4, 1)]


def test_a_csv_with_no_header_has_numbered_columns(tmp_path):
    data = b"1,the first of the two rows\n2,the second of the two rows\n"
    assert len(read(tmp_path / "a.csv", data, CorpusFields(("1",))).documents) == 2


@pytest.mark.parametrize("word", ["naïve ", "字"])
def test_sections_of_a_text_file_overlap_and_know_their_offsets(tmp_path, monkeypatch, word):
    monkeypatch.setattr(plain, "OVERLAP_BYTES", 300)
    text = "".join(f"{word}{n}" for n in range(3000))
    path = write(tmp_path / "a.txt", text.encode())
    end = 0
    for section in open_shard(path).chunks():
        part = section.text[0].as_py()
        assert text[section.offset :].startswith(part)
        assert end == 0 or len(text[section.offset : end].encode()) >= 300
        end = section.offset + len(part)
    assert end == len(text)
    reading = read_all(open_shard(path)).reading
    assert (reading.documents, reading.text_bytes) == (1, len(text.encode()))


AWKWARD = st.text('ab ,;"\\\n\t{}[]:é', min_size=1, max_size=12).map("x{}".format)


@pytest.mark.slow
@given(
    texts=st.lists(AWKWARD, min_size=1, max_size=8),
    name=st.sampled_from(["a.jsonl", "a.json", "indented.json", "objects.json", "a.csv", "a.tsv"]),
    size=st.integers(1, 40),
)
@settings(max_examples=200)
def test_where_blocks_end_changes_nothing(tmp_path, monkeypatch, texts, name, size):
    # A quoted cell with a tab on each of its later lines looks just like rows with stray quotes.
    assume(name != "a.tsv" or not any("\t" in text.partition("\n")[2] for text in texts))
    monkeypatch.setattr(limits, "CHUNK_BYTES", size)
    result = read(tmp_path / name, FORMATS[name]([{"id": 1, "text": text} for text in texts]))
    assert (result.texts, result.skipped) == (texts, [])
    assert [row for row, _, _ in result.documents] == list(range(len(texts)))


def whole_texts(result):
    """How many of the first eight rows can be found, in whatever document."""
    return sum(any(f"no. {n} sells" in text for text in result.texts) for n in range(8))


@given(
    name=st.sampled_from(sorted(FORMATS)),
    edits=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=5),
)
@settings(max_examples=200)
def test_damage_anywhere_is_read_or_reported(tmp_path, name, edits):
    data = bytearray(FORMATS[name](ROWS[:8]))
    for at, byte in edits:
        data[int(at * len(data))] = byte
    result = read(tmp_path / name, bytes(data))
    # These have no checksum, and one byte of compressed text can stand for many rows' words.
    is_garbled = name in ("a.parquet", "a.jsonl.zst") and len(result.documents) == 8
    assert result.skipped or is_garbled or whole_texts(result) >= 8 - len(edits)


def test_a_damaged_length_in_an_arrow_stream_is_reported_or_costs_no_row(tmp_path):
    data = FORMATS["stream.arrow"](ROWS[:8])
    for at in range(data.index(b"d0d1")):
        result = read(tmp_path / "stream.arrow", data[:at] + b"\x01" + data[at + 1 :])
        # A column that has been given another type has no text, and each row is counted so.
        assert result.skipped or whole_texts(result) == 8 or result.reading.empty == 8


def test_a_bad_string_hides_no_damage_in_a_later_column(tmp_path):
    data = FORMATS["stream.arrow"](ROWS[:8]).replace(b"d0d1", b"\xff0d1")
    for at in range(start := data.index(b"\xff0d1"), start + 60):
        result = read(tmp_path / "stream.arrow", data[:at] + b"\xe3" + data[at + 1 :])
        assert result.skipped or len(result.documents) == 8


def test_rows_that_a_damaged_footer_loses_are_reported(tmp_path):
    data = FORMATS["a.parquet"](ROWS[:8])
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    for at in (at for at in range(footer, len(data)) if data[at] == 16):  # 8, in Thrift
        result = read(tmp_path / "a.parquet", data[:at] + b"\0" + data[at + 1 :])
        assert result.skipped or len(result.documents) == 8


def test_a_table_whose_first_line_cannot_be_split_is_counted_as_skipped(tmp_path):
    result = read(tmp_path / "a.csv", b"T\x97l\r\re\n\nid;text\n")
    assert not result.documents and len(result.skipped) == 2


@pytest.mark.parametrize("name", ["a.parquet", "file.arrow", "stream.arrow"])
@pytest.mark.parametrize("field", [b"text", b"inner"])
def test_a_column_whose_name_is_damaged_is_reported(tmp_path, name, field):
    data = FORMATS[name]([{"text": "Hello.", "meta": {"inner": 1}}])
    found = read(tmp_path / name, data.replace(field, b"\xff" + field[1:]))
    assert not found.documents and "damaged" in found.skipped[0].reason


def test_a_time_that_python_cannot_hold_does_not_stop_its_row(tmp_path):
    table = pa.table({"text": ["a", "b"], "until": pa.array([2**62, 0], pa.timestamp("us"))})
    pq.write_table(table, path := tmp_path / "a.parquet")
    far, near = (each.value for chunk in open_shard(path).chunks() for each in chunk.records())
    assert (far["text"], near["until"].year) == ("a", 1970) and str(2**62) in far["until"]
