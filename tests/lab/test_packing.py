"""Packed rows against one sequence at a time."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch", reason="needs the `lab` extra")
transformers = pytest.importorskip("transformers", reason="needs the `lab` extra")

from unseen.lab.packing import model_inputs, pack, room_of  # noqa: E402
from unseen.lab.probes.tested_model import write_greedily  # noqa: E402

pytestmark = pytest.mark.slow

# So few tokens that many sequences start alike.
SEQUENCES = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=14), min_size=1, max_size=9)
SHAPE = {"vocab_size": 16, "hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.5}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 32}
MODELS = {
    "llama": (HEADS, 32),
    "gpt2": ({"num_attention_heads": 2}, 32),
    "mistral": (HEADS | {"sliding_window": 6}, 6),
    "bloom": ({"num_attention_heads": 2}, 0),
    "mamba": ({}, 0),
    "lfm2": (HEADS | {"layer_types": ["conv", "full_attention"]}, 0),
}


def model_of(kind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SHAPE, **MODELS[kind][0])
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize("kind", MODELS)
def test_a_packed_row_gives_the_logits_of_each_sequence_alone(kind):
    model = model_of(kind)
    room = room_of(model)
    assert room == MODELS[kind][1]

    @settings(max_examples=12, deadline=None)
    @given(SEQUENCES)
    @torch.no_grad()
    def check(sequences):
        rows = list(pack(sequences, room))
        assert sorted(n for row in rows for n in row.paths) == list(range(len(sequences)))
        for row in rows:
            logits = model(**model_inputs([row], model.dtype), use_cache=False).logits[0]
            for n, path in row.paths.items():
                alone = model(torch.tensor([sequences[n]]), use_cache=False).logits[0]
                torch.testing.assert_close(logits[path], alone, atol=2e-3, rtol=1e-3)

    check()


@pytest.mark.parametrize("kind", [kind for kind, (_, room) in MODELS.items() if room])
def test_replies_that_leave_the_batch_are_those_of_generate(kind):
    model, prompts = model_of(kind), [[1, 2, 3, 4, 5], [6, 7], [8], [9, 3, 1]]
    tokens = torch.tensor([[0] * (5 - len(each)) + each for each in prompts])
    options = {"max_new_tokens": 12, "do_sample": False, "eos_token_id": [3, 5, 7]}
    alone = [model.generate(torch.tensor([p]), **options)[0, len(p) :].tolist() for p in prompts]
    assert len(set(map(len, alone))) > 1
    with torch.no_grad():
        padded = {"input_ids": tokens, "attention_mask": (tokens > 0).long()}
        assert write_greedily(model, padded, 12, lambda reply: reply[-1] in (3, 5, 7)) == alone


def test_a_model_is_packed_whatever_its_special_tokens_do():
    model = model_of("llama")
    model.get_input_embeddings().weight.data[:4] = torch.nan
    assert room_of(model) == MODELS["llama"][1]


def test_a_shared_start_is_in_the_row_once():
    [row] = pack([[1, 2, 3, 4], [1, 2], [1, 2, 5], [1, 2, 3, 4]], 5)
    assert row.tokens == [1, 2, 3, 4, 5]
    assert row.paths == {0: [0, 1, 2, 3], 1: [0, 1], 2: [0, 1, 4], 3: [0, 1, 2, 3]}


def test_packed_tuning_has_the_losses_of_padded_tuning(tiny_model, tmp_path, monkeypatch):
    from tests.lab.configs import write_config
    from unseen import lab
    from unseen.lab.training import tuning

    losses = []
    for room in (2048, 0):
        monkeypatch.setattr(tuning, "room_of", lambda model, widths, room=room: room)
        config = write_config(
            tmp_path,
            "contaminate",
            model={"name": tiny_model},
            contaminate={"arms": ["clean"]},
            tuning={"method": "lora", "steps": 4, "batch_size": 6, "micro_batch": 3},
        )
        losses.append(lab.run(config, tmp_path / str(room)).trainings[0].losses)
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)
