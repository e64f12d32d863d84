"""The costs of fitting a mixture, and of scoring rows."""

from dataclasses import replace

import numpy as np

from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.core.mixture.labels.labelling import LANDMARKS
from stickbreaker.core.mixture.queries.densities import row_effort
from stickbreaker.core.mixture.queries.tails import distinct_patterns, probing
from stickbreaker.core.mixture.sampler.schedule import MOST_SWEEPS, SAMPLES, Shape, schedule
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS, TILE
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.jobs.mixture import MixtureFitRequest, MixturePredictRequest
from stickbreaker.limits import MIB

CELL_SECONDS = 1e-7  # to prepare, label and describe, outside the counted loops


def mixture_fit(request: MixtureFitRequest, is_picture: bool) -> Cost:
    """It grows with the longest run, if the caller chose a long one, or else with the rows.

    Neither is all of it, and more rows get fewer sweeps. So what stays fixed is read off the cost at twice
    the size, and a size that a refusal suggests does fit.
    """
    mixture, shape = request.mixture, request.mixture.shape
    sizes = {"sweeps": request.sweeps, "burn_in": request.burn_in}
    cost = _cost_to_fit(mixture, shape, **sizes)
    chosen, size = max(sizes.items(), key=lambda item: item[1] or 0)
    if size and size > MOST_SWEEPS:
        field, twice = chosen, _cost_to_fit(mixture, shape, **sizes | {chosen: 2 * size})
    else:
        field, size, twice = (
            request.given.field,
            shape.n,
            _cost_to_fit(mixture, shape.of_rows(2 * shape.n), **sizes),
        )
    fixed = (
        max(2 * getattr(cost, name) - getattr(twice, name), 0)
        for name in ("seconds", "memory", "reply_bytes")
    )
    return replace(cost, field=field, size=size, fixed=Cost(*fixed))  # type: ignore[arg-type]


def _cost_to_fit(mixture: Mixture, shape: Shape, sweeps: int | None, burn_in: int | None) -> Cost:
    n, numbers, components = shape.n, shape.blocks * shape.width, mixture.expected_components
    plan, cells = schedule(shape, components, mixture.chains, sweeps, burn_in), n * (numbers + shape.factors)
    seconds = 0.15 + PRICES[Operation.ARITHMETIC] * plan.effort + CELL_SECONDS * cells * (1 + components / 20)

    component = 8 * (numbers * (shape.width + 1) + shape.levels)
    chain = min(n + 5, MAX_COMPONENTS) * (4 * component + 8 * TILE) + 24 * TILE * numbers + 21 * n
    chain += 8 * n * numbers * (shape.incomplete > 0) + 200 * plan.sweeps
    n_draws = shape.samples(components)
    draws = n_draws * (n + 2 * components * component)
    clusters = min(n / 3, 100)  # if there are many
    described = clusters * (250 * (numbers + shape.factors) + (20 if shape.width > 1 else 4) * numbers**2)
    kept = mixture.keep_samples * (SAMPLES * n + 3 * plan.chains * plan.sweeps)
    labelling = 12 * min(n, LANDMARKS) ** 2 + min(20 * cells, 32 * MIB) + 2 * MIB + 2**17 * min(numbers, 256)
    memory = (
        26 * cells + 80 * n + plan.chains * chain + draws + labelling + 8 * (clusters * numbers**2 + kept)
    )
    return Cost(seconds, memory, 8 * MIB + 24 * n + described + 4 * kept)


def mixture_predict(request: MixturePredictRequest, is_picture: bool) -> Cost:
    """Each pattern of missing cells has some simulated rows scored too."""
    model, cells = request.model.fitted, request.given.table.cells
    coding, numbers, is_missing = model.coding, len(cells) * (model.n_clusters + 6), np.isnan(cells)
    sizes = len(coding.factors), coding.n_coarse
    effort = len(cells) * row_effort(model.terms, *sizes, gaps=is_missing.sum() / len(cells))
    if len(is_missing := is_missing[is_missing.any(axis=1)]):
        (terms, n_probes), (firsts, _) = probing(model), distinct_patterns(is_missing)
        each = row_effort(terms, *sizes, gaps=is_missing.sum() / len(is_missing)) + 30 * cells.shape[1]
        effort += len(firsts) * n_probes * each
    memory = (
        24 * numbers
        + 4 * cells.nbytes
        + 4 * model.terms.whiteners.nbytes
        + 64 * MIB * (len(is_missing) > 1000)
    )
    seconds = PRICES[Operation.ARITHMETIC] * effort + 3e-8 * (numbers + cells.size)
    return Cost(seconds, memory, 20 * numbers, request.given.field, len(cells))
