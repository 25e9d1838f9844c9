"""Leaving rows out of a shard."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import open_shard, write
from unseen.corpus.rewriting.copies import Changes, keep_rows, rewrite

KEPT = np.array([1, 0, 1, 1, 0, 0, 0, 0, 0, 1], np.bool_)


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_a_table_loses_the_same_rows_whether_or_not_they_are_parsed(tmp_path, name, kind):
    columns = {"text": pa.array(list("abcdefghij"), kind), "n": [[n] for n in range(10)]}
    table, path = pa.table(columns), tmp_path / name
    if name == "a.parquet":
        pq.write_table(table, path, row_group_size=4)
    else:
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table, max_chunksize=4)
    seen = {}
    changes = Changes(np.flatnonzero(~KEPT).tolist(), lambda n, row, *_: seen.update({n: row["n"]}))
    rewrite(open_shard(path), changes, tmp_path / "parsed")
    keep_rows(open_shard(path), KEPT, tmp_path / "unparsed")
    assert seen == {n: [n] for n in (1, 4, 5, 6, 7, 8)}
    for copy in ("parsed", "unparsed"):
        rows = [r.value for chunk in open_shard(tmp_path / copy).chunks() for r in chunk.records()]
        assert rows == [table.to_pylist()[n] for n in (0, 2, 3, 9)]


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.jsonl", b'{"a": 1}\r\n\n{"a": \n{"a":3}\n{"a', b'{"a": 1}\r\n{"a":3}\n'),
        ("a.json", b'[{"a": 1}, 2 2, {"a":3}, {"a', b'[{"a": 1}, {"a":3}]\n'),
        ("a.csv", b'T\nid,text\n1,"a\nb"\n2,b,c\n3,c\n4,"', b'T\nid,text\n1,"a\nb"\n3,c\n'),
    ],
)
def test_kept_records_keep_their_bytes_among_broken_ones(tmp_path, name, data, expected):
    keep_rows(open_shard(write(tmp_path / name, data)), KEPT[:3], tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == expected
