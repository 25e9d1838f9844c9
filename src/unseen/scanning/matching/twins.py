"""Items of one benchmark that reword each other. A copy of one shows the model both."""

import re

from unseen.items import final_answers
from unseen.items.item import Item
from unseen.scanning.matching.hits import Hit

# Answers that two problems share by chance.
_COMMON_ANSWERS = frozenset(["yes", "no", "true", "false", "valid", "invalid"])
# Where the answers prove nothing, a twin must be this sure.
SURE_TWIN = 0.92
# In a text this long, a name or a sentence that decides may have next to no weight.
TEMPLATE_TOKENS = 50
# An answer that is numbers and signs alone has no other wording.
_NUMERIC = re.compile(r"\A(?:\\\w++|[\W\d]|\b\w\b)++\Z")


def may_be_twin(hit: Hit, item: Item, copied: Item) -> bool:
    """`hit` is of `item`, on a copy of another. Siblings differ in a word or a number that
    decides, and nearly always in their answers."""
    if hit.problem != "same" or hit.kind == "template" or hit.is_copy:
        return False
    if item.question == copied.question and item.choices != copied.choices:
        return False
    is_edit = hit.is_edit or (hit.kind == "near" and hit.end - hit.start > TEMPLATE_TOKENS)
    ours, theirs = (final_answers.final_of(each) or each.answer or "" for each in (item, copied))
    if ours and final_answers.agree(ours.lower(), theirs.lower()):
        if ours.lower() not in _COMMON_ANSWERS and len(ours) > 1:
            return not (is_edit and ours in copied.choices and {*item.choices} == {*copied.choices})
    elif (
        ours in copied.choices or ours.lower() in _COMMON_ANSWERS or _NUMERIC.search(ours + theirs)
    ):
        return False
    return not is_edit and (hit.is_in_doubt or hit.score >= SURE_TWIN)
