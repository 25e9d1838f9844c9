"""python -m tests.released.keep NAME.zip: a sample of all that this release stores.

Run it when a format's version goes up, and never replace an earlier archive. The inputs are the
manual's made-up files. It needs the `lab` extra.
"""

import contextlib
import runpy
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import unseen
from tests.lab.configs import write_config
from tests.support import write_review

ROOT = Path(__file__).resolve().parents[2]
PLACE = b"<project>"  # stands for the folder's absolute path
KEY = "a sample's key"
# Pages and caches are made anew, and weights are in Hugging Face's format, not ours.
_LEFT_OUT = (".html", ".svg", "log-probabilities.sqlite", ".safetensors")


def store():
    unseen.index("benchmarks/", "quiz.index")
    unseen.expand("benchmarks/quiz.jsonl", "variants.jsonl", copies=1)
    scan = unseen.scan("corpus/", "benchmarks/", "scan")
    write_review(Path("review.json"), scan, zip(scan.matches, ("wrong", "variant"), strict=False))

    unseen.boundary.fit("labels.jsonl", "grade3.npz", grade=3, exclude_phrases=["red ball"])
    unseen.boundary.filter("other-labels.jsonl", "k3", boundary="grade3.npz")

    fields = {"id_field": "id", "label_field": "relapse", "metric": "accuracy"}
    unseen.Vault.create("holdout.csv", "vault", **fields, budget=5, key=KEY)
    unseen.Vault("vault", key=KEY).score(dict.fromkeys(range(200), 0), who="a team", tuning="none")
    items = [{"id": n, "answer": ["Holland", "Netherlands"]} for n in range(2)]
    fields = {"id_field": "id", "label_field": "answer", "metric": "exact_match"}
    teams = unseen.Vault.create(items, "teams", **fields, budget=4, submitters=["a", "b"], key=KEY)
    teams.score({0: "holland", 1: None}, who="a")

    small = {"corpus": {"documents": 60}, "tests": {"items": 12}}
    unseen.lab.run(write_config(Path(), "twins", **small), "twins")
    unseen.lab.detect("twins/models/twin-seed0", "benchmarks/quiz.jsonl", "detect")


def main(archive):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve() / "project"
        runpy.run_path(str(ROOT / "docs/examples.py"))["main"](folder)
        # Every archive has the one key, which is too weak for a new vault.
        with contextlib.chdir(folder), mock.patch("unseen.guard.vault.sealing.refuse_guessable"):
            store()
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED) as kept:
            for path in sorted(folder.rglob("*")):
                if path.is_file() and not path.name.endswith(_LEFT_OUT):
                    data = path.read_bytes().replace(bytes(folder), PLACE)
                    kept.writestr(path.relative_to(folder).as_posix(), data)


if __name__ == "__main__":
    main(sys.argv[1])
