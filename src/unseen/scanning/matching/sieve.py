"""The sieve: a batch of documents in, the copies and the windows worth scoring out."""

import html
import json
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.items.forms import Role
from unseen.kernels import bags, copies, sieve, windows
from unseen.kernels.signals import Signal, measure
from unseen.kernels.tables import REWORDABLE
from unseen.kernels.tokens import Tokens
from unseen.scanning.index.tables import Index

# The columns of a table of places.
FORM, START, END, DOCUMENT = range(4)
# At lexical depth only close copies count, so most windows can be dropped unmeasured.
LEXICAL_COVERAGE = 0.5
# The (tokens, weight) of a short question and one choice that runs on from it. Any less may be a
# plain statement of the fact.
COMPLETED = (13, 12.0)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_ESCAPE = re.compile(r'\\+(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|n(?![a-z])|")')


def _unescaped(escape: re.Match[str]) -> str:
    return json.loads(f'"\\{escape[1]}"')


@dataclass(frozen=True)
class Text:
    """A batch and its tokens. Places in it are token numbers."""

    batch: TextBatch
    tokens: Tokens
    documents: NDArray[np.int64]  # document d has tokens documents[d] : documents[d + 1]

    @classmethod
    def of(cls, batch: TextBatch, index: Index) -> "Text":
        tokens = index.vocabulary.tokenise(batch)
        return cls(batch, tokens, tokens.piece_bounds[batch.first_piece])

    def pieces(self, start: int, end: int) -> list[tuple[int, int, int]]:
        """(piece, first byte, end byte) for each field that the tokens lie in."""
        bounds, (data, offsets) = self.tokens.piece_bounds, self.batch.utf8()
        found = []
        piece = int(np.searchsorted(bounds, start, "right")) - 1
        while bounds[piece] < end:
            first, last = max(start, bounds[piece]), min(end, bounds[piece + 1]) - 1
            if first <= last:
                stop = int(self.tokens.ends[last])
                limit = min(stop + 4, offsets[piece + 1])
                while stop < limit and data[stop] in b".?!:)]\"'%$":
                    stop += 1
                found.append((piece, int(self.tokens.starts[first]), stop))
            piece += 1
        return found

    def between(self, first_byte: int, end_byte: int) -> str:
        return self.batch.utf8()[0][first_byte:end_byte].tobytes().decode(errors="ignore")

    def quote(self, start: int, end: int) -> str:
        """As a model should read it: without HTML's tags or JSON's escapes."""
        text = "\n".join(self.between(first, last) for _, first, last in self.pieces(start, end))
        text = _ESCAPE.sub(_unescaped, text) if "\\" in text else text
        return html.unescape(_TAG.sub("", text)) if "</" in text else text


@dataclass(frozen=True)
class Sifted:
    copies: NDArray[np.int64]  # places
    copy_grades: NDArray[np.int8]  # what each proves: see kernels.copies
    windows: NDArray[np.int64]  # places
    glances: NDArray[np.float32]  # by window: a row of `Glance`


def sift(text: Text, index: Index, effort: bags.Effort | None) -> Sifted:
    """With no effort, only copies and close copies are sought."""
    tokens, documents, forms = text.tokens, text.documents, index.forms
    anchored = sieve.by_anchors(tokens, documents, index.anchors, forms)
    grades = np.empty(len(anchored), np.int8)
    copies.classify(tokens, documents, forms, anchored, grades)

    form = anchored[:, FORM]
    stems = np.flatnonzero((grades == copies.FRAGMENT) & (index.roles[form] == Role.QUESTION))
    grades[stems[_completed(text, index, anchored[stems])]] = copies.WHOLE_SENTENCE
    has_passage = forms.passage[forms.items[form], 1] > 0
    is_copy = grades > copies.FRAGMENT
    # A short question counts beside its passage.
    kept = is_copy | (
        (grades == copies.FRAGMENT) & has_passage & (index.roles[form] == Role.QUESTION)
    )

    candidates = anchored[(grades == copies.DIFFERENT) & (forms.traits[form] & REWORDABLE > 0)]
    if effort:
        by_words = bags.retrieve(tokens, documents, index.words, index.bags, effort)
        candidates = np.concatenate([candidates, by_words])
    candidates = _outside(candidates, anchored[grades != copies.DIFFERENT], len(tokens.terms))
    coverage = windows.MIN_COVERAGE if effort else LEXICAL_COVERAGE
    glances = np.empty((len(candidates), len(windows.Glance)), np.float32)
    chosen = windows.choose_windows(
        tokens, documents, index.words, forms, candidates, coverage, glances
    )
    return Sifted(anchored[kept] + [0, 0, 1, 0], grades[kept], chosen, glances[: len(chosen)])


def signals_of(
    text: Text, index: Index, places: NDArray[np.int64], copied: NDArray[np.int64] | None = None
) -> NDArray[np.float32]:
    """A row of `Signal` for each place. An item that is `copied` there is no rival, or it would
    hide the items that reword it."""
    tables, spared = (index.words, index.forms), np.full(len(places), -1)
    for group in np.unique(index.bags.form_groups[copied[:, FORM]]) if copied is not None else ():
        assert copied is not None
        own = copied[index.bags.form_groups[copied[:, FORM]] == group]
        own = own[index.roles[own[:, FORM]] <= Role.WHOLE]
        own, middles = own[np.argsort(own[:, START])], (places[:, START] + places[:, END]) // 2
        if len(own):
            last = own[np.searchsorted(own[:, START], middles, "right") - 1]
            is_inside = (last[:, START] <= middles) & (middles < last[:, END])
            is_inside &= index.bags.form_groups[places[:, FORM]] == group
            spared[is_inside] = index.bags.form_problems[last[is_inside, FORM]]
    rows = measure(text.tokens, text.documents, *tables, places)
    places = np.column_stack([places[:, :DOCUMENT], spared])
    rows[:, Signal.similarity :] = bags.crowding(text.tokens, *tables, index.bags, places)
    return rows


def _completed(text: Text, index: Index, stems: NDArray[np.int64]) -> NDArray[np.int64]:
    """Which of these copies of a question run on into one of its choices. Items that are scored
    by their likeliest ending, as in HellaSwag and PIQA, appear in training text this way."""
    forms, tokens = index.forms, text.tokens
    first, last = forms.choices[forms.items[stems[:, FORM]]].T
    owners = np.repeat(np.arange(len(stems)), last - first)
    choices = first[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
    places, sizes = stems[owners], forms.bounds[choices + 1] - forms.bounds[choices]
    after, highs = places[:, END] + 1, text.documents[places[:, DOCUMENT] + 1]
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


def _outside(candidates: NDArray, copied: NDArray, token_count: int) -> NDArray[np.int64]:
    """The candidates that are not a copy met again, in order of form, document and place."""
    middle = (candidates[:, START] + candidates[:, END]) // 2
    order = np.lexsort((middle, candidates[:, DOCUMENT], candidates[:, FORM]))
    candidates, middle = candidates[order], middle[order]
    if not len(copied):
        return candidates
    copied = copied[np.lexsort((copied[:, START], copied[:, FORM]))]
    starts = copied[:, FORM] * token_count + copied[:, START]
    latest = copied[
        np.searchsorted(starts, candidates[:, FORM] * token_count + middle, "right") - 1
    ]
    same = (latest[:, FORM] == candidates[:, FORM]) & (
        latest[:, DOCUMENT] == candidates[:, DOCUMENT]
    )
    return candidates[~(same & (latest[:, START] <= middle) & (middle <= latest[:, END]))]
