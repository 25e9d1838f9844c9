"""Which rows are akin by their strings, in whichever way."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from unseen.guard.auditing.overlaps.file_names import sources_in
from unseen.guard.auditing.overlaps.sequences import families_in
from unseen.guard.auditing.overlaps.windows import Windows
from unseen.guard.auditing.roles import Roles
from unseen.guard.tables.columns import Column, Rows

_ROWS_A_VALUE = 5  # with more, a column sorts rows into kinds


class Kinship(NamedTuple):
    column: Column
    families: Rows  # for each row; -1 if its string is like no other
    how: str


def kinships(roles: Roles, windows: Collection[Windows]) -> Iterator[Kinship]:
    for column in (*roles.features, *roles.keys):
        is_varied = column.distinct > np.isfinite(column.values).sum() / _ROWS_A_VALUE
        if not is_varied or any(column in each.columns for each in windows):
            continue
        codes, how = sources_in(column, roles), "made from the same source as"
        if codes is None:
            codes, how = families_in(column), "with nearly the same letters as"
        if codes is not None:
            codes = np.append(np.where(np.bincount(codes)[codes] > 1, codes, -1), -1)
            yield Kinship(column, codes[np.nan_to_num(column.values, nan=-1).astype(int)], how)
