"""Columns whose values have no order, as the levels of a categorical variable."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core.arrays import Floats, Ints, Matrix

MOST_LEVELS, MOST_LEVELS_IN_ALL = 250, 8000
MISSING = -1


@dataclass(frozen=True)
class Factor:
    """Level k is `values[k]` in its one column, or a 1 in the kth of several one-hot columns.

    One more level stands for `n_others` values together: those too rare for their own, and those never seen.
    """

    columns: tuple[int, ...]
    values: tuple[float, ...]  # in rising order; for one-hot columns, their count stands for no 1 at all
    n_others: int = 1

    @property
    def n_levels(self) -> int:
        return len(self.values) + 1

    @property
    def log_share_of_other(self) -> float:
        return -math.log(self.n_others)

    def levels(self, cells: Matrix) -> Ints:
        own = _values(self.columns, cells)
        values = np.array([*self.values, np.nan])
        places = np.searchsorted(values[:-1], own)
        return np.where(np.isnan(own), MISSING, np.where(values[places] == own, places, len(self.values)))

    def cells(self, levels: Ints) -> Matrix:
        """Its columns. The last level has no value of its own, and gives infinity."""
        values = np.array([*self.values, np.inf])[levels, None]
        if len(self.columns) == 1:
            return values
        return np.where(np.isinf(values), np.inf, values == np.arange(len(self.columns)))

    def agreeing(self, cells: Matrix) -> NDArray[np.bool_]:
        """By row and value: whether the row's cells, as far as they are known, could be that value's."""
        own, agrees = cells[:, self.columns], np.empty((len(cells), len(self.values)), bool)
        for level, held in enumerate(self.cells(np.arange(len(self.values)))):
            agrees[:, level] = ((own == held) | np.isnan(own)).all(axis=1)
        return agrees


def fit_factor(
    columns: tuple[int, ...], cells: Matrix, weights: Floats, most_levels: int
) -> tuple[Factor, Floats]:
    """With its levels' shares. Unseen values get that of those seen once (Good 1953), and one more."""
    own = _values(columns, cells)
    is_seen = ~np.isnan(own)
    values, which, counts = np.unique(own[is_seen], return_inverse=True, return_counts=True)
    totals = np.bincount(which, weights[is_seen] / weights[is_seen].mean()) + 1e-9
    kept = np.sort(np.argsort(-counts, kind="stable")[:most_levels])
    unseen = 1 + np.count_nonzero(counts[kept] == 1)
    masses = np.append(totals[kept], np.delete(totals, kept).sum() + unseen)
    factor = Factor(columns, tuple(values[kept].tolist()), int(len(values) - len(kept) + 2 * unseen))
    return factor, masses / masses.sum()


def one_hot_groups(columns: list[int], cells: Matrix) -> list[tuple[int, ...]]:
    """Gather neighbouring columns of 0 and 1 that never hold a 1 in the same row. Others stand alone.

    Taken one by one, such columns foretell each other, and would earn a component for each.
    """
    groups: list[tuple[int, ...]] = []
    taken = None  # the rows with a 1 in the last group, if it may grow
    for column in columns:
        is_hot = cells[:, column] == 1
        is_dummy = (is_hot | (cells[:, column] == 0) | np.isnan(cells[:, column])).all()
        if is_dummy and taken is not None and groups[-1][-1] == column - 1 and not (taken & is_hot).any():
            groups[-1], taken = (*groups[-1], column), taken | is_hot
        else:
            groups.append((column,))
            taken = is_hot if is_dummy else None
    return groups


def _values(columns: tuple[int, ...], cells: Matrix) -> Floats:
    return cells[:, columns[0]] if len(columns) == 1 else _hot_place(cells[:, columns])


def _hot_place(dummies: Matrix) -> Floats:
    """NaN where the 1 may be in a missing cell, and infinity for a row that is not one-hot."""
    is_hot, is_missing = dummies == 1, np.isnan(dummies)
    n_hot = is_hot.sum(axis=1)
    places = np.where(
        n_hot == 1, is_hot.argmax(axis=1), np.where(is_missing.any(axis=1), np.nan, dummies.shape[1])
    )
    return np.where((n_hot > 1) | ~(is_hot | is_missing | (dummies == 0)).all(axis=1), np.inf, places)
