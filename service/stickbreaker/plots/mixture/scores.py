"""The picture of scored rows: where they lie among the model's own, with the anomalies ringed."""

from typing import TYPE_CHECKING

import numpy as np

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.scoring import Scores
from stickbreaker.core.mixture.queries.simulation import simulate_rows
from stickbreaker.core.mixture.segments.wording import level_text
from stickbreaker.core.streams import stream
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import GREY, INK, Canvas
from stickbreaker.plots.mixture import points
from stickbreaker.plots.mixture.choice import by_relevance, telling_columns
from stickbreaker.plots.mixture.density import density, is_one_number
from stickbreaker.plots.mixture.scales import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIMULATED_ROWS, MOST_RINGS = 2000, 300


def scored(table: Table, model: Model, scores: Scores, level: float, canvas: Canvas) -> None:
    odd = np.flatnonzero(scores.tail_probability < 1 - level)
    title = f"{marks.counted(len(table), 'row')}, {len(odd):,} with a tail probability below {1 - level:.3g}"
    simulated, clusters = simulate_rows(model, SIMULATED_ROWS)
    if (is_known := clusters >= 0).any():  # a new cluster's rows may lie anywhere
        simulated, clusters = Table(simulated.headings, simulated.cells[is_known]), clusters[is_known]
    columns = by_relevance(simulated, clusters)
    ordered = [column for column, heading in enumerate(table.headings) if heading.type != "category"]
    if is_one_number(table):
        cells = table.cells[:, 0]
        axes, _ = density(table.headings[0], cells, model, level, canvas, title, simulated.cells[:, 0])
        places = np.column_stack([cells, np.exp(scores.log_density)])
        axes.set_ylim(bottom=0)
    elif len(ordered) > 1:
        pair = sorted(telling_columns(simulated, columns, ordered, 2))
        axes, places = _among_simulated(table, simulated, pair, canvas, title)
    else:
        (column,) = telling_columns(simulated, columns, ordered or list(range(len(columns))), 1)
        axes, places = _by_tail(table, column, scores.tail_probability, level, canvas, title)
    points.scatter(axes, places, scores.labels)
    points.note_hidden(axes, places)
    _ring(axes, places[odd[marks.largest(-scores.log_density[odd], MOST_RINGS)]])
    points.legend(axes)


def _among_simulated(
    table: Table, simulated: Table, pair: list[int], canvas: Canvas, title: str
) -> tuple["Axes", Matrix]:
    x, y = (Scale.of(table.headings[each], table.cells[:, each], simulated.cells[:, each]) for each in pair)
    places, background = (
        np.column_stack([x.place(rows.cells[:, pair[0]]), y.place(rows.cells[:, pair[1]])])
        for rows in (table, simulated)
    )
    which = f", on 2 of {len(table.headings):,} columns" * (len(table.headings) > 2)
    axes = points.plane(canvas, title + which, x, y)
    axes.plot(*background.T, "o", color=GREY, alpha=0.2, markersize=3, markeredgewidth=0, label="the model")
    return axes, places


def _by_tail(
    table: Table, column: int, tails: Floats, level: float, canvas: Canvas, title: str
) -> tuple["Axes", Matrix]:
    """Each row's tail probability against one column. The rarest levels of a category share a line."""
    heading, cells, tails = table.headings[column], table.cells[:, column], tails.clip(1e-6, 1)
    x = Scale("tail probability", (np.log10(min(tails.min(), 1 - level)) - 0.2, 0.1), "log")
    if heading.type == "category":
        codes = np.fmin(cells, len(heading.levels)).astype(np.int64)
        counts = np.bincount(codes)
        shown = marks.largest(counts, min(marks.MOST_BARS, int(np.count_nonzero(counts))))
        lines = np.full(len(counts), len(shown))
        lines[shown] = range(len(shown))
        every = (*heading.levels, "(missing)")
        names = [marks.text(level_text(every[code]), 16) for code in shown]
        names += ["(others)"] * bool(counts[shown].sum() < len(cells))
        y = Scale(heading.name, (len(names) - 0.4, -0.6), "category", levels=tuple(names))
        heights = lines[codes] + stream(0).uniform(-0.3, 0.3, len(cells))
    else:
        y = Scale.of(heading, cells)
        heights = y.place(cells)
    axes = points.plane(canvas, title, x, y)
    axes.axvline(np.log10(1 - level), color=GREY, linewidth=0.8, linestyle="--")
    return axes, np.column_stack([x.place(tails), heights])


def _ring(axes: "Axes", places: Matrix) -> None:
    """A row that is off the scale is ringed at its edge."""
    limits = np.sort([axes.get_xlim(), axes.get_ylim()])
    x, y = places.clip(limits[:, 0], limits[:, 1]).T
    axes.plot(x, y, "o", color=INK, mfc="none", mew=0.9, ms=9, clip_on=False, label="anomaly")
