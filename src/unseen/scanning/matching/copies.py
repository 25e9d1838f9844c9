"""The first stage: copies, which need no model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.items.forms import Role
from unseen.kernels import tokens as t
from unseen.kernels.scan import copies, sieve
from unseen.kernels.scan.tables import CODE, REWORDABLE
from unseen.results.match import Kind
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import COPY_FIT, COPY_STEP, Hit, Tier
from unseen.scanning.matching.text import DOCUMENT, END, FORM, START, Text

# The (tokens, weight) of a short question and one choice that runs on from it. Any less may be a
# plain statement of the fact.
COMPLETED = (13, 12.0)
_SIGNS = copies.WRITTEN | copies.IMPLIED | t.OPENING | t.CLOSING


class Copies(NamedTuple):
    places: NDArray[np.int64]
    grades: NDArray[np.int8]  # what each proves: see kernels.scan.copies
    near_misses: NDArray[np.int64]  # places that have a run of a form's words, and prove nothing
    settled: NDArray[np.int64]  # the places that are no near miss too


def find_copies(text: Text, index: Index) -> Copies:
    tokens, documents, forms = text.tokens, text.documents, index.forms
    places = sieve.by_anchors(tokens, documents, index.anchors, forms)
    grades = np.empty(len(places), np.int8)
    copies.classify(tokens, documents, forms, places, grades)
    places[:, END] += 1
    form, is_copy = places[:, FORM], grades != copies.DIFFERENT
    stems = np.flatnonzero((grades == copies.FRAGMENT) & (index.roles[form] == Role.QUESTION))
    grades[stems[_completed(text, index, places[stems])]] = copies.WHOLE_SENTENCE
    # A short question with words around it may be asked, or be a clause. The verdict tells which.
    is_open = (grades == copies.FRAGMENT) & (index.roles[form] == Role.QUESTION)
    is_stem = forms.choices[forms.items[form], 1] > 0  # which counts only with an ending
    is_open &= ~is_stem | (forms.flags[forms.bounds[form + 1] - 1] & t.QUESTION > 0)
    is_near = (is_open | ~is_copy) & (forms.traits[form] & REWORDABLE > 0)
    return Copies(places[is_copy], grades[is_copy], places[is_near], places[is_copy & ~is_near])


def _completed(text: Text, index: Index, stems: NDArray[np.int64]) -> NDArray[np.int64]:
    """Which of these copies of a question run on into one of its choices. Items that are scored
    by their likeliest ending, as in HellaSwag and PIQA, appear in training text this way."""
    forms, tokens = index.forms, text.tokens
    first, last = forms.choices[forms.items[stems[:, FORM]]].T
    owners = np.repeat(np.arange(len(stems)), last - first)
    choices = first[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
    places, sizes = stems[owners], forms.bounds[choices + 1] - forms.bounds[choices]
    after, highs = places[:, END], text.documents[places[:, DOCUMENT] + 1]
    is_long = after + sizes - places[:, START] >= COMPLETED[0]
    pairs = np.flatnonzero(is_long & (sizes > 0) & (after + sizes <= highs))
    pairs = pairs[tokens.terms[after[pairs]] == forms.terms[forms.bounds[choices[pairs]]]]
    found = [
        owners[n]
        for n in pairs.tolist()
        for terms in [tokens.terms[places[n, START] : after[n] + sizes[n]]]
        if copies.find_copy(tokens, after[n], after[n] + sizes[n], forms, choices[n]) >= 0
        and index.words.weights[np.unique(terms)].sum() >= COMPLETED[1]
    ]
    return np.array(found, np.int64)


def copy_hits(text: Text, index: Index, found: Copies) -> Iterator[Hit]:
    forms, form = index.forms, found.places[:, FORM]
    # A short question counts beside its passage.
    kept = (forms.passage[forms.items[form], 1] > 0) & (index.roles[form] == Role.QUESTION)
    kept |= found.grades > copies.FRAGMENT
    for place, grade in zip(found.places[kept].tolist(), found.grades[kept].tolist(), strict=True):
        form, start, end, document = place
        item, role = int(forms.items[form]), Role(index.roles[form])
        # If only the choices are there, the question was reworded.
        kind: Kind = "paraphrase" if role in (Role.CHOICE, Role.RESTATEMENT) else "exact"
        kind = "code" if role == Role.RESTATEMENT and forms.traits[form] & CODE else kind
        kind = "exact" if index.form_list[form].text in index.items[item].statements else kind
        kind = "template" if grade == copies.RENAMED else kind
        ours = forms.flags[forms.bounds[form] : forms.bounds[form + 1] - 1]
        has_signs = not np.any((ours ^ text.tokens.flags[start : end - 1]) & _SIGNS)
        choices = copies.find_choices(text.tokens, end, text.documents[document + 1], forms, item)
        listed = 1 if role == Role.WHOLE else max(choices[0] - 0.5, 0) * 2
        fit = COPY_FIT + COPY_STEP * (listed + has_signs - (grade == copies.RENAMED))
        yield Hit(
            *(item, form, role, document, start, end, kind, 1.0, Tier.SIEVE),
            is_certain=grade == copies.COPY,
            is_copy=True,
            needs_support=grade == copies.FRAGMENT,
            fit=1.0 if grade == copies.FRAGMENT else fit,
            shown={"aligned": 1.0, "longest_run": end - start},
        )
