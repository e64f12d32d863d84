"""What drawing and sending draws will take."""

import math

import orjson

from stickbreaker.core.draws import Draws, DrawSize
from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.limits import MIB

NUMBER_BYTES = 20  # one number of a block, with its working copies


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
        first="first_draw",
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
