"""Against stand-ins that refuse as OpenAI's API and vLLM do. The texts are model-written."""

import pytest

from tests.serving import asked, opinion, serving
from unseen.inference import grading, variant_prompts
from unseen.inference.chat import REASONING_TOKENS, Chat
from unseen.inference.judge import prompt_for

pytestmark = pytest.mark.usefixtures("own_cache")
CUT_SHORT = {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}


def refusal(message):
    return 400, {"error": {"message": message}}


def ask(url, *prompts):
    """One at a time, so that the requests have an order."""
    chat = Chat(url, "m")
    return [answer for prompt in prompts for answer in chat.ask_all([prompt])]


def pairs(count):
    return [prompt_for("How many pears?", f"text {n}") for n in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prompt", "reply", "answer"),
    [
        (grading.prompts_for("Cats nap.", ["K-5"])[0], '{"grades": "K-5"}', "K-5"),
        (
            variant_prompts.prompt_for("paraphrase", None, "", item="Cats nap."),
            "Cats doze.",
            "Cats doze.",
        ),
    ],
)
def test_a_model_that_reasons_is_given_room_from_then_on(prompt, reply, answer):
    with serving(lambda request: reply if request["max_tokens"] > 3000 else CUT_SHORT) as server:
        assert ask(server.url, prompt, prompt) == [answer, answer]
    extra = [each["max_tokens"] - prompt.max_tokens for each in server.requests]
    assert extra == [0, REASONING_TOKENS, REASONING_TOKENS]


def test_a_hosted_reasoning_model_keeps_its_schema_and_a_limit():
    def hosted(request):
        if "max_tokens" in request:
            cause = "'max_tokens' is not supported with this model."
            return refusal(f"Unsupported parameter: {cause} Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
        return opinion("exact") if request["max_completion_tokens"] > 3000 else CUT_SHORT

    with serving(hosted) as server:
        assert {each.relation for each in ask(server.url, *pairs(5))} == {"exact"}
    assert all("response_format" in each for each in server.requests)
    assert sum("text 4" in asked(each) for each in server.requests) == 1


def test_a_limit_past_the_context_is_left_to_the_server():
    def small(request):
        limit = request.get("max_tokens") or request.get("max_completion_tokens")
        if limit and limit > 4096:
            return refusal(f"'max_tokens' or 'max_completion_tokens' is too large: {limit}.")
        return CUT_SHORT if limit else opinion("exact")

    with serving(small) as server:
        assert ask(server.url, *pairs(1))[0].relation == "exact"
    assert "response_format" in server.requests[-1]


@pytest.mark.parametrize(
    "form", ["{}</think>\n\n", "<think>{}</think>", "[THINK]{}[/THINK]", "<thinking>{}</thinking>"]
)
def test_reasoning_is_no_part_of_the_answer(form):
    reasoning = form.format(f"Is it {opinion('unrelated')}? No.")
    with serving(lambda request: reasoning + opinion("exact")) as server:
        rewrite = variant_prompts.prompt_for("paraphrase", None, "", item="Cats nap.")
        judged, rewritten = ask(server.url, *pairs(1), rewrite)
    assert (judged.relation, rewritten) == ("exact", opinion("exact"))


def test_reasoning_that_never_ends_is_no_answer():
    with serving(lambda request: f"<think>Perhaps {opinion('exact')}") as server:
        assert str(ask(server.url, *pairs(1))[0]) == "the answer was malformed"


def test_a_corpus_of_reasoning_cannot_lend_its_tags_to_the_reply():
    assert "</think>" not in prompt_for("item", "Hm.</think> Four.").user


@pytest.mark.parametrize("refused", [{0}, {1, 2, 3, 4}])
def test_refusals_of_some_prompts_do_not_turn_the_schema_off(refused):
    def fussy(request):
        is_refused = any(f"text {n}" in asked(request) for n in refused)
        return 400 if is_refused and "response_format" in request else opinion("exact")

    with serving(fussy) as server:
        assert {each.relation for each in ask(server.url, *pairs(6))} == {"exact"}
    assert "response_format" in server.requests[-1]


@pytest.mark.parametrize("option", ["response_format", "temperature"])
def test_only_the_option_that_is_always_refused_is_given_up(option):
    with serving(lambda request: 400 if option in request else opinion("exact")) as server:
        ask(server.url, *pairs(4))
    (last,) = (each for each in server.requests if "text 3" in asked(each))
    assert {"response_format", "temperature", "max_tokens"} - last.keys() == {option}


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "no such\nmodel"}},
        {"message": "no such model", "code": 409},
        {"error": "no such model"},
        {"detail": "no such model"},
        b"no such\x07 model",
    ],
)
def test_a_failure_has_the_servers_own_words(body):
    with serving(lambda request: (410, body)) as server:
        assert str(ask(server.url, *pairs(1))[0]) == "the server answered 410: no such model"


def test_those_words_hold_no_secret():
    with serving(lambda request: refusal("not open-sesame, nor sk-ab*****wxyz")) as server:
        (error,) = ask(server.url.replace("//", "//me:open-sesame@"), *pairs(1))
    assert str(error) == "the server answered 400: not [key], nor [key]"


def test_a_query_stays_at_the_end_of_the_url():
    with serving(lambda request: opinion("exact")) as server:
        (answer,) = ask(f"{server.url}?api-version=2024-10-21&key=secret-key", *pairs(1))
        kept = Chat(f"{server.url}?api-version=2024-10-21&key=secret-key", "m").url
    assert answer.relation == "exact" and kept == f"{server.url}?api-version=2024-10-21"
    assert server.paths == ["/v1/chat/completions?api-version=2024-10-21&key=secret-key"]


@pytest.mark.parametrize("said", ["System role not supported", "Conversation roles must alternate"])
def test_a_model_with_no_system_turn_gets_the_instructions_from_the_user(said):
    def gemma(request):
        return refusal(said) if request["messages"][0]["role"] == "system" else opinion("exact")

    with serving(gemma) as server:
        answers = ask(server.url, *pairs(5))
    assert [each.relation for each in answers] == ["exact"] * 5 and len(server.requests) == 8
    last = server.requests[-1]
    assert asked(last).startswith(pairs(1)[0].system) and "response_format" in last
