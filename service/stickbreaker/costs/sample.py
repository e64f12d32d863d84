"""The samplers' costs, but for their draws."""

from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost, cost_of_cells
from stickbreaker.jobs.sample import CrpRequest, MarginalRequest, StickRequest, UrnRequest
from stickbreaker.plots.sample import GRID


def sample_stick(request: StickRequest, is_picture: bool) -> Cost:
    return Cost(PRICES[Operation.CDF] * 8 * GRID * request.sampler.base.cdf_effort if is_picture else 0)


def sample_crp(request: CrpRequest, is_picture: bool) -> Cost:
    return Cost()


def sample_urn(request: UrnRequest, is_picture: bool) -> Cost:
    return Cost()


def sample_marginal(request: MarginalRequest, is_picture: bool) -> Cost:
    return cost_of_cells(len(request.sampler.labels), request.sampler.cdf_values)
