"""What a copy of each form proves, and whether the form can be recognised after changes."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unseen.items.cores import is_program
from unseen.items.forms import Form, Role
from unseen.kernels import tokens as t
from unseen.kernels.scan import spans
from unseen.kernels.scan import tables as k
from unseen.kernels.scan.tables import Forms, Words
from unseen.scanning.index import arrays
from unseen.scanning.index.weights import users

# (tokens, weight) that a form needs. Lower ones find shorter items, and more coincidences.
DISTINCTIVE = ((13, 7.0), (8, 20.0))
DISTINCTIVE_ANSWER = ((14, 8.0), (8, 12.0))
DISTINCTIVE_CODE, DISTINCTIVE_CHOICES = (20, 16.0), (16, 24.0)
STANDS_ALONE = ((4, 4.5), (7, 3.0))
REWORDABLE, WITH_AN_ANSWER, TELLING_ANSWER = (4, 3.5), (4, 1.8), 2.5
ALONE_WITHOUT_PASSAGE = 6.0
LONGEST_TITLE, LINKING_WEIGHT = 7, 0.9
AN_ORDER = 1.0  # the log-odds that a first word such as "Define" adds
WITH_CHOICES = (5, 3.0)
# A text of this many symbols, and next to no words, is identified by them.
FORMULA_SYMBOLS = 9
SIGN_WEIGHT, SHORT_SUM = 0.8, 8
_SIGNS = t.PLUS | t.MINUS | t.EQUALS | t.LESS | t.GREATER | t.TIMES | t.DIVIDE | t.POWER
_SYMBOL = re.compile(r"\b(?:true|false|not|and|or|is|[a-z])\b|[\d.]+|[^\w\s]", re.IGNORECASE)


def _is_formula(text: str) -> bool:
    rest, symbols = _SYMBOL.subn("", text[:200])
    return symbols >= FORMULA_SYMBOLS and not rest.strip() and "$" not in text


def _is_title(forms: Forms, words: Words, form_of: NDArray[np.int64]) -> NDArray[np.bool_]:
    """By form: a bare term such as "The natural rate of unemployment". Its choices are the
    question; alone, it is a heading in any textbook."""
    lengths = np.diff(forms.bounds)
    asks = (words.cues[forms.terms] & k.ASKS > 0) | (forms.flags & (t.QUESTION | t.EQUALS) > 0)
    ends = np.flatnonzero(lengths > 0)
    openers = forms.terms[forms.bounds[ends]]
    posing = words.posing[spans.FIRST * spans.WORDS + openers * (openers < spans.WORDS)]
    asks[forms.bounds[ends]] |= posing.max(axis=1) * spans.WEIGHT_STEP > AN_ORDER
    last = forms.bounds[ends + 1] - 1
    terms, flags = forms.terms[last], forms.flags[last]
    is_verb = (flags & t.COLON > 0) | (words.lemmas[terms] != terms)
    asks[last] |= (words.weights[terms] < LINKING_WEIGHT) | (is_verb & (flags & t.CAPITAL == 0))
    return (lengths <= LONGEST_TITLE) & (np.bincount(form_of, asks, len(lengths)) == 0)


def set_traits(
    forms: Forms, texts: Sequence[Form], words: Words, keys: NDArray[np.uint64], rarity: NDArray
) -> NDArray[np.bool_]:
    """Returns, by item, whether it can be found at all. `keys` is by form, and equal for equal
    forms of one benchmark. `rarity` is by token: its weight, however many questions have it."""
    roles = np.array([form.role for form in texts], np.int8)
    form_of, lengths = arrays.owners(forms.bounds), np.diff(forms.bounds)
    at = arrays.distinct_lemmas(forms, words)
    own = np.bincount(form_of[at], forms.weights[at], len(roles))
    plain = np.bincount(form_of[at], rarity[at], len(roles))
    # In a formula the signs say as much as words do, and a repeated symbol says something again.
    in_formula = (forms.flags & t.SYMBOLIC > 0) & (forms.flags & _SIGNS > 0)
    is_maths = np.array([form.role <= Role.WHOLE and "$" in form.text for form in texts], np.bool_)
    in_formula |= (forms.flags & t.NUMBER > 0) & is_maths[form_of] & (lengths[form_of] < SHORT_SUM)
    signs = np.bincount(form_of, in_formula, len(roles))
    own, plain = own + SIGN_WEIGHT * signs * is_maths, plain + SIGN_WEIGHT * signs
    sizes = lengths + signs * (lengths < SHORT_SUM)

    def reaches(*bars: tuple[int, float], by: NDArray = plain) -> NDArray[np.bool_]:
        return np.any([(sizes >= tokens) & (by >= weight) for tokens, weight in bars], axis=0)

    def item_sum(values: NDArray, role: Role) -> NDArray:
        return np.bincount(forms.items, values * (roles == role), len(forms.choices))[forms.items]

    # A question that several items ask of other choices or passages identifies none of them.
    context = np.zeros(len(forms.choices), np.uint64)
    is_context = np.isin(roles, (Role.CHOICE, Role.PASSAGE, Role.WHOLE))
    np.add.at(context, forms.items[is_context], keys[is_context])
    specific = users(keys + roles.astype(np.uint64), context[forms.items]) < 3
    specific &= roles <= Role.WHOLE
    is_code = forms.traits & k.CODE > 0
    answers = np.where(is_code, reaches(DISTINCTIVE_CODE, by=own), reaches(*DISTINCTIVE_ANSWER))
    # A short solution is an idiom, which anyone may write.
    solves = np.array([f.role == Role.RESTATEMENT and is_program(f.text) for f in texts], np.bool_)
    answers &= (roles == Role.ANSWER) | solves
    is_formula = np.array([f.role <= Role.WHOLE and _is_formula(f.text) for f in texts], np.bool_)
    poses = specific & ~solves
    distinctive = answers | ((poses | (roles == Role.PASSAGE)) & reaches(*DISTINCTIVE))
    distinctive |= poses & is_formula & (lengths >= k.ANCHOR_TOKENS)
    stands_alone = poses & reaches(*STANDS_ALONE) & ~_is_title(forms, words, form_of)
    # With a passage, a question such as "What does the author mean?" is asked of many texts.
    stands_alone &= (item_sum(lengths, Role.PASSAGE) == 0) | (plain >= ALONE_WITHOUT_PASSAGE)
    rewordable = specific & reaches(REWORDABLE, by=own) & ~is_formula
    # Or it is told from its neighbours by its answer.
    is_told = reaches(WITH_AN_ANSWER, by=own) & (item_sum(own, Role.RESULT) >= TELLING_ANSWER)
    rewordable |= specific & is_told & ~is_formula
    # Dressing makes no match, so the whole question is reworded only if it has no usable core.
    rewordable &= (roles != Role.WHOLE) | (item_sum(specific, Role.QUESTION) == 0)
    rewordable |= distinctive & (roles > Role.WHOLE)
    rewordable &= ~np.array([form.is_literal for form in texts], np.bool_)

    choice_tokens, choice_weight = item_sum(lengths, Role.CHOICE), item_sum(plain, Role.CHOICE)
    question_keys = keys[roles == Role.QUESTION][forms.items]
    by_choices = (roles == Role.CHOICE) & (users(context[forms.items], question_keys) == 1)
    by_choices &= (choice_tokens >= DISTINCTIVE_CHOICES[0]) & (lengths >= k.ANCHOR_TOKENS)
    by_choices &= choice_weight >= DISTINCTIVE_CHOICES[1]
    for trait, has_it in (
        (k.DISTINCTIVE, distinctive),
        (k.STANDS_ALONE, stands_alone),
        (k.REWORDABLE, rewordable),
        (k.FORMULA, is_formula),
        (k.CHOICE, roles == Role.CHOICE),
        (k.BY_CHOICES, by_choices),
    ):
        forms.traits[has_it] |= trait

    with_choices = (choice_tokens > 0) & (lengths + choice_tokens >= WITH_CHOICES[0])
    with_choices &= plain + choice_weight >= WITH_CHOICES[1]
    with_passage = item_sum(distinctive, Role.PASSAGE) > 0
    findable = distinctive | stands_alone | ((with_choices | with_passage) & (lengths > 0))
    findable |= item_sum(distinctive | stands_alone, Role.WHOLE) > 0
    findable |= item_sum(by_choices, Role.CHOICE) > 0
    return findable[roles == Role.QUESTION]
