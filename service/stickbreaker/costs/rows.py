"""What simulating and sending a mixture's rows will take."""

from typing import TYPE_CHECKING

from stickbreaker.core.work import Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.costs.draws import block_memory, blocks_ahead
from stickbreaker.formats.replies import ARROW, CSV, JSON, PICTURES
from stickbreaker.limits import MIB
from stickbreaker.plots.mixture.spreads import MOST_ROWS

if TYPE_CHECKING:
    from stickbreaker.formats.tables.simulated import SimulatedRows

RUN_MEMORY = 16 * MIB  # one run of rows as columns of text, as lines, and on its way out


def cost_of_rows(rows: "SimulatedRows", media_type: str, threads: int) -> Cost:
    """JSON draws each row twice: once for `rows`, and once for `labels`."""
    if media_type in PICTURES:
        rows = rows.first(MOST_ROWS)
    draws, n_columns = rows.draws, len(rows.decoders)
    each = PRICES[Operation.ARITHMETIC] * rows.simulator.effort + PRICES[Operation.NUMBER] * n_columns
    each = (each + PRICES[Operation.LABEL]) * (2 if media_type == JSON else 1)
    block = 2 * block_memory(draws) + min(RUN_MEMORY, 4 * draws.count * (rows.cell_bytes + rows.key_bytes))
    first = Cost(draws.first % draws.per_block * each, block * blocks_ahead(draws, threads))
    if media_type in PICTURES:
        return first + Cost(draws.count * each, 100 * draws.count * n_columns)
    if media_type == ARROW:
        row_bytes = 8 + sum(each.most_bytes if each.is_words else 8 for each in rows.decoders)
    else:
        row_bytes = rows.cell_bytes + rows.key_bytes * (media_type != CSV)
    seconds = draws.count * (each + 1e-9 * row_bytes)
    return first + Cost(
        seconds, reply_bytes=draws.count * row_bytes, field="n", size=draws.count, first="first_row"
    )
