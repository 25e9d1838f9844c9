"""Problems of many genres, as bags of words, that `fitting/background.py` makes.

They stand in for the neighbours that a small benchmark lacks: they say which words and phrases
are common among problems, and how near a text lies to its genre at large.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.inference.fitted import fitted_arrays


class Background(NamedTuple):
    lemmas: NDArray[np.int32]  # of all bags, end to end
    weights: NDArray[np.float16]
    bounds: NDArray[np.int64]  # by bag
    common_lemmas: NDArray[np.int32]
    ceilings: NDArray[np.float32]  # the most that each of those may weigh
    stock_phrases: NDArray[np.uint64]  # see `weights.phrase_keys`


@cache
def background() -> Background:
    return Background(**fitted_arrays("background.npz"))
