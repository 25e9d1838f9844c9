import pytest

from unseen.common.messages import UnseenError
from unseen.engine.journal import Journal
from unseen.engine.units import Unit

SETTINGS = {"--depth": "lexical"}


def fill(path, shards, finish=None):
    journal = Journal(path)
    with journal.writing(SETTINGS):
        for name, pieces in shards.items():
            for piece in pieces:
                journal.add(piece)
            journal.commit(Unit(name, 0, True, 0, ""), {})
        if finish:
            journal.finish(finish, {"done": True})


def held(path):
    journal = Journal(path)
    return {name: list(journal.pieces(unit)) for name, (unit,) in journal.shards.items()}


def test_a_journal_cut_or_damaged_at_any_byte_holds_whole_units_and_can_go_on(tmp_path):
    path, shards = tmp_path / "journal", {"a": [b"one", b"two"], "b": [], "c": [b"three"]}
    fill(path, shards, finish=list(shards))
    data, counts = path.read_bytes(), set()
    variants = [data[:end] for end in range(len(data))]
    start = data.index(b"\n") + 1
    variants += [data[:n] + bytes([data[n] ^ 255]) + data[n + 1 :] for n in range(start, len(data))]
    for variant in variants:
        path.write_bytes(variant)
        kept = held(path)
        assert list(kept.items()) == list(shards.items())[: len(kept)]
        assert Journal(path).ending is None
        fill(path, {name: pieces for name, pieces in shards.items() if name not in kept})
        assert held(path) == shards
        counts.add(len(kept))
    assert counts == {0, 1, 2, 3}


def test_finishing_drops_the_text_of_units_that_are_no_longer_used(tmp_path):
    path = tmp_path / "journal"
    fill(path, {"a": [b"stale"], "b": [b"gone"], "c": [b"same"]})
    fill(path, {"a": [b"new"]}, finish=["a", "c"])
    assert held(path) == {"a": [b"new"], "c": [b"same"]}
    assert b"stale" not in path.read_bytes()
    assert Journal(path).ending == {"done": True}


def test_another_version_is_refused(tmp_path):
    (tmp_path / "journal").write_bytes(b"unseen-journal 2\n")
    with pytest.raises(UnseenError, match=r"another release.*\n.*--restart"):
        Journal(tmp_path / "journal")
    assert not Journal(tmp_path / "journal", afresh=True).shards
