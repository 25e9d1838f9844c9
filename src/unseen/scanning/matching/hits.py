"""A form found in a document, and the choice between items that claim the same words."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from unseen.items.forms import Role
from unseen.results.match import Kind, Problem

# Of two items that fit a text, the worse is dropped if it fits this much less well.
RIVAL_MARGIN = 0.12
# Or this much less well, once the encoder has left it this many times more in doubt.
CLOSE_RIVAL_MARGIN, RIVAL_DOUBT = 0.04, 6
RIVAL_OVERLAP = 0.6
# A copy fits better than any rewording, and better still with each of these: its choices, its
# dressing, and the very same brackets and signs.
COPY_FIT, COPY_STEP = 2.0, 0.5


class Tier(StrEnum):
    """The step that gave a hit its score."""

    SIEVE = "sieve"
    SCREEN = "screen"
    VERDICT = "verdict"
    NEAREST = "nearest"


@dataclass(eq=False)
class Hit:
    """A candidate. Each step may rescore or drop it, and `evidence` makes matches of the rest."""

    item: int
    form: int
    role: Role
    document: int
    start: int  # in tokens
    end: int
    kind: Kind
    score: float
    tier: Tier
    problem: Problem = "same"
    is_certain: bool = False
    is_copy: bool = False
    is_in_doubt: bool = False  # and so worth the next stage
    is_edit: bool = False  # the form's wording, with a word that matters changed, added or lost
    has_other_options: bool = False
    # Too generic to count without its item's passage or choices.
    needs_support: bool = False
    # How closely the two texts say the same thing, about 1 at best. It only ranks rivals.
    fit: float = 1.0
    shown: dict[str, float] = field(default_factory=dict)  # signals, for the output alone
    signals: NDArray[np.float32] | None = None  # a row of `pairs.Column`, for the encoder's stages


def _outdoes(better: Hit, worse: Hit) -> bool:
    shared = min(better.end, worse.end) - max(better.start, worse.start)
    if better.item == worse.item or shared < RIVAL_OVERLAP * (worse.end - worse.start):
        return False
    if better.is_copy and worse.is_copy and shared < better.end - better.start:
        return shared == worse.end - worse.start and not better.needs_support
    is_surer = (1 - better.score) * RIVAL_DOUBT < 1 - worse.score and worse.tier == Tier.VERDICT
    margin = CLOSE_RIVAL_MARGIN if is_surer else RIVAL_MARGIN
    return better.score >= min(worse.score, 0.5) and better.fit - worse.fit > margin


def without_outdone(
    hits: list[Hit], benchmark_names: list[str], is_twin: Callable[[Hit, Hit], bool]
) -> list[Hit]:
    """Items of one benchmark are often siblings. A text that is plainly one is not the others,
    unless `is_twin` says of a hit that its item rewords the one that is copied there."""
    groups = defaultdict(list)
    for hit in hits:
        if hit.role not in (Role.PASSAGE, Role.ANSWER):
            groups[hit.document, benchmark_names[hit.item]].append(hit)
    outdone: set[Hit] = set()
    for group in groups.values():
        active: list[Hit] = []
        for hit in sorted(group, key=lambda hit: hit.start) if len(group) > 1 else ():
            active = [other for other in active if other.end > hit.start]
            for pair in ((hit, other) for other in active):
                beaten = ((a, b) for a, b in (pair, pair[::-1]) if _outdoes(a, b))
                outdone.update(b for a, b in beaten if not (a.is_copy and is_twin(b, a)))
            active.append(hit)
    return [hit for hit in hits if hit not in outdone]


def likeliest_forms(hits: list[Hit]) -> list[Hit]:
    """Of an item's forms that claim one place, only the likeliest is worth encoding."""
    worth: list[Hit] = []
    claimed: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for hit in sorted((h for h in hits if h.signals is not None), key=lambda hit: -hit.score):
        places = claimed.setdefault((hit.document, hit.item), [])
        if not any(start < hit.end and hit.start < end for start, end in places[-64:]):
            places.append((hit.start, hit.end))
            worth.append(hit)
    return worth
