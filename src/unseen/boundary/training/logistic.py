"""Logistic regression with weights for each form of window, pulled towards shared ones.

SciPy minimises it. Scikit-learn's has no offsets, which a transformer's head needs.
"""

import numpy as np

from unseen.boundary.model import Floats
from unseen.boundary.text.tokens import Ints
from unseen.kernels.boundary.grams import BITS, FORMS, GRAM_GAINS, Grams

# It stops when a step gains under this share of the loss. A closer fit takes far longer.
_SOLVER = {"maxiter": 150, "maxcor": 8, "ftol": 1e-4}
# A hashed n-gram's weight is held this much less than a measure's, since each is seldom seen.
GRAM_FREEDOM = 3.0


def solve(
    inputs: Floats,  # by window and input
    forms: Ints,  # this and the rest are by window
    labels: Floats,  # 1 is beyond
    weights: Floats,  # 0 leaves the window out
    penalty: float,
    grams: Grams | None = None,
    offsets: Floats | float = 0,  # added to the scores
    favour_telling: bool = False,  # holds an n-gram less the more it is of one side, as NBSVM does
) -> tuple[Floats, Floats]:
    """The weights by form and input, and those by bucket."""
    from scipy import optimize, sparse, special

    bounds, buckets = grams or (np.zeros(len(forms) + 1, np.int64), np.zeros(0, np.int32))
    sizes, (used, columns) = np.diff(bounds), np.unique(buckets, return_inverse=True)
    values = np.repeat(GRAM_FREEDOM * GRAM_GAINS[forms] / np.sqrt(np.maximum(sizes, 1)), sizes)
    hashed = sparse.csr_array((values, columns, bounds), shape=(len(forms), len(used)))
    rows = np.flatnonzero(weights)
    inputs, forms, labels, weights = inputs[rows], forms[rows], labels[rows], weights[rows]
    hashed, offsets = hashed[rows], np.broadcast_to(offsets, len(sizes))[rows]
    scale = np.ones(len(used))
    if favour_telling:
        rates = [(weights * (labels == side)) @ (hashed > 0) + 2 for side in (0, 1)]
        scale = 0.5 + 0.7 * np.abs(np.log(rates[1] / rates[1].sum() / (rates[0] / rates[0].sum())))
        hashed = hashed @ sparse.diags_array(scale)
    # By window: 1 for its own form's row of weights, and for the last row, which all forms share.
    uses = np.column_stack([forms[:, None] == np.arange(FORMS), np.ones(len(forms), np.float32)])
    # Measures that move together slow the descent; it runs in axes that undo most of that.
    spread, axes = np.linalg.eigh((inputs.T * weights) @ inputs / 50)
    turn, split = axes / np.sqrt(1 + np.maximum(spread, 0) / penalty), (FORMS + 1) * len(axes)

    def objective(point: Floats) -> tuple[float, Floats]:
        dense, rare = point[:split].reshape(FORMS + 1, -1) @ turn.T, point[split:]
        scores = (inputs @ dense.T.astype(np.float32) * uses).sum(axis=1) + hashed @ rare + offsets
        loss = weights @ (np.logaddexp(0, scores) - labels * scores)
        slopes = weights * (special.expit(scores) - labels)
        dense_slope = ((uses.T * slopes.astype(np.float32)) @ inputs + penalty * dense) @ turn
        size = np.square(dense).sum() + rare @ rare
        return loss + penalty * size / 2, np.append(dense_slope, slopes @ hashed + penalty * rare)

    start, by_bucket = np.zeros(split + len(used)), np.zeros(1 << BITS, np.float32)
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=_SOLVER).x
    dense, by_bucket[used] = best[:split].reshape(FORMS + 1, -1) @ turn.T, best[split:] * scale
    return (dense[:-1] + dense[-1]).astype(np.float32), GRAM_FREEDOM * by_bucket
