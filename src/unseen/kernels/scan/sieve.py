"""The step that sees every token: it looks for runs of words that betray a copy."""

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import kernel
from unseen.kernels.scan.tables import ANCHOR_FACTORS, ANY_LETTER, BUCKET_BITS, Anchors, Forms


@kernel
def _find_anchors(
    tokens: t.Tokens,
    documents: NDArray[np.int64],
    anchors: Anchors,
    forms: Forms,
    last_start: NDArray[np.int64],
    out: NDArray[np.int64],
) -> int:
    """Fills `out` as `by_anchors` describes. `last_start` is by form: its last row's start and
    number, so that a copy with several anchors gives one row."""
    count = 0
    for document in range(len(documents) - 1):
        a = b = c = np.uint64(0)
        last_count = count
        for at in range(documents[document], documents[document + 1]):
            term = np.uint64(tokens.terms[np.uint64(at)])
            is_letter = tokens.flags[np.uint64(at)] & (t.SYMBOLIC | t.NUMBER) == t.SYMBOLIC
            d = np.uint64(ANY_LETTER) if is_letter and term < t.CHARACTERS else term
            key = a * ANCHOR_FACTORS[0] + b * ANCHOR_FACTORS[1]
            key += c * ANCHOR_FACTORS[2] + d * ANCHOR_FACTORS[3]
            a, b, c = b, c, d
            bit = key >> np.uint64(anchors.filter_shift)
            listed = anchors.filter_bits[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & np.uint64(1)
            if not listed and not anchors.is_single[term]:
                continue
            for wanted in (key, term * ANCHOR_FACTORS[4]):
                bucket = wanted >> np.uint64(anchors.filter_shift + BUCKET_BITS)
                for n in range(anchors.buckets[bucket], anchors.buckets[bucket + np.uint64(1)]):
                    if anchors.keys[n] != wanted:
                        continue
                    form, start = anchors.forms[n], at - anchors.offsets[n]
                    if last_start[form, 0] == start and last_start[form, 1] > last_count:
                        continue
                    if count < len(out):
                        length = forms.bounds[form + 1] - forms.bounds[form]
                        out[count, 0], out[count, 1] = form, start
                        out[count, 2], out[count, 3] = start + length - 1, document
                    count += 1
                    last_start[form, 0], last_start[form, 1] = start, count
    return count


def by_anchors(
    tokens: t.Tokens, documents: NDArray[np.int64], anchors: Anchors, forms: Forms
) -> NDArray[np.int64]:
    """Rows of (form, first, last, document): where a copy would lie, given an anchor's place."""
    count = len(tokens.terms) // 2 + 64
    while True:  # the kernel counts what it has no room for
        out, last_start = np.empty((count, 4), np.int64), np.zeros((len(forms.items), 2), np.int64)
        count = _find_anchors(tokens, documents, anchors, forms, last_start, out)
        if count <= len(out):
            return out[:count]
