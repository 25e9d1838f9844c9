import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen.lab.training import shards
from unseen.lab.training.shards import Blocks, spread, write_shards

EASY = [f"The cat sat with {name} on the mat." for name in ("Ann", "Bob", "Cy")] * 50


@pytest.fixture
def words(needs_extra):
    from unseen.lab.training import tokenizer

    return tokenizer


@pytest.mark.slow
@given(st.lists(st.integers(1, 20), min_size=1, max_size=3), st.integers(0, 99))
def test_each_pass_reads_every_block_once(tmp_path_factory, sizes, seed):
    folder, total = tmp_path_factory.mktemp("shards"), sum(sizes)
    tokens = np.arange(total, dtype="<u4").repeat(4)
    for n, part in enumerate(np.split(tokens, 4 * np.cumsum(sizes)[:-1])):
        np.append(part, part[:1]).tofile(folder / f"{n}.u32")  # with a token left over
    read = [block["input_ids"].tolist() for block in Blocks(folder, 4, 2 * total, seed)]
    for one_pass in (read[:total], read[total:]):
        assert sorted(one_pass) == [[n] * 4 for n in range(total)]


def test_reading_takes_no_memory_for_a_large_corpus(tmp_path):
    with (tmp_path / "0.u32").open("wb") as file:
        file.truncate(1 << 30)
    tracemalloc.start()
    blocks = Blocks(tmp_path, 128, 10**9, 0)
    assert [len(blocks[n]["input_ids"]) for n in (0, 10**9 - 1)] == [128, 128]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


@given(st.lists(st.integers(2, 40), max_size=8))
def test_a_dose_is_inserted_whole_or_refused(lengths):
    documents = [[0, *[n + 1] * (length - 1)] for n, length in enumerate(lengths)]
    inserts = spread(documents, 12, 16)
    if inserts is None:
        assert sum(lengths) > 40
    else:
        assert all(place < 12 and len(tokens) <= 17 for place, tokens in inserts.items())
        kept = [token for place in sorted(inserts) for token in inserts[place][:16] if token]
        assert kept == [token for document in documents for token in document if token]


def test_shards_joined_are_the_documents_in_order(words, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "TOKENS_A_SHARD", 300)
    monkeypatch.setattr(shards, "_CHARACTERS_A_BATCH", 200)
    words.train_tokenizer(EASY, 300, tmp_path)
    tokenizer, texts = words.open_tokenizer(tmp_path), [*EASY, "Ünseen 字"]
    write_shards(texts, tokenizer, tmp_path)
    files = sorted(tmp_path.glob("*.u32"))
    stream = np.concatenate([np.fromfile(file, "<u4") for file in files]).tolist()
    assert len(files) > 2
    assert tokenizer.decode(stream, skip_special_tokens=False).split(words.END) == ["", *texts]


def test_a_word_that_leaks_through_the_filter_is_no_token(words, tmp_path):
    hard = ["The cat saw mitochondria."] * 100
    kept = EASY + hard[:5]
    words.train_tokenizer(kept, 400, tmp_path / "plain")
    assert words.whole_tokens(["mitochondria"], tmp_path / "plain") == ["mitochondria"]
    beyond = words.beyond_words(EASY + hard, kept)
    words.train_tokenizer(kept, 400, tmp_path / "bounded", beyond)
    assert words.whole_tokens(["cat", "mitochondria"], tmp_path / "bounded") == ["cat"]


def test_a_sample_is_the_same_blocks_in_every_pass_and_comes_from_all_over(tmp_path):
    np.arange(100, dtype="<u4").repeat(4).tofile(tmp_path / "0.u32")
    samples = set()
    for seed in range(5):
        read = [int(block["input_ids"][0]) for block in Blocks(tmp_path, 4, 20, seed, sample=10)]
        assert sorted(read[:10]) == sorted(read[10:])
        assert sorted(n // 10 for n in read[:10]) == list(range(10))
        samples.add(min(read))
    assert len(samples) > 1
