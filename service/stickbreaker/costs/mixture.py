"""The costs of fitting a mixture, and of the questions that it answers."""

from dataclasses import replace

import numpy as np
import orjson

from stickbreaker.core.arrays import Ints
from stickbreaker.core.mixture.columns.factors import MOST_LEVELS
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.core.mixture.labels.labelling import LANDMARKS
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries import imputation, reasons
from stickbreaker.core.mixture.queries.densities import row_effort
from stickbreaker.core.mixture.queries.tails import distinct_patterns, probing
from stickbreaker.core.mixture.sampler.schedule import MOST_SWEEPS, SAMPLES, Shape, schedule
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS, TILE
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.jobs.mixture import (
    MixtureFitRequest,
    MixtureImputeRequest,
    MixturePredictRequest,
    MixtureSampleRequest,
)
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.limits import MIB

CELL_SECONDS = 1e-7  # to prepare, label and describe, outside the counted loops
TEXT_SECONDS = 3e-9  # to write a byte of JSON from columns
UNFITTED_EFFORT = 600  # of imputing, for each column of a row, before there is a model to tell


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
    reply_bytes = 20.0 * numbers
    if request.explain:
        listed = len(cells) * reasons.MOST_REASONS * max(map(_entry_bytes, model.headings))
        seconds += (
            PRICES[Operation.ARITHMETIC] * reasons.effort(model, request.given.table) + TEXT_SECONDS * listed
        )
        memory, reply_bytes = memory + 200 * len(cells), reply_bytes + listed
    first = _to_ask(model) if request.explain else Cost()
    return first + Cost(seconds, memory, reply_bytes, request.given.field, len(cells))


def _to_ask(model: Model) -> Cost:
    """To prepare a model's terms for the law of some cells given the rest."""
    held = model.terms.whiteners.nbytes + model.terms.log_shares.nbytes
    return Cost(0.002 + 1e-8 * held, 8 * held + 8 * MIB)


def _entry_bytes(heading: Heading) -> int:
    """Of an object about one cell, with the column's name and three values or a level."""
    return 150 + len(orjson.dumps(heading.name)) + _level_bytes(heading)


def _level_bytes(heading: Heading) -> int:
    return max(map(len, map(orjson.dumps, heading.levels)), default=0)


def mixture_sample(request: MixtureSampleRequest, is_picture: bool) -> Cost:
    """The rows themselves depend on their format, and are in `costs.rows`."""
    return _to_ask(request.model.fitted)


def mixture_impute(request: MixtureImputeRequest, is_picture: bool) -> Cost:
    """It grows with the imputations, if there are several; or else, given a model, with the rows."""
    table, copies = request.table, request.imputations
    headings = request.model.fitted.headings if request.model else table.headings
    gaps = np.isnan(table.cells).sum(axis=0)
    first, filling, drawing = _with_model(request, int(gaps.sum()))
    first += Cost(memory=40 * min((1 + copies) * table.cells.size, 4 * imputation.PIECE_CELLS))
    listed_memory, listed_bytes = _cell_list_bytes(headings, gaps)
    table_memory, table_bytes = _table_bytes(request.given, headings, gaps)
    once = Cost(
        PRICES[Operation.ARITHMETIC] * filling + TEXT_SECONDS * (listed_bytes + table_bytes),
        6 * table.cells.nbytes + listed_memory + 3 * table_memory,
        listed_bytes + table_bytes,
    )
    more = Cost(
        PRICES[Operation.ARITHMETIC] * drawing + copies * (TEXT_SECONDS * table_bytes + 3e-4 * len(headings)),
        copies * 8.0 * gaps.sum(),
        copies * table_bytes,
    )
    if copies > 1:
        return first + once + replace(more, field="imputations", size=copies)
    if request.model:
        return first + replace(once + more, field=request.given.field, size=len(table), fixed=None)
    return first + once + more


def _with_model(request: MixtureImputeRequest, n_gaps: int) -> tuple[Cost, float, float]:
    """The cost of having a model ready, and the arithmetic of filling the gaps and of the imputations."""
    table, copies = request.table, request.imputations
    if request.model:
        filling = imputation.effort(model := request.model.fitted, table, 0)
        return _to_ask(model), filling, imputation.effort(model, table, copies) - filling if copies else 0
    fit = replace(_cost_to_fit(request.mixture, request.mixture.shape, None, None), reply_bytes=0)
    filling = UNFITTED_EFFORT * min(n_gaps, len(table)) * len(table.headings)
    return fit, filling, copies * filling / 15


def _cell_list_bytes(headings: tuple[Heading, ...], gaps: Ints) -> tuple[float, float]:
    """Of a reply's `cells`: in memory, and as JSON. `gaps` counts them by column."""
    kept = [heading.levels[:MOST_LEVELS] for heading in headings]
    counts = np.array([float(len(levels)) for levels in kept])
    texts = [
        _entry_bytes(each) + len(orjson.dumps(levels)) for each, levels in zip(headings, kept, strict=True)
    ]
    return float(gaps @ (100 + 8 * counts)), float(gaps @ (26 * counts + texts))


def _table_bytes(given: Given, headings: tuple[Heading, ...], gaps: Ints) -> tuple[float, float]:
    """Of the caller's table once it is filled: in memory, with repeated values written out, and as JSON."""
    from stickbreaker.formats.tables.cells import decoded  # Arrow is slow to import

    table = given.with_answer({}).table
    held = sum(decoded(each).nbytes for each in table.cells) + float(
        gaps @ [24.0 + _level_bytes(each) for each in headings]
    )
    lacked = [each.name for each, place in zip(headings, given.places, strict=True) if place is None]
    return held, 2.5 * held + len(given.is_blank) * len(orjson.dumps([*table.names, *lacked]))
