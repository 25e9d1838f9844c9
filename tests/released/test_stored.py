"""What an earlier release stored opens whole. `keep.py` made the archives."""

import hashlib
import json
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest

import unseen
from tests.lab.configs import read_rows
from tests.released.keep import KEY, PLACE


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda p: p.stem
)
def project(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(request.param) as archive:
        for name in archive.namelist():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            here = Path.cwd().as_posix().encode()
            Path(name).write_bytes(archive.read(name).replace(PLACE, here))


def holds(record, stored):
    """Whether every stored value is in the record, which may have gained fields since."""
    if isinstance(stored, dict):
        return all(name in record and holds(record[name], each) for name, each in stored.items())
    if isinstance(stored, list):
        return len(record) == len(stored) and all(map(holds, record, stored))
    return record == stored


def read_json(path):
    return json.loads(Path(path).read_bytes())


def test_an_index_finds_what_its_benchmark_does():
    indexed, plain = (
        unseen.scan("corpus/", against, depth="lexical")
        for against in ("quiz.index", "benchmarks/")
    )
    assert indexed.matches == plain.matches != []
    assert indexed.benchmarks[0].items == plain.benchmarks[0].items


def test_a_scan_is_read_reported_cleaned_and_rescored():
    result = unseen.read_result("scan")
    assert holds(asdict(result.summary), read_json("scan/summary.json"))
    assert holds(list(map(asdict, result.matches)), read_rows(Path("scan/matches.jsonl")))
    reviewed = unseen.report("scan", "again.html", review="review.json")
    assert reviewed.benchmarks[0].seen.matches == len(result.matches) - 1
    assert result.matches[-1].item_id in Path("again.html").read_text("utf-8")
    unseen.clean("scan", "cleaned")
    assert not unseen.scan("cleaned/corpus.jsonl", "benchmarks/", depth="lexical").matches
    (rescored,) = unseen.rescore("scan", "eval-logs/results.csv").results
    assert rescored.seen.n == result.summary.benchmarks[0].seen.items


def test_expanded_items_serve_as_forms():
    texts = [row["text"] for row in read_rows(Path("variants.jsonl"))]
    assert all(unseen.Scanner("benchmarks/", depth="lexical", forms="variants.jsonl").match(texts))


def test_a_boundary_decides_as_it_did():
    unseen.boundary.filter("other-labels.jsonl", "again", boundary="grade3.npz")
    before, now = (read_rows(Path(out, "kept/other-labels.jsonl")) for out in ("k3", "again"))
    assert before == now and 0 < len(now) < len(read_rows(Path("other-labels.jsonl")))
    assert not any("red ball" in row["text"] for row in now)
    checked = unseen.boundary.validate(boundary="grade3.npz", kept="k3")
    assert checked.phrase_hits.documents.count == len(before)


def test_a_filter_without_scores_says_how_to_get_them():
    if "dial" not in read_json("k3/summary.json"):
        with pytest.raises(unseen.UnseenError, match="earlier release"):
            unseen.boundary.dial("k3", -1)
    result = unseen.boundary.filter("other-labels.jsonl", "again", boundary="grade3.npz")
    assert unseen.boundary.dial("again", 0).kept == result.kept


def test_a_vault_verifies_scores_on_and_reveals_what_it_committed_to():
    vault = unseen.Vault("vault", key=KEY)
    assert vault.verify().ok
    assert vault.score("predictions.csv", who="another").budget_left == 3
    vault.retire(reveal="labels.json")
    revealed = hashlib.sha256(Path("labels.json").read_bytes()).hexdigest()
    assert read_json("vault/vault.json")["commitment"].endswith(revealed)


def test_a_vault_keeps_the_rules_that_it_was_made_with():
    if read_json("vault/vault.json")["format_version"] == 1:  # which charges for every query
        vault = unseen.Vault("vault", key=KEY)
        assert [vault.score("predictions.csv").budget_left for _ in range(2)] == [3, 2]
        return
    teams = unseen.Vault("teams", key=KEY)
    again, other = (teams.score({0: "holland", 1: None}, who=name) for name in "ab")
    assert (again.repeated, again.score, other.repeated, other.score) == (True, 0.5, False, 0.5)


def test_an_experiment_opens_under_another_version_with_no_training(monkeypatch):
    pytest.importorskip("trl", reason="needs the `lab` extra")
    from unseen.lab import experiment

    versions = experiment.versions() | {"unseen": "99"}
    monkeypatch.setattr(experiment, "versions", lambda: versions)
    stored, record = read_json("twins/results.json"), read_json("twins/run.json")
    del record["config"]["tests"]["passage_field"]  # as if that key had been added since
    Path("twins/run.json").write_text(json.dumps(record))
    result = unseen.lab.run("twins.toml", "twins")
    parts = ("config", "data", "scores", "differences", "overlap", "filtering", "trainings")
    assert holds(asdict(result), {name: stored[name] for name in parts})
    assert any("another version" in note for note in result.notes)


def test_the_ranks_of_detect_are_rescored():
    if not Path("detect").exists():
        pytest.skip("this release had no `lab detect`")
    ranks = [row["score"] for row in read_rows(Path("detect/items.jsonl"))]
    ranks = [rank for rank in ranks if rank is not None]
    (rescored,) = unseen.rescore("detect", "eval-logs/results.csv").results
    assert rescored.seen.n == sum(rank >= 0.5 for rank in ranks) > 0
    assert rescored.seen.n + rescored.unseen.n == len(ranks)
