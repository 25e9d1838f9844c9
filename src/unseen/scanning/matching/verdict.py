"""The small models that `fitting/verdict.py` makes. Each gives calibrated log-odds."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.common.messages import UnseenError
from unseen.inference.fitted import fitted_arrays
from unseen.kernels.network import Model, log_odds
from unseen.kernels.scan.bags import RETRIEVED
from unseen.kernels.scan.windows import Sketch
from unseen.scanning.matching.encoding import SIMILARITIES
from unseen.scanning.matching.pairs import Column

# Pairs from the first probability up are stored as borderline, and from the second as matches.
FLOOR, THRESHOLD = 0.2, 0.5
FLOOR_ODDS = float(np.log(FLOOR / (1 - FLOOR)))
# A text of this many subwords is cheap to encode. Each doubling takes this off a stage's reach.
CHEAP_SUBWORDS, A_DOUBLING = 20, 0.7
# The shares of a stage's reach within which a match, and its sameness, are still in doubt.
DOUBTFUL_MATCH, DOUBTFUL_SAMENESS = 1.5, 0.4
# A pair is foreign from these shares of foreign words up.
FOREIGN_WINDOW, FOREIGN_FORM = 0.15, 0.4
IDIOM_TOKENS = 20
# By stage, how many exits' similarities it reads beside the signals.
STAGES = {"screen": 0, "early": 1, "last": 2, "multilingual": 2}
# The gates before the screen, each with how many columns are known by then.
SIFTS = {"candidates": len(RETRIEVED), "windows": len(Sketch)}


class Sift(NamedTuple):
    passes: Model  # that a pair will pass the screen
    least: float

    def keeps(self, rows: NDArray[np.float32], slack: float) -> NDArray[np.bool_]:
        return log_odds(self.passes, rows) >= self.least - slack


class Stage(NamedTuple):
    match: Model  # that a pair is a match
    same: Model  # that a match is the same problem, and no variant
    reach: float  # it reads the pairs whose log-odds are at most this far below 0


@dataclass(frozen=True)
class Models:
    sifts: dict[str, Sift]
    stages: dict[str, Stage]
    # False pairs above given odds fall as those odds to this power, and there are this many true
    # borderline pairs for each true likely match.
    thinning: float
    true_borderline: float
    revision: str
    encoder_revision: str  # of the one that they were fitted with


INPUTS = (*Column.__members__, *SIMILARITIES, *SIMILARITIES)


def are_foreign(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    return (rows[:, Column.foreign] >= FOREIGN_WINDOW) | (
        rows[:, Column.form_foreign] >= FOREIGN_FORM
    )


def are_idioms(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    """A line or two of code that poses no task and is no copy. Source code is full of them."""
    is_short = rows[:, Column.length] * rows[:, Column.length_ratio] <= IDIOM_TOKENS
    poses = (rows[:, Column.closes] > 0) | (rows[:, Column.opens] > -1) | are_foreign(rows)
    return (rows[:, Column.is_code] > 0) & is_short & ~poses & (rows[:, Column.aligned] <= 0.75)


def are_statements(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    """A short question's words with no question left. Only an encoder can tell a rewording from
    a statement of the fact."""
    is_short = (rows[:, Column.length] <= IDIOM_TOKENS) & (rows[:, Column.form_questions] > 0)
    return is_short & (rows[:, Column.questions] == 0) & (rows[:, Column.seeks_other] > 0)


def are_in_doubt(
    reach: float, odds: NDArray, sameness: NDArray, rows: NDArray
) -> NDArray[np.bool_]:
    """Whether an encoder is worth its cost. It changes few verdicts that are far from even, and
    fewest on what costs most: long texts, and formulas and code, which have many subwords."""
    subwords = 1 + np.maximum(6 * rows[:, Column.form_marks] - 1.2, 1.5 * rows[:, Column.is_code])
    doublings = np.log2(np.maximum(rows[:, Column.length] * subwords / CHEAP_SUBWORDS, 1))
    within = reach - A_DOUBLING * doublings
    is_open = (odds < DOUBTFUL_MATCH * within) | (np.abs(sameness) < DOUBTFUL_SAMENESS * within)
    return is_open & (odds > -within)


def probability(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


@cache
def models() -> Models:
    stored = fitted_arrays("verdict.npz")

    if (fitted := stored["inputs"].tolist()) != list(INPUTS):
        differing = ", ".join(sorted(set(fitted) ^ set(INPUTS))) or "their order"
        cause = f"the matcher's weights were fitted on other signals: {differing}"
        raise UnseenError(cause, fix="python -m fitting.verdict")

    def model(name: str) -> Model:
        return Model(*(stored[f"{name}_{field}"] for field in Model._fields))

    return Models(
        {name: Sift(model(name), float(stored[f"{name}_least"])) for name in SIFTS},
        {
            name: Stage(model(name), model(f"{name}_same"), float(stored[f"{name}_reach"]))
            for name in STAGES
        },
        float(stored["thinning"]),
        float(stored["true_borderline"]),
        str(stored["revision"]),
        str(stored["encoder_revision"]),
    )
