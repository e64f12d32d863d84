"""The picture of filled cells: their values and intervals, among the cells that were observed."""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.imputation import Imputed
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, GREY, SKY, Canvas
from stickbreaker.plots.mixture.panels import MOST_PANELS, Levels, Panel, binned, grid, level_counts
from stickbreaker.plots.mixture.scales import Scale

MOST_INTERVALS = 25


class _Column(NamedTuple):
    heading: Heading
    observed: Floats
    filled: Ints  # its places among the imputed cells, by rising value


def imputed(table: Table, model: Model, found: Imputed, level: float, canvas: Canvas) -> None:
    counts, cells = np.bincount(found.columns, minlength=model.n_columns), model.coding.cells_of(table)
    n_gapped = int(np.count_nonzero(counts))
    columns = []
    for column in sorted(marks.largest(counts, min(MOST_PANELS, n_gapped or MOST_PANELS))):
        own, filled = cells[:, column], np.flatnonzero(found.columns == column)
        columns.append(
            _Column(model.headings[column], own[~np.isnan(own)], filled[found.values[filled].argsort()])
        )

    title = f"{marks.counted(len(found.rows), 'cell')} filled among {marks.counted(len(table), 'row')}"
    note = f"Grey is observed, and blue is filled. Lines are {marks.percent(level)} intervals"
    note += f", for up to {MOST_INTERVALS} cells." if counts.max() > MOST_INTERVALS else "."
    note += f" The {len(columns)} of {n_gapped:,} columns with the most gaps." * (len(columns) < n_gapped)
    for panel, each in zip(grid(canvas, title, len(columns), note), columns, strict=True):
        panel.name(each.heading.name, f": {len(each.filled):,} filled")
        (_shares if each.heading.levels else _intervals)(panel, each, found)


def _intervals(panel: Panel, column: _Column, found: Imputed) -> None:
    shown = column.filled[marks.spaced(len(column.filled), MOST_INTERVALS)]
    values, lower, upper = found.values[shown], found.lower[shown], found.upper[shown]
    scale = Scale.of(
        column.heading, column.observed[marks.spaced(len(column.observed), 20_000)], values, lower, upper
    )
    if len(column.observed):
        scale, edges = binned(scale, column.observed)
        counts = np.histogram(scale.place(column.observed), edges)[0]
        panel.axes.stairs(counts / max(counts.max(), 1), edges, fill=True, color=GREY, alpha=0.35)
    heights = (np.arange(len(shown)) + 1) / (len(shown) + 1)
    left, right = (scale.place(each).clip(*scale.limits) for each in (lower, upper))
    panel.axes.hlines(heights, left, right, color=SKY, linewidth=1)
    panel.axes.plot(scale.place(values), heights, "o", color=BLUE, markersize=2.5 if len(shown) > 10 else 4)
    panel.axes.set_ylim(0, 1.03)
    panel.along(scale)


def _shares(panel: Panel, column: _Column, found: Imputed) -> None:
    """Each level's share of the observed cells, above its share of the filled ones."""
    counts = [level_counts(column.heading, each) for each in (column.observed, found.values[column.filled])]
    observed, filled = (each / max(each.sum(), 1) for each in counts)
    if not (observed + filled).any():  # the table has only levels that the model lacks
        panel.axes.set_xticks([])
        return
    levels = Levels.of(column.heading, observed + filled)
    observed, filled, lines = levels.totals(observed), levels.totals(filled), np.arange(len(levels.names))
    panel.axes.barh(lines - 0.19, observed, 0.38, color=GREY, alpha=0.35)
    panel.axes.barh(lines + 0.19, filled, 0.38, color=BLUE)
    levels.label(panel, max(observed.max(), filled.max()))
