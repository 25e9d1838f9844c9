"""The stages that count words. Each gives the reason to drop each live document that fails it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.disguises import plain
from unseen.boundary.lexicon import Lexicon
from unseen.boundary.model import AgeRule, LaterWords
from unseen.boundary.text import Ints, Spans, Text
from unseen.kernels import passages
from unseen.kernels import words as w

# A text is not English if its foreign words, and half of its unknown ones, are over this share.
# Lower catches more mixed text, and more English with made-up words.
FOREIGN_SHARE = 0.3

Mask = NDArray[np.bool_]
Reasons = dict[int, str]


def unreadable(text: Text) -> Reasons:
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


def late_or_unknown(text: Text, spans: Spans, sorts: Ints, rule: AgeRule) -> tuple[Mask, Mask]:
    words = words_in(sorts)
    late = text.count_over(spans, text.lexicon.ages, rule.age)
    return (
        late > rule.late_share * words + rule.spare_words,
        words - sorts[:, w.WORD] > rule.unknown_share * words + rule.spare_words,
    )


def vocabulary(text: Text, live: Mask, rule: AgeRule, whole: bool = False) -> Reasons:
    """Stage 1, on each window, or on each document as a whole."""
    spans = text.documents if whole else text.windows
    sorts = text.document_sorts if whole else text.window_sorts
    spans, sorts = spans[live[spans.documents]], sorts[live[spans.documents]]
    is_late, is_unknown = late_or_unknown(text, spans, sorts, rule)
    ages, reasons = text.lexicon.ages, Reasons()
    for fails, cause, limit, unknown in (
        (is_unknown, "unknown words: ", 99, 100.0),
        (is_late, f"words learned after age {rule.age:g}: ", rule.age, -np.inf),
    ):
        failing = spans[first_of_each(spans, fails)]
        named = text.worst_words(failing, ages, limit, unknown)
        reasons.update(zip(failing.documents.tolist(), [cause + n for n in named], strict=True))
    return reasons


class Phrases:
    """Matched word by word, whatever the case, inflection, hyphens, spacing and typesetting."""

    def __init__(self, phrases: Iterable[str], lexicon: Lexicon) -> None:
        # The lexicon cannot give the base form of a word that it lacks.
        forms = [
            (each, form)
            for each in phrases
            for spelling in dict.fromkeys([each, plain(each), plain(each, " ")])
            for form in _with_plural(spelling, lexicon)
        ]
        self.names = [name for name, _ in forms]
        text = Text.of([form for _, form in forms], lexicon)
        bounds = np.append(text.documents.firsts, len(text.tokens.keys))
        self._table = passages.phrase_table(text.tokens.keys, bounds)

    def find(self, text: Text, live: Mask) -> dict[int, str]:
        """The first phrase in each live document that has one."""
        if not self.names:
            return {}
        found = self._in_spans(text, text.documents[live])
        left = live.copy()
        left[list(found)] = False
        documents, other = text.respelled(left)
        hidden = self._in_spans(other, other.documents)
        return found | {documents[n]: phrase for n, phrase in hidden.items()}

    def _in_spans(self, text: Text, spans: Spans) -> dict[int, str]:
        found = passages.find_phrases(text.tokens.keys, spans.firsts, spans.ends, *self._table)
        named = [self.names[n] for n in found[found >= 0].tolist()]
        return dict(zip(spans.documents[found >= 0].tolist(), named, strict=True))


def _with_plural(phrase: str, lexicon: Lexicon) -> list[str]:
    last = phrase.rpartition(" ")[2].lower()
    if not (last.isalpha() and len(last) > 2):
        return [phrase]
    other = phrase + ("es" if last.endswith(("s", "x", "z", "ch", "sh")) else "s")
    other = phrase[:-1] + "ies" if last[-1] == "y" and last[-2] not in "aeiou" else other
    is_unlisted_plural = last.endswith("s") and last not in lexicon.numbers
    return [phrase, other, *[phrase[:-1]] * is_unlisted_plural]


class Frequency:
    """Stage 5, without the budget."""

    def __init__(self, rule: LaterWords, lexicon: Lexicon) -> None:
        self._rule, self._terms = rule, Phrases(rule.terms, lexicon)
        by_base = np.zeros(len(lexicon.words), np.float32)
        listed = [lexicon.numbers[word] for word in rule.words if word in lexicon.numbers]
        by_base[listed] = np.arange(len(listed), 0, -1)
        self.ranks = by_base[lexicon.bases]  # by word; 0 if it is not a later word

    def reasons(self, text: Text, live: Mask) -> Reasons:
        chosen = live[text.windows.documents]
        spans, words = text.windows[chosen], words_in(text.window_sorts[chosen])
        allowed = self._rule.share * words + self._rule.spare_words
        fails = text.count_over(spans, self.ranks, 0) > allowed + 1e-9
        failing = spans[first_of_each(spans, fails)]
        named = zip(
            failing.documents.tolist(), text.worst_words(failing, self.ranks, 0), strict=True
        )
        reasons = {n: f"words typical beyond the boundary: {words}" for n, words in named}
        terms = self._terms.find(text, live)
        return reasons | {n: f"an idea from a later grade: {term}" for n, term in terms.items()}
