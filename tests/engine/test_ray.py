"""Ray with two nodes on this machine, bound to loopback."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import unseen
import unseen.boundary
from tests.scanning.test_layers import three_benchmarks
from tests.scanning.test_resume import EVERYTHING, mixed_corpus, notes_of, outcome, stop_at
from tests.scanning.test_scan import QUIZ, ROWS, scan
from tests.support import jsonl, write
from unseen.engine import cluster

pytestmark = pytest.mark.slow

ray = pytest.importorskip("ray", reason="needs the ray extra")


@pytest.fixture(scope="module")
def nodes():
    from ray.cluster_utils import Cluster

    options = {"num_cpus": 1, "resources": {"TPU": 0}, "object_store_memory": 200 << 20}
    with cluster.private_ray():
        both = Cluster()
        try:
            for _ in range(2):
                both.add_node(include_dashboard=False, node_ip_address="127.0.0.1", **options)
            yield both
        finally:
            both.shutdown()


@pytest.fixture(scope="class")
def doom(nodes, tmp_path_factory):
    """Connects, with workers that have small units. If a test makes this file, the first worker to
    get half-way removes it, and dies."""
    path = tmp_path_factory.mktemp("ray") / "doom"

    def shrink():
        from unseen.corpus import limits
        from unseen.engine import units
        from unseen.engine.running import _Collector

        def commit(self, unit, facts, commit=_Collector.commit):
            if unit.number > 10:
                with suppress(FileNotFoundError):
                    path.unlink()
                    os.kill(os.getpid(), signal.SIGKILL)
            commit(self, unit, facts)

        _Collector.commit = commit
        limits.CHUNK_BYTES, units.CHUNKS_A_UNIT = 1000, 2

    ray.init(nodes.address, runtime_env={"worker_process_setup_hook": shrink})
    yield path
    ray.shutdown()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.usefixtures("doom", "small_units")
class TestInSmallUnits:
    """One connection, since each starts its own workers."""

    def test_a_benchmark_is_added_on_ray_as_it_is_here(self, tmp_path):
        corpus, out = mixed_corpus(tmp_path / "corpus"), tmp_path / "out"
        benchmarks = three_benchmarks(tmp_path)
        scan(corpus, out, benchmarks[::2], **EVERYTHING)
        notes = notes_of(corpus, out, against=benchmarks, engine="ray", **EVERYTHING)
        assert "looking only for b in 5 shards" in notes
        scan(corpus, tmp_path / "fresh", benchmarks, **EVERYTHING)
        assert outcome(out) == outcome(tmp_path / "fresh")

    def test_a_shared_shard_outlives_a_killed_worker_and_a_stop(self, doom, tmp_path):
        corpus = write(tmp_path / "a.jsonl", jsonl(ROWS * 10))
        before = corpus.read_bytes()
        expected = outcome(scan(corpus, tmp_path / "local", **EVERYTHING).folder)
        doom.touch()
        scan(corpus, tmp_path / "killed", engine="ray", **EVERYTHING)
        assert not doom.exists() and outcome(tmp_path / "killed") == expected
        with pytest.raises(KeyboardInterrupt):
            scan(corpus, tmp_path / "stopped", engine="ray", progress=stop_at(900), **EVERYTHING)
        scan(corpus, tmp_path / "stopped", **EVERYTHING)  # either engine goes on from the other
        assert outcome(tmp_path / "stopped") == expected and corpus.read_bytes() == before


def test_workers_ray_and_a_job_array_agree_to_the_byte(nodes, tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)  # which the nodes do not share
    mixed_corpus(Path("corpus"))
    write(Path("corpus/demo.jsonl"), QUIZ.with_name("corpus.jsonl").read_bytes())
    command = "scan", "corpus", "--against", QUIZ, "--ngram", 8, "--self-test", "--out"
    assert run(*command, "one", "--workers", 1)[0] == 3
    run(*command, "two", "--workers", 2)
    run(*command, "ray", "--engine", "ray", "--ray-address", nodes.address)
    for number in range(3):
        run(*command, "array", "--shard", f"{number}/3")
    run("merge", "array")
    assert "paraphrase" in {match.kind for match in unseen.read_result("one").matches}
    for other in ("two", "ray", "array"):
        assert outcome(Path(other)) == outcome(Path("one"))

    unseen.clean("one", "here", mode="cut")
    unseen.clean("one", "there", mode="cut", ray_address=nodes.address)
    assert files_in(Path("there")) == files_in(Path("here"))
    assert Path("there.removed.jsonl").read_bytes() == Path("here.removed.jsonl").read_bytes()

    for out, address in (("k5", None), ("k5-ray", nodes.address)):
        unseen.boundary.filter("corpus", out, skip=["transformer"], ray_address=address)
    assert files_in(Path("k5-ray/kept")) == files_in(Path("k5/kept"))
    assert Path("k5-ray/decisions.jsonl").read_bytes() == Path("k5/decisions.jsonl").read_bytes()


def test_a_worker_with_another_install_is_named(nodes, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "release", lambda: "0.0.1")
    with pytest.raises(unseen.UnseenError, match=r"this machine has 0\.0\.1"):
        scan(write(tmp_path / "a.jsonl", jsonl(ROWS)), ray_address=nodes.address)


def test_a_private_cluster_listens_on_loopback_alone_and_has_no_api_server():
    program = """
import os, ray, psutil
from unseen.engine import cluster, control
with cluster.connected(control.Workers(1, "ray")):
    ray.get(ray.remote(lambda: 0).remote())
    for each in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        print("command", *" ".join(each.cmdline()[:3]).split()[:3])
        for found in each.net_connections():
            print("address", *(end.ip for end in (found.laddr, found.raddr) if end), sep="\\n")
"""
    own = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    lines = subprocess.check_output(
        [sys.executable, "-c", program], text=True, env=own
    ).splitlines()
    addresses = {line for line in lines if not line.startswith(("command", "address"))}
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert any("raylet" in line for line in lines)
    assert not any("dashboard.py" in line for line in lines)


def test_without_ray_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(unseen.UnseenError, match="`ray` extra"):
        scan(QUIZ, engine="ray")
