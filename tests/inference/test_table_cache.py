import json
from typing import NamedTuple

import numpy as np
import pytest

from unseen.inference import table_cache
from unseen.inference.cache import DiskCache
from unseen.inference.fitted import fitted_arrays, made_from
from unseen.inference.table_cache import built_once


class Table(NamedTuple):
    squares: np.ndarray
    name: str


@pytest.fixture
def builds():
    return []


@pytest.fixture
def table(own_cache, builds):
    def build():
        builds.append(1)
        return Table(np.arange(1000) ** 2, "squares")

    def table(content=b"1"):
        got = built_once("table", content, Table, build)
        assert got.squares.tolist() == [n * n for n in range(1000)]
        return got

    return table


def test_a_table_is_built_once_and_a_change_to_it_stays_in_its_process(table, builds):
    table()
    table().squares[:] = 0
    table()
    assert len(builds) == 1


def test_other_content_or_another_release_is_built_again(table, builds, monkeypatch):
    table(), table(b"2")
    monkeypatch.setattr(table_cache, "release", lambda: "later")
    table()
    assert len(builds) == 3


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:5], lambda b: b[:-1], lambda b: b[:999] + b"x" + b[1000:]],
)
def test_a_damaged_file_is_replaced(table, builds, own_cache, damage):
    table()
    (path,) = (own_cache / "tables").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    table(), table()
    assert len(builds) == 2


def test_old_files_make_room(table, own_cache):
    for n in range(table_cache.FILES_KEPT + 3):
        table(bytes([n]))
    assert len(list((own_cache / "tables").iterdir())) == table_cache.FILES_KEPT


def test_a_cache_that_cannot_be_written_only_costs_time(table, builds, own_cache):
    own_cache.write_text("a file, where the folder would be")
    table(), table()
    assert len(builds) == 2


def test_what_is_cached_is_arrays_and_json_for_the_owner_alone(table, own_cache):
    (own_cache / "tables").mkdir(0o755, parents=True)
    table(), DiskCache("answers")
    assert not any(path.stat().st_mode & 0o077 for path in own_cache.rglob("*"))
    (path,) = (own_cache / "tables").iterdir()
    assert json.loads(path.read_bytes()[8000:-12]) == [["<i8", [1000], 0], "squares"]


def test_tables_follow_a_model_that_is_fitted_again(tmp_path, monkeypatch):
    class Fitted(NamedTuple):
        weights: np.ndarray

    monkeypatch.setenv("UNSEEN_MODELS", str(tmp_path))
    for value in (1, 2):
        np.savez(tmp_path / "own.npz", weights=[value])
        tables = made_from(["own.npz"], Fitted, lambda: Fitted(**fitted_arrays("own.npz")))
        assert tables.weights.tolist() == [value]
