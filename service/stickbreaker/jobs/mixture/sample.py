"""Simulating rows from a fitted mixture."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Self, cast

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from stickbreaker.core.draws import Draws
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.queries.simulation import Simulator
from stickbreaker.jobs.job import job
from stickbreaker.jobs.mixture import examples
from stickbreaker.jobs.mixture.saved import WithModel
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.arrays import LARGEST_EXACT
from stickbreaker.schemas.cells import RowTable
from stickbreaker.schemas.fields import FRESH_SEED, WHOLE, Seed, UsedSeed, whole
from stickbreaker.schemas.requests import example, limits_of
from stickbreaker.schemas.results import IntArray, TableReply

if TYPE_CHECKING:
    from stickbreaker.formats.tables.simulated import SimulatedRows
    from stickbreaker.jobs.mixture.conditions import Conditions

RowCount = Annotated[int, whole(ge=0, le=LARGEST_EXACT, description="How many rows to simulate."), WHOLE]
FirstRow = Annotated[
    int,
    whole(
        ge=0, lt=LARGEST_EXACT, description="The number of the first row, from 0. Shard a large job by this."
    ),
    WHOLE,
]


class MixtureSampleRequest(WithModel):
    model_config = example(
        {"n": 5, "given": {"plan": "pro"}, "seed": 1, "model": examples.MODEL_OF_CUSTOMERS},
        {"n": 5, "seed": 1, "model": examples.MODEL_OF_NUMBERS},
    )

    n: RowCount = 1
    given: dict[str, Any] | None = Field(
        default=None,
        description="Cells that every row has, by column. The rest are drawn given these. Null leaves a cell "
        "free. In a flag, also `name=value`, repeated.",
    )
    first_row: FirstRow = 0
    seed: Seed = FRESH_SEED
    _conditions: "Conditions" = PrivateAttr()

    @model_validator(mode="after")
    def _proper(self, info: ValidationInfo) -> Self:
        from stickbreaker.jobs.mixture.conditions import conditions_of  # Arrow is slow to import

        if self.first_row + self.n > LARGEST_EXACT:
            raise InputError("first_row", "Rows are numbered below 2^53. Lower first_row or n.")
        self._conditions = conditions_of(self.given or {}, self.model.fitted.headings, limits_of(info))
        return self

    @lazy
    def simulator(self) -> Simulator:
        try:
            return Simulator(self.model.fitted, self._conditions.table if self._conditions.keys else None)
        except InputError as error:
            raise self._conditions.pointed_back(error) from None

    @lazy
    def streamed(self) -> "SimulatedRows":
        from stickbreaker.formats.tables.simulated import SimulatedRows
        from stickbreaker.jobs.mixture.decoders import decoders_of

        draws = Draws(self.simulator, self.seed, self.first_row, self.n)
        return SimulatedRows(draws, decoders_of(self.model.fitted, self._conditions.table.cells[0]))


class MixtureSampleReply(TableReply):
    seed: UsedSeed
    rows: RowTable = Field(description="An object for each row, with every column of the model.")
    labels: IntArray = Field(description="The cluster that each row was drawn from, or -1 for a new one.")


def _labelled(request: MixtureSampleRequest, reply: MixtureSampleReply) -> "SimulatedRows":
    return request.streamed


@job("/mixture/sample", "clustering", MixtureSampleRequest, MixtureSampleReply, per_row=_labelled)
def mixture_sample(request: MixtureSampleRequest) -> MixtureSampleReply:
    """Simulate new rows from a fitted mixture, with some of their cells fixed if you wish.

    Rows come from the posterior predictive. Row i depends only on the seed, on i, on the model and on
    `given`. NDJSON, Arrow and CSV have each row's label as a `cluster` column. This is not anonymisation.
    """
    from stickbreaker.formats.tables.simulated import SimulatedLabels

    rows = request.streamed
    reply = MixtureSampleReply(seed=request.seed, rows=rows, labels=cast(Any, SimulatedLabels(rows)))
    return reply.drawn_by(partial(plots.simulated, request.model.fitted.headings, rows.draws))
