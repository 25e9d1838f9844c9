"""Texts, such as captions or file names, that spell out their row's label."""

import re
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from unseen.guard.auditing.models import MIN_CLASS, MIN_ROWS
from unseen.guard.auditing.splits import EXAMPLES, Outcomes, Splits, of_columns
from unseen.guard.tables.columns import Column
from unseen.results.audit import Finding, Severity

# The share of a class's rows that hold its name, less that of other rows, averaged over classes.
# Honest texts name their topic now and then.
_ERROR, _WARNING = 0.3, 0.15
_TIMES_COMMONER = 5  # in its own class than in the others
_CODE_WORD = 0.95  # the same share, for a word that stands for a label without being its name
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+")
_FIX = "remove the label's words from the text, or leave the column out"


def _words(text: str) -> list[str]:
    """With a plural as its singular, roughly."""
    found = _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:5000]).casefold())
    return [re.sub(r"(?<=\w{3})(ies|es|s|e|y)$", "", word) for word in found]


def check(splits: Splits) -> Outcomes:
    roles, found = splits.roles, list[Finding]()
    if roles.target is None or not roles.is_classes or len(splits.sample) < MIN_ROWS:
        return
    known = splits.columns_found("target", "error")
    for column in (*roles.features, *roles.keys):
        if column.levels is not None and column.distinct > roles.target.distinct:
            found += [] if column.name in known else _check(splits, roles.target, column)
    yield from of_columns(splits, found)


def _check(splits: Splits, target: Column, column: Column) -> Iterator[Finding]:
    rows = splits.sample[~np.isnan(column.values[splits.sample])]
    classes, counts = np.unique(target.values[rows], return_counts=True)
    classes = classes[counts >= MIN_CLASS]
    rows = rows[np.isin(target.values[rows], classes)]
    names, texts = [str(target.shown(c)) for c in classes], column.strings(rows).to_pylist()
    if len(classes) < 2 or len(rows) < MIN_ROWS or not all(map(_words, names)):
        return
    counter = CountVectorizer(analyzer=_words, binary=True)
    spelled = counter.fit_transform([*names, *texts])  # (classes and rows, words)
    of_names, of_texts = spelled[: len(names)], spelled[len(names) :]
    # Both (rows, classes). A name is in a text if all its words are.
    members = target.values[rows, None] == classes
    holds = (of_texts @ of_names.T).toarray() == of_names.getnnz(axis=1)
    inside, outside = ((holds & m).sum(axis=0) / m.sum(axis=0) for m in (members, ~members))
    share = np.mean((inside - outside) * (inside > _TIMES_COMMONER * outside))
    if share >= _WARNING:
        is_named = (holds & members).any(axis=1)
        is_other = (holds & ~members).any(axis=1)
        evidence = (
            f"{column.name} contains the row's own {target.name} in {is_named.mean():.0%} of the "
            f"rows tried, and another one in {is_other.mean():.0%}."
        )
        examples = [
            f"train row {rows[n]}, {target.shown(target.values[rows[n]])}: “{texts[n][:150]}”"
            for n in np.flatnonzero(is_named)[:EXAMPLES]
        ]
        severity: Severity = "error" if share >= _ERROR else "warning"
        yield Finding("target", severity, [column.name], evidence, _FIX, examples)
    elif target.levels is None and column.kind == "text":  # labels that are numbers have no words
        inside, outside = (of_texts.T @ (m / m.sum(axis=0)) for m in (members, ~members))
        if (inside - outside).max(axis=0).min() >= _CODE_WORD:
            words = counter.get_feature_names_out()[(inside - outside).argmax(axis=0)]
            evidence = f"Each {target.name} has a word that is in {column.name} in its rows alone."
            examples = [f"{name}: “{word}”" for name, word in zip(names, words, strict=True)]
            yield Finding("target", "warning", [column.name], evidence, _FIX, examples[:EXAMPLES])
