"""Points of the sample space, and tallies of them.

An array of values holds numbers (float64), vectors (a float64 row each) or strings (objects).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.errors import InputError

Values = NDArray[Any]

NUMBERS = "numbers"
STRINGS = "strings"
MANY_STRINGS = 5000


def kind_of(values: Values) -> str | None:
    """What the values are, in words; None if there are none to tell by."""
    if len(values) == 0:
        return None
    if values.dtype == object:
        return STRINGS
    return NUMBERS if values.ndim == 1 else f"vectors of length {values.shape[1]}"


def require_same_kind(field: str, kind: str | None, other_name: str, other: str | None) -> None:
    if kind and other and kind != other:
        raise InputError(field, f"These are {kind}, but {other_name} holds {other}. Use one kind of value.")


def width_of(values: Values) -> float:
    """How many numbers take the room of the largest value."""
    if kind_of(values) == STRINGS:
        return 1 + max(map(len, values)) / 16
    return values.shape[1] if values.ndim == 2 else 1


def join(*parts: Values) -> Values:
    """Concatenate values of one kind. An empty part has no kind, and is left out."""
    return np.concatenate([part for part in parts if len(part)] or parts[:1])


def distinct(values: Values) -> tuple[Values, Ints]:
    """The distinct values, sorted (strings by code point), and where each of `values` is among them."""
    if values.dtype == object:
        return _distinct_strings(values)
    values = values + 0.0  # -0.0 becomes 0.0; otherwise the sort algorithm would pick between them
    if values.ndim == 1:
        return np.unique(values, return_inverse=True)
    leading, index = np.unique(values[:, 0], return_inverse=True)
    n_distinct = len(leading)
    for column in values.T[1:]:  # each further column splits the ties that are left
        if n_distinct < len(values):
            levels, within = np.unique(column, return_inverse=True)
            pairs, index = np.unique(index * len(levels) + within, return_inverse=True)
            n_distinct = len(pairs)
    rows = np.empty((n_distinct, values.shape[1]))
    rows[index] = values
    return rows, index


def _distinct_strings(values: Values, *, is_sorted: bool = True) -> tuple[Values, Ints]:
    if len(values) < MANY_STRINGS:
        strings = sorted(set(values))
        rank = dict(zip(strings, range(len(strings)), strict=True))
        return np.array(strings, object), np.fromiter(map(rank.__getitem__, values), np.int64, len(values))
    # Arrow is faster and releases the GIL, but is slow to import. UTF-8 bytes sort as code points do.
    import pyarrow as pa
    import pyarrow.compute as pc

    coded = pa.array(values, pa.large_string()).dictionary_encode()
    index, examples = coded.indices.to_numpy(), np.empty(len(coded.dictionary), np.int64)
    examples[index] = np.arange(len(values))
    if not is_sorted:
        return values[examples], index
    order = pc.array_sort_indices(coded.dictionary).to_numpy()
    ranks = np.empty_like(examples)
    ranks[order] = np.arange(len(order))
    return values[examples[order]], ranks[index]


@dataclass(frozen=True)
class Tally:
    """Distinct values, sorted, each with a positive count (or weight)."""

    values: Values
    counts: Floats

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    def at(self, points: Values) -> Floats:
        """The count of each point; 0 for one that is absent."""
        found, index = distinct(join(self.values, points))
        counts = np.zeros(len(found))
        counts[index[: len(self.values)]] = self.counts
        return counts[index[len(self.values) :]]

    def up_to(self, points: Floats) -> Floats:
        """The total count of the numbers at or below each point."""
        return np.append(0.0, np.cumsum(self.counts))[np.searchsorted(self.values, points, "right")]

    def above(self, points: Floats) -> Floats:
        """The total count of the numbers above each point, summed from the top to keep a small tail exact."""
        tails = np.cumsum(self.counts[::-1])[::-1]
        return np.append(tails, 0.0)[np.searchsorted(self.values, points, "right")]


def tally(values: Values, counts: Floats | None = None) -> Tally:
    """Merge equal values. A value whose count is 0 is absent."""
    if kind_of(values) == NUMBERS:
        if (
            counts is not None
            and (values[1:] > values[:-1]).all()
            and counts.all()
            and not np.signbit(values[values == 0]).any()
        ):
            return Tally(values, counts)
        if counts is None or (counts == 1).all():  # a plain sort is several times faster than ranking
            found, times = np.unique(values + 0.0, return_counts=True)
            return Tally(found, times.astype(float))
    found, index = distinct(values)
    totals = np.bincount(index, counts, len(found)).astype(float)
    return Tally(found[totals > 0], totals[totals > 0])


def numbered(values: Values) -> Ints:
    """The same number for equal values, in no order, which spares strings their sorting."""
    found = _distinct_strings(values, is_sorted=False) if values.dtype == object else distinct(values)
    return found[1].astype(np.int64, copy=False)


def frequencies(values: Values, counts: Floats | None = None) -> Floats:
    """How often each distinct value occurs, in no order."""
    if kind_of(values) != STRINGS:
        return tally(values, counts).counts
    return np.bincount(numbered(values), counts).astype(float)


NOTHING = Tally(np.empty(0), np.empty(0))
