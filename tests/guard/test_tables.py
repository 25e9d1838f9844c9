"""A table gives the same values however it was saved."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen
from tests.support import write
from unseen.guard.tables.columns import typed
from unseen.guard.tables.sources import read_cells

FRAME = pd.DataFrame(
    {
        "Net weight of the whole parcel": [1234.5, -0.25, np.nan, 7.0],
        "day": pd.to_datetime(["2024-03-01", "2024-12-25", "2023-01-02", None]),
        "town": ["Århus", None, "a; b, c", "=1+1"],
        "label": [True, False, True, True],
    }
)


def values_of(source, **options):
    table = typed({"t": read_cells(source, "t", ["label"])}, **options)
    return [(c.kind, c.strings().to_pylist()) for c in table.columns.values()]


def csv(**options):
    return FRAME.to_csv(index=False, **options)


SAVED = {
    "semicolons.csv": csv(sep=";", decimal=",").encode("cp1252"),
    "quoted commas.csv": csv(decimal=",", na_rep="NA").encode(),
    "german.csv": csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    .replace("1234", "1.234")
    .encode(),
    "american.csv": csv(date_format="%m/%d/%y").replace("1234.5", '"$1,234.50"').encode(),
    "months.tsv": csv(sep="\t", date_format="%b %d, %Y").encode("utf-16"),
    "title.csv": f"Parcels, by label,,,\r\n\r\n{csv()}\r\nSource: the depot,,,\r\n".encode(
        "utf-8-sig"
    ),
    "upper.csv": csv(header=[name.upper() for name in FRAME]).replace("True", "TRUE").encode(),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True, date_format="iso").encode(),
    "a.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_same_values(tmp_path, name):
    assert values_of(write(tmp_path / name, SAVED[name])) == values_of(FRAME)


def test_frames_and_workbooks_give_the_same_values(tmp_path):
    frame = FRAME.assign(town=FRAME.town.str.lstrip("="))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Parcels"]}).to_excel(book, sheet_name="notes", index=False)
        frame.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Parcels of the year"
    expected = values_of(frame)
    assert expected[0] == ("number", ["1234.5", "-0.25", None, "7"])
    assert expected[1] == ("time", ["2024-03-01", "2024-12-25", "2023-01-02", None])
    for source in (tmp_path / "a.xlsx", pl.from_pandas(frame), pa.table(frame)):
        assert values_of(source) == expected


@given(
    st.lists(
        st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2060, 1, 1)), min_size=1, max_size=5
    ),
    st.sampled_from(
        ["%d/%m/%Y %H:%M", "%Y/%m/%d %I:%M %p", "%a, %d %B %Y %H:%M", "%Y-%m-%dT%H:%MZ"]
    ),
)
def test_times_read_as_strftime_wrote_them(times, layout):
    written = pa.table({"when": [each.strftime(layout) for each in times]})
    exact = pa.table({"when": [each.replace(second=0, microsecond=0) for each in times]})
    assert values_of(written, date_order="dmy") == values_of(exact)


def test_a_date_that_reads_two_ways_is_named_or_settled_by_the_other_file():
    early, late = ({"day": [f"{d}/0{m}/2024" for d in ("01", "02")], "x": [m, 9]} for m in (3, 4))
    with pytest.raises(
        unseen.UnseenError, match=r"'01/03/2024' .* reads two ways[\s\S]*--date-order"
    ):
        unseen.audit(early, late, time="day")
    assert any("--date-order" in each.reason for each in unseen.audit(early, late).not_checked)
    assert unseen.audit(early, late, time="day", date_order="dmy").passed
    assert not unseen.audit(early, late, time="day", date_order="mdy").passed
    late["day"][1] = "04/30/2024"
    assert not unseen.audit(early, late, time="day").passed


def test_long_ids_and_versions_stay_strings():
    ids = [str(2**60 + n) for n in range(3)]
    table = pa.table({"id": ids, "release": ["1.2.3", "1.2.4", "2.0.1"]})
    assert values_of(table) == [("category", ids), ("category", ["1.2.3", "1.2.4", "2.0.1"])]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"", "has no rows"),
        ("a.csv", b"x,label\n", "has no rows"),
        ("a.csv", b"x,label\n1,2\n3,4\n1,2,3\n5,6\n", "line 4: 3 cells"),
        ("a.jsonl", b'{"label": 1}\n{oops\n', "line 2: invalid JSON"),
        ("a.xlsx", b"PK\x03\x04 cut short", "as a workbook"),
        ("a.txt", b"Some prose.", "plain text, not a table"),
        ("a.csv", b"x,y\n1,2\n", "no column 'label'"),
    ],
)
def test_a_file_that_is_no_table_is_explained(tmp_path, run, name, data, cause):
    path = write(tmp_path / name, data)
    code, _, error = run("audit", path, path, "--target", "label", "--out", tmp_path / "r")
    assert code == 2 and cause in error and name in error
    assert not (tmp_path / "r").exists()


def test_a_year_of_two_digits_may_come_first_only_if_told():
    table = pa.table({"day": ["24-03-01", "24-12-25"]})
    assert typed({"t": read_cells(table, "t")}).columns["day"].doubt
    assert values_of(table, date_order="ymd") == [("time", ["2024-03-01", "2024-12-25"])]


def test_cells_that_spoil_a_column_of_numbers_are_missing_or_named():
    assert values_of({"a": ["1", "#DIV/0!", "3"]}) == [("number", ["1", None, "3"])]
    (note,) = unseen.audit({"a": ["1", "about 2", "3"]}, {"a": ["x", "y", "z"]}).notes
    assert "'about 2'" in note
    (note,) = unseen.audit({"day": [45352, 45353]}, {"day": ["2024-03-09"]}).notes
    assert note.startswith("day is number and time")
