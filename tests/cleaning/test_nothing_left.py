"""No item is in or beside a cleaned corpus, and no other text is lost. Model-written examples."""

import gzip
import io
import json
import re
import tarfile
import warnings

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unseen
from tests.cleaning.test_clean import FILLER, OTHER, QUESTION, SOLUTION, removed, rescan, scanned
from tests.cleaning.test_real_corpora import warc
from tests.support import FORMATS, jsonl, open_shard, write
from unseen.cli.gate import Gate
from unseen.corpus.storage.streams import RawFile, read_blocks

LINES = [f"Entry {n + 1000} of the log says that the wind stood in the west." for n in range(3000)]
STEPS = [
    f"Step {n}: we look once more at what is known, and write down what follows from it. " * 3
    for n in range(1, 13)
]
UNMARKED = [
    "Forty-eight pots at seven apiece are to be multiplied.",
    *["One goes over that product slowly, so as not to slip anywhere along the way. " * 3] * 10,
    "What remains to her is two hundred and forty-one.",
]


@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize("name", ["book.txt", "lines.txt.gz", "shelf.tar"])
def test_a_book_loses_the_passage_and_keeps_the_rest(tmp_path, name, copies):
    lines = [QUESTION if n % (3000 // copies) == 50 else line for n, line in enumerate(LINES)]
    data = "\n".join(lines).encode()
    packed = {"lines.txt.gz": gzip.compress(data), "shelf.tar": tar({"book.txt": data})}
    result = unseen.clean(scanned(tmp_path, {name: packed.get(name, data)}), tmp_path / "clean")
    left = unpacked(tmp_path / "clean" / name).decode()
    assert (result.cut, result.dropped) == (1, 0) and "beekeeper" not in left
    assert len(set(left.splitlines()) & set(LINES)) >= 3000 - 15 * copies


@pytest.mark.parametrize("before", [1, 30], ids=["page", "book"])
@pytest.mark.parametrize("steps", [STEPS, [*STEPS, "So the answer is 241."], UNMARKED])
def test_a_solution_of_twelve_steps_goes_to_the_end_of_its_section(tmp_path, steps, before):
    text = "\n\n".join([FILLER * before, QUESTION, *steps, "## Ferries", FILLER * 2])
    unseen.clean(scanned(tmp_path, {"a.md": text.encode()}), tmp_path / "clean", mode="cut")
    left = (tmp_path / "clean/a.md").read_text()
    assert not re.search("Step|follows|slip|241|forty-one", left)
    assert left.startswith(FILLER[:500]) and left.endswith(FILLER)


def cells_of(texts):
    cells = [nbformat.v4.new_markdown_cell(text) for text in texts]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.ipynb", cells_of([FILLER, QUESTION, *STEPS, f"## Ferries\n{FILLER}"])),
        ("a.jsonl", jsonl([{"text": FILLER + QUESTION, "best_answer": STEPS}, {"text": FILLER}])),
        ("a.jsonl", jsonl([{"text": FILLER + QUESTION, QUESTION[:50]: 1}, {"text": FILLER}])),
        (
            "a.md",
            "\n".join([*LINES, FILLER, QUESTION, *UNMARKED[:2], *UNMARKED[1:], "# F"]).encode(),
        ),
    ],
    ids=["cells", "field", "key", "book"],
)
def test_it_goes_wherever_it_is_in_the_document(tmp_path, name, data):
    unseen.clean(scanned(tmp_path, {name: data}), tmp_path / "clean", mode="cut")
    left = (tmp_path / "clean" / name).read_text()
    assert not re.search("Step|follows|slip|forty-one|beekeeper", left) and FILLER[:300] in left
    assert ("## Ferries" in left) == (name == "a.ipynb")


def test_it_goes_though_the_benchmark_has_no_answers(tmp_path):
    write(tmp_path / "quiz.jsonl", jsonl([{"question": QUESTION}]))
    write(tmp_path / "corpus/a.md", "\n".join([FILLER, QUESTION, *STEPS]).encode())
    unseen.clean(rescan(tmp_path, "corpus"), tmp_path / "clean", mode="cut")
    assert "Step" not in (tmp_path / "clean/a.md").read_text()


@pytest.mark.filterwarnings("ignore::unseen.UnseenWarning")
def test_a_book_that_could_not_all_be_read_is_not_kept_for_having_a_match(tmp_path):
    data = "\n".join([QUESTION, *LINES]).encode() + "一个养蜂人把蜂蜜带到港口".encode("gb18030")
    result = unseen.clean(scanned(tmp_path, {"a.txt": data}), tmp_path / "clean")
    assert (result.cut, result.dropped) == (0, 1)


def test_the_list_leaves_out_an_address_that_quotes_the_item(tmp_path):
    ids = [f"https://example.org/a/b/c/{end}" for end in ("17", "-".join(QUESTION.split()[:9]))]
    scan = scanned(tmp_path, {"a.jsonl": jsonl({"id": each, "text": QUESTION} for each in ids)})
    unseen.clean(scan, tmp_path / "clean")
    assert [entry["doc_id"] for entry in removed(tmp_path)] == [ids[0], None]


def test_what_was_cut_is_scanned_again(tmp_path, run):
    rows = [{"text": f"{FILLER}{QUESTION} {FILLER * 3}{OTHER} {FILLER}"}, {"text": QUESTION}]
    scan = scanned(tmp_path, {"a.jsonl": jsonl([*rows, {"text": QUESTION.replace("48", "9")}])})
    path = scan.folder / "matches.jsonl"
    stored = [json.loads(line) for line in path.read_text().splitlines()]
    stored[-1]["certainty"] = "likely"
    path.write_bytes(jsonl(match for match in stored if match["item_id"] == "jars"))
    code, said, error = run("clean", scan.folder, "--out", tmp_path / "clean", "--mode", "cut")
    assert code == 0 and "1 had a certain match" in said and "1 lost more" in said, error
    assert rescan(tmp_path).summary.matches == 0


@pytest.mark.parametrize("name", ["a.parquet", "file.arrow", "stream.arrow"])
@pytest.mark.parametrize("shape", ["category", "nested", "view", "bytes", "fixed", "map"])
@pytest.mark.parametrize("mode", ["drop", "cut"])
def test_a_category_or_view_is_gone_from_the_bytes_of_every_shard(tmp_path, name, shape, mode):
    texts = pa.array(
        [FILLER, f"{FILLER}{QUESTION} {FILLER}", "Another row of no interest.", FILLER]
    )
    column = texts.cast(pa.string_view()) if shape == "view" else texts.dictionary_encode()
    column = {
        "nested": lambda: pa.StructArray.from_arrays([column], ["text"]),
        "bytes": lambda: texts.cast(pa.binary()).dictionary_encode(),
        "fixed": lambda: pa.FixedSizeListArray.from_arrays(column, 1),
        "map": lambda: pa.MapArray.from_arrays(range(5), list("abcd"), column),
    }.get(shape, lambda: column)()
    is_cut = mode == "cut" and shape != "fixed"
    table = pa.table({"body": column, "grade": pa.array(list("abca")).dictionary_encode()})

    def saved(part):
        sink = pa.BufferOutputStream()
        if name == "a.parquet":
            pq.write_table(part, sink, compression="none", row_group_size=2)
        else:
            with (pa.ipc.new_file if name[0] == "f" else pa.ipc.new_stream)(
                sink, part.schema
            ) as out:
                out.write_table(part, max_chunksize=2)
        return sink.getvalue().to_pybytes()

    files = {f"all/{name}": saved(table), f"rest/{name}": saved(table[2:])}
    unseen.clean(scanned(tmp_path, files), tmp_path / "clean", mode=mode)
    for file, rows in zip(files, (3 + is_cut, 2), strict=True):
        path = tmp_path / "clean" / file
        assert b"beekeeper" not in path.read_bytes()
        tables = [chunk.rows for chunk in open_shard(path).chunks()]
        assert sum(map(len, tables)) == rows and tables[0].schema == table.schema


def test_the_text_is_written_only_where_it_is_asked_for(tmp_path):
    scan = scanned(
        tmp_path, {"a.jsonl": jsonl([{"id": QUESTION, "text": QUESTION}, {"text": FILLER}])}
    )
    unseen.clean(scan, tmp_path / "data/cleaned")
    assert not any(b"beekeeper" in p.read_bytes() for p in tmp_path.glob("data/**/*.*"))
    with pytest.raises(unseen.UnseenError, match="would hold test items"):
        unseen.clean(scan, tmp_path / "clean", removed_text=tmp_path / "clean/gone.jsonl")
    unseen.clean(scan, tmp_path / "clean", removed_text=tmp_path / "gone.jsonl")
    assert json.loads((tmp_path / "gone.jsonl").read_text())["record"]["text"] == QUESTION
    assert [(entry["row"], entry["action"]) for entry in removed(tmp_path)] == [(0, "drop")]


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("a.jsonl", '{ "v":1.10 ,"n":12345678901234567890123,"é":"\\u00e9\\/",'
         '"p":{"e":1E5,"text":"', '"},"x":NaN}\r\n'),
        ("a.json", '[\n {\n  "v": 1.10,\n  "text": "', '"\n }\n]\n'),
        ("a.csv", 'v,text,n\n"1.10","', '","007"\r\n'),
    ],
)  # fmt: skip
def test_all_but_the_cut_field_stays_byte_for_byte(tmp_path, name, start, end):
    data = f"{start}{FILLER}{QUESTION} {FILLER}{end}".encode()
    assert unseen.clean(scanned(tmp_path, {name: data}), tmp_path / "clean", mode="cut").cut == 1
    left = (tmp_path / "clean" / name).read_bytes().decode()
    assert left.startswith(start + FILLER[:300]) and left.endswith(FILLER[-200:] + end)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("other", {"depth": "semantic"}, "its documents are not those"),
        ("part", {"depth": "semantic"}, "it read 20 documents"),
        ("clean", {}, "its depth is lexical"),
        ("clean", {"depth": "semantic", "sample": 0.99}, "--sample"),
        ("clean", {"depth": "semantic", "text_fields": "text"}, "--text-field"),
    ],
)
@pytest.mark.slow
def test_the_card_takes_only_an_equal_scan_of_the_cleaned_corpus(tmp_path, name, options, cause):
    rows = [{"text": line} for line in LINES[:200]]
    scan = scanned(
        tmp_path, {"a.jsonl": jsonl([{"text": QUESTION}, *rows[:100]])}, depth="semantic"
    )
    unseen.clean(scan, tmp_path / "clean")
    write(
        tmp_path / "other/a.jsonl",
        jsonl({"text": f"{row['text']} {'Aye. ' * n}"} for n, row in enumerate(rows[100:])),
    )
    write(tmp_path / "part/a.jsonl", jsonl(rows[:20]))
    with pytest.raises(unseen.UnseenError, match=cause):
        unseen.report(scan, after=rescan(tmp_path, name, **options))
    (tmp_path / "clean/a.jsonl").rename(tmp_path / "clean/renamed.jsonl")
    unseen.report(scan, after=rescan(tmp_path, depth="semantic"))


def test_nor_does_it_take_a_first_scan_of_a_sample(tmp_path):
    scan = scanned(tmp_path, {"a.jsonl": jsonl({"text": line} for line in LINES)}, sample=0.5)
    write(tmp_path / "other/a.jsonl", jsonl([{"text": FILLER}]))
    with pytest.raises(unseen.UnseenError, match="only a sample"):
        unseen.report(scan, after=rescan(tmp_path, "other"))


def tar(members):
    with tarfile.open(mode="w", fileobj=(out := io.BytesIO())) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def unpacked(path):
    with path.open("rb") as file:
        data = b"".join(read_blocks(RawFile(file)))
    return (
        str(pq.read_table(io.BytesIO(data)).to_pylist()).encode() if data[:4] == b"PAR1" else data
    )


def _texts(rows):
    return [" ".join(map(str, row.values())) for row in rows]


WRITERS = FORMATS | {
    ".hidden.jsonl": jsonl,
    "broken.jsonl": lambda rows: jsonl(rows).replace(b'"}\n', b"\n"),
    "ragged.csv": lambda rows: "\n".join(
        ["id,text", *(f"1,2,{t!r}" for t in _texts(rows))]
    ).encode(),
    "a.txt": lambda rows: "\n\n".join(_texts(rows)).encode(),
    "book.txt.gz": lambda rows: gzip.compress("\n".join([*LINES[:400], *_texts(rows)]).encode()),
    "a.pdf": lambda rows: b"%PDF-1.4\n" + jsonl(rows),
    "a.warc.gz": lambda rows: warc([text.encode() for text in _texts(rows)], "response"),
    "a.tar": lambda rows: tar({"x.jsonl": jsonl(rows), "y.pdf": b"%PDF-1.4\n" + jsonl(rows[:1])}),
}
PLANTS = [QUESTION, OTHER, f"{QUESTION}\n{SOLUTION}", json.dumps([{"content": f"Hi.\n{QUESTION}"}])]
cells = st.tuples(st.sampled_from(["", FILLER]), st.sampled_from(["", "", *PLANTS])).map(
    lambda parts: "\n\n".join([*parts, parts[0], "The end."])
)
shards = st.lists(st.fixed_dictionaries({"text": cells, "meta": cells}), min_size=1, max_size=3)


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(sorted(WRITERS)), shards, max_size=4),
    st.sampled_from(["drop", "cut"]),
)
def test_a_gate_that_passes_and_a_cleaned_corpus_hold_no_item(tmp_path_factory, rows, mode):
    folder = tmp_path_factory.mktemp("mixed")
    files = {name: WRITERS[name](own) for name, own in rows.items()}
    with warnings.catch_warnings(action="ignore", category=unseen.UnseenWarning):
        scan = scanned(folder, files | {"first.jsonl": jsonl([{"text": FILLER}])})
        unseen.clean(scan, folder / "data/clean", mode=mode)
    assert Gate(0).exit_code(scan) or not re.search("beekeeper|glacier", str(rows))
    written = b" ".join(unpacked(p) for p in (folder / "data").rglob("*") if p.is_file())
    left = " ".join(re.findall(r"[a-z\d]+", written.decode("latin1").replace("\\n", " ").lower()))
    for words in (re.findall(r"[a-z\d]+", text.lower()) for text in (QUESTION, SOLUTION, OTHER)):
        assert not any(" ".join(words[n : n + 8]) in left for n in range(len(words) - 7))
    assert "gulls followed it" in left
