"""How long a scan took: wall and CPU seconds, as a pair."""

import os
import time

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unseen.results.summary import Timing


def clocks() -> NDArray[np.float64]:
    workers = os.times()
    cpu = time.process_time() + workers.children_user + workers.children_system
    return np.array([time.perf_counter(), cpu])


def timing_of(
    setup: NDArray[np.float64], streaming: NDArray[np.float64], late: ArrayLike = (0, 0)
) -> Timing:
    """`late` is set-up that was done in mid-stream. Workers may have done parts of it at once."""
    moved = np.minimum(late, streaming)
    return Timing(*np.column_stack([setup + moved, streaming - moved]).round(4).ravel().tolist())
