"""What one column says about the clusters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.table import ColumnType


class Range(NamedTuple):
    """The 10%, 50% and 90% quantiles. Each is a value that some row has; a date is days since 1970."""

    lower: float
    median: float
    upper: float


@dataclass(frozen=True, slots=True)
class Profile:
    """One cluster in one column. For a category, `levels`, `other_levels` and `missing` sum to 1."""

    name: str
    type: ColumnType
    missing: float
    range: Range | None = None
    is_constant: bool = False  # whether all its values are the same
    levels: Mapping[str, float] = field(default_factory=dict)  # commonest first
    other_levels: float = 0.0


class Reading(NamedTuple):
    """By cluster: its profile, and the words for how it most differs from the other rows.

    A strength is that difference, on the scale of a difference between two shares. It is 0 if unclear.
    """

    profiles: list[Profile]
    words: list[str]
    strengths: Floats
    relevance: float


def if_clear(differences: Floats, counts: Floats) -> Floats:
    """Each cluster's difference from the other rows, or 0 if it is under a fifth or could well be chance.

    The bar is three standard errors of a difference between even shares. However few its own rows, a cluster
    clears it by differing from 19 in 20 of the others.
    """
    error = np.sqrt(1 / np.maximum(counts, 1) + 1 / np.maximum(counts.sum() - counts, 1)) / 2
    is_compared = (counts > 0) & (counts < counts.sum())
    return np.where(is_compared & (differences >= np.clip(3 * error, 0.2, 0.95)), differences, 0.0)
