"""Runs the stages over a batch. Each sees only the documents that those before it passed."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from unseen.boundary.model import AgeRule, Boundary, built_in, read_boundary
from unseen.boundary.rules import DEFAULT_GRADE, Rules, read_phrases, read_ratings
from unseen.boundary.stages import audience, notation, word_counts
from unseen.boundary.stages.classifier import Classifier
from unseen.boundary.text.lexicon import Lexicon, english
from unseen.boundary.text.tokens import Mask, Reasons, Text
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.inference.encoders import has_gpu
from unseen.kernels.boundary.grams import LINE, PARAGRAPH, PASSAGE

# LittleCurriculum's limit is age 12, for grade 5.
PAPER_YEARS_OVER_GRADE = 7
# More keeps more of an easy page in `--passages`, and lets more hard paragraphs ride along.
LENIENCE = 1.0
ESTIMATES_NOTE = (
    "The vocabulary stage estimates when each word is learned; --aoa FILE gives ratings."
)

SCORED = {"classifier", "transformer"}

Check = Callable[[Text, Mask], Reasons]


@dataclass(frozen=True)
class Verdicts:
    """By document."""

    stages: list[str | None]  # None if it is kept
    reasons: list[str | None]
    kept: Mask
    tokens: NDArray[np.int64]
    later_shares: NDArray[np.float64]  # of its words, those typical beyond the boundary
    scores: list[float | None]  # see `Decision.score`
    text: Text  # as the stages read it


class Cascade:
    """Safe to share between threads, and pickles for other processes."""

    def __init__(self, rules: Rules, boundary: Boundary | None = None) -> None:
        self.rules, self._is_built_in = rules, boundary is None and rules.boundary is None
        if boundary is None and rules.boundary is not None:
            boundary = read_boundary(rules.boundary)
        boundary = boundary or built_in(DEFAULT_GRADE if rules.grade is None else rules.grade)
        self.boundary = boundary
        self.phrases = boundary.phrases + read_phrases(rules.exclude_phrases)
        self.ratings = read_ratings(rules.aoa) if rules.aoa else {}
        self.lexicon: Lexicon = english().with_ratings(self.ratings) if self.ratings else english()
        self.levels, self._is_paper = boundary.levels, rules.preset == "paper"
        age_rules = [level.vocabulary for level in self.levels if level.vocabulary]
        later_words = [level.frequency for level in self.levels]
        if self._is_paper:  # one age for the whole document, and one later word is enough
            age_rules = [AgeRule((boundary.grade or DEFAULT_GRADE) + PAPER_YEARS_OVER_GRADE)]
            later_words = [replace(each, share=0, spare_words=0) for each in later_words]
        self._ages = [word_counts.Vocabulary(r, self.lexicon, self._is_paper) for r in age_rules]
        self._frequencies = [word_counts.Frequency(each, self.lexicon) for each in later_words]
        self._phrases = word_counts.Phrases(self.phrases, self.lexicon, "excluded phrase: ")
        self.transformer = _transformer_of(rules, boundary)

    @property
    def notes(self) -> list[str]:
        if self.ratings or "vocabulary" in self.rules.skip:
            return []
        was_rated = ["This boundary was fitted with --aoa."] * self.boundary.uses_ratings
        return [ESTIMATES_NOTE, *was_rated]

    @property
    def leaks(self) -> tuple[float, ...]:
        """The boundary's own, unless a stage that they were measured with is changed."""
        skipped = {*self.rules.skip} - (set() if self.levels[0].heads else {"transformer"})
        is_rated_otherwise = bool(self.ratings) != self.boundary.uses_ratings
        return () if skipped or self._is_paper or is_rated_otherwise else self.boundary.leaks

    def stages(self, classifier: Classifier | None = None) -> dict[str, list[Check]]:
        """Those that are switched on, for one batch. Some have a check for each level."""
        classifier = classifier or Classifier(self.levels, self.transformer, self._is_paper)
        notations = tuple(dict.fromkeys(name for level in self.levels for name in level.notations))
        stages: dict[str, list[Check]] = {
            "input": [word_counts.unreadable],
            "phrases": [self._phrases.find],
            "vocabulary": [each.reasons for each in self._ages],
            "notation": [partial(notation.find_notation, names=notations)],
            "frequency": [each.reasons for each in self._frequencies],
            "audience": [audience.listed, partial(audience.modelled, classifier=classifier)],
            "classifier": [classifier.linear],
            "transformer": [classifier.transformer],
        }
        is_on: dict[str, object] = {"phrases": self.phrases, "transformer": self.transformer}
        is_on["audience"] = self._is_built_in and not self._is_paper
        return {n: own for n, own in stages.items() if is_on.get(n, n) and n not in self.rules.skip}

    def lenient(self) -> "Cascade":
        """For paragraphs that will be judged again together. A short text gives little evidence, so
        its own threshold is strict; here it is a little looser than a long passage's."""
        other, levels = copy(self), []
        for level in self.levels:
            bars = level.linear.thresholds.copy()
            bars[[LINE, PARAGRAPH]] = np.maximum(bars[[LINE, PARAGRAPH]], bars[PASSAGE] + LENIENCE)
            levels.append(replace(level, linear=replace(level.linear, thresholds=bars)))
        other.levels, other.transformer = tuple(levels), None
        return other

    def judge(self, batch: TextBatch) -> Verdicts:
        text, live = Text(batch, self.lexicon), np.ones(len(batch), np.bool_)
        stages: list[str | None] = [None] * len(batch)
        reasons = stages.copy()
        classifier = Classifier(self.levels, self.transformer, self._is_paper)
        for name, checks in (on := self.stages(classifier)).items():
            for document, reason in apply(checks, text, live).items():
                stages[document], reasons[document] = name, reason
        later, spans = np.zeros(len(batch)), text.documents
        if "frequency" not in self.rules.skip:
            later[live] = text.count_over(spans[live], self._frequencies[0].ranks, 0)
        tokens = spans.ends - spans.firsts
        # Rounded up, so that a score keeps its side of 0.
        margins = (np.ceil(classifier.highest_margins(len(batch)) * 1000) / 1000 + 0).tolist()
        reached = {None, *SCORED} if SCORED & on.keys() else set()
        scores = [m if stage in reached else None for m, stage in zip(margins, stages, strict=True)]
        return Verdicts(stages, reasons, live, tokens, later / np.maximum(tokens, 1), scores, text)


def apply(checks: list[Check], text: Text, live: Mask) -> Reasons:
    """Runs one stage, and takes the documents that fail it out of `live`."""
    reasons: Reasons = {}
    for check in checks:
        reasons |= (found := check(text, live))
        live[list(found)] = False
    return reasons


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
