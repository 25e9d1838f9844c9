"""A question with wholly other options is another problem, even if it is a copy."""

import re

import numpy as np

from unseen.items.forms import Role
from unseen.kernels.scan.copies import find_copy
from unseen.kernels.scan.replies import Reply, around
from unseen.kernels.scan.tables import DISTINCTIVE, Forms
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import Hit
from unseen.scanning.matching.text import Text, as_read

# The options are there, perhaps in other words, from this share of them up; and so is the answer.
# Under a copied question, options are seldom reworded.
SAME_OPTIONS, COPIED_OPTIONS, SAME_ANSWER = 0.36, 0.55, 0.55
# How far a list is read, and how far the item's own options are sought in it.
LIST_BYTES, LIST_TOKENS = 1500, 600
_OPTIONS_FIELD = re.compile(
    r"(?i)(?:choice|option|ending)s?(?:\.text)?(?:\[\d\](?:\.text)?|[._]?[a-d0-2])?$|^(?:op)?[ab]$"
)


def _labelled(labels: str, entry: str) -> str:
    return entry.join(rf"(?<![A-Za-z\d]){label}[.．、):：）\]}}]" for label in labels)


_HEADING = r"(?:[^\n\d?？.]{0,40}(?i:options|choices|following|选项)[^\n\d?？.]{0,20}?)"
_ENTRY = r"(?! ?(?i:state|give|find|show|explain|describe|wh\w+|how) )[^\n]{1,300}?\s*?[^\w\n]*"
_IN_HTML = re.compile(
    r"\W*(?:/?\w+>\s*<){0,3}(?:ol\b|ul\b[^>]*(?:option|choice))(?:.*?<li\b){3}", re.S
)
# Only a heading may come between. Steps, sub-questions and the next question's list are no options.
_LIST = re.compile(
    rf"[\W_]{{0,30}}(?:{_HEADING}\W{{0,3}}(?:\n[-*•] .*){{2}}|{_HEADING}?\W{{0,9}}(?:text\w*\W+)?"
    rf"(?:{_labelled('ABC', _ENTRY)}|{_labelled('abc', _ENTRY)}"
    rf"|{_labelled('123', '[^?？]{1,100}?[^.?？ ] ?')}))"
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
        if are_listed(text, hit.end, hit.document) and _own_share(text, index, hit) < least[n]:
            hit.problem, hit.has_other_options = "variant", True
            dropped |= set() if forms.traits[hit.form] & DISTINCTIVE else {hit}
    return [hit for hit in hits if hit not in dropped]


def _own_share(text: Text, index: Index, hit: Hit) -> float:
    """Of the item's options, as they are written: a gloss loses Latin names, and a page may put
    markup or an explanation after each."""
    high = min(hit.end + LIST_TOKENS, text.documents[hit.document + 1])
    choices = range(*index.forms.choices[hit.item])
    found = [find_copy(text.tokens, hit.end, high, index.forms, each) >= 0 for each in choices]
    return sum(found) / len(found)


def are_listed(text: Text, end: int, document: int) -> bool:
    """Whether options follow the question that ends before token `end`: in fields of their own,
    as a list in HTML, under a heading, or with labels."""
    batch, bounds = text.batch, text.tokens.piece_bounds
    piece = int(np.searchsorted(bounds, end))
    if bounds[piece] == end:
        later = batch.piece_fields[piece : batch.first_piece[document + 1]][:2]
        names = [batch.field_names[field] for field in later]
        are_named = [bool(_OPTIONS_FIELD.search(name)) for name in names]
        # One entry of `choices` is a model's reply, in the log of an API.
        return are_named == [True, True] or (are_named[:1] == [True] and names[0].endswith("s"))
    first = int(text.tokens.ends[end - 1])
    written = text.between(first, min(first + LIST_BYTES, int(batch.utf8()[1][piece])))
    return bool(_IN_HTML.match(written) or _LIST.match(as_read(written)))
