"""The picture of a fit: a histogram for one column of numbers, a scatter for two, and otherwise a chart."""

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.fit import Fit
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import Canvas
from stickbreaker.plots.mixture import points
from stickbreaker.plots.mixture.chart import segment_chart
from stickbreaker.plots.mixture.density import density, histogram, is_one_number
from stickbreaker.plots.mixture.scales import Scale


def fitted(table: Table, fit: Fit, level: float, canvas: Canvas, weights: Floats | None = None) -> None:
    title = f"{marks.counted(len(fit.clusters), 'cluster')} among {marks.counted(len(table), 'row')}"
    if is_one_number(table):
        axes, scale = density(table.headings[0], table.cells[:, 0], fit.model, level, canvas, title)
        histogram(axes, scale, table.cells[:, 0], fit.labels, weights)
        axes.set_ylim(bottom=0)
        points.legend(axes)
    elif len(table.headings) == 2 and all(heading.type != "category" for heading in table.headings):
        x, y = (
            Scale.of(heading, cells) for heading, cells in zip(table.headings, table.cells.T, strict=True)
        )
        places = np.column_stack([x.place(table.cells[:, 0]), y.place(table.cells[:, 1])])
        axes = points.plane(canvas, title, x, y)
        points.scatter(axes, places, fit.labels)
        points.number_clusters(axes, places, fit.labels)
        points.note_hidden(axes, places)
        points.legend(axes)
    else:
        segment_chart(table, fit, weights, canvas, title)
