"""A small panel for each of a few columns, and how one column's cells are spread within it."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.segments.wording import level_text
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import GREY, Canvas
from stickbreaker.plots.mixture.chart import LETTERS, SMALL, letters
from stickbreaker.plots.mixture.scales import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS, MOST_LEVELS = 6, 6


class Panel(NamedTuple):
    axes: "Axes"
    room: float  # in letters

    def name(self, name: str, note: str = "") -> None:
        shown = fitted_in(name, max(8, 0.88 * self.room - len(note)))
        self.axes.set_title(shown + note, fontsize=8, pad=4)

    def along(self, scale: Scale) -> None:
        scale.along(self.axes, self.room)
        if scale.kind == "log":
            self.axes.set_xlabel("log scale", fontsize=SMALL, color=GREY, labelpad=1)


def grid(canvas: Canvas, title: str, count: int, footnote: str, right: float = 0.97) -> list[Panel]:
    down, across = (1, count) if count < 3 else (2, (count + 1) // 2)
    layout = {"left": 0.04, "right": right, "bottom": 0.14, "top": 0.85, "wspace": 0.16, "hspace": 0.5}
    canvas.title(title)
    canvas.figure.text(0.04, 0.02, footnote, color=GREY, fontsize=SMALL)
    places = canvas.figure.add_gridspec(down, across, **layout)
    panels = []
    for place in range(count):
        axes = canvas.figure.add_subplot(places[place], yticks=[])
        axes.spines["left"].set_visible(False)
        axes.spines["bottom"].set_color(GREY)
        axes.tick_params(labelsize=SMALL, length=2, pad=2, color=GREY)
        panels.append(Panel(axes, LETTERS * (right - 0.04) / (1.16 * across - 0.16)))
    return panels


def binned(scale: Scale, cells: Floats) -> tuple[Scale, Floats]:
    """The edges of bins, and a scale that holds them. If the cells keep to a step, so do the bins."""
    low, high = scale.limits
    edges = np.linspace(low, high, int(np.clip(1.5 * len(cells) ** 0.5, 12, 40)))
    distinct = np.unique(cells[(low <= cells) & (cells <= high)])
    if scale.kind == "log" or len(distinct) < 2 or (step := np.diff(distinct).min()) < (high - low) / 1000:
        return scale, edges
    start, width = distinct[0] - step / 2, step * np.ceil((edges[1] - edges[0]) / step)
    edges = start + width * np.arange((distinct[-1] - start) // width + 2)
    return replace(scale, limits=(min(low, start), max(high, edges[-1]))), edges


def fitted_in(label: str, room: float) -> str:
    """A label in the room of so many letters. A long one keeps both ends, since either may tell it apart."""
    length = letters(label, room)
    if len(label) <= length:
        return marks.text(label, length)
    return marks.text(label, length - length // 3) + marks.text(label[len(label) - length // 3 :], length)


class Levels(NamedTuple):
    """A line for each of a category's commonest levels, and one for the rest."""

    names: list[str]
    lines: Ints  # by level

    @classmethod
    def of(cls, heading: Heading, weights: Floats) -> Self:
        shown = marks.largest(weights, min(MOST_LEVELS, int(np.count_nonzero(weights))))
        lines = np.full(len(weights), len(shown))
        lines[shown] = range(len(shown))
        has_others = len(shown) < int(np.count_nonzero(weights))
        return cls(
            [*(level_text(heading.levels[level]) for level in shown), *["(others)"] * has_others], lines
        )

    def totals(self, weights: Floats) -> Floats:
        return np.bincount(self.lines, weights, len(self.names))[: len(self.names)].astype(float)

    def label(self, panel: Panel, longest: float) -> None:
        """Each name is written to the left of its bar, which starts at 0. Lengths are shares."""
        names = [fitted_in(name, 0.42 * panel.room) for name in self.names]
        share = min(0.5, (max(map(len, names)) + 2) * 1.1 / panel.room)
        for line, name in enumerate(names):
            panel.axes.annotate(
                name, (0, line), (-3, 0), textcoords="offset points", ha="right", va="center", size=SMALL
            )
        step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.25, 0.5) if longest <= 2.9 * step)
        ticks = np.arange(0, 1.02 * longest, step)
        panel.axes.set_xticks(ticks, [f"{tick:.0%}" for tick in ticks])
        panel.axes.set(
            xlim=(-1.05 * longest * share / (1 - share), 1.05 * longest),
            ylim=(max(len(names), 3) - 0.4, -0.6),
        )
        panel.axes.spines["bottom"].set_bounds(0, 1.05 * longest)


def level_counts(heading: Heading, cells: Floats) -> Floats:
    """Of the heading's own levels. A missing cell, and a level that it lacks, are not counted."""
    return np.bincount(cells[np.isfinite(cells)].astype(np.int64), minlength=len(heading.levels)).astype(
        float
    )
