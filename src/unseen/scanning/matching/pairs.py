"""Retrieval and alignment: from a text to pairs of form and window, each with its signals."""

from enum import IntEnum
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from unseen.items.forms import Role
from unseen.kernels.scan import bags, replies, signals, windows
from unseen.kernels.scan.tables import Forms
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.text import DOCUMENT, END, FORM, START, Text

# All that is known of a pair before an encoder reads it.
_NAMES = [
    *windows.Sketch.__members__,
    *signals.Signal.__members__,
    *replies.Reply.__members__,
    *("rival", "density", "background", "form_density", "margin"),
]
Column = cast(Any, IntEnum("Column", _NAMES, start=0))


class Pairs(NamedTuple):
    places: NDArray[np.int64]
    rows: NDArray[np.float32]  # the first so many of `Column`

    def taken(self, at: NDArray | slice) -> "Pairs":
        return Pairs(self.places[at], self.rows[at])

    def beside(self, other: "Pairs") -> "Pairs":
        return Pairs(np.vstack([self.places, other.places]), np.vstack([self.rows, other.rows]))


def retrieved(text: Text, index: Index, effort: bags.Effort) -> Pairs:
    """Each benchmark's nearest forms to the spans that pose a problem."""
    places, known = bags.retrieve(text.tokens, text.documents, index.words, index.bags, effort)
    places[:, END] += 1
    return Pairs(places, known)


def given(places: NDArray[np.int64]) -> Pairs:
    """Candidates of which retrieval knows nothing."""
    return Pairs(places, np.zeros((len(places), len(bags.RETRIEVED)), np.float32))


def aligned(
    text: Text, index: Index, forms: Forms, candidates: Pairs, copied: NDArray, coverage: float
) -> Pairs:
    """For each candidate that is no copy met again, the window that best covers its form."""
    places = candidates.places
    low, high = (text.documents[places[:, DOCUMENT] + n, None] for n in range(2))
    places[:, START : END + 1] = np.clip(places[:, START : END + 1], low, high)
    # A place as one number, which sorts by form and then by where it lies.
    scale = 2 * len(text.tokens.terms) + 2
    middles = places[:, FORM] * scale + np.clip(places[:, START] + places[:, END] - 1, 0, scale - 1)
    order = np.lexsort((middles, places[:, FORM] * len(text.documents) + places[:, DOCUMENT]))
    opened, closed = (np.sort(copied[:, FORM] * scale + 2 * copied[:, n]) for n in (START, END))
    inside = np.searchsorted(opened, middles, "right") > np.searchsorted(closed, middles, "right")
    places, known = candidates.taken(order[~inside[order]])
    sketches = np.zeros((len(places), len(windows.Sketch)), np.float32)
    chosen = windows.choose_windows(
        text.tokens, text.documents, index.words, forms, places, known, coverage, sketches
    )
    return Pairs(chosen, sketches[: len(chosen)])


def measured(text: Text, index: Index, forms: Forms, pairs: Pairs, copied: NDArray) -> Pairs:
    """With all their columns. The margin is as in CSLS (Conneau et al., 2018)."""
    tokens, words, places = text.tokens, index.words, np.ascontiguousarray(pairs.places)
    alike = signals.measure(tokens, words, forms, places)
    around = replies.around(tokens, text.documents, words, forms, places)
    spared = np.column_stack([places[:, :DOCUMENT], _copied_there(index, places, copied)])
    near = bags.neighbourhoods(tokens, words, forms, index.bags, spared)
    margin = alike[:, signals.Signal.similarity] - (near[:, 1] + near[:, 3]) / 2
    return Pairs(places, np.column_stack([pairs.rows, alike, around, near, margin]))


def _copied_there(index: Index, places: NDArray, copied: NDArray) -> NDArray[np.int64]:
    """For each place, the problem of its benchmark that is copied there, or -1. That is no rival,
    or it would hide the items that reword it."""
    copied, groups = copied[index.roles[copied[:, FORM]] <= Role.WHOLE], index.bags.form_groups
    if not len(copied):
        return np.full(len(places), -1)
    starts = groups[copied[:, FORM]].astype(np.int64) << 40 | copied[:, START]
    order, middles = np.lexsort((copied[:, FORM], starts)), (places[:, START] + places[:, END]) // 2
    sought = groups[places[:, FORM]].astype(np.int64) << 40 | middles
    last = copied[order[np.searchsorted(starts[order], sought, "right") - 1]]
    is_inside = (last[:, START] <= middles) & (middles < last[:, END])
    is_inside &= groups[last[:, FORM]] == groups[places[:, FORM]]
    return np.where(is_inside, index.bags.form_problems[last[:, FORM]], -1)
