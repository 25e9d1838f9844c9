"""The small models that `fitting/verdict.py` makes, and the rules that name a kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unseen.errors import UnseenError
from unseen.inference.entailment import ENTAILMENT
from unseen.inference.runtime import IN_FLOATS
from unseen.kernels.network import Network, log_odds
from unseen.kernels.signals import Signal
from unseen.kernels.windows import Glance
from unseen.results.match import Kind
from unseen.scanning.index.fitted import fitted_arrays
from unseen.scanning.matching.ranker import LIKENESSES, TokenModel
from unseen.scanning.matching.reader import READINGS

SIGNALS = tuple(Signal.__members__)
# What the readers see beside the readings. They are fitted on few pairs, so they get little.
_BESIDE_READINGS = (Signal.aligned, Signal.length, Signal.length_ratio, Signal.is_code)
_READ = ("verdict", *(signal.name for signal in _BESIDE_READINGS))
# What each network reads, in order.
INPUTS = {
    "glance": tuple(Glance.__members__),
    "screen": SIGNALS,
    "verdict": (*SIGNALS, *LIKENESSES),
    "reader": (*_READ, *READINGS[: len(READINGS) // 2]),
    "deep_reader": (*_READ, *READINGS),
    "same": SIGNALS,
}
# The verdict's log-odds between which a pair is read, and the most tokens in its form. A reading
# costs as much as five embeddings.
DOUBTFUL, DEEP_DOUBTFUL, LONGEST_READ = (-2.5, 3.0), (-4.0, 3.0), 48
LIMITS = ("least_glance", "threshold", "thinning", "true_borderline")
# Each genre's false matches come from another kind of text, so each has prior odds of its own. A
# question inside a page must stand out from all of a corpus's textbooks, and one that is a row of
# its own only from quizzes. Tasks and programs meet source code, and so do fragments, which are
# code that is no function. Sums, statements and stories meet problems like them.
GENRES = ("question", "row", "task", "program", "fragment", "sum", "statement", "story")
LONGEST_QUESTION, SHORTEST_STORY = 36, 100
SUM_SYMBOLS, SYMBOLS_A_TOKEN, PROGRAM_MARKS, AN_ORDER = 3, 0.08, 0.3, 2
# By genre, the screen's probability at which a pair is worth an embedding. Only in short questions
# does the ranker often overturn a low one, and they are the cheapest to embed.
CUTOFFS = np.array([0.03 if name in ("question", "row") else 0.1 for name in GENRES])
# A window with this much of the form's weight is measured whatever its glance, in any language.
WELL_COVERED = 0.7
# Pairs from here up to the threshold are stored as borderline.
FLOOR = 0.2
# A long alignment: this share of the form in order, and a run that n-gram tools would accept.
CERTAIN_ALIGNED, CERTAIN_RUN = 0.8, 13
NEAR_ALIGNED, EDIT_ALIGNED = 0.85, 0.7
# Fitting counts each variant twice. At these log-odds, both errors cost the same again.
LEAST_SAME = -0.7
# Under this share of its weight, a form is a pattern that many items have.
OWN_WORDING = 0.9


def genres(rows: NDArray[np.float32]) -> NDArray[np.int64]:
    """For each row, an index into GENRES."""
    length, symbols = rows[:, Signal.length], rows[:, Signal.formula_size]
    is_sum = symbols >= np.maximum(SUM_SYMBOLS, SYMBOLS_A_TOKEN * length)
    is_sum |= (symbols >= 2) & (rows[:, Signal.sentences] > 1) & (length <= 2 * LONGEST_QUESTION)
    is_code = rows[:, Signal.is_code] > 0
    # A window that neither opens its field nor gives an order is more likely a part of a program.
    is_set = (rows[:, Signal.opens_field] > 0) | (rows[:, Signal.opening] >= AN_ORDER)
    is_program = is_code & (~is_set | (rows[:, Signal.form_marks] > PROGRAM_MARKS))
    is_function = rows[:, Signal.defines] + rows[:, Signal.returns] > 0
    conditions = {
        "fragment": is_program & ~is_function & (rows[:, Signal.marks] > PROGRAM_MARKS),
        "program": is_program,
        "task": is_code,
        "story": length >= SHORTEST_STORY,
        "sum": is_sum,
        "statement": length > LONGEST_QUESTION,
        "row": rows[:, Signal.opens_field] > 0,
    }
    return np.select([*conditions.values()], [GENRES.index(name) for name in conditions], 0)


def are_doubtful(rows: NDArray[np.float32], odds: NDArray, *, deep: bool) -> NDArray[np.bool_]:
    """Worth reading. The reader knows prose, and not programs or formulas."""
    low, high = DEEP_DOUBTFUL if deep else DOUBTFUL
    is_prose = ~np.isin(genres(rows), [*map(GENRES.index, ("program", "fragment", "sum"))])
    return is_prose & (rows[:, Signal.length] <= LONGEST_READ) & (low < odds) & (odds < high)


def reader_inputs(rows: NDArray, odds: NDArray, readings: NDArray) -> NDArray[np.float32]:
    return np.column_stack([odds, rows[:, _BESIDE_READINGS], readings]).astype(np.float32)


@dataclass(frozen=True)
class Models:
    """Each network gives calibrated log-odds."""

    glance: Network  # that a window will pass the screen, before it is measured
    screen: Network  # that a pair is a match, from its signals
    verdict: Network  # the same, with the ranker's likenesses
    reader: Network  # the same again, from the verdict and a reading
    deep_reader: Network  # and from readings both ways
    same: Network  # that a match is the same problem, and no variant
    priors: NDArray[np.float64]  # by genre: what it adds to the log-odds of a match
    embedder: str  # the ranker's model and the reader's, with their revisions
    least_glance: float  # the log-odds at which a window is worth measuring
    threshold: float  # the probability at which a pair is a match
    # False pairs above given odds fall as those odds to this power, and there are this many true
    # borderline pairs for each true likely match.
    thinning: float
    true_borderline: float
    revision: str

    def scores(self, odds: NDArray[np.float64], rows: NDArray[np.float32]) -> NDArray[np.float64]:
        return probability(odds + self.priors[genres(rows)])

    def are_worth_measuring(
        self, glances: NDArray[np.float32], slack: NDArray
    ) -> NDArray[np.bool_]:
        is_likely = log_odds(self.glance, glances) >= self.least_glance - slack
        return is_likely | (glances[:, Glance.covered] >= WELL_COVERED)

    def screened(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        return self.scores(log_odds(self.screen, rows), rows)

    def are_same(self, rows: NDArray[np.float32], is_solution: NDArray) -> NDArray[np.bool_]:
        """Solutions to variants are worded alike, so a solution must also keep its numbers."""
        has_other_numbers = (rows[:, Signal.numbers_missing] > 0) & (rows[:, Signal.is_code] == 0)
        return (log_odds(self.same, rows) >= LEAST_SAME) & ~(is_solution & has_other_numbers)

    def check_embedder(self, model: TokenModel) -> None:
        if (given := name_of(model)) != self.embedder:
            raise _mismatch(f"were fitted with {self.embedder}, not {given}")


def name_of(model: TokenModel) -> str:
    revision = model.revision.removesuffix(IN_FLOATS)
    return f"{model.name}@{revision} and {ENTAILMENT.repo}@{ENTAILMENT.revision}"


def _mismatch(cause: str) -> UnseenError:
    return UnseenError(f"the matcher's weights {cause}", fix="python -m fitting.verdict")


def network_of(stored: dict[str, NDArray], name: str, inputs: Sequence[str]) -> Network:
    if (fitted := stored[f"{name}_inputs"].tolist()) != list(inputs):
        differing = ", ".join(sorted(set(fitted) ^ set(inputs))) or "their order"
        raise _mismatch(f"for the {name} were fitted on other signals: {differing}")
    return Network(*(stored[f"{name}_{field}"] for field in Network._fields))


@cache
def models() -> Models:
    stored = fitted_arrays("verdict.npz")
    networks: dict = {name: network_of(stored, name, inputs) for name, inputs in INPUTS.items()}
    limits: dict = {name: float(stored[name]) for name in LIMITS}
    names: dict = {name: str(stored[name]) for name in ("embedder", "revision")}
    return Models(priors=stored["priors"], **networks, **names, **limits)


def probability(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def is_long_alignment(signals: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For a row of signals, or for each of many."""
    aligned = np.minimum(signals[..., Signal.aligned], signals[..., Signal.aligned_weight])
    return (aligned >= CERTAIN_ALIGNED) & (signals[..., Signal.longest_run] >= CERTAIN_RUN)


def is_edit(row: NDArray[np.float32]) -> bool:
    aligned = max(row[Signal.aligned], row[Signal.aligned_precision])
    return aligned >= EDIT_ALIGNED and max(row[Signal.worst_missing], row[Signal.worst_extra]) > 0.5


def differ_in_spelling(signals: NDArray[np.float32]) -> NDArray[np.bool_]:
    """And in nothing else. For a row of signals, or for each of many."""
    has_same_words = (signals[..., Signal.aligned] == 1) & (signals[..., Signal.length_ratio] == 1)
    size = signals[..., Signal.formula_size]
    # The signal is smoothed: equal formulas give (2 size + 1) / (2 size + 2).
    return has_same_words & (signals[..., Signal.formula_aligned] * (2 * size + 2) > 2 * size + 0.9)


def are_renumbered(rows: NDArray[np.float32]) -> NDArray[np.bool_]:
    """The form word for word, but for its numbers. A short problem is mostly numbers, so the
    networks see little left of it."""
    is_whole = (rows[:, Signal.frame_aligned] == 1) & (rows[:, Signal.length_ratio] == 1)
    is_own = (rows[:, Signal.length] >= CERTAIN_RUN) & (rows[:, Signal.own_share] >= OWN_WORDING)
    return is_whole & is_own & (rows[:, Signal.numbers_missing] > 0)


def kind_of(row: NDArray[np.float32], *, is_question: bool) -> Kind:
    """The kind of a pair that is no copy. `is_question` is false for a restatement."""
    s = Signal
    aligned = row[s.aligned]
    if row[s.is_code]:
        return "near" if is_question and aligned >= 0.92 and row[s.precision] > 0.85 else "code"
    if differ_in_spelling(row):
        return "near"
    # A rewording also loses the odd number or name: "twice" for "two times".
    doubt = 0 if aligned > 0.75 else 1
    numbers = min(row[s.numbers_missing], row[s.numbers_extra]) > doubt
    numbers |= row[s.numbers_missing] == row[s.numbers] > 1
    names = min(row[s.names_missing], row[s.names_extra]) > doubt and row[s.names_covered] < 0.5
    if numbers or names or (aligned == 1 and row[s.length_ratio] == 1):  # the last: other operators
        return "template"
    return "near" if aligned >= NEAR_ALIGNED and row[s.covered] >= 0.75 else "paraphrase"
