"""The seen/unseen experiment: tune on duplicates of half a benchmark, and score both halves."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random

import numpy as np

import unseen
from unseen.common.messages import UnseenError
from unseen.inference.embedders import open_embedder
from unseen.lab.config.files import examples_trained
from unseen.lab.config.sections import Config
from unseen.lab.examples import Example, asking
from unseen.lab.recipes import halves
from unseen.lab.recipes.halves import Inputs
from unseen.lab.scoreboard import Findings
from unseen.lab.sources import item_rows
from unseen.lab.workspace import Workspace

PAPER = (
    "Soft contamination (arXiv 2602.12413), LoRA on Olmo 3: MuSR rose about 20 points with exact "
    "or semantic duplicates, and not with high-cosine texts. ZebraLogic rose with exact copies "
    "only. The unseen half rose too."
)
# Kept for each item. Alike items want the same examples, so it takes many more than `copies`.
_NEIGHBOURS = 200


def prepare(config: Config) -> Inputs:
    return halves.load(config, [a for a in config.contaminate.arms if a in halves.DUPLICATE_KINDS])


def conduct(space: Workspace, inputs: Inputs) -> Findings:
    config = space.config
    count = len(inputs.eligible) // 2 * config.duplicates.copies
    if (trained := examples_trained(config.tuning)) < count:
        space.note(
            f"Tuning reads only {trained:,} of each arm's {count:,} examples, so some of the seen "
            "half may never be seen. Raise tuning.steps."
        )
    sets: dict[tuple[int, str], list[Example]] = {}
    for seed in config.seeds:
        for arm in config.contaminate.arms:
            if pool := {"clean": inputs.ordinary, "same-genre": inputs.genre}.get(arm):
                shuffled = Random(seed).sample(pool, len(pool))
                sets[seed, arm] = list(islice(cycle(shuffled), count))
            elif arm == "high-cosine":
                sets[seed, arm] = _high_cosine(space, inputs, count, seed)
            else:
                sets[seed, arm] = halves.duplicates_of_seen(inputs, arm, count, seed)
    board = halves.tune_and_score(space, inputs, sets)
    plots = halves.plots(board, "arms", "Accuracy, by what the model was tuned on")
    return Findings(board.scores(), board.differences("clean"), plots, PAPER)


def _high_cosine(space: Workspace, inputs: Inputs, count: int, seed: int) -> list[Example]:
    """Each seen item in turn takes the nearest ordinary example that is still free."""
    tests = [space.rows(t.name, item_rows(t.items)) for t in (inputs.benchmark, inputs.control)]
    nearest = space.value("work/nearest", list[list[int]], lambda: _nearest(space, inputs, tests))
    seen, taken = halves.split(inputs, seed)[0], dict[int, None]()
    for item in islice(cycle(seen), count):
        taken[next((n for n in nearest[item] if n not in taken), nearest[item][0])] = None
    return [inputs.ordinary[n] for n in islice(cycle(taken), count)]


def _nearest(space: Workspace, inputs: Inputs, tests: Sequence[Path]) -> list[list[int]]:
    """For each item, the ordinary examples by MiniLM's cosine, without duplicates of any item."""
    space.say("finding high-cosine examples")
    candidates: Sequence[int] = list({each: n for n, each in enumerate(inputs.ordinary)}.values())
    # Generated examples are drawn so as to be no test item; anything else takes a scan.
    if space.config.ordinary.path or inputs.benchmark.read or inputs.control.read:
        found = unseen.Scanner(tests).match([inputs.ordinary[n].text for n in candidates])
        candidates = [n for n, matches in zip(candidates, found, strict=True) if not matches]
    if not candidates:
        cause = (
            "ordinary: every example matches a test item, so none is a high-cosine non-duplicate"
        )
        raise UnseenError(cause, fix="other ordinary data, and --restart")
    embedder = open_embedder()
    examples = (inputs.ordinary[n] for n in candidates)
    vectors = embedder.embed([each.turns[-1][1] if each.turns else each.reply for each in examples])
    wanted = embedder.embed([asking(inputs.benchmark.items[n]) for n in inputs.eligible])
    nearest: list[list[int]] = [[] for _ in inputs.benchmark.items]
    for item, vector in zip(inputs.eligible, wanted, strict=True):
        order = np.argsort(-(vectors @ vector), kind="stable")[:_NEIGHBOURS]
        nearest[item] = [candidates[n] for n in order]
    return nearest
