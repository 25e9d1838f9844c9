"""A corpus that is kept only as token ids."""

import json
import pickle
from array import array

import pytest
from tokenizers import ByteLevelBPETokenizer

import unseen
from tests.scanning.test_scan import FILLER, PLANTED, QUESTIONS, QUIZ, ROWS, pairs, scan
from tests.support import FORMATS, jsonl, write

END, PAD = 0, 1


def trained(path, size):
    tokenizer = ByteLevelBPETokenizer()
    texts = [row["text"] for row in ROWS]
    tokenizer.train_from_iterator(texts, size, show_progress=False, special_tokens=["<e>", "<p>"])
    path.parent.mkdir(exist_ok=True)
    tokenizer.save(str(path))
    return lambda text: tokenizer.encode(text).ids


@pytest.fixture
def encode(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return trained(tmp_path / "model/tokenizer.json", 600)


def rows_of(encode):
    """As a trainer has them: padded, with a mask and labels."""
    padded = ([*encode(row["text"]), END, PAD, PAD] for row in ROWS)
    return [
        {"input_ids": ids, "attention_mask": [1] * len(ids), "labels": [-100] * 5 + ids[5:]}
        for ids in padded
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "file.arrow", "a.csv"])
@pytest.mark.parametrize("mode", ["drop", "cut"])
def test_rows_are_decoded_and_clean_drops_them_whole(tmp_path, encode, name, mode):
    rows = rows_of(encode)
    result = scan(write(tmp_path / "in" / name, FORMATS[name](rows)), "scan", tokenizer="model")
    assert pairs(result) == PLANTED and "labels" not in result.summary.fields_read
    assert QUESTIONS[0].rstrip("?") in result.matches[0].excerpt
    assert unseen.clean("scan", "cleaned", mode=mode).dropped == 10
    after = scan("cleaned", tokenizer=tmp_path / "model/tokenizer.json")
    assert (after.summary.documents, after.matches) == (90, [])
    if name == "a.jsonl":
        kept = (row for n, row in enumerate(rows) if n % 10 != 3)
        assert (tmp_path / "cleaned" / name).read_bytes() == jsonl(kept)


def test_packed_documents_targets_and_pairs_are_read(encode):
    rows = [
        {"input_ids": [*encode("Packed"), END, *encode(QUESTIONS[0]), END, *encode(FILLER)]},
        {"input_ids": encode(FILLER), "labels": encode(QUESTIONS[1])},
        {"chosen_input_ids": encode(FILLER), "rejected_input_ids": encode(QUESTIONS[2])},
        {"text": FILLER, "input_ids": [encode(FILLER), encode(QUESTIONS[3])]},
        {"input_ids": [PAD, PAD]},
    ]
    scanner = pickle.loads(pickle.dumps(unseen.Scanner(QUIZ, depth="lexical", tokenizer="model")))
    assert scanner.keep(rows) == [False] * 4 + [True]
    assert scanner.match(rows)[0][0].kind == "exact"


def test_ids_in_another_form_are_read_or_refused_and_never_pass_unread(encode):
    ids, scanner = encode(QUESTIONS[0]), unseen.Scanner(QUIZ, depth="lexical", tokenizer="model")
    floats = [float(each) for each in ids]
    # Like a tensor, an `array` is no list.
    assert scanner.keep({"input_ids": [floats, str(floats), array("l", ids)]}) == [False] * 3
    for value in ([*ids, None], [*ids, 0.5], list(map(str, ids)), " ".join(map(str, ids)), b"\0\1"):
        with pytest.raises(unseen.UnseenError, match="input_ids is not a list of whole numbers"):
            scanner.keep([{"input_ids": value, "title": "Hello"}])
    scanner = unseen.Scanner(QUIZ, depth="lexical", tokenizer="model", text_fields="packed")
    assert scanner.keep([{"packed": ids}]) == [False]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    "layout",
    [
        lambda ids: {"system_prompt": FILLER, "input_ids": ids},
        lambda ids: {"prompt": FILLER, "completion_ids": ids},
        lambda ids: {"prompt": FILLER, "response": {"token_ids": ids}},
        lambda ids: {"prompt": FILLER, "messages": [{"role": "user", "input_ids": ids}]},
        lambda ids: {"inputs": ids, "targets": ids[:3]},
    ],
)
def test_ids_beside_a_prompt_never_pass_unread(run, tmp_path, encode, name, layout):
    corpus = write(tmp_path / name, FORMATS[name]([layout(encode(row["text"])) for row in ROWS]))
    code, out, err = run("scan", corpus, "--against", QUIZ, "--depth", "lexical", "--fail-above", 0)
    assert code > 1 and "--tokenizer" in out + err
    assert pairs(scan(corpus, tokenizer="model")) == PLANTED
    with pytest.raises(unseen.UnseenError, match="--tokenizer"):
        unseen.Scanner(QUIZ, depth="lexical").keep([layout(encode(QUESTIONS[0]))])


def test_a_prompt_beside_unread_ids_is_still_scanned(encode):
    rows = [{"prompt": row["text"], "input_ids": encode(FILLER)} for row in ROWS]
    result = scan(rows)
    assert pairs(result) == PLANTED and result.summary.fields_not_read == {"input_ids": 100}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_a_cut_leaves_no_item_in_the_ids_beside_its_text(tmp_path, encode, name):
    texts = [f"{FILLER * 20}\n\n{row['text']}" for row in ROWS]
    rows = [{"text": text, "input_ids": encode(text)} for text in texts]
    scan(write(tmp_path / "in" / name, FORMATS[name](rows)), "scan")
    unseen.clean("scan", "cleaned", mode="cut")
    after = scan("cleaned", tokenizer="model")
    assert (after.summary.documents, after.matches) == (90, [])


def test_another_tokenizer_is_noticed(run, tmp_path, encode):
    write(tmp_path / "a.jsonl", jsonl(rows_of(encode)))
    command = "scan", "a.jsonl", "--against", QUIZ, "--depth", "lexical", "--out", "scan"
    assert "give --tokenizer" in run(*command)[2]
    assert "The café by the river" in run(*command, "--tokenizer", "model", "--dry-run")[1]
    assert json.loads(run(*command, "--tokenizer", "model", "--json")[1])["matches"] == 10
    trained(tmp_path / "model/tokenizer.json", 270)
    code, _, err = run(*command, "--tokenizer", "model")
    assert code == 2 and "a.jsonl, line 1: input_ids has the id" in err and "only 270" in err
    code, _, err = run(*command, "--tokenizer", write(tmp_path / "broken.json", b"{}"))
    assert code == 2 and "cannot load the tokenizer" in err


def test_a_job_array_is_merged_from_another_folder(tmp_path, encode, monkeypatch):
    write(tmp_path / "a.jsonl", jsonl(rows_of(encode)))
    unseen.scan_part("a.jsonl", QUIZ, "parts", "0/1", depth="lexical", tokenizer="model")
    monkeypatch.chdir(tmp_path / "model")
    assert pairs(unseen.merge(tmp_path / "parts")) == PLANTED
