"""The index, as the plain arrays that kernels take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Cues: question words, and negations.
ASKS, NEGATES = 1, 2
# Traits of a form.
DISTINCTIVE = 1  # a copy of it counts anywhere
STANDS_ALONE = 2  # a copy of it counts if it is a whole sentence
REWORDABLE = 4  # it says enough to be recognised after changes
CODE = 8
COPIES_ONLY = 16  # its language is beyond the dictionary
CHOICE = 32
BY_CHOICES = 64  # its item's choices alone identify the item
FORMULA = 128  # it is little but symbols, so a copy has the same brackets too

CONTRAST_SIDES = 8
ANCHOR_TOKENS, BUCKET_BITS = 4, 7
# In an anchor one letter is as good as another, so that renaming variables hides nothing.
ANY_LETTER = 0
# An anchor's key is the sum of its terms times these. A form too short for one uses the last.
ANCHOR_FACTORS = np.array(
    [
        0x9E3779B97F4A7C15,
        0xC2B2AE3D27D4EB4F,
        0x165667B19E3779F9,
        0xD6E8FEB86659FD93,
        0xFF51AFD7ED558CCD,
    ],
    np.uint64,
)
# Bags are of four sizes, parted at these numbers of tokens. Each meets spans of its size.
BAG_SIZES = (20, 48, 110)
SIZES = len(BAG_SIZES) + 1
# A lemma has a list of postings for each size, one for the bags whose answer has it, and one for
# the background's.
ANSWERS, BACKGROUND, LISTS = SIZES, SIZES + 1, SIZES + 2
WEIGHT_BITS = 8
WEIGHT_MASK = (1 << WEIGHT_BITS) - 1


class Words(NamedTuple):
    """By term."""

    lemmas: NDArray[np.int32]
    weights: NDArray[np.float32]  # about log10 of its rarity, in English and among problems
    cues: NDArray[np.uint8]
    vector_rows: NDArray[np.int32]
    vectors: NDArray[np.int8]  # by row
    keys: NDArray[np.uint64]
    contrasts: NDArray[np.int32]  # group * CONTRAST_SIDES + side, or 0
    sought: NDArray[np.int32]  # what a question with this word asks for: a person, a time; or 0
    code_weights: NDArray[np.float32]  # in a programming task, `int` and `len` are common words
    labels: NDArray[np.int32]  # 1 for "a" and "1", 2 for "b" and "2", and so on; else 0
    posing: NDArray[np.int8]  # not by term: the weights of `spans.py`


class Forms(NamedTuple):
    # By token, all forms end to end:
    terms: NDArray[np.int32]
    flags: NDArray[np.int32]
    weights: NDArray[np.float32]  # less than the word's if it is common in the form's benchmark
    # By form:
    bounds: NDArray[np.int64]
    items: NDArray[np.int32]
    traits: NDArray[np.uint8]
    # By item, each a range of forms [first, last):
    choices: NDArray[np.int32]
    passage: NDArray[np.int32]
    solution: NDArray[np.int32]  # its answer and tests
    result: NDArray[np.int32]  # its right choice or final answer, if that proves anything


class Anchors(NamedTuple):
    """Runs of words that betray a copy, sorted by key."""

    keys: NDArray[np.uint64]
    forms: NDArray[np.int32]
    offsets: NDArray[np.int32]  # of the run's last token in the form
    filter_bits: NDArray[np.uint8]  # by the key's top bits
    filter_shift: int
    buckets: NDArray[np.int32]  # by BUCKET_BITS fewer top bits, and one more: where its keys start
    is_single: NDArray[np.bool_]  # by term: is it an anchor alone


class Bags(NamedTuple):
    """A bag is the weighted lemmas of a form, or of a background problem, as a unit vector."""

    # List n of a lemma is entries[bounds[lemma * LISTS + n] : the next bound].
    bounds: NDArray[np.int32]
    entries: NDArray[np.uint32]  # bag << WEIGHT_BITS | weight * WEIGHT_MASK, in order of bag
    # By bag. Those of one group are together, and the background's come last:
    forms: NDArray[np.int32]  # -1 in the background
    sizes: NDArray[np.uint8]
    groups: NDArray[np.int32]  # its benchmark
    problems: NDArray[np.int32]  # equal for the bags of one item, and of its identical twins
    # By group, and one more: its first bag.
    firsts: NDArray[np.int32]
    # By form:
    form_groups: NDArray[np.int32]
    form_problems: NDArray[np.int32]
    form_densities: NDArray[np.float32]  # see `bags.neighbourhoods`; negative until needed
