"""Which items are in a language that the models do not know."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unseen.items.forms import Form, Role
from unseen.kernels import tokens as t
from unseen.kernels.scan.tables import CODE, Forms
from unseen.scanning.index import arrays

# Those that the dictionary serves well, and the names that dialects and near kin of them get.
LANGUAGES = frozenset(
    """ar bg bn ca cs da de el en es fa fi fr he hi hu id it ja ko lt lv mk ms nl no pl pt ro ru sk
    sl sr sv th tr uk ur vi zh  an ary arz bs ext gl hr lb nn oc wuu yue zxx""".split()
)
LOST_WORDS, FOREIGN_WORDS = 0.4, 0.6


def _have_more(glosses: Forms, chosen: NDArray[np.bool_], share: float) -> NDArray[np.bool_]:
    is_word = (glosses.flags & t.SYMBOLIC == 0).astype(np.int64)
    form_of, count = arrays.owners(glosses.bounds), len(glosses.items)
    more = np.bincount(form_of, is_word * (chosen - share), count) > 1
    return more & (glosses.traits & CODE == 0)


def are_beyond_the_dictionary(glosses: Forms) -> NDArray[np.bool_]:
    """By form: whether most of its words are foreign, and have no gloss."""
    is_lost = (glosses.flags & t.GLOSSED > 0) & (glosses.terms >= t.OTHER_WORDS)
    return _have_more(glosses, is_lost, LOST_WORDS)


def are_in_unknown_languages(
    glosses: Forms, texts: Sequence[Form], roles: NDArray[np.int8]
) -> NDArray[np.bool_]:
    """By form, for questions. Haitian or Welsh is spelt enough like other languages to get
    glosses, which are wrong, so it takes language identification to tell."""
    unknown = _have_more(glosses, glosses.flags & t.GLOSSED > 0, FOREIGN_WORDS)
    unknown &= roles == Role.QUESTION
    if unknown.any():
        import py3langid  # a second to load, which English questions are spared

        for n in np.flatnonzero(unknown).tolist():
            unknown[n] = py3langid.classify(texts[n].text)[0] not in LANGUAGES
    return unknown
