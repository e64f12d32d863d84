"""Drawing from the prior."""

from functools import partial

from stickbreaker.core import marginal
from stickbreaker.core.families import Normal
from stickbreaker.core.restaurant import Restaurant
from stickbreaker.core.sticks import DEFAULT_TOLERANCE, Sticks
from stickbreaker.core.urn import Urn
from stickbreaker.core.work import Operation
from stickbreaker.formats.json_out import Records
from stickbreaker.plots import sample as plots
from stickbreaker.schemas.parts import cell_columns
from stickbreaker.schemas.sample import (
    CrpReply,
    CrpRequest,
    MarginalReply,
    MarginalRequest,
    StickReply,
    StickRequest,
    UrnReply,
    UrnRequest,
)
from stickbreaker.web.cost import PRICES, cost_of_cells
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan

jobs = Jobs("prior")


@jobs.post("/sample/stick", StickReply)
def sample_stick(request: StickRequest) -> Plan:
    """Draw random measures by stick-breaking.

    Atoms come in stick order. Breaking stops at `tolerance` or `truncation`, and one last atom takes the
    mass left, so the weights sum to 1. With neither field the tolerance is 1e-8, or with a discount the
    finest power of ten that needs about 10,000 atoms or fewer.
    """
    tolerance = request.tolerance or DEFAULT_TOLERANCE
    sticks = Sticks(request.alpha, request.discount, request.base_to_draw_from, tolerance, request.truncation)
    answer = Answer({"seed": request.seed}, partial(plots.sticks, sticks))
    drawing = PRICES[Operation.CDF] * 8 * plots.GRID * sticks.base.cdf_effort
    return Plan(lambda: answer, draws=request.draws_of(sticks), picture_seconds=drawing)


@jobs.post("/sample/crp", CrpReply)
def sample_crp(request: CrpRequest) -> Plan:
    """Draw random partitions from the Chinese restaurant process."""
    restaurant = Restaurant(request.n, request.alpha, request.discount)
    fields = {"seed": request.seed, "expected_clusters": restaurant.expected_clusters}
    answer = Answer(fields, partial(plots.tables, restaurant))
    return Plan(lambda: answer, draws=request.draws_of(restaurant))


@jobs.post("/sample/urn", UrnReply)
def sample_urn(request: UrnRequest) -> Plan:
    """Draw sequences from the Polya urn.

    This is the restaurant, with a value from the base on each table.
    """
    urn = Urn(request.n, request.alpha, request.discount, request.base_to_draw_from)
    answer = Answer({"seed": request.seed}, partial(plots.urn_path, urn))
    return Plan(lambda: answer, draws=request.draws_of(urn))


@jobs.post("/sample/marginal", MarginalReply)
def sample_marginal(request: MarginalRequest) -> Plan:
    """Draw the masses that the process gives to the cells of a partition.

    They are Dirichlet, with concentration alpha H(A) for a cell A. A categorical base needs neither
    `edges` nor `groups`: it gets a cell for each value, in the order given.
    """
    base = request.base or Normal()
    cells = request.partition(request.alpha, base) or marginal.by_values(request.alpha, base)

    def answer() -> Answer:
        columns = cell_columns(cells, request.level)
        fields = {"seed": request.seed, "cells": Records(columns)}
        return Answer(fields, partial(plots.masses, request.alpha, columns, request.level))

    return Plan(answer, cost_of_cells(len(cells.labels), cells.cdf_values), request.draws_of(cells))
