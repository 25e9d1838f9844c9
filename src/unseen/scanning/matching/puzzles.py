"""Logic puzzles, found by the structure of their clues.

Puzzles from one generator share all their words, and a puzzle with other entities shares few with
itself, so words cannot tell them apart. What survives is which clue relates which entities.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.items.forms import Role
from unseen.kernels import tokens as t
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import Hit, Tier
from unseen.scanning.matching.text import Text

RELATIONS = """left right next adjacent beside directly immediately somewhere between before after
    above below first second third fourth fifth sixth last middle end older younger taller shorter
    not neither either same"""
MIN_CLUES, CERTAIN_CLUES, MAX_CLUES, LONGEST_CLUE = 3, 5, 200, 48
# With this share of its clues word for word, a puzzle is the same with a few edits.
SHARED_CLUES = 0.75
# From this many puzzles up, a benchmark's shared wording would make each match the others.
MANY_PUZZLES = 2
# Words this common only join the entities together.
LINKING_ZIPF = 6.2
ENTITY, LINK = -1, -2

Clue = tuple[int, int]  # a range of tokens


def _clue_lists(tokens: t.Tokens, is_relation: NDArray[np.bool_]) -> Iterator[list[Clue]]:
    """Numbered or bulleted sentences in a row, some of which state a relation."""
    flags = tokens.flags
    before = np.concatenate([[t.LINE], flags[:-1]])[: len(flags)]
    numbered = (flags & t.NUMBER > 0) & (flags & t.PUNCTUATION > 0) & (before & t.BREAK > 0)
    bulleted = (before & t.LINE > 0) & (before & (t.MINUS | t.TIMES) > 0)
    markers = np.flatnonzero(numbered | bulleted)
    starts = markers + numbered[markers]
    stops = np.flatnonzero(flags & (t.STOP | t.PARAGRAPH)) + 1
    ends = np.append(stops, len(flags))[np.searchsorted(stops, starts, "right")]
    ends = np.minimum(ends, np.append(markers[1:], len(flags)))
    related = np.concatenate([[0], np.cumsum(is_relation[tokens.terms])])
    has_relation = related[ends] > related[np.minimum(starts, ends)]
    parted = (markers[1:] != ends[:-1]) | np.isin(markers[1:], tokens.piece_bounds)
    bounds = np.concatenate([[0], np.flatnonzero(parted) + 1, [len(markers)]])
    sizes = np.diff(bounds)
    for n in np.flatnonzero((sizes >= MIN_CLUES) & (sizes <= MAX_CLUES)):
        own = slice(bounds[n], bounds[n + 1])
        lengths = ends[own] - starts[own]
        if has_relation[own].mean() >= 0.2 and lengths.min() >= 3 and lengths.max() <= LONGEST_CLUE:
            yield list(zip(starts[own].tolist(), ends[own].tolist(), strict=True))


def _shape(clues: Sequence[Sequence[tuple[int, object]]]) -> int:
    """A hash that no order of the clues or naming of the entities changes: Weisfeiler-Lehman
    colour refinement. A clue is a list of (a relation's term or ENTITY, the entity)."""
    colours: dict[object, int] = defaultdict(int)
    for _ in range(3):
        hashes = [hash(tuple((part, colours[name]) for part, name in clue)) for clue in clues]
        uses = defaultdict(list)
        for clue, clue_hash in zip(clues, hashes, strict=True):
            for place, (part, name) in enumerate(clue):
                if part == ENTITY:
                    uses[name].append((clue_hash, place))
        colours = defaultdict(int, {name: hash(tuple(sorted(use))) for name, use in uses.items()})
    return hash(tuple(sorted(hashes)))


class PuzzleFinder:
    """Costs nothing unless a benchmark has puzzles."""

    def __init__(self, index: Index) -> None:
        vocabulary = index.vocabulary
        self._is_relation = np.zeros(len(vocabulary.lemmas), np.bool_)
        self._is_relation[vocabulary.tokenise(TextBatch.of_texts([RELATIONS])).terms] = True
        self._is_link = vocabulary.zipf >= LINKING_ZIPF
        self._by_shape: dict[int, set[int]] = defaultdict(set)
        self._by_clue: dict[bytes, set[int]] = defaultdict(set)
        self._sizes: dict[int, int] = {}

        posing = np.flatnonzero(np.isin(index.roles, (Role.QUESTION, Role.PASSAGE)))
        forms = [
            form
            for form in map(index.form_list.__getitem__, posing.tolist())
            if "clue" in form.text.lower() and not index.items[form.item].tests
        ]
        tokens = vocabulary.tokenise(TextBatch.of_texts([form.text for form in forms]))
        for clues in _clue_lists(tokens, self._is_relation):
            item = forms[np.searchsorted(tokens.piece_bounds, clues[0][0], "right") - 1].item
            self._sizes[item] = len(clues)
            for shape in self._shapes(tokens, clues):
                self._by_shape[shape].add(item)
            for start, end in clues:
                self._by_clue[tokens.keys[start:end].tobytes()].add(item)
        counts = Counter(index.benchmark_names[item] for item in self._sizes)
        # Items for which this finder replaces the search by words.
        self.are_puzzles = np.zeros(len(index.items), np.bool_)
        for item in self._sizes:
            self.are_puzzles[item] = counts[index.benchmark_names[item]] >= MANY_PUZZLES
        self._questions = np.flatnonzero(index.roles == Role.QUESTION)

    def _shapes(self, tokens: t.Tokens, clues: list[Clue]) -> set[int]:
        """With each word as an entity, and with each run of words: "Ann" may become "Mary Jo"."""
        by_word, by_phrase = [], []
        for start, end in clues:
            terms, keys = tokens.terms[start:end], tokens.keys[start:end].tolist()
            is_kept = self._is_relation[terms] | (tokens.flags[start:end] & t.NUMBER > 0)
            parts = np.where(is_kept, terms, np.where(self._is_link[terms], LINK, ENTITY)).tolist()
            words = [(p, key if p == ENTITY else 0) for p, key in zip(parts, keys, strict=True)]
            runs = [(part, tuple(run)) for part, run in groupby(words, lambda word: word[0])]
            by_word.append([word for word in words if word[0] != LINK])
            by_phrase.append([run for run in runs if run[0] != LINK])
        return {_shape(by_word), _shape(by_phrase)}

    def find(self, text: Text) -> Iterator[Hit]:
        for clues in _clue_lists(text.tokens, self._is_relation) if self._sizes else ():
            shared: Counter[int] = Counter()
            for start, end in clues:
                shared.update(self._by_clue.get(text.tokens.keys[start:end].tobytes(), ()))
            shares = {n: count / max(len(clues), self._sizes[n]) for n, count in shared.items()}
            shapes = self._shapes(text.tokens, clues)
            alike = set().union(*(self._by_shape.get(shape, ()) for shape in shapes))
            start, end = clues[0][0], clues[-1][1]
            document = int(np.searchsorted(text.documents, start, "right")) - 1
            for item in sorted(alike | {n for n, share in shares.items() if share >= SHARED_CLUES}):
                place = item, int(self._questions[item]), Role.QUESTION, document, start, end
                hit = Hit(*place, "template", 1.0, Tier.SIEVE)
                hit.is_certain = len(clues) >= CERTAIN_CLUES
                hit.kind = "template" if item in alike else "near"
                hit.fit = 1 + shares.get(item, 0) / 2
                hit.shown = {"shared_clues": round(shares.get(item, 0), 3)}
                yield hit
