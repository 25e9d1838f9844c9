"""Scores, and their uncertainty from a score and the number of items alone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from unseen.errors import UnseenError

Z = 1.96


def _accuracy(labels: Sequence, guesses: Sequence) -> float:
    return sum(a == b for a, b in zip(labels, guesses, strict=True)) / len(labels)


def _macro_f1(labels: Sequence, guesses: Sequence) -> float:
    from sklearn.metrics import f1_score

    codes = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    true, guessed = ([codes.get(each, -1) for each in side] for side in (labels, guesses))
    return f1_score(true, guessed, labels=range(len(codes)), average="macro", zero_division=0)


def _auc(labels: Sequence, guesses: Sequence) -> float:
    from sklearn.metrics import roc_auc_score

    return roc_auc_score(np.equal(labels, max(labels)), guesses)


@dataclass(frozen=True)
class Metric:
    score: Callable[[Sequence, Sequence], float]
    takes_numbers: bool = False
    is_error: bool = False  # lower is better, and there is no top
    # Items for each one's worth of evidence, where a score hangs on the rarer class.
    thinning: int = 1

    def deviation(self, score: float, items: int) -> float:
        if self.is_error:  # as if errors varied as much as their mean, like an exponential's
            return score / math.sqrt(items)
        share = min(max(score, 0.1), 0.9)
        return math.sqrt(share * (1 - share) * self.thinning / items)

    def interval(self, score: float, items: int, rounding: float) -> tuple[float, float]:
        """About 95%, and Wilson's for a share. It allows for the score's rounding."""
        if self.is_error:
            half = Z * self.deviation(score, items) + rounding / 2
            return _tidy(max(0, score - half)), _tidy(score + half)
        n = items / self.thinning

        def end(share: float, sign: int) -> float:
            share = min(max(share, 0), 1)
            half = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
            return round((share + Z**2 / (2 * n) + sign * half) / (1 + Z**2 / n), 4) + 0.0

        return end(score - rounding / 2, -1), end(score + rounding / 2, 1)


def _tidy(value: float) -> float:
    return float(f"{value:.5g}")


METRICS = {
    "accuracy": Metric(_accuracy),
    "macro_f1": Metric(_macro_f1, thinning=2),
    "auc": Metric(_auc, takes_numbers=True, thinning=2),
    "mae": Metric(lambda a, b: np.abs(np.subtract(a, b)).mean(), True, True),
    "rmse": Metric(lambda a, b: np.sqrt(np.square(np.subtract(a, b)).mean()), True, True),
}
_OTHER_NAMES = {"exact_match": "accuracy", "acc": "accuracy", "f1": "macro_f1", "roc_auc": "auc"}


def metric_name(given: str) -> str:
    name = given.strip().lower().replace("-", "_")
    if (name := _OTHER_NAMES.get(name, name)) not in METRICS:
        raise UnseenError(f"unknown metric {given!r}", fix=", ".join(METRICS))
    return name
