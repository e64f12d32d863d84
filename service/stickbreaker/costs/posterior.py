"""The costs of the posterior and the prediction, but for their draws."""

from stickbreaker.core.marginal import pmf_effort
from stickbreaker.core.values import Values
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost, cost_of_cells
from stickbreaker.jobs.posterior import PosteriorRequest, PredictRequest
from stickbreaker.plots.posterior import GRID


def _cost_of_values(values: Values) -> Cost:
    """Listing values, each with a weight."""
    return Cost(seconds=1e-7 * values.size, memory=24 * values.size, reply_bytes=40 * values.size)


def posterior(request: PosteriorRequest, is_picture: bool) -> Cost:
    learned, at, cells = request.learned, request.points, request.cells
    cost = _cost_of_values(learned.atoms.values) + cost_of_cells(len(at), learned.tails_effort(at))
    if cells:
        cost += cost_of_cells(len(cells.labels), cells.cdf_values)
    return cost + cost_of_cells(GRID, 6 * GRID * learned.base.cdf_effort) if is_picture else cost


def predict(request: PredictRequest, is_picture: bool) -> Cost:
    learned, known = request.learned, request.learned.atoms.values
    cdf_values = learned.tails_effort(request.points) + (
        pmf_effort(learned.rest, known) if learned.rest else 0
    )
    return Cost(PRICES[Operation.CDF] * cdf_values) + _cost_of_values(known)
