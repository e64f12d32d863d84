"""Refusing a given cell that no row of the model could hold."""

import math

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.coding import differs
from stickbreaker.core.mixture.columns.factors import MOST_LEVELS, Factor
from stickbreaker.core.mixture.columns.scales import LARGEST, Scale
from stickbreaker.core.mixture.columns.table import Heading, level_key
from stickbreaker.core.mixture.model.fitted import Model

SHORT_STEP = 0.3  # in standard units: a column with a longer step has about ten values at most
MOST_SHOWN, LONGEST_SHOWN = 10, 40


def check_possible(model: Model, given: Floats) -> None:
    """`given` has a cell for each column, and NaN where none was given."""
    coding = model.coding
    for place, scale in enumerate(coding.scales):
        heading, value = model.headings[scale.column], float(given[scale.column])
        lowest, highest = _sure_bounds(scale)
        if model.margins and heading.type != "date":
            lowest = max(lowest, 0.0) if model.margins[place].lowest >= 0 else lowest
            highest = min(highest, 0.0) if model.margins[place].highest <= 0 else highest
        if value < lowest or value > highest:
            side, limit = ("below", lowest) if value < lowest else ("above", highest)
            raise _refusal(heading, f"is never {side} {_shown(heading, limit)} in this model.")
        if heading.type == "integer" and value % 1 > 0:
            raise _refusal(heading, "holds whole numbers. Give one.")
    for factor in coding.factors:
        _check_factor(model, factor, given)
    for column, value in coding.constants:
        if differs(given[[column]], value)[0]:
            raise _not_among(model.headings[column], [value])


def _sure_bounds(scale: Scale) -> tuple[float, float]:
    """A spike at an end is one, and so is the end of a rating. The last of twenty years is not."""
    is_short = scale.step * math.exp(scale.typical_log_slope) > SHORT_STEP
    lowest, highest = (
        end if is_short or end in scale.spikes else other
        for end, other in ((scale.lowest, -LARGEST), (scale.highest, LARGEST))
    )
    return max(lowest, -LARGEST), min(highest, LARGEST)


def _check_factor(model: Model, factor: Factor, given: Floats) -> None:
    if factor.agreeing(given[None]).any():
        return
    columns = [column for column in factor.columns if not math.isnan(given[column])]
    held = factor.cells(np.arange(len(factor.values))).T
    for column, values in zip(factor.columns, held, strict=True):
        if column in columns and given[column] not in values:
            raise _not_among(model.headings[column], np.unique(values).tolist())
    others = ", ".join(f"`{model.headings[column].name}`" for column in columns[:-1][:MOST_SHOWN])
    raise _refusal(
        model.headings[columns[-1]], f"never has this value together with those given for {others}."
    )


def _not_among(heading: Heading, values: list[float]) -> InputError:
    shown = ", ".join(_shown(heading, value) for value in values[:MOST_SHOWN])
    more = f" and {len(values) - MOST_SHOWN} more" * (len(values) > MOST_SHOWN)
    limit = " A model keeps only a category's commonest levels." * (len(values) >= MOST_LEVELS)
    return _refusal(heading, f"has no such value in this model. It has {shown}{more}.{limit}")


def _shown(heading: Heading, value: float) -> str:
    if heading.type == "category":
        return repr(level_key(heading.levels[int(value)])[:LONGEST_SHOWN])
    if heading.type == "date" and abs(value) < 1e7:
        return str(np.datetime64(math.floor(value), "D"))
    return f"{value:.12g}"


def _refusal(heading: Heading, fault: str) -> InputError:
    step = heading.name.replace("~", "~0").replace("/", "~1")  # of a JSON pointer
    return InputError(f"given/{step}", f"`{heading.name}` {fault}")
