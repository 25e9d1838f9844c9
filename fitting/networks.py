"""Fits the small models, and predicts each pair from a fit that never met its item."""

import os
import warnings
from dataclasses import dataclass

import lightgbm
import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from unseen.kernels.network import DEPTH, Model, log_odds

FOLDS = 3
BOOSTING = {
    **{"objective": "binary", "learning_rate": 0.06, "max_depth": DEPTH, "num_leaves": 40},
    **{"feature_fraction": 0.25, "lambda_l2": 10, "min_data_in_leaf": 30, "max_bin": 63},
    **{"deterministic": True, "force_col_wise": True, "num_threads": 1, "verbose": -1},
}


@dataclass(frozen=True)
class Recipe:
    units: int
    members: int  # networks fitted from other seeds, then averaged into one
    penalty: float
    epochs: int
    batch: int
    trees: int = 0
    rising: tuple[bool, ...] = ()  # by input: whether the trees may only rise with it


def _network(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, recipe: Recipe) -> list:
    squashed = np.sign(rows) * np.log1p(np.abs(rows))
    centre, spread = squashed.mean(axis=0), squashed.std(axis=0) + 0.02
    members = []
    for seed in range(recipe.members):
        member = MLPClassifier(
            (recipe.units,),
            alpha=recipe.penalty,
            max_iter=recipe.epochs,
            batch_size=recipe.batch,
            learning_rate_init=0.002,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            members.append(member.fit((squashed - centre) / spread, labels, sample_weight=weights))
    hidden = np.hstack([member.coefs_[0] for member in members]) / spread[:, None]
    parts = (
        hidden,
        np.concatenate([member.intercepts_[0] for member in members]) - centre @ hidden,
        np.concatenate([member.coefs_[1][:, 0] for member in members]) / len(members),
        np.mean([member.intercepts_[1] for member in members], axis=0),
    )
    # Weight decay leaves subnormal numbers, which make processors crawl.
    return [np.where(abs(part) < 1e-8, 0, part).astype(np.float32) for part in parts]


def _lay_out(tree: dict, node: int, columns: np.ndarray, values: np.ndarray) -> None:
    """A branch that ends early is continued with the same leaf on both sides."""
    if node >> DEPTH:
        values[node] = tree["leaf_value"]
        return
    columns[node], values[node] = tree.get("split_feature", 0), tree.get("threshold", 0)
    for child, side in enumerate(("left_child", "right_child"), 2 * node):
        _lay_out(tree.get(side, tree), child, columns, values)


def fit(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, recipe: Recipe) -> Model:
    columns = np.zeros((recipe.trees, 1 << DEPTH), np.uint8)
    values = np.zeros((recipe.trees, 2 << DEPTH), np.float32)
    if recipe.trees:
        data = lightgbm.Dataset(rows, labels, weight=weights, params={"verbose": -1, "max_bin": 63})
        rising = [*map(int, recipe.rising[: rows.shape[1]])] or None
        booster = lightgbm.train(BOOSTING | {"monotone_constraints": rising}, data, recipe.trees)
        for tree, *own in zip(booster.dump_model()["tree_info"], columns, values, strict=False):
            _lay_out(tree["tree_structure"], 1, *own)
    return Model(*_network(rows, labels, weights, recipe), columns, values)


def fit_and_validate(
    rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray, recipe: Recipe
) -> tuple[Model, np.ndarray]:
    """The fit on all, and each row's log-odds from a fit on the other folds. Rows of weight 0
    are predicted but not fitted on."""
    odds, parts = (
        np.zeros(len(rows)),
        [(folds != fold) & (weights > 0) for fold in range(FOLDS + 1)],
    )
    jobs = (delayed(fit)(rows[used], labels[used], weights[used], recipe) for used in parts)
    *networks, whole = Parallel(os.cpu_count())(jobs)
    for fold, network in enumerate(networks):
        odds[folds == fold] = log_odds(network, rows[folds == fold])
    return whole, odds
