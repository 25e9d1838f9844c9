"""What a pair's signals say of it, beside its score: its kind, and whether it is beyond doubt."""

import numpy as np
from numpy.typing import NDArray

from unseen.items.forms import Role
from unseen.kernels import tokens as t
from unseen.kernels.scan.tables import CODE, DISTINCTIVE, STANDS_ALONE
from unseen.results.match import Kind
from unseen.scanning.index.tables import Index
from unseen.scanning.index.traits import TELLING_ANSWER
from unseen.scanning.matching.hits import Hit, Tier
from unseen.scanning.matching.pairs import Column as C
from unseen.scanning.matching.text import Text

# A long alignment: this share of the form in order, and a run that n-gram tools would accept.
CERTAIN_ALIGNED, CERTAIN_RUN = 0.8, 13
NEAR_ALIGNED, EDIT_ALIGNED = 0.85, 0.7
# Texts are in two languages if one has this much more foreign words, or both are foreign and
# share less than this of their words.
MORE_FOREIGN, SHARED_WORDS = 0.15, 0.15
# Beside its choices, answer or passage, a question fits better than a sibling's equal one.
CONTEXT_FIT = 0.3
TELLING_WORD, SHORT_REPLY = 1.5, 8  # a weight, and tokens
SHOWN = (C.covered, C.soft_covered, C.aligned, C.longest_run, C.similarity, C.margin, C.answer_next)


def hit_of(text: Text, index: Index, place: list[int], row: NDArray[np.float32]) -> Hit:
    """It has no score yet."""
    (form, start, end, document), values = place, row.tolist()
    role, aligned = Role(index.roles[form]), values[C.aligned]
    kind = "translation" if _is_translation(text, index, place, values) else _kind(values, role)
    context = max(values[C.choices_near], values[C.passage_near], values[C.answer_next])
    is_long = min(aligned, values[C.covered]) >= CERTAIN_ALIGNED
    is_changed = max(values[C.worst_missing], values[C.worst_extra]) > 0.5
    is_answered = values[C.answer_next] > 0.7 and values[C.answer_found] >= TELLING_ANSWER
    is_answered &= values[C.questions] > 0 or values[C.ends_well] > 0  # or it may state the fact
    return Hit(
        *(int(index.forms.items[form]), form, role, document, start, end, kind, 0, Tier.SCREEN),
        is_certain=is_long and values[C.longest_run] >= CERTAIN_RUN and kind != "translation",
        is_edit=is_changed and max(aligned, values[C.aligned_precision]) >= EDIT_ALIGNED,
        needs_support=not (
            index.forms.traits[form] & (DISTINCTIVE | STANDS_ALONE | CODE) or is_answered
        ),
        fit=values[C.soft_covered] * values[C.soft_precision] ** 0.5 + CONTEXT_FIT * context,
        shown={column.name: round(values[column], 3) for column in SHOWN},
        signals=row,
    )


def answers_otherwise(hit: Hit, row: NDArray[np.float32]) -> bool:
    """A solution that lacks the item's numbers; or an edited question with another short answer."""
    if hit.role == Role.ANSWER:
        return bool(row[C.numbers_missing] > 0 and not row[C.is_code])
    is_swapped = hit.is_edit and min(row[C.worst_missing], row[C.worst_extra]) > TELLING_WORD
    is_replied = row[C.questions] > 0 and 0 < row[C.reply_length] <= SHORT_REPLY
    is_absent = row[C.answer_weight] >= TELLING_ANSWER and row[C.answer_next] < 0.3
    return bool(is_swapped and is_replied and is_absent and not row[C.lists_options])


def _is_translation(text: Text, index: Index, place: list[int], row: list[float]) -> bool:
    less, more = sorted((row[C.foreign], row[C.form_foreign]))
    if less < MORE_FOREIGN / 3:
        return more - less >= MORE_FOREIGN
    forms, (form, start, end, _) = index.forms, place
    own = slice(forms.bounds[form], forms.bounds[form + 1])
    words = forms.terms[own][forms.flags[own] & (t.SYMBOLIC | t.CAPITAL) == 0]
    return np.isin(words, text.tokens.terms[start:end]).sum() < SHARED_WORDS * len(words)


def _kind(row: list[float], role: Role) -> Kind:
    aligned, size = row[C.aligned], row[C.formula_size]
    if row[C.is_code]:
        is_near = role != Role.RESTATEMENT and aligned >= 0.92 and row[C.precision] > 0.85
        return "near" if is_near else "code"
    if aligned == 1 and row[C.length_ratio] == 1:
        # The signal is smoothed: equal formulas give (2 size + 1) / (2 size + 2).
        return "near" if row[C.formula_aligned] * (2 * size + 2) > 2 * size + 0.9 else "template"
    # A rewording also loses the odd number or name: "twice" for "two times".
    doubt = 0 if aligned > 0.75 else 1
    numbers = min(row[C.numbers_missing], row[C.numbers_extra]) > doubt
    numbers |= row[C.numbers_missing] >= row[C.form_numbers] > 1
    if numbers or min(row[C.names_missing], row[C.names_extra]) > doubt:
        return "template"
    return "near" if aligned >= NEAR_ALIGNED and row[C.covered] >= 0.75 else "paraphrase"
