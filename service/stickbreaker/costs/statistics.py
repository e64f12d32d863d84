"""The costs of statistics and comparisons."""

from stickbreaker.core.functionals.analysis import Analysis
from stickbreaker.core.functionals.estimate import BATCH_VARIATES
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.jobs.statistics import CompareRequest, StatisticsRequest


def posterior_statistics(request: StatisticsRequest, is_picture: bool) -> Cost:
    return _cost(request.analysis, request.statistics, request.simulations)


def posterior_compare(request: CompareRequest, is_picture: bool) -> Cost:
    return _cost(request.analysis, request.statistics, request.simulations)


def _cost(analysis: Analysis, statistics: list[Statistic], simulations: int) -> Cost:
    samples, fillings = analysis.samples, 3 if analysis.buckets else 1
    variates = [each for statistic in statistics for each in analysis.variates(statistic)]
    rows = sum(len(sample.values) for sample in samples)
    batch = max(*variates, min(BATCH_VARIATES, simulations * max(variates)))
    cdf_values = sum(exact.cdf_values(statistic) for exact in analysis.exact for statistic in statistics)
    row_seconds = 1e-8 if analysis.exact else 1e-7 * (1 + len(samples) / 10)
    seconds = len(statistics) * fillings * (3e-4 * len(samples) + row_seconds * rows)
    preparing = Cost(seconds + PRICES[Operation.CDF] * cdf_values, 32 * batch + 100 * rows)
    seconds = PRICES[Operation.VARIATE] * simulations * sum(variates)
    memory = (
        8
        * simulations
        * (
            fillings * (1 if analysis.exact else 3 + analysis.is_paired) * len(samples)
            + (8 if analysis.exact else 20)
        )
    )
    return preparing + Cost(seconds, memory, field="simulations", size=simulations)
