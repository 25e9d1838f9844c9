"""What the kept text teaches. Each window goes to the school topic that it has most cues of."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from unseen.boundary.stages.cascade import Verdicts
from unseen.boundary.stages.word_counts import cues
from unseen.results.boundary import Coverage, Sample, Topic

OTHER = "other"
# A topic with less than this share of the kept tokens is nearly absent. An even share is about 2%.
NEARLY_ABSENT = 0.001


@dataclass(frozen=True)
class Kept:
    """What is kept of one document."""

    tokens: int
    later_share: float  # of its tokens, the later words
    windows: list[tuple[str, int, str]]  # those that have a topic: it, their tokens, their text

    def __add__(self, other: "Kept") -> "Kept":
        share = max(self.later_share, other.later_share)
        return Kept(self.tokens + other.tokens, share, self.windows + other.windows)


def kept_in(verdicts: Verdicts) -> dict[int, Kept]:
    """By document in the batch."""
    text, windows = verdicts.text, verdicts.text.windows.of(verdicts.kept)
    kept = {
        n: Kept(int(verdicts.tokens[n]), float(verdicts.later_shares[n]), [])
        for n in np.flatnonzero(verdicts.kept).tolist()
    }
    for n, (topic, _) in cues("topics.toml").best(text, windows).items():
        first, end = int(windows.firsts[n]), int(windows.ends[n])
        kept[windows.documents[n]].windows.append((topic, end - first, text.excerpt(first, end)))
    return kept


def coverage_of(
    tokens: Counter[str], total: int, examples: dict[str, list[Sample]], grade: int | None
) -> Coverage:
    """From the tokens by topic. A later grade's topic is listed only if some of it was kept."""
    topics, subjects, absent = [], Counter[str](), []
    for name, own in cues("topics.toml").lists.items():
        is_taught = grade is None or own["grade"] <= grade
        if is_taught or tokens[name]:
            topics.append(Topic(name, own["subject"], tokens[name], examples.get(name, [])))
            subjects[own["subject"]] += tokens[name]
        if is_taught and tokens[name] < max(NEARLY_ABSENT * total, 1):
            absent.append(name)
    return Coverage(dict(subjects) | {OTHER: total - tokens.total()}, topics, absent)
