"""What a leak is worth: a quick model's score with it and without it."""

from collections.abc import Collection

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.metrics import r2_score

from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.twins import sample_of
from unseen.guard.tables.columns import Column, Rows, Table
from unseen.guard.tables.numbers import Floats
from unseen.results.audit import Worth

# Fully grown trees remember rows, as large models do. More of any of these is slower and steadier.
_TREES, _TRAINING_ROWS, _SCORED_ROWS, _WORD_BUCKETS = 40, 8000, 3000, 256
_MIN_ROWS, MAX_CLASSES = 10, 200
_MAX_WORTHS = 12
_LARGEST = 1e30  # trees work in single precision


def bounded(values: Floats) -> Floats:
    return np.clip(values, -_LARGEST, _LARGEST)


def skill(labels: Floats, guesses: Floats, is_classes: bool) -> float:
    """0 for a constant guess and 1 for a perfect one. Each class counts the same."""
    if not is_classes:
        return float(r2_score(labels, guesses))
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    recall, luck = np.mean(np.bincount(classes, labels == guesses) / counts), 1 / len(counts)
    return float((recall - luck) / (1 - luck)) if len(counts) > 1 else 0.0


class QuickModel:
    def __init__(self, table: Table, roles: Roles) -> None:
        self._roles, self._worths = roles, 0
        target = roles.target
        is_usable = target is not None and not (roles.is_classes and target.distinct > MAX_CLASSES)
        self._labels = target.values if target and is_usable else np.full(len(table), np.nan)
        rows = np.random.default_rng(0).permutation(
            self._labelled(table.rows(next(iter(table.parts))))
        )
        self._folds = rows[len(rows) // 4 :], rows[: len(rows) // 4]

    def _labelled(self, rows: Rows) -> Rows:
        return rows[np.isfinite(self._labels[rows])]

    def _guess(
        self, columns: Collection[Column], train: Rows, test: Rows, surely: Rows | None = None
    ) -> tuple[Floats, Floats] | None:
        train = sample_of(self._labelled(train), _TRAINING_ROWS)
        train = train if surely is None else np.union1d(train, self._labelled(surely))
        test = sample_of(self._labelled(test), _SCORED_ROWS)
        if min(len(train), len(test)) < _MIN_ROWS:
            return None
        kind = ExtraTreesClassifier if self._roles.is_classes else ExtraTreesRegressor
        model = kind(_TREES, max_features=0.3 if len(columns) > 10 else 1.0, random_state=0)
        labels = bounded(self._labels[train])
        if not self._roles.is_classes:
            model.fit(_matrix(columns, train), labels)
            return bounded(self._labels[test]), model.predict(_matrix(columns, test))
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) > len(codes) / 2:  # too few of each to learn
            return None
        model.fit(_matrix(columns, train), codes)
        return self._labels[test], classes[model.predict(_matrix(columns, test))]

    def skill_without(self, columns: Collection[Column]) -> float:
        guessed = self._guess([c for c in self._roles.features if c not in columns], *self._folds)
        return skill(*guessed, self._roles.is_classes) if guessed else 0.0

    def of_columns(self, columns: Collection[Column]) -> Worth | None:
        if not self._has_time():
            return None
        others = [each for each in self._roles.features if each not in columns]
        guesses = (self._guess(each, *self._folds) for each in ([*others, *columns], others))
        method = "on a quarter of the training rows, with the column and without"
        return self._worth(*guesses, method=method)

    def of_twins(self, known: Rows, new: Rows, pairs: tuple[Rows, Rows]) -> Worth | None:
        """`pairs` are new rows, and their twins among the known."""
        if not self._has_time():
            return None
        new, features = sample_of(self._labelled(new), _SCORED_ROWS), self._roles.features
        twins = sample_of(pairs[1][np.isin(pairs[0], new)], _TRAINING_ROWS)
        clean = np.setdiff1d(known, pairs[1])
        guesses = self._guess(features, clean, new, twins), self._guess(features, clean, new)
        return self._worth(*guesses, method="trained with the copies and without")

    def of_split(self, known: Rows, new: Rows, order: Floats, method: str) -> Worth | None:
        """Beside the same rows split again, with those last in `order` as the new ones."""
        if not self._has_time():
            return None
        rows, features = np.concatenate([known, new]), self._roles.features
        rows = rows[~np.isnan(order[rows])]
        if not len(rows):
            return None
        is_new = order[rows] >= np.quantile(order[rows], len(known) / (len(known) + len(new)))
        again = self._guess(features, rows[~is_new], rows[is_new])
        return self._worth(self._guess(features, known, new), again, method=method)

    def _has_time(self) -> bool:
        self._worths += 1
        return self._worths <= _MAX_WORTHS

    def _worth(self, *guesses: tuple[Floats, Floats] | None, method: str) -> Worth | None:
        is_classes, scores = self._roles.is_classes, []
        for labels, guessed in filter(None, guesses):
            score = np.mean(labels == guessed) if is_classes else r2_score(labels, guessed)
            scores.append(round(float(score), 3))
        if len(scores) < 2:
            return None
        return Worth("accuracy" if is_classes else "R²", scores[0], scores[1], method)


def _matrix(columns: Collection[Column], rows: Rows) -> Floats:
    blocks = [np.zeros((len(rows), int(not columns)))]
    for column in columns:
        if column.kind == "text":
            texts = column.strings(rows).fill_null("").to_pylist()
            blocks.append(HashingVectorizer(n_features=_WORD_BUCKETS).transform(texts).toarray())
        else:
            blocks.append(bounded(column.values[rows])[:, None])
    return np.hstack(blocks)
