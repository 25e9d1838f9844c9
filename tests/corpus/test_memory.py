import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.support import read_all, write
from unseen.common.messages import UnseenError
from unseen.corpus.memory import paths_or_reader

TEXTS = [f"text number {n} of many" for n in range(200)]
CORPORA = {
    "list": lambda: TEXTS,
    "generator": lambda: (text for text in TEXTS),
    "dicts": lambda: [{"text": text} for text in TEXTS],
    "table": lambda: pa.table({"text": TEXTS}),
    "array": lambda: pa.array(TEXTS),
    "stream": lambda: pa.table({"text": TEXTS}).to_reader(),
    "pandas": lambda: pd.DataFrame({"text": TEXTS}, index=range(200, 0, -1)),
    "mixed pandas": lambda: pd.DataFrame({"text": TEXTS, "extra": [1, "a"] * 100}),
    "pandas series": lambda: pd.Series(TEXTS),
    "polars": lambda: pl.DataFrame({"text": TEXTS}),
    "polars series": lambda: pl.Series(TEXTS),
}


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("kind", CORPORA)
def test_every_container_gives_the_same_documents(kind):
    result = read_all(paths_or_reader(CORPORA[kind]()))
    assert result.documents == [(n, None, [("text", None, text)]) for n, text in enumerate(TEXTS)]
    assert result.chunks > 1


def test_nulls_and_lone_surrogates_keep_their_rows():
    result = read_all(paths_or_reader([None, "a \ud83d", "b\0"]))
    assert [(row, pieces[0][2]) for row, _, pieces in result.documents] == [
        (1, "a \ufffd"),
        (2, "b\0"),
    ]


def test_strings_that_all_look_like_paths_are_paths(tmp_path):
    real = write(tmp_path / "my file.jsonl", b"{}")
    assert paths_or_reader([str(real), "misspelt.jsonl"]) == [str(real), "misspelt.jsonl"]
    assert paths_or_reader(tmp_path.glob("*.jsonl")) == [real]


def test_a_mix_of_paths_and_texts_is_refused(tmp_path):
    with pytest.raises(UnseenError, match="mixes paths and texts"):
        paths_or_reader([str(write(tmp_path / "a.jsonl", b"{}")), "some words"])


def test_short_texts_are_not_taken_for_paths():
    assert read_all(paths_or_reader(["1/2", ".", "some words"])).texts == ["1/2", ".", "some words"]


@pytest.mark.parametrize("corpus", [17, {"text": ["a"]}, [1, 2]])
def test_what_is_not_a_corpus_is_refused(corpus):
    with pytest.raises(UnseenError, match=r"cannot scan|not text"):
        read_all(paths_or_reader(corpus))
