"""A mixture of one column of numbers: its density, and the histogram of its clusters."""

import math
from typing import TYPE_CHECKING

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import GREY, INK, Canvas
from stickbreaker.plots.mixture import points
from stickbreaker.plots.mixture.scales import Scale, limits_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def is_one_number(table: Table) -> bool:
    return len(table.headings) == 1 and table.headings[0].type in ("number", "integer")


def density(
    heading: Heading, cells: Floats, model: Model, level: float, canvas: Canvas, title: str, *others: Floats
) -> tuple["Axes", Scale]:
    """The density and its band, over the cells and any others."""
    low, high = limits_of(cells, *others)
    grid = np.linspace(low, high, 500)
    if heading.type == "integer":
        grid = np.unique(grid.round())
        low, high = min(low, grid[0] - 0.5), max(high, grid[-1] + 0.5)
    scale = Scale(heading.name, (low, high), heading.type)
    scores = score(model, Table((heading,), grid[:, None].copy()), level)
    axes = canvas.axes(title, scale.label(), "density")
    band = np.exp(scores.log_density_lower), np.exp(scores.log_density_upper)
    axes.fill_between(grid, *band, color=GREY, alpha=0.3, linewidth=0, label=f"{marks.percent(level)} band")
    axes.plot(grid, np.exp(scores.log_density), color=INK, linewidth=1.2, label="density")
    scale.along(axes, room=60)
    return axes, scale


def histogram(axes: "Axes", scale: Scale, cells: Floats, labels: Ints, weights: Floats | None) -> None:
    """The clusters, one on top of another. Bars of integers each hold equally many."""
    low, high = scale.limits
    edges = np.linspace(low, high, int(np.clip(2.5 * len(cells) ** 0.5, 15, 90)))
    if scale.kind == "integer" and max(-low, high) < 2**50:
        width = math.ceil(edges[1] - edges[0])
        edges = np.arange(math.floor(low) - 0.5, high + width, width)
    weights = np.ones(len(cells)) if weights is None else weights / weights.max()
    below, area = np.zeros(len(edges) - 1), weights[~np.isnan(cells)].sum() * (edges[1] - edges[0])
    for rows, style in points.groups(labels):
        heights = below + np.histogram(cells[rows], edges, weights=weights[rows])[0] / area
        axes.stairs(heights, edges, baseline=below, fill=True, alpha=0.6, fc=style.colour, label=style.label)
        below = heights
