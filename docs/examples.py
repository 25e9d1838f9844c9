"""python docs/examples.py DIR: writes the small, made-up files that the manual's examples use."""

import csv
import itertools
import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import unseen

DEMO = Path(unseen.__file__).parent / "data" / "demo"


def _write(path: Path, rows: Iterable[dict]) -> None:
    rows = list(rows)
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        if path.suffix != ".csv":
            file.writelines(json.dumps(row) + "\n" for row in rows)
            return
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _for_scans(folder: Path) -> None:
    for name, place in (("corpus.jsonl", "corpus"), ("quiz.jsonl", "benchmarks")):
        (folder / place).mkdir()
        shutil.copy(DEMO / name, folder / place)
    items = [json.loads(line) for line in (DEMO / "quiz.jsonl").read_bytes().splitlines()]
    _write(
        folder / "benchmarks/quiz.jsonl",
        (i | {"subject": "ab"[n % 2]} for n, i in enumerate(items)),
    )
    first = items[0]
    _write(folder / "chats.jsonl", [{"messages": [{"role": "user", "content": first["question"]}]}])
    asked = "A baker packs 96 rolls into boxes of 8, and sells 7 boxes. How many rolls are left?"
    _write(folder / "mine.jsonl", ({"question": q} for q in (asked, first["question"], asked)))
    probe = {"item_id": first["id"], "kind": "near", "text": f"Try this. {first['question']}"}
    _write(folder / "reworded.jsonl", [probe])
    _write(folder / "review.json", [{"format": "unseen-review", "format_version": 2, "marks": []}])
    _write(
        folder / "eval-logs/results.csv",
        ({"id": i["id"], "correct": n < 7} for n, i in enumerate(items)),
    )


def _for_tables(folder: Path) -> None:
    rng, visits = np.random.default_rng(0), []
    for patient in range(150):
        weight, relapse = rng.normal(75, 12), int(rng.random() < 0.4)
        for _ in range(4):
            measured = {"dose": rng.normal(5 - relapse), "weight": weight + rng.normal(0, 0.3)}
            rounded = {name: round(value, 2) for name, value in measured.items()}
            visits.append({"id": len(visits), "patient_id": patient, **rounded, "relapse": relapse})
    _write(folder / "visits.csv", visits)
    _write(folder / "holdout.csv", visits[:200])
    guesses = ({"id": row["id"], "prediction": int(row["dose"] < 4.3)} for row in visits[:200])
    _write(folder / "predictions.csv", guesses)


def _for_boundaries(folder: Path) -> None:
    easy = itertools.product(
        ("The cat", "My dog", "A little bird", "Our teacher"),
        ("ran to", "sat by", "looked at", "played near"),
        ("the tree.", "the pond.", "a red ball.", "our house."),
    )
    hard = itertools.product(
        ("Inflation", "Legislation", "Urbanization", "Photosynthesis"),
        ("constrains", "precedes", "accelerates", "undermines"),
        ("aggregate demand.", "cellular respiration.", "social mobility.", "equilibrium."),
    )
    rows = [
        {"text": " ".join(w), "grade": g} for g, texts in ((1, easy), (11, hard)) for w in texts
    ]
    _write(folder / "labels.jsonl", rows[::2])
    _write(folder / "other-labels.jsonl", rows[1::2])
    _write(folder / "corpus/stories.jsonl", ({"text": row["text"]} for row in rows[:20]))


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    _for_scans(folder)
    _for_tables(folder)
    _for_boundaries(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
