"""Maths that gives the same bits on every CPU, as NumPy's vectorised `exp` does not."""

import math
from typing import Any

from scipy import special


def exp(logs: Any) -> Any:
    """Of a number or an array. It overflows to infinity, where `math.exp` would raise."""
    return special.exp2(logs / math.log(2))
