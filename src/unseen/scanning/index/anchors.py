"""Chooses each form's anchors: the runs of words that the sieve looks for."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.scan import tables as k
from unseen.kernels.scan.tables import Anchors, Forms
from unseen.kernels.tokens import CAPITAL, CHARACTERS, NUMBER, SYMBOLIC, TERMS
from unseen.scanning.index.arrays import heaviest, occurrences, owners, ranks

# More anchors survive more edits, and raise more false alarms.
ANCHORS_PER_FORM = 12
LIGHTEST_SPARE_ANCHOR = 4.0
FRAME_ANCHORS, LIGHTEST_FRAME_ANCHOR = 6, 1.0


def build_anchors(forms: Forms, wanted: NDArray[np.bool_], groups: NDArray[np.integer]) -> Anchors:
    """`wanted` and `groups`, the number of the benchmark, are by form."""
    form_of = owners(forms.bounds)
    offsets, lengths = ranks(form_of), np.diff(forms.bounds)[form_of]
    ends = np.flatnonzero(wanted[form_of] & (offsets >= k.ANCHOR_TOKENS - 1))
    is_letter = (forms.flags & (SYMBOLIC | NUMBER) == SYMBOLIC) & (forms.terms < CHARACTERS)
    terms = np.where(is_letter, k.ANY_LETTER, forms.terms).astype(np.uint64)
    keys, weights = np.zeros(len(ends), np.uint64), np.zeros(len(ends), np.float32)
    is_frame = np.ones(len(ends), np.bool_)
    for n in range(k.ANCHOR_TOKENS):
        at = ends - (k.ANCHOR_TOKENS - 1) + n
        keys += terms[at] * k.ANCHOR_FACTORS[n]
        weights += forms.weights[at] * ~is_letter[at]
        is_frame &= is_letter[at] | (forms.flags[at] & (NUMBER | CAPITAL) == 0)
    in_group = keys + groups[form_of[ends]].astype(np.uint64)
    merit = weights - np.log2(occurrences(in_group, in_group))
    # The best of each stretch, so that one edit cannot break them all.
    stretch = np.maximum(2, lengths[ends] // (2 * ANCHORS_PER_FORM))
    kept = heaviest(forms.bounds[form_of[ends]] + offsets[ends] // stretch, merit, 1)
    kept = kept[heaviest(form_of[ends[kept]], merit[kept], ANCHORS_PER_FORM)]
    rank = ranks(form_of[ends[kept]])
    only_copies = forms.traits[form_of[ends[kept]]] & k.REWORDABLE == 0
    kept = kept[(rank == 0) | (~only_copies & ((rank < 3) | (merit[kept] > LIGHTEST_SPARE_ANCHOR)))]
    # A template has other names and numbers, so a problem also gets anchors that hold neither.
    numbers = np.bincount(form_of, forms.flags & NUMBER > 0, len(wanted))
    is_problem = (numbers >= 2) & (forms.traits & k.REWORDABLE > 0)
    frames = np.flatnonzero(is_frame & is_problem[form_of[ends]] & (merit > LIGHTEST_FRAME_ANCHOR))
    kept = np.union1d(kept, frames[heaviest(form_of[ends[frames]], merit[frames], FRAME_ANCHORS)])

    short = np.flatnonzero(wanted[form_of] & (lengths < k.ANCHOR_TOKENS))
    short = short[heaviest(form_of[short], forms.weights[short], 1)]
    is_single = np.zeros(TERMS, np.bool_)
    is_single[forms.terms[short]] = True

    at = np.concatenate([ends[kept], short])
    keys = np.concatenate([keys[kept], forms.terms[short].astype(np.uint64) * k.ANCHOR_FACTORS[-1]])
    order = np.argsort(keys, kind="stable")
    bits = max(16, len(keys).bit_length() + 5)
    listed = np.zeros(1 << bits, np.bool_)
    listed[keys >> np.uint64(64 - bits)] = True
    buckets = (keys[order] >> np.uint64(64 - bits + k.BUCKET_BITS)).astype(np.int64)
    return Anchors(
        keys[order],
        form_of[at[order]].astype(np.int32),
        offsets[at[order]].astype(np.int32),
        np.packbits(listed, bitorder="little"),
        64 - bits,
        np.searchsorted(buckets, np.arange((1 << bits - k.BUCKET_BITS) + 1)).astype(np.int32),
        is_single,
    )
