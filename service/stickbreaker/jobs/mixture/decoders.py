"""The type in which each of a model's columns is written out. It depends on the model, and on no draw."""

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.formats.tables.coding import ValueType, is_fractional
from stickbreaker.formats.tables.decoding import Decoder
from stickbreaker.schemas.arrays import LARGEST_EXACT


def decoders_of(model: Model, given: Floats | None = None) -> list[Decoder]:
    """`given` has a fixed cell for each column, or NaN."""
    coding, means = model.coding, model.terms.means.reshape(len(model.terms.means), -1)
    telling: dict[int, list[float]] = {column: [value] for column, value in coding.constants}
    for factor in coding.factors:
        telling |= {column: [*factor.values] for column in factor.columns}
    for place, scale in enumerate(coding.scales):
        telling[scale.column] = [scale.anchor, scale.step, *scale.spikes]
        if model.headings[scale.column].type == "integer":
            ends = np.array([means[:, place].min(), means[:, place].max()])
            telling[scale.column] += scale.values(ends).tolist()
    if given is not None:
        for column in np.flatnonzero(~np.isnan(given)).tolist():
            telling[column].append(given[column])
    return [
        Decoder(heading.name, _type_of(heading, np.array(telling[column])), heading.levels)
        for column, heading in enumerate(model.headings)
    ]


def _type_of(heading: Heading, values: Floats) -> ValueType:
    """Dates keep a time of day if the fitted ones had it. Whole numbers that may pass 64 bits are floats."""
    if heading.type == "date" and is_fractional(values).any():
        return "timestamp"
    if heading.type == "integer" and (np.abs(values) > LARGEST_EXACT).any():
        return "number"
    return heading.type
