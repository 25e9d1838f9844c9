"""Reads what `fitting/` makes: from the package, or from the folder that UNSEEN_MODELS names."""

import os
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def fitted_arrays(name: str) -> dict[str, NDArray]:
    folder = os.environ.get("UNSEEN_MODELS")
    is_own = folder and Path(folder, name).exists()
    path = Path(folder, name) if folder and is_own else files("unseen") / "data" / name
    with path.open("rb") as file, np.load(file) as stored:
        return dict(stored)
