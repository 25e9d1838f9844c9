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
    unnamed = unseen.audit(early, late)
    assert unnamed.findings[0].severity == "warning" and "--date-order" in unnamed.notes[0]
    assert unseen.audit(early, late, time="day", date_order="dmy").passed
    assert not unseen.audit(early, late, time="day", date_order="mdy").passed
    late["day"][1] = "04/30/2024"
    assert not unseen.audit(early, late, time="day").passed


def dated(years, layout, months=range(1, 13)):
    days = [dt.date(y, m, d) for y in years for m in months for d in range(1, 13)]
    rng = np.random.default_rng(years[0] + months[0])
    return {"day": [f"{each:{layout}}" for each in days], "x": rng.random(len(days))}


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y 09:30"])
@pytest.mark.parametrize("time", [None, "day"])
def test_dates_that_read_two_ways_are_checked_in_both(layout, time):
    early, late = dated([2020], layout), dated([2024], layout)
    (finding,) = unseen.audit(late, early, time=time).findings
    assert (finding.pattern, finding.severity) == ("temporal", "error")
    assert not unseen.audit(early, late, time=time).findings
    (finding,) = unseen.audit(early, late, as_of="2022-06-30").findings
    assert (finding.pattern, finding.severity) == ("feature", "error")
    # Autumn before spring leaks in one reading, and is a mere overlap in the other.
    with pytest.raises(unseen.UnseenError, match=r"reads two ways[\s\S]*--date-order"):
        unseen.audit(dated([2020], layout, [9, 10]), dated([2020], layout, [2, 3]))


def test_a_split_asks_for_the_order_of_dates_only_if_the_rows_order_hangs_on_it(tmp_path):
    firsts = {"day": [f"01/{m:02}/{y}" for y in range(2010, 2020) for m in range(1, 13)]}
    result = unseen.split(firsts, tmp_path / "a")
    assert pd.read_parquet(tmp_path / "a/holdout.parquet").day.tolist() == firsts["day"][-12:]
    assert result.time == "day"
    with pytest.raises(unseen.UnseenError, match="--date-order"):
        unseen.split(dated([2020], "%d/%m/%Y"), tmp_path / "b")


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
        ("a.txt", b"x label\n" + b"1 2\n" * 12 + b"1 2 3\n", "line 14: 3 cells"),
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
    (note,) = unseen.audit({"day": [1, 2]}, {"day": ["2024-03-09"]}).notes
    assert note.startswith("day is number and time")


CENSUS = [
    [20 + 7 * n % 50, ["Private", "?", "Self-emp"][n % 3], 1000 + n * n, [">50K", "<=50K"][n % 2]]
    for n in range(40)
]


def lines_of(rows, gap, end=""):
    return "".join(gap.join(map(str, row)) + end + "\n" for row in rows).encode()


@pytest.mark.parametrize("suffixes", [("data", "test"), ("csv", "csv")])
def test_a_table_with_no_header_has_columns_from_one(tmp_path, suffixes):
    train = write(tmp_path / f"a.{suffixes[0]}", lines_of(CENSUS[:30], ", ") + b"\n")
    test = write(
        tmp_path / f"b.{suffixes[1]}", b"|1x3 Checker\n" + lines_of(CENSUS[30:], ", ", ".")
    )
    table = typed({"train": read_cells(train, "", ["4"]), "test": read_cells(test, "", "1234")})
    assert {name: c.strings().to_pylist() for name, c in table.columns.items()} == {
        str(n + 1): [None if row[n] == "?" else str(row[n]) for row in CENSUS] for n in range(4)
    }
    assert unseen.audit(train, test, 4).target == "4"
    unseen.split(train, tmp_path / "out", target="4", shares=(1, 0, 0, 0))
    written = (tmp_path / "out/train.csv").read_text().splitlines()
    assert sorted(written) == sorted(train.read_text().strip().splitlines())


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ('"t" "wind"\n"1" 1.5 "N W"\n"2" NA "E, \\"S\\""\n"3" 2 "E"\n', "0 t wind", "1|1.5|N W"),
        ('"t"\t"wind"\n"a"\t1,5\t"N"\n"b"\t2,5\t"E"\n"c"\t2\t"E"\n', "0 t wind", "a|1.5|N"),
        ("t wind\na 1.5 N\nb 2 E\nc 3 E\n", "0 t wind", "a|1.5|N"),
        (
            ' 18.0   8\t"ford torino"\n  9.5  12\t"amc"\n 11.0   4\t"vw"\n',
            "1 2 3",
            "18|8|ford torino",
        ),
        ("# Flow\nday  flow\n  1   2.5 \n  2  13.0 \n", "day flow", "1|2.5"),
        ("1,5;7;2,5\n2,5;3;1,5\n4,5;1;0,5\n", "1 2 3", "1.5|7|2.5"),
        ("3,,,b\n4,1,2,a\n5,7,3,b\n6,1,9,a\n", "1 2 3 4", "3|None|None|b"),
        ("land,2019,2020\nPeru,4,5\nChad,7,1\n", "land 2019 2020", "Peru|4|5"),
        ("0,1,2\n5,3,1\n7,1,4\n", "0 1 2", "5|3|1"),
        ("size,shape\nbig,round\nsmall,flat\nbig,flat\n", "size shape", "big|round"),
        (
            "seen at\tx\n2024-01-02 10:00\t1\n2024-01-03 11:00\t2\n",
            "seen at x",
            "2024-01-02 10:00:00|1",
        ),
    ],
)
def test_each_published_layout_is_read(tmp_path, text, names, first):
    table = typed({"t": read_cells(write(tmp_path / "a.txt", text.encode()), "t")})
    assert " ".join(table.columns) == names
    assert "|".join(str(c.shown(c.values[0])) for c in table.columns.values()) == first


@pytest.mark.slow
def test_adult_and_ozone_are_read_as_published(shared_data, tmp_path, run):
    for name, target, shape in (
        ("adult.data", "15", (8000, 15)),
        ("ozone.txt", "maxO3", (122, 14)),
    ):
        path, out = shared_data / "wide/tables" / name, tmp_path / target
        assert read_cells(path, "").data.shape == shape
        assert run("split", path, "--target", target, "--out", out)[0] == 0
        parts = out / "train.csv", out / "test.csv"
        assert run("audit", *parts, "--target", target, "--out", out)[0] == 0


@pytest.mark.parametrize(
    "layouts",
    [
        {"year": "%Y", "month": "%m"},
        {"Month": "%b", "Year": "%Y"},
        {"Time": "%H.%M.%S", "Date": "%d/%m/%Y"},
        {"a": "%Y", "b": "%j"},
        {"DD": "%d", "MM": "%m", "YY": "%y"},
        {"Monat": "%m", "Jahr": "%Y"},
    ],
)
def test_a_time_may_be_spread_over_columns(tmp_path, run, layouts):
    moments = pd.date_range("2019-01-01", periods=300, freq="113h")
    frame = pd.DataFrame({name: moments.strftime(each) for name, each in layouts.items()})
    source = write(
        tmp_path / "a.csv", frame.assign(n=np.arange(300) ** 2).to_csv(index=False).encode()
    )
    flags = [word for name in layouts for word in ("--time", name)]
    assert run("split", source, *flags, "--out", tmp_path / "out")[0] == 0
    train, test = tmp_path / "out/train.csv", tmp_path / "out/test.csv"
    assert pd.read_csv(train).n.max() < pd.read_csv(test).n.min()
    assert unseen.audit(train, test, time=list(layouts)).passed
    (finding,) = unseen.audit(test, train, time=list(layouts)).findings
    assert finding.severity == "error" and {*finding.columns} == {*layouts}


@pytest.mark.parametrize("late", [[45360, 45361.5], ["2024-03-09", "45361,5"], ["9 Mar 2024"] * 2])
def test_a_spreadsheets_count_of_days_is_a_time(late):
    early, late = {"sold": [45352, 45353], "x": [1, 2]}, {"sold": late, "x": [3, 4]}
    assert unseen.audit(early, late, time="sold").passed
    (finding,) = unseen.audit(late, early, time="sold").findings
    assert "in test it starts at 2024-03-01" in finding.evidence
    assert not unseen.audit(early, late, time="sold", as_of="2024-03-05").passed
