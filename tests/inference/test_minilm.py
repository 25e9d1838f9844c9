import os
import subprocess
import sys

import numpy as np
import pytest

from unseen.inference.minilm import MiniLM


def test_a_rewording_is_nearer_than_another_topic_in_any_company():
    texts = ["How do I buy a used car?", "Where can one purchase a second-hand vehicle?", "Owls."]
    model = MiniLM()
    vectors = model.embed(texts)
    assert vectors[0] @ vectors[1] > 0.5 > vectors[0] @ vectors[2]
    np.testing.assert_array_equal(model.embed(texts[:1])[0], vectors[0])


@pytest.mark.slow
def test_offline_english_needs_no_download_and_other_text_says_what_to_do(tmp_path):
    (tmp_path / "b.jsonl").write_text('{"question": "Which glacier carved the deep fjord?"}\n')
    (tmp_path / "c.jsonl").write_text('{"text": "What glacier carved out the deep fjord?"}\n')
    cache = str(tmp_path / "hub")
    environment = os.environ | {"HF_HOME": cache, "HF_HUB_CACHE": cache, "HF_HUB_OFFLINE": "1"}

    def scan(*flags):
        command = [
            sys.executable,
            "-m",
            "unseen",
            "scan",
            "c.jsonl",
            "--against",
            "b.jsonl",
            *flags,
        ]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert scan("--fail-above", "0").returncode == 1
    (tmp_path / "c.jsonl").write_text('{"text": "Welches Eis hat diesen Fjord einst geformt?"}\n')
    refused = scan("--fail-above", "0")
    assert refused.returncode == 2 and "Traceback" not in refused.stderr
    assert "hf download sentence-transformers/paraphrase-multilingual" in refused.stderr
    assert "--depth lexical" in refused.stderr
    assert scan("--depth", "lexical").returncode == 0


@pytest.mark.slow
def test_the_runtime_is_told_not_to_report_before_it_loads():
    program = """
import os, sys
def watch(event, given):
    if event == "import" and given[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
import unseen
unseen.demo()
"""
    unset = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", program], env=unset).strip() == b"1"
