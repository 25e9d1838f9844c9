"""The stages that count or find words: input, phrases, vocabulary and frequency.

A document is live while no stage has dropped it. A stage gives a reason for each one that fails.
"""

import tomllib
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.model import AgeRule, Floats, LaterWords
from unseen.boundary.text.lexicon import DATA, Lexicon, english
from unseen.boundary.text.tokens import Ints, Mask, Reasons, Spans, Text
from unseen.boundary.text.typography import plain
from unseen.kernels.boundary import passages
from unseen.kernels.boundary import words as w

# A text is not English if its foreign words, and half of its unknown ones, are over this share.
# Lower catches more mixed text, and more English with made-up words.
FOREIGN_SHARE = 0.3

# A weak cue is worth one point and a strong one this many, which is what a list needs to count.
ENOUGH = 3


def unreadable(text: Text, live: Mask) -> Reasons:
    sorts = text.document_sorts
    english, unknown, foreign = sorts[:, w.WORD], sorts[:, w.UNKNOWN], sorts[:, w.FOREIGN]
    is_foreign = foreign + unknown / 2 > FOREIGN_SHARE * (english + unknown + foreign)
    is_foreign |= (english == 0) & (sorts[:, w.NUMBER] == 0)
    reasons = dict.fromkeys(np.flatnonzero(is_foreign).tolist(), "non-English")
    is_empty = sorts[:, : w.MARK].sum(axis=1) == 0
    return reasons | dict.fromkeys(np.flatnonzero(is_empty).tolist(), "empty")


def words_in(sorts: Ints) -> Ints:
    """Names and numbers are neither early nor late."""
    return sorts[:, w.WORD] + sorts[:, w.UNKNOWN] + sorts[:, w.FOREIGN]


def first_of_each(spans: Spans, fails: Mask) -> Ints:
    """The first failing span of each document."""
    failing = np.flatnonzero(fails)
    return failing[np.unique(spans.documents[failing], return_index=True)[1]]


class Vocabulary:
    """Counts the words that are learned late, or unknown: in each window, or in whole documents."""

    def __init__(self, rule: AgeRule, lexicon: Lexicon, whole: bool = False) -> None:
        self._rule, self._whole = rule, whole
        is_taught = np.isin(lexicon.bases, [lexicon.numbers.get(word, -1) for word in rule.taught])
        self._ages = np.where(is_taught, np.minimum(lexicon.ages, rule.age), lexicon.ages)

    def late_or_unknown(self, text: Text, spans: Spans, sorts: Ints) -> tuple[Mask, Mask]:
        rule, words = self._rule, words_in(sorts)
        late = text.count_over(spans, self._ages, rule.age)
        return (
            late > rule.late_share * words + rule.spare_words,
            words - sorts[:, w.WORD] > rule.unknown_share * words + rule.spare_words,
        )

    def reasons(self, text: Text, live: Mask) -> Reasons:
        spans = text.documents if self._whole else text.windows
        sorts = text.document_sorts if self._whole else text.window_sorts
        spans, sorts = spans.of(live), sorts[live[spans.documents]]
        is_late, is_unknown = self.late_or_unknown(text, spans, sorts)
        late = f"words learned after age {self._rule.age:g}: "
        # Only unknown words count as older than 99.
        unknown = _naming(text, spans, is_unknown, "unknown words: ", self._ages, 99, unknown=100.0)
        return unknown | _naming(text, spans, is_late, late, self._ages, self._rule.age)


def _naming(
    text: Text, spans: Spans, fails: Mask, cause: str, values: Floats, limit: float, **more: float
) -> Reasons:
    """For each document's first failing span, the cause and then the words most at fault."""
    failing = spans[first_of_each(spans, fails)]
    named = text.worst_words(failing, values, limit, **more)
    return {n: cause + words for n, words in zip(failing.documents.tolist(), named, strict=True)}


class Phrases:
    """Matched word by word, whatever the case, inflection, hyphens, spacing and typesetting."""

    def __init__(self, phrases: Iterable[str], lexicon: Lexicon, cause: str = "") -> None:
        # The lexicon cannot give the base form of a word that it lacks.
        forms = [
            (each, form)
            for each in phrases
            for spelling in dict.fromkeys([each, plain(each), plain(each, " ")])
            for form in _with_plural(spelling, lexicon)
        ]
        self.names = [cause + name for name, _ in forms]
        text = Text.of([form for _, form in forms], lexicon)
        bounds = np.append(text.documents.firsts, len(text.tokens.keys))
        self._table = passages.phrase_table(text.tokens.keys, bounds)

    def find(self, text: Text, live: Mask) -> Reasons:
        """The first phrase in each live document that has one, after the `cause`."""
        if not self.names:
            return {}
        found = self._first(text, text.documents[live])
        documents, other = text.respelled(live)
        hidden = self._first(other, other.documents)
        return {documents[n]: phrase for n, phrase in hidden.items()} | found

    def in_spans(self, text: Text, spans: Spans) -> tuple[Ints, Ints]:
        """For each occurrence, in order: its span, and its place in `names`."""
        return passages.find_phrases(text.tokens.keys, spans.firsts, spans.ends, *self._table)

    def _first(self, text: Text, spans: Spans) -> Reasons:
        owners, found = self.in_spans(text, spans)
        owners, firsts = np.unique(spans.documents[owners], return_index=True)
        return dict(zip(owners.tolist(), (self.names[n] for n in found[firsts]), strict=True))


def _with_plural(phrase: str, lexicon: Lexicon) -> list[str]:
    last = phrase.rpartition(" ")[2].lower()
    if not (last.isalpha() and len(last) > 2):
        return [phrase]
    other = phrase + ("es" if last.endswith(("s", "x", "z", "ch", "sh")) else "s")
    other = phrase[:-1] + "ies" if last[-1] == "y" and last[-2] not in "aeiou" else other
    is_unlisted_plural = last.endswith("s") and last not in lexicon.numbers
    return [phrase, other, *[phrase[:-1]] * is_unlisted_plural]


class Frequency:
    """Finds the words and terms that are typical beyond the boundary."""

    def __init__(self, rule: LaterWords, lexicon: Lexicon) -> None:
        self._rule, self._terms = rule, Phrases(rule.terms, lexicon, "an idea from a later grade: ")
        by_base = np.zeros(len(lexicon.words), np.float32)
        listed = [lexicon.numbers[word] for word in rule.words if word in lexicon.numbers]
        by_base[listed] = np.arange(len(listed), 0, -1)
        self.ranks = by_base[lexicon.bases]  # by word; 0 if it is not a later word

    def reasons(self, text: Text, live: Mask) -> Reasons:
        chosen = live[text.windows.documents]
        spans, words = text.windows[chosen], words_in(text.window_sorts[chosen])
        allowed = self._rule.share * words + self._rule.spare_words
        fails = text.count_over(spans, self.ranks, 0) > allowed + 1e-9
        cause = "words typical beyond the boundary: "
        return _naming(text, spans, fails, cause, self.ranks, 0) | self._terms.find(text, live)


class Cues:
    """Scores windows against named lists of telling phrases, such as those of a school topic.

    The file is TOML, with a table for each list. A cue counts once in a window.
    """

    def __init__(self, file: str) -> None:
        self.lists = tomllib.loads((DATA / "boundary" / file).read_text("utf-8"))
        points: dict[str, NDArray] = {}  # by cue and list
        for n, own in enumerate(self.lists.values()):
            for strength, worth in (("weak", 1), ("strong", ENOUGH)):
                for cue in (" ".join(each.split()) for each in own[strength].split(",")):
                    points.setdefault(cue, np.zeros(len(self.lists), np.int16))[n] = worth
        # Of cues that start at the same word the last is found, so that must be the longest.
        self._phrases = Phrases(sorted(points, key=lambda cue: cue.count(" ")), english())
        self._points = np.array([points[cue] for cue in self._phrases.names])

    def best(self, text: Text, spans: Spans) -> dict[int, tuple[str, list[str]]]:
        """For each span in which a list has enough points: the best list, and its cues there."""
        owners, found = self._phrases.in_spans(text, spans)
        owners, found = np.divmod(np.unique(owners * len(self._points) + found), len(self._points))
        points = np.zeros((len(spans), len(self.lists)), np.int16)
        np.add.at(points, owners, self._points[found])
        best, names = points.argmax(axis=1), list(self.lists)
        counts = (points.max(axis=1) >= ENOUGH)[owners] & (self._points[found, best[owners]] > 0)
        chosen: dict[int, tuple[str, list[str]]] = {}
        for span, cue in zip(owners[counts].tolist(), found[counts].tolist(), strict=True):
            chosen.setdefault(span, (names[best[span]], []))[1].append(self._phrases.names[cue])
        return chosen


cues = cache(Cues)
