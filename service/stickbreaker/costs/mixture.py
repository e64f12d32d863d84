"""The costs of fitting a mixture, and of scoring rows."""

import numpy as np

from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.core.mixture.queries.scoring import PATTERN_SIMULATIONS, pattern_keys, row_effort
from stickbreaker.core.mixture.sampler.schedule import SAMPLE_BYTES
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.jobs.mixture import MixtureFitRequest, MixturePredictRequest
from stickbreaker.limits import MIB


def mixture_fit(request: MixtureFitRequest, is_picture: bool) -> Cost:
    mixture, rows = request.mixture, len(request.data)
    seconds = (
        PRICES[Operation.ARITHMETIC] * mixture.schedule.effort + 0.1 + rows * 1e-6 + request.data.size * 2e-7
    )
    chosen = {"sweeps": request.sweeps or 0, "burn_in": request.burn_in or 0}
    field, size = max(chosen.items(), key=lambda item: item[1]) if any(chosen.values()) else ("data", rows)
    return Cost(seconds, _memory_to_fit(mixture), 8 * MIB + 12 * rows, field, size)


def _memory_to_fit(mixture: Mixture) -> float:
    shape, data, columns = mixture.shape, mixture.data, int(mixture.data.shape[1])
    matrices = 24 * min(shape.n + 4, MAX_COMPONENTS) * columns * (shape.width + 1)
    chain = 24 * shape.n + matrices + 3000 * columns + 200 * mixture.schedule.sweeps
    chain += data.nbytes * (shape.incomplete > 0) + 2 * shape.n
    samples = 2 * min(SAMPLE_BYTES, 128 * (shape.n + matrices / 3))
    clusters = 8 * mixture.expected_components * columns**2
    return 6 * data.nbytes + 60 * shape.n + 2 * mixture.schedule.chains * chain + samples + clusters


def mixture_predict(request: MixturePredictRequest, is_picture: bool) -> Cost:
    """Each pattern of missing cells needs its own marginal law and tails."""
    model, data = request.model.fitted, request.data
    terms, numbers = model.terms, len(data) * (model.n_clusters + 6)
    n_patterns = len(np.unique(pattern_keys(data[np.isnan(data).any(axis=1)])))
    marginal = 1e6 + terms.whiteners.size * (10 + terms.means.shape[2])
    effort = (len(data) + n_patterns * PATTERN_SIMULATIONS) * row_effort(terms) + n_patterns * marginal
    memory = 24 * numbers + 4 * data.nbytes + 4 * terms.whiteners.nbytes
    return Cost(
        PRICES[Operation.ARITHMETIC] * effort + 3e-8 * numbers, memory, 20 * numbers, "data", len(data)
    )
