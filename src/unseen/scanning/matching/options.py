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
LIST_BYTES = 1500
_FIRST_FIELD = re.compile(r"(?i)(?:choice|option|ending).*(?:\[0\]|[a01])$|^(?:op)?a$")
_SECOND_FIELD = re.compile(r"(?i)(?:\[1\]|[b12])$")
_LIST = re.compile(
    r"[\W_]{0,12}(?:(?:</?\w+>\s*){0,3}<[ou]l\b(?:.*?<li\b){3}"
    r"|(?i:options|choices)\W{0,3}(?:\n[-*•] [^\n]*){2}"
    r"|(?:\w+ ?\w*[:：]\W{0,3})?"
    + ".{1,300}?".join(f"(?<![A-Z]){letter}[.．、):：）]" for letter in "ABC")
    + ")",
    re.DOTALL,
)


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
        if rows[n, Reply.lists_options] or are_listed(text, asking[n].end, asking[n].document):
            asking[n].problem, asking[n].has_other_options = "variant", True
            dropped |= set() if forms.traits[asking[n].form] & DISTINCTIVE else {asking[n]}
    return [hit for hit in hits if hit not in dropped]


def are_listed(text: Text, end: int, document: int) -> bool:
    """Whether options follow the question that ends before token `end`: in fields of their own,
    as a list in HTML, under a heading, or with letters."""
    batch, bounds = text.batch, text.tokens.piece_bounds
    piece = int(np.searchsorted(bounds, end))
    if bounds[piece] == end:
        later = batch.piece_fields[piece : batch.first_piece[document + 1]][:2]
        names = [batch.field_names[field] for field in later]
        return len(names) == 2 and bool(
            _FIRST_FIELD.search(names[0]) and _SECOND_FIELD.search(names[1])
        )
    first = int(text.tokens.ends[end - 1])
    written = text.between(first, min(first + LIST_BYTES, int(batch.utf8()[1][piece])))
    return _LIST.match(written) is not None
