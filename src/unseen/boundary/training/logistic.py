"""Logistic regression with weights for each form of window, pulled towards shared ones.

It is here, and not a library's, because its inputs are the kernels' own sparse rows, and so that
fitting needs nothing beyond the core install.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unseen.boundary.model import Floats
from unseen.boundary.text import Ints
from unseen.kernels import grams as g

MAX_STEPS, HISTORY, TOLERANCE = 150, 8, 1e-4
# A hashed n-gram's weight is held this much less than a measure's, since each is seldom seen.
GRAM_FREEDOM = 3.0


@dataclass(frozen=True)
class Problem:
    """By window."""

    inputs: Floats
    forms: Ints
    labels: Floats  # 1 is beyond
    weights: Floats
    grams: g.Grams | None = None
    offsets: Floats | None = None  # added to the scores


def solve(problem: Problem, rows: Ints, penalty: float) -> tuple[Floats, Floats]:
    """From some of the windows: the weights by form and input, and those by bucket."""
    rows = rows[np.argsort(problem.forms[rows], kind="stable")]
    inputs, labels, weights = problem.inputs[rows], problem.labels[rows], problem.weights[rows]
    edges = np.searchsorted(problem.forms[rows], np.arange(g.FORMS + 1))
    blocks = [slice(*edges[form : form + 2]) for form in range(g.FORMS)]
    offsets = 0 if problem.offsets is None else problem.offsets[rows]
    gains = GRAM_FREEDOM * g.GRAM_GAINS[problem.forms[rows]]
    dense_size = (g.FORMS + 1) * inputs.shape[1]
    # Measures that move together slow the descent; it runs in axes that undo most of that.
    spread, axes = np.linalg.eigh((inputs.T * weights) @ inputs / 50)
    turn = (axes / np.sqrt(1 + np.maximum(spread, 0) / penalty)).astype(np.float32)

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        return point[:dense_size].reshape(g.FORMS + 1, -1) @ turn.T, point[dense_size:]

    def objective(point: Floats) -> tuple[float, Floats]:
        dense, sparse = unpack(point)
        scores = np.concatenate([inputs[b] @ (dense[n] + dense[-1]) for n, b in enumerate(blocks)])
        scores += offsets
        if problem.grams is not None:
            scores += gains * g.gram_scores(problem.grams, rows, sparse)
        loss = (weights * (np.logaddexp(0, scores) - labels * scores)).sum(dtype=np.float64)
        slopes = weights * (0.5 + 0.5 * np.tanh(scores / 2) - labels)
        by_form = [slopes[block] @ inputs[block] for block in blocks]
        dense_slope = (np.array([*by_form, sum(by_form)]) + penalty * dense) @ turn
        sparse_slope = penalty * sparse
        if problem.grams is not None:
            sparse_slope += g.gram_gradient(problem.grams, rows, gains * slopes)
        size = float(np.square(dense).sum() + sparse @ sparse)
        return loss + penalty * size / 2, np.concatenate([dense_slope.ravel(), sparse_slope])

    start = np.zeros(dense_size + (problem.grams is not None) * (1 << g.BITS), np.float32)
    dense, sparse = unpack(minimise(objective, start))
    return dense[:-1] + dense[-1], GRAM_FREEDOM * sparse


def minimise(objective: Callable[[Floats], tuple[float, Floats]], point: Floats) -> Floats:
    """L-BFGS with backtracking, for a smooth convex function."""
    value, slope = objective(point)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=HISTORY)
    for _ in range(MAX_STEPS):
        direction, shares = -slope, []
        for step, change, curvature in reversed(history):
            shares.append(float(step @ direction) / curvature)
            direction -= shares[-1] * change
        if history:
            direction *= history[-1][2] / float(history[-1][1] @ history[-1][1])
        else:
            direction /= max(float(np.linalg.norm(slope)), 1)
        for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
            direction += (share - float(change @ direction) / curvature) * step
        for _ in range(20):
            new_value, new_slope = objective(point + direction)
            if new_value <= value + 1e-4 * float(slope @ direction):
                break
            direction /= 2
        curvature = float(direction @ (new_slope - slope))
        if curvature <= 0 or new_value > value:
            break
        history.append((direction, new_slope - slope, curvature))
        point, gain, value, slope = point + direction, value - new_value, new_value, new_slope
        if gain < TOLERANCE * value and len(history) == HISTORY:
            break
    return point
