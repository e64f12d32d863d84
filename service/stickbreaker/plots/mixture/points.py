"""Rows as points, in the colours of their clusters."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stickbreaker.core.arrays import Flags, Ints, Matrix
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import COLOURS, GREY, INK, Canvas
from stickbreaker.plots.mixture.scales import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHAPES = "o^sDv"  # colours repeat after seven clusters, and shapes after five
MOST_CLUSTERS = 14
MOST_POINTS = 5000


class Style(NamedTuple):
    colour: str
    shape: str
    label: str


def groups(labels: Ints) -> list[tuple[Ints, Style]]:
    """The rows of each label that occurs, with the small clusters as one, and how they are drawn."""
    found, pooled = [], np.minimum(labels, MOST_CLUSTERS)
    for number in range(-1, MOST_CLUSTERS + 1):
        if len(rows := np.flatnonzero(pooled == number)):
            name = {-1: "new", MOST_CLUSTERS: "others"}.get(number)
            usual = COLOURS[number % len(COLOURS)], SHAPES[number % len(SHAPES)]
            colour, shape = {"new": (INK, "X"), "others": (GREY, "P")}[name] if name else usual
            found.append((rows, Style(colour, shape, f"{name or number} ({len(rows):,})")))
    return found


def plane(canvas: Canvas, title: str, x: Scale, y: Scale) -> "Axes":
    axes = canvas.axes("", x.label(), y.label())
    canvas.title(title)
    x.along(axes, room=60)
    longest = y.up(axes)
    canvas.figure.subplots_adjust(left=max(0.11, 0.06 + 0.0125 * longest))
    return axes


def scatter(axes: "Axes", places: Matrix, labels: Ints) -> None:
    size = float(np.clip(70 / len(places) ** 0.45, 2, 5))
    for rows, (colour, shape, label) in groups(labels):
        shown = places[rows[marks.spaced(len(rows), max(20, MOST_POINTS * len(rows) // len(places)))]]
        own_size = 5 if len(rows) < 5 else size  # an outlier is not to be missed
        axes.plot(*shown.T, shape, color=colour, label=label, ms=own_size, mew=0, alpha=0.8)


def number_clusters(axes: "Axes", places: Matrix, labels: Ints) -> None:
    """Once colours repeat, each cluster's number is written on its most central row."""
    if labels.max() < len(COLOURS):
        return
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
    is_shown, spans = _is_shown(axes, places), np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
    for number in range(MOST_CLUSTERS):
        if len(rows := np.flatnonzero(is_shown & (labels == number))) >= 5:
            own = places[rows[marks.spaced(len(rows))]]
            x, y = own[np.abs((own - np.median(own, axis=0)) / spans).sum(axis=1).argmin()]
            axes.text(x, y, str(number), ha="center", va="center", fontsize=8, bbox=box)


def note_hidden(axes: "Axes", places: Matrix) -> None:
    if hidden := len(places) - _is_shown(axes, places).sum():
        note = f"{hidden:,} missing or off the scale"
        axes.figure.text(0.99, 0.02, note, color=GREY, fontsize=8, horizontalalignment="right")


def _is_shown(axes: "Axes", places: Matrix) -> Flags:
    (left, right), (bottom, top), (x, y) = sorted(axes.get_xlim()), sorted(axes.get_ylim()), places.T
    return np.asarray((left <= x) & (x <= right) & (bottom <= y) & (y <= top))


def legend(axes: "Axes") -> None:
    axes.figure.subplots_adjust(right=0.78)
    key = axes.legend(
        loc="upper left", bbox_to_anchor=(1.01, 1), title="cluster (rows)", alignment="left", labelspacing=0.3
    )
    for line in key.get_lines():
        line.set_markersize(6)
