"""Runs the stages over a batch. Each sees only the documents that those before it passed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from unseen.boundary import notation, screens
from unseen.boundary.classifier import Classifier
from unseen.boundary.lexicon import Lexicon, english
from unseen.boundary.model import AgeRule, Boundary, Level, built_in, read_boundary
from unseen.boundary.screens import Mask, Reasons
from unseen.boundary.settings import DEFAULT_GRADE, STAGES, Rules
from unseen.boundary.text import Text
from unseen.boundary.word_files import read_phrases, read_ratings
from unseen.corpus.batch import TextBatch
from unseen.errors import UnseenError
from unseen.inference.encoders import has_gpu

# LittleCurriculum's limit is age 12, for grade 5.
PAPER_YEARS_OVER_GRADE = 7
ESTIMATES_NOTE = (
    "The vocabulary stage estimates when each word is learned; --aoa FILE gives ratings."
)

Stage = Callable[[Text, Mask], Reasons]


@dataclass(frozen=True)
class Verdicts:
    """By document."""

    stages: list[str | None]  # None if it is kept
    reasons: list[str | None]
    kept: Mask
    tokens: NDArray[np.int64]
    later_shares: NDArray[np.float64]  # of its words, those typical beyond the boundary


class Cascade:
    """Safe to share between threads, and pickles for other processes."""

    def __init__(self, rules: Rules, boundary: Boundary | None = None) -> None:
        self.rules = rules
        self.boundary = boundary = boundary or _boundary_of(rules)
        self.phrases = boundary.phrases + read_phrases(rules.exclude_phrases)
        self.ratings = read_ratings(rules.aoa) if rules.aoa else {}
        self.lexicon: Lexicon = english().with_ratings(self.ratings) if self.ratings else english()
        self._is_paper = rules.preset == "paper"
        self.levels = (
            tuple(map(_as_in_paper, boundary.levels)) if self._is_paper else boundary.levels
        )
        self.transformer = _transformer_of(rules, boundary)
        self._phrases = screens.Phrases(self.phrases, self.lexicon)
        self._frequencies = [
            screens.Frequency(each.frequency, self.lexicon) for each in self.levels
        ]

    @property
    def notes(self) -> list[str]:
        if self.ratings or "vocabulary" in self.rules.skip:
            return []
        was_rated = ["This boundary was fitted with --aoa."] * self.boundary.uses_ratings
        return [ESTIMATES_NOTE, *was_rated]

    def stages(self) -> dict[str, Stage]:
        """Those that are switched on, for one batch."""
        classifier = Classifier(self.levels, self.transformer, is_always_unsure=self._is_paper)
        stages: dict[str, Stage] = {"input": lambda text, live: screens.unreadable(text)}
        if self.phrases:
            stages["phrases"] = self._excluded
        functions = (self._vocabulary, self._notation, self._frequency, classifier.linear)
        stages.update(zip(STAGES, functions, strict=False))
        if self.transformer:
            stages["transformer"] = classifier.transformer
        return {name: stage for name, stage in stages.items() if name not in self.rules.skip}

    def judge(self, batch: TextBatch) -> Verdicts:
        text, live = Text(batch, self.lexicon), np.ones(len(batch), np.bool_)
        stages: list[str | None] = [None] * len(batch)
        reasons = stages.copy()
        for name, stage in self.stages().items():
            for document, reason in stage(text, live).items():
                stages[document], reasons[document], live[document] = name, reason, False
        later, spans = np.zeros(len(batch)), text.documents
        if "frequency" not in self.rules.skip:
            later[live] = text.count_over(spans[live], self._frequencies[0].ranks, 0)
        tokens = spans.ends - spans.firsts
        return Verdicts(stages, reasons, live, tokens, later / np.maximum(tokens, 1))

    def _excluded(self, text: Text, live: Mask) -> Reasons:
        return {n: f"excluded phrase: {each}" for n, each in self._phrases.find(text, live).items()}

    def _vocabulary(self, text: Text, live: Mask) -> Reasons:
        rules: Iterator[AgeRule] = (each.vocabulary for each in self.levels if each.vocabulary)
        if self._is_paper:
            rules = iter([AgeRule((self.boundary.grade or DEFAULT_GRADE) + PAPER_YEARS_OVER_GRADE)])
        checks = [partial(screens.vocabulary, rule=rule, whole=self._is_paper) for rule in rules]
        return _in_turn(checks, text, live)

    def _notation(self, text: Text, live: Mask) -> Reasons:
        names = dict.fromkeys(name for level in self.levels for name in level.notations)
        return notation.find_notation(text.batch, live, names)

    def _frequency(self, text: Text, live: Mask) -> Reasons:
        return _in_turn([each.reasons for each in self._frequencies], text, live)


def _in_turn(checks: list, text: Text, live: Mask) -> Reasons:
    reasons: Reasons = {}
    live = live.copy()
    for check in checks:
        reasons |= (found := check(text, live))
        live[list(found)] = False
    return reasons


def _boundary_of(rules: Rules) -> Boundary:
    if rules.boundary is not None:
        return read_boundary(rules.boundary)
    return built_in(DEFAULT_GRADE if rules.grade is None else rules.grade)


def _as_in_paper(level: Level) -> Level:
    """One later word is enough."""
    return replace(level, frequency=replace(level.frequency, share=0, spare_words=0))


def _transformer_of(rules: Rules, boundary: Boundary) -> str | None:
    fitted = set.intersection(*(set(level.heads) for level in boundary.levels))
    if "transformer" in rules.skip or (rules.transformer == "auto" and not fitted):
        return None
    if rules.transformer == "auto":
        is_quick = "modernbert" in fitted and ("minilm" not in fitted or has_gpu())
        return "modernbert" if is_quick else "minilm"
    if rules.transformer not in fitted:
        raise UnseenError(
            f"the boundary {boundary.name} was not fitted for {rules.transformer}",
            fix=f"--transformer auto, or fit it again with --transformer {rules.transformer}",
        )
    return rules.transformer
