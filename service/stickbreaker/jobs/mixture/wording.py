"""Why a row is odd, in words."""

import numpy as np

from stickbreaker.core.mixture.columns.table import Heading, Table, level_key
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.reasons import reasons

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # of the years 1 and 9999
MINUTES_A_DAY = 1440


def worded_reasons(model: Model, table: Table) -> list[str]:
    """For each row, its oddest cell and what was expected there. A row with no cell has no reason."""
    found = reasons(model, table)
    columns, expected = found.columns[:, 0], found.expected[:, 0]
    cells, headings = table.cells[np.arange(len(table)), columns], model.headings
    return [
        "" if np.isnan(cell + usual) else _worded(headings[column], cell, usual)
        for column, cell, usual in zip(columns.tolist(), cells.tolist(), expected.tolist(), strict=True)
    ]


def _worded(heading: Heading, cell: float, expected: float) -> str:
    if heading.type == "category":
        return f"{heading.name} is unusual: {level_key(heading.levels[int(expected)])} was expected"
    if heading.type == "date":
        way, about = "late" if cell > expected else "early", _date(expected, has_time=not cell.is_integer())
    else:
        rounded = np.rint(expected) + 0.0 if heading.type == "integer" else float(f"{expected:.4g}")
        way, about = "high" if cell > expected else "low", f"{rounded:.12g}"
    return f"{heading.name} is {way}: about {about} was expected"


def _date(days: float, *, has_time: bool) -> str:
    days = min(max(days, FIRST_DAY), LAST_DAY)
    return str(
        np.datetime64(round(days * MINUTES_A_DAY), "m") if has_time else np.datetime64(round(days), "D")
    )
