"""A gate passes only if everything was checked. The examples are model-written."""

import gzip
import json
import shutil
import subprocess
import sys
import zlib

import brotli
import numpy as np
import pytest

import unseen
from tests.cleaning.test_real_corpora import PAGE, PROSE, QUESTION, QUESTIONS, warc
from tests.serving import opinion, serving
from tests.support import jsonl, parquet, write
from unseen.corpus.storage.streams import zstd
from unseen.scanning.running.demo import EXAMPLE

CHINESE = "一个养蜂人把四十八罐蜂蜜带到港口市场，每罐卖七个硬币，她一共能得到多少个硬币？"
RUSSIAN = "Пчеловод привёз на рынок сорок восемь банок мёда. Сколько монет он выручит за весь мёд?"
LINES = 'Read the note:\n"Nine kites rose\tover the quay."\nHow many kites stayed, $x \\neq 3$?'
SHORT = "who painted the harbour mural in old grimsby"
POLISH = "Żółw przeszedł pięćdziesiąt metrów w ciągu ośmiu minut. Jaką odległość pokona w godzinę?"
FRENCH = "Élodie achète trois crêpes à côté du théâtre. Combien dépense-t-elle après la réduction ?"
AROUND = {
    FRENCH: "Les élèves répondent à la question, et le maître corrige les réponses de chacun."
}
ITEMS = [QUESTION, CHINESE, RUSSIAN, LINES, SHORT, POLISH, FRENCH]


@pytest.fixture
def gate(tmp_path, run):
    quiz = write(tmp_path / "quiz.jsonl", jsonl({"question": text} for text in ITEMS))

    def gate(files, *flags):
        """The exit code, the matches and stderr."""
        for name, data in files.items():
            write(tmp_path / "corpus" / name, data)
        out, common = tmp_path / "scan", ["--depth", "lexical", "--fail-above", 0]
        code, _, said = run(
            "scan", tmp_path / "corpus", "--against", quiz, "--out", out, *common, *flags
        )
        return code, unseen.read_result(out).matches if code != 2 else [], said

    return gate


def chat(text):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Let me see."}]


@pytest.mark.parametrize("item", range(len(ITEMS)))
@pytest.mark.parametrize(
    "stored",
    [json.dumps, ascii, lambda turns: json.dumps(json.dumps(turns, separators=(",", ":")))],
    ids=["json", "python", "twice"],
)
def test_a_chat_stored_as_a_string_is_read_through_its_escapes(gate, stored, item):
    text = stored(chat(ITEMS[item]))
    code, (match,), _ = gate({"a.jsonl": jsonl([{"blob": text}])})
    assert (code, match.item_id, match.kind, match.certainty) == (1, str(item), "exact", "certain")
    assert text[match.start : match.end] == match.excerpt
    assert "user" not in match.excerpt and "assistant" not in match.excerpt


@pytest.mark.parametrize(
    ("item", "encoding"), [(1, "gb18030"), (2, "cp1251"), (2, "koi8-r"), (2, "shift_jis")]
)
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
def test_another_encoding_is_read_or_named_but_never_passes(gate, name, item, encoding):
    def saved(texts):
        rows = {"a.txt": texts, "a.csv": ["text", *texts]}.get(name)
        return ("\n".join(rows) if rows else jsonl({"text": t} for t in texts).decode()).encode(
            encoding
        )

    code, matches, said = gate({name: saved([ITEMS[item]] * 20)})
    assert (code, {match.item_id for match in matches}) == (1, {str(item)}) or (
        encoding == "shift_jis" and code in (2, 3) and name in said
    )
    late = saved([PROSE.replace(",", "")] * 200 + [ITEMS[item]])  # past what tells the encoding
    code, matches, said = gate({name: late})
    assert code == 3 and name in said and "not UTF-8" in said and "gate undecided" in said


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (POLISH, "cp1250"),
        (POLISH, "iso8859-2"),
        (FRENCH, "mac-roman"),
        (FRENCH, "cp850"),
        (RUSSIAN, "iso8859-5"),
    ],
)
def test_so_is_one_that_differs_from_windows_1252_in_a_few_letters(gate, text, encoding):
    (match,) = gate({"a.txt": f"{text}\n{AROUND.get(text, '')}".encode(encoding)})[1]
    assert (match.item_id, match.kind) == (str(ITEMS.index(text)), "exact")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
@pytest.mark.parametrize(
    ("first", "appended"),
    [*(([PROSE] * 400, text) for text in ITEMS[:3]), ([SHORT], PROSE)],
    ids=["English", "Chinese", "Russian", "before"],
)
def test_utf_16_appended_to_utf_8_never_passes(gate, name, encoding, first, appended):
    def saved(texts):
        lines = (
            json.dumps({"text": t}, ensure_ascii=False) if "json" in name else t for t in texts
        )
        return "".join(line.replace(",", "") + "\n" for line in lines)

    data = saved(["text"] * ("csv" in name) + first).encode() + saved([appended]).encode(encoding)
    code, _, said = gate({name: data, "z.jsonl": jsonl([{"text": PROSE}])})
    assert code in (1, 3) and name in said


def test_a_licence_or_a_notice_among_texts_is_one_of_them(gate):
    names = ["LICENSE", "notice.txt", "chapter.asc"]
    files = dict.fromkeys(names, QUESTION.encode()) | {"a.txt": PROSE.encode()}
    assert len(gate(files)[1]) == len(names)


def test_a_column_of_bytes_is_read_in_its_own_encoding(gate):
    rows = [{"text": PROSE, "raw": CHINESE.encode("gb18030"), "hash": bytes(range(99, 255))}]
    assert [(m.item_id, m.field) for m in gate({"a.parquet": parquet(rows)})[1]] == [("1", "raw")]


@pytest.mark.parametrize("save", [jsonl, parquet])
@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    ("extra", "field"),
    [
        ({"metadata": {"original_question": QUESTION}}, "metadata.original_question"),
        ({"stats": {"seeds": ["a", SHORT]}}, "stats.seeds[1]"),
        ({"source": SHORT}, "source"),
        ({"meta": {"seed": SHORT.replace(" ", "\n")}}, "meta.seed"),
        ({"tokens": QUESTION.split()}, "tokens"),
        ({"pairs": {QUESTION: "118"}}, "pairs.(key)"),
    ],
)
def test_prose_is_read_wherever_it_is_unless_a_field_is_named(gate, save, rows, extra, field):
    files = {"a.data": save([{"text": PROSE} | extra] * rows)}
    code, matches, _ = gate(files)
    assert (code, len(matches), {match.field for match in matches}) == (1, rows, {field})
    assert gate(files, "--text-field", "text")[:2] == (0, [])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", jsonl([{"text": PROSE}]) + json.dumps({"text": LINES})[:-2].encode()),
        ("a.csv", f"id,text\n1,Fine.\n2,{QUESTION}\n".encode()),
        ("b.csv", f'"{QUESTION}"\nid,text\n1,Fine.\n2,Also fine.\n'.encode()),
        (".extra.jsonl", jsonl([{"text": QUESTION}])),
        (".old/a.jsonl", jsonl([{"text": QUESTION}])),
    ],
)
def test_broken_rows_titles_and_hidden_files_are_searched_and_cleaned(gate, tmp_path, name, data):
    assert gate({name: data, "z.jsonl": jsonl([{"text": PROSE}])})[0] == 1
    assert unseen.clean(tmp_path / "scan", tmp_path / "cleaned").dropped == 1
    left = (tmp_path / "cleaned" / name).read_text()
    assert "kites" not in left and "beehives" not in left


def test_a_broken_line_with_no_item_is_named_and_passes(gate):
    code, _, said = gate({"a.jsonl": jsonl([{"text": PROSE}]) + b'{"text": "cut sho\n'})
    assert code == 0 and "a.jsonl, line 2" in said


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("br", brotli.compress),
        ("zstd", zstd.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
        ("br", lambda data: data),
    ],
)
def test_a_packed_page_is_read(gate, coding, pack):
    headers = ("Content-Type", "text/html"), ("Content-Encoding", coding)
    code, matches, _ = gate({"a.warc.gz": warc([pack(PAGE.encode())], "response", True, headers)})
    assert (code, len(matches)) == (1, 1)


@pytest.mark.parametrize(
    ("files", "flags", "named"),
    [
        ({"b.pdf": b"%PDF-1.7 \0\1"}, [], "b.pdf"),
        ({"b.jsonl.gz": gzip.compress(jsonl([{"text": PROSE}] * 9))[:-12]}, [], "truncated"),
        (
            {"b.jsonl": jsonl([{"text": PROSE}, {"input_ids": [5, 6], "note": PROSE}])},
            [],
            "token ids",
        ),
        ({"b.csv": b"n,input_ids\n" + b'1,"[101, 7, 9, 102]"\n' * 20}, [], "token ids"),
        ({}, ["--sample", 0.99], "outside the sample"),
        (
            {"b.jsonl": jsonl([{"text": "Hi.", "more": PROSE * 99}])},
            ["--text-field", "text"],
            "more",
        ),
    ],
)
def test_a_gate_is_undecided_about_what_was_left_and_a_failure_wins(gate, files, flags, named):
    code, _, said = gate(files | {"a.jsonl": jsonl([{"text": PROSE}] * 5)}, *flags)
    assert code == 3 and "gate undecided" in said and named in said and "passed" not in said
    assert gate({"a.jsonl": jsonl([{"text": QUESTION}] * 5)}, *flags)[0] == 1


@pytest.mark.parametrize("row", [{"text": SHORT}, {"messages": chat(SHORT.title() + "?")}])
def test_a_row_or_turn_that_is_the_item_is_certain(gate, row):
    assert gate({"a.jsonl": jsonl([row])}, "--certainty", "certain")[0] == 1
    (match,) = gate({"a.jsonl": jsonl([{"text": f"{PROSE}\n\n{SHORT}?\n\n{PROSE}"}])})[1]
    assert match.certainty == "likely"


@pytest.mark.parametrize("ids", [[101, 7, 9], np.arange(30), "[101, 7, 9, 102]"])
@pytest.mark.parametrize("more", [{}, {"source": "a mix of several sets"}])
def test_token_ids_are_refused(tmp_path, ids, more):
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": QUESTION}]))
    scanner = unseen.Scanner(quiz, depth="lexical")
    for batch in ([{"input_ids": ids} | more] * 20, [[101, 7, 9]]):
        with pytest.raises(unseen.UnseenError, match="token ids"):
            scanner.match(batch)
    assert scanner.match([{"input_ids": ids, "text": QUESTION}])[0]


def test_the_functions_warn_of_what_the_commands_report(tmp_path):
    quiz = write(tmp_path / "quiz.jsonl", jsonl([{"question": QUESTION}]))
    write(tmp_path / "corpus/a.jsonl", jsonl([{"text": PROSE}]))
    write(tmp_path / "corpus/b.pdf", b"%PDF-1.7 " + QUESTION.encode())
    with pytest.warns(unseen.UnseenWarning, match=r"skipped, in 1 place\n.*b\.pdf") as said:
        result = unseen.scan(tmp_path / "corpus", quiz, depth="lexical")
    assert said[0].filename == __file__
    with pytest.warns(unseen.UnseenWarning, match="left out"):
        unseen.clean(result, tmp_path / "cleaned")
    assert [path.name for path in (tmp_path / "cleaned").iterdir()] == ["a.jsonl"]


@pytest.mark.parametrize("missing", [{"unchecked_bytes": 9}, {"models": {"m": "unavailable"}}])
def test_a_stored_scan_that_lacked_a_model_is_not_taken_for_whole(gate, tmp_path, missing):
    gate({"a.jsonl": jsonl([{"text": QUESTION}])})
    path = tmp_path / "scan/summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | missing))
    log = write(tmp_path / "log.csv", b"id,score\n0,1\n1,0\n2,0\n3,0\n4,1\n")
    for job, argument in ((unseen.clean, tmp_path / "cleaned"), (unseen.rescore, log)):
        with pytest.raises(unseen.UnseenError, match="ran without"):
            job(path.parent, argument)
    assert any("ran without" in note.text for note in unseen.report(path.parent).notes)


@pytest.mark.slow
@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize(("usable", "code"), [(0, 2), (1, 3)])
def test_a_judge_that_fails_is_no_success(run, usable, code):
    answers = iter([opinion("related")] * usable)
    with serving(lambda _: next(answers, (401, {"error": {"message": "Bad key"}}))) as server:
        flags = ["--judge", server.url, "--judge-model", "m", "--fail-above", 1]
        status, _, said = run(
            "scan", EXAMPLE / "corpus.jsonl", "--against", EXAMPLE / "quiz.jsonl", *flags
        )
    assert status == code and "Bad key" in said and "gate passed" not in said


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit")
def test_a_record_that_memory_cannot_hold_is_an_error_and_no_crash(tmp_path):
    quiz = write(tmp_path / "quiz.jsonl", jsonl({"question": text} for text in QUESTIONS))
    corpus = write(tmp_path / "a.jsonl", jsonl([{"text": PROSE * 165_000}]))
    command = [
        sys.executable,
        "-m",
        "unseen",
        "scan",
        corpus,
        "--against",
        quiz,
        "--depth",
        "lexical",
    ]
    done = subprocess.run(["prlimit", f"--as={2_200_000 << 10}", *command], capture_output=True)
    assert (done.returncode, b"out of memory" in done.stderr) == (2, True)
