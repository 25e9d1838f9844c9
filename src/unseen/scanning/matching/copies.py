"""The sieve's copies as hits. They need no model."""

from collections.abc import Iterator

import numpy as np

from unseen.items.forms import Role
from unseen.kernels import copies
from unseen.kernels import tokens as t
from unseen.kernels.tables import CODE
from unseen.results.match import Kind
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import COPY_FIT, COPY_STEP, Hit, Tier
from unseen.scanning.matching.sieve import Sifted, Text

_SIGNS = copies.WRITTEN | copies.IMPLIED | t.OPENING | t.CLOSING


def copy_hits(text: Text, index: Index, sifted: Sifted) -> Iterator[Hit]:
    forms = index.forms
    for place, grade in zip(sifted.copies.tolist(), sifted.copy_grades.tolist(), strict=True):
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
            *(item, role, document, start, end, kind, 1.0, Tier.SIEVE),
            is_certain=grade == copies.COPY,
            is_copy=True,
            needs_support=grade == copies.FRAGMENT,
            fit=1.0 if grade == copies.FRAGMENT else fit,
            shown={"aligned": 1.0, "longest_run": end - start},
        )
