"""How a list of predictions is scored against the labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import eq
from statistics import fmean

import numpy as np

from unseen.errors import UnseenError
from unseen.guard.vault import free_text


def _macro_f1(labels: Sequence, guesses: Sequence) -> float:
    from sklearn.metrics import f1_score

    codes = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    true, guessed = ([codes.get(each, -1) for each in side] for side in (labels, guesses))
    return f1_score(true, guessed, labels=range(len(codes)), average="macro", zero_division=0)


def _auc(labels: Sequence, guesses: Sequence) -> float:
    from sklearn.metrics import roc_auc_score

    return roc_auc_score(np.equal(labels, max(labels)), guesses)


def _by_best_answer(compare: Callable[[str, str], float]) -> "Metric":
    def score(labels: Sequence[list[str]], replies: Sequence[str]) -> float:
        pairs = zip(labels, replies, strict=True)
        return fmean(
            max(compare(a, reply) for a in answers) if reply else 0 for answers, reply in pairs
        )

    return Metric(score, takes_text=True)


@dataclass(frozen=True)
class Metric:
    score: Callable[[Sequence, Sequence], float]
    takes_numbers: bool = False
    is_error: bool = False  # lower is better, and there is no top
    # Items for each one's worth of evidence, where a score hangs on the rarer class.
    thinning: int = 1
    takes_text: bool = False  # a label is a list of accepted answers, and a reply may be empty


METRICS = {
    "accuracy": Metric(lambda a, b: fmean(map(eq, a, b))),
    "macro_f1": Metric(_macro_f1, thinning=2),
    "auc": Metric(_auc, takes_numbers=True, thinning=2),
    "mae": Metric(lambda a, b: np.abs(np.subtract(a, b)).mean(), True, True),
    "rmse": Metric(lambda a, b: np.sqrt(np.square(np.subtract(a, b)).mean()), True, True),
    "exact_match": _by_best_answer(free_text.exact_match),
    "token_f1": _by_best_answer(free_text.token_f1),
    "choice": _by_best_answer(free_text.same_choice),
    "math": _by_best_answer(free_text.same_value),
}
_OTHER_NAMES = {"em": "exact_match", "acc": "accuracy", "f1": "macro_f1", "roc_auc": "auc"}


def rarity(metric: str, labels: Sequence) -> int:
    """A power of two, so that the public figure does not count a class."""
    if METRICS[metric].thinning == 1:
        return 1
    shares = np.array(list(Counter(labels).values())) / len(labels)
    # An AUC is as sure as its rarer class allows, and a macro F1 is a mean over the classes.
    times = 1 / (2 * shares.min()) if metric == "auc" else np.mean(1 / shares) / len(shares)
    return 2 ** round(np.log2(times))


def metric_name(given: str) -> str:
    name = given.strip().lower().replace("-", "_")
    if (name := _OTHER_NAMES.get(name, name)) not in METRICS:
        raise UnseenError(f"unknown metric {given!r}", fix=", ".join(METRICS))
    return name
