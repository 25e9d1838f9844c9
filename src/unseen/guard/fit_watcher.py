"""Notices a scikit-learn estimator being fitted on test rows."""

import inspect
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from unseen.common.messages import UnseenError
from unseen.guard.auditing.similar_rows import row_hashes
from unseen.guard.tables.columns import typed
from unseen.guard.tables.sources import read_cells
from unseen.results.audit import Finding

Keys = dict[str, NDArray[np.uint64]]  # by column; unnamed ones have their place after a colon

_METHODS = ("fit", "partial_fit", "fit_transform", "fit_predict")
_MAX_SPARSE_CELLS = 50_000_000
# A column with fewer distinct values cannot be told from another by them.
_TELLING_VALUES = 20


@contextmanager
def watch_fits(test: Any, *, train: Any = None, strict: bool = False) -> Iterator[list[Finding]]:
    """Within this, fitting an estimator on rows of `test` adds a finding to the list, and warns.

    With `strict` it raises UnseenError before the fit. Given `train`, rows that both have do not
    count, and a single test row is enough.
    """
    watch = _Watch(_keys(test, "test"), None if train is None else _keys(train, "train"), strict)
    with ExitStack() as stack:

        def watch_class(kind: type) -> None:
            for name in _METHODS:
                if inspect.isfunction(method := vars(kind).get(name)):
                    stack.enter_context(mock.patch.object(kind, name, watch.around(method)))

        inherited = BaseEstimator.__init_subclass__.__func__

        def on_subclass(kind: type, **options: Any) -> None:  # for what is imported within
            inherited(kind, **options)
            watch_class(kind)

        for kind in _subclasses(BaseEstimator):
            watch_class(kind)
        hook = classmethod(on_subclass)  # type: ignore[var-annotated]
        stack.enter_context(mock.patch.object(BaseEstimator, "__init_subclass__", hook))
        yield watch.findings


def _subclasses(kind: type) -> set[type]:
    children: list[type] = kind.__subclasses__()
    return {each for child in children for each in (child, *_subclasses(child))}


def _keys(data: Any, role: str) -> Keys:
    if sparse.issparse(data):
        if data.shape[0] * data.shape[1] > _MAX_SPARSE_CELLS:
            raise UnseenError(f"{role} is a sparse matrix that is too large to compare")
        data = data.toarray()
    if not hasattr(data, "columns") and not isinstance(data, str | os.PathLike):
        array = np.asarray(data, None if hasattr(data, "dtype") else object)
        columns = enumerate(array.reshape(len(array), -1).T)
        data = {f":{n}": list(each) if each.dtype == object else each for n, each in columns}
    keys = {}
    for name, column in typed({role: read_cells(data, role)}).columns.items():
        if column.levels is None:  # estimators are often given single precision
            with np.errstate(over="ignore"):
                values = np.nan_to_num(column.values.astype(np.float32) + 0, nan=-1.2345e30)
            keys[name] = values.view(np.uint32).astype(np.uint64)
        else:
            keys[name] = np.array(list(map(hash, column.strings().to_pylist()))).view(np.uint64)
    return keys


def _same_columns(fitted: Keys, test: Keys) -> list[dict[str, str]]:
    """The ways in which the fitted columns may be the test's: by name, place or values."""
    if not any(name.startswith(":") for name in (*fitted, *test)):
        return [{name: name for name in fitted if name in test}]
    names, distinct = list(test), {name: np.unique(keys) for name, keys in test.items()}
    ways = [
        dict(zip(fitted, names[start:], strict=False))
        for start in {0, len(names) - len(fitted)}
        if 0 <= len(names) - len(fitted) <= 1
    ]
    by_values = {}
    for name, keys in fitted.items() if len(names) != len(fitted) else ():
        own = np.unique(keys)
        shares = {
            n: np.isin(v, own).mean() for n, v in distinct.items() if len(v) >= _TELLING_VALUES
        }
        if shares and max(shares.values()) > 0.5:
            by_values[name] = max(shares, key=shares.__getitem__)
    return [*ways, by_values]


def _rows(keys: Keys, names: Iterable[str]) -> NDArray[np.uint64]:
    return row_hashes(keys[name] for name in names)


class _Watch:
    def __init__(self, test: Keys, train: Keys | None, strict: bool) -> None:
        self._test, self._train, self._strict = test, train, strict
        self._inside = threading.local()
        self.findings: list[Finding] = []

    def around(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def watched(estimator: Any, *arguments: Any, **keywords: Any) -> Any:
            if getattr(self._inside, "fit", False):  # a step of a pipeline, or a tree of a forest
                return method(estimator, *arguments, **keywords)
            data = arguments[0] if arguments else keywords.get("X", keywords.get("raw_documents"))
            self._look(f"{type(estimator).__name__}.{method.__name__}", data)
            self._inside.fit = True
            try:
                return method(estimator, *arguments, **keywords)
            finally:
                self._inside.fit = False

        return watched

    def _look(self, call: str, data: Any) -> None:
        if not hasattr(data, "shape") and not isinstance(data, list | tuple):
            return  # a generator can be read only once
        try:
            fitted = _keys(data, "fitted")
        except (UnseenError, ValueError, TypeError):  # the estimator will say what is wrong
            return
        for way in filter(None, _same_columns(fitted, self._test)):
            if count := self._test_rows_in(fitted, way):
                evidence = f"{call} was given {count:,} test rows."
                fix = "split first, and fit on the training rows alone"
                names = [name.removeprefix(":") for name in way.values()]
                self.findings.append(Finding("preprocessing", "error", names, evidence, fix))
                if self._strict:
                    raise UnseenError(evidence, fix=fix)
                warnings.warn(evidence, stacklevel=3)
                return

    def _test_rows_in(self, fitted: Keys, way: dict[str, str]) -> int:
        test, given = _rows(self._test, way.values()), _rows(fitted, way)
        if self._train is not None and self._train.keys() >= set(way.values()):
            return int(np.isin(test[~np.isin(test, _rows(self._train, way.values()))], given).sum())
        count = int(np.isin(test, given).sum())
        # Without the training rows, only how varied the rows are tells a copy from chance.
        bits = sum(np.log2(len(np.unique(self._test[name]))) for name in set(way.values()))
        spare = bits - np.log2(len(given))
        is_distinct = len(np.unique(test)) >= 0.9 * len(test)
        is_sure = (spare > 30 and count >= 2) or (spare > 4 and count > len(test) / 2)
        is_sure |= count == len(test) == len(np.unique(test)) >= 50
        return count if is_distinct and is_sure else 0
