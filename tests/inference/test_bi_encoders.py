from dataclasses import replace

import numpy as np
import pytest
from tokenizers import Tokenizer

from unseen.inference import bi_encoders, transformer
from unseen.inference.bi_encoders import MULTILINGUAL, unit
from unseen.inference.downloads import model_folder
from unseen.inference.fitted import fitted_arrays

TEXTS = [
    "A baker sells 14 loaves a day. How many does she sell in a week?",
    "Eine Bäckerin verkauft täglich 14 Brote.\n  Wie viele sind das in einer Woche? ",
    "面包师每天卖出１４个面包。她一周卖出多少个？",
    "Пекарь продаёт 14 буханок в день\u00a0— сколько это за неделю?",
    "คนทำขนมปังขายได้วันละ 14 ก้อน",
    "రొట్టెలు\u200cఎన్ని? ﬁne 𓀀𓀁 x²",
    "",
    "many words " * 200,
]


@pytest.fixture(scope="module")
def model():
    return bi_encoders.multilingual()


@pytest.mark.slow
def test_subwords_are_those_of_the_published_tokenizer(model):
    reference = Tokenizer.from_file(str(model_folder(MULTILINGUAL) / "tokenizer.json"))
    reference.no_truncation()
    assert model.subwords(TEXTS) == [
        reference.encode(t, add_special_tokens=False).ids for t in TEXTS
    ]


@pytest.mark.slow
def test_vectors_are_nearly_those_of_transformers(model):
    torch = pytest.importorskip("torch")
    library = pytest.importorskip("transformers")
    reference = library.AutoModel.from_pretrained(MULTILINGUAL.repo, revision=MULTILINGUAL.revision)
    for text in TEXTS[:-1]:
        theirs = reference(torch.tensor([[0, *model.subwords([text])[0], 2]])).last_hidden_state
        assert model.embed([text])[0] @ unit(theirs.detach()[0].numpy().mean(axis=0)) > 0.97


def test_translations_lie_closer_than_other_texts(model):
    vectors = model.embed([*TEXTS[:4], "Der Zug nach Wien fällt heute aus."])
    cosines = vectors[1:] @ vectors[0]
    assert cosines[:3].min() > 0.7 > 0.3 > cosines[3]


def test_a_rewording_lies_closer_than_another_question_in_any_batch():
    asked = [
        "Who wrote the novel Emma?",
        "Emma is a book by which author?",
        "Who directed the film Emma?",
    ]
    texts, model = [*asked, "Who wrote the novel Dune?", *TEXTS], bi_encoders.english()
    vectors = model.embed(texts)
    assert (vectors[1:] @ vectors[0]).argmax() == 0
    np.testing.assert_array_equal([model.embed([text])[0] for text in texts], vectors)


@pytest.mark.slow
def test_the_layers_for_a_gpu_nearly_agree_with_those_for_the_cpu():
    """They run on the CPU here, so this checks the weights and the graph."""
    pytest.importorskip("torch")
    model, weights = bi_encoders.english(), fitted_arrays("encoder.npz")
    exits = [transformer._on_torch(weights, numbers, "cpu") for numbers in bi_encoders.EXITS]
    assert (replace(model, exits=exits).embed(TEXTS) * model.embed(TEXTS)).sum(axis=1).min() > 0.98
