"""The forecast of a Pitman-Yor process, which is exact (Lijoi, Mena and Pruenster 2007)."""

import math
from dataclasses import dataclass

import numpy as np

from stickbreaker.core import count_laws
from stickbreaker.core.abundances import Abundances, ParameterGrid, maximum_likelihood, parameter_posterior
from stickbreaker.core.arrays import Floats
from stickbreaker.core.cluster_counts import Room, log_new_probability, mean_new, room_after
from stickbreaker.core.errors import Caveat
from stickbreaker.core.lazy import lazy
from stickbreaker.core.novelty.forecast import Forecast


@dataclass(frozen=True)
class PitmanYor:
    """Point values use `alpha` and `discount`; intervals average over `grid`."""

    data: Abundances
    alpha: float
    discount: float
    given: tuple[float | None, float | None]  # alpha and the discount, where they were not fitted
    caveats: list[Caveat]

    @lazy
    def grid(self) -> ParameterGrid:
        if None in self.given:
            return parameter_posterior(self.data, *self.given)
        return ParameterGrid(np.array([self.alpha + self.discount]), np.array([self.discount]), np.ones(1))

    @property
    def room(self) -> Room:
        return room_after(self.data.n, self.data.k, self.alpha, self.discount)

    def new_probability(self, future: int = 0) -> float:
        return math.exp(log_new_probability(self.room, float(future)))

    def forecast(self, future: int, level: float) -> Forecast:
        n, k = self.data.n, self.data.k
        rooms = [
            room_after(n, k, 0.0, discount)._replace(opening=opening + (k - 1) * discount)
            for opening, discount in zip(
                self.grid.openings.tolist(), self.grid.discounts.tolist(), strict=True
            )
        ]
        lower, upper = count_laws.interval(rooms, self.grid.weights, future, level)
        return Forecast(
            future, mean_new(self.room, float(future)), lower, upper, self.new_probability(future)
        )


def learn(data: Abundances, alpha: float | None, discount: float | None) -> PitmanYor:
    """Fit whichever of alpha and the discount is None."""
    given = alpha, discount
    if alpha is not None and discount is not None:
        return PitmanYor(data, alpha, discount, given, [])
    # With one kind the likelihood rises as alpha + discount falls, but a positive alpha stops that.
    if data.k < data.n and (data.k > 1 or (alpha is not None and alpha > 0)):
        return PitmanYor(data, *maximum_likelihood(data, alpha, discount), given, [])
    grid = parameter_posterior(data, alpha, discount)
    discount = _median(grid.discounts, grid.weights)
    if alpha is None:
        alpha = _median(grid.openings, grid.weights) - discount
    cause = "Every kind was seen once" if data.k == data.n else "Only one kind was seen"
    message = (
        f"{cause}, so the likelihood has no maximum. The fitted values are posterior medians, "
        "and they and the forecast lean on the prior. Collect more data, or give alpha and discount."
    )
    return PitmanYor(data, alpha, discount, given, [Caveat("boundary_fit", message)])


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
