import pytest

from unseen.corpus.storage.buckets import Location
from unseen.engine import stores
from unseen.engine.journal import Journal
from unseen.engine.stores import Bucket
from unseen.engine.units import Unit


@pytest.mark.slow
def test_the_copy_follows_appends_undoing_and_rewriting(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "SECONDS_A_SEGMENT", 0)
    monkeypatch.setattr(stores, "_SEGMENT_BYTES", 200)
    bucket, path = Bucket(Location(s3 / "out")), tmp_path / "here/journal"
    for names, kept in (("ab", "ab"), ("c", None), ("ad", "ad"), ("", "d")):
        journal = Journal(path, backup=stores.Backup(bucket, path))
        with journal.writing({"depth": 1}):
            for name in names:
                journal.add(name.encode() * 100)
                journal.commit(Unit(name, 0, True, 1, "stamp"), {})
            journal.finish(kept, {}) if kept else journal.undo()
        stores.Backup(bucket, there := tmp_path / "there/journal")
        assert there.read_bytes() == path.read_bytes()
        assert set(Journal(there).shards) == set(kept or "ab")
