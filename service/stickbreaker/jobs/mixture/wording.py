"""Why a row is odd, in words."""

import numpy as np

from stickbreaker.core.arrays import Ints
from stickbreaker.core.mixture.columns.table import Heading, Table, level_key
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.reasons import Reasons
from stickbreaker.formats.tables.coding import as_moments


def worded_reasons(model: Model, table: Table, found: Reasons, rows: Ints) -> list[str]:
    """For each of these rows, its oddest cell and what was expected there. A row with no cell has none."""
    columns, expected = found.columns[rows, 0], found.expected[rows, 0]
    cells = model.coding.cells_of(Table(table.headings, table.cells[rows]))[np.arange(len(rows)), columns]
    return [
        "" if column < 0 else _worded(model.headings[column], cell, usual)
        for column, cell, usual in zip(columns.tolist(), cells.tolist(), expected.tolist(), strict=True)
    ]


def _worded(heading: Heading, cell: float, expected: float) -> str:
    if cell == expected:
        return "no one cell stands out"
    if heading.type == "category":
        return f"{heading.name} is unusual: {level_key(heading.levels[int(expected)])} was expected"
    if heading.type == "date":
        way = "late" if cell > expected else "early"
        about = str(as_moments(np.array([expected]), "D" if cell.is_integer() else "m")[0])
    else:
        rounded = np.rint(expected) + 0.0 if heading.type == "integer" else float(f"{expected:.4g}")
        way, about = "high" if cell > expected else "low", f"{rounded:.12g}"
    return f"{heading.name} is {way}: about {about} was expected"
