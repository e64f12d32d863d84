"""The picture of simulated rows: how the most telling columns are spread, cluster by cluster."""

from dataclasses import replace
from typing import Any

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.draws import Draws
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import COLOURS, Canvas
from stickbreaker.plots.mixture import points
from stickbreaker.plots.mixture.choice import by_relevance, telling_columns
from stickbreaker.plots.mixture.panels import MOST_PANELS, Levels, Panel, binned, grid, level_counts
from stickbreaker.plots.mixture.scales import Scale

MOST_ROWS = 5000

Groups = list[tuple[Ints, points.Style]]


def simulated(headings: tuple[Heading, ...], draws: Draws, canvas: Canvas) -> None:
    if not draws.count:
        raise InputError("n", "This picture shows rows. Use 1 or more.")
    shown = replace(draws, count=min(draws.count, MOST_ROWS))
    blocks = [shown.block(number) for number in shown.block_numbers]
    cells, labels = (
        np.concatenate([np.asarray(block[name]) for block in blocks]) for name in ("cells", "labels")
    )
    table, every = Table(headings, cells), list(range(len(headings)))
    varied = [column for column in every if np.ptp(cells[:, column]) > 0] or every
    columns = sorted(telling_columns(table, by_relevance(table, labels), varied, MOST_PANELS))
    scales = {each: Scale.of(headings[each], cells[:, each]) for each in columns if not headings[each].levels}

    title = marks.counted(draws.count, "simulated row") + f": the first {len(table):,}" * (shown != draws)
    note = f"The {len(columns)} most telling of {len(headings):,} columns." * (len(columns) < len(headings))
    groups = points.groups(labels)
    for panel, column in zip(grid(canvas, title, len(columns), note, right=0.82), columns, strict=True):
        panel.name(headings[column].name)
        if column in scales:
            _histogram(panel, scales[column], cells[:, column], groups)
        else:
            _bars(panel, headings[column], cells[:, column], groups)
    canvas.figure.legend(
        *canvas.figure.axes[0].get_legend_handles_labels(),
        title="cluster (rows)",
        loc="upper left",
        bbox_to_anchor=(0.83, 0.9),
        alignment="left",
        fontsize=8,
        title_fontsize=8,
        handlelength=1,
        labelspacing=0.3,
    )


def _look(number: int, style: points.Style) -> dict[str, Any]:
    """Colours repeat, so the second of each is paler."""
    return {"facecolor": style.colour, "label": style.label, "alpha": 0.85 if number < len(COLOURS) else 0.45}


def _histogram(panel: Panel, scale: Scale, cells: Floats, groups: Groups) -> None:
    scale, edges = binned(scale, cells)
    below = np.zeros(len(edges) - 1)
    for number, (rows, style) in enumerate(groups):
        heights = below + np.histogram(scale.place(cells[rows]), edges)[0]
        panel.axes.stairs(heights, edges, baseline=below, fill=True, **_look(number, style))
        below = heights
    panel.axes.set_ylim(0, 1.05 * below.max() or 1)
    panel.along(scale)


def _bars(panel: Panel, heading: Heading, cells: Floats, groups: Groups) -> None:
    levels = Levels.of(heading, level_counts(heading, cells))
    before = np.zeros(len(levels.names))
    for number, (rows, style) in enumerate(groups):
        shares = levels.totals(level_counts(heading, cells[rows])) / len(cells)
        panel.axes.barh(range(len(shares)), shares, 0.7, before, **_look(number, style))
        before = before + shares
    levels.label(panel, before.max())
