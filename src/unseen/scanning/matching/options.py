"""A question with wholly other options is another problem, even if it is a copy."""

import re

import numpy as np

from unseen.items.forms import Role
from unseen.kernels.scan.copies import find_choices
from unseen.kernels.scan.replies import Reply, around
from unseen.kernels.scan.tables import DISTINCTIVE, Forms
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import Hit
from unseen.scanning.matching.text import Text, as_read

# The options are there, perhaps in other words, from this share of them up; and so is the answer.
# Under a copied question, options are seldom reworded.
SAME_OPTIONS, COPIED_OPTIONS, SAME_ANSWER = 0.36, 0.55, 0.55
LIST_BYTES = 1500
_OPTIONS_FIELD = re.compile(r"(?i)choice|option|ending|^(?:op)?a$")


def _labelled(labels: str, entry: str) -> str:
    return entry.join(rf"(?<![A-Za-z\d]){label}[.．、):：）\]}}]" for label in labels)


_HEADED = r"(?:(?i:options|choices)|选项)\W{0,3}"
_IN_HTML = re.compile(
    r"\W*(?:/?\w+>\s*<){0,3}(?:ol\b|ul\b[^>]*(?:option|choice))(?:.*?<li\b){3}", re.S
)
# A reply may be in steps too, so a list after "Answer:" is none, nor one of long numbered lines.
_LIST = re.compile(
    rf"(?:(?!(?i:answer|solution|assistant|response)(?! ?{_HEADED})|答案|解析|\?.+\?).){{0,60}}?"
    rf"(?:{_labelled('ABC', '.{1,300}?')}|{_labelled('abc', '.{1,300}?')}"
    rf"|{_HEADED}(?:\n[-*•] [^\n]*){{2}})"
    rf"|\W*(?:{_HEADED}\W*)?{_labelled('123', '[^?？]{1,100}?[^.?？ ] ?')}",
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
        hit = asking[n]
        high = text.documents[hit.document + 1]
        # A gloss may have lost them, as it does Latin names.
        are_copied = find_choices(text.tokens, hit.end, high, index.forms, hit.item)[0] >= least[n]
        if not are_copied and are_listed(text, hit.end, hit.document):
            hit.problem, hit.has_other_options = "variant", True
            dropped |= set() if forms.traits[hit.form] & DISTINCTIVE else {hit}
    return [hit for hit in hits if hit not in dropped]


def are_listed(text: Text, end: int, document: int) -> bool:
    """Whether options follow the question that ends before token `end`: in fields of their own,
    as a list in HTML, under a heading, or with labels."""
    batch, bounds = text.batch, text.tokens.piece_bounds
    piece = int(np.searchsorted(bounds, end))
    if bounds[piece] == end:
        later = batch.piece_fields[piece : batch.first_piece[document + 1]][:1]
        return any(_OPTIONS_FIELD.search(batch.field_names[field]) for field in later)
    first = int(text.tokens.ends[end - 1])
    written = text.between(first, min(first + LIST_BYTES, int(batch.utf8()[1][piece])))
    return bool(_IN_HTML.match(written) or _LIST.match(as_read(written)))
