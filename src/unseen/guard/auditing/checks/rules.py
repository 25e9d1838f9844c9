"""A label that is worked out from several columns, though none of them gives it alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from unseen.guard.auditing.checks.targets import FIX
from unseen.guard.auditing.models import MIN_ROWS
from unseen.guard.auditing.similar_rows import sample_of
from unseen.guard.auditing.splits import Outcomes, Splits, of_columns, rank
from unseen.guard.tables.columns import Column, Rows
from unseen.guard.tables.numbers import Floats
from unseen.results.audit import Finding, Severity

Flags = np.ndarray  # of booleans, one for each row

# Every pair is tried on so many rows of each class, and the best are judged on all the sample.
_TRIAL_ROWS, _MAX_COLUMNS, _MAX_CLASSES, _MIN_SIDE = 150, 200, 6, 15
# Skill is 0 for a constant guess and 1 for a perfect one. A cutoff that was searched for must do
# better than a plain comparison, and either must leave few of the errors of one column.
_COMPARISON, _DOUBTFUL, _CUTOFF, _TIMES_FEWER_ERRORS = 0.93, 0.85, 0.98, 5
_RIGHT = 0.975  # of the rows
_EXACT_R2, _TIMES_LESS_RESIDUAL, _MAX_TERMS = 0.9999, 100, 8

_OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "-": np.subtract,
    "/": lambda a, b: np.where(a == b, 1, a / b),
    "+": np.add,
    "*": np.multiply,
    "!=": lambda a, b: np.where(np.isnan(a + b), np.nan, a != b),
}
_OPERATIONS_OF = {"number": _OPERATIONS, "time": ("-", "!="), "category": ("!=",)}


@dataclass(frozen=True)
class _Rule:
    skill: float
    text: str
    holds: Flags
    is_plain: bool  # a comparison, with no cutoff
    is_in_gap: bool = False  # the cutoff lies between two clusters of rows


def check(splits: Splits) -> Outcomes:
    if (target := splits.roles.target) is None or len(splits.sample) < 2 * MIN_ROWS:
        return
    leaks = splits.columns_found("target", "error")
    columns = [c for c in splits.roles.features if c.distinct > 1 and c.name not in leaks]
    columns = sorted(columns, key=lambda each: -splits.skill(each))[:_MAX_COLUMNS]
    with np.errstate(all="ignore"):
        search = _class_rules if splits.roles.is_classes else _formulas
        found = list(search(splits, target, columns))
    yield from of_columns(splits, sorted(found, key=rank)[:1])


def _class_rules(splits: Splits, target: Column, columns: list[Column]) -> Iterator[Finding]:
    rows = splits.sample
    classes, counts = np.unique(labels := target.values[rows], return_counts=True)
    classes = classes[np.argsort(counts)][-_MAX_CLASSES:][: 1 if len(classes) == 2 else None]
    places = np.arange(len(rows))
    trial = np.concatenate([sample_of(places[labels == c], _TRIAL_ROWS) for c in classes])
    trial = np.union1d(trial, sample_of(np.setdiff1d(places, trial), _TRIAL_ROWS))
    members = labels[:, None] == classes  # (rows, classes)
    for kind, signs in _OPERATIONS_OF.items():
        own = [each for each in columns if each.kind == kind]
        if len(own) < 2:
            continue
        values = np.column_stack([_comparable(each, rows) for each in own])  # (rows, columns)
        # A class that one column sets apart, as it may a species, is set apart by many a pair too.
        is_apart = np.abs(_cutoffs(values[trial], members[trial])[0]).max(axis=0) >= _CUTOFF
        for sign in signs:
            for n, (a, b) in enumerate(_best_pairs(values[trial], members[trial], sign)):
                pair, is_member = values[:, [a, b]], members[:, n]
                rule = _rule(own[a], own[b], pair, sign, is_member)
                is_news = rule.is_plain or not is_apart[n]
                severity = _severity(rule, pair, is_member) if is_news else None
                # Of several classes, one is often easy to tell from the rest.
                if severity == "error" or (severity and target.distinct == 2):
                    right = np.mean((rule.holds == is_member)[~np.isnan(pair).any(axis=1)])
                    evidence = (
                        f"{target.name} is {target.shown(classes[n])} when {rule.text}, and only "
                        f"then, in {right:.1%} of the rows tried. Neither column gives it alone."
                    )
                    yield Finding("target", severity, [own[a].name, own[b].name], evidence, FIX)


def _comparable(column: Column, rows: Rows) -> Floats:
    """Equal strings are equal numbers, whichever column they are in."""
    if column.levels is None:
        return column.values[rows]
    strings = column.strings(rows).to_pylist()
    return np.array([np.nan if each is None else hash(each) % 2**52 for each in strings], float)


def _cutoffs(values: Floats, members: Flags) -> tuple[Floats, Floats]:
    """For `values` (rows, tries) and `members` (rows, classes): the skill of the best cutoff, and
    the last value under it, both (tries, classes). It is negative if members lie above."""
    order = np.argsort(values, axis=0)  # with the missing last
    ordered = np.take_along_axis(values, order, axis=0)
    is_filled = ~np.isnan(ordered)[..., None]
    inside, outside = (np.cumsum(m[order] & is_filled, 0, np.float32) for m in (members, ~members))
    skills = (inside / inside[-1] - outside / outside[-1])[:-1]
    skills[~(ordered[1:] > ordered[:-1])] = 0  # no cutoff lies between equal values
    skills[:, np.minimum(inside[-1], outside[-1]) < _MIN_SIDE] = 0
    best = np.abs(skills).argmax(axis=0)
    return np.take_along_axis(skills, best[None], 0)[0], np.take_along_axis(ordered.T, best, 1)


def _best_pairs(values: Floats, members: Flags, sign: str) -> list[tuple[int, int]]:
    """For each class, the two columns that gain most on the better one of them."""
    count, alone = values.shape[1], np.abs(_cutoffs(values, members)[0])
    scores = np.full((count, count, members.shape[1]), -1.0)
    for a in range(count - 1):
        made = _OPERATIONS[sign](values[:, [a]], values[:, a + 1 :])
        skills = np.abs(_cutoffs(made, members)[0])
        single = np.maximum(alone[a], alone[a + 1 :]) * (sign != "!=")
        scores[a, a + 1 :] = np.where(1 - single > 2 * (1 - skills), skills - single / 100, 0)
    return [divmod(int(each), count) for each in scores.reshape(count**2, -1).argmax(axis=0)]


def _rule(a: Column, b: Column, values: Floats, sign: str, is_member: Flags) -> _Rule:
    x, y = values.T
    is_filled, rules = ~np.isnan(x + y), []
    comparisons = {"==": x == y, "!=": x != y}
    if a.kind != "category":
        comparisons |= {"<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y}
    for name, holds in comparisons.items():
        skill = holds[is_filled & is_member].sum() / (is_filled & is_member).sum()
        skill -= holds[is_filled & ~is_member].sum() / (is_filled & ~is_member).sum()
        rules.append(_Rule(np.nan_to_num(skill), f"{a.name} {name} {b.name}", holds, True))
    made = _OPERATIONS[sign](x, y)
    skill, cutoff = (each.item() for each in _cutoffs(made[:, None], is_member[:, None]))
    shown = f"{cutoff / 86400:.4g} days" if a.kind == "time" else f"{cutoff:.4g}"
    text = f"{a.name} {sign} {b.name} {'<=' if skill > 0 else '>'} {shown}"
    plain = max(rules, key=lambda each: each.skill)
    if abs(skill) <= plain.skill + 0.02 or sign == "!=":
        return plain
    holds = made <= cutoff if skill > 0 else made > cutoff
    return _Rule(abs(skill), text, holds, False, _is_in_gap(np.sort(made[is_filled]), cutoff))


def _is_in_gap(ordered: Floats, cutoff: float) -> bool:
    """A rule cuts straight through the rows. Natural classes, such as species, stand apart."""
    place = int(np.searchsorted(ordered, cutoff, "right"))
    reach = max(min(place, len(ordered) - place) // 10, 2)
    widths = ordered[2 * reach :] - ordered[: -2 * reach]  # of each run of so many rows
    around = widths[max(place - 9 * reach, 0) : place + 7 * reach]
    return bool(widths[np.clip(place - reach, 0, len(widths) - 1)] > 3 * np.median(around))


def _severity(rule: _Rule, values: Floats, is_member: Flags) -> Severity | None:
    is_filled = ~np.isnan(values).any(axis=1)
    fewest = min((is_filled & is_member).sum(), (is_filled & ~is_member).sum())
    if fewest < _MIN_SIDE:
        return None
    alone = np.abs(_cutoffs(values[is_filled], is_member[is_filled, None])[0]).max()
    # With few rows, one of thousands of pairs mends a column's few errors by luck.
    if 1 - alone < _TIMES_FEWER_ERRORS * (1 - rule.skill) or (rule.skill - alone) * fewest < 8:
        return None
    least, sure = (_DOUBTFUL, _COMPARISON) if rule.is_plain else (_COMPARISON, _CUTOFF)
    if rule.skill < least:
        return None
    # A few wrong labels cost a rare class much of its skill.
    is_right = rule.is_plain and np.mean((rule.holds == is_member)[is_filled]) >= _RIGHT
    return "error" if (rule.skill >= sure or is_right) and not rule.is_in_gap else "warning"


def _formulas(splits: Splits, target: Column, columns: list[Column]) -> Iterator[Finding]:
    """A weighted sum of a few columns; or their product, which is a sum of logarithms."""
    rows = splits.sample
    for is_product in (False, True):
        scale: Callable[[Floats], Floats] = np.log if is_product else np.asarray
        own = [c for c in columns if c.levels is None]
        own = [c for c in own if np.isfinite(scale(c.values[rows])).mean() > 0.8]
        data = scale(np.column_stack([each.values[rows] for each in (target, *own)]))
        data = data[(np.abs(data) < 1e100).all(axis=1)]
        if len(data) < 2 * MIN_ROWS or not data[:, 0].std():
            continue
        weights = _exact_weights(data)
        if len(used := np.flatnonzero(weights)) < 2:
            continue
        names = [own[n].name for n in used]
        rest = data[:, 0].mean() - data[:, 1:].mean(axis=0) @ weights
        formula = _formula(
            names, weights[used], rest * (abs(rest) > data[:, 0].std() / 50), is_product
        )
        evidence = f"{target.name} = {formula}, almost exactly. No column gives it alone."
        yield Finding("target", "error", names, evidence, FIX)


def _exact_weights(data: Floats) -> Floats:
    """Of the other columns in the first. All 0 unless a few give it, far better than any one."""
    spread = np.where(np.ptp(data, axis=0) > 0, data.std(axis=0), np.inf)
    scaled = (data - data.mean(axis=0)) / spread
    x, y = scaled[:, 1:], scaled[:, 0]
    alone = np.max((y @ x / len(y)) ** 2, initial=0)
    allowed = min(1 - _EXACT_R2, (1 - alone) / _TIMES_LESS_RESIDUAL)

    def fit(some: list[int]) -> tuple[float, Floats]:
        weights = np.zeros(x.shape[1])
        weights[some] = np.linalg.lstsq(x[:, some], y)[0]
        return float(np.mean((y - x @ weights) ** 2)), weights

    # From all the columns, each is dropped that the fit can do without, the lightest first.
    used = list(range(min(x.shape[1], len(y) // 4)))
    residual, weights = fit(used)
    for column in np.argsort(np.abs(weights[used])).tolist() if residual < allowed else ():
        if fit(rest := [each for each in used if each != column])[0] < allowed:
            used = rest
    is_exact = residual < allowed and len(used) <= _MAX_TERMS
    return fit(used)[1] * spread[0] / spread[1:] * is_exact


def _formula(names: list[str], weights: Floats, rest: float, is_product: bool) -> str:
    formula = f"{np.exp(rest) if is_product else rest:.3g}"
    for name, weight in sorted(zip(names, weights, strict=True), key=lambda pair: pair[1] < 0):
        size = f"{abs(weight):.3g}"
        if is_product:
            formula += f" {'*' if weight > 0 else '/'} {name}" + f"^{size}" * (size != "1")
        else:
            formula += f" {'+' if weight > 0 else '-'} " + f"{size} * " * (size != "1") + name
    return formula.removeprefix("1 * " if is_product else "0 + ").removeprefix("-0 + ")
