"""Every peer by name, and how those written in Python are started."""

import sys
from pathlib import Path

import orjson

from perf import benchmarks
from perf.peers import decon
from perf.peers.environment import python_with
from perf.process import measure
from perf.tool import Hit, Job, Outcome, Timing, Tool, write_lines

# datatrove hashes `str`, which xxhash 4 refuses.
DATATROVE = ["datatrove==0.10.1", "spacy>=3.8,<4", "xxhash<4", "regex"]


def _drive(module: str, job: Job, *options: str, python: str | Path = sys.executable) -> Outcome:
    items, result = job.scratch / "items.jsonl", job.scratch / "result.json"
    write_lines(
        items,
        (
            {"id": item.id, "question": item.question, "prompt": item.prompt, "reply": item.reply}
            for item in benchmarks.items(job.against).values()
        ),
    )
    command = [python, "-m", f"perf.peers.{module}", items, job.corpus, result, *options]
    usage = measure(command, job.workers, job.scratch / "log")
    found = orjson.loads(result.read_bytes())
    return Outcome([Hit(**hit) for hit in found["hits"]], usage, Timing(*found["timing"]))


def _datatrove(job: Job) -> Outcome:
    return _drive("datatrove", job, python=python_with("datatrove", "3.12", DATATROVE))


def by_meaning(model: str, unit: str, threshold: float) -> Tool:
    """The arguments are those of `cosine.prepare`."""
    return Tool(
        f"{model}-{unit}",
        lambda job: _drive("cosine", job, model, unit, str(threshold)),
        megabytes={"minilm": 0.5, "semhash": 5}[model],
        cases=100,
    )


PEERS = {
    tool.name: tool
    for tool in (
        Tool("decon", decon.run),
        Tool("datatrove", _datatrove, megabytes=1, cases=100),
        Tool("13-gram", lambda job: _drive("overlap", job), megabytes=20),
        # A customary cut-off for near-duplicates, and SemHash's default. Neither is tuned here.
        *(by_meaning("minilm", unit, 0.8) for unit in ("rows", "windows")),
        *(by_meaning("semhash", unit, 0.9) for unit in ("rows", "windows")),
    )
}
