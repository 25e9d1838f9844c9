"""The examples are model-written."""

import base64
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unseen
from tests.support import FORMATS, NESTED_FORMATS, jsonl, open_shard, read_all, write
from unseen import UnseenError
from unseen.corpus.rewriting.copies import Changes, rewrite
from unseen.corpus.storage.streams import compression
from unseen.engine.stores import Disk

QUESTION = (
    "A beekeeper fills 48 jars with honey and sells each jar at the harbour market for 7 coins. "
    "She spends 95 coins on new frames. How many coins does she have left?"
)
SOLUTION = (
    "The jars bring in 48 * 7 = 336 coins. After the frames she has 336 - 95 = 241.\n#### 241"
)
RETOLD = (
    "Let us go slowly. Multiplying the count of pots by their price gives the takings, which come "
    "to 336. " + "It is wise to check such a product twice before going on. " * 12
) + "Taking away what the woodwork cost, the answer is 241."
OTHER = "Which glacier carved the deep fjord beside the old whaling station at Grytviken?"
FILLER = "The ferry left at dawn, and the gulls followed it out past the café on the pier. " * 12
ITEMS = [
    {"id": "jars", "question": QUESTION, "answer": SOLUTION, "level": 2},
    {"id": "fjord", "question": OTHER, "answer": "Ross", "level": 1},
    {"id": "vague", "question": "Is it true?", "answer": "yes", "level": 1},
]
TEXTS = [FILLER, f"{FILLER}{QUESTION}\n{SOLUTION}\n{FILLER}", QUESTION, '=CMD(), "é"\n</script>']
ROWS = [{"id": f"d{n}", "text": text} for n, text in enumerate(TEXTS * 10)]


def scanned(folder, files, **options):
    write(folder / "quiz.jsonl", jsonl(ITEMS))
    for name, data in files.items():
        write(folder / "corpus" / name, data)
    return rescan(folder, "corpus", **options)


def rescan(folder, name="clean", **options):
    out = folder / f"scan-{name}"
    options = {"depth": "lexical", "decoys": False, "workers": 1, **options}
    return unseen.scan(folder / name, folder / "quiz.jsonl", out, **options)


def removed(folder, name="clean.removed.jsonl"):
    return [json.loads(line) for line in (folder / name).read_bytes().splitlines()]


def texts(path):
    return read_all(open_shard(path)).texts


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["drop", "cut"])
@pytest.mark.parametrize("name", FORMATS)
def test_scan_clean_scan_finds_nothing_in_any_format(tmp_path, name, mode):
    data = FORMATS[name](ROWS)
    scan = scanned(tmp_path, {f"part/{name}": data})
    result = unseen.clean(
        scan.folder, tmp_path / "clean", mode=mode, removed_text=tmp_path / "gone"
    )
    again, cleaned = rescan(tmp_path).summary, tmp_path / "clean/part" / name
    assert (result.dropped, result.cut) == ((20, 0) if mode == "drop" else (10, 10))
    assert (again.matches, again.skipped_count, again.documents) == (0, 0, result.kept)
    assert again.shards[0].format == scan.summary.shards[0].format
    assert compression(cleaned.read_bytes()) == compression(data)
    assert texts(cleaned).count(TEXTS[0]) == texts(cleaned).count(TEXTS[3]) == 10
    assert not any("241" in text or "336" in text for text in texts(cleaned))
    assert [entry["record"] for entry in removed(tmp_path, "gone")[:2]] == ROWS[1:3]
    assert (tmp_path / "corpus/part" / name).read_bytes() == data


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
def test_tagging_keeps_every_row_and_marks_the_matches(tmp_path, name):
    unseen.clean(scanned(tmp_path, {name: FORMATS[name](ROWS)}), tmp_path / "clean", mode="tag")
    rows = [
        r.value for chunk in open_shard(tmp_path / "clean" / name).chunks() for r in chunk.records()
    ]
    assert [row["text"] for row in rows] == TEXTS * 10
    tags = [json.loads(row.get("unseen_matches") or "[]") for row in rows]
    assert tags == [[], ["quiz/jars"], ["quiz/jars"], []] * 10
    unseen.clean(rescan(tmp_path), tmp_path / "twice", mode="tag")
    if name.endswith("sv"):
        assert (tmp_path / "twice" / name).read_bytes() == (tmp_path / "clean" / name).read_bytes()


lines = st.one_of(
    st.sampled_from([b"", b"  ", b'{"text": broken', b'{ "text":"caf\xe9" ,"n":1.50}', b"null"]),
    st.builds(
        lambda text, other, plain: json.dumps(
            {"text": text, "x": other}, ensure_ascii=plain
        ).encode(),
        st.sampled_from(TEXTS) | st.text(max_size=20),
        st.integers() | st.text(max_size=5) | st.none(),
        st.booleans(),
    ),
)


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.lists(lines, max_size=12),
    st.sampled_from([b"\n", b"\r\n"]),
    st.sampled_from(["drop", "cut"]),
)
def test_kept_plus_removed_is_the_input(tmp_path_factory, lines, ending, mode):
    folder = tmp_path_factory.mktemp("property")
    data = ending.join([b'{"text": "First."}', *lines])
    scan = scanned(folder, {"a.jsonl": data})
    unseen.clean(scan, folder / "clean", mode=mode, removed_text=folder / "gone")
    rows = [line for line in (folder / "clean/a.jsonl").read_bytes().split(b"\n") if line.strip()]
    for entry in removed(folder, "gone"):
        replaced = entry["action"] == "cut"
        rows[entry["row"] : entry["row"] + replaced] = [base64.b64decode(entry["bytes_base64"])]
    assert rows == [line for line in data.split(b"\n") if line.strip()]


def test_a_solution_in_other_words_goes_with_its_question(tmp_path):
    text = f"Start. {FILLER}{QUESTION} {RETOLD} {FILLER}End."
    unseen.clean(scanned(tmp_path, {"a.txt": text.encode()}), tmp_path / "clean", mode="cut")
    left = (tmp_path / "clean/a.txt").read_text()
    assert left.startswith("Start.") and left.endswith("End.")
    assert "336" not in left and "241" not in left
    ((cut,),) = [entry["cuts"] for entry in removed(tmp_path)]
    assert left == f"{text[: cut['start']]}\n\n{text[cut['end'] :]}"


def test_some_rows_are_dropped_rather_than_cut(tmp_path):
    rows = [
        {"messages": [{"role": "user", "content": TEXTS[1]}]},
        {"instruction": TEXTS[1], "output": "Done."},
        {"prompt": "Go on.", "chosen": TEXTS[1], "rejected": "No."},
        {"text": TEXTS[1] * 11},
        {"page": {"text": TEXTS[1], "size": 3}},
    ]
    unseen.clean(scanned(tmp_path, {"a.jsonl": jsonl(rows)}), tmp_path / "clean", mode="cut")
    reasons = ["a chat, instruction or preference row"] * 3 + ["cut too often", None]
    assert [entry.get("reason") for entry in removed(tmp_path)] == reasons
    assert json.loads((tmp_path / "clean/a.jsonl").read_text())["page"]["size"] == 3


@pytest.mark.parametrize("mode", ["drop", "cut"])
def test_parquet_keeps_its_schema_and_codec(tmp_path, mode):
    columns = {
        "text": pa.array(TEXTS, pa.large_string()),
        "source": pa.array(list("abab")).dictionary_encode(),
        "when": pa.array([1, 2, 3, 4], pa.timestamp("ns", "UTC")),
        "tags": pa.array([[1], [2], None, []], pa.list_(pa.int8())),
    }
    table, sink = pa.table(columns, metadata={"owner": "us"}), pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    scan = scanned(tmp_path, {"a.parquet": sink.getvalue().to_pybytes()})
    unseen.clean(scan, tmp_path / "clean", mode=mode)
    before, after = (pq.ParquetFile(tmp_path / side / "a.parquet") for side in ("corpus", "clean"))
    assert after.schema_arrow.equals(before.schema_arrow, check_metadata=True)
    assert after.metadata.row_group(0).column(0).compression == "ZSTD"
    assert after.read()["when"].cast("int64").to_pylist() == (
        [1, 4] if mode == "drop" else [1, 2, 4]
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spreadsheets_title_encoding_and_line_ends_stay(tmp_path, encoding):
    head, kept = "Export of pages\r\nid;text\r\n", "2;Un café, s'il vous plaît\r\n"
    scan = scanned(tmp_path, {"a.csv": f"{head}1;{QUESTION}\r\n{kept}".encode(encoding)})
    unseen.clean(scan, tmp_path / "clean")
    assert (tmp_path / "clean/a.csv").read_bytes() == (head + kept).encode(encoding)


@pytest.mark.parametrize("name", NESTED_FORMATS)
def test_a_shard_with_nothing_left_is_still_readable(tmp_path, name):
    unseen.clean(scanned(tmp_path, {name: FORMATS[name](ROWS[1:3])}), tmp_path / "clean")
    left = read_all(open_shard(tmp_path / "clean" / name))
    assert not left.documents and not left.skipped


@pytest.mark.parametrize("change", ["edit", "add", "delete"])
def test_a_corpus_that_changed_is_refused(tmp_path, change):
    scan = scanned(tmp_path, {"a.jsonl": jsonl(ROWS), "b.jsonl": jsonl(ROWS)})
    if change == "delete":
        (tmp_path / "corpus/b.jsonl").unlink()
    else:
        write(tmp_path / f"corpus/{'b' if change == 'edit' else 'bb'}.jsonl", jsonl(ROWS[::-1]))
    with pytest.raises(UnseenError, match=r"has changed since the scan: .*b\.jsonl"):
        unseen.clean(scan, tmp_path / "clean")
    assert not list(tmp_path.glob("clean*"))


def test_what_would_lose_or_miss_data_is_refused(tmp_path):
    scan = scanned(tmp_path, {"a.jsonl.gz": gzip.compress(jsonl(ROWS))[:-20]})
    for out, cause in [("clean", "truncated"), ("corpus", "not empty"), ("corpus/in", "inside")]:
        with pytest.raises(UnseenError, match=cause):
            unseen.clean(scan, tmp_path / out)
    with pytest.raises(UnseenError, match="only a sample"):
        unseen.clean(rescan(tmp_path, "corpus", sample=0.9), tmp_path / "clean")
    assert {path.name for path in tmp_path.iterdir()} == {"corpus", "quiz.jsonl", "scan-corpus"}


def test_a_clean_stopped_while_it_tidies_up_can_be_run_again(tmp_path, monkeypatch):
    def stop(store, name):
        if name.endswith("/finished") and (tmp_path / "clean").exists():
            raise KeyboardInterrupt
        delete(store, name)

    scan, delete = scanned(tmp_path, {"a.jsonl": jsonl(ROWS)}), Disk.delete
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Disk, "delete", stop)
        unseen.clean(scan, tmp_path / "clean")
    assert unseen.clean(scan, tmp_path / "clean").dropped == 20
    assert not list(tmp_path.glob(".*"))


def test_kinds_scores_and_a_review_choose_what_goes(tmp_path):
    rows = [{"text": text} for text in (QUESTION, QUESTION.replace("48", "65"), OTHER)]
    scan = scanned(tmp_path, {"a.jsonl": jsonl(rows)})
    pair = {"benchmark": "quiz", "item_id": "fjord", "file": scan.matches[0].file, "row": 2}

    def dropped(mark=None, **options):
        if mark:
            review = {"format": "unseen-review", "format_version": 1, "marks": [pair | mark]}
            options["review"] = write(tmp_path / "review.json", json.dumps(review).encode())
        return unseen.clean(scan, dry_run=True, **options).dropped

    assert (dropped(), dropped(kinds="template"), dropped(kinds=["exact,template"])) == (3, 1, 3)
    assert dropped({"mark": "wrong"}) == 2
    assert dropped({"mark": "right"}, certainty="certain") >= 2
    with pytest.raises(UnseenError, match="not in the scan"):
        dropped({"mark": "wrong", "row": 9})
    with pytest.raises(UnseenError, match="unknown kind 'copy'"):
        dropped(kinds="copy")


def test_the_command_works_from_another_folder_and_writes_the_unseen_items(
    tmp_path, run, monkeypatch
):
    write(tmp_path / "quiz.jsonl", jsonl(ITEMS))
    write(tmp_path / "corpus/a.jsonl", jsonl(ROWS))
    (elsewhere := tmp_path / "elsewhere").mkdir()

    def printed(folder, arguments):
        monkeypatch.chdir(folder)
        code, out, error = run(*arguments.split())
        assert code == 0, error
        return out

    printed(tmp_path, "scan corpus --against quiz.jsonl --out scan --depth lexical")
    dry = printed(elsewhere, "clean ../scan --out clean --mode cut --dry-run --json")
    assert json.loads(dry)["cut"] == 10 and not any(elsewhere.iterdir())
    done = printed(elsewhere, "clean ../scan --out clean --benchmark-out rest.jsonl")
    assert "40 documents: 20 dropped" in done
    assert json.loads((elsewhere / "rest.jsonl").read_text()) == ITEMS[1]


def test_a_row_that_the_reader_takes_leniently_can_be_tagged(tmp_path):
    scan = scanned(tmp_path, {"a.jsonl": jsonl(ROWS[:1]) + b"\x1a" + jsonl(ROWS[1:2])})
    assert unseen.clean(scan, tmp_path / "clean", mode="tag").tagged == 1


def test_a_row_with_a_stray_carriage_return_can_be_dropped(tmp_path):
    reader = open_shard(write(tmp_path / "a.csv", b"text\n\r\rabc\nkept\n"))
    rewrite(reader, Changes([0], lambda *_: None), tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == b"text\nkept\n"
