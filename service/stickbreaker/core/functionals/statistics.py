"""Statistics by name."""

import re
from dataclasses import dataclass
from typing import Literal

from stickbreaker.core.errors import InputError

_DECIMAL = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"


@dataclass(frozen=True)
class Statistic:
    """`name` is as the caller wrote it. `at` is a quantile's share, or a share's threshold."""

    name: str
    kind: Literal["mean", "std", "quantile", "above", "below"]
    at: float = 0.0

    @property
    def is_share(self) -> bool:
        return self.kind in ("above", "below")


def parse_statistic(name: str) -> Statistic:
    word = name.lower()
    if word in ("mean", "std"):
        return Statistic(name, "mean" if word == "mean" else "std")
    if word == "median":
        return Statistic(name, "quantile", 0.5)
    if re.fullmatch(f"p{_DECIMAL}", word):
        if not 1e-15 < (q := float(word[1:] + "e-2")) < 1:
            raise InputError("", "Use a percentile strictly between p0 and p100.")
        return Statistic(name, "quantile", q)
    if re.fullmatch(f"(above|below):[-+]?{_DECIMAL}(?:e[-+]?[0-9]{{1,3}})?", word):
        return Statistic(name, "above" if word.startswith("above") else "below", float(word[6:]))
    raise InputError(
        "", "Use mean, std, median, a percentile such as p95, or a share such as above:200 or below:200."
    )
