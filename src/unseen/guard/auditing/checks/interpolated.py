"""Rows that were made between two others of their class, as SMOTE does, before the split.

Such a row lies on one line with its parents and its siblings, which measured rows never do.
"""

from itertools import islice

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from unseen.guard.auditing.models import bounded
from unseen.guard.auditing.similar_rows import sample_of
from unseen.guard.auditing.splits import EXAMPLES, Outcomes, Sides, Splits
from unseen.guard.tables.columns import Column, Rows, codes_of
from unseen.guard.tables.numbers import Floats
from unseen.results.audit import Finding

_TRIED_ROWS, _POOL_ROWS, _MAX_COLUMNS, _MAX_CLASSES = 150, 100_000, 30, 20
_NEIGHBOURS = 12  # twice SMOTE's usual number, and some
# That three rows are in line by chance. The widest angle allows for rounding, in many columns.
_CHANCE, _WIDEST_ANGLE, _EXACT_ANGLE = 1e-6, 0.05, 1e-6
_MIN_FOUND, _MIN_SHARE, _TIMES_COMMONER = 5, 0.05, 10
FIX = "split first, and then oversample the training rows alone"


def check(splits: Splits) -> Outcomes:
    numbers = [c for c in splits.roles.features if c.kind == "number" and c.distinct > 10]
    numbers = [each for each in numbers if np.isfinite(each.values).mean() > 0.95]
    numbers = sorted(numbers, key=lambda each: -each.distinct)[:_MAX_COLUMNS]
    columns = _finest(numbers) if len(numbers) >= 2 else []
    for sides in splits.sides() if len(columns) >= 2 else ():
        if finding := _check(splits, sides, columns, numbers):
            yield finding
            return


def _finest(columns: list[Column]) -> list[Column]:
    """Those in which lines show best. `columns` has the most varied first."""
    rows = sample_of(np.arange(len(columns[0].values)), 2000)
    # A square or a logarithm of a column is nearly in line with it anyway, over a short step.
    with np.errstate(all="ignore"):
        related = np.abs(np.corrcoef([codes_of(each.values[rows]) for each in columns])) > 0.995
    columns = [each for n, each in enumerate(columns) if not related[n, :n].any()]
    # Coarse columns are often rounded again after oversampling, which bends the lines.
    fractions = [each for each in columns if not each.is_whole]
    columns = fractions if len(fractions) >= 2 else columns
    finest = [each for each in columns if each.distinct > columns[0].distinct / 2]
    return finest if len(finest) >= 4 else columns


def _check(
    splits: Splits, sides: Sides, columns: list[Column], every: list[Column]
) -> Finding | None:
    rows, target = np.concatenate([sides.known_rows, sides.new_rows]), splits.roles.target
    for each in every:
        rows = rows[np.abs(each.values[rows]) < 1e30]
    classes = {"": rows}
    if target and splits.roles.is_classes and target.distinct <= _MAX_CLASSES:
        labels = target.values[rows]
        if not np.isnan(labels[rows >= sides.new_rows[0]]).all():
            classes = {str(target.shown(c)): rows[labels == c] for c in np.unique(labels)}
    angle = _WIDEST_ANGLE if len(classes) > 1 else _EXACT_ANGLE  # with no class to compare with
    tried = {}  # by class: the new rows that were tried, and the lines through them
    for name, own in classes.items():
        own = sample_of(own, _POOL_ROWS)
        if len(new := sample_of(own[own >= sides.new_rows[0]], _TRIED_ROWS)) >= _MIN_FOUND:
            tried[name] = new, _lines(columns, every, own, new, sides, angle)
    # The largest class is never oversampled, so it shows what the table gives by nature.
    shares = {name: len(lines) / len(new) for name, (new, lines) in tried.items()}
    least = max(_MIN_SHARE, _TIMES_COMMONER * min(shares.values()) if len(shares) > 1 else 0)
    made = [
        n for n in tried if shares[n] >= least and _directions(columns, tried[n][1]) >= _MIN_FOUND
    ]
    if not made:
        return None
    new, lines = (np.concatenate([tried[name][n] for name in made]) for n in (0, 1))
    which = f" whose {target.name} is {' or '.join(made)}" if target and "" not in made else ""
    evidence = (
        f"Rows were oversampled by interpolation, as SMOTE does, before the split: {len(lines):,} "
        f"of {len(new):,} {sides.new} rows tried{which} lie on a "
        f"straight line with two other rows, at least one of them in {sides.known}."
    )
    examples = [f"in line: {', '.join(map(sides.place, line))}" for line in lines[:EXAMPLES]]
    return Finding("duplicate", "error", [each.name for each in columns], evidence, FIX, examples)


def _directions(columns: list[Column], lines: Rows) -> int:
    """Rows may share one line by nature, as when a first month's bill is the total so far."""
    steps = np.column_stack([c.values[lines[:, 0]] - c.values[lines[:, 1]] for c in columns])
    steps /= [np.nanstd(bounded(each.values)) for each in columns]
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    is_like_earlier = np.tril(np.abs(steps @ steps.T) > 0.9999, -1).any(axis=1)
    return int((~is_like_earlier).sum())


def _lines(
    columns: list[Column], every: list[Column], pool: Rows, new: Rows, sides: Sides, angle: float
) -> Rows:
    """(lines, 3): a row of `new`, and two rows of `pool` in line with it, one of them known."""
    raw, points = (np.column_stack([c.values[pool] for c in some]) for some in (every, columns))
    points = StandardScaler().fit_transform(points)
    own, is_known = np.searchsorted(pool, new), pool < sides.new_rows[0]
    # Parents were neighbours in the columns as they were then: scaled, or not.
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(pool)), algorithm="brute")
    near = [search.fit(x).kneighbors(x[own], return_distance=False) for x in (points, raw)]
    lines, slack = list[list[int]](), np.array([1 if c.is_whole else 0.1 for c in every])
    for row, others in zip(own, map(np.unique, np.hstack(near)), strict=True):
        if ((points[others] == points[row]).all(axis=1) & is_known[others]).any():
            continue  # it equals a known row, whose lines may have been drawn after the split
        pairs = others[np.transpose(np.triu_indices(len(others), 1))]
        pairs = pairs[is_known[pairs].any(axis=1)]
        u, v = (points[pairs[:, n]] - points[row] for n in (0, 1))
        flat = ([row, *pair] for pair in pairs[_are_in_line(u, v, angle)])
        lines += islice((line for line in flat if _follow(points[line], raw[line], slack)), 1)
    return pool[np.array(lines, int).reshape(-1, 3)]


def _are_in_line(u: Floats, v: Floats, widest: float) -> np.ndarray:
    """For each pair of steps from a row, both (pairs, columns): whether their triangle is flat."""
    short, middle, long = np.sort(np.linalg.norm([u, v, u - v], axis=2), axis=0)
    # A column that hardly moves cannot bend the line, and so is no evidence.
    varied = ((u != 0) & (v != 0) & (np.abs(u - v) > short[:, None] / 100)).sum(axis=1)
    with np.errstate(all="ignore"):
        angle = np.sqrt(np.abs((short + middle) ** 2 - long**2) / (short * middle))
        allowed = np.minimum(_CHANCE ** (1 / (varied - 1.0)), widest)
        # Rounded values lie on a grid, whose points are in line at simple fractions such as 1/3.
        steps = (short / long)[:, None] * np.arange(1, 25)
        is_on_grid = (np.abs(steps - steps.round()) < 1e-5).any(axis=1)
    return (varied >= 2) & (angle < allowed) & ~is_on_grid


def _follow(points: Floats, raw: Floats, slack: Floats) -> bool:
    """Whether three rows in line are so in all their columns too, but for `slack` of rounding."""
    along = points @ (points[1] - points[0])
    (low, middle, high), places = raw[np.argsort(along)], np.sort(along)
    expected = low + (high - low) * (places[1] - places[0]) / (places[2] - places[0])
    return bool((np.abs(middle - expected) <= slack + _WIDEST_ANGLE * np.abs(high - low)).all())
