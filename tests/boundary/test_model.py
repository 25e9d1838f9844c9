"""The file that holds a boundary."""

import io
import zipfile
from importlib.resources import files

import numpy as np
import pytest

from unseen.boundary.model import from_bytes
from unseen.common.messages import UnseenError


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("doubts", b"no array", "mine is not a boundary, or is damaged"),
        ("doubts", saved(np.zeros(4)).replace(b"(4,)", b"((4,"), "mine is not a boundary"),
        ("measures", saved(np.zeros((4, 3))), "mine is damaged: its array measures is not 4 by"),
        ("minilm_weights", saved(np.zeros(4)), "minilm_weights is not 4 by 386 numbers"),
        ("thresholds", saved(np.full(4, np.nan)), "thresholds is not 4 numbers"),
    ],
    ids=["bytes", "header", "shape", "head", "not a number"],
)
def test_a_damaged_array_is_refused(name, content, cause):
    whole = io.BytesIO((files("unseen") / "data/boundary/grade-8.npz").read_bytes())
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for each in old.namelist():
            new.writestr(each, content if each == f"{name}.npy" else old.read(each))
    with pytest.raises(UnseenError, match=cause):
        from_bytes(file.getvalue(), "mine")
