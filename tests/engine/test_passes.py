"""Jobs that make a copy of each shard."""

import pytest

from tests.support import write
from unseen.common.messages import UnseenError
from unseen.corpus.storage.listing import list_shards
from unseen.engine.control import Workers
from unseen.engine.parts import Part
from unseen.engine.passes import Plan, layout, open_work


class Shouting:
    def __init__(self, folder):
        self.corpus, self.out, self.calls, self.notes = folder / "corpus", folder / "out", [], []
        self.fails_at = None
        for name in "abc":
            write(self.corpus / f"{name}.txt", name.encode())

    def job(self, task):
        with task.shard.open() as file:
            text = file.read()
        if text == self.fails_at:
            raise KeyboardInterrupt
        self.calls.append(text.decode())
        task.copy.write_bytes(text.upper())
        (task.folder / "log").write_bytes(text)
        return {"documents": 1}

    def plan(self, mode="loud", **options):
        return Plan(self.out, "kept", {"--mode": mode}, Workers(1), self.out, **options)

    def run(self, **options):
        """What it read."""
        self.calls, shards = [], list_shards([self.corpus]).shards
        with open_work(self.plan(**options), lambda now: self.notes.append(now.note)) as work:
            done = work.run("shouting", self.job, shards, places=layout(shards))
            if "part" not in options:
                work.join(done, "log", work.draft("log"))
                work.publish(done, last="log")
        return "".join(self.calls)

    def result(self):
        copies = b"".join(path.read_bytes() for path in sorted((self.out / "kept").iterdir()))
        return copies, (self.out / "log").read_bytes()


@pytest.fixture
def shouting(tmp_path):
    return Shouting(tmp_path)


def test_a_stopped_run_shows_nothing_and_goes_on_only_with_its_settings(shouting):
    shouting.fails_at = b"c"
    with pytest.raises(KeyboardInterrupt):
        shouting.run()
    assert [path.name for path in shouting.out.iterdir()] == [".unseen-work"]
    shouting.fails_at = None
    with pytest.raises(UnseenError, match="--mode: loud, then louder"):
        shouting.run(mode="louder")
    assert (shouting.run(), shouting.result()) == ("c", (b"ABC", b"abc"))
    assert (shouting.run(mode="louder"), shouting.run(mode="louder")) == ("abc", "")
    assert shouting.run(mode="louder", restart=True) == "abc"


def test_only_new_and_changed_shards_and_lost_copies_are_done_again(shouting):
    shouting.run()
    write(shouting.corpus / "d.txt", b"d")
    changed = write(shouting.corpus / "a.txt", b"e")
    (shouting.corpus / "b.txt").unlink()
    assert (shouting.run(), shouting.result()) == ("ed", (b"ECD", b"ecd"))
    assert f"shouting again, since changed or not read in full: {changed}" in shouting.notes
    write(shouting.out / "kept/c.txt", b"edited")
    assert (shouting.run(), shouting.result()) == ("c", (b"ECD", b"ecd"))


def test_parts_share_a_folder_and_a_whole_run_does_not(shouting):
    with open_work(shouting.plan(part=Part(0, 2)), print):
        assert shouting.run(part=Part(1, 2)) == "b"
        for options in ({}, {"part": Part(0, 2)}):
            with pytest.raises(UnseenError, match="another run"):
                shouting.run(**options)
    assert (shouting.run(), shouting.result()) == ("ac", (b"ABC", b"abc"))


def test_a_shard_that_changes_while_it_is_read_is_not_kept(shouting):
    shouting.job = lambda task: task.shard.path.write_bytes(b"longer") and {}
    with pytest.raises(UnseenError, match=r"a\.txt changed"):
        shouting.run()
    assert not shouting.out.exists()


def test_files_that_it_did_not_write_are_never_replaced(shouting):
    shouting.fails_at = b"c"
    with pytest.raises(KeyboardInterrupt):
        shouting.run()
    shouting.fails_at, thesis = None, write(shouting.out / "kept/thesis.txt", b"mine")
    with pytest.raises(UnseenError, match=r"did not write\s+thesis\.txt"):
        shouting.run()
    assert thesis.read_bytes() == b"mine"


@pytest.mark.parametrize("stopped", [{"restart": True}, {"mode": "louder"}])
@pytest.mark.parametrize("mode", ["loud", "louder"])
def test_a_run_stopped_at_once_leaves_an_earlier_result_replaceable(shouting, stopped, mode):
    shouting.run()
    shouting.fails_at = b"a"
    with pytest.raises(KeyboardInterrupt):
        shouting.run(**stopped)
    assert shouting.result() == (b"ABC", b"abc")
    shouting.fails_at = None
    assert (shouting.run(mode=mode), shouting.result()) == ("abc", (b"ABC", b"abc"))
