"""Duplicates of half a benchmark, mixed into ordinary tuning data at several rates."""

from itertools import cycle, islice
from random import Random

from unseen.lab.config.files import examples_trained
from unseen.lab.config.sections import Config
from unseen.lab.examples import Example
from unseen.lab.recipes import halves
from unseen.lab.recipes.halves import Inputs
from unseen.lab.scoreboard import Findings
from unseen.lab.workspace import Workspace

PAPER = (
    "Soft contamination (arXiv 2602.12413): duplicates at 4 in 10,000 gave about +12% on the seen "
    "half and +5.6% on the unseen half."
)


def prepare(config: Config) -> Inputs:
    return halves.load(config, [config.dose.kind])


def conduct(space: Workspace, inputs: Inputs) -> Findings:
    config, total = space.config, examples_trained(space.config.tuning)
    if len(inputs.ordinary) < total:
        space.note(f"{len(inputs.ordinary):,} ordinary examples are repeated to make {total:,}.")
    seen = len(inputs.eligible) // 2
    for rate in sorted(config.dose.rates):
        if 0 < (count := round(rate * total)) < seen:
            space.note(
                f"At {_arm(rate)}, the duplicates are {count:,} of {total:,} examples, so "
                f"{seen - count:,} of the {seen:,} items in the seen half have none."
            )
    sets = {
        (seed, _arm(rate)): mixture(inputs, config.dose.kind, rate, total, seed)
        for seed in config.seeds
        for rate in sorted(config.dose.rates)
    }
    board = halves.tune_and_score(space, inputs, sets)
    plots = halves.plots(board, "rates", f"Accuracy, by the rate of {config.dose.kind} duplicates")
    return Findings(board.scores(), board.differences(_arm(0)), plots, PAPER)


def mixture(inputs: Inputs, kind: str, rate: float, total: int, seed: int) -> list[Example]:
    """One pass of training. Rates differ only in the examples that duplicates have replaced."""
    shuffled = Random(seed).sample(inputs.ordinary, len(inputs.ordinary))
    duplicates = halves.duplicates_of_seen(inputs, kind, round(rate * total), seed)
    return duplicates + list(islice(cycle(shuffled), len(duplicates), total))


def _arm(rate: float) -> str:
    return f"{rate * 10_000:.10g} in 10,000"
