"""Each benchmark's name, on the real Hub: UNSEEN_TEST_HUB=1 pytest tests/items/test_real_hub.py

It downloads them all. The gated ones need HF_TOKEN. A failure may also mean that a publisher has
changed the data set, or that a number here is wrong.
"""

import os

import pytest

import unseen
from unseen.items.catalogue import CATALOGUE

OPEN, CHOICES = "question answer", "question choices answer"
# The number of items, or None where it grows, and the roles that their fields must fill.
EXPECTED = {
    "aime24": (30, OPEN),
    "aime25": (30, OPEN),
    "aime26": (30, OPEN),
    "arc_challenge": (1172, CHOICES),
    "arc_easy": (2376, CHOICES),
    "bbeh": (4520, OPEN),
    "bbh": (6511, OPEN),
    "bigcodebench": (1140, f"{OPEN} tests"),
    "boolq": (3270, f"{OPEN} passage"),
    "commonsense_qa": (1221, CHOICES),
    "drop": (9536, f"{OPEN} passage"),
    "gpqa": (448, CHOICES),
    "gpqa_diamond": (198, CHOICES),
    "gsm8k": (1319, OPEN),
    "hellaswag": (10042, CHOICES),
    "hle": (2500, OPEN),
    "humaneval": (164, f"{OPEN} tests"),
    "ifeval": (541, "question id"),
    "livecodebench_pro": (None, "question id"),
    "math": (5000, OPEN),
    "math500": (500, OPEN),
    "mbpp": (500, f"{OPEN} tests"),
    "mgsm": (2750, OPEN),
    "mmlu": (14042, CHOICES),
    "mmlu_pro": (12032, CHOICES),
    "musr": (756, f"{CHOICES} passage"),
    "nq_open": (3610, OPEN),
    "openbookqa": (500, CHOICES),
    "piqa": (1838, CHOICES),
    "sciq": (1000, f"{CHOICES} passage"),
    "simpleqa": (4326, OPEN),
    "swe_bench_verified": (500, OPEN),
    "triviaqa": (17944, OPEN),
    "truthfulqa": (817, "question choices"),
    "winogrande": (1267, CHOICES),
}


def test_every_name_has_its_expectation():
    assert EXPECTED.keys() == CATALOGUE.keys()


@pytest.mark.skipif(not os.environ.get("UNSEEN_TEST_HUB"), reason="needs UNSEEN_TEST_HUB=1")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_name_gives_its_items_and_their_fields(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where no file has that name
    count, roles = EXPECTED[name]
    (benchmark,) = unseen.index(name, "index").benchmarks
    assert benchmark.items == count if count else benchmark.items > 500
    assert set(roles.split()) <= benchmark.fields.keys()
