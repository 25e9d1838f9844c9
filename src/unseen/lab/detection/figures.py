"""The four tests: a value for each item, and from those a figure for the benchmark."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from unseen.lab.detection.scoring import Score, Scores
from unseen.lab.detection.texts import ItemTexts, Texts
from unseen.results.detection import Figure, Part, Test
from unseen.results.intervals import wilson

# CoDeC leaves out a text's first tokens, which any context helps to predict.
_SKIPPED = 10
_LOWEST_SHARE = 0.2  # Min-K%++'s K
# An item with a higher Min-K%++ counts as known by heart. Unseen text has about -2, or less.
_BY_HEART = -1
_NONSENSE = "river if seven paper the under green of walk table why stone"

Key = tuple[Test, Part]
KEYS: tuple[Key, ...] = (
    ("codec", "questions"),
    ("codec", "answers"),
    ("exchangeability", "items"),
    ("reworded", "questions"),
    ("reworded", "answers"),
    ("min-k++", "questions"),
    ("min-k++", "answers"),
)
Values = NDArray[np.float64]  # by item or pair; NaN where the test cannot be made


def values_of(texts: Texts, scores: Mapping[str, Scores]) -> dict[Key, Values]:
    rows = [_item_values(item, scores) for item in texts.items]
    values = {key: np.array([row[key] for row in rows], float) for key in rows[0]}
    orders = [
        _sum(scores[published]) - _sum(scores[swapped]) for published, swapped in texts.orders
    ]
    return values | {("exchangeability", "items"): np.array(orders, float)}


def _item_values(item: ItemTexts, scores: Mapping[str, Scores]) -> dict[Key, float]:
    """A server gives no tokens, so the part that is judged is counted from a text's end."""
    length = scores[item.question].shape[1]
    added = scores[item.answer].shape[1] - scores[item.prompt].shape[1]

    def last(text: str, count: int, row: int = 0) -> NDArray[np.float32]:
        own = scores[text][row]
        return own[-count:] if 0 < count <= len(own) else own[:0]

    def fall(text: str, other: str, count: int) -> float:
        return _mean(last(text, count)) - _mean(last(other, count))

    return {
        ("codec", "questions"): fall(item.question, item.question_in_context, length - _SKIPPED),
        ("codec", "answers"): fall(item.answer, item.answer_in_context, added),
        ("reworded", "questions"): _saving(scores[item.stem][0], scores[item.reworded_stem][0]),
        ("reworded", "answers"): _saving(
            last(item.answer, added), last(item.answer_to_reworded, added)
        ),
        ("min-k++", "questions"): _lowest(last(item.question, length, row=1)),
        ("min-k++", "answers"): _lowest(last(item.answer, added, row=1)),
    }


def uses_context(score: Score) -> bool:
    """CoDeC's premise. Nearly any pretrained model halves its loss on words that it just read."""
    twice = f"{_NONSENSE}\n\n{_NONSENSE}"
    scores = score([_NONSENSE, twice])
    first = scores[_NONSENSE][0, 2:]
    return _mean(scores[twice][0, -len(first) :]) > _mean(first) / 2


def known(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def _mean(values: np.ndarray) -> float:
    return float(own.mean()) if len(own := known(values)) else np.nan


def _sum(scores: Scores) -> float:
    return float(own.sum()) if len(own := known(scores[0])) else np.nan


def _saving(original: np.ndarray, reworded: np.ndarray) -> float:
    """By how much the original's loss is the smaller, as a share of the larger loss."""
    first, second = -_mean(original), -_mean(reworded)
    return (second - first) / max(first, second, 1e-6)


def _lowest(values: np.ndarray) -> float:
    own = np.sort(known(values))
    return _mean(own[: max(1, int(len(own) * _LOWEST_SHARE))])


def figure_of(test: Test, values: Values) -> Figure | None:
    """None with fewer than two values."""
    if (count := len(values := known(values))) < 2:
        return None
    if test in ("codec", "min-k++"):
        hits = int((values > (0 if test == "codec" else _BY_HEART)).sum())
        return Figure(count, hits / count, *wilson(hits, count))
    mean, error = float(values.mean()), float(stats.sem(values))
    half = float(stats.t.ppf(0.975, count - 1)) * error
    p_value = float(stats.t.sf(mean / error, count - 1) if error else mean <= 0)
    return Figure(count, mean, mean - half, mean + half, None if test == "reworded" else p_value)


def item_ranks(values: Mapping[Key, Values]) -> Values:
    """From 0 to 1, by Min-K%++, or by CoDeC's fall where the model gives no whole vocabulary."""
    for test in ("min-k++", "codec"):
        best = np.fmax(*(each for key, each in values.items() if key[0] == test))
        if count := len(known(best)):
            return (stats.rankdata(best, nan_policy="omit") - 0.5) / count
    return best
