"""Saved models hold the keys that Transformers 4 reads, and mean the same to version 5."""

import json

import pytest

pytestmark = pytest.mark.slow

SCALED = {"rope_type": "linear", "factor": 2.0}


@pytest.mark.parametrize("scaling", [None, SCALED])
def test_positions_and_special_tokens_are_spelled_for_both(tiny_model, tmp_path, scaling):
    from transformers import AutoConfig, AutoTokenizer, LlamaConfig

    from unseen.lab.training.trainer import make_portable

    rope = {"rope_type": "default", "rope_theta": 123.0} | (scaling or {})
    LlamaConfig(rope_parameters=rope).save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tiny_model, extra_special_tokens=["<turn>"])
    tokenizer.save_pretrained(tmp_path)
    make_portable(tmp_path)

    config = json.loads((tmp_path / "config.json").read_text())
    assert config["rope_theta"] == 123 and config.get("rope_scaling") == (scaling and rope)
    assert AutoConfig.from_pretrained(tmp_path).rope_parameters == rope
    stored = json.loads((tmp_path / "tokenizer_config.json").read_text())
    assert stored["additional_special_tokens"] == ["<turn>"]
    again = AutoTokenizer.from_pretrained(tmp_path)
    assert again.all_special_tokens == tokenizer.all_special_tokens
    assert again.encode("a<turn>b") == tokenizer.encode("a<turn>b")


def test_a_run_saves_its_models_so(tiny_model):
    config = json.loads((tiny_model / "config.json").read_text())
    assert config["use_cache"] and config["rope_theta"] == config["rope_parameters"]["rope_theta"]
    assert "PreTrainedTokenizerFast" in (tiny_model / "tokenizer_config.json").read_text()
