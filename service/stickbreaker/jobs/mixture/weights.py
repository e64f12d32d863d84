"""The weights of a fit's rows."""

from typing import TYPE_CHECKING

import numpy as np

from stickbreaker.core.arrays import Flags, Floats
from stickbreaker.core.errors import InputError

if TYPE_CHECKING:
    from stickbreaker.formats.tables.reader import Reader


def listed_weights(weights: Floats | None, is_blank: Flags) -> Floats | None:
    if weights is None:
        return None
    if len(weights) != len(is_blank):
        raise InputError("weights", f"Give one weight for each of the {len(is_blank):,} rows.")
    return _some_positive("weights", weights[~is_blank])


def column_weights(reader: "Reader", name: str) -> Floats:
    weights = reader.amounts("weight_column", name)
    if (is_missing := np.isnan(weights)).any():
        raise reader.find("weight_column", name).fault(is_missing, "is no weight. Give each row 0 or more.")
    return _some_positive("weight_column", weights)


def _some_positive(field: str, weights: Floats) -> Floats:
    if not weights.any():
        raise InputError(field, "Every weight is 0. Give at least one row a positive weight.")
    return weights
