"""What a job will take, estimated from the request and never from a clock, so refusals are repeatable."""

import math
from dataclasses import dataclass

from stickbreaker.core.errors import OverLimitError
from stickbreaker.core.work import Operation
from stickbreaker.limits import Limits

PRICES = {  # in seconds of one core
    Operation.ARITHMETIC: 1e-9,
    Operation.TABLE_CELL: 5e-10,
    Operation.LABEL: 12e-9,
    Operation.VARIATE: 2e-8,
    Operation.NUMBER: 6e-8,
    Operation.LOG_BETA: 4e-8,
    Operation.CDF: 1e-6,
    Operation.QUANTILE: 5e-6,
}
_LIMITS = {
    "seconds": ("max_request_seconds", "seconds of computing"),
    "memory": ("max_request_memory_bytes", "bytes of memory"),
    "reply_bytes": ("max_reply_bytes", "bytes of reply"),
}


@dataclass(slots=True)
class Cost:
    """All but `fixed` of it grows with `field`, now at `size`, so a refusal can say what would fit."""

    seconds: float = 0
    memory: float = 0
    reply_bytes: float = 0
    field: str = ""
    size: float = 0
    fixed: "Cost | None" = None
    first: str = ""  # the field by which a job is cut into shards, if it can be

    def __add__(self, other: "Cost") -> "Cost":
        """Only one of the two goes on growing."""
        growing, still = (other, self) if other.field else (self, other)
        return Cost(
            self.seconds + other.seconds,
            self.memory + other.memory,
            self.reply_bytes + other.reply_bytes,
            growing.field,
            growing.size,
            growing.fixed + still if growing.fixed else still,
            growing.first,
        )

    def check(self, limits: Limits) -> None:
        refusals = []
        for resource, (name, unit) in _LIMITS.items():
            need, limit = getattr(self, resource), getattr(limits, name)
            if need > limit:
                fixed = getattr(self.fixed, resource, 0)
                fits = math.floor(0.97 * self.size * (limit - fixed) / (need - fixed)) if fixed < limit else 0
                refusals.append((fits, f"This needs about {need:,.0f} {unit}; `{name}` is {limit:,.0f}."))
        if refusals:
            fits, reason = min(refusals)
            if fits < 1:
                raise OverLimitError("", f"{reason} Send less data, or ask for less.")
            sharding = f", and fetch the rest with {self.first}" if self.first else ""
            raise OverLimitError(self.field, f"{reason} About {fits:,} would fit{sharding}.")


def cost_of_cells(n_cells: int, cdf_values: float) -> Cost:
    """Exact Beta laws: two inversions and an object each."""
    seconds = PRICES[Operation.CDF] * cdf_values + 2 * PRICES[Operation.QUANTILE] * n_cells
    return Cost(seconds, memory=200 * n_cells, reply_bytes=200 * n_cells)
