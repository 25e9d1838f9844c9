"""`lab detect` through llama.cpp's real server, and through a stand-in with vLLM's API."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from tests.lab.configs import read_rows
from tests.lab.test_detect import Plain, outcome, written
from tests.s3 import free_ports
from tests.serving import serving
from unseen import lab
from unseen.common.messages import UnseenError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache")]


def echoing(model, shift=0):
    """Answers as vLLM does. With a shift, the echoed scores belong to the wrong tokens."""
    plain = Plain(model)

    def answer(request):
        values = [None, *(value for value, _ in plain.after("", request["prompt"]))]
        if len(values) > plain.model.config.max_position_embeddings:
            return 400
        values = [*values, -0.5 - shift] if request["echo"] else [-0.5]
        choice = {"text": "", "logprobs": {"token_logprobs": values}}
        return {"choices": [choice], "usage": {"completion_tokens": 1}}

    return answer


def write_gguf(folder, path):
    import gguf

    plain = Plain(folder)
    config, writer = plain.model.config, gguf.GGUFWriter(path, "qwen3")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    stored = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    tokens = sorted(stored["vocab"], key=stored["vocab"].get)
    tokens += [f"[unused {n}]" for n in range(len(tokens), config.vocab_size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_merges([" ".join(pair) for pair in stored["merges"]])
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(0)
    writer.add_add_bos_token(True)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, config.num_hidden_layers)
    for name, weights in plain.model.named_parameters():
        writer.add_tensor(names.get_name(name, [".weight"]), weights.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(model, folder):
    if not shutil.which("llama-server"):
        pytest.skip("needs llama.cpp, from conda-forge, on PATH")
    write_gguf(model, folder / "model.gguf")
    [port] = free_ports(1)
    flags = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --log-disable".split()
    with subprocess.Popen(["llama-server", "-m", folder / "model.gguf", *flags]) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):
                    build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").close()
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def codec_values(out):
    rows = read_rows(out / "items.jsonl")
    return np.array([[r["figures"][f"codec {p}"] for p in ("questions", "answers")] for r in rows])


def test_llama_cpp_gives_what_the_model_itself_does(exposed, tmp_path):
    rows = [*exposed.rows[:3], exposed.rows[3] | {"question": "龘 " + exposed.rows[3]["question"]}]
    items = written(tmp_path / "items.jsonl", rows)
    lab.detect(exposed.exact, items, tmp_path / "local")
    with llama_server(exposed.exact, tmp_path) as url:
        lab.detect(url, items, tmp_path / "served")
    served, local = (codec_values(tmp_path / name) for name in ("served", "local"))
    assert served == pytest.approx(local, abs=0.02) and np.abs(local).max() > 0.2


def test_an_echoing_server_gives_what_the_model_itself_does(exposed, tmp_path):
    lab.detect(exposed.exact, exposed.seen, tmp_path / "local")
    with serving(echoing(exposed.exact)) as server:
        secret = server.url.replace("//", "//me:long-secret@")
        result = lab.detect(f"{secret}#tiny", exposed.seen, tmp_path / "served", batch_size=1)
    assert codec_values(tmp_path / "served") == pytest.approx(
        codec_values(tmp_path / "local"), abs=1e-3
    )
    assert {request["model"] for request in server.requests} == {"tiny"}
    assert outcome(result, "codec", "answers").finding == "alarm"
    assert "whole vocabulary" in outcome(result, "min-k++", "answers").reason
    assert not any(b"long-secret" in path.read_bytes() for path in (tmp_path / "served").iterdir())


def test_a_server_without_true_log_probabilities_is_refused(exposed, tmp_path):
    def giving(values):
        usage = {"completion_tokens": 1}
        return lambda r: {"choices": [{"logprobs": {"token_logprobs": values(r)}}], "usage": usage}

    for answer in (
        echoing(exposed.exact, shift=2),
        giving(lambda request: [0] * len(request["prompt"])),
        giving(lambda request: [-1, -2, -3, -4, -5]),
        lambda request: "Hello",
        lambda request: 400,
    ):
        with serving(answer) as server, pytest.raises(UnseenError, match="no usable log-prob"):
            lab.detect(f"{server.url}#tiny", exposed.seen, tmp_path / "out")


def test_a_refusal_is_put_down_to_length_only_while_short_texts_are_taken(exposed, tmp_path):
    rows = [*exposed.rows[:3], exposed.rows[3] | {"question": exposed.rows[3]["question"] * 20}]
    answer, items = echoing(exposed.exact), written(tmp_path / "items.jsonl", rows)
    with serving(answer) as server:
        assert "do not fit" in lab.detect(f"{server.url}#tiny", items, tmp_path / "a").notes[0]
    with (
        serving(lambda r: 400 if len(server.requests) > 12 else answer(r)) as server,
        pytest.raises(UnseenError, match="answered 400"),
    ):
        lab.detect(f"{server.url}#tiny", items, tmp_path / "b", batch_size=1)


def test_a_server_that_fails_midway_loses_nothing(exposed, tmp_path):
    answer, items = echoing(exposed.exact), written(tmp_path / "items.jsonl", exposed.rows[:4])
    with serving(lambda r: 500 if 12 < len(server.requests) < 18 else answer(r)) as server:
        with pytest.raises(UnseenError, match="answered 500"):
            lab.detect(f"{server.url}#tiny", items, tmp_path / "out", batch_size=1)
        lab.detect(f"{server.url}#tiny", items, tmp_path / "out", batch_size=1)
    prompts = [request["prompt"] for request in server.requests]
    assert not {*prompts[4:12]} & {*prompts[17:]}
