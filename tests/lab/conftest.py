from importlib.util import find_spec

import pytest

from tests.lab.configs import write_config
from unseen import lab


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
