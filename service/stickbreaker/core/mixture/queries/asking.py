"""A model made ready for questions about hidden cells: from the caller's cells to its law, and back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stickbreaker.core.arrays import Floats, Matrices, Matrix
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.coding import Coded, Coding
from stickbreaker.core.mixture.columns.scales import LARGEST
from stickbreaker.core.mixture.model.fitted import NEW, Model, Refinements, Terms
from stickbreaker.core.mixture.model.margins import Margin
from stickbreaker.core.mixture.queries.conditional import HIDDEN, PARTLY_HIDDEN, Joint, Known
from stickbreaker.core.mixture.sampler.blocks import covariances_of
from stickbreaker.core.mixture.sampler.state import Codes

FARTHEST = 1e50  # in standard units: a known cell is taken to lie within this
NEW_FREEDOM = 5.0  # of the Student t that stands for a new cluster
FEWEST_DRAWS, DRAWS_FOR_NEW_WEIGHT = 8, 4000


@dataclass(frozen=True)
class Asked:
    coding: Coding
    terms: Terms
    margins: tuple[Margin, ...] = ()  # for each scale, unless the model takes its numbers as they are
    refinements: Refinements | None = None
    matched: frozenset[int] = (
        frozenset()
    )  # the places of those that are read so as to match the table's shares

    @classmethod
    def of(cls, model: Model, *, is_row_by_row: bool = True) -> Self:
        """Row by row, a learned model uses only as many draws as its doubt calls for.

        The draws of a long table hardly differ. A new cluster's weight, about alpha / n, shows that.
        """
        terms = model.terms
        if not model.margins:
            return cls(model.coding, terms)
        if is_row_by_row:
            wanted = int(DRAWS_FOR_NEW_WEIGHT * terms.weights[terms.clusters == NEW].mean())
            terms = terms.of_draws(slice(max(wanted, FEWEST_DRAWS)))
        return cls(model.coding, with_base_as_wide_as_the_table(terms), model.margins, model.refinements)

    @lazy
    def joint(self) -> Joint:
        return Joint.of(self.terms, self.coding.starts, self.refinements)

    def known(self, cells: Matrix, coded: Coded | None = None) -> Known:
        """A hidden factor takes a level that has a value, and that agrees with its known one-hot cells."""
        coding, coded = self.coding, coded or self.coding.encode(cells)
        points = coded.points.clip(-FARTHEST, FARTHEST).reshape(len(cells), *self.terms.means.shape[1:])
        is_grouped = any(len(factor.columns) > 1 for factor in coding.factors)
        codes, allowed = (
            coded.codes.copy(),
            np.ones((len(cells) if is_grouped else 1, coding.starts[-1]), bool),
        )
        allowed[:, coding.starts[1:] - 1] = False
        for place, (factor, start) in enumerate(zip(coding.factors, coding.starts, strict=False)):
            if len(factor.columns) > 1:
                rows = np.flatnonzero(np.isnan(cells[:, factor.columns]).any(axis=1))
                agrees = factor.agreeing(cells[rows])
                allowed[rows, start : start + len(factor.values)] = agrees | ~agrees.any(
                    axis=1, keepdims=True
                )
                codes[rows, place] = PARTLY_HIDDEN
        if len(scored := self.joint.scored):
            scores = np.where(codes[:, scored] > HIDDEN, self.joint.scores[codes[:, scored]], np.nan)
            points = np.concatenate([scores[:, None], points], axis=2)
        return Known(np.ascontiguousarray(points), codes, allowed)

    def numbers(self, by_coordinate: Matrices) -> Matrix:
        """By row and scale, from what has a block of scores and numbers for each row."""
        n, blocks, width = by_coordinate.shape
        return by_coordinate.reshape(n, blocks * width)[:, len(self.joint.scored) :]

    def values(self, place: int, points: Floats) -> Floats:
        """Of one scale's column. A higher point never gives a lower value."""
        points = np.ascontiguousarray(points)
        if self.margins:
            return self.margins[place].read(points, is_matched=place in self.matched)
        return self.coding.scales[place].values(np.nan_to_num(points).clip(-LARGEST, LARGEST))

    def cells(self, points: Matrices, codes: Codes) -> Matrix:
        return self.coding.decode(self.numbers(points), codes, self.values)


def with_base_as_wide_as_the_table(terms: Terms) -> Terms:
    """A learned base is far wider than the data, so that components are dear. Its rows would be absurd.

    Here a new cluster's cells are unrelated and heavy-tailed, with their columns' means and variances. The
    components' means are winsorised for that, or one typing error would set the variance.
    """
    is_new, width = terms.clusters == NEW, terms.means.shape[2]
    means, weights = terms.means[~is_new], terms.weights[~is_new]
    order = np.argsort(means, axis=0, kind="stable")
    shares = np.cumsum(weights[order], axis=0) / weights.sum()
    ends = (np.take_along_axis(order, (shares >= share).argmax(axis=0)[None], 0) for share in (0.02, 0.98))
    means = means.clip(*(np.take_along_axis(means, end, 0) for end in ends))
    centre = np.average(means, axis=0, weights=weights)
    within = covariances_of(np.ascontiguousarray(terms.whiteners[~is_new]))
    typical = np.median(np.diagonal(within, axis1=2, axis2=3), axis=0)
    variances = typical + np.average(np.square(means - centre), axis=0, weights=weights)
    new_means, whiteners = terms.means.copy(), terms.whiteners.copy()
    new_means[is_new] = centre
    whiteners[is_new] = np.eye(width) / np.sqrt(variances * (NEW_FREEDOM - 2) / 2)[..., None]
    ones = np.ones(len(terms.dfs))
    return terms._replace(
        means=new_means, whiteners=whiteners, mean_precisions=ones, dfs=ones * (NEW_FREEDOM + width - 1)
    )
