"""The small networks that `fitting/verdict.py` makes. Each gives calibrated log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.errors import UnseenError
from unseen.inference.bi_encoders import EXITS
from unseen.inference.fitted import fitted_arrays
from unseen.kernels.network import Network
from unseen.kernels.windows import Sketch
from unseen.scanning.matching.encoding import SIMILARITIES
from unseen.scanning.matching.pairs import Column

# Pairs from the first probability up are stored as borderline, and from the second as matches.
FLOOR, THRESHOLD = 0.2, 0.5
FLOOR_ODDS = float(np.log(FLOOR / (1 - FLOOR)))
# From these log-odds, no later stage is worth its cost.
SURE_MATCH, SURE_SAMENESS = 2.0, 1.2
CHEAP_TOKENS, A_DOUBLING, HIGHEST_BAR = 20, 0.55, -1.2
SHORT_FORM = 30  # tokens
# By encoder, its exits. A pair's stages are the screen, and then one for each exit.
ENCODERS = {"english": len(EXITS), "multilingual": 1}
# A pair needs the multilingual encoder from these shares of foreign words up.
FOREIGN_WINDOW, FOREIGN_FORM = 0.15, 0.4


class Stage(NamedTuple):
    match: Network  # that a pair is a match
    same: Network  # that a match is the same problem, and no variant
    least: float  # the log-odds of a match from which a pair goes on


@dataclass(frozen=True)
class Models:
    sketch: Network  # that a window will pass the screen, before it is measured
    least_sketch: float
    stages: dict[str, list[Stage]]  # by encoder
    # False pairs above given odds fall as those odds to this power, and there are this many true
    # borderline pairs for each true likely match.
    thinning: float
    true_borderline: float
    revision: str
    encoder_revision: str  # of the one that they were fitted with


def inputs_of(stage: int) -> tuple[str, ...]:
    return (*Column.__members__, *SIMILARITIES * (stage > 0))


def are_foreign(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    return (rows[:, Column.foreign] >= FOREIGN_WINDOW) | (
        rows[:, Column.form_foreign] >= FOREIGN_FORM
    )


def may_be_reworded(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    """A window in other words than its form must pose a problem. So it is no statement of the fact,
    no half of a sentence, and no loose lines of code."""
    own = dict(zip(Column.__members__, rows.T, strict=False))
    asks = (own["questions"] > 0) | (own["closes"] > 0) | (own["lists_options"] > 0)
    is_whole = (own["starts_well"] > -1) | (own["aligned"] > 0.6)
    # A short row may be a stem that breaks off, and a long statement may order from its start.
    as_short = (asks | (own["opens_field"] > 0)) & is_whole
    as_long = asks | (own["form_questions"] == 0) | (own["aligned"] > 0.5)
    poses = np.where(own["length"] < SHORT_FORM, as_short, as_long)
    as_code = (own["closes"] > 0) | (own["opens"] > -1) | (own["length"] * own["length_ratio"] > 20)
    poses = np.where(own["is_code"], as_code, poses)
    # Other scripts mark their sentences too little for this.
    return poses | (own["aligned"] > 0.75) | (own["foreign"] >= FOREIGN_WINDOW)


def are_stock_exercises(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Formulas in a wording that many problems have. A variant of one is only of its genre."""
    is_maths = (rows[:, Column.form_marks] > 0.25) & (rows[:, Column.is_code] == 0)
    return is_maths & (rows[:, Column.density] > 0.27) & (rows[:, Column.frame_aligned] < 0.97)


def bar_for(least: float, rows: NDArray[np.float32]) -> NDArray[np.float64]:
    """The log-odds from which pairs go on to an encoder. Those that cost more need more: long
    ones, and formulas and code, which have many subwords."""
    subwords = 1 + np.maximum(6 * rows[:, Column.form_marks] - 1.2, 1.5 * rows[:, Column.is_code])
    doublings = np.log2(np.maximum(rows[:, Column.length] * subwords / CHEAP_TOKENS, 1))
    return np.minimum(least + A_DOUBLING * doublings, HIGHEST_BAR)


def are_settled(odds: NDArray, sameness: NDArray, rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    """So is a damaged copy with its options, which an encoder would misread."""
    is_copy = rows[:, [Column.aligned, Column.aligned_precision]].min(axis=1) >= 0.9
    is_copy &= (rows[:, Column.choices_near] >= 0.8) & (odds >= 0) & (sameness >= 0)
    return is_copy | ((odds >= SURE_MATCH) & (np.abs(sameness) >= SURE_SAMENESS))


def probability(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


@cache
def models() -> Models:
    stored = fitted_arrays("verdict.npz")

    def network(name: str, inputs: Sequence[str]) -> Network:
        if (fitted := stored[f"{name}_inputs"].tolist()) != list(inputs):
            differing = ", ".join(sorted(set(fitted) ^ set(inputs))) or "their order"
            cause = f"the matcher's weights for {name} were fitted on other signals: {differing}"
            raise UnseenError(cause, fix="python -m fitting.verdict")
        return Network(*(stored[f"{name}_{field}"] for field in Network._fields))

    def stage(name: str, n: int) -> Stage:
        match, same = (network(f"{name}{n}_{part}", inputs_of(n)) for part in ("match", "same"))
        return Stage(match, same, float(stored[f"{name}{n}_least"]))

    return Models(
        network("sketch", [*Sketch.__members__]),
        float(stored["least_sketch"]),
        {name: [stage(name, n) for n in range(1 + exits)] for name, exits in ENCODERS.items()},
        float(stored["thinning"]),
        float(stored["true_borderline"]),
        str(stored["revision"]),
        str(stored["encoder_revision"]),
    )
