"""Fits the small networks, and predicts each pair from a fit that never met its item."""

import os
import warnings
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from unseen.kernels.network import Network, log_odds

FOLDS = 3


@dataclass(frozen=True)
class Recipe:
    units: int
    members: int  # networks fitted from other seeds, then averaged into one
    penalty: float
    epochs: int
    batch: int


def fit(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, recipe: Recipe) -> Network:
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
    return Network(*(np.where(abs(part) < 1e-8, 0, part).astype(np.float32) for part in parts))


def fit_and_validate(
    rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray, recipe: Recipe
) -> tuple[Network, np.ndarray]:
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
