"""Quick models: how well one column alone predicts the label, and what a leak is worth."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from unseen.guard.auditing.roles import Roles
from unseen.guard.auditing.similar_rows import decides, sample_of
from unseen.guard.tables.columns import Column, Rows, Table, codes_of
from unseen.guard.tables.numbers import Floats
from unseen.results.audit import Worth

# Fully grown trees remember rows, as large models do. More of any of these is slower and steadier.
_TREES, _TRAINING_ROWS, _SCORED_ROWS, _WORD_BUCKETS = 40, 8000, 3000, 256
_FEWEST_TO_FIT, MAX_CLASSES = 10, 200
_MAX_WORTHS = 12  # each costs two fits
_LARGEST = 1e30  # trees work in single precision

MIN_ROWS, MIN_CLASS, _FOLDS = 20, 5, 5
_FEW_LEVELS = 10  # a tree can tell this many strings apart, in whatever order they are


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
    def __init__(self, table: Table, roles: Roles, leaks: Callable[[], set[str]]) -> None:
        """`leaks` names the columns known to hold the label, beside which nothing has any worth."""
        self._roles, self._leaks, self._worths = roles, leaks, 0
        target = roles.target
        self._labels = np.full(len(table), np.nan)
        if target and not (roles.is_classes and target.distinct > MAX_CLASSES):
            labels = codes_of(target.values) if roles.is_classes else bounded(target.values)
            self._labels = np.where(np.isfinite(target.values), labels, np.nan)
        train = self._labelled(table.rows(next(iter(table.parts))))
        rows = np.random.default_rng(0).permutation(train)
        self._folds = rows[len(rows) // 4 :], rows[: len(rows) // 4]  # to fit on, and to score

    def _features(self) -> list[Column]:
        # An entity that keeps its label looks like a leak of it, and is weighed as an entity.
        leaks = self._leaks() - {each.name for each in self._roles.groups}
        return [each for each in self._roles.features if each.name not in leaks]

    def _labelled(self, rows: Rows) -> Rows:
        return rows[np.isfinite(self._labels[rows])]

    def _trees(self, columns: Collection[Column], **options: Any) -> Any:
        kind = ExtraTreesClassifier if self._roles.is_classes else ExtraTreesRegressor
        has_text = any(each.kind == "text" for each in columns)  # which is hundreds of inputs
        share = 0.05 if has_text else 0.3 if len(columns) > 10 or options else 1.0
        return kind(_TREES, max_features=share, random_state=0, **options)

    def _guess(
        self, columns: Collection[Column], train: Rows, test: Rows, surely: Rows | None = None
    ) -> tuple[Floats, Floats] | None:
        """The labels of some `test` rows, and the guesses. Sampling never drops `surely` rows."""
        train = sample_of(self._labelled(train), _TRAINING_ROWS)
        train = train if surely is None else np.union1d(train, self._labelled(surely))
        test = sample_of(self._labelled(test), _SCORED_ROWS)
        if min(len(train), len(test)) < _FEWEST_TO_FIT:
            return None
        if self._roles.is_classes and len(np.unique(self._labels[train])) > len(train) / 2:
            return None  # too few of each class to learn
        model = self._trees(columns)
        model.fit(_matrix(columns, train), self._labels[train])
        return self._labels[test], model.predict(_matrix(columns, test))

    def skill_without(self, columns: Collection[Column]) -> float:
        guessed = self._guess([c for c in self._features() if c not in columns], *self._folds)
        return skill(*guessed, self._roles.is_classes) if guessed else 0.0

    def out_of_bag(self, columns: Collection[Column], rows: Rows) -> tuple[float, Floats]:
        """The AUC or R², each row guessed by the trees that did not see it; and each input's
        weight. It is steadier than the other scores here, above all where a class is rare."""
        model = self._trees(columns, min_samples_leaf=3, bootstrap=True, oob_score=True)
        model.fit(_matrix(columns, rows), labels := self._labels[rows])
        if not self._roles.is_classes:
            return float(model.oob_score_), model.feature_importances_
        votes = zip(model.classes_, model.oob_decision_function_.T, strict=True)
        areas = [roc_auc_score(labels == label, own) for label, own in votes]
        weights = np.unique(labels, return_counts=True)[1]
        return float(np.average(areas, weights=weights)), model.feature_importances_

    def of_columns(self, columns: Collection[Column]) -> Worth | None:
        others = [each for each in self._features() if each not in columns]
        which = "columns" if len(columns) > 1 else "column"
        method = f"on a quarter of the training rows, with the {which} and without"
        return self._worth(method, ([*others, *columns], *self._folds), (others, *self._folds))

    def of_copies(self, known: Rows, new: Rows, copies: Rows, sources: Rows) -> Worth | None:
        """Each of `copies`, a new row, is like the known row at its place in `sources`."""
        new = sample_of(self._labelled(new), _SCORED_ROWS)
        leaked = sample_of(sources[np.isin(copies, new)], _TRAINING_ROWS)
        clean = self._features(), np.setdiff1d(known, sources), new
        return self._worth("trained with the copies and without", (*clean, leaked), clean)

    def of_split(self, known: Rows, new: Rows, order: Floats, method: str) -> Worth | None:
        """Beside the same rows split again, with those last in `order` as the new ones."""
        rows, features = np.concatenate([known, new]), self._features()
        rows = rows[~np.isnan(order[rows])]
        is_new = order[rows] >= np.quantile(order[rows], len(known) / (len(known) + len(new)))
        return self._worth(method, (features, known, new), (features, rows[~is_new], rows[is_new]))

    def _worth(self, method: str, leaky: tuple, clean: tuple) -> Worth | None:
        """`leaky` and `clean` are each the arguments of `_guess`."""
        self._worths += 1
        if self._worths > _MAX_WORTHS:
            return None
        name, score = ("accuracy", accuracy_score) if self._roles.is_classes else ("R²", r2_score)
        guesses = filter(None, (self._guess(*leaky), self._guess(*clean)))
        scores = [round(float(score(*each)), 3) for each in guesses]
        return Worth(name, scores[0], scores[1], method) if len(scores) == 2 else None


def _matrix(columns: Collection[Column], rows: Rows) -> Floats:
    """(rows, inputs): one input for a column, or many for a text's words. Never none."""
    blocks = [np.zeros((len(rows), int(not columns)))]
    for column in columns:
        if column.kind == "text":
            texts = column.strings(rows).fill_null("").to_pylist()
            blocks.append(HashingVectorizer(n_features=_WORD_BUCKETS).transform(texts).toarray())
        else:
            blocks.append(bounded(column.values[rows])[:, None])
    return np.hstack(blocks)


def column_skill(column: Column, rows: Rows, labels: Floats, is_classes: bool) -> float:
    """Where it is filled: gaps would hide a leak, and are a check of their own."""
    is_filled = ~np.isnan(column.values[rows])
    values, labels = column.values[rows][is_filled], labels[is_filled]
    if len(values) < MIN_ROWS or np.ptp(labels) == 0:
        return 0.0
    codes, classes = (codes_of(each) for each in (values, labels))
    is_recoded = codes.max() == classes.max() < len(codes) / 2 and decides(codes, classes)
    if is_recoded and np.sort(np.bincount(classes))[-2] >= 3:  # even if too rare for folds
        return 1.0
    if column.levels is not None and codes.max() >= _FEW_LEVELS:
        return _looked_up(codes, classes if is_classes else labels, is_classes)
    return skill_of(values, labels, is_classes)


def _looked_up(codes: Rows, labels: np.ndarray, is_classes: bool) -> float:
    """Each string stands for the commonest or the mean label that it has in the other folds."""
    guesses, levels = np.zeros(len(labels)), codes.max() + 1
    for known, new in KFold(_FOLDS, shuffle=True, random_state=0).split(codes):
        if is_classes:
            votes = np.zeros((levels, labels.max() + 1))  # (strings, classes)
            np.add.at(votes, (codes[known], labels[known]), 1)
            guesses[new] = votes.argmax(axis=1)[codes[new]]
        else:
            mean, counts = labels[known].mean(), np.bincount(codes[known], minlength=levels)
            above = np.bincount(codes[known], labels[known] - mean, levels) / counts.clip(1)
            guesses[new] = mean + above[codes[new]]
    return skill(labels, guesses, is_classes)


def _by_tree(tree: Any, values: np.ndarray, labels: Floats) -> Floats:
    """As `cross_val_predict` with balanced classes, whose checks take longer than these fits."""
    inputs, guesses = values.astype(np.float32)[:, None], np.zeros(len(labels))
    for known, new in KFold(_FOLDS, shuffle=True, random_state=0).split(inputs):
        weights = None
        if isinstance(tree, DecisionTreeClassifier):
            _, classes, counts = np.unique(labels[known], return_inverse=True, return_counts=True)
            weights = (len(known) / (len(counts) * counts))[classes]
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(inputs[known], labels[known], weights, check_input=False)
        guesses[new] = tree.predict(inputs[new], check_input=False)
    return guesses


def skill_of(values: Floats, labels: Floats, is_classes: bool) -> float:
    """Of numbers with no gaps."""
    if is_classes:
        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        is_common = counts[classes] >= MIN_CLASS
        values, labels = values[is_common], classes[is_common].astype(float)
    if len(labels) < MIN_ROWS or np.ptp(labels) == 0:
        return 0.0
    if is_classes:
        tree = DecisionTreeClassifier(
            max_leaf_nodes=4 * len(np.unique(labels)) + 16, random_state=0
        )
        centred = bounded(values) - np.nanmedian(bounded(values))  # for single precision
        return skill(labels, _by_tree(tree, centred, labels), True)
    ranks, folds = codes_of(values), KFold(_FOLDS, shuffle=True, random_state=0)
    by_tree = _by_tree(DecisionTreeRegressor(max_leaf_nodes=64, random_state=0), ranks, labels)
    by_line = cross_val_predict(LinearRegression(), bounded(values)[:, None], labels, cv=folds)
    best = max(skill(labels, each, False) for each in (by_tree, by_line))
    if ranks.max() >= MIN_ROWS:  # a logarithm of it, say
        agreement = np.corrcoef(ranks, codes_of(labels))[0, 1] ** 2
        best = 1.0 if agreement > 1 - 1e-12 else best
    return best
