"""Against stand-ins with the limits and the messages of Text Embeddings Inference and vLLM."""

import pytest

from tests.serving import serving
from unseen.common.messages import UnseenError
from unseen.inference.embedders import cached_vectors, open_embedder

pytestmark = pytest.mark.usefixtures("own_cache")
TEI = 422, "`inputs` must have less than 512 tokens. Given: {}"
VLLM = 400, "This model's maximum context length is 512 tokens. However, you requested {} tokens"
VAGUE = 413, "no"


def server_with(batch=32, too_long=TEI):
    """A word is a token. A text's vector is (its tokens, 1)."""

    def answer(request):
        counts = [len(text.split()) for text in request["input"]]
        if len(counts) > batch:
            message = f"batch size {len(counts)} > maximum allowed batch size {batch}"
            return 422, {"message": message, "code": 422, "type": "Validation"}
        if max(counts) > 512:
            return too_long[0], {"message": too_long[1].format(max(counts))}
        return {"data": [{"index": n, "embedding": [each, 1]} for n, each in enumerate(counts)]}

    return serving(answer)


def tokens_read(embedder, texts):
    return [round(float(tokens / one)) for tokens, one in embedder.embed(texts)]


def test_the_default_batch_is_never_refused():
    with server_with() as server:
        read = tokens_read(open_embedder("e", server.url), ["a " * n for n in range(1, 71)])
    assert read == list(range(1, 71))
    assert [len(each["input"]) for each in server.requests] == [32, 32, 6]


def test_a_smaller_batch_is_learnt():
    with server_with(batch=8) as server:
        embedder = open_embedder("e", server.url)
        assert tokens_read(embedder, ["a " * n for n in range(1, 33)]) == list(range(1, 33))
        server.requests.clear()
        embedder.embed(["a"] * 16)
    assert len(server.requests) == 2


@pytest.mark.parametrize("too_long", [TEI, VLLM, VAGUE])
def test_a_text_is_cut_by_its_tokens_and_not_by_its_characters(too_long):
    with server_with(too_long=too_long) as server:
        texts = ["notwithstanding " * 500, "梨 " * 900, "pears"]
        wordy, dense, short = tokens_read(open_embedder("e", server.url), texts)
    assert (wordy, short) == (500, 1)
    assert 0.9 * 512 <= dense <= 512


@pytest.mark.parametrize("message", ["this model does not embed", "no tokens are left"])
def test_any_other_refusal_stops_with_the_servers_words(message):
    with (
        serving(lambda request: (400, {"message": message})) as server,
        pytest.raises(UnseenError, match=f"answered 400: {message}"),
    ):
        open_embedder("e", server.url).embed(["some pears"] * 32)
    assert len(server.requests) < 20


def test_an_index_of_zero_may_be_left_out():
    rows = [{"embedding": [0, 1], "index": 1}, {"embedding": [1, 0]}]
    with serving(lambda request: {"data": rows}) as server:
        assert open_embedder("m", server.url).embed(["a", "b"]).tolist() == [[1, 0], [0, 1]]


def test_the_cache_notices_another_model_under_the_same_name(own_cache):
    def answer(request):
        return {"data": [{"embedding": vector, "index": n} for n in range(len(request["input"]))]}

    with serving(answer) as server:
        for vector in ([1, 0], [1, 0], [0, 1]):
            assert cached_vectors(open_embedder("m", server.url), ["a"]).tolist() == [vector]
    assert [request["input"] for request in server.requests].count(["a"]) == 2
