"""A question with wholly other options is another problem, even if it is a copy."""

import re

import numpy as np

from unseen.items.forms import Role
from unseen.kernels.scan.replies import Reply, around
from unseen.kernels.scan.tables import DISTINCTIVE, Forms
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import Hit
from unseen.scanning.matching.text import Text

# The options are there, perhaps in other words, from this share of them up; and so is the answer.
# Under a copied question, options are seldom reworded.
SAME_OPTIONS, COPIED_OPTIONS, SAME_ANSWER = 0.36, 0.55, 0.55
_LISTED = re.compile(r"(?i)(?:choice|option).*\[0\]")


def with_options_weighed(
    text: Text, gloss: Text, index: Index, forms: Forms, hits: list[Hit]
) -> list[Hit]:
    """Such a hit is a variant if its question says much, and else it is dropped."""
    asking = [hit for hit in hits if hit.role == Role.QUESTION and index.items[hit.item].choices]
    places = np.array([(h.form, h.start, h.end, h.document) for h in asking], np.int64).reshape(
        -1, 4
    )
    rows = around(gloss.tokens, gloss.documents, index.words, forms, text.places_in(gloss, places))
    least = [COPIED_OPTIONS if hit.is_copy else SAME_OPTIONS for hit in asking]
    is_absent = (rows[:, Reply.choices_near] < least) & (rows[:, Reply.answer_later] < SAME_ANSWER)
    dropped = set()
    for n in np.flatnonzero(is_absent & (rows[:, Reply.answer_weight] > 0)).tolist():
        if rows[n, Reply.lists_options] or _field_lists_options(text, asking[n]):
            asking[n].problem = "variant"
            dropped |= set() if forms.traits[asking[n].form] & DISTINCTIVE else {asking[n]}
    return [hit for hit in hits if hit not in dropped]


def _field_lists_options(text: Text, hit: Hit) -> bool:
    batch, piece = text.batch, int(np.searchsorted(text.tokens.piece_bounds, hit.end))
    if text.tokens.piece_bounds[piece] != hit.end or piece >= batch.first_piece[hit.document + 1]:
        return False
    return _LISTED.search(batch.field_names[batch.piece_fields[piece]]) is not None
