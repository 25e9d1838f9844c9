"""Corpora as they really come, each written and opened again by its format's own library."""

import csv
import gzip
import io
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import zipfile

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import unseen
from tests.support import jsonl, parquet, write
from unseen.corpus import limits

NAMES = "Odile Bram Cosima Dov Elke Fitz Gwen Hugo Ines Jory Kaia Lev Mina Nils Orla Piet".split()
THINGS = """beehives canoes lanterns violins quilts anvils kites saddles barrels trowels teapots
    ladders pulleys easels sledges buoys""".split()
QUESTIONS = [
    f"{name} keeps {14 + 7 * n} {things} and lends {3 + n} {things} to a cousin of {name}. "
    f"After {name} buys {101 + 13 * n} more {things}, how many {things} does {name} have?"
    for n, (name, things) in enumerate(zip(NAMES, THINGS, strict=True))
]
QUESTION = QUESTIONS[0]
PROSE = "The harbour wall was rebuilt after the storm, with stone from the old quarry. " * 8
PAGE = f"{PROSE}\n\n{QUESTION}\n\n{PROSE}"


@pytest.fixture
def scan(tmp_path):
    quiz = write(tmp_path / "quiz.jsonl", jsonl({"question": text} for text in QUESTIONS))

    def scan(corpus="corpus", depth="lexical", **options):
        out = tmp_path / f"scan-of-{corpus}"
        return unseen.scan(tmp_path / corpus, quiz, out, depth=depth, **options)

    return scan


@pytest.fixture
def cleaned(tmp_path, scan):
    """Scans and cleans one file, checks that it rescans clean, and gives the scan and the copy."""

    def cleaned(name, data, mode="drop", **options):
        write(tmp_path / "corpus" / name, data)
        write(tmp_path / "corpus" / "other.jsonl", jsonl([{"text": PROSE}]))
        result = scan(**options)
        assert result.summary.skipped == []
        unseen.clean(result, tmp_path / "cleaned", mode=mode)
        again = scan("cleaned", **options).summary
        assert (again.matches, again.skipped) == (result.summary.matches * (mode == "tag"), [])
        return result, tmp_path / "cleaned" / name

    return cleaned


def found(result):
    return [(match.item_id, match.row) for match in result.iter_matches()]


def warc(pages, kind="conversion", packed=True, headers=(("Content-Type", "text/html"),)):
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=packed)
    writer.write_record(writer.create_warcinfo_record("pages", {"software": "a test"}))
    for n, page in enumerate(pages):
        body = page.encode() if isinstance(page, str) else page
        http = StatusAndHeaders("200 OK", list(headers), "HTTP/1.1") if kind == "response" else None
        uri = f"http://pages.example/{n}"
        writer.write_record(
            writer.create_warc_record(uri, kind, io.BytesIO(body), len(body), http_headers=http)
        )
    return out.getvalue()


def warc_pages(path):
    with path.open("rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        return [r.content_stream().read().decode() for r in records if r.rec_type != "warcinfo"]


def tar(files, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def unpacked(path):
    if zipfile.is_zipfile(path) and path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    with tarfile.open(path) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive}


def notebook(cell, printed="done\n"):
    output = nbformat.v4.new_output("stream", text=printed)
    code = nbformat.v4.new_code_cell("print(report())", outputs=[output])
    cells = [nbformat.v4.new_markdown_cell(cell.replace(". ", ".\n")), code]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()


def in_spans(text):
    return " ".join(
        f'<span class="w é" data-n="{n}>">{w}</span>' for n, w in enumerate(text.split())
    )


def in_katex(text):
    formula = (
        '<span class="katex"><span class="katex-mathml"><math xmlns="http://www.w3.org/1998/Math/'
        'MathML"><semantics><mrow><mn>{0}</mn></mrow><annotation encoding="application/x-tex">{0}'
        '</annotation></semantics></math></span><span class="katex-html" aria-hidden="true"><span '
        'class="base"><span class="strut" style="height:0.6444em;"></span><span class="mord">{0}'
        "</span></span></span></span>"
    )
    return " ".join(formula.format(w) if w.isdigit() else w for w in text.split())


WRAPPERS = {
    "vue": '<span data-v-7ba5bd90 class="w">{}</span>',
    "angular": '<span _ngcontent-c12="">{}</span>',
    "word": '<span lang=EN-US style="font-family: Times New Roman, serif">{}<o:p></o:p></span>',
}
PICTURE = r'<img src="//tex.example/7f.png" class="latex" alt="$\g<0>$" width="8" height="12" >'
MARKED_UP = {name: " ".join(map(each.format, QUESTION.split())) for name, each in WRAPPERS.items()}
MARKED_UP |= {
    "pictured formulas": re.sub(r"\d+", PICTURE, QUESTION),
    "alt": f'<img src="a.png" alt="{QUESTION}">',
    "data": f"<div class=card data-question='{QUESTION}'></div>",
}


@pytest.mark.parametrize("name", MARKED_UP)
def test_attributes_are_passed_over_unless_they_hold_prose_or_a_formula(tmp_path, scan, name):
    write(tmp_path / "corpus/a.html", (page := f"<p>{PROSE}</p>{MARKED_UP[name]}").encode())
    [match] = scan().iter_matches()
    assert (match.item_id, match.kind, match.start) == ("0", "exact", page.index("Odile"))


@pytest.mark.parametrize("markup", [in_spans, in_katex])
@pytest.mark.parametrize("name", ["page.html", "pages.jsonl"])
def test_html_is_read_through_its_markup_and_offsets_are_the_originals(cleaned, markup, name):
    page = f"<html><body><p>{PROSE}</p><p>{markup(QUESTION)}</p><p>{PROSE}</p></body></html>"
    data = page.encode() if name == "page.html" else jsonl([{"text": page}])
    result, copy = cleaned(name, data, "cut")
    [match] = result.iter_matches()
    assert (match.item_id, match.kind) == ("0", "exact")
    assert (match.start, match.end) == (page.index("Odile"), page.index("have?") + 5)
    assert "harbour" in copy.read_text("utf-8") and "Odile" not in copy.read_text("utf-8")


def test_inequalities_are_not_taken_for_tags(tmp_path):
    problem = "If 0<a and a<b but b>c, while p<i or i>q holds, which of the six values is largest?"
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": problem}]))
    texts = [problem, problem.replace("<b but b>", " ").replace("<i or i>", " ")]
    kinds = {m.row: m.kind for m in unseen.scan(texts, quiz, depth="lexical").iter_matches()}
    assert kinds[0] == "exact" != kinds.get(1)


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize(("mode", "count"), [("drop", 30), ("cut", 31), ("tag", 31)])
def test_a_wet_record_is_a_document(cleaned, mode, count, packed):
    pages = [PAGE if n == 7 else f"Page {n}. {PROSE}" for n in range(31)]
    result, copy = cleaned("a.warc.wet" + ".gz" * packed, warc(pages, packed=packed), mode)
    assert (found(result), result.summary.documents) == ([("0", 7)], 32)
    kept = warc_pages(copy)
    assert len(kept) == count
    assert kept[:7] + kept[-23:] == pages[:7] + pages[8:]


@pytest.mark.parametrize("mode", ["drop", "cut"])
def test_a_response_is_read_through_its_encodings(cleaned, mode):
    body = gzip.compress(f"<p>Café. {PAGE}</p>".encode("utf-16"))
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    headers = [("Content-Type", "text/html; charset=utf-16"), ("Content-Encoding", "gzip")]
    data = warc([chunked], "response", headers=[*headers, ("Transfer-Encoding", "chunked")])
    result, copy = cleaned("a.warc.gz", data + warc([PROSE], "response"), mode)
    assert found(result) == [("0", 0)]
    assert [page[:8] for page in warc_pages(copy)] == ["<p>Café."] * (mode == "cut") + [PROSE[:8]]


def response(block, uri=b"WARC-Target-URI: http://pages.example/\r\n"):
    """As a crawler stores what a faulty server sent, which warcio would not write."""
    head = b"WARC/1.0\r\nWARC-Type: response\r\n%bContent-Length: %d\r\n\r\n" % (uri, len(block))
    return head + block + b"\r\n\r\n"


OK, ASKED = b"HTTP/1.1 200 OK\r\n", QUESTION.encode()
RESPONSES = {
    "no address": response(OK + b"\r\n" + ASKED, uri=b""),
    "no headers": response(ASKED),
    "not utf-16": response(
        OK + b'\r\n<meta charset="utf-16">' + ASKED + b" " * (1 - len(ASKED) % 2)
    ),
    "svg": response(OK + b"Content-Type: image/svg+xml\r\n\r\n<text>" + ASKED),
    "chunks": response(
        OK + b"Transfer-Encoding: Chunked\r\n\r\n"
        b"9\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (ASKED[:9], len(ASKED) - 9, ASKED[9:])
    ),
}


@pytest.mark.parametrize("name", RESPONSES)
def test_an_odd_response_is_read(cleaned, name):
    result, _ = cleaned("a.warc", RESPONSES[name])
    assert [(match.item_id, match.kind) for match in result.iter_matches()] == [("0", "exact")]


def test_a_stray_byte_does_not_undo_a_declared_character_set(cleaned):
    body = f"Тихая гавань. {PAGE}".encode("cp1251") + b"\x98"
    data = warc([b"A" + body], "response", headers=[("Content-Type", "text/plain; charset=cp1251")])
    assert "Тихая гавань" in warc_pages(cleaned("a.warc.gz", data, "cut")[1])[0]


def test_a_named_field_leaves_pages_and_texts_read_and_notebooks_as_json(tmp_path, scan):
    write(tmp_path / "corpus/a.warc.gz", warc([QUESTIONS[0]]))
    write(tmp_path / "corpus/b.tar", tar({"a.txt": QUESTIONS[1].encode()}))
    write(tmp_path / "corpus/c.ipynb", notebook(QUESTIONS[2].replace(". ", ", ")))
    result = scan(text_fields=["cells.source"])
    assert (found(result), result.summary.skipped) == ([("0", 0), ("1", 0), ("2", 0)], [])


MEMBERS = {
    "./first.jsonl": jsonl([{"text": PROSE}, {"text": QUESTIONS[0]}, {"text": PROSE}]),
    "pages/kept.txt": PROSE.encode(),
    "../pages/gone.txt": QUESTIONS[1].encode(),
    "inner.zip": zipped({"a.parquet": parquet([{"text": PROSE}, {"text": QUESTIONS[2]}])}),
    "__MACOSX/._first.jsonl": bytes(range(8)) * 9,
}


@pytest.mark.parametrize(
    ("name", "pack"),
    [("a.tar", tar), ("a.tgz", lambda files: tar(files, "w:gz")), ("a.zip", zipped)],
)
def test_an_archive_is_read_and_written_member_by_member(cleaned, name, pack):
    result, copy = cleaned(name, pack(MEMBERS))
    assert found(result) == [("0", 1), ("1", 4), ("2", 6)]
    assert [m.doc_id for m in result.iter_matches()][:2] == ["./first.jsonl#1", "../pages/gone.txt"]
    files = unpacked(copy)
    assert list(files) == [name for name in MEMBERS if "gone" not in name]
    assert files["./first.jsonl"] == jsonl([{"text": PROSE}] * 2)
    inner = zipfile.ZipFile(io.BytesIO(files["inner.zip"])).read("a.parquet")
    assert pq.read_table(io.BytesIO(inner)).to_pylist() == [{"text": PROSE}]


def test_hidden_members_are_read_and_an_emptied_archive_rescans_clean(cleaned):
    result, copy = cleaned("a.tgz", tar({"home/.cache/the page of the day.txt": ASKED}, "w:gz"))
    assert (found(result), result.summary.fields_not_read) == ([("0", 0)], {})
    assert unpacked(copy) == {}


def test_names_in_a_zip_from_macos_stay_as_they_are(cleaned):
    data = zipped({"cafXX.txt": PROSE, "b.txt": QUESTION}).replace(b"cafXX", "café".encode())
    assert list(unpacked(cleaned("a.zip", data)[1])) == ["café.txt"]


def test_mustard_does_not_make_a_text_a_tar(cleaned):
    assert found(cleaned("a.txt", b"mustard ".rjust(264) + ASKED)[0]) == [("0", 0)]


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth > 1 else {"a.txt": QUESTION})


TWO = tar({"a.txt": PROSE.encode(), "b.txt": PAGE.encode()})
HALF_A_BODY = gzip.compress(random.Random(0).randbytes(9000).hex().encode() + ASKED)[:5000]
UNREADABLE = {
    "body.warc": (response(OK + b"Content-Encoding: gzip\r\n\r\n" + HALF_A_BODY), "truncated"),
    "cut-in-a-member.tar": (TWO[:2500], "truncated or damaged"),
    "cut-in-a-header.tar": (TWO[:1600], "truncated or damaged"),
    "bad-header.tar": (TWO[:1536] + b"?" * 200 + TWO[1736:], "truncated or damaged"),
    "cut.zip": (zipped(MEMBERS)[:-30], "truncated or damaged"),
    "deep.zip": (nested(limits.MAX_ARCHIVE_DEPTH + 1), "nested deeper than the limit of 3"),
    "cut.warc": (warc([PROSE, PAGE], packed=False)[:-200], "truncated"),
    "long.warc": (warc([PAGE], packed=False).replace(PAGE.encode(), PAGE.encode() * 2), "length"),
    "paper.warc": (warc([b"%PDF-1.7"], "response", packed=False), "binary data"),
    "cut.ipynb": (notebook(PAGE)[:-40], "notebook is damaged"),
    "odd.ipynb": (b'{"nbformat": 4, "nbformat_minor": 5, "cells": [7]}', "notebook is damaged"),
    "deep.ipynb": (b'{"cells": ' + b"[" * 500 + b"]" * 500 + b"}", "nested deeper"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_of_a_container_is_reported(tmp_path, scan, name):
    data, reason = UNREADABLE[name]
    write(tmp_path / "corpus" / name, data)
    write(tmp_path / "corpus" / "other.txt", PROSE.encode())
    [skipped] = scan().summary.skipped
    assert name in skipped.file and reason in skipped.reason


def test_sizes_past_the_limits_are_refused(tmp_path, scan, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBER_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1000)
    files = {"a.tar": TWO, "b.warc": warc([PAGE]), "c.ipynb": notebook(PAGE)}
    for name, data in files.items():
        write(tmp_path / "corpus" / name, data)
    reasons = [each.reason for each in scan().summary.skipped]
    assert len(reasons) == 3 and all("larger than the limit" in each for each in reasons)


@pytest.mark.parametrize("mode", ["drop", "cut", "tag"])
def test_a_notebook_is_its_cells_and_their_outputs(cleaned, mode):
    result, copy = cleaned("a.ipynb", notebook(PAGE, printed=QUESTIONS[1]), mode)
    fields = [(match.item_id, match.field) for match in result.iter_matches()]
    assert fields == [("0", "cells[0].content"), ("1", "cells[1].outputs[0]")]
    assert copy.exists() == (mode != "drop")
    if mode != "drop":
        nbformat.validate(written := nbformat.read(copy, 4))
        # What follows a question, and prints its like, may be its solution.
        assert written.cells[1].source == "print(report())" * (mode == "tag")
        assert ("unseen_matches" in written.metadata) == (mode == "tag")


def test_a_notebook_s_json_outputs_and_tracebacks_are_read(cleaned):
    shown = nbformat.v4.new_output("display_data", {"application/json": {"a": [QUESTIONS[0]]}})
    error = nbformat.v4.new_output("error", ename="E", evalue="", traceback=["", QUESTIONS[1]])
    cell = nbformat.v4.new_code_cell("show()", outputs=[shown, error])
    data = nbformat.writes(nbformat.v4.new_notebook(cells=[cell])).encode()
    result, copy = cleaned("a.ipynb", data, "cut")
    assert found(result) == [("0", 0), ("1", 0)]
    nbformat.validate(nbformat.read(copy, 4))


def test_a_data_set_of_notebooks_has_one_on_each_line(cleaned):
    rows = [{"cells": [{"cell_type": "markdown", "source": text}]} for text in (PROSE, QUESTION)]
    result, copy = cleaned("a.jsonl", jsonl(rows), "cut")
    assert (found(result), copy.read_bytes()) == ([("0", 1)], jsonl(rows[:1]))


def test_a_json_file_that_is_read_as_text_is_not_cut_into_invalid_json(cleaned):
    package = {"name": "pears", "description": f"{PROSE}{QUESTION} {PROSE}"}
    assert not cleaned("package.json", json.dumps(package, indent=2).encode(), "cut")[1].exists()


def test_escapes_in_a_json_file_hide_no_words(cleaned):
    data = json.dumps({"posts": [{"body": QUESTION.replace(" ", "\n", 9) + PROSE}]}, indent=2)
    [match] = cleaned("a.json", data.encode())[0].iter_matches()
    assert (match.kind, match.field) == ("exact", "posts[0].body")


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("pack", [jsonl, parquet])
def test_long_prose_is_read_whatever_its_field(tmp_path, scan, pack, rows):
    row = {"answer": "12", "thinking": QUESTIONS[0], "Complex_CoT": QUESTIONS[1]}
    row |= {"source": QUESTIONS[2], "meta": {"note": QUESTIONS[3]}}
    write(tmp_path / "corpus" / "a.data", pack([row] * rows))
    result = scan()
    assert {m.field for m in result.iter_matches()} == {
        "thinking",
        "Complex_CoT",
        "source",
        "meta.note",
    }
    assert result.summary.fields_not_read == {}


def test_a_source_tree_is_all_documents(tmp_path, cleaned):
    package = {"name": "pears", "description": "A small tool that counts pears", "private": True}
    write(tmp_path / "corpus/package.json", json.dumps(package, indent=2).encode())
    write(tmp_path / "corpus/tsconfig.json", b'{\n  // strict\n  "compilerOptions": {},\n}\n')
    write(tmp_path / "corpus/README.md", PROSE.encode())
    write(tmp_path / "corpus/data/README.md", QUESTIONS[1].encode())
    write(tmp_path / "corpus/data/rows.jsonl", jsonl([{"text": PROSE}]))
    result, copy = cleaned("docs/README.md", PAGE.encode())
    assert found(result) == [("0", 0)]
    assert result.summary.ignored_files == [str(tmp_path / "corpus/data/README.md")]
    assert not copy.exists()
    assert json.loads((tmp_path / "cleaned/package.json").read_bytes()) == package
    assert (tmp_path / "cleaned/README.md").read_text() == PROSE


def test_a_text_may_open_with_a_line_of_json(cleaned):
    result, _ = cleaned("a.txt", f'{{"title": "Notes"}}\n{PAGE}'.encode())
    assert found(result) == [("0", 0)]


def test_rows_may_end_with_cr_around_a_cell_of_two_lines(cleaned):
    data = f'id,text\ra,"One line.\nAnother."\rb,"{QUESTION}"\rc,Last.\r'.encode()
    result, copy = cleaned("a.csv", data)
    assert found(result) == [("0", 1)]
    rows = list(csv.reader(io.StringIO(copy.read_text(), newline="")))
    assert rows == [["id", "text"], ["a", "One line.\nAnother."], ["c", "Last."]]


STRAY = ['"Hello, she said', "A plain row", QUESTION, 'A nail of 5"', "The last row"]


def test_a_stray_quote_in_a_tsv_joins_no_rows(cleaned):
    lines = ["id\ttext\n", *(f"{n}\t{text}\n" for n, text in enumerate(STRAY))]
    result, copy = cleaned("a.tsv", "".join(lines).encode())
    assert (found(result), result.summary.documents) == ([("0", 2)], 6)
    assert copy.read_text() == "".join(lines[:3] + lines[4:])


def test_stray_quotes_late_in_a_tsv_are_named_as_a_doubt(tmp_path, scan):
    rows = "".join(f"{n}\t{text}\n" for n, text in enumerate([PROSE] * 200 + STRAY))
    write(tmp_path / "corpus/a.tsv", f"id\ttext\n{rows}".encode())
    [doubt] = scan().summary.unparsed
    assert doubt.endswith('line 202: these 4 lines may be one quoted row, or rows with a stray "')


def test_stray_quotes_in_a_tsv_of_one_column_are_named_as_a_doubt(tmp_path, scan):
    write(tmp_path / "corpus/a.tsv", f'text\n"Hello\n{QUESTION}\nA 5" nail\n{PROSE}\n'.encode())
    summary = scan().summary
    assert summary.matches == 1 and "line 2: these 3 lines may be" in summary.unparsed[0]


LINES = [f"Line {n}. {PROSE}\r\n" if n != 9 else f"{QUESTION}\r\n" for n in range(60)]


def test_a_text_may_have_a_document_on_each_line(cleaned):
    result, copy = cleaned("a.txt", "".join(LINES).encode(), lines=True)
    assert found(result) == [("0", 9)]
    assert copy.read_bytes().decode() == "".join(LINES[:9] + LINES[10:])


@pytest.mark.parametrize(("mode", "rows"), [("drop", (1, 0)), ("tag", (2, 1))])
def test_a_saved_data_set_loads_after_cleaning(tmp_path, scan, mode, rows):
    datasets = pytest.importorskip("datasets")
    parts = {"train": [PROSE, QUESTION], "test": [QUESTION]}
    saved = {name: datasets.Dataset.from_dict({"text": texts}) for name, texts in parts.items()}
    datasets.DatasetDict(saved).save_to_disk(tmp_path / "corpus")
    unseen.clean(scan(), tmp_path / "cleaned", mode=mode)
    before, after = (datasets.load_from_disk(tmp_path / name) for name in ("corpus", "cleaned"))
    assert (len(after["train"]), len(after["test"])) == rows
    assert after["train"][0]["text"] == PROSE
    assert after["train"]._fingerprint != before["train"]._fingerprint


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_are_cleaned(tmp_path):
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": QUESTION}]))
    folder, name = tmp_path / os.fsdecode(b"donn\xe9es"), os.fsdecode(b"caf\xe9.jsonl")
    write(folder / name, jsonl([{"text": QUESTION}, {"text": PROSE}]))
    unseen.scan(folder, quiz, tmp_path / "scan", depth="lexical")
    unseen.clean(tmp_path / "scan", tmp_path / "cleaned")
    assert (tmp_path / "cleaned" / name).read_bytes() == jsonl([{"text": PROSE}])


@pytest.mark.slow
@pytest.mark.parametrize("keeps_dictionary", [False, True])
def test_a_text_repeated_in_parquet_is_unpacked_a_little_at_a_time(tmp_path, keeps_dictionary):
    texts = pa.DictionaryArray.from_arrays([0] * 20_000, ["word " * 10_000])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=keeps_dictionary)
    script = """
import sys, pyarrow as pa
from tests.support import CorpusFields, open_shard, parse
chunks = open_shard(sys.argv[1]).chunks()
rows = sum(len(parse("a", chunk, CorpusFields()).batch) for chunk in chunks)
print(rows, pa.default_memory_pool().max_memory())
"""
    command = [sys.executable, "-c", script, tmp_path / "a.parquet"]
    rows, peak = map(int, subprocess.run(command, capture_output=True, check=True).stdout.split())
    assert rows == 20_000
    assert peak < 50 << 20  # of 1 GB


@pytest.mark.slow
def test_one_scan_with_no_flags_finds_an_item_in_each_format(tmp_path, scan):
    datasets = pytest.importorskip("datasets")
    q = iter(QUESTIONS)
    gzipped = [("Content-Type", "text/html"), ("Content-Encoding", "gzip")]
    files = {
        "spans.html": f"<p>{in_spans(next(q))}</p>".encode(),
        "katex.html": f"<p>{in_katex(next(q))}</p>".encode(),
        "a.warc.wet.gz": warc([PROSE, next(q)]),
        "a.warc.gz": warc(
            [gzip.compress(t.encode()) for t in (PROSE, next(q))], "response", headers=gzipped
        ),
        "a.tar": tar({"a.txt": PROSE.encode(), "b.txt": next(q).encode()}),
        "a.zip": zipped({"a.txt": PROSE, "b.txt": next(q)}),
        "a.ipynb": notebook(next(q)),
        "thoughts.jsonl": jsonl([{"answer": PROSE}, {"answer": "9", "thinking": next(q)}]),
        "docs/README.md": next(q).encode(),
        "package.json": json.dumps({"name": "a", "description": next(q)}, indent=2).encode(),
        "notes.txt": f'{{"a": 1}}\n{next(q)}'.encode(),
        "mac.csv": f'id,text\ra,"One.\nTwo."\rb,"{next(q)}"\r'.encode(),
        "stray.tsv": f'id\ttext\na\t"Hello\nb\t{next(q)}\nc\tBye"\n'.encode(),
        "a.parquet": parquet([{"text": PROSE}, {"text": next(q)}]),
    }
    for name, data in files.items():
        write(tmp_path / "corpus" / name, data)
    datasets.Dataset.from_dict({"text": [PROSE, next(q)]}).save_to_disk(tmp_path / "corpus/saved")
    result = scan(depth=None)
    same = {int(match.item_id) for match in result.iter_matches() if match.kind == "exact"}
    assert (same, result.summary.skipped) == (set(range(len(files) + 1)), [])

    unseen.clean(result, out := tmp_path / "cleaned")
    assert warc_pages(out / "a.warc.wet.gz") == warc_pages(out / "a.warc.gz") == [PROSE]
    assert unpacked(out / "a.tar") == unpacked(out / "a.zip") == {"a.txt": PROSE.encode()}
    assert pq.read_table(out / "a.parquet")["text"].to_pylist() == [PROSE]
    assert list(datasets.load_from_disk(out / "saved")["text"]) == [PROSE]
    again = scan("cleaned", depth=None).summary
    assert (again.matches, again.skipped) == (0, [])
