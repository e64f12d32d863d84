"""What a job will take, estimated from the request and never from a clock, so refusals are repeatable."""

import math
from dataclasses import dataclass

import orjson

from stickbreaker.core.draws import Draws, DrawSize
from stickbreaker.core.errors import OverLimitError
from stickbreaker.core.values import Values
from stickbreaker.core.work import Operation
from stickbreaker.settings import MIB, Limits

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
NUMBER_BYTES = 20  # one number of a block, with its working copies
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
            sharding = ", and fetch the rest with first_draw" if self.field == "draws" else ""
            raise OverLimitError(self.field, f"{reason} About {fits:,} would fit{sharding}.")


def block_memory(draws: Draws) -> float:
    """One block's arrays, their working copies, and the bytes on their way out."""
    size = draws.sampler.size
    arrays = min(draws.per_block, draws.first + draws.count) * (NUMBER_BYTES * size.held + 9 * size.labels)
    return arrays + (min(3 * arrays, 4 * MIB) if size.held == size.numbers else 8 * MIB)


def blocks_ahead(draws: Draws | None, threads: int) -> int:
    """How many blocks are computed at once: enough for the threads, unless they are large."""
    if draws is None or len(draws.block_numbers) < 2:
        return 1
    return max(1, min(threads + 1, len(draws.block_numbers), int(48 * MIB / block_memory(draws))))


def cost_of_draws(draws: Draws, *, is_binary: bool, threads: int) -> Cost:
    if draws.count == 0:
        return Cost()
    size = draws.sampler.size
    each = PRICES[Operation.NUMBER] * (1 + size.numbers) + PRICES[Operation.LABEL] * size.labels
    each += PRICES[Operation.LABEL] * size.tables
    skipped = draws.first % draws.per_block
    return Cost(skipped * each, block_memory(draws) * blocks_ahead(draws, threads)) + Cost(
        seconds=draws.count * each,
        reply_bytes=draws.count * _draw_bytes(size, is_binary=is_binary),
        field="draws",
        size=draws.count,
    )


def _draw_bytes(size: DrawSize, *, is_binary: bool) -> float:
    """A draw of the typical length, with the longest numbers and strings that it is likely to hold."""
    numbers, labels, text = size.held, size.labels, 0.0
    if size.strings and len(among := size.strings.among):
        encode = str.encode if is_binary else orjson.dumps
        text = size.strings.number * (4 + max(map(len, map(encode, among))))
        numbers -= size.strings.number
    if is_binary:
        return 12 + 8 * numbers + 4 * (labels + size.tables) + text
    return 40 + 22 * numbers + (2 + math.log10(size.tables)) * labels + 2 * size.tables + text


def cost_of_cells(n_cells: int, cdf_values: float) -> Cost:
    """Exact Beta laws: two inversions and an object each."""
    seconds = PRICES[Operation.CDF] * cdf_values + 2 * PRICES[Operation.QUANTILE] * n_cells
    return Cost(seconds, memory=200 * n_cells, reply_bytes=200 * n_cells)


def cost_of_values(values: Values) -> Cost:
    """Listing values, each with a weight."""
    return Cost(seconds=1e-7 * values.size, memory=24 * values.size, reply_bytes=40 * values.size)
