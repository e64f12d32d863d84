"""The costs of the table count and of forecasts."""

import math

from stickbreaker.core import count_laws
from stickbreaker.core.abundances import Abundances
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.jobs.novelty import EXACT_UP_TO, LONGEST_HORIZON, ClustersRequest, NoveltyRequest
from stickbreaker.plots.novelty import FUTURE_POINTS, PAST_POINTS


def prior_clusters(request: ClustersRequest, is_picture: bool) -> Cost:
    if request.n > EXACT_UP_TO:
        return Cost(0.04)
    return Cost(PRICES[Operation.TABLE_CELL] * count_laws.exact_cells(request.room, request.n - 1))


def predict_novelty(request: NoveltyRequest, is_picture: bool) -> Cost:
    data, drawn = request.abundances, [LONGEST_HORIZON] * FUTURE_POINTS * is_picture
    if request.chosen_method() == "flexible":
        seconds = 0.01 + 1e-6 * len(data.times) + _seconds_for_flexible(request.horizons + drawn, data.n)
    else:
        is_fitted = None in (request.alpha, request.discount)
        seconds = _seconds_for_pitman_yor(data, request.horizons + drawn, is_fitted=is_fitted)
    seconds += 3 * PRICES[Operation.LOG_BETA] * PAST_POINTS * len(data.times) * is_picture
    return Cost(seconds, memory=64 * len(data.times))


def _seconds_for_flexible(horizons: list[int], n: int) -> float:
    """Once the shapes are fitted, a horizon costs its interval and its stages, which grow as its log."""
    return sum(1e-3 + 2e-4 * math.log1p(future / n) for future in horizons)


def _seconds_for_pitman_yor(data: Abundances, horizons: list[int], *, is_fitted: bool) -> float:
    """With known parameters, a short horizon costs only its exact law."""
    most = count_laws.EXACT_CELLS
    cells = sum(most if is_fitted else min(most, future * future / 2) for future in horizons)
    fitting = 0.01 + 4e-5 * len(data.times) if is_fitted else 2e-7 * len(data.times)
    return fitting + 1e-4 * len(horizons) + PRICES[Operation.TABLE_CELL] * cells
