"""Small models, run a row at a time so that no row affects another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.compiling import summing

DEPTH = 6
# A row that the network puts this low is not worth the trees' time.
HOPELESS = -7.0


class Model(NamedTuple):
    """A network with one hidden layer, and boosted trees if there are any. The two err in other
    places, so the mean of their log-odds is better than either."""

    # The network's inputs are first squashed: sign(x) * log(1 + |x|).
    hidden_weights: NDArray[np.float32]  # [input, unit]
    hidden_bias: NDArray[np.float32]
    output_weights: NDArray[np.float32]
    output_bias: NDArray[np.float32]  # one value
    # [tree, node]. Each tree is full: the root is node 1, and node n leads to 2n and 2n + 1.
    columns: NDArray[np.uint8]
    values: NDArray[np.float32]  # an inner node's threshold, or a leaf's log-odds


@summing
def log_odds(model: Model, rows: NDArray[np.float32]) -> NDArray[np.float64]:
    """One for each row of `rows`, which is [pair, input] and may have more inputs at its end."""
    out, units = np.empty(len(rows)), np.empty_like(model.hidden_bias)
    for n in range(len(rows)):
        for unit in range(len(units)):
            units[unit] = model.hidden_bias[unit]
        for column in range(len(model.hidden_weights)):
            if rows[n, column]:
                value = np.copysign(np.log(np.float32(1) + abs(rows[n, column])), rows[n, column])
                for unit in range(len(units)):
                    units[unit] += value * model.hidden_weights[column, unit]
        total = model.output_bias[0]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * model.output_weights[unit]
        if len(model.values) and total > HOPELESS:
            for tree in range(len(model.values)):
                node = np.uint64(1)
                for _ in range(DEPTH):
                    is_above = rows[n, model.columns[tree, node]] > model.values[tree, node]
                    node += node + np.uint64(is_above)
                total += model.values[tree, node]
            total /= np.float32(2)
        out[n] = total
    return out


@summing
def products(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> NDArray[np.float32]:
    """`ours @ theirs.T`. BLAS would start threads of its own."""
    out = np.empty((len(ours), len(theirs)), np.float32)
    for i in range(len(ours)):
        for j in range(len(theirs)):
            total = np.float32(0)
            for d in range(ours.shape[1]):
                total += ours[i, d] * theirs[j, d]
            out[i, j] = total
    return out
