"""Turns candidates into windows: the run of sentences that best covers the form."""

from enum import IntEnum
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t
from unseen.kernels.compiling import allocating, inlined, kernel
from unseen.kernels.scan.bags import RETRIEVED
from unseen.kernels.scan.tables import CODE, Forms, Words

# Text that runs this many tokens with no break is cut at the candidate's own ends.
LONGEST_SENTENCE = 48
# What a window e times too long or short gives up, as a share of the form's weight.
LONG_PENALTY, SHORT_PENALTY = 0.22, 0.09
USUAL_LENGTH, GLOSSED_LENGTH = 1.1, 1.4  # times the form's
# And one that starts or ends with a sentence that has next to none of the form's words.
IDLE_WEIGHT, IDLE_PENALTY = 0.6, 0.08
# What a window gains by ending in a question, since a changed question is seen only inside it.
ASKING_BONUS = 0.08
MAX_CUTS, NEAR = 256, 7

# What is known of a window as soon as it is chosen. It is enough to drop nine in ten unmeasured.
_SKETCHED = """length weight is_code length_ratio covered precision opens_field ends_field
    starts_well ends_well questions marks numbers foreign form_questions form_marks form_numbers
    form_foreign""".split()
Sketch = cast(Any, IntEnum("Sketch", RETRIEVED + _SKETCHED, start=0, module=__name__))
FIELD_OPENING = 4  # tokens, for a label such as "Question 3:"


@inlined
def _cut_quality(flags: NDArray[np.int32], at: int, low: int) -> float:
    """A bare line break or a colon is often in mid-sentence."""
    if at == low or flags[at - 1] & t.PARAGRAPH:
        return 0.03
    if flags[at - 1] & (t.STOP | t.QUESTION):
        return 0.0
    return -0.03 if flags[at - 1] & t.COLON else -0.07 if flags[at - 1] & t.BREAK else -0.15


@inlined
def _list_cuts(
    flags: NDArray[np.int32], first: int, last: int, margin: int, low: int, high: int, cuts: NDArray
) -> int:
    """The places around first..last where a window may start or end."""
    start, end = max(low, first - margin), min(high, last + 1 + margin)
    floor, ceiling = max(low, start - LONGEST_SENTENCE), min(high, end + LONGEST_SENTENCE)
    while start > floor and not flags[start - 1] & t.BREAK:
        start -= 1
    while end < ceiling and not flags[end - 1] & t.BREAK:
        end += 1
    cuts[0], count = start, 1
    spacing = (end - start) // (MAX_CUTS - 2 * NEAR - 8)
    for at in range(start + 1, end):
        gap = at - cuts[count - 1]
        forced = (at == first and gap >= LONGEST_SENTENCE) or (
            at == last + 1 and end == ceiling < high
        )
        # A question pasted into running text may show its edges only by a capital.
        near_edge = first - NEAR <= at <= first or last < at <= last + NEAR
        forced |= near_edge and flags[at] & t.CAPITAL != 0
        if (flags[at - 1] & t.BREAK and gap > spacing) or forced:
            cuts[count], count = at, count + 1
    cuts[count] = end
    return count + 1


@kernel
def _count_marks(flags: NDArray[np.int32], out: NDArray[np.float32]) -> None:
    """Questions, the share of tokens with punctuation, numbers, and the share of foreign words."""
    questions = marks = numbers = words = foreign = 0
    for own in flags:
        questions += own & t.QUESTION > 0
        marks += own & t.PUNCTUATION > 0
        numbers += own & t.NUMBER > 0
        words += not own & t.SYMBOLIC
        foreign += own & (t.GLOSSED | t.SYMBOLIC) == t.GLOSSED
    out[0], out[1], out[2], out[3] = questions, marks / len(flags), numbers, foreign / max(words, 1)


@inlined
def _keep_best(retrieved: NDArray[np.float32], sketch: NDArray[np.float32]) -> None:
    """Several spans may lead to one window."""
    for n in range(len(retrieved)):
        sketch[n] = max(sketch[n], retrieved[n])


@allocating
def choose_windows(
    tokens: t.Tokens,
    documents: NDArray[np.int64],
    words: Words,
    forms: Forms,
    candidates: NDArray[np.int64],
    retrieved: NDArray[np.float32],
    min_coverage: float,
    sketches: NDArray[np.float32],
) -> NDArray[np.int64]:
    """Rows of (form, start, end, document), each with a row of `sketches`. `candidates` is sorted
    by form, document and place, and `retrieved` has what retrieval knows of each."""
    out = np.empty((len(candidates), 4), np.int64)
    weight_of = np.zeros(len(words.lemmas), np.float32)
    counted_in = np.zeros(len(words.lemmas), np.int64)
    cuts = np.empty(MAX_CUTS, np.int64)
    count, sweep, marked, total = 0, 0, -1, 0.0
    for n in range(len(candidates)):
        form, first, end, document = candidates[n]
        low, high = documents[document], documents[document + 1]
        first, last = max(first, low), min(end, high) - 1
        follows = count > 0 and out[count - 1, 0] == form and out[count - 1, 3] == document
        if follows and out[count - 1, 1] <= (first + last) // 2 < out[count - 1, 2]:
            _keep_best(retrieved[n], sketches[count - 1])
            continue
        if form != marked:
            if marked >= 0:
                for at in range(forms.bounds[marked], forms.bounds[marked + 1]):
                    weight_of[words.lemmas[forms.terms[at]]] = 0
            marked, total = form, 1e-6
            for at in range(forms.bounds[form], forms.bounds[form + 1]):
                lemma = words.lemmas[forms.terms[at]]
                total += max(forms.weights[at] - weight_of[lemma], 0)
                weight_of[lemma] = max(weight_of[lemma], forms.weights[at])

        length = forms.bounds[form + 1] - forms.bounds[form]
        usual = GLOSSED_LENGTH if tokens.flags[last] & t.GLOSSED else USUAL_LENGTH
        margin = max(int(usual * length) - (last - first), length // 3)
        cut_count = _list_cuts(tokens.flags, first, last, margin, low, high, cuts)
        best, best_covered, best_start, best_end = -9.0, 0.0, 0, 0
        for i in range(cut_count - 1):
            if cuts[i] > last:
                break
            sweep, covered = sweep + 1, 0.0
            opening = _cut_quality(tokens.flags, cuts[i], low)
            for j in range(i + 1, cut_count):
                touched = 0.0
                for at in range(cuts[j - 1], cuts[j]):
                    lemma = np.uint64(words.lemmas[np.uint64(tokens.terms[np.uint64(at)])])
                    touched += weight_of[lemma]
                    if weight_of[lemma] > 0 and counted_in[lemma] != sweep:
                        counted_in[lemma] = sweep
                        covered += weight_of[lemma]
                size, is_idle = cuts[j] - cuts[i], touched < IDLE_WEIGHT
                opening -= IDLE_PENALTY * (is_idle and j == i + 1)
                merit = covered / total + opening + _cut_quality(tokens.flags, cuts[j], low)
                asks = tokens.flags[cuts[j] - 1] & t.QUESTION
                merit += ASKING_BONUS if asks else -IDLE_PENALTY * is_idle
                if merit > best and cuts[j] > first:
                    excess = np.log((size + 3) / (usual * length + 3))
                    merit -= LONG_PENALTY * excess if excess > 0 else -SHORT_PENALTY * excess
                    if merit > best:
                        best, best_covered, best_start, best_end = merit, covered, cuts[i], cuts[j]
                if size > 3 * length + 8:
                    break
        repeated = follows and out[count - 1, 1] == best_start and out[count - 1, 2] == best_end
        if repeated:
            _keep_best(retrieved[n], sketches[count - 1])
        if best_end == best_start or best_covered < min_coverage * total or repeated:
            continue
        shared = weight = 1e-6
        weights = words.code_weights if forms.traits[form] & CODE else words.weights
        for term in tokens.terms[best_start:best_end]:
            own = weight_of[words.lemmas[term]]
            weight, shared = weight + (own or weights[term]), shared + own
        out[count, 0], out[count, 1], out[count, 2] = form, best_start, best_end
        out[count, 3], row = document, sketches[count]
        row[Sketch.length], row[Sketch.weight] = length, total
        row[Sketch.is_code] = forms.traits[form] & CODE > 0
        row[Sketch.length_ratio] = (best_end - best_start) / length
        row[Sketch.covered], row[Sketch.precision] = best_covered / total, shared / weight
        row[Sketch.opens_field] = best_start - low < FIELD_OPENING
        for at in range(max(low, best_start - FIELD_OPENING), best_start):
            row[Sketch.opens_field] = row[Sketch.opens_field] or tokens.flags[at] & t.EDGE > 0
        row[Sketch.ends_field] = tokens.flags[best_end - 1] & t.EDGE > 0
        _keep_best(retrieved[n], row)
        row[Sketch.starts_well] = 10 * _cut_quality(tokens.flags, best_start, low)
        row[Sketch.ends_well] = 10 * _cut_quality(tokens.flags, best_end, low)
        _count_marks(tokens.flags[best_start:best_end], row[Sketch.questions.value :])
        own_flags = forms.flags[forms.bounds[form] : forms.bounds[form + 1]]
        _count_marks(own_flags, row[Sketch.form_questions.value :])
        count += 1
    return out[:count]
