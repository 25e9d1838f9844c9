from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from tests.lab.configs import read_rows, write_config
from unseen import lab
from unseen.results.records import to_lines


@pytest.fixture(scope="session")
def needs_extra():
    if not all(map(find_spec, ("torch", "transformers", "trl", "peft"))):
        pytest.skip("needs the `lab` extra")


@pytest.fixture(scope="session")
def contaminated(needs_extra, tmp_path_factory):
    """A finished run: its config, folder and result."""
    folder = tmp_path_factory.mktemp("contaminate")
    config = write_config(
        folder,
        "contaminate",
        seeds=[0, 1],
        benchmark={"items": 12},
        tuning={"steps": 40, "batch_size": 12, "learning_rate": 4e-3},
        pretraining={"steps": 60},
    )
    return config, folder / "out", lab.run(config, folder / "out")


@pytest.fixture(scope="session")
def tiny_model(contaminated):
    """It has learned the seen half of its benchmark by heart."""
    return contaminated[1] / "models" / "exact-seed0"


@pytest.fixture(scope="session")
def exposed(needs_extra, tmp_path_factory):
    """The models of an exact and a clean arm, with enough items for the tests of `detect`."""
    folder = tmp_path_factory.mktemp("exposed")
    config = write_config(
        folder,
        "contaminate",
        benchmark={"items": 88},
        duplicates={"copies": 1},
        ordinary={"items": 400},
        contaminate={"arms": ["exact", "clean"]},
        tuning={"steps": 120, "batch_size": 11, "learning_rate": 4e-3},
        pretraining={"steps": 100},
    )
    lab.run(config, folder / "out")
    [halves] = read_rows(folder / "out/data/halves-seed0.jsonl")
    items = read_rows(folder / "out/data/benchmark.jsonl")
    seen = [row for row in items if row["id"] in halves["seen"]]
    reworded = [{"item_id": row["id"], "text": f"Well. {row['question'].lower()}"} for row in seen]
    for name, rows in (("seen", seen), ("reworded", reworded)):
        (folder / f"{name}.jsonl").write_bytes(to_lines(rows))
    return SimpleNamespace(
        exact=folder / "out/models/exact-seed0",
        clean=folder / "out/models/clean-seed0",
        base=folder / "out/models/base",
        both=folder / "out/data/benchmark.jsonl",
        seen=folder / "seen.jsonl",
        reworded=folder / "reworded.jsonl",
        rows=seen,
    )
