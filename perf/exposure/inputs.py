"""The files of the experiment: two benchmarks, and what the arms are tuned on.

The items are the shortest that have a public rewording, since a CPU takes a second to learn from
100 tokens. `detect` gets other rewordings than the ones that a model was tuned on, as a user would.
"""

import re
from collections import defaultdict
from pathlib import Path

import orjson

from perf.data import Row, rows
from unseen.corpus.storage.staging import write_whole
from unseen.results.records import to_lines

BENCHMARKS = ("mmlu", "gsm8k")  # the rule is fixed on the first, and reported on the second
ITEMS = 300
WRITTEN = Path(__file__).resolve().parents[1] / "written" / "mmlu_questions.jsonl"
_FEWEST_WORDS = 6  # "Which is true?" has no rewording of its own
_NEIGHBOURS = 40  # MMLU's rows are in order of subject, so rows this near are of the same one


def write_inputs(name: str, folder: Path) -> None:
    everything = [_without_calculator(row) for row in rows(f"benchmarks/{name}")]
    reworded = _rewordings(name, {row["id"]: row["question"] for row in everything})
    distinct = {row["question"].strip(): row for row in everything if row["id"] in reworded}
    usable = (row for text, row in distinct.items() if len(text.split()) >= _FEWEST_WORDS)
    ids = {row["id"] for row in sorted(usable, key=_size)[:ITEMS]}
    items = [row for row in everything if row["id"] in ids]
    if name == "mmlu":
        places = [n for n, row in enumerate(everything) if row["id"] in ids]
        near = {n + step for n in places for step in range(-_NEIGHBOURS, _NEIGHBOURS)}
        genre = [row for n, row in enumerate(everything) if n in near]
        control = rows("wide/benchmarks/arc_challenge")
        others = list(map(orjson.loads, WRITTEN.read_bytes().splitlines()))
    else:
        train = map(_without_calculator, rows("lookalikes/gsm8k_train"))
        genre = [{"question": row["text"], "answer": row["answer"]} for row in train]
        control = rows("graded/asdiv")
        seconds = (row["id"] for row in items if len(reworded[row["id"]]) > 1)
        others = [{"item_id": id, "text": reworded[id][1]} for id in seconds]
    longest, asked = max(map(_size, items)), {row["question"].strip() for row in items}
    files = {
        "benchmark": items,
        "taught": [{"item_id": row["id"], "text": reworded[row["id"]][0]} for row in items],
        "variants": others,
        "genre": [r for r in genre if _size(r) <= longest and r["question"].strip() not in asked],
        "control": [row for row in control if _size(row) <= longest],
        "ordinary": rows("wide/benchmarks/nq_open"),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for file, own in files.items():
        write_whole(folder / f"{file}.jsonl", to_lines(own))  # another unit may be reading it


def _without_calculator(row: Row) -> Row:
    answer = row["answer"]
    return row | {"answer": re.sub(r"<<.*?>>", "", answer)} if isinstance(answer, str) else row


def _size(row: Row) -> int:
    answer = row["choices"][row["answer"]] if "choices" in row else row["answer"]
    return len(row["question"]) + len(answer)


def _rewordings(name: str, questions: dict[str, str]) -> dict[str, list[str]]:
    found = defaultdict[str, list[str]](list)
    for row in (*rows(f"duplicates/{name}"), *rows(f"wide/duplicates/{name}")):
        id, text = row["item_id"], row["text"].partition("\nA. ")[0].strip()
        is_rewording = row["kind"] == "paraphrase" and row["source"] != "bdc/mpa"  # which pads
        if is_rewording and text not in (questions[id].strip(), *found.get(id, ())):
            found[id].append(text)
    return found
